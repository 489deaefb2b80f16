"""A small part of benchmarks/duplicates.py, and the known values of the real data."""

import numpy as np
import pytest

from benchmarks import duplicates as bench
from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates.checks import Corpus, find_duplicates
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.signals.measuring import measure


@pytest.fixture(scope="module")
def sources(real_data):
    """Two utterances and two sounds, cut to two seconds."""
    every = bench.originals(real_data, 0, np.random.default_rng(0))
    kinds = [[name for name in every if name.startswith(kind)] for kind in ("speech", "sound")]
    return {
        name: bench.loud_part(every[name], np.random.default_rng(0), 2)
        for names in kinds
        for name in names[1:3]
    }


@pytest.mark.parametrize("change", bench.CHANGES)
def test_each_change_is_found_and_nothing_else(sources, change, tmp_path):
    planted, found = bench.plant(sources, change, tmp_path, DuplicateLimits(), seed=0)
    assert len(planted) == 4
    assert found == planted


def test_shared_silence_tones_and_hum_are_not_duplicates(sources, tmp_path):
    for _, sets in bench.backgrounds(sources, np.random.default_rng(0)):
        assert bench.false_alarms(sets, tmp_path, DuplicateLimits()) == (1, 0)


def test_two_strikes_of_one_instrument_are_not_duplicates_but_a_copy_is(real_data, tmp_path):
    (strikes,) = bench.strikes(real_data, 0)
    assert len(strikes) > 5
    copy = bench.noisy(strikes[0], np.random.default_rng(0))
    files = [bench.write(each, tmp_path / str(n)) for n, each in enumerate([copy, *strikes])]
    assert bench.found_pairs(files, DuplicateLimits()) == {frozenset("01")}


@pytest.mark.parametrize(
    ("folder", "groups"),
    [
        ("data/librispeech", []),
        ("data/esc10", [["2-28314-A-12.flac", "2-30322-A-12.flac"]]),
        ("cases/same-audio-other-bytes/data", [["a.wav", "b.wav"]]),
    ],
)
def test_the_known_duplicates_and_no_others(folder, groups, real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path))
    root = real_data.parent / folder
    files = [path for path in sorted(root.rglob("*")) if path.suffix in (".flac", ".wav")]
    clips = [Clip(path.stem, Source(path.relative_to(root).as_posix())) for path in files]
    measured = measure(root, [clip.source for clip in clips], cores=1)
    outcome = find_duplicates(Corpus(root, clips, measured.rows, measured.fingerprints))
    assert outcome.examined == len(files) > 0
    assert [[fault.path, *fault.related] for fault in outcome.faults] == groups
