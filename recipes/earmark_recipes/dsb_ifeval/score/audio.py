"""Read, write and resample audio as float32 in [-1, 1]."""

import io
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark_schemas.errors import InputError
from earmark_scoring.files import read_bytes

Samples = NDArray[np.float32]

MAX_BYTES = 256 * 2**20
MAX_RECORDING_S = 600.0
MIN_RATE, MAX_RATE = 8_000, 96_000


def read_audio(
    path: Path, channels: int, max_seconds: float = MAX_RECORDING_S
) -> tuple[Samples, int]:
    """Return samples of shape (channels, frames), and their rate."""
    try:
        with soundfile.SoundFile(io.BytesIO(read_bytes(path, MAX_BYTES))) as file:
            rate: int = file.samplerate
            if file.channels != channels:
                raise InputError(f"{path}: expected {channels} channel(s), got {file.channels}")
            if not MIN_RATE <= rate <= MAX_RATE:
                raise InputError(f"{path}: expected {MIN_RATE} to {MAX_RATE} Hz, got {rate}")
            if file.frames > max_seconds * rate:
                raise InputError(f"{path}: is longer than the limit of {max_seconds:g} s")
            samples: Samples = file.read(dtype="float32", always_2d=True).T
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: is not readable audio ({error.error_string})") from error
    if not samples.size or not np.isfinite(samples).all():
        raise InputError(f"{path}: is empty or holds samples that are not finite")
    return samples, rate


def wav_bytes(channels: list[Samples], rate: int) -> bytes:
    """Encode as PCM 16, so that samples read from PCM 16 come back unchanged."""
    pcm = np.clip(np.rint(np.stack(channels, axis=1) * 32768), -32768, 32767).astype(np.int16)
    buffer = io.BytesIO()
    soundfile.write(buffer, pcm, rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    """Change the sample rate with a polyphase filter."""
    if rate == new_rate:
        return samples
    from scipy.signal import resample_poly

    return np.asarray(resample_poly(samples, new_rate, rate), np.float32)


def fit(samples: Samples, length: int) -> Samples:
    """Cut, or pad with silence, to `length` samples."""
    return np.pad(samples[:length], (0, max(0, length - len(samples))))
