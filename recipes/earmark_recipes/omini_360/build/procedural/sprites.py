"""Flat drawings of things, on a grid of 100 by 100."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

CLEAR, BODY, DARK, LIGHT = range(4)
SIZE_PX = 400
LOUDSPEAKER = "loudspeaker"
COLOURS = {
    "red": (220, 30, 30),
    "blue": (25, 70, 225),
    "green": (20, 160, 50),
    "yellow": (250, 220, 10),
    "purple": (150, 40, 190),
}
Stroke = tuple[Literal["polygon", "ellipse", "rectangle"], int, tuple[int, ...]]
_DRAWINGS: dict[str, list[Stroke]] = {
    "house": [
        ("rectangle", BODY, (68, 10, 78, 36)),
        ("rectangle", BODY, (14, 44, 86, 98)),
        ("polygon", BODY, (1, 46, 50, 2, 99, 46)),
        ("rectangle", DARK, (26, 64, 44, 98)),
        ("rectangle", LIGHT, (56, 58, 76, 78)),
    ],
    "car": [
        ("polygon", BODY, (18, 48, 31, 22, 67, 22, 82, 48)),
        ("rectangle", BODY, (1, 46, 99, 70)),
        ("polygon", LIGHT, (27, 45, 35, 28, 47, 28, 47, 45)),
        ("polygon", LIGHT, (52, 45, 52, 28, 64, 28, 73, 45)),
        ("ellipse", DARK, (13, 58, 35, 80)),
        ("ellipse", DARK, (65, 58, 87, 80)),
    ],
    "fish": [
        ("polygon", BODY, (66, 50, 99, 24, 92, 50, 99, 76)),
        ("polygon", BODY, (30, 30, 54, 12, 58, 34)),
        ("polygon", BODY, (34, 70, 52, 88, 54, 66)),
        ("ellipse", BODY, (1, 26, 78, 74)),
        ("ellipse", LIGHT, (13, 38, 27, 52)),
        ("ellipse", DARK, (17, 42, 23, 48)),
    ],
    "sailboat": [
        ("rectangle", DARK, (49, 1, 53, 74)),
        ("polygon", BODY, (54, 4, 90, 66, 54, 66)),
        ("polygon", BODY, (47, 16, 47, 66, 14, 66)),
        ("polygon", BODY, (1, 72, 99, 72, 80, 97, 20, 97)),
    ],
    "mug": [
        ("ellipse", BODY, (52, 26, 99, 78)),
        ("ellipse", CLEAR, (62, 37, 88, 67)),
        ("rectangle", BODY, (4, 16, 70, 92)),
        ("ellipse", LIGHT, (4, 7, 70, 25)),
        ("ellipse", DARK, (11, 12, 63, 22)),
    ],
    "key": [
        ("rectangle", BODY, (72, 54, 81, 72)),
        ("rectangle", BODY, (88, 54, 98, 77)),
        ("rectangle", BODY, (38, 42, 98, 57)),
        ("ellipse", BODY, (1, 26, 47, 74)),
        ("ellipse", CLEAR, (11, 42, 27, 58)),
    ],
    "star": [
        (
            "polygon",
            BODY,
            (50, 2, 62, 36, 99, 37, 70, 60, 80, 96, 50, 75, 20, 96, 30, 60, 1, 37, 38, 36),
        )
    ],
    LOUDSPEAKER: [
        ("rectangle", BODY, (16, 1, 84, 99)),
        ("ellipse", LIGHT, (37, 9, 63, 35)),
        ("ellipse", DARK, (45, 17, 55, 27)),
        ("ellipse", LIGHT, (24, 41, 76, 93)),
        ("ellipse", DARK, (39, 56, 61, 78)),
    ],
}
SHAPES = tuple(name for name in _DRAWINGS if name != LOUDSPEAKER)


@cache
def sprite(shape: str) -> NDArray[np.uint8]:
    """Return the ink of each pixel."""
    image = Image.new("L", (SIZE_PX, SIZE_PX), CLEAR)
    pen = ImageDraw.Draw(image)
    for figure, ink, points in _DRAWINGS[shape]:
        scaled = [value * SIZE_PX // 100 for value in points]
        getattr(pen, figure)(scaled, fill=ink, outline=DARK, width=6)
    return np.asarray(image)
