"""Whether Earmark built a folder.

Snapshots from elsewhere get a weaker audit, so one lost file must not make a release look like one.
Our manifest proves nothing: anybody can seal a folder.
"""

import re
from pathlib import Path

from earmark_manifests.manifest import REPORT
from earmark_manifests.tree import links_out

PROVENANCE = "provenance.json"
_MAX_BYTES = 4 << 20
# Searched for as text, so that a file that is cut short still tells.
_TRACES = {
    PROVENANCE: rb'(?i)"built_by"\s*:\s*"Earmark\b',
    REPORT: rb'"payload_blake3"\s*:',
    "schemas/provenance.schema.json": rb"all that is needed to build the same bytes again",
    "README.md": rb"(?m)^pretty_name: .{0,200}\(Earmark rebuild\)",
}


def earmark_trace(root: Path) -> str | None:
    """Return a file that only a build by Earmark leaves, or None."""
    # The links of a copied or annexed release lead out, and only its manifest can vouch for them.
    linked = (root / "manifest.jsonl").is_file()
    for path, trace in _TRACES.items():
        if (root / path).is_file() and (linked or not links_out(root, path)):
            with (root / path).open("rb") as file:
                if re.search(trace, file.read(_MAX_BYTES)):
                    return path
    return None
