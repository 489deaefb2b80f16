"""The filters around the image sum: band limiting and the high-pass."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics.simd import compiled

SINC_HALF_WIDTH = 40  # samples
PREFILTER_SAMPLES = 5
HIGH_PASS_HZ = 50.0


@cache
def prefilter_taps(oversampling: int) -> NDArray[np.float32]:
    """Return the short low-pass that takes a grid down to twice the output rate.

    It also undoes the droop of linear interpolation onto the grid. Its centre is tap
    `PREFILTER_SAMPLES * oversampling / 2`.
    """
    half = PREFILTER_SAMPLES * oversampling // 2
    time = np.arange(2 - half, half - 1) / oversampling
    low_pass = np.sinc(2 * time) * np.kaiser(len(time), 7.0)
    low_pass *= oversampling / 2 / math.fsum(low_pass)
    padded = np.pad(low_pass, (3, 2))
    taps = padded[1:-1] * (7 / 6) - (padded[:-2] + padded[2:]) / 12
    return _portable(taps)


@cache
def half_band_taps() -> NDArray[np.float32]:
    """Return a Hann-windowed sinc at 0.5, 1.5, ... samples; at whole samples it is 1, 0, 0, ..."""
    time = np.arange(SINC_HALF_WIDTH) + 0.5
    return _portable(np.sinc(time) * np.cos(np.pi * time / (2 * SINC_HALF_WIDTH)) ** 2)


def _portable(taps: NDArray[np.float64]) -> NDArray[np.float32]:
    # numpy's sines and exponentials differ in the last bit between instruction sets.
    return taps.round(8).astype(np.float32)


def high_pass(response: NDArray[np.float32], rate_hz: int) -> NDArray[np.float64]:
    """Apply a causal second-order Butterworth filter to (samples, channels).

    All images are positive, so they pile up at DC; left in, that makes T30 read a fifth too long.
    """
    warped = round(math.tan(math.pi * HIGH_PASS_HZ / rate_hz), 12)
    gain = 1 / (1 + math.sqrt(2) * warped + warped * warped)
    a1 = 2 * (warped * warped - 1) * gain
    a2 = (1 - math.sqrt(2) * warped + warped * warped) * gain
    return _high_pass_biquad(np.ascontiguousarray(response), gain, a1, a2)


@compiled
def _high_pass_biquad(
    signal: NDArray[np.float32], gain: float, a1: float, a2: float
) -> NDArray[np.float64]:
    filtered = np.empty(signal.shape)
    for channel in range(signal.shape[1]):
        x1 = x2 = y1 = y2 = 0.0
        for n in range(signal.shape[0]):
            x = float(signal[n, channel])
            y = gain * (x - 2 * x1 + x2) - a2 * y2 - a1 * y1
            filtered[n, channel] = y
            x1, x2, y1, y2 = x, x1, y, y1
    return filtered
