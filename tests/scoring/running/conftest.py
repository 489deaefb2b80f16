import os
import sys

import pytest

from earmark_recipes.omini_360 import run as omini
from earmark_scoring.running import loop


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """Nothing sleeps, and no endpoint or key of the developer's is used."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(sys, "path", list(sys.path))
    asked = []
    monkeypatch.setattr(loop, "pause", lambda stop, seconds: asked.append(seconds))
    return asked


@pytest.fixture(autouse=True)
def small_views(monkeypatch):
    monkeypatch.setattr(omini, "VIEW_PX", 32)


@pytest.fixture(scope="session")
def rirs(built):
    return built("rir-bench-hard")
