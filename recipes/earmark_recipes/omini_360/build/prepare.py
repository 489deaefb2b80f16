"""Writes one shard of a procedural source tree, for users who have no assets of their own."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from earmark_manifests.files import write_bytes, write_json
from earmark_manifests.hashing import derive_seed
from earmark_manifests.tables import write_jsonl
from earmark_manifests.wav import quantise
from earmark_recipes.omini_360.build.binaural import Samples, mix, spatialise
from earmark_recipes.omini_360.build.boxes import target_box
from earmark_recipes.omini_360.build.panoramas import Landscape, paint
from earmark_recipes.omini_360.build.policy import follow
from earmark_recipes.omini_360.build.scenes import Scene, Search, draw_scenes
from earmark_recipes.omini_360.build.synthesis import Take, retune
from earmark_recipes.omini_360.schema import Settings, layout, records
from earmark_recipes.omini_360.schema.records import Record
from earmark_recipes.omini_360.score.geometry import Action, Pose, rotated
from earmark_schemas.errors import GateError

_FiledRecords = Iterator[tuple[str, Record]]


def prepare(settings: Settings, shard: int, shards: int, files: Path) -> None:
    """Write the media of this shard's scenes. The first shard also writes all records."""
    scenes = draw_scenes(settings)
    if shard == 0:
        write_records(scenes, files)
    rate_hz = settings.options.sample_rate_hz
    pitches = new_pitches(scenes, rate_hz)
    for scene in scenes[shard::shards]:
        _write_media(scene, pitches, rate_hz, files)


def draw_media(scene: Scene, rate_hz: int) -> tuple[Landscape, list[Take]]:
    """Make the random choices of a scene's picture and dry recordings."""
    random = np.random.default_rng(derive_seed(scene.id, "media"))
    return Landscape.draw(random), [Take.draw(s.noun, rate_hz, random) for s in scene.sounds]


def new_pitches(scenes: Sequence[Scene], rate_hz: int) -> dict[str, float]:
    """Return another pitch, by path, for each tone that would repeat one of another split."""
    return retune(
        (scene.dry_path(index), scene.split, take)
        for scene in scenes
        for index, take in enumerate(draw_media(scene, rate_hz)[1])
    )


def _write_media(scene: Scene, pitches: Mapping[str, float], rate_hz: int, root: Path) -> None:
    landscape, takes = draw_media(scene, rate_hz)
    image = paint(scene.things, landscape)
    for path in {scene.panorama_path(search) for search in scene.searches}:
        write_bytes(root / path, image)
    placed = []
    for index, (sound, take) in enumerate(zip(scene.sounds, takes, strict=True)):
        path, thing = scene.dry_path(index), scene.things[index]
        dry = replace(take, pitch=pitches.get(path, take.pitch)).synthesise()
        _write_flac(root / path, dry, rate_hz)
        excerpt = dry[: round(sound.slot.duration_s * rate_hz)]
        ears = spatialise(excerpt, rate_hz, (thing.yaw_deg, thing.pitch_deg), sound.rms_db)
        placed.append((sound.slot.onset_s, ears))
    if placed:
        _write_flac(root / scene.audio_path, mix(placed, rate_hz), rate_hz)


def _write_flac(path: Path, samples: Samples, rate_hz: int) -> None:
    buffer = io.BytesIO()
    soundfile.write(buffer, quantise(samples), rate_hz, "PCM_16", format="FLAC")
    write_bytes(path, buffer.getvalue())


def write_records(scenes: Sequence[Scene], root: Path) -> None:
    """Write the public rows, labels and trajectories, in the layout of a source tree."""
    tables: dict[str, list[Record]] = defaultdict(list)
    for scene in scenes:
        for search in scene.searches:
            filed = _sound(scene, search) if scene.sounds else _static(scene, search)
            for name, record in (*filed, *_trajectory(scene, search)):
                tables[name].append(record)
    for name, rows in tables.items():
        if name.endswith(".json"):
            write_json(root / name, [row.model_dump() for row in rows])
        else:
            # By id, or a row's neighbours would say which scene and search it belongs to.
            public = "/public/" in name
            write_jsonl(root / name, sorted(rows, key=Record.model_dump_json) if public else rows)


