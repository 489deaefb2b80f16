import shutil
from pathlib import Path

import pytest

from tests.recipes.omini_360.making import TINY, build_here, few_clips


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A procedural release of seven clips. Do not change it."""
    with few_clips():
        return build_here(tmp_path_factory.mktemp("tiny"), TINY)


@pytest.fixture
def low_minimum():
    with few_clips():
        yield


@pytest.fixture
def release(tiny, tmp_path, low_minimum):
    return Path(shutil.copytree(tiny, tmp_path / "release"))


@pytest.fixture
def sources(tiny, tmp_path, low_minimum):
    return Path(shutil.copytree(tiny / "sources", tmp_path / "sources"))
