"""The arithmetic of a scene's recordings, which are most of the bytes that Earmark writes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics.simd import compiled
from earmark_manifests.wav import FULL_SCALE, PEAK
from earmark_schemas.errors import GateError

Signal = NDArray[np.float64]


def add_sound(dry: Signal, start: int, paths: Sequence[tuple[Signal, Signal]]) -> None:
    """Add a sound to each (mix, response): both are (channels, samples), the responses alike."""
    from scipy import fft

    length = len(dry) + paths[0][1].shape[1] - 1
    size = fft.next_fast_len(length, real=True)
    spectrum = fft.rfft(dry[None], size)
    for mix, response in paths:
        wet = fft.irfft(spectrum * fft.rfft(response, size), size)
        mix[:, start : start + length] += wet[:, :length]


def as_frames(signals: Signal) -> NDArray[np.int16]:
    """Turn (receivers, channels, samples) into PCM as (receivers, samples, channels).

    It equals `quantise(normalise(signals))`, whose passes over memory cost as much as the FFTs.
    """
    largest = float(max(signals.max(), -signals.min()))
    if not math.isfinite(largest):
        raise GateError("audio holds a sample that is not finite")
    return _interleave(signals, PEAK / (largest or 1))


@compiled
def _interleave(signals: Signal, gain: float) -> NDArray[np.int16]:
    receivers, channels, samples = signals.shape
    frames = np.empty((receivers, samples, channels), np.int16)
    for receiver in range(receivers):
        for channel in range(channels):
            for n in range(samples):
                frames[receiver, n, channel] = np.rint(
                    signals[receiver, channel, n] * gain * FULL_SCALE
                )
    return frames
