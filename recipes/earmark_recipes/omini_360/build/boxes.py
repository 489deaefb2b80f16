"""Pixel boxes, on an annotation grid whose 2048 by 512 pixels span 360° by 180°."""

from earmark_recipes.omini_360.schema.records import BOX_HEIGHT_PX, BOX_WIDTH_PX
from earmark_recipes.omini_360.score.geometry import Target

Box = tuple[float, float, float, float]


def wrap(yaw_deg: float) -> float:
    """Return a yaw in [0, 360). A single modulo gives 360.0 for a tiny negative number."""
    return yaw_deg % 360 % 360


def box_target(box: Box) -> Target:
    """Convert (x1, y1, x2, y2) in pixels to degrees. Yaw 0 is the middle column.

    >>> box_target((768, 128, 1280, 256))
    Target(yaw=(315.0, 45.0), pitch=(0.0, 45.0))
    """
    left, right = (wrap(x * 360 / BOX_WIDTH_PX - 180) for x in box[::2])
    top, bottom = (90 - y * 180 / BOX_HEIGHT_PX for y in box[1::2])
    return Target((left, right), (bottom, top))


def target_box(target: Target) -> Box:
    """Convert degrees to the nearest box of whole pixels: the inverse of `box_target`."""
    x1, x2 = (round(wrap(yaw + 180) * BOX_WIDTH_PX / 360) for yaw in target.yaw)
    y2, y1 = (round((90 - pitch) * BOX_HEIGHT_PX / 180) for pitch in target.pitch)
    return x1, y1, x2, y2
