"""Checks what the rows say of their audio, and what the splits share."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from statistics import median

from earmark_audit.clips import Clip
from earmark_audit.signals.meter import LOSSY, Measurement
from earmark_audit.signals.verdict import Fault, Verdict, far_out
from earmark_schemas.errors import first_few

Heard = Sequence[tuple[Clip, Measurement]]
_USUAL_LETTERS_A_SECOND = 12.0  # read English; for datasets too small to have a pace of their own
_FEWEST_FOR_A_PACE = 5
_SLACK_S = 0.5
_PAUSES_S = 3.0
_SYLLABLES = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")  # kana, Han and Hangul
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class _Spaces(dict[int, str]):
    """For `str.translate`: drops apostrophes, and makes a space of other punctuation."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        spoken = unicodedata.category(character)[0] in "LMN"
        self[point] = character if spoken else "" if character in "'\u2019" else " "
        return self[point]


_SPACES = _Spaces()


def words(text: str) -> list[str]:
    """Return the words of a transcript, without case or punctuation.

    >>> words("Don't stop -- NOW!")
    ['dont', 'stop', 'now']
    """
    return unicodedata.normalize("NFKC", text).casefold().translate(_SPACES).split()


def letters(text: str) -> int:
    """Count letters and digits. A character that is a whole syllable counts as three.

    >>> letters("No, sir."), letters("你好")
    (5, 6)
    """
    return sum(map(len, words(text))) + 2 * len(_SYLLABLES.findall(text))


def length_s(clip: Clip, row: Measurement) -> float:
    """Return how much audio a clip has."""
    end_s = row.duration_s if clip.end_s is None else min(clip.end_s, row.duration_s)
    return max(end_s - clip.start_s, 0.0)


def _fault(code: str, clip: Clip, message: str, badness: float, *, error: bool = False) -> Fault:
    place = f" ({clip.table}, line {clip.line})" if clip.table and clip.line else ""
    span = None if clip.end_s is None else (clip.start_s, clip.end_s)
    return Fault(code, clip.source.name, message + place, badness, span_s=span, error=error)


def check_durations(heard: Heard, verdict: Verdict) -> None:
    """label.duration: stated rates, durations and spans are the audio's."""
    said = set()
    for clip, row in heard:
        stated = clip.rate_hz, clip.duration_s, clip.end_s, clip.recording_s
        if clip.start_s or any(value is not None for value in stated):
            verdict.examined["label.duration"] += 1
            tolerance_s = verdict.limits.duration_tolerance_s * (2 if row.encoding in LOSSY else 1)
            for message, badness in _wrong_times(clip, row, tolerance_s + 1e-9):
                # What is wrong with a whole recording is said for only one of its spans.
                if (clip.source, message) not in said:
                    said.add((clip.source, message))
                    fault = _fault("label.duration", clip, message, badness, error=True)
                    verdict.faults.append(fault)


def _wrong_times(clip: Clip, row: Measurement, tolerance_s: float) -> Iterator[tuple[str, float]]:
    if clip.rate_hz is not None and clip.rate_hz != row.rate_hz:
        yield f"is at {row.rate_hz:,} Hz, not the stated {clip.rate_hz:,} Hz", row.duration_s
    if clip.recording_s is not None:
        off_s = abs(clip.recording_s - row.duration_s)
        if not off_s <= tolerance_s:
            yield f"lasts {row.duration_s:.2f} s, not the stated {clip.recording_s:.2f} s", off_s
    start_s, actual_s = clip.start_s, length_s(clip, row)
    end_s = row.duration_s if clip.end_s is None else clip.end_s
    if not all(map(math.isfinite, (start_s, end_s, clip.duration_s or 0))):
        yield "has a stated time that is not a number", row.duration_s
    elif start_s < -tolerance_s or not actual_s or end_s > row.duration_s + tolerance_s:
        span = f"the span of {clip.id} is from {start_s:.2f} s to {end_s:.2f} s"
        yield f"lasts {row.duration_s:.2f} s, but {span}", abs(end_s - start_s - actual_s)
    elif clip.duration_s is not None and abs(clip.duration_s - actual_s) > tolerance_s:
        stated = f"the stated {clip.duration_s:.2f} s"
        span = f"{clip.id} " if start_s or clip.end_s is not None else ""
        yield f"{span}lasts {actual_s:.2f} s, not {stated}", abs(clip.duration_s - actual_s)


