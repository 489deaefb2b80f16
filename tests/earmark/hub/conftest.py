import warnings

import pytest
from huggingface_hub import close_session
from huggingface_hub.utils import disable_progress_bars

from earmark.hub import commits
from tests.earmark.hub.client import audit_bytes_only, connect
from tests.earmark.hub.folders import made_up
from tests.earmark.hub.server import LoopbackHub


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """Every test here has the client pointed at loopback, whether it means to call it or not."""
    with LoopbackHub(tmp_path) as hub, disable_progress_bars():

        def sleep(seconds):
            hub.skipped_s += seconds

        warnings.filterwarnings("ignore", "Use 'content=", DeprecationWarning)  # the client's own
        connect(monkeypatch, hub.environment, sleep)
        yield hub
        close_session()
    assert not hub.strays


@pytest.fixture
def old(tmp_path):
    return made_up(tmp_path / "old", 1)


@pytest.fixture
def new(tmp_path, monkeypatch):
    audit_bytes_only(monkeypatch)
    return made_up(tmp_path / "new", 2)


@pytest.fixture
def small_batches(monkeypatch):
    """Make a made-up release take a pull request of two commits."""
    monkeypatch.setattr(commits, "FILES_A_COMMIT", 5)


@pytest.fixture(params=["one commit", "pull request"])
def either_way(request):
    if request.param == "pull request":
        request.getfixturevalue("small_batches")
    return request.param
