"""Resampling, and the level of speech over time."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from earmark_builders.speech.engines import RejectedError, Samples

FRAME_S = 0.005
WINDOW_FRAMES = 3
RUMBLE_HZ = 70
SILENT_RMS = 1e-5
# Sound counts as speech from this far below the speech level: weak fricatives lie near -25 dB.
SPEECH_RANGE_DB = 30
# Over a noise floor the threshold rises, but never nearer to the speech level than this.
NOISY_RANGE_DB = 20
ABOVE_FLOOR_DB = 8


@dataclass(frozen=True, eq=False)
class Levels:
    power: Samples
    """For each frame, relative to the mean power of the speech."""
    active: NDArray[np.bool_]
    frame_s: float
    speech_rms: float

    def frame(self, time_s: float) -> int:
        return min(max(round(time_s / self.frame_s), 0), len(self.power))


def measure(samples: Samples, rate_hz: int) -> Levels:
    from scipy.signal import butter, sosfiltfilt

    hop = round(FRAME_S * rate_hz)
    frames = len(samples) // hop
    if not np.isfinite(samples).all():
        raise RejectedError("it holds samples that are not finite")
    if frames < 2 * WINDOW_FRAMES:
        raise RejectedError("it is too short to hold a word")
    clear = sosfiltfilt(butter(2, RUMBLE_HZ, "highpass", fs=rate_hz, output="sos"), samples)
    power = np.square(clear[: frames * hop]).reshape(frames, hop).mean(axis=1)
    power = np.convolve(power, np.full(WINDOW_FRAMES, 1 / WINDOW_FRAMES), "same")
    speech = float(power[power >= power.mean() / 100].mean())
    if speech < SILENT_RMS**2:
        raise RejectedError("it is silent")
    power /= speech
    noise = np.percentile(power, 5) * 10 ** (ABOVE_FLOOR_DB / 10)
    threshold = np.clip(noise, 10 ** (-SPEECH_RANGE_DB / 10), 10 ** (-NOISY_RANGE_DB / 10))
    return Levels(power, power > threshold, hop / rate_hz, math.sqrt(speech))


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the half-open ranges in which the flags are set."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def resample(samples: Samples, from_hz: int, to_hz: int) -> Samples:
    from scipy.signal import resample_poly

    if from_hz == to_hz:
        return samples
    up, down = (rate // math.gcd(from_hz, to_hz) for rate in (to_hz, from_hz))
    return np.asarray(resample_poly(samples, up, down, window=_low_pass(max(up, down))))


@lru_cache(maxsize=16)
def _low_pass(factor: int) -> Samples:
    from scipy.signal import firwin

    return np.asarray(firwin(32 * factor + 1, 0.95 / factor, window=("kaiser", 8.0)))
