"""By how much two versions of a file differ, in the terms of its kind."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from earmark_audit.diff.values import changed_values, describe_values
from earmark_manifests.json_files import read_json
from earmark_manifests.wav import FULL_SCALE, read_audio
from earmark_schemas.errors import InputError


def describe_change(old: Path, new: Path) -> str:
    """The files are known to differ in their bytes."""
    if describe := _BY_SUFFIX.get(old.suffix.lower()):
        with suppress(InputError):
            return describe(old, new)
    before, after = old.stat().st_size, new.stat().st_size
    return f"{before:,} -> {after:,} bytes" if before != after else "the same size, other bytes"


def _audio(old_file: Path, new_file: Path) -> str:
    old, new = read_audio(old_file), read_audio(new_file)
    if (old.rate_hz, old.samples.shape) != (new.rate_hz, new.samples.shape):
        return " -> ".join(
            f"{len(audio.samples):,} frames of {audio.channels} channel(s) at {audio.rate_hz} Hz"
            for audio in (old, new)
        )
    error = new.samples - old.samples
    if not (count := np.count_nonzero(error)):
        return "equal samples, other bytes"
    signal, noise = (float(np.square(values).sum()) for values in (old.samples, error))
    level = (
        f"; the difference is at {10 * math.log10(noise / signal):.1f} dB"
        if signal and noise
        else ""
    )
    return (
        f"{count:,} of {error.size:,} samples differ, by at most "
        f"{np.abs(error).max() * FULL_SCALE:.5g} in 16-bit steps, first at "
        f"{error.any(axis=1).argmax() / old.rate_hz:.4f} s{level}"
    )


def _image(old_file: Path, new_file: Path) -> str:
    from PIL import Image

    def pixels(file: Path) -> np.ndarray[tuple[int, ...], np.dtype[np.int16]]:
        try:
            with Image.open(file, formats=["PNG", "JPEG"]) as image:
                return np.asarray(image.convert("RGBA"), np.int16)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError("is not a readable image", file) from error

    old, new = pixels(old_file), pixels(new_file)
    if old.shape != new.shape:
        return " -> ".join(f"{image.shape[1]} x {image.shape[0]} pixels" for image in (old, new))
    error = np.abs(new - old).max(axis=2)
    if not (count := np.count_nonzero(error)):
        return "equal pixels, other bytes"
    return f"{count:,} of {error.size:,} pixels differ, by at most {error.max()} of 255"


def _json(old: Path, new: Path) -> str:
    changes = dict(changed_values(read_json(old), read_json(new)))
    return describe_values(changes, 5) or "equal values, other bytes"


_BY_SUFFIX: dict[str, Callable[[Path, Path], str]] = {
    ".wav": _audio,
    ".flac": _audio,
    ".png": _image,
    ".jpg": _image,
    ".jpeg": _image,
    ".json": _json,
}
