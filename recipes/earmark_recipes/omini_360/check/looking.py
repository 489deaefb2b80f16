"""Names the drawing at a labelled place of a procedural panorama, by colour and outline."""

import colorsys
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.schema.rows import Label
from earmark_schemas.errors import InputError

Pixels = NDArray[np.uint8]
_HUES_DEG = {"red": 0, "yellow": 55, "green": 130, "blue": 225, "purple": 285}
# How many ninths of each cell of a 5 by 5 grid the body covers, row by row.
_OUTLINES = {
    "house": "01520 17981 38883 24622 22682",
    "car": "00000 02320 56765 21412 00000",
    "fish": "00100 25722 67985 25622 00000",
    "sailboat": "00100 01430 06580 25453 27772",
    "mug": "00000 67763 79945 79964 45520",
    "key": "00000 35000 57665 35023 00000",
    "star": "00100 11711 28982 05850 02020",
    "loudspeaker": "28582 29592 26262 23732 27472",
}
_CELLS, _SAMPLES_A_CELL = 5, 10
_MAX_MEAN_ERROR = 0.1
_MAX_PIXELS = 4096 * 2048


def read_picture(file: Path) -> Pixels:
    try:
        with Image.open(file, formats=["PNG"]) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise InputError(f"is larger than the limit of {_MAX_PIXELS:,} pixels")
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError("is not a readable PNG") from error


def recognise(picture: Pixels, label: Label) -> str | None:
    """Return a name such as "red mug" or "black loudspeaker"."""
    packed = _faced(picture, label).astype(np.uint32).dot([1 << 16, 1 << 8, 1])
    values, indices = np.unique(packed, return_inverse=True)
    names = np.array([_colour(int(value)) for value in values])[indices]
    errors = {}
    for colour in sorted(set(names.flat) - {""}):
        cover = (names == colour).reshape((_CELLS, _SAMPLES_A_CELL) * 2).mean(axis=(1, 3))
        for shape, rows in _OUTLINES.items():
            outline = np.array([list(map(int, row)) for row in rows.split()]) / 9
            # An outline's black must not pass for a thin black thing.
            if (colour == "black") == (shape == "loudspeaker"):
                errors[f"{colour} {shape}"] = float(np.abs(cover - outline).mean())
    best = min(errors, key=errors.__getitem__, default=None)
    return best if best and errors[best] <= _MAX_MEAN_ERROR else None


def _faced(picture: Pixels, label: Label) -> Pixels:
    """Return what a camera sees that faces the label, and is just as high as it."""
    (yaw, pitch), count = sphere.middle(label), _CELLS * _SAMPLES_A_CELL
    half = math.tan(math.radians(label.pitch[1] - label.pitch[0]) / 2)
    steps = ((np.arange(count) + 0.5) / count * 2 - 1) * half
    rays = (
        np.array(sphere.direction(yaw, pitch))
        + steps[None, :, None] * sphere.direction(yaw + 90, 0)
        - steps[:, None, None] * sphere.direction(yaw, pitch + 90)
    )
    right, up, forward = np.moveaxis(rays, -1, 0)
    height, width, _ = picture.shape
    columns = (np.arctan2(right, forward) / (2 * np.pi) + 0.5) * width
    rows = np.arctan2(np.hypot(right, forward), up) / np.pi * height
    return np.asarray(picture[rows.astype(int).clip(0, height - 1), columns.astype(int) % width])


def _colour(packed: int) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*packed.to_bytes(3))
    if value < 80:
        return "black"
    nearest = min(_HUES_DEG, key=lambda name: sphere.apart_deg(_HUES_DEG[name], 360 * hue))
    return nearest if saturation > 0.5 else ""
