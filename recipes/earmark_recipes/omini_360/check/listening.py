"""What can be heard in two ears: when, how loud, from which side, and which recording."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earmark_manifests.wav import Audio
from earmark_recipes.omini_360.check.sphere import direction
from earmark_recipes.omini_360.schema.rows import Candidate

Samples = NDArray[np.float64]
FRAME_S = 0.02
_FULL_SIDE_DB, _SIDE_TOLERANCE_DB = 9.0, 0.5
_HEAD_S, _DELAY_TOLERANCE_S = 0.0875 / 343, 6e-5
_BAND_HZ = (20, 3400)


@dataclass(frozen=True)
class Heard:
    """One stretch of binaural audio."""

    ears: Samples
    rate_hz: int

    @property
    def level_db(self) -> float:
        return _decibels(float(np.square(self.ears).mean()))

    def sounding(self, within_db: float) -> NDArray[np.bool_]:
        """Say for each frame whether it comes that near to the loudest."""
        size = round(FRAME_S * self.rate_hz)
        energy = np.square(self.ears[: len(self.ears) // size * size]).reshape(-1, 2 * size).sum(1)
        return np.asarray(energy > energy.max(initial=0) * 10 ** (-within_db / 10))

    def comes_from(self, candidate: Candidate) -> bool:
        """Whether the level and the time between the ears are those of the candidate's side."""
        side = direction(*candidate.center)[0]
        left, right = self.ears[:, 0], self.ears[:, 1]
        louder_db = _decibels(float(np.square(right).sum())) - _decibels(
            float(np.square(left).sum())
        )
        if abs(louder_db - _FULL_SIDE_DB * side) > _SIDE_TOLERANCE_DB:
            return False
        # A tone correlates at many lags, so ask whether the expected one is a peak.
        size = 1 << (min(len(left), self.rate_hz).bit_length() - 1)
        taper = np.hanning(size)
        cross = np.fft.rfft(left[:size] * taper) * np.conj(np.fft.rfft(right[:size] * taper))
        hz = np.fft.rfftfreq(size, 1 / self.rate_hz)
        lag_s = _HEAD_S * (math.asin(side) + side)
        early, expected, late = (
            float((cross * np.exp(2j * np.pi * hz * (lag_s + step))).real.sum())
            for step in (-2 * _DELAY_TOLERANCE_S, 0, 2 * _DELAY_TOLERANCE_S)
        )
        return expected >= max(early, late) and expected > 0.9 * float(np.abs(cross).sum())

    def likeness(self, dry: Audio, offset_s: float) -> float:
        """Return the cosine between its magnitude spectrum and that of an excerpt, at any rate."""
        duration_s = len(self.ears) / self.rate_hz
        first, frames = round(offset_s * dry.rate_hz), round(duration_s * dry.rate_hz)
        excerpt = dry.samples[first : first + frames].mean(axis=1)
        if len(excerpt) < max(2, frames - 2):
            return 0.0
        # Equal durations give equal spacing of the bins.
        top_hz = max(_BAND_HZ[1], 0.425 * self.rate_hz)
        low, high = round(_BAND_HZ[0] * duration_s), round(top_hz * duration_s)
        own, other = (np.abs(np.fft.rfft(x))[low:high] for x in (self.ears[:, 0], excerpt))
        own = own[: len(other)]
        norm = math.sqrt(float(np.square(own).sum() * np.square(other).sum()))
        return float((own * other).sum()) / norm if norm else 0.0


def stretches(ears: Samples, rate_hz: int) -> list[tuple[int, int]]:
    """Return the first and past-the-last sample of each sound between silences of 0.25 s."""
    loud = np.flatnonzero((ears[:, 0] != 0) | (ears[:, 1] != 0))
    breaks = np.flatnonzero(np.diff(loud) > rate_hz // 4)
    starts, ends = [*loud[:1], *loud[breaks + 1]], [*loud[breaks], *loud[-1:]]
    return [(int(start), int(end) + 1) for start, end in zip(starts, ends, strict=True)]


def _decibels(power: float) -> float:
    return 10 * math.log10(max(power, 1e-20))
