"""A room in the acoustics engine's terms: its axes, its walls and the length of a response."""

from earmark_builders.acoustics import reference
from earmark_builders.acoustics.calibration import eyring_t60_s
from earmark_builders.acoustics.room import OCTAVE_BANDS_HZ, Request, Shoebox
from earmark_recipes.dish_bench.build.items import Room
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.rows import Point, SurfaceName

_ENGINE_WALLS: tuple[SurfaceName, ...] = ("x_min", "x_max", "z_max", "z_min", "floor", "ceiling")
_RESPONSE_PER_EYRING = 2.5  # a shoebox decays more slowly than a diffuse field
_MIN_RESPONSE_S = 0.4


def shoebox(room: Room) -> Shoebox:
    """Return the room in the engine's axes and order of walls."""
    x, y, z = room.semantics.size_m
    return Shoebox((x, z, y), tuple(room.materials.surfaces[s].absorption for s in _ENGINE_WALLS))


def engine_point(room: Room, point: Point) -> Point:
    """The engine has z up. Its y is the world's -Z, which keeps the frame right-handed."""
    return point[0], room.semantics.size_m[2] - point[2], point[1]


def engine_yaw_deg(yaw_deg: float) -> float:
    """Convert a yaw that turns right from -Z to the engine's, which turns left from +x."""
    return 90 - yaw_deg


def response_samples(room: Room) -> int:
    """Return a response's length: 2.5 times Eyring's T60 at 500 Hz, within fixed bounds."""
    box, band = shoebox(room), OCTAVE_BANDS_HZ.index(500)
    x, y, z = box.size_m
    areas = (y * z, y * z, x * z, x * z, x * y, x * y)
    mean = sum(area * wall[band] for area, wall in zip(areas, box.absorption, strict=True))
    length_s = _RESPONSE_PER_EYRING * eyring_t60_s(box.size_m, mean / sum(areas))
    return round(min(max(length_s, _MIN_RESPONSE_S), layout.MAX_RESPONSE_S) * layout.RATE_HZ)


def reference_memory_mb(room: Room) -> float:
    """What pyroomacoustics needs for one response; the places in the room make no difference."""
    request = Request(
        shoebox(room), (1, 1, 1), (2, 2, 2), layout.RATE_HZ, response_samples(room), True
    )
    return reference.memory_bytes(request) / 1e6
