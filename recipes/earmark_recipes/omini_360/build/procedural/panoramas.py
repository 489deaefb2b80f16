"""Paints things onto an equirectangular landscape, so that they look flat when faced."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from earmark_recipes.omini_360.build.boxes import wrap
from earmark_recipes.omini_360.build.procedural import sprites
from earmark_recipes.omini_360.score.geometry import Target

WIDTH_PX, HEIGHT_PX = 2048, 1024
_YAWS_DEG = (np.arange(WIDTH_PX) + 0.5) * 360 / WIDTH_PX - 180
_PITCHES_DEG = 90 - (np.arange(HEIGHT_PX) + 0.5) * 180 / HEIGHT_PX
# Nothing but the things has a colour that an instruction could name.
_SKY = [(232 - 3 * n, 234 - 3 * n, 236 - 2 * n) for n in range(12)]
_LAND = [(176, 178, 182), (150, 150, 152), (190, 182, 168), (178, 170, 156)]
_DARK, _LIGHT, _CABINET = (20, 20, 20), (252, 252, 252), (60, 56, 54)
_PALETTE = [*_SKY, *_LAND, _DARK, _LIGHT, _CABINET, *sprites.COLOURS.values()]


@dataclass(frozen=True)
class Thing:
    shape: str
    colour: str | None
    yaw_deg: int
    pitch_deg: int
    half_deg: int
    """Half the angle that its drawing spans."""

    @property
    def extent(self) -> Target:
        """Return the intervals that hold the drawing's square."""
        half, tilt = math.tan(math.radians(self.half_deg)), math.radians(abs(self.pitch_deg))
        # The edge that is nearer to the pole spans the most yaw.
        reach = round(math.degrees(math.atan2(half, math.cos(tilt) - half * math.sin(tilt))))
        yaw = (wrap(self.yaw_deg - reach), wrap(self.yaw_deg + reach))
        return Target(yaw, (self.pitch_deg - self.half_deg, self.pitch_deg + self.half_deg))


def paint(things: Sequence[Thing], random: np.random.Generator) -> bytes:
    """Return a PNG."""
    pixels = _landscape(random)
    for thing in things:
        _stamp(pixels, thing)
    image = Image.fromarray(pixels)
    image.putpalette([channel for colour in _PALETTE for channel in colour])
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _landscape(random: np.random.Generator) -> NDArray[np.uint8]:
    horizon = HEIGHT_PX // 2
    pixels = np.empty((HEIGHT_PX, WIDTH_PX), np.uint8)
    heights_deg = _PITCHES_DEG[:horizon, None]
    pixels[:horizon] = (heights_deg * len(_SKY) / 90).astype(np.uint8)
    for layer, mean_deg in enumerate((9, 4)):
        waves = random.integers(2, 14, (4, 1)) * np.radians(_YAWS_DEG)
        ridge_deg = mean_deg * (1 + np.sin(waves + random.uniform(0, 7, (4, 1))).sum(axis=0) / 5)
        pixels[:horizon][heights_deg < ridge_deg] = len(_SKY) + layer
    rings = (_PITCHES_DEG[horizon:, None] // 10 % 2).astype(np.uint8)
    spokes = ((_YAWS_DEG + random.uniform(0, 30)) // 15 % 2).astype(np.uint8)
    pixels[horizon:] = len(_SKY) + 2 + (rings ^ spokes)
    return pixels


def _stamp(pixels: NDArray[np.uint8], thing: Thing) -> None:
    """Project the drawing from the plane that touches the sphere at the thing's centre."""
    turns_deg = (_YAWS_DEG - thing.yaw_deg + 180) % 360 - 180
    rows = np.flatnonzero(np.abs(_PITCHES_DEG - thing.pitch_deg) < 1.5 * thing.half_deg)
    columns = np.flatnonzero(np.abs(turns_deg) < thing.extent.width / 2 + 1)
    turn, pitch = np.radians(turns_deg[columns]), np.radians(_PITCHES_DEG[rows, None])
    tilt, level = math.radians(thing.pitch_deg), np.cos(pitch) * np.cos(turn)
    ahead = level * math.cos(tilt) + np.sin(pitch) * math.sin(tilt)
    scale = ahead * math.tan(math.radians(thing.half_deg))
    x = np.cos(pitch) * np.sin(turn) / scale
    y = (level * math.sin(tilt) - np.sin(pitch) * math.cos(tilt)) / scale
    last = sprites.SIZE_PX - 1
    across, down = (np.clip((v + 1) / 2 * last, 0, last).round().astype(int) for v in (x, y))
    inks = sprites.sprite(thing.shape)[down, across] * (np.maximum(np.abs(x), np.abs(y)) < 1)
    body = sprites.COLOURS[thing.colour] if thing.colour else _CABINET
    indices = np.array([0, *map(_PALETTE.index, (body, _DARK, _LIGHT))], np.uint8)
    patch = np.ix_(rows, columns)
    pixels[patch] = np.where(inks == sprites.CLEAR, pixels[patch], indices[inks])
