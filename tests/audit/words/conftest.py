import string

import numpy as np
import pytest
import soundfile

from earmark_audit.signals.store import cache_folder
from earmark_audit.words import Emissions, Listener, ModelUnavailableError


@pytest.fixture(scope="session")
def listener():
    """The real model, behind the user's cache so that its graph is built once."""
    with Listener(cache_folder()) as listener:
        try:
            listener._load()
        except ModelUnavailableError as error:
            pytest.skip(str(error))
        yield listener


@pytest.fixture(scope="session")
def speech(real_data):
    """2.8 s at 16 kHz: "You don't mean that you thought me so silly"."""
    return soundfile.read(next(real_data.rglob("1688-142285-0002.flac")), dtype="float32")[0]


@pytest.fixture(scope="session")
def saying():
    """Return a function that gives an ideal model's emissions: 60 ms a character, "." a pause."""
    letters = "'" + string.ascii_lowercase

    def emissions(text):
        best = [at for c in text for at in (("." + " " + letters).index(c), 0, 0)]
        costs = np.full((len(best), 2 + len(letters)), 60, np.uint8)
        costs[np.arange(len(best)), best] = 0
        level_db = np.repeat([-90 if c == "." else -20 for c in text], 3).astype(np.int8)
        return Emissions(letters, costs, level_db)

    return emissions
