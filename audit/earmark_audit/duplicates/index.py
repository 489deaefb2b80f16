"""Proposes pairs of sounds and their offset, without comparing all with all.

Four neighbouring peaks make a key. Keys are sorted, so equal ones lie together, and each is paired
with only the next few: the work is linear however many sounds share a key. A pair of keys counts
if the peaks around them agree too, which chance collisions fail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from earmark_audit.duplicates.fingerprint import TICK_S, Peaks

Integers = NDArray[np.int64]

_SHAPES = tuple(combinations(range(1, 5), 3))  # which of the next peaks join the first in a key
_TICKS_A_STEP = 6  # how coarsely a key holds times
_PARTNERS = 3
_AROUND = np.arange(-14, 18)[:, None]
_NEAR = slice(10, 22)  # the part of `_AROUND` that a click fills
_AGREE, _AGREE_NEAR, _AGREE_FEW = 14, 9, 0.6
_SLACK_TICKS = 2
_GAP_TICKS = round(10 / TICK_S)
_PEAKS_A_PART = 1_500_000  # these two bound the memory
_BATCH = 1 << 16


@dataclass(frozen=True, slots=True)
class Candidate:
    """Sound `a` from `start_s` to `end_s` may be heard in sound `b`, `offset_s` later."""

    a: int
    b: int
    offset_s: float
    start_s: float
    end_s: float


def propose(fingerprints: Sequence[Peaks], sides: Sequence[int]) -> Iterator[Candidate]:
    """Yield candidates, the best supported first. Sounds on the same side are never paired."""
    order = np.argsort(sides, kind="stable")
    index = _Index([fingerprints[sound] for sound in order], np.asarray(sides, np.int64)[order])
    parts = min(256, len(index.peaks) // _PEAKS_A_PART + 1)
    votes = np.empty((4, 0), np.int64)
    for part in range(parts):
        found = [index.votes(*pairs) for pairs in index.collisions(index.entries(part, parts))]
        votes = _thinned(np.concatenate([votes, *found], axis=1))
    for a, b, offset, start, end in _clusters(votes):
        yield Candidate(int(order[a]), int(order[b]), offset * TICK_S, start * TICK_S, end * TICK_S)


class _Index:
    def __init__(self, fingerprints: Sequence[Peaks], sides: Integers) -> None:
        self.peaks = np.concatenate([np.empty(0, np.uint32), *fingerprints])
        self._bounds = np.cumsum([0, *map(len, fingerprints)])
        self._sides = sides
        self._bits = np.uint64(len(self.peaks).bit_length())

    def entries(self, part: int, parts: int) -> NDArray[np.uint64]:
        """One part of the keys, sorted. The low bits of each hold the place of its first peak."""
        entries = [np.empty(0, np.uint64)]
        chosen = np.arange(256) % parts == part
        anchors = self.peaks[:-4]
        for first in range(0, len(anchors), _BATCH * parts):
            bins = anchors[first : first + _BATCH * parts].astype(np.uint8)
            at = np.flatnonzero(chosen[bins]) + first
            peaks = self.peaks[at + np.arange(5)[:, None]]
            steps = ((peaks >> 8) - (peaks[0] >> 8) + _TICKS_A_STEP // 2) // _TICKS_A_STEP
            words = (steps << 8 & 0xFF00 | peaks & 0xFF).astype(np.uint64)
            for i, j, k in _SHAPES:
                key = words[0] | words[i] << 8 | words[j] << 24 | words[k] << 40
                key *= np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: the top bits mix all
                entries.append(key >> self._bits << self._bits | at.astype(np.uint64))
        joined = np.concatenate(entries)
        joined.sort()
        return joined

    def collisions(self, entries: NDArray[np.uint64]) -> Iterator[tuple[Integers, Integers]]:
        """Batches of pairs of peaks that start equal keys on different sides."""
        keys = entries >> self._bits
        same = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
        entries = entries[same[:-1] | same[1:]]
        keys = entries >> self._bits
        at = (entries ^ keys << self._bits).astype(np.int64)
        sides = self._sides[self._sound(at)]
        # A run is one key on one side. Each entry looks past both ends of its own run.
        changes = np.flatnonzero((keys[1:] != keys[:-1]) | (sides[1:] != sides[:-1])) + 1
        edges = np.concatenate([[0], changes, [len(keys)]])
        for first in range(0, len(keys), _BATCH):
            own = np.arange(first, min(first + _BATCH, len(keys)))
            run = edges.searchsorted(own, "right")
            steps = np.arange(_PARTNERS)[:, None]
            other = np.concatenate([edges[run] + steps, edges[run - 1] - 1 - steps])
            valid = (other >= 0) & (other < len(keys))
            valid &= keys.take(other, mode="clip") == keys[own]
            i, j = at[np.broadcast_to(own, other.shape)[valid]], at[other[valid]]
            pairs = np.unique(np.minimum(i, j) * len(self.peaks) + np.maximum(i, j))
            for start in range(0, len(pairs), 1024):
                yield np.divmod(pairs[start : start + 1024], len(self.peaks))

    def votes(self, i: Integers, j: Integers) -> Integers:
        """Rows of sound, other sound, offset and time, for pairs whose surroundings agree."""
        a, b = self._sound(i), self._sound(j)
        ticks_a, bins_a = self._around(i, a, 10_000)
        ticks_b, bins_b = self._around(j, b, -10_000)
        found = np.zeros(ticks_a.shape, np.bool_)
        for ticks, bins in zip(ticks_b, bins_b, strict=True):
            found |= (np.abs(ticks_a - ticks) <= _SLACK_TICKS) & (np.abs(bins_a - bins) <= 1)
        fewest = np.minimum(*(self._bounds[s + 1] - self._bounds[s] for s in (a, b)))
        agree = found.sum(axis=0) >= np.minimum(_AGREE, np.ceil(fewest * _AGREE_FEW))
        agree |= found[_NEAR].sum(axis=0) >= _AGREE_NEAR
        time_a, time_b = ((self.peaks[at] >> 8).astype(np.int64) for at in (i, j))
        return _thinned(np.stack([a, b, time_b - time_a, time_a])[:, agree])

    def _sound(self, at: Integers) -> Integers:
        return self._bounds.searchsorted(at, "right") - 1

    def _around(
        self, at: Integers, sound: Integers, far: int
    ) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        """The ticks, from each peak's own, and bins of its neighbours; `far` past a sound's end."""
        places = at + _AROUND
        peaks = self.peaks.take(places, mode="clip")
        ticks = ((peaks >> 8) - (self.peaks[at] >> 8)).astype(np.int16)
        ticks[(places < self._bounds[sound]) | (places >= self._bounds[sound + 1])] = far
        return ticks, (peaks & 0xFF).astype(np.int16)


def _thinned(votes: Integers) -> Integers:
    """Keep one vote for each pair, offset and quarter of a second."""
    votes = votes[:, np.lexsort(votes[::-1])]
    keep = np.diff(votes[:3], prepend=-1).any(axis=0) | (np.diff(votes[3] >> 6, prepend=-1) != 0)
    return votes[:, keep]


def _clusters(votes: Integers) -> Iterator[tuple[int, int, float, int, int]]:
    """Join sorted votes for nearly one offset that follow each other: a, b, offset, start, end."""
    if not votes.size:
        return
    apart = np.diff(votes[:2], prepend=-1).any(axis=0) | (np.diff(votes[2], prepend=0) > 1)
    line = apart.cumsum()
    a, b, offset, time = votes[:, np.lexsort((votes[3], line))]
    starts = np.flatnonzero(apart | (np.diff(time, prepend=0) > _GAP_TICKS))
    counts = np.diff(starts, append=len(time))
    offsets = np.add.reduceat(offset, starts) / counts
    for cluster in np.argsort(-counts, kind="stable"):
        first = starts[cluster]
        last = first + counts[cluster] - 1
        yield int(a[first]), int(b[first]), float(offsets[cluster]), int(time[first]), int(time[last])
