"""Reads the scenes of a finished release, to revise or extend it."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from earmark_audit.auditor import read_provenance
from earmark_manifests.tables import read_model, read_rows
from earmark_recipes.dish_bench.build.items import Room
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_schemas.errors import InputError
from earmark_schemas.provenance import Provenance


@dataclass(frozen=True)
class StoredScene:
    split: layout.Split
    scene: rows.Scene
    sources: rows.Sources
    room: Room
    recordings: list[rows.Recording]


def dish_provenance(root: Path) -> Provenance:
    provenance = read_provenance(root)
    if provenance.recipe != "dish-bench":
        raise InputError(f"is a release of {provenance.recipe}; name one of dish-bench", root)
    return provenance


def read_scenes(root: Path) -> list[StoredScene]:
    stored = []
    rooms: dict[str, Room] = {}
    for split in layout.SPLITS:
        if not (table := root / layout.public("scenes", split)).exists():
            continue
        sources = read_rows(root / layout.private("sources", split), rows.Sources)
        by_scene = {row.scene_id: row for row in sources}
        recordings = defaultdict(list)
        for recording in read_rows(root / layout.public("recordings", split), rows.Recording):
            recordings[recording.scene_id].append(recording)
        for scene in read_rows(table, rows.Scene):
            name = scene.scene_id
            if name not in by_scene or len(recordings[name]) != len(scene.robots):
                raise InputError(f"{name} lacks sources or recordings; see `earmark audit`", table)
            if scene.room_id not in rooms:
                assets = layout.room_assets(scene.room_id)
                rooms[scene.room_id] = Room(
                    semantics=read_model(root / assets["semantics"], rows.Semantics),
                    materials=read_model(root / assets["materials"], rows.Materials),
                )
            room = rooms[scene.room_id]
            stored.append(StoredScene(split, scene, by_scene[name], room, recordings[name]))
    return stored
