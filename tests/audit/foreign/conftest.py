import shutil

import pytest

from tests.audit.foreign.snapshots import WRITERS


@pytest.fixture
def theirs(tmp_path):
    """Return a function that writes a snapshot from elsewhere, with no checksum list."""

    def snapshot(name):
        WRITERS[name](tmp_path / name)
        return tmp_path / name

    return snapshot


@pytest.fixture
def disowned(copy_of):
    """Return a function that strips a smoke release of every trace of its builder."""

    def snapshot(recipe):
        root = copy_of(recipe)
        shutil.rmtree(root / "schemas")
        for path in ("provenance.json", "README.md", "manifest.jsonl"):
            (root / path).unlink()
        (root / "audit/package_validation.json").unlink()
        if recipe == "omini-360":
            (root / "sources/datasets").rename(root / "datasets")
        return root

    return snapshot
