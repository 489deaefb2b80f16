"""Joining records by their ids."""

from collections.abc import Iterable, Mapping

from earmark_recipes.omini_360.build.sources.tree import Place, R, Tree
from earmark_recipes.omini_360.schema.records import SourcePose
from earmark_recipes.omini_360.schema.rows import CameraPose


def by_key(tree: Tree, records: Iterable[tuple[Place, R]], key: str) -> dict[str, tuple[Place, R]]:
    found: dict[str, tuple[Place, R]] = {}
    for place, record in records:
        name = getattr(record, key)
        first, _ = found.setdefault(name, (place, record))
        if first != place:
            tree.fault(place, f"the {key} {name!r} is also at {first}; keep one")
    return found


def look_up(
    tree: Tree, table: Mapping[str, tuple[Place, R]], name: str, place: Place, file: str
) -> tuple[Place, R] | None:
    if name not in table and name not in tree.broken:
        tree.fault(place, f"{name!r} has no row in {file}; add one, or remove this row")
        tree.broken.add(name)
    return table.get(name)


def camera_pose(pose: SourcePose) -> CameraPose:
    return CameraPose(yaw=pose.yaw % 360, pitch=pose.pitch)
