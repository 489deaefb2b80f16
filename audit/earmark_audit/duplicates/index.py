"""Proposes pairs of sounds and their offset, without comparing all with all.

Four neighbouring peaks make a key. Keys are sorted, so equal ones lie together, and each is paired
with only the next few: the work is linear however many sounds share a key. A pair of keys counts
if the peaks around them agree too, which chance collisions fail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import ceil, comb

import numpy as np
from numpy.typing import NDArray

from earmark_audit.duplicates.fingerprint import TICK_S, Peaks

Integers = NDArray[np.int64]

# A key is a peak and three of the next few. Short sounds have few peaks, so they try more keys.
# Each style is: the most peaks that a sound may have, how many next peaks, and bins to a step.
_WIDE = 3
_STYLES = ((np.inf, 4, 1), (48, 7, 1), (28, 7, _WIDE))
_TICKS_A_STEP = 6  # how coarsely a key holds times
_PARTNERS = 3
_AROUND = np.arange(-14, 18)[:, None]
_NEAR = slice(10, 22)  # the part of `_AROUND` that a click fills
_AGREE, _AGREE_LATER = 0.4, 0.18  # shares of `_AROUND`: in all, and outside the key's moment
_AGREE_NEAR = 8
_MOMENT_TICKS = 20
_PITCHES = np.geomspace(6, 32, 400)  # in bins: 100 to 530 Hz
_IS_HARMONIC = np.abs((np.arange(256)[:, None] + _PITCHES / 2) % _PITCHES - _PITCHES / 2) < 0.8
_SLACK_TICKS = 2
_GAP_TICKS = round(10 / TICK_S)
_KEYS_A_PART = 3_000_000  # these two bound the memory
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
    votes = np.empty((5, 0), np.int64)
    for part in index.parts():
        found = [index.votes(*pairs) for pairs in index.collisions(index.entries(*part))]
        votes = _thinned(np.concatenate([votes, *found], axis=1))
    for a, b, offset, start, end in _clusters(votes):
        yield Candidate(int(order[a]), int(order[b]), offset * TICK_S, start * TICK_S, end * TICK_S)


class _Index:
    """All peaks in a row, in two bytes each: the bin, and the ticks since the peak before."""

    def __init__(self, fingerprints: Sequence[Peaks], sides: Integers) -> None:
        self._fingerprints, self._sides = fingerprints, sides
        self._counts = np.array([len(peaks) for peaks in fingerprints], np.int64)
        self._bounds = np.concatenate([[0], self._counts.cumsum()])
        self._bins = np.empty(self._bounds[-1], np.uint8)
        self._gaps = np.zeros(self._bounds[-1], np.uint8)
        self._bits = np.uint64(len(self._bins).bit_length())
        self._keys_by_bin = np.zeros(256, np.int64)
        for first, peaks in zip(self._bounds, fingerprints, strict=False):
            own, ticks = slice(first, first + len(peaks)), peaks >> 8
            self._bins[own] = peaks
            self._gaps[own][1:] = np.minimum(ticks[1:] - ticks[:-1], 255)
            keys = sum(comb(reach, 3) for most, reach, _ in _STYLES if len(peaks) <= most)
            self._keys_by_bin += keys * np.bincount(self._bins[own], minlength=256)

    def parts(self) -> Iterator[tuple[int, int, int, int]]:
        """Divide the keys by their first bin, and those of a crowded bin by their value too."""
        low = 0
        for high in range(_WIDE, 256, _WIDE):
            if high + _WIDE > 255 or self._keys_by_bin[low : high + _WIDE].sum() > _KEYS_A_PART:
                pieces = ceil(self._keys_by_bin[low:high].sum() / _KEYS_A_PART)
                yield from ((low, high, piece, pieces) for piece in range(pieces))
                low = high

    def entries(self, low: int, high: int, piece: int, pieces: int) -> NDArray[np.uint64]:
        """One part of the keys, sorted. The low bits of each hold the place of its first peak."""
        entries = [np.empty(0, np.uint64)]
        for first in range(0, len(self._bins), 8 * _BATCH):
            bins = self._bins[first : first + 8 * _BATCH]
            at = np.flatnonzero((bins >= low) & (bins < high)) + first
            sound = self._sound(at)
            left = self._bounds[sound + 1] - at
            for most, reach, width in _STYLES:
                if (uses := self._counts[sound] <= most).any():
                    for keys in self._keys(at[uses], left[uses], reach, width):
                        entries.append(keys[(keys >> 48) % pieces == piece] if pieces > 1 else keys)
        joined = np.concatenate(entries)
        joined.sort()
        return joined

    def collisions(self, entries: NDArray[np.uint64]) -> Iterator[tuple[Integers, Integers]]:
        """Batches of pairs of peaks that start equal keys on different sides."""
        keys = entries >> self._bits
        same = np.zeros(len(keys) + 1, np.bool_)
        same[1:-1] = keys[1:] == keys[:-1]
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
            pairs = np.unique(np.minimum(i, j) * len(self._bins) + np.maximum(i, j))
            for start in range(0, len(pairs), 1024):
                yield np.divmod(pairs[start : start + 1024], len(self._bins))

    def votes(self, i: Integers, j: Integers) -> Integers:
        """For pairs whose surroundings agree, rows of: both sounds, offset, time and strength."""
        a, b = self._sound(i), self._sound(j)
        ticks_a, bins_a = self._around(i, a, 10_000)
        ticks_b, bins_b = self._around(j, b, -10_000)
        found = np.zeros(ticks_a.shape, np.bool_)
        for ticks, bins in zip(ticks_b, bins_b, strict=True):
            found |= (np.abs(ticks_a - ticks) <= _SLACK_TICKS) & (np.abs(bins_a - bins) <= 1)
        count = found.sum(axis=0)
        fewest = np.minimum(self._counts[a], self._counts[b]).clip(max=len(_AROUND))
        agree = (count >= fewest * _AGREE) | (found[_NEAR].sum(axis=0) >= _AGREE_NEAR)
        at_once = found & (np.abs(ticks_a) <= _MOMENT_TICKS)
        doubtful = np.flatnonzero(agree & (count - at_once.sum(axis=0) < fewest * _AGREE_LATER))
        agree[doubtful] = ~_are_harmonics(bins_a[:, doubtful], at_once[:, doubtful])
        a, b, strength = a[agree], b[agree], (100 * count // fewest)[agree]
        time_a, time_b = self._ticks(i[agree], a), self._ticks(j[agree], b)
        return _thinned(np.stack([a, b, time_b - time_a, time_a, strength]))

    def _ticks(self, at: Integers, sound: Integers) -> Integers:
        places = zip(sound.tolist(), (at - self._bounds[sound]).tolist(), strict=True)
        return np.array([self._fingerprints[s][place] for s, place in places], np.int64) >> 8

    def _keys(
        self, at: Integers, left: Integers, reach: int, width: int
    ) -> Iterator[NDArray[np.uint64]]:
        nearby = at + np.arange(reach + 1)[:, None]
        ticks = self._gaps.take(nearby, mode="clip").cumsum(axis=0, dtype=np.uint16)
        steps = (ticks - ticks[0] + _TICKS_A_STEP // 2) // _TICKS_A_STEP
        words = (steps << 8 | self._bins.take(nearby, mode="clip") // width).astype(np.uint64)
        words[0] |= width << 56
        places = at.astype(np.uint64)
        for i, j, k in combinations(range(1, reach + 1), 3):
            key = words[0] | words[i] << 8 | words[j] << 24 | words[k] << 40
            key *= np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing: the top bits mix all others
            yield (key >> self._bits << self._bits | places)[k < left]

    def _sound(self, at: Integers) -> Integers:
        return self._bounds.searchsorted(at, "right") - 1

    def _around(
        self, at: Integers, sound: Integers, far: int
    ) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        """The ticks, from each peak's own, and bins of its neighbours; `far` past a sound's end."""
        places = at + _AROUND
        ticks = self._gaps.take(places, mode="clip").cumsum(axis=0, dtype=np.int16)
        ticks -= ticks[-_AROUND[0, 0]]
        ticks[(places < self._bounds[sound]) | (places >= self._bounds[sound + 1])] = far
        return ticks, self._bins.take(places, mode="clip").astype(np.int16)


def _are_harmonics(bins: NDArray[np.int16], chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each column, whether the chosen bins fit one pitch: any two vowels may share those."""
    fits = (_IS_HARMONIC[bins] & chosen[:, :, None]).sum(axis=0, dtype=np.int8).max(axis=1)
    return np.asarray(fits >= np.maximum(6, 0.75 * chosen.sum(axis=0)))


