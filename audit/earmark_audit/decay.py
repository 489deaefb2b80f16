"""Room-acoustic descriptors, measured without the builder's or the scorer's code.

Energies are summed as integers, so they are exact.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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
