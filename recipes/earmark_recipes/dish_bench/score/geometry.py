"""Directions, the angle between two, and the matching of one set of points to another."""

import math
from collections.abc import Callable, Sequence

from scipy.optimize import linear_sum_assignment

Point = tuple[float, ...]
"""(azimuth_deg, elevation_deg), (x_m, y_m, z_m) or (range_m,)."""


def unit_vector(azimuth_deg: float, elevation_deg: float) -> Point:
    """In the receiver's frame: X front, Y left, Z up."""
    azimuth, elevation = math.radians(azimuth_deg % 360), math.radians(elevation_deg)
    level = math.cos(elevation)
    return level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)


def direction_deg(front: float, left: float, up: float) -> Point:
    """Return the azimuth and elevation of a vector of any length."""
    elevation = math.atan2(up, math.hypot(front, left))
    return math.degrees(math.atan2(left, front)), math.degrees(elevation)


def angle_deg(first: Point, second: Point) -> float:
    """The great-circle angle. Unlike an arc cosine, this form stays exact near 0° and 180°."""
    a, (x, y, z) = unit_vector(*first), unit_vector(*second)
    return math.degrees(2 * math.atan2(math.dist(a, (x, y, z)), math.dist(a, (-x, -y, -z))))


def match(
    targets: Sequence[Point], guesses: Sequence[Point], error: Callable[[Point, Point], float]
) -> list[tuple[Point, float]]:
    """Give each target its own guess so that the errors' sum is least; return guess and error."""
    if len(targets) == 1:
        return [(guesses[0], error(targets[0], guesses[0]))]
    # Two matchings can tie. Sorting keeps the order of the answer from choosing between them.
    ordered = sorted(guesses)
    errors = [[error(target, guess) for guess in ordered] for target in targets]
    columns = linear_sum_assignment(errors)[1].tolist()
    return [(ordered[column], errors[row][column]) for row, column in enumerate(columns)]
