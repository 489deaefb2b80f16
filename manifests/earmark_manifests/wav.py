"""Audio files: a deterministic PCM 16 writer, and a reader for whatever users have."""

import wave
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark_manifests.files import replacing
from earmark_schemas.errors import GateError, InputError

Pcm = NDArray[np.int16]
FULL_SCALE = 32768
PEAK = 0.9
MAX_SAMPLES = 1 << 27  # over all channels: 46 minutes of mono at 48 kHz


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.float64]
    """Shape (frames, channels), full scale at 1."""
    rate_hz: int
    subtype: str
    """libsndfile's name for the encoding, such as PCM_16."""

    @property
    def channels(self) -> int:
        return int(self.samples.shape[1])


def normalise(samples: NDArray[np.float64], peak: float = PEAK) -> NDArray[np.float64]:
    """Scale to a peak; silence stays silence.

    >>> normalise(np.array([0.1, -0.2])).tolist()
    [0.45, -0.9]
    """
    largest = float(np.abs(samples).max())
    return samples * (peak / largest) if largest else samples


def quantise(samples: NDArray[np.floating[Any]]) -> Pcm:
    """Round to PCM 16. libsndfile would clip and store NaN in silence, so both are refused here.

    >>> quantise(np.array([0.5, -1.0])).tolist()
    [16384, -32768]
    """
    if not np.isfinite(samples).all():
        raise GateError("audio holds a sample that is not finite")
    steps = np.rint(np.asarray(samples, dtype=np.float64) * FULL_SCALE)
    if steps.size and (steps.min() < -FULL_SCALE or steps.max() >= FULL_SCALE):
        raise GateError(f"audio would clip: its peak is {np.abs(samples).max():.4f} of full scale")
    return steps.astype(np.int16)


def write_wav(path: Path, pcm: Pcm, rate_hz: int) -> None:
    """Write (frames,) or (frames, channels) samples, under a header that holds no clock time."""
    frames = np.ascontiguousarray(pcm.astype(np.int16, casting="equiv", copy=False))
    with replacing(path) as scratch, scratch.open("wb") as raw, wave.open(raw, "wb") as file:
        file.setnchannels(1 if pcm.ndim == 1 else pcm.shape[1])
        file.setsampwidth(2)
        file.setframerate(rate_hz)
        file.writeframes(frames.reshape(-1).data)


def read_audio(path: Path) -> Audio:
    """Read any format that libsndfile knows, at the file's own rate."""
    with _opened(path) as file:
        audio = Audio(file.read(always_2d=True), file.samplerate, file.subtype)
    if not np.isfinite(audio.samples).all():
        raise InputError("holds samples that are not finite; export it again", path)
    return audio


def read_pcm(path: Path, rate_hz: int, channels: int) -> Pcm:
    """Read a released file as (frames, channels), and refuse any other format."""
    with _opened(path) as file:
        wanted, got = (channels, rate_hz, "PCM_16"), (file.channels, file.samplerate, file.subtype)
        if got != wanted:
            form = "{} channel(s) at {} Hz in {}"
            raise InputError(f"expected {form.format(*wanted)}, got {form.format(*got)}", path)
        return np.asarray(file.read(dtype="int16", always_2d=True))


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():
        raise InputError("no such audio file", path)
    try:
        with soundfile.SoundFile(path) as file:
            if file.frames * file.channels > MAX_SAMPLES:
                raise InputError(f"holds more than {MAX_SAMPLES:,} samples; cut it shorter", path)
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"is not readable audio ({error.error_string.rstrip('.')}); save it as WAV or FLAC",
            path,
        ) from error
