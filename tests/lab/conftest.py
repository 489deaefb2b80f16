import pytest

import earmark
from schemas.recipes import RECIPES


@pytest.fixture(scope="session")
def usual(tmp_path_factory):
    """The output folder of an undisturbed smoke build of every recipe."""
    out = tmp_path_factory.mktemp("usual")
    earmark.build({"preset": "smoke", "out": out})
    return out


@pytest.fixture(scope="session")
def differences(usual):
    """Return a function that says how another build's releases differ from the usual ones."""

    def compare(out):
        found = {r: earmark.diff(usual / "releases" / r, out / "releases" / r) for r in RECIPES}
        return {recipe: diff for recipe, diff in found.items() if not diff.same}

    return compare
