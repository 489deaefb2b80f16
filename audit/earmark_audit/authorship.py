"""Whether Earmark built a folder, and if not, which dataset it is.

Snapshots from elsewhere get a weaker audit, so one lost file must not make a release look like one.
Our manifest proves nothing: anybody can seal a folder.
"""

import fnmatch
import re
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests.manifest import REPORT
from earmark_manifests.tree import links_out, list_files
from earmark_schemas.errors import InputError, printable
from earmark_schemas.recipe import registry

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


@dataclass(frozen=True)
class Layout:
    """The dataset that somebody else's snapshot is a copy of."""

    recipe: str
    title: str
    edition: str


def recognise(root: Path) -> Layout:
    """Tell which recipe's dataset a snapshot is, or say what to do."""
    if layout := find_layout(root):
        return layout
    known = {
        name: r.signatures[0].patterns[0][0].removesuffix("*")
        for name, r in registry().recipes.items()
        if r.signatures
    }
    raise InputError(
        "was not built by Earmark, and has no layout that it knows ("
        + "; ".join(f"{recipe} has {sign}" for recipe, sign in known.items())
        + "). Name a snapshot's root. Any other dataset can only be audited: with no contract, or "
        "with --contract FILE from `earmark init`",
        root,
    )


def find_layout(root: Path) -> Layout | None:
    """Go by the names of the files. Return None for a dataset of no recipe."""
    paths = list_files(root)
    if layout := _first_fit(paths):
        return layout
    inside: dict[str, list[str]] = {}
    for path in paths:
        folder, _, rest = path.partition("/")
        if rest:
            inside.setdefault(folder, []).append(rest)
    for folder, own in inside.items():
        if layout := _first_fit(own):
            message = f"is not a snapshot's root; name {printable(folder)}/ in it ({layout.title})"
            raise InputError(message, root)
    return None


def _first_fit(paths: list[str]) -> Layout | None:
    for recipe in registry().recipes.values():
        for sign in recipe.signatures:
            if any(all(fnmatch.filter(paths, glob) for glob in globs) for globs in sign.patterns):
                return Layout(recipe.name, sign.title, sign.edition)
    return None
