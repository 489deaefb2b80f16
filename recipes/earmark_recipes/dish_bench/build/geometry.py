"""Directions, sectors and regions, each drawn so that its answer is beyond doubt."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from random import Random

from earmark_recipes.dish_bench.schema.rows import Point, Region, Robot

SECTOR_DEG = 30
REGION_SIDES_DM = range(10, 17)
_SLACK = 1e-6  # keeps a guard true whichever way another program rounds
Direction = tuple[float, float]


@lru_cache(maxsize=64)
def as_shown(robot: Robot) -> Robot:
    """The pose that a prompt gives."""
    x, y, z = (round(value, 1) for value in robot.position_m)
    return Robot(robot_id=robot.robot_id, position_m=(x, y, z), yaw_deg=round(robot.yaw_deg))


def direction_deg(robot: Robot, point: Point) -> Direction:
    """Return azimuth (positive to the left) and elevation. Y is up, and yaw 0 faces -Z.

    >>> robot = Robot(robot_id="R01", position_m=(2, 1, 2), yaw_deg=0)
    >>> direction_deg(robot, (1, 1, 1)), direction_deg(robot, (3, 2, 2))
    ((45.0, 0.0), (-90.0, 45.0))
    """
    dx, dy, dz = (there - here for there, here in zip(point, robot.position_m, strict=True))
    bearing_deg = math.degrees(math.atan2(dx, -dz))  # turns the same way as yaw: to the right
    azimuth_deg = (robot.yaw_deg - bearing_deg + 180) % 360 - 180
    return azimuth_deg, math.degrees(math.atan2(dy, math.hypot(dx, dz)))


def separation_deg(first: Direction, second: Direction) -> float:
    """Return the great-circle angle between two directions, by the haversine formula.

    >>> round(separation_deg((170, 0), (-170, 0)), 6)
    20.0
    """
    (a1, e1), (a2, e2) = map(math.radians, first), map(math.radians, second)
    half = math.sin((e2 - e1) / 2) ** 2 + math.cos(e1) * math.cos(e2) * math.sin((a2 - a1) / 2) ** 2
    return math.degrees(2 * math.asin(min(math.sqrt(half), 1)))


def floor_distance_m(first: Point, second: Point) -> float:
    """Return the distance in the X-Z plane, whatever the heights."""
    return math.hypot(first[0] - second[0], first[2] - second[2])


def sectors(
    robot: Robot, target: Point, others: Sequence[Point], margin_deg: float
) -> list[tuple[int, int]]:
    """Return every sector that holds the target alone, from the exact pose and the shown one.

    >>> robot = Robot(robot_id="R01", position_m=(2, 1, 2), yaw_deg=0)
    >>> sectors(robot, (1, 1, 1), [], margin_deg=13.5)  # the target is at 45°
    [(29, 59), (30, 60), (31, 61)]
    """
    poses, margin_deg = (robot, as_shown(robot)), margin_deg + _SLACK
    inside = [direction_deg(pose, target)[0] for pose in poses]
    outside = [direction_deg(pose, other)[0] for pose in poses for other in others]
    first = max(math.ceil(max(inside) + margin_deg - SECTOR_DEG), -180)
    last = min(math.floor(min(inside) - margin_deg), 180 - SECTOR_DEG)
    return [
        (low, low + SECTOR_DEG)
        for low in range(first, last + 1)
        if all(SECTOR_DEG + margin_deg <= (a - low) % 360 <= 360 - margin_deg for a in outside)
    ]


def singles_out(
    robot: Robot, cue: Direction, target: Point, others: Sequence[Point], apart_deg: float
) -> bool:
    """Whether the cue, exact or rounded, points at the target alone from either pose."""
    return all(
        separation_deg(aim, direction_deg(pose, target)) <= apart_deg / 2 - _SLACK
        and all(separation_deg(aim, direction_deg(pose, o)) >= apart_deg + _SLACK for o in others)
        for pose in (robot, as_shown(robot))
        for aim in (cue, (round(cue[0]), round(cue[1])))
    )


def region_sides_dm(rng: Random) -> list[int]:
    """Draw the three sides of a region, in decimetres."""
    return [rng.choice(REGION_SIDES_DM) for _ in range(3)]


def region_around(
    point: Point, sides_dm: Sequence[int], others: Sequence[Point], margin_m: float, rng: Random
) -> Region | None:
    """Place a box over the point and clear of the others, on the grid that a prompt shows."""
    margin_dm = 10 * (margin_m + _SLACK)
    starts = [
        list(range(math.ceil(10 * at + margin_dm - side), math.floor(10 * at - margin_dm) + 1))
        for at, side in zip(point, sides_dm, strict=True)
    ]
    corners = list(product(starts[0], [rng.choice(starts[1])], starts[2]))
    rng.shuffle(corners)
    for corner in corners:
        if all(
            any(
                not low - margin_dm < 10 * at < low + side + margin_dm
                for at, low, side in zip(other, corner, sides_dm, strict=True)
            )
            for other in others
        ):
            (x, y, z), (dx, dy, dz) = corner, sides_dm
            return Region(
                min_m=(x / 10, y / 10, z / 10), max_m=((x + dx) / 10, (y + dy) / 10, (z + dz) / 10)
            )
    return None
