"""The checks that speech must pass before its text may be its label."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from earmark_builders.speech.engines import RejectedError, Span
from earmark_builders.speech.levels import Levels, runs
from earmark_schemas.speech import TakeLimits

SPARE_LETTERS = 4
CONFIDENCE_WORDS = 3
STRAY_LEVEL_DB = -10  # breath is quieter


def check_fit(words: Sequence[str], spans: Sequence[Span], limits: TakeLimits) -> None:
    """Refuse other words than the text's. One word alone may fit badly, as a rare name does."""
    for at in range(max(len(words) - CONFIDENCE_WORDS, 0) + 1):
        window = slice(at, at + CONFIDENCE_WORDS)
        confidence = float(np.mean([span.confidence for span in spans[window]]))
        if confidence < limits.min_confidence:
            raise RejectedError(
                f"it does not seem to say '{' '.join(words[window])}': the aligner's confidence is "
                f"{confidence:.2f} (speech.limits.min_confidence is {limits.min_confidence})"
            )


def check_coverage(
    spans: Sequence[Span], levels: Levels, limits: TakeLimits, *, ends: bool = False
) -> None:
    """Refuse speech that the text leaves out: between words and, with `ends`, around them."""
    gaps = [(before.end_s, after.start_s) for before, after in pairwise(spans)]
    if ends:
        gaps += [(0, spans[0].start_s), (spans[-1].end_s, len(levels.power) * levels.frame_s)]
    for start_s, end_s in gaps:
        power = levels.power[levels.frame(start_s) : levels.frame(end_s)]
        stray_s = np.count_nonzero(power > 10 ** (STRAY_LEVEL_DB / 10)) * levels.frame_s
        if stray_s > limits.max_stray_s:
            raise RejectedError(
                f"it has {stray_s:.2f} s of sound after {start_s:.1f} s that is not in the text "
                f"(speech.limits.max_stray_s is {limits.max_stray_s})"
            )


def check_sound(
    words: Sequence[str], spans: Sequence[Span], levels: Levels, limits: TakeLimits
) -> None:
    """Refuse a word that is swallowed, drawn out or silent, and any long silence."""
    for word, span in zip(words, spans, strict=True):
        power = levels.power[levels.frame(span.start_s) : levels.frame(span.end_s)]
        length_s = round(len(power) * levels.frame_s, 3)
        if length_s < limits.min_word_s:
            raise RejectedError(
                f"'{word}' lasts {length_s} s (speech.limits.min_word_s is {limits.min_word_s})"
            )
        if length_s > (len(word) + SPARE_LETTERS) * limits.max_letter_s:
            raise RejectedError(
                f"'{word}' lasts {length_s} s (speech.limits.max_letter_s is {limits.max_letter_s})"
            )
        level_db = 10 * np.log10(max(power.mean(), 1e-12))
        if level_db < limits.min_word_level_db:
            raise RejectedError(
                f"'{word}' is at {level_db:.0f} dB against the other speech "
                f"(speech.limits.min_word_level_db is {limits.min_word_level_db})"
            )
    inside = levels.active[levels.frame(spans[0].start_s) : levels.frame(spans[-1].end_s)]
    silences_s = [(end - start) * levels.frame_s for start, end in runs(~inside)]
    gaps_s = [after.start_s - before.end_s for before, after in pairwise(spans)]
    if (longest_s := max(silences_s + gaps_s, default=0)) > limits.max_silence_s:
        raise RejectedError(
            f"it goes {longest_s:.2f} s without a word "
            f"(speech.limits.max_silence_s is {limits.max_silence_s})"
        )
