"""Room-acoustic descriptors, measured without the builder's or the scorer's code.

Energies are summed as integers, so they are exact.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Decay:
    """A descriptor that is not finite is None."""

    peak: int
    t30_s: float | None
    edt_s: float | None
    drr_db: float | None
    c50_db: float | None
    fall_db: float | None
    """From the first 20 ms after the peak to the last tenth, trailing zeros left out."""


def measure_decay(pcm: NDArray[np.int16], rate_hz: int) -> Decay:
    """Measure a response from its peak on.

    T30 and EDT are the time for 60 dB at the slope of Schroeder's curve from -5 to -35 dB, and
    from 0 to -10 dB (ISO 3382-1). C50 compares the first 50 ms with the rest, and DRR the 2.5 ms
    on each side of the peak.

    >>> pcm = (30_000 * 10 ** (-3 * np.arange(16_000) / 8_000)).astype(np.int16)
    >>> round(measure_decay(pcm, 16_000).t30_s, 2)
    0.5
    """
    energy = pcm.astype(np.int64) ** 2
    peak = int(energy.argmax())
    if energy[peak] == 0:
        return Decay(peak, None, None, None, None, None)
    before = np.concatenate([[0], energy.cumsum()])

    def between(start: int, stop: int) -> int:
        return int(before[min(stop, len(pcm))] - before[max(start, 0)])

    half_window = round(0.0025 * rate_hz)
    direct = between(peak - half_window, peak + half_window + 1)
    early = between(peak, peak + round(0.05 * rate_hz))
    late = between(peak, len(pcm)) - early
    clarity_db = 10 * math.log10(early / late) if early and late else 60.0

    end = int(np.flatnonzero(pcm)[-1]) + 1
    head, tail = min(max(round(0.02 * rate_hz), 1), end - peak), max((end - peak) // 10, 1)
    remaining = before[-1] - before[peak:-1]
    return Decay(
        peak=peak,
        t30_s=_time_for_60_db(remaining, 5, 35, rate_hz),
        edt_s=_time_for_60_db(remaining, 0, 10, rate_hz),
        drr_db=_ratio_db(direct, int(before[-1]) - direct),
        c50_db=min(max(clarity_db, -60.0), 60.0),
        fall_db=_ratio_db(between(peak, peak + head) / head, between(end - tail, end) / tail),
    )


def _ratio_db(above: float, below: float) -> float | None:
    return 10 * math.log10(above / below) if above and below else None


def _time_for_60_db(
    remaining: NDArray[np.int64], from_db: float, to_db: float, rate_hz: int
) -> float | None:
    ceiling, floor = (remaining[0] * 10 ** (-level / 10) for level in (from_db, to_db))
    inside = remaining[(remaining <= ceiling) & (remaining >= floor)]
    if remaining[-1] > floor or len(inside) < 2 or inside[0] == inside[-1]:
        return None
    slope = np.cov(np.arange(len(inside)), 10 * np.log10(inside))
    return float(-60 * slope[0, 0] / slope[0, 1] / rate_hz)


@dataclass(frozen=True)
class Noise:
    range_db: float
    """From the first 20 ms after the peak down to the noise floor."""
    t60_s: float | None
    """Without the noise. None if less than 25 dB of the decay curve lie above the floor."""


def measure_noise(pcm: NDArray[np.int16], rate_hz: int) -> Noise | None:
    """Find the noise floor by Lundeby's method (ISO 3382-1), after cutting off a fade-out.

    The decay is fitted from 30 to 10 dB above the floor, in blocks of 2 dB, and the floor is the
    mean from where that line is 10 dB under it. Each is estimated from the other, five times.

    >>> energy = 10 ** (-6 * np.arange(48_000) / 8_000) + 1e-5
    >>> noise = measure_noise(np.rint(30_000 * energy**0.5).astype(np.int16), 16_000)
    >>> round(noise.range_db), round(noise.t60_s, 2)
    (49, 0.5)
    """
    if not pcm.any():
        return None
    energy = pcm[: np.flatnonzero(pcm)[-1] + 1].astype(np.int64) ** 2
    before = np.concatenate([[0], energy[energy.argmax() :].cumsum()])
    end = _fade_start(before)
    before, head, tail = before[: end + 1], max(round(0.02 * rate_hz), 1), 9 * end // 10
    start_db, floor_db = (
        _means_db(before, [0, min(head, end)])[0],
        _means_db(before, [tail, end])[0],
    )
    decay = _falling_line(before, head, floor_db + 10, math.inf)
    if decay is None:
        return Noise(float(start_db - floor_db), None)
    block = max(round(-2 / decay[0]), 1)
    for _ in range(5):
        quiet = int(np.clip(round((floor_db - 10 - decay[1]) / decay[0]), 0, tail))
        floor_db = _means_db(before, [quiet, end])[0]
        decay = _falling_line(before, block, floor_db + 10, floor_db + 30) or decay
    samples = _samples_for_60_db(before, decay, floor_db)
    return Noise(float(start_db - floor_db), samples and samples / rate_hz)


def _means_db(before: NDArray[np.int64], edges: ArrayLike) -> NDArray[np.float64]:
    """Return the mean level between edges, from the energy before each sample. Zeros are -30 dB."""
    means = np.diff(before[np.asarray(edges)]) / np.diff(edges)
    return np.asarray(10 * np.log10(means.clip(1e-3)))


def _fade_start(before: NDArray[np.int64]) -> int:
    """Cut after the fortieth whose level, smoothed, is most over their convex hull, by 6 dB."""
    end, (i, k, j) = len(before) - 1, np.ogrid[:40, :40, :40]
    while end >= 40:
        levels = _means_db(before, np.arange(41) * (end // 40))
        levels[1:-1] = np.sort([levels[:-2], levels[1:-1], levels[2:]], axis=0)[1]
        chords = levels[i] + (levels[j] - levels[i]) * (k - i) / np.maximum(j - i, 1)
        heights = levels - np.where((i <= k) & (k <= j), chords, np.inf).min(axis=(0, 2))
        if heights.max() <= 6:
            break
        end = (int(heights.round(6).argmax()) + 1) * (end // 40)
    return end


def _falling_line(
    before: NDArray[np.int64], block: int, low_db: float, high_db: float
) -> tuple[float, float] | None:
    """Return dB a sample and dB at the peak. Skip as many blocks as lie above `high_db`."""
    edges = np.arange(0, len(before), block)
    levels = _means_db(before, edges)
    used = slice(np.count_nonzero(levels > high_db), np.count_nonzero(levels > low_db))
    if len(levels[used]) < 2:
        return None
    slope, offset = np.polyfit(edges[used] + block / 2, levels[used], 1)
    return (float(slope), float(offset)) if -slope * (len(before) - 1) > 1 else None


def _samples_for_60_db(
    before: NDArray[np.int64], decay: tuple[float, float], floor_db: float
) -> float | None:
    """Fit Schroeder's curve without the noise, continued by `decay` from where that meets it."""
    (slope, offset), end = decay, len(before) - 1
    stop = min(round((floor_db - offset) / slope), end)
    if stop < 2:
        return None
    beyond = 10 ** ((offset + slope * stop) / 10) / (-slope * math.log(10) / 10)
    remaining = before[stop] - before[:stop] + beyond
    if stop <= 9 * end // 10:  # a file that ends sooner has no floor to take away
        remaining -= 10 ** (floor_db / 10) * np.arange(stop, 0, -1)
    if remaining[0] <= 0:
        return None
    levels = 10 * np.log10((remaining / remaining[0]).clip(1e-30))
    first, last = np.argmax(levels <= -5), np.argmax(np.append(levels, -np.inf) < -35)
    if levels.min() > -25 or last - first < 2:
        return None
    fall = -float(np.polyfit(np.arange(first, last), levels[first:last], 1)[0])
    return 60 / fall if fall * (last - first) > 1 else None
