"""Judges whether a recording says its transcript, and says each word at its stated time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from earmark_audit.words.alignment import force
from earmark_audit.words.listener import (
    BLANK,
    FIRST_LETTER,
    SPACE,
    STEP_NATS,
    Emissions,
    transcribe,
)
from earmark_audit.words.spelling import Word, is_shouted, spell

DOUBT_NATS = 8.0
WRONG_NATS = 80.0
_WRONG_TOTAL_NATS, _WRONG_NATS_A_LETTER = 60, 2  # both, over the whole transcript
_NEAR_TIE_NATS = 4  # forgiven in each frame: the model mishears narrowly, and wrong text is far off
_SPELLING_NATS = 1  # forgiven for each letter: a long word has more ways to be misspelled
_GARBLED_FRAMES, _GARBLED_A_LETTER = 8, 0.35  # in a run of words, beyond so many for each letter
INSIDE_S = 0.15
"""How far a claimed start or end may cut into a word's letters."""
OUTSIDE_S = 0.2
"""How far it may lie beyond the word's sound."""
MAX_DURATION_S = 3600
MOVED_S = 0.2
"""A word past either limit is clearly mistimed if its middle is off by more than this."""
# Or if it is past a limit by more than this: for an early start, a late one, and so for its end.
# A late start has more room, since Piper at times counts a weak first syllable to the gap before.
_NARROW_S = (0.1, 0.2, 0.1, 0.1)
_WORST_FRAMES, _LETTERS_IN_THOSE = 25, 8
_LONGEST_SOUND_FRAMES = 20
_CLOSURE_FRAMES = 5
_SPEECH_RANGE_DB = 45
_MISHEARD_NATS = 10  # the letters of such a word are placed less surely
_LEAST_SPEECH = 0.25  # letters heard, as a share of those written
_WILDCARD_LETTERS = 12  # that a wildcard may take for each of its characters, and one more
Status = Literal["right", "doubtful", "wrong", "unchecked"]


@dataclass(frozen=True, slots=True)
class TimedWord:
    """A word, in seconds from the start of the audio that was heard."""

    text: str
    start_s: float
    end_s: float
    decisive: bool = False
    """Whether an answer rests on its time, so that any time past the limits is clearly wrong."""


@dataclass(frozen=True, slots=True)
class Mistimed:
    """A word that is heard, but not when it is said to be."""

    claimed: TimedWord
    heard: TimedWord
    clearly: bool
    """Whether it makes the clip wrong, and not only doubtful."""

    @property
    def message(self) -> str:
        """The word and both times, for a finding."""
        return (
            f"{self.claimed.text!r} is heard at {self.heard.start_s:.2f}-{self.heard.end_s:.2f} s, "
            f"not at {self.claimed.start_s:.2f}-{self.claimed.end_s:.2f} s"
        )


@dataclass(frozen=True, slots=True)
class Verdict:
    """How well a recording fits its transcript. Only `wrong` should fail a gate."""

    status: Status
    message: str
    """What is amiss, or why nothing was checked; empty if all is well."""
    gap_nats: float = 0.0
    """How far the best path through the text falls below the best free path, where worst.

    Near ties and spelling are allowed for. It is infinite if the text cannot fit the audio.
    """
    worst: TimedWord | None = None
    """The word at that place."""
    mistimed: tuple[Mistimed, ...] = ()
    unchecked: tuple[str, ...] = ()
    """Numbers, abbreviations and the like, for which any speech was accepted."""


def why_unchecked(words: Sequence[Word]) -> str | None:
    """Say why a transcript cannot be checked, or return None if it can."""
    kinds = [word.kind for word in words]
    if kinds.count("foreign") > kinds.count("spelled"):
        return "the model cannot spell this text; name a model for its language"
    if "spelled" not in kinds:
        return "the transcript has no word with a single reading; write it out in words"
    return None


