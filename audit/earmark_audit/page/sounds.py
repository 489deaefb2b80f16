"""Audio for the page: FLAC, which every browser plays, and which keeps timing and silence exact."""

import io
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark_audit.page.parts import Media, Sound
from earmark_manifests.wav import FULL_SCALE, Audio, normalise, quantise, read_audio
from earmark_schemas.errors import InputError

MAX_BYTES = 850_000
MAX_DURATION_S = 40
RATES_HZ = range(4_000, 192_001)


def read_sound(file: Path, channels: int) -> Audio:
    """Read audio that has this many channels and a rate that browsers play."""
    audio = read_audio(file)
    if audio.channels != channels:
        raise InputError(f"expected {channels} channel(s), got {audio.channels}", file)
    if not audio.samples.size or audio.rate_hz not in RATES_HZ:
        raise InputError("has no samples, or a rate that browsers do not play", file)
    return audio


def playable(
    samples: NDArray[np.float64], rate_hz: int, caption: str, *, own_level: bool = False
) -> Sound:
    """Scale to a peak of 0.9, unless `own_level`. A cut or a lower rate, for size, is said."""
    if len(samples) > MAX_DURATION_S * rate_hz:
        samples = samples[: MAX_DURATION_S * rate_hz]
        caption += f" The first {MAX_DURATION_S} s."
    own_rate_hz = rate_hz
    while len(flac := _flac(samples if own_level else normalise(samples), rate_hz)) > MAX_BYTES:
        from scipy.signal import resample_poly

        samples, rate_hz = resample_poly(samples, 1, 2), rate_hz // 2
    if rate_hz != own_rate_hz:
        caption += f" Resampled to {rate_hz:,} Hz for this page."
    return Sound(Media("audio/flac", flac), caption)


def _flac(samples: NDArray[np.float64], rate_hz: int) -> bytes:
    buffer, pcm = io.BytesIO(), quantise(samples.clip(-1, 1 - 1 / FULL_SCALE))
    try:
        soundfile.write(buffer, pcm, rate_hz, "PCM_16", format="FLAC")
    except soundfile.LibsndfileError as error:
        raise InputError(f"FLAC cannot hold audio at {rate_hz:,} Hz") from error
    return buffer.getvalue()
