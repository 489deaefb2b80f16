"""Kokoro for real: each of its 28 voices speaks, and two models that only listen judge it."""

import shutil
import subprocess
import tarfile
from itertools import cycle

import numpy as np
import pytest

from earmark_audit.words import Listener, TimedWord, judge
from earmark_builders.speech.editing import group
from earmark_builders.speech.normalise import normalise, spoken_words
from earmark_builders.speech.sphinx import SphinxAligner
from earmark_builders.speech.studio import Studio
from earmark_manifests.weights import ModelUnavailableError
from earmark_schemas.speech import SpeechOptions
from tests.builders.speech.listening import boundary_errors_s

TEXTS = (
    "Well, one of the lamps is broken.",
    "She paid $12 for a ticket.",
    "Did you feed the cat yet?",
    "He forgot all about it.",
    "My brother found a button in the garden.",
    "Turn left at the church, then stop.",
    "That is a very good question!",
)


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    """Where a mirror of the Hub lacks the voices, its makers' npm package has the same files."""
    folder, options = tmp_path_factory.mktemp("models"), SpeechOptions(voice="kokoro")
    try:
        Studio(options, folder).models()
    except ModelUnavailableError as error:
        call = ["npm", "pack", "kokoro-js@1.2.1"]
        if not shutil.which("npm") or subprocess.run(call, cwd=folder).returncode:
            pytest.skip(f"npm cannot give kokoro-js, and {error}")
        with tarfile.open(folder / "kokoro-js-1.2.1.tgz") as tar:
            tar.extractall(folder, filter="data")
        (folder / "package").rename(folder / "kokoro")
        return SpeechOptions(voice="kokoro", model_dir=folder)
    return options


@pytest.fixture(scope="module")
def takes(options, tmp_path_factory):
    studio = Studio(options, tmp_path_factory.mktemp("cache"))
    return {
        (speaker.name, text): studio.take(text, speaker.name, 3, rate_hz=16_000, label="s")
        for speaker, text in zip(studio.speakers, cycle(TEXTS))
    }


def test_the_listener_hears_each_word_at_its_time(takes):
    with Listener(None) as listener:
        verdicts = {
            request: judge(
                listener.hear_samples(take.pcm / 32768, take.rate_hz),
                [TimedWord(word.spoken, word.start_s, word.end_s) for word in take.words],
            )
            for request, take in takes.items()
        }
    faults = {request: one.message for request, one in verdicts.items() if one.status != "right"}
    print(f"retries: {sum(take.retries for take in takes.values())}; not right: {faults}")
    assert len(verdicts) == 28
    assert {verdict.status for verdict in verdicts.values()} <= {"right", "doubtful"}
    assert len(faults) <= 2


def test_word_times_agree_with_an_aligner(takes):
    aligner, errors_s = SphinxAligner(), []
    for (_, text), take in takes.items():
        tokens = normalise(text)
        heard = group(tokens, aligner.align(take.pcm / 32768, spoken_words(tokens)))
        errors_s += list(boundary_errors_s(take.words, heard))
    median_s, most_s = np.percentile(errors_s, [50, 90])
    print(f"{len(errors_s)} boundaries: median {median_s:.3f} s, 90 % within {most_s:.3f} s")
    assert median_s < 0.03
    assert most_s < 0.08


def test_the_seed_decides_the_bytes_and_the_pace(options, takes, tmp_path):
    (speaker, text), take = list(takes.items())[3]
    studio = Studio(options, tmp_path)
    same, slow, fast = (
        studio.take(text, speaker, seed, rate_hz=16_000, label="s") for seed in (3, 5, 9)
    )
    assert (same.pcm.tobytes(), same.words) == (take.pcm.tobytes(), take.words)
    # These seeds draw paces of 0.94 and 1.04. Near paces may round to the same frames.
    assert len(slow.pcm) / len(fast.pcm) == pytest.approx(1.04 / 0.94, abs=0.05)