def judge(emissions: Emissions, transcript: str | Sequence[TimedWord]) -> Verdict:
    """Compare what was heard with a text, or with words and the times claimed for them."""
    claims = [] if isinstance(transcript, str) else list(transcript)
    texts = [transcript] if isinstance(transcript, str) else [claim.text for claim in claims]
    shouted = is_shouted(" ".join(texts))
    parts = [spell(text, emissions.letters, shouted) for text in texts]
    words = [word for part in parts for word in part]
    if reason := why_unchecked(words):
        return Verdict("unchecked", reason)
    if emissions.duration_s > MAX_DURATION_S:
        return Verdict("unchecked", f"it is longer than {MAX_DURATION_S} s; give it in segments")
    unchecked = tuple(word.text for word in words if word.kind in ("wildcard", "foreign"))
    path = _align(emissions, words)
    if path is None:
        message = f"{emissions.duration_s:.2f} s is too short for the transcript"
        return Verdict("wrong", message, float("inf"), unchecked=unchecked)

    gap, first, last, at = _worst(path)
    status: Status = "doubtful" if gap > DOUBT_NATS else "right"
    if status == "right" and (garbled := _garbled(path)):
        status, (first, last, at) = "doubtful", garbled
    start_s, end_s = map(emissions.time_s, path.spans[at])
    worst, letters = TimedWord(words[at].text, start_s, end_s), int(path.letters.sum())
    off_throughout = path.loss.sum() > max(_WRONG_TOTAL_NATS, _WRONG_NATS_A_LETTER * letters)
    if gap > WRONG_NATS or off_throughout:
        status = "wrong"
    message = ""
    if len(transcribe(emissions)) < _LEAST_SPEECH * letters:
        status, message = "wrong", f"hardly any speech is heard, {_instead(emissions, 0, None)}"
    elif status != "right":
        first, last = min(first, path.spans[at, 0]), max(last, path.spans[at, 1])
        message = (
            f"the audio departs from the transcript at {worst.text!r}, {worst.start_s:.2f} s, "
            f"{_instead(emissions, first, last)}"
        )
    mistimed = () if status == "wrong" else _mistimed(emissions, path, claims, parts)
    if clear := [one for one in mistimed if one.clearly]:
        status, message = "wrong", clear[0].message
    elif mistimed:
        status, message = "doubtful", message or mistimed[0].message
    return Verdict(status, message, gap, worst, mistimed, unchecked)


@dataclass(frozen=True)
class _Path:
    loss: NDArray[np.float64]
    """[frames]: nats below the free path, beyond a near tie."""
    departs: NDArray[np.bool_]
    """[frames]: whether the free path has another token, however narrowly."""
    spans: NDArray[np.intp]
    """[words, 2]: the first frame of each word, and the one after its last."""
    letters: NDArray[np.intp]
    """[words]: none for a word that is not spelled."""

    @cached_property
    def spelled(self) -> NDArray[np.bool_]:
        return self.letters > 0

    @property
    def surroundings(self) -> NDArray[np.intp]:
        """`spans`, each out to its neighbours, but by half a second at most."""
        before = np.maximum(np.append(0, self.spans[:-1, 1]), self.spans[:, 0] - _WORST_FRAMES)
        after = np.append(self.spans[1:, 0], len(self.loss))
        return np.column_stack([before, np.minimum(after, self.spans[:, 1] + _WORST_FRAMES)])


def _align(emissions: Emissions, words: Sequence[Word]) -> _Path | None:
    column_of = {letter: FIRST_LETTER + at for at, letter in enumerate(emissions.letters)}
    heard = emissions.costs
    # Writers and the model disagree on apostrophes and on where words divide, so both are blanks.
    silent = [BLANK, SPACE, *(column_of[mark] for mark in "'-" if mark in column_of)]
    blank = heard[:, silent].min(axis=1)
    costs = np.column_stack([heard, heard[:, FIRST_LETTER:].min(axis=1), blank > 0])
    costs[:, BLANK] = blank
    any_letter, anything = heard.shape[1], heard.shape[1] + 1

    tokens: list[int] = []
    between, states = [BLANK], []
    for word in words:
        first = len(tokens)
        if word.kind != "tag":
            tokens += [column_of[letter] for letter in word.letters] or [any_letter]
            between += [BLANK] * (len(tokens) - first)
        if word.kind == "spelled":
            states.append((2 * first + 1, 2 * len(tokens)))
        else:
            between[-1] = anything
            states.append((2 * first + (word.kind != "tag"), 2 * len(tokens) + 1))
    path = force(costs, tokens, between)
    if path is None:
        return None

    columns = np.empty(2 * len(tokens) + 1, np.intp)
    columns[::2], columns[1::2] = between, tokens
    loss = costs[np.arange(len(path)), columns[path]] * STEP_NATS
    spans = path.searchsorted(np.array(states))
    letters = np.array([len(word.letters) for word in words])
    for at in np.flatnonzero(letters == 0).tolist():
        # A wildcard is no licence for a whole sentence that the transcript lacks.
        sounded = spans[at, 0] + np.flatnonzero(blank[slice(*spans[at])])
        excess = sounded[2 * _WILDCARD_LETTERS * (len(words[at].text) + 1) :]
        loss[excess] = blank[excess] * STEP_NATS
        if len(sounded):
            spans[at] = sounded[0], sounded[-1] + 1
    departs = loss > STEP_NATS  # one step is what a wildcard pays for a sound
    return _Path(np.maximum(loss - _NEAR_TIE_NATS, 0), departs, spans, letters)


