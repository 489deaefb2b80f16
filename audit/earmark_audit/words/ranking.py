"""Listens to the clips of any dataset, and ranks them by doubt."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3

from earmark_audit.clips import Clip
from earmark_audit.signals.decoding import AudioError
from earmark_audit.words.listener import Listener
from earmark_audit.words.spelling import spell
from earmark_audit.words.verdict import TimedWord, Verdict, judge, why_unchecked
from earmark_manifests.progress import track
from earmark_schemas.errors import InputError

NO_TRANSCRIPT = "it has no transcript"
NOT_DECODED = "its audio cannot be decoded"
NOT_SAMPLED = "it is not in the sample"


@dataclass(frozen=True)
class Ranking:
    """Every clip is in one of the two."""

    checked: list[tuple[Clip, Verdict]]
    """The wrong ones first, then by falling gap."""
    left_out: dict[str, list[Clip]]
    """By the reason."""


def rank_clips(
    listener: Listener,
    root: Path,
    clips: Iterable[Clip],
    *,
    sample: int | None = None,
    seed: int = 0,
    cores: int = 1,
    word_times: Mapping[str, Sequence[TimedWord]] | None = None,
) -> Ranking:
    """Judge each clip's text, or that of `sample` clips drawn from those that can be checked.

    `word_times` gives, by clip id, timed words to judge in place of the text. All times count from
    the clip's start. Raises `ModelUnavailableError` if the model is needed and cannot be had.
    """
    if sample is not None and sample < 1:
        raise InputError(f"a sample of {sample} clips checks nothing; ask for 1 or more")
    timed = word_times or {}
    left_out: dict[str, list[Clip]] = {}
    wanted = []
    for clip in clips:
        text = " ".join(word.text for word in timed.get(clip.id, ())) or clip.text or ""
        reason = why_unchecked(spell(text, listener.letters)) if text.strip() else NO_TRANSCRIPT
        if reason:
            left_out.setdefault(reason, []).append(clip)
        else:
            wanted.append(clip)
    if sample is not None and sample < len(wanted):
        # By hash, so that a larger sample holds a smaller one and finds it in the cache.
        drawn = set(
            heapq.nsmallest(sample, range(len(wanted)), key=lambda at: _lot(seed, wanted[at]))
        )
        left_out[NOT_SAMPLED] = [clip for at, clip in enumerate(wanted) if at not in drawn]
        wanted = [clip for at, clip in enumerate(wanted) if at in drawn]

    def check(clip: Clip) -> Verdict:
        try:
            emissions = listener.hear(root, clip.source, clip.start_s, clip.end_s)
        except AudioError:
            return Verdict("unchecked", NOT_DECODED)
        return judge(emissions, timed.get(clip.id) or clip.text or "")

    checked = []
    pool = ThreadPoolExecutor(cores)
    try:
        verdicts = track(pool.map(check, wanted), "Listening to words", len(wanted))
        for verdict, clip in zip(verdicts, wanted, strict=True):
            if verdict.status == "unchecked":
                left_out.setdefault(verdict.message, []).append(clip)
            else:
                checked.append((clip, verdict))
    finally:
        pool.shutdown(cancel_futures=True)
    worst_first = ("wrong", "doubtful", "right").index
    checked.sort(key=lambda pair: (worst_first(pair[1].status), -pair[1].gap_nats, pair[0].id))
    return Ranking(checked, left_out)


def _lot(seed: int, clip: Clip) -> bytes:
    return blake3(ascii((seed, clip.id, clip.source.name)).encode()).digest()
