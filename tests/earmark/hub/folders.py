"""Made-up releases of any size."""

import earmark
from earmark_manifests.tree import list_files
from earmark_schemas.provenance import Provenance
from tests.earmark.hub.store import Dataset

REPO = "lab/bench"


def made_up(root, version, clips=4, **provenance):
    """From one version to the next, a file stays, one goes, one comes, and every clip changes."""
    files = {
        "README.md": f"---\nlicense: cc-by-4.0\n---\nVersion {version}\n",
        "audio/steady.wav": "the same in every version",
        f"notes/{version}.txt": f"only in version {version}",
        "provenance.json": _provenance(version, provenance),
    }
    for clip in range(clips):
        name = f"labels/{clip}.json" if clip % 4 == 3 else f"audio/{clip}.wav"
        files[name] = f"clip {clip} of version {version}"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    earmark.seal(root)
    return root


def contents(root):
    return {path: (root / path).read_bytes() for path in list_files(root)}


def already_there(hub, files, *, private=True):
    """Put files on main without the publisher, and return the dataset."""
    dataset = hub.datasets[REPO] = Dataset(private=private)
    dataset.push(files)
    return dataset


def once(route, action, occurrence=1):
    """Return a `before` that acts at one call of a route."""
    seen = []

    def before(call):
        seen.append(call.route)
        return action() if call.route == route and seen.count(route) == occurrence else None

    return before


def _provenance(seed, given):
    empty = {"config": {}, "versions": {}, "inputs": [], "models": [], "code": {}, "exceptions": []}
    named = {"built_by": "a test", "recipe": "rir-bench-hard", "license": "cc-by-4.0"}
    return Provenance(seed=seed, **empty | named | given).model_dump_json()
