"""Edges, checks and levels, on tones whose true times are known."""

import numpy as np
import pytest

from earmark_builders.speech.editing import finish
from earmark_builders.speech.engines import RejectedError, Span, Utterance
from earmark_builders.speech.normalise import normalise
from earmark_schemas.speech import TakeLimits
from tests.builders.speech.listening import level_dbfs

RATE_HZ = 16_000


def tones(*parts):
    """Return four seconds with a tone for each (start, end) or (start, end, amplitude)."""
    time_s = np.arange(4 * RATE_HZ) / RATE_HZ
    envelope = np.zeros_like(time_s)
    for start_s, end_s, *amplitude in parts:
        envelope[(time_s >= start_s) & (time_s < end_s)] = amplitude or 0.5
    return envelope * np.sin(2 * np.pi * 400 * time_s)


def edit(samples, *spans):
    utterance = Utterance(samples, RATE_HZ, [Span(*span) for span in spans])
    return finish(utterance, normalise("one, two"), 24_000, TakeLimits())


@pytest.mark.parametrize(
    "spans",
    [
        [(0.3, 1.2), (1.2, 2.4)],  # the pauses given to the words
        [(0.6, 0.85), (1.48, 1.7)],  # only the peaks marked
        [(0.5, 1.43), (1.43, 1.8)],  # the first word reaches into the second
    ],
)
def test_words_end_where_their_sound_ends(spans):
    take = edit(tones((0.5, 1.0), (1.4, 1.8), (3.0, 3.5)), *spans)
    times_s = [time_s for word in take.words for time_s in (word.start_s, word.end_s)]
    assert times_s == pytest.approx([0, 0.5, 0.9, 1.3], abs=0.025)
    assert take.duration_s == times_s[-1]


def test_the_burst_of_a_final_stop_stays_with_its_word():
    take = edit(tones((0.5, 1.0), (1.4, 1.8), (1.86, 1.9, 0.1)), (0.5, 1.0), (1.4, 1.8))
    assert take.duration_s == pytest.approx(1.4, abs=0.025)


@pytest.mark.parametrize(("gain", "offset"), [(0.001, 0), (1, 0.2), (30, 0)])
def test_the_level_is_the_same_whatever_came_in(gain, offset):
    take = edit(gain * tones((0.5, 1.5)) + offset, (0.5, 1.0), (1.0, 1.5))
    assert level_dbfs(take, 0, 1) == pytest.approx(-23, abs=0.3)


def test_a_high_peak_lowers_the_level_and_is_not_clipped():
    samples = tones((0.5, 1.5, 0.01))
    samples[RATE_HZ] = 1
    take = edit(samples, (0.5, 1.0), (1.0, 1.5))
    assert np.count_nonzero(np.abs(take.pcm) > 0.88 * 32768) == 1


@pytest.mark.parametrize(
    ("samples", "spans", "fault"),
    [
        (tones((0.5, 1)), [(0.5, 1), (1.3, 1.6)], "'two' is at .*min_word_level_db"),
        (tones((0.5, 1)), [(0.5, 0.99), (0.99, 1)], "'two' lasts .*min_word_s"),
        (tones((0.5, 3)), [(0.5, 1), (1, 3)], "'two' lasts .*max_letter_s"),
        (tones((0.5, 1), (2, 2.5)), [(0.5, 1), (2, 2.5)], "without a word .*max_silence_s"),
        (tones((0.5, 1), (1.1, 1.6), (1.7, 2)), [(0.5, 1), (1.7, 2)], "not in the text"),
        (tones((0.5, 1.5)), [(0.5, 1, 0.1), (1, 1.5, 0.2)], "min_confidence"),
        (tones(), [(0.5, 1), (1, 1.5)], "silent"),
        (tones((0.5, 1.5, np.nan)), [(0.5, 1), (1, 1.5)], "not finite"),
        (np.ones(10), [(0, 0), (0, 0)], "too short"),
    ],
)
def test_each_fault_is_rejected(samples, spans, fault):
    with pytest.raises(RejectedError, match=fault):
        edit(samples, *spans)