def _worst(path: _Path) -> tuple[float, int, int, int]:
    """Return the gap, the frames that it spans, and the word most to blame."""
    total = np.concatenate([[0], np.cumsum(path.loss)])
    starts = np.arange(len(path.loss))
    # Whole words count too, or a wrong one could spread its letters thinly over a pause.
    windows = np.column_stack([starts, np.minimum(starts + _WORST_FRAMES, len(starts))])
    windows = np.concatenate([path.surroundings[path.spelled], windows])
    letters = np.append(path.letters[path.spelled], np.full(len(starts), _LETTERS_IN_THOSE))
    gaps = total[windows[:, 1]] - total[windows[:, 0]] - _SPELLING_NATS * letters
    first, last = windows[gaps.argmax()]
    centre = np.average(starts[first:last], weights=path.loss[first:last] + 1e-9)
    distance = np.maximum(path.spans[:, 0] - centre, centre + 1 - path.spans[:, 1])
    return max(float(gaps.max()), 0.0), int(first), int(last), int(distance.argmin())


def _garbled(path: _Path) -> tuple[int, int, int] | None:
    """Find a run of words that are hardly heard; return its frames and its first word.

    Where sound is garbled the model is sure of nothing, so any text leaves only a small gap.
    """
    total, around = np.append(0, np.cumsum(path.departs)), path.surroundings
    around[1:, 0] = np.maximum(around[1:, 0], around[:-1, 1])  # so that a frame counts once
    excess = total[around[:, 1]] - total[around[:, 0]] - _GARBLED_A_LETTER * path.letters
    running = np.append(0, np.cumsum(excess))
    end = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: end + 1].argmin())
    if running[end] - running[start] <= _GARBLED_FRAMES:
        return None
    return int(path.spans[start, 0]), int(path.spans[end - 1, 1]), start


def _instead(emissions: Emissions, first: int, last: int | None) -> str:
    """Quote the whole words that the model hears in these frames."""
    spaces = np.flatnonzero(emissions.costs[:, SPACE] == 0)
    first = max(spaces[spaces <= first], default=0)
    last = None if last is None else min(spaces[spaces >= last], default=None)
    part = Emissions(emissions.letters, emissions.costs[first:last], emissions.level_db[first:last])
    heard = transcribe(part)[:80]
    return f"where the model hears {heard!r}" if heard else "where the model hears no word"


def _mistimed(
    emissions: Emissions, path: _Path, claims: Sequence[TimedWord], parts: Sequence[Sequence[Word]]
) -> tuple[Mistimed, ...]:
    """Hold each claim to its word's letters on the inside, and to its sound on the outside.

    The model marks a letter at one instant, so a word's sound begins before its first mark and can
    last well beyond its last.
    """
    if not claims:
        return ()
    loud = emissions.level_db > np.percentile(emissions.level_db, 95) - _SPEECH_RANGE_DB
    edges = [0, *path.spans.ravel().tolist(), len(loud)]
    found, after, time_s = [], 0, emissions.time_s
    for claim, part in zip(claims, parts, strict=True):
        first, after = after, after + len(part)
        if all(word.kind == "tag" for word in part):
            continue
        # Where two wildcards meet is unknown, so each may lie anywhere in their run.
        before, beyond = first, after
        while before and not path.spelled[before - 1 : before + 1].any():
            before -= 1
        while beyond < len(path.spelled) and not path.spelled[beyond - 1 : beyond + 1].any():
            beyond += 1
        start, end = path.spans[before, 0], path.spans[beyond - 1, 1]
        latest_start, earliest_end = (
            start if before == first else end,
            end if beyond == after else start,
        )
        earliest_start = start - _sounding(loud[edges[2 * before] : start][::-1])
        latest_end = end + _sounding(loud[end : edges[2 * beyond + 1]])
        sure = path.spelled[first:after].all() and path.loss[start:end].sum() < _MISHEARD_NATS
        inside, outside = (INSIDE_S, OUTSIDE_S) if sure else (2 * INSIDE_S, 2 * OUTSIDE_S)
        excess_s = np.array(
            [
                time_s(earliest_start) - claim.start_s - outside,
                claim.start_s - time_s(latest_start) - inside,
                time_s(earliest_end) - claim.end_s - inside,
                claim.end_s - time_s(latest_end) - outside,
            ]
        )
        if not all(excess_s <= 0):  # also for NaN
            heard = TimedWord(claim.text, time_s(start), time_s(end))
            moved_s = abs(claim.start_s + claim.end_s - heard.start_s - heard.end_s) / 2
            narrowly = all(excess_s <= _NARROW_S) and (moved_s <= MOVED_S or not sure)
            found.append(Mistimed(claim, heard, claim.decisive or not narrowly))
    return tuple(found)


def _sounding(loud: NDArray[np.bool_]) -> int:
    """Count the frames until the sound stops for longer than a consonant closes the mouth."""
    count = 0
    for frame in np.flatnonzero(loud[:_LONGEST_SOUND_FRAMES]):
        if frame - count > _CLOSURE_FRAMES:
            break
        count = int(frame) + 1
    return count
