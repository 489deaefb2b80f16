"""Moves word boundaries to where the sound really starts and stops.

A voice's durations leave a word's decay in the pause after it, or silence in the word; a CTC
aligner marks only the peaks of letters. So next to a silence, the signal decides.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earmark_builders.speech.engines import Span
from earmark_builders.speech.levels import Levels, runs

# A shorter silence is the closure of a stop, as before the burst of the t in "eight".
MIN_PAUSE_S = 0.08
# Sound that goes on for longer than this beyond a word is breath or babble.
MAX_DECAY_S = 0.2
MAX_ONSET_S = 0.12


def settle(spans: Sequence[Span], levels: Levels) -> list[Span]:
    """Return spans that are in order, do not overlap, and neither start nor end in a pause."""
    sound = levels.active.copy()
    for start, end in runs(~sound):
        if start > 0 and end < len(sound) and (end - start) * levels.frame_s < MIN_PAUSE_S:
            sound[start:end] = True
    bursts = np.array(runs(sound))
    onset, decay = levels.frame(MAX_ONSET_S), levels.frame(MAX_DECAY_S)
    given = [(levels.frame(span.start_s), levels.frame(span.end_s)) for span in spans]

    starts, ends = np.array(given).T[:, :, None]
    overlaps = np.minimum(bursts[:, 1], ends) - np.maximum(bursts[:, 0], starts)

    grown = []
    for (start, end), overlap in zip(given, overlaps, strict=True):
        # A word that only grazes another word's burst has caught the edge of its neighbour.
        mine = (overlap == overlaps.max(axis=0)) | (overlap >= overlap.max() / 4)
        own = bursts[(overlap > 0) & mine]
        if len(own):
            grown.append([max(int(own[0, 0]), start - onset), min(int(own[-1, 1]), end + decay)])
        else:
            grown.append([start, end])  # a silent word, which the checks will refuse

    for at in range(len(spans) - 1):
        left, right = grown[at], grown[at + 1]
        if left[1] > right[0]:
            low, high = max(right[0], left[0]), min(left[1], right[1])
            meeting = _meeting(given[at][1], given[at + 1][0], levels)
            left[1] = right[0] = min(max(meeting, low), high)
    return [
        replace(span, start_s=start * levels.frame_s, end_s=end * levels.frame_s)
        for span, (start, end) in zip(spans, grown, strict=True)
    ]


def _meeting(end: int, start: int, levels: Levels) -> int:
    """Return where two words meet that sound joins: midway, or at the dip in a long gap."""
    if (start - end) * levels.frame_s <= MIN_PAUSE_S:
        return (end + start) // 2
    return end + int(levels.power[end:start].argmin())
