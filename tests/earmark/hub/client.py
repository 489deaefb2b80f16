"""Pointing this process's client at the loopback Hub, and a publisher to be killed."""

import multiprocessing
import time
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from huggingface_hub.utils import _http

import earmark
from earmark.hub import calls, candidate, commits
from earmark_audit import snapshot

# Imported once, not by each of many short-lived publishers.
_PRELOADED = (
    "earmark.hub.publishing",
    "httpcore2",
    "huggingface_hub._commit_api",
    "pytest",
    "earmark_recipes.omini_360.schema.layout",
)


def connect(patch, environment, sleep):
    """The client reads its environment on import, which other tests may have caused long ago."""
    for name, value in environment.items():
        patch.setenv(name, value)
    url, home = environment["HF_ENDPOINT"], environment["HF_HOME"]
    settings = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": environment["HF_HUB_CACHE"],
        "HF_TOKEN_PATH": f"{home}/token",
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        patch.setattr(constants, name, value)
    patch.delenv("HUGGING_FACE_HUB_TOKEN", raising=False)
    for module in (calls, _http):
        patch.setattr(module, "time", SimpleNamespace(**vars(time) | {"sleep": sleep}))
    _http.close_session()  # it has read the proxies


def audit_bytes_only(patch):
    """For made-up folders, which no recipe's checks would pass."""
    patch.setattr(candidate, "audit_release", lambda root, *_: snapshot.verify(root))


def doomed_publisher(environment, release, repo_id):
    """Return a process, not yet started, that publishes a made-up folder."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, *_PRELOADED])
    arguments = (environment, release, repo_id, commits.FILES_A_COMMIT)
    return context.Process(target=_publish, args=arguments)


def _publish(environment, release, repo_id, files_a_commit):
    with pytest.MonkeyPatch.context() as patch:
        connect(patch, environment, time.sleep)
        audit_bytes_only(patch)
        patch.setattr(commits, "FILES_A_COMMIT", files_a_commit)
        earmark.publish(release, repo_id)