def check_texts(heard: Heard, verdict: Verdict) -> None:
    """label.text: each transcript has words, and about as many as its audio has room for."""
    texts = [(c, letters(c.text), length_s(c, row)) for c, row in heard if c.text is not None]
    verdict.examined["label.text"] += len(texts)
    empty = defaultdict(list)
    for clip, count, _ in texts:
        if not count:
            empty[clip.split].append(_fault("label.text", clip, "has an empty transcript", 100))
    # Split by split, since a test set often comes without its answers.
    for split, size in Counter(clip.split for clip, _, _ in texts).items():
        where = f" in {split}" if split else ""
        verdict.warn(empty[split], size, f"clips{where} have no transcript")

    spoken = [(clip, count, seconds) for clip, count, seconds in texts if count and seconds]
    paces = [math.log(count / seconds) for _, count, seconds in spoken]
    pace, spread = _USUAL_LETTERS_A_SECOND, 1.0
    if len(paces) >= _FEWEST_FOR_A_PACE:
        pace, spread = math.exp(median(paces)), math.exp(min(far_out(paces), 10))
    # Captions say little of their audio's length, and their spread widens the limits.
    too_long = max(verdict.limits.text_too_long, spread)
    too_short = max(verdict.limits.text_too_short, spread)
    for clip, count, seconds in spoken:
        needed_s = count / pace
        if needed_s > too_long * seconds + _SLACK_S or seconds > too_short * needed_s + _PAUSES_S:
            message = (
                f"lasts {seconds:.1f} s, but its transcript would take {needed_s:.1f} s "
                f"at the usual {pace:.0f} letters a second"
            )
            badness = max(needed_s / seconds, seconds / needed_s)
            verdict.faults.append(_fault("label.text", clip, message, badness))


def _shared(
    code: str, clips: Sequence[Clip], key: Callable[[Clip], str | None], verdict: Verdict
) -> tuple[dict[str, list[list[Clip]]], int]:
    """Return the values that are in several splits, and how many clips have a value at all.

    Each value comes with its clips by split, the fewest first: those are the likely strays.
    """
    if len({clip.split for clip in clips} - {None}) < 2:
        return {}, 0
    groups = defaultdict(list)
    for clip in clips:
        if clip.split is not None and (value := key(clip)):
            groups[value].append(clip)
    among = sum(map(len, groups.values()))
    verdict.examined[code] += among
    shared = {}
    for value, group in groups.items():
        splits = sorted({clip.split or "" for clip in group})
        if len(splits) > 1:
            shared[value] = sorted(([c for c in group if c.split == s] for s in splits), key=len)
    return shared, among


def _leak(code: str, what: str, parts: list[list[Clip]], *, error: bool = False) -> Fault:
    where = first_few(f"{part[0].split} ({len(part):,})" for part in parts)
    path, *others = dict.fromkeys(part[0].source.name for part in parts)
    strays = sum(map(len, parts[:-1]))
    message = f"{what} is in {len(parts)} splits: {where}"
    return Fault(code, path, message, strays, tuple(others), error=error)


def _clips_in(shared: dict[str, list[list[Clip]]]) -> int:
    return sum(len(part) for parts in shared.values() for part in parts)


def check_keys(clips: Sequence[Clip], declared: Collection[str], verdict: Verdict) -> None:
    """split.key: no speaker, and no value of a declared key, is in two splits."""
    for name in dict.fromkeys(["speaker", *declared]):

        def key(clip: Clip, name: str = name) -> str | None:
            return clip.keys.get(name, clip.speaker if name == "speaker" else None)

        shared, among = _shared("split.key", clips, key, verdict)
        if name in declared and not among:
            verdict.unchecked.append(("split.key", f"no two splits have a value for '{name}'"))
        # One prolific speaker is a leak; it takes several to make a way of splitting.
        if name not in declared and len(shared) > 1 and verdict.is_common(_clips_in(shared), among):
            fact = (
                f"The splits are not divided by speaker: {len(shared):,} speakers, with "
                f"{_clips_in(shared):,} of {among:,} clips, are in more than one."
            )
            verdict.notes.append(("split.key", fact))
            continue
        for value, parts in shared.items():
            what = f"{name} '{value}'"
            verdict.faults.append(_leak("split.key", what, parts, error=name in declared))


def check_shared_texts(clips: Sequence[Clip], verdict: Verdict) -> None:
    """split.text: no long transcript is in two splits."""

    def key(clip: Clip) -> str | None:
        said = words(clip.text or "")
        joined = " ".join(said)
        # Chinese and Japanese have no spaces, and about two characters a word.
        count = max(len(said), len(_UNSPACED.findall(joined)) // 2)
        return joined if count >= verdict.limits.shared_words else None

    shared, _ = _shared("split.text", clips, key, verdict)
    among = sum(bool(clip.text and clip.split) for clip in clips)
    if len(shared) > 1 and verdict.is_common(_clips_in(shared), among):
        fact = f"{_clips_in(shared):,} of {among:,} clips share their text with another split."
        verdict.notes.append(("split.text", fact))
        return
    for text, parts in shared.items():
        start = text if len(text) <= 50 else f"{text[:50]}..."
        verdict.faults.append(_leak("split.text", f'the transcript "{start}"', parts))