def _thinned(votes: Integers) -> Integers:
    """Keep the strongest vote for each pair, offset and quarter of a second."""
    a, b, offset, time, strength = votes
    votes = votes[:, np.lexsort((time, -strength, time >> 6, offset, b, a))]
    keep = np.diff(votes[:3], prepend=-1).any(axis=0) | (np.diff(votes[3] >> 6, prepend=-1) != 0)
    return votes[:, keep]


def _clusters(votes: Integers) -> Iterator[tuple[int, int, float, int, int]]:
    """Join sorted votes for nearly one offset that follow each other: a, b, offset, start, end."""
    if not votes.size:
        return
    apart = np.diff(votes[:2], prepend=-1).any(axis=0) | (np.diff(votes[2], prepend=0) > 1)
    line = apart.cumsum()
    a, b, offset, time, strength = votes[:, np.lexsort((votes[3], line))]
    starts = np.flatnonzero(apart | (np.diff(time, prepend=0) > _GAP_TICKS))
    counts = np.diff(starts, append=len(time))
    offsets = np.add.reduceat(offset, starts) / counts
    for cluster in np.argsort(-np.add.reduceat(strength**2, starts), kind="stable"):
        first = starts[cluster]
        last = first + counts[cluster] - 1
        yield (
            int(a[first]),
            int(b[first]),
            float(offsets[cluster]),
            int(time[first]),
            int(time[last]),
        )