def _public(name: str, search: Search) -> dict[str, Any]:
    pose = search.starts[name]._asdict()
    return {"id": name, "instruction": search.instruction, "initial_pose": pose}


def _static(scene: Scene, search: Search) -> _FiledRecords:
    extent, split = scene.things[search.target_index].extent, scene.split
    if split == "test":
        yaws = [pose.yaw for pose in search.starts.values()]
        yield (
            f"{layout.STATIC_TEST.format(task_id=search.id)}/{layout.ANNOTATION}",
            records.Annotation(**extent._asdict(), task=search.instruction, initial_yaw=yaws),
        )
    else:
        box = target_box(extent)
        label = records.StaticLabel(**extent._asdict(), task_id=search.id, split=split, bbox=box)
        yield layout.STATIC_LABELS.format(split=split), label
    for name in search.starts:
        row = records.StaticPublic(**_public(name, search), task_type="HOS")
        yield layout.STATIC_PUBLIC.format(split=split), row
        entry = records.MapEntry(id=name, scene=scene.id, clip_id=scene.id, task_id=search.id)
        yield layout.EPISODE_MAP, entry


def _sound(scene: Scene, search: Search) -> _FiledRecords:
    candidates = [
        records.SourceCandidate(
            center=(thing.yaw_deg, thing.pitch_deg),
            bbox=target_box(thing.extent),
            noun=sound.noun,
            dry_audio=scene.dry_path(index),
        )
        for index, (thing, sound) in enumerate(zip(scene.things, scene.sounds, strict=True))
    ]
    for name in search.starts:
        row = records.SoundPublic.model_validate(_public(name, search) | {"task": search.task})
        yield layout.SOUND_PUBLIC.format(split=scene.split), row
        label = records.SoundLabel(
            id=name,
            scene=scene.id,
            clip_id=scene.id,
            split=scene.split,
            panorama=scene.panorama_path(search),
            audio_path=scene.audio_path,
            target_index=search.target_index,
            candidates=candidates,
        )
        yield layout.SOUND_LABELS, label


def _demonstration(scene: Scene, search: Search, start: Pose) -> list[Action]:
    """The expert's search, by someone who submits as soon as that would do."""
    decisions = follow(start, scene.things[search.target_index].extent, bool(scene.sounds))
    if decisions is None:
        raise GateError(f"scene {scene.id}: the search ran out of steps")
    actions: list[Action] = []
    for decision in decisions:
        # At the edge of the region, rounding the box to pixels could turn a hit into a miss.
        turn, last = decision.answers[0], decision.answers[-1]
        if last.verb == "submit" and (turn == last or max(abs(turn.yaw), abs(turn.pitch)) <= 15):
            return [*actions, last]
        actions.append(turn)
    return actions


def _trajectory(scene: Scene, search: Search) -> _FiledRecords:
    if scene.split == "test":
        return
    name, pose = next(iter(search.starts.items()))
    file = layout.TRAJECTORIES.format(
        family="sound" if scene.sounds else "static", split=scene.split
    )
    model = records.SoundStep if scene.sounds else records.StaticStep
    for number, action in enumerate(_demonstration(scene, search, pose)):
        step = {
            "id": f"{name}-{number}",
            "episode_id": name,
            "step": number,
            "task": search.task,
            "split": scene.split,
            "scene": scene.id,
            "clip_id": scene.id,
            "instruction": search.instruction,
            "pose": pose._asdict(),
            "panorama": scene.panorama_path(search),
            "answer": action.block,
        }
        own = {"audio_path": scene.audio_path} if scene.sounds else {"source": "custom"}
        yield file, model.model_validate(step | own)
        pose = rotated(pose, action)
