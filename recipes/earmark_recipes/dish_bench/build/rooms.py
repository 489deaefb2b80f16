"""Shoebox rooms: drawing one, handing it to the engine, and writing its three assets."""

from itertools import product
from pathlib import Path

from earmark_builders.acoustics import reference
from earmark_builders.acoustics.calibration import eyring_t60_s
from earmark_builders.acoustics.room import OCTAVE_BANDS_HZ, Request, Shoebox
from earmark_manifests.files import write_text
from earmark_manifests.tables import write_model
from earmark_recipes.dish_bench.build.draws import random_for
from earmark_recipes.dish_bench.build.items import Room
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.rows import (
    SURFACES,
    Material,
    Materials,
    Point,
    Semantics,
    SurfaceName,
)

SIZES_M = ((5.0, 9.0), (2.6, 3.4), (4.5, 8.0))
# Names in pyroomacoustics' table of materials.
_HARD = ("brickwork", "glass_window", "plasterboard", "rough_lime_wash", "wooden_lining")
_SOFT = ("curtains_0.2", "curtains_cotton_0.5", "curtains_velvet", "mineral_wool_50mm_70kgm3")
_FLOORS = ("carpet_cotton", "carpet_hairy", "carpet_tufted_9m", "concrete_floor", "wood_16mm")
_CEILINGS = ("mineral_wool_50mm_40kgm3", "mineral_wool_50mm_70kgm3", "rockwool_50mm_40kgm3")
_ENGINE_WALLS: tuple[SurfaceName, ...] = ("x_min", "x_max", "z_max", "z_min", "floor", "ceiling")
_RESPONSE_PER_EYRING = 2.5  # a shoebox decays more slowly than a diffuse field
_MIN_RESPONSE_S = 0.4
# Corner k has the bits x, y, z. Each face turns counter-clockwise when seen from inside.
_FACES = ((0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5))


def draw_room(seed: int, room_id: str) -> Room:
    """Of two facing surfaces one absorbs, since nothing else would stop a flutter echo."""
    from pyroomacoustics import materials_absorption_table as table

    rng = random_for(seed, room_id)
    x, y, z = (round(rng.uniform(*bounds), 2) for bounds in SIZES_M)
    across, along = (rng.sample([rng.choice(_HARD), rng.choice(_SOFT)], 2) for _ in range(2))
    names = [*across, rng.choice(_FLOORS), rng.choice(_CEILINGS), *along]
    surfaces = {
        surface: Material(name=name, absorption=table[name]["coeffs"])
        for surface, name in zip(SURFACES, names, strict=True)
    }
    classes = {s: s if s in ("floor", "ceiling") else "wall" for s in SURFACES}
    return Room(
        semantics=Semantics(room_id=room_id, size_m=(x, y, z), classes=classes),
        materials=Materials(room_id=room_id, bands_hz=OCTAVE_BANDS_HZ, surfaces=surfaces),
    )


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


def write_assets(root: Path, room: Room) -> None:
    """Write the room's semantics, materials and Wavefront OBJ mesh."""
    paths = layout.room_assets(room.semantics.room_id)
    write_model(root / paths["semantics"], room.semantics)
    write_model(root / paths["materials"], room.materials)
    corners = product(*((0.0, side) for side in room.semantics.size_m))
    lines = [f"v {x} {y} {z}" for x, y, z in corners]
    for surface, face in zip(SURFACES, _FACES, strict=True):
        lines += [f"g {surface}", "f " + " ".join(str(corner + 1) for corner in face)]
    write_text(root / paths["mesh"], "\n".join(lines) + "\n")
