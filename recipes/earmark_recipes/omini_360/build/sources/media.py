"""What the source asks of panoramas and recordings. Each function says what is wrong, or None."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image

from earmark_manifests.wav import read_audio
from earmark_recipes.omini_360.schema.rows import CLIP_S
from earmark_schemas.errors import InputError

MAX_PIXELS = 16384 * 8192
_SILENT_PEAK = 1e-4


def panorama_fault(file: Path) -> str | None:
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=["PNG", "JPEG"]) as image,
        ):
            width, height = image.size
            if width * height > MAX_PIXELS:
                return f"is larger than the limit of {MAX_PIXELS:,} pixels; scale it down"
            image.draft(None, (256, 128))  # a JPEG is still read to its end, but faster
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        return f"is not a readable PNG or JPEG ({error}); save it again"
    if width < 1.5 * height:
        return f"is {width} by {height} pixels; use an equirectangular image of the whole sphere"
    return None


def audio_fault(file: Path) -> str | None:
    try:
        audio = read_audio(file)
    except InputError as error:
        return error.reason
    needed = round(CLIP_S * audio.rate_hz)
    if audio.channels != 2:
        return f"has {audio.channels} channel(s); supply two-channel audio"
    if len(audio.samples) < needed:
        frames = f"{len(audio.samples):,} frames at {audio.rate_hz:,} Hz"
        return f"is too short ({frames}); supply at least {CLIP_S:.0f} seconds"
    if max(np.ptp(ear) for ear in audio.samples[:needed].T) < _SILENT_PEAK:
        return (
            f"is silent for its first {CLIP_S:.0f} seconds, so no target can be heard; replace it"
        )
    return None


def dry_audio_fault(file: Path) -> str | None:
    """A recording that is readable but unsuitable is a rejection, and no fault."""
    try:
        read_audio(file)
    except InputError as error:
        return error.reason
    return None
