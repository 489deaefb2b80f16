"""Audio files: a deterministic PCM 16 writer, and a reader for whatever users have."""

import os
import wave
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark_manifests import audio_headers as headers
from earmark_manifests.files import replacing
from earmark_schemas.errors import GateError, InputError

Pcm = NDArray[np.int16]
FULL_SCALE = 32768
PEAK = 0.9
MAX_SAMPLES = 1 << 27  # over all channels: 46 minutes of mono at 48 kHz
_BLOCK_FRAMES = 1 << 16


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
    """Read any format that libsndfile knows, at the file's own rate. A cut file is refused."""
    samples, rate_hz, subtype = _read(path, "float64")
    if not np.isfinite(samples).all():
        raise InputError("holds samples that are not finite; export it again", path)
    return Audio(samples, rate_hz, subtype)


def read_pcm(path: Path, rate_hz: int, channels: int) -> Pcm:
    """Read a released file as (frames, channels), and refuse any other format."""
    pcm, *form = _read(path, "int16")
    wanted, got = (channels, rate_hz, "PCM_16"), (pcm.shape[1], *form)
    if got != wanted:
        wording = "{} channel(s) at {} Hz in {}"
        raise InputError(f"expected {wording.format(*wanted)}, got {wording.format(*got)}", path)
    return pcm


def _read(path: Path, dtype: str) -> tuple[NDArray[Any], int, str]:
    if not path.is_file():
        raise InputError("no such audio file", path)
    try:
        with path.open("rb") as raw:
            size, head = raw.seek(0, os.SEEK_END), headers.skip_tag(raw)
            fault = headers.cut_off(raw, head, size) if size else f"is empty; {headers.AGAIN}"
        if fault:
            raise InputError(fault, path)
        with headers.Stream(path) as file:
            return _samples(file, head, dtype, path), file.samplerate, file.subtype
    except OSError as error:
        raise InputError(f"is not readable audio ({error.strerror})", path) from error
    except soundfile.LibsndfileError as error:
        cause = headers.other_codec(head) or error.error_string.rstrip(".")
        reason = f"is not readable audio ({cause}); save it as WAV or FLAC"
        raise InputError(reason, path) from error


def _samples(file: headers.Stream, head: bytes, dtype: str, path: Path) -> NDArray[Any]:
    limit, stated = MAX_SAMPLES // file.channels, file.frames
    too_long = InputError(f"holds more than {MAX_SAMPLES:,} samples; cut it shorter", path)
    if stated == headers.UNKNOWN_FRAMES:
        blocks = [file.read(_BLOCK_FRAMES, dtype, always_2d=True)]
        while len(blocks[-1]) == _BLOCK_FRAMES and (len(blocks) - 1) * _BLOCK_FRAMES <= limit:
            blocks.append(file.read(_BLOCK_FRAMES, dtype, always_2d=True))
        if sum(map(len, blocks)) > limit:
            raise too_long
        return np.concatenate(blocks)
    if stated > limit:
        raise too_long
    samples: NDArray[Any] = file.read(stated, dtype, always_2d=True)
    if len(samples) < stated and (file.format != "MP3" or headers.mp3_states_length(head)):
        held = f"holds {len(samples):,} samples where its header states {stated:,}"
        raise InputError(f"{held}; it was cut off: {headers.AGAIN}", path)
    return samples
