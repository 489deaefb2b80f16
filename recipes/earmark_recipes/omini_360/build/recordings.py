"""Dry recordings: which can fill a slot, and with which excerpt."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark_manifests.wav import read_audio
from earmark_recipes.omini_360.build.binaural import Samples
from earmark_recipes.omini_360.build.timing import FRAME_S
from earmark_recipes.omini_360.schema.rows import Reason

SILENT_DB = -60.0
ACTIVE_WITHIN_DB = 25.0
MIN_ACTIVE_SHARE = 0.7
_CLIPPED_AT, _MAX_CLIPPED_SHARE = 0.999, 0.001


class UnsuitableError(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason: Reason = reason


@dataclass(frozen=True)
class Recording:
    samples: Samples
    """Mono, at `rate_hz`."""
    rate_hz: int
    clipped_share: float

    def excerpt(self, offset_s: float, duration_s: float) -> Samples:
        first = round(offset_s * self.rate_hz)
        cut = self.samples[first : first + round(duration_s * self.rate_hz)]
        return cut - float(cut.mean())

    def best_offset_s(self, duration_s: float) -> float:
        """Return the fullest excerpt that sounds at both ends, so that its length can be heard."""
        size, length = round(FRAME_S * self.rate_hz), round(duration_s / FRAME_S)
        if len(self.samples) < size:
            raise UnsuitableError("too_short", f"it lasts less than {FRAME_S} s")
        # Variance, not power: an offset is not a sound.
        power = self.samples[: len(self.samples) // size * size].reshape(-1, size).var(axis=1)
        if power.max() < 10 ** (SILENT_DB / 10):
            raise UnsuitableError("silent", f"it never reaches {SILENT_DB:.0f} dBFS")
        active = power >= power.max() * 10 ** (-ACTIVE_WITHIN_DB / 10)
        span = int(np.ptp(np.flatnonzero(active))) + 1
        if span < length:
            detail = f"it sounds for {span * FRAME_S:.2f} s, and {duration_s:.2f} s are needed"
            raise UnsuitableError("too_short", detail)
        if self.clipped_share > _MAX_CLIPPED_SHARE:
            raise UnsuitableError("clipped", f"{self.clipped_share:.1%} of it is at full scale")
        windows = np.lib.stride_tricks.sliding_window_view(active, length)
        shares = windows.mean(axis=1) * (windows[:, 0] & windows[:, -1])
        if shares.max() < MIN_ACTIVE_SHARE:
            raise UnsuitableError(
                "too_sparse",
                f"no {duration_s:.2f} s of it sound at both ends and {MIN_ACTIVE_SHARE:.0%} "
                "of the time",
            )
        return round(int(shares.argmax()) * FRAME_S, 2)


def read_recording(path: Path, rate_hz: int) -> Recording:
    audio = read_audio(path)
    if not audio.samples.size:
        return Recording(np.zeros(0), rate_hz, 0.0)
    mono = audio.samples.mean(axis=1)
    if audio.rate_hz != rate_hz:
        from scipy.signal import resample_poly

        common = math.gcd(audio.rate_hz, rate_hz)
        mono = resample_poly(mono, rate_hz // common, audio.rate_hz // common, padtype="mean")
    return Recording(mono, rate_hz, float(np.mean(np.abs(audio.samples) >= _CLIPPED_AT)))
