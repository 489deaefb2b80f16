"""Finds a measured response's noise floor, and its T60 without it.

The method is that of Lundeby, Vigran, Bietz and Vorländer (Acustica 81, 1995). It takes the end of
a file for noise, so a fade-out is cut off first.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Energy = NDArray[np.float64]

FIRST_BLOCK_S = 0.02
FADE_BLOCKS = 40
FADE_DB = 6.0
ITERATIONS = 5
ABOVE_NOISE_DB = 10.0  # the decay is fitted down to here
LATE_RANGE_DB = 20.0
DB_PER_BLOCK = 2.0
MIN_CURVE_DB = 25.0  # the range of T20
_LEAST_ENERGY = 1e-3  # of a block of zeros, in squared 16-bit steps


class Floor(NamedTuple):
    decay_range_db: float
    t60_compensated_s: float | None


class Line(NamedTuple):
    """A level in dB over samples."""

    start_db: float
    slope_db: float

    def reaches(self, level_db: float) -> float:
        return (level_db - self.start_db) / self.slope_db


def find_floor(pcm: NDArray[np.int16], rate_hz: int) -> Floor | None:
    """Return the decay range and the compensated T60 (ISO 3382-1), or None for silence.

    >>> time_s = np.arange(48_000) / 16_000
    >>> energy = 10 ** (-6 * time_s / 0.5) + 1e-5
    >>> floor = find_floor((30_000 * np.sqrt(energy)).round().astype(np.int16), 16_000)
    >>> round(floor.decay_range_db), round(floor.t60_compensated_s, 2)
    (49, 0.5)
    """
    if not pcm.any():
        return None
    energy = np.trim_zeros(pcm, "b").astype(np.float64) ** 2
    energy = _without_fade(energy[energy.argmax() :])
    block, last_tenth = max(round(FIRST_BLOCK_S * rate_hz), 1), len(energy) * 9 // 10
    start_db, noise_db = _level_db(energy[:block]), _level_db(energy[last_tenth:])
    line = _fit_decay(energy, block, math.inf, noise_db + ABOVE_NOISE_DB)
    if line is None:
        return Floor(start_db - noise_db, None)
    block = max(round(DB_PER_BLOCK / -line.slope_db), 1)
    for _ in range(ITERATIONS):
        noise_from = min(max(round(line.reaches(noise_db - ABOVE_NOISE_DB)), 0), last_tenth)
        noise_db = _level_db(energy[noise_from:])
        bottom_db = noise_db + ABOVE_NOISE_DB
        line = _fit_decay(energy, block, bottom_db + LATE_RANGE_DB, bottom_db) or line
    return Floor(start_db - noise_db, _compensated_t60_s(energy, line, noise_db, rate_hz))


def _level_db(energy: Energy) -> float:
    return 10 * math.log10(max(energy.mean(), _LEAST_ENERGY))


def _levels_db(energy: Energy, block: int) -> Energy:
    blocks = energy[: len(energy) // block * block].reshape(-1, block)
    return np.asarray(10 * np.log10(np.maximum(blocks.mean(axis=1), _LEAST_ENERGY)))


def _without_fade(energy: Energy) -> Energy:
    """A room's level falls ever more slowly. Where it bends down instead, a fade begins."""
    while block := len(energy) // FADE_BLOCKS:
        padded_db = np.pad(_levels_db(energy, block)[:FADE_BLOCKS], 1, "edge")
        # The median of three passes over a single echo, or the gap after the direct sound.
        levels_db = np.median(sliding_window_view(padded_db, 3), axis=1)
        hull = [0]
        while (at := hull[-1]) < FADE_BLOCKS - 1:
            slopes = (levels_db[at + 1 :] - levels_db[at]) / np.arange(1, FADE_BLOCKS - at)
            hull.append(at + 1 + int(slopes.argmin()))
        bulges_db = levels_db - np.interp(range(FADE_BLOCKS), hull, levels_db[hull])
        if bulges_db.max() <= FADE_DB:
            break
        energy = energy[: (bulges_db.round(6).argmax() + 1) * block]
    return energy


def _fit_decay(energy: Energy, block: int, top_db: float, bottom_db: float) -> Line | None:
    """Blocks are counted, not searched, so that a gap or a burst of noise moves neither end far."""
    levels_db = _levels_db(energy, block)
    first, stop = (int((levels_db > level_db).sum()) for level_db in (top_db, bottom_db))
    if stop - first < 2:
        return None
    line = _regress((np.arange(first, stop) + 0.5) * block, levels_db[first:stop])
    return line if line.slope_db * len(energy) < -1 else None


def _regress(time: Energy, levels_db: Energy) -> Line:
    # Plain sums: a dot product would go through BLAS, whose rounding depends on the CPU.
    centred = time - time.mean()
    slope_db = float((centred * levels_db).sum() / (centred * centred).sum())
    return Line(float(levels_db.mean() - slope_db * time.mean()), slope_db)


def _compensated_t60_s(energy: Energy, line: Line, noise_db: float, rate_hz: int) -> float | None:
    """Integrate up to the floor, less the noise, and let the fitted decay stand for the rest."""
    crossing = min(round(line.reaches(noise_db)), len(energy))
    if crossing < 2:
        return None
    has_floor = crossing <= len(energy) * 9 // 10  # or else the file ends while it still decays
    heard = energy[:crossing] - (10 ** (noise_db / 10) if has_floor else 0)
    at_crossing = 10 ** ((line.start_db + line.slope_db * crossing) / 10)
    curve = np.cumsum(heard[::-1])[::-1] + at_crossing * 10 / math.log(10) / -line.slope_db
    if curve[0] <= 0 or curve.min() > curve[0] * 10 ** (-MIN_CURVE_DB / 10):
        return None
    lowest = np.minimum.accumulate(curve / curve[0])
    fitted = np.flatnonzero((lowest <= 10**-0.5) & (lowest >= 10**-3.5))
    if len(fitted) < 2:
        return None
    slope_db = _regress(fitted.astype(np.float64), 10 * np.log10(curve[fitted])).slope_db
    return -60 / slope_db / rate_hz if slope_db * len(fitted) < -1 else None
