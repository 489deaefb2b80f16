"""What makes each category hard, as ranges to draw rooms and positions from."""

import math
from dataclasses import dataclass
from random import Random

from earmark_builders.acoustics.room import Point
from earmark_recipes.rir_bench_hard.build.items import Geometry
from earmark_recipes.rir_bench_hard.schema import SimulatedCategory

Range = tuple[float, float]

WALL_CLEARANCE_M = 0.5
CORNER_M = (0.08, 0.29)
HEIGHT_M = (1.0, 1.9)
MIN_DISTANCE_M = 1.0
LOW_DRR_DB = -10.0
_POSITION_DRAWS = 60


@dataclass(frozen=True)
class Shape:
    length: Range
    """In metres; for a corridor, in widths."""
    width_m: Range
    height_m: Range
    critical_distances: tuple[float, float] = (0, 0)
    """The least distance from source to receiver, in other splits and in test_hard."""


SHAPES: dict[SimulatedCategory, Shape] = {
    "long_t60": Shape((10, 28), (8, 18), (4, 10), critical_distances=(0, 5)),
    "low_drr": Shape((7, 15), (4, 9), (2.6, 4.2), critical_distances=(5, 8)),
    "corridor": Shape((5.05, 12), (1.8, 3.2), (2.5, 3.5)),
    "near_boundary": Shape((4, 10), (3, 8), (2.4, 4)),
    "ordinary": Shape((3.5, 8), (3, 6), (2.4, 3.4)),
}


def draw_geometry(rng: Random, category: SimulatedCategory, t60_s: float, hard: bool) -> Geometry:
    shape = SHAPES[category]
    width = _draw(rng, shape.width_m)
    length = round(rng.uniform(*shape.length) * (width if category == "corridor" else 1), 3)
    size_m = (length, width, _draw(rng, shape.height_m))
    # Where direct and reverberant energy are equal, in a diffuse field.
    critical_m = 0.057 * math.sqrt(math.prod(size_m) / t60_s)
    wanted_m = max(MIN_DISTANCE_M, shape.critical_distances[hard] * critical_m)

    pairs = []
    for _ in range(_POSITION_DRAWS):
        first = _corner(rng, size_m) if category == "near_boundary" else _position(rng, size_m)
        pairs.append((first, _position(rng, size_m)))
        if math.dist(*pairs[-1]) >= wanted_m:
            break
    pair = max(pairs, key=lambda points: math.dist(*points))
    source_m, receiver_m = pair if rng.random() < 0.5 else pair[::-1]
    return Geometry(size_m=size_m, source_m=source_m, receiver_m=receiver_m)


def _draw(rng: Random, bounds: Range) -> float:
    """To the millimetre, so that the stored value is the simulated one."""
    return round(rng.uniform(*bounds), 3)


def _position(rng: Random, size_m: Point) -> Point:
    x, y = (_draw(rng, (WALL_CLEARANCE_M, side - WALL_CLEARANCE_M)) for side in size_m[:2])
    return x, y, _draw(rng, HEIGHT_M)


def _corner(rng: Random, size_m: Point) -> Point:
    x, y = (
        _draw(rng, CORNER_M if rng.random() < 0.5 else (side - CORNER_M[1], side - CORNER_M[0]))
        for side in size_m[:2]
    )
    return x, y, _draw(rng, HEIGHT_M)
