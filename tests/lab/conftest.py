import shutil

import pytest

import earmark
from earmark_manifests.files import locked
from tests.support import RECIPES


@pytest.fixture(scope="session")
def usual(shared_folder):
    """The output folder of an undisturbed smoke build of every recipe."""
    out = shared_folder / "usual"
    with locked(shared_folder / "usual.lock"):
        earmark.build({"preset": "smoke", "out": out})
    return out


@pytest.fixture(scope="session")
def differences(usual):
    """Return a function that says how another build's releases differ from the usual ones."""

    def compare(out):
        found = {r: earmark.diff(usual / "releases" / r, out / "releases" / r) for r in RECIPES}
        return {recipe: diff for recipe, diff in found.items() if not diff.same}

    return compare


@pytest.fixture(scope="session")
def lend_speech(usual):
    """Speech is most of a build's time, so another build gets all but a few of the usual takes."""

    def lend(out):
        cache = shutil.copytree(usual / "work/speech-cache", out / "work/speech-cache")
        for take in sorted(cache.rglob("*.take"))[::12]:
            take.unlink()

    return lend
