"""Faults in one scene of DiSH-Bench.

Most render the scene again from a wrong plan, or with a wrong engine, and leave its labels alone.
The stored responses and heads are then those of the wrong audio, as a buggy builder's would be.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from benchmarks.faults import Fault
from earmark_builders.acoustics.mesh import Material
from earmark_manifests.hashing import digest_file, sha256_file
from earmark_manifests.manifest import (
    MANIFEST,
    REPORT,
    Entry,
    describe_files,
    payload_digest,
    write_manifest,
)
from earmark_manifests.tables import read_model, read_rows, write_jsonl, write_model
from earmark_manifests.tree import list_files
from earmark_manifests.wav import read_pcm, write_wav
from earmark_recipes.dish_bench.build import meshes, render
from earmark_recipes.dish_bench.build.items import MeshRef, NoisePlan, Room, Task
from earmark_recipes.dish_bench.build.stored import read_scenes
from earmark_recipes.dish_bench.check.noise import remake
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.rooms import SHELL_LABELS, RoomMaterials, RoomSemantics

RATE_HZ = layout.RATE_HZ
Apply = Callable[[Path], None]
Signal = NDArray[np.float64]
Pcm = NDArray[np.int16]


def tasks_of(root: Path) -> list[Task]:
    return [
        Task(
            id=s.scene.scene_id,
            split=s.split,
            room=s.room if isinstance(s.room, Room) else MeshRef(room_id=s.scene.room_id),
            scene=s.scene,
            sources=s.sources,
            sounds=s.sounds,
            noise=s.conditions
            and NoisePlan(seed=s.conditions.noise.seed, snr_db=s.conditions.snr_db),
            conditions=s.conditions,
        )
        for s in read_scenes(root)
    ]


def victim(root: Path) -> Task:
    """A scene with playback, and a second human who speaks twice. Smoke has one."""
    return max(
        tasks_of(root),
        key=lambda task: (
            bool(task.scene.playback)
            and any(len(human.utterances) > 1 for human in task.sources.humans[1:2])
        ),
    )


def changed(model: Any, path: str, change: Callable[[Any], Any]) -> Any:
    """Return a copy with `change` applied at a path such as "sources.humans.1.position_m"."""
    if not path:
        return change(model)
    key, _, rest = path.partition(".")
    if isinstance(model, tuple):
        items = list(model)
        items[int(key)] = changed(items[int(key)], rest, change)
        return tuple(items)
    if isinstance(model, dict):
        return model | {key: changed(model[key], rest, change)}
    return model.model_copy(update={key: changed(getattr(model, key), rest, change)})


def with_books_kept(damage: Callable[[Path, Task], None]) -> Apply:
    """Correct the recordings' digests, and the base release's archived manifest and report."""

    def apply(root: Path) -> None:
        task = victim(root)
        paths = [row.path for stored in read_scenes(root) for row in stored.recordings]
        before = [sha256_file(root / path) for path in paths]
        damage(root, task)
        for path, old in zip(paths, before, strict=True):
            if (new := sha256_file(root / path)) != old:
                replace_text(root / layout.public("recordings", task.split), old, new)
        if (root / layout.ARCHIVE).exists():
            reseal_base(root)

    return apply


def replace_text(file: Path, old: str, new: str) -> None:
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def reseal_base(root: Path) -> None:
    def entries() -> list[Entry]:
        paths = [p for p in list_files(root) if not p.startswith(layout.KW_ASR)]
        paths = [p for p in paths if not (root / layout.ARCHIVE / p).exists()]
        found = describe_files(root, [p for p in paths if p != layout.ARCHIVE + MANIFEST])
        found = [replace(e, path=e.path.removeprefix(layout.ARCHIVE)) for e in found]
        return sorted(found, key=lambda entry: entry.path)

    report = root / layout.ARCHIVE / REPORT
    old = json.loads(report.read_text())["payload_blake3"]
    replace_text(report, old, payload_digest(entries()))
    write_manifest(root / layout.ARCHIVE, entries())


def planned(path: str, change: Callable[[Any], Any]) -> Apply:
    """The renderer is handed another plan than the tables."""
    return with_books_kept(lambda root, task: rendered(root, changed(task, path, change)))


def rendered(root: Path, task: Task, mesh: meshes.Mesh | None = None) -> None:
    if isinstance(task.room, MeshRef):
        mesh = mesh or meshes.read_stored(root, task.scene.room_id)
    stated(root, task, render.render_scene(task, AcousticsOptions(), root, mesh))


def remodelled(change: Callable[[meshes.Mesh], dict[str, Any]]) -> Apply:
    """The engine is handed another mesh than the release has. `change` gives its fields."""

    def damage(root: Path, task: Task) -> None:
        room = meshes.read_stored(root, task.scene.room_id)
        rendered(root, task, replace(room, mesh=replace(room.mesh, **change(room))))

    return with_books_kept(damage)


def in_every_scene(change: Callable[[meshes.Mesh], dict[str, Any]]) -> Apply:
    """As `remodelled`, for all scenes of the room: one response may not show so small a fault."""

    def damage(root: Path, task: Task) -> None:
        room = meshes.read_stored(root, task.scene.room_id)
        wrong = replace(room, mesh=replace(room.mesh, **change(room)))
        for user in tasks_of(root):
            if user.scene.room_id == task.scene.room_id:
                rendered(root, user, wrong)

    return with_books_kept(damage)


def duller(room: meshes.Mesh) -> dict[str, Any]:
    """Every surface keeps 87 % of the energy that it should."""
    return {
        "materials": tuple(
            replace(m, absorption=tuple(1 - 0.87 * (1 - share) for share in m.absorption))
            for m in room.mesh.materials
        )
    }


def faces_of(room: meshes.Mesh, *labels: str) -> NDArray[np.bool_]:
    return np.isin(np.array(list(room.labels.values())), labels)[room.object_of]


def made_of(label: str, material: Material) -> Apply:
    def change(room: meshes.Mesh) -> dict[str, Any]:
        mesh, faces = room.mesh, faces_of(room, label)
        return {
            "materials": (*mesh.materials, material),
            "face_material": np.where(faces, len(mesh.materials), mesh.face_material),
        }

    return remodelled(change)


def ceiling_raised(room: meshes.Mesh) -> dict[str, Any]:
    vertices = room.mesh.vertices_m.copy()
    vertices[vertices[:, 2] == room.size_m[2], 2] += 0.02
    return {"vertices_m": vertices}


def floor_for_ceiling(room: meshes.Mesh) -> dict[str, Any]:
    floor, ceiling = faces_of(room, "floor"), faces_of(room, "ceiling")
    materials = room.mesh.face_material.copy()
    materials[floor], materials[ceiling] = materials[ceiling][0], materials[floor][0]
    return {"face_material": materials}


def unfurnished(room: meshes.Mesh) -> dict[str, Any]:
    kept = faces_of(room, *SHELL_LABELS, "partition")
    return {"faces": room.mesh.faces[kept], "face_material": room.mesh.face_material[kept]}


def shelf_raised(root: Path, task: Task) -> None:
    """In the semantics, and too little for a prompt to show."""
    file = root / task.scene.room_assets["semantics"]
    room = read_model(file, RoomSemantics)
    at = [item.label for item in room.objects].index("shelf")
    write_model(file, changed(room, f"objects.{at}.max_m.1", lambda top_m: top_m + 0.01))


def stated(root: Path, task: Task, conditions: rows.Conditions) -> None:
    table = root / layout.private("conditions", task.split)
    before = read_rows(table, rows.Conditions)
    write_jsonl(table, [conditions if row.scene_id == task.id else row for row in before])


def misstated(path: str, change: Callable[[Any], Any]) -> Apply:
    """The table of conditions is wrong, and the audio right."""
    return with_books_kept(
        lambda root, task: stated(root, task, changed(task.conditions, path, change))
    )


def with_hiss(pcm: Pcm, *_: object) -> Signal:
    """About as loud as the quiet floor."""
    return pcm + np.random.default_rng(0).normal(0, 10, pcm.shape)


def without_noise(pcm: Pcm, _: Path, task: Task) -> Pcm:
    assert task.conditions
    return pcm - remake(task.conditions.noise, None, "R02", len(pcm))


def filtered(source_id: str, change: Callable[[Signal], Signal]) -> Apply:
    """The engine returns a wrong response, (channels, samples), for one source at R01."""

    def damage(root: Path, task: Task) -> None:
        right = render._responses
        name = source_id or task.scene.playback[0].robot_id

        def wrong(task: Task, source: str, *rest: Any) -> list[Signal]:
            first, *others = right(task, source, *rest)
            return [change(first) if source == name else first, *others]

        with mock.patch.object(render, "_responses", wrong):
            rendered(root, task)

    return with_books_kept(damage)


def recorded(change: Callable[[Pcm, Path, Task], Any], robot_id: str = "R02") -> Apply:
    """One recording is changed after it was mixed."""

    def damage(root: Path, task: Task) -> None:
        file = root / layout.audio(task.split, f"{task.id}_{robot_id}")
        pcm = change(read_pcm(file, RATE_HZ, 4), root, task)
        write_wav(file, np.clip(np.rint(pcm), -32000, 32000).astype(np.int16), RATE_HZ)

    return with_books_kept(damage)


def dry(root: Path, task: Task, sound: rows.Sound) -> Pcm:
    return read_pcm(root / layout.clip(task.split, sound.clip_blake3), RATE_HZ, 1)


def other_speech(root: Path, task: Task, samples: int) -> Pcm:
    """Speech that the scene lacks."""
    own = {sound.clip_blake3 for sound in task.sounds}
    other = next(s for t in tasks_of(root) for s in t.sounds if s.clip_blake3 not in own)
    return np.resize(dry(root, task, other), (samples, 1))


def respoken(change: Callable[[Pcm, Path, Task], Any]) -> Apply:
    """The pool holds a wrong take of one clip, so each scene that plays it has that take."""

    def damage(root: Path, task: Task) -> None:
        sound, draft = task.sounds[second_human(task)], root / "draft.wav"
        write_wav(draft, change(dry(root, task, sound), root, task).astype(np.int16), RATE_HZ)
        old, new = sound.clip_blake3, digest_file(draft).blake3
        (root / layout.clip(task.split, old)).unlink()
        draft.rename(root / layout.clip(task.split, new))
        replace_text(root / layout.private("mixes", task.split), old, new)
        for user in tasks_of(root):
            if any(played.clip_blake3 == new for played in user.sounds):
                rendered(root, user)

    return with_books_kept(damage)


def second_human(task: Task) -> int:
    """The place of H02's first utterance among the sounds."""
    return len(task.sources.humans[0].utterances)


def second_utterance(change: Callable[[rows.Sound], rows.Sound]) -> Apply:
    return planned("", lambda task: changed(task, f"sounds.{second_human(task) + 1}", change))


def humans_swapped(task: Task) -> Task:
    first, second = (human.position_m for human in task.sources.humans[:2])
    task = changed(task, "sources.humans.0.position_m", lambda _: second)
    return changed(task, "sources.humans.1.position_m", lambda _: first)  # type: ignore[no-any-return]


def hears_itself(pcm: Pcm, root: Path, task: Task) -> Signal:
    sound, louder = task.sounds[-1], pcm.astype(float)
    clip = dry(root, task, sound)[:, 0]
    louder[sound.start_sample : sound.start_sample + len(clip), 0] += 0.3 * clip
    return louder


def with_intruder(level: float) -> Callable[[Pcm, Path, Task], Signal]:
    """Someone on the left speaks for a second, under the second human."""

    def change(pcm: Pcm, root: Path, task: Task) -> Signal:
        start, louder = task.sounds[second_human(task)].start_sample, pcm.astype(float)
        louder[start : start + RATE_HZ] += level * other_speech(root, task, RATE_HZ) * [1, 1, 0, 0]
        return louder

    return change


def scaled(*gains: float) -> Callable[[Signal], Signal]:
    return lambda response: response * np.array(gains)[:, None]


def renamed_material(root: Path, task: Task) -> None:
    """The floor keeps its name, and so its prompts, but absorbs as a soft ceiling does."""
    file = root / task.scene.room_assets["materials"]
    objects = read_model(file.with_name("semantics.json"), RoomSemantics).objects
    floor, room = (
        next(o for o in objects if o.label == "floor").materials[0],
        read_model(file, RoomMaterials),
    )
    wrong = changed(room.materials[floor], "absorption", lambda _: (0.7,) * 7)
    write_model(file, room.model_copy(update={"materials": room.materials | {floor: wrong}}))
    for user in tasks_of(root):
        if user.scene.room_id == task.scene.room_id:
            rendered(root, user)


def mixed(change: Callable[[Path, Task], Task]) -> Apply:
    """The plan is wrong, and the table of mixes says what was played."""

    def damage(root: Path, task: Task) -> None:
        rendered(root, wrong := change(root, task))
        tasks = [wrong if other.id == task.id else other for other in tasks_of(root)]
        mixes = (rows.Mix(scene_id=each.id, sounds=each.sounds) for each in tasks)
        write_jsonl(root / layout.private("mixes", task.split), mixes)

    return with_books_kept(damage)


def clips_exchanged(_: Path, task: Task) -> Task:
    """H02 says its second sentence first."""
    at = second_human(task)
    first, second = (sound.clip_blake3 for sound in task.sounds[at : at + 2])
    if task.sources.humans[1].utterances[1].end_s > 10:  # a longer clip would not fit there
        first = second
    task = changed(task, f"sounds.{at}.clip_blake3", lambda _: second)
    return changed(task, f"sounds.{at + 1}.clip_blake3", lambda _: first)  # type: ignore[no-any-return]


def late(gain: float, echo: float = 0) -> Callable[[Signal], Signal]:
    """Scale all after 70 ms, and add an echo at 0.3 s."""

    def change(response: Signal) -> Signal:
        response[:, 1120:] *= gain
        response[:2, 4800] += echo
        return response

    return change


def second_half_reversed(pcm: Pcm, *_: object) -> Pcm:
    return np.vstack([pcm[: len(pcm) // 2], pcm[len(pcm) // 2 :][::-1]])


def like_noise(pcm: Pcm, *_: object) -> Signal:
    return np.random.default_rng(0).normal(0, pcm.std(), pcm.shape)


FAULTS = [
    Fault("a later talker's elevation is flipped", "source", filtered("H02", scaled(1, 1, -1, 1))),
    Fault("a playing robot is mirrored left to right", "source", filtered("", scaled(1, -1, 1, 1))),
    Fault("a later talker is in N3D", "source", filtered("H02", scaled(0.58, 1, 1, 1))),
    Fault(
        "a later talker is heard a metre farther away",
        "source",
        filtered("H02", lambda response: np.roll(response, 47, axis=1)),
    ),
    Fault("two humans have changed places", "source", planned("", humans_swapped)),
    Fault(
        "a robot's yaw is off by three degrees",
        "source",
        planned("scene.robots.1.yaw_deg", lambda yaw_deg: yaw_deg + 3),
    ),
    Fault(
        "a second utterance is never played",
        "source",
        second_utterance(lambda sound: changed(sound, "gain_db", lambda _: -100)),
    ),
    Fault(
        "playback starts 50 ms before its log says",
        "source",
        planned("sounds.-1.start_sample", lambda start: start - 800),
    ),
    Fault("a robot hears its own playback", "source", recorded(hears_itself)),
    Fault("an unlisted person speaks", "source", recorded(with_intruder(1))),
    Fault(
        "one receiver is 2 ms out of step",
        "source",
        recorded(lambda pcm, *_: np.roll(pcm, 32, axis=0)),
    ),
    Fault(
        "the room is 5 % wider than the prompt says",
        "source",
        remodelled(lambda room: {"vertices_m": room.mesh.vertices_m * (1.05, 1, 1)}),
    ),
    Fault(
        "the ceiling is as hard as concrete",
        "source",
        made_of("ceiling", Material("concrete", (0.02,))),
    ),
    Fault(
        "a clip says another sentence",
        "source",
        respoken(lambda pcm, root, task: other_speech(root, task, len(pcm))),
    ),
    Fault(
        "a later talker is 3 cm higher",
        "inventory",
        planned("sources.humans.1.position_m.1", lambda y_m: y_m + 0.03),
    ),
    Fault("a later talker is 3 dB too soft", "inventory", filtered("H02", scaled(*[0.7] * 4))),
    Fault(
        "a talker is 20 dB down, and the mix says so",
        "inventory",
        mixed(lambda _, task: changed(task, "sounds.-1.gain_db", lambda _: -20.0)),
    ),
    Fault(
        "playback is 5 ms early, and the mix says so",
        "inventory",
        mixed(lambda _, task: changed(task, "sounds.-1.start_sample", lambda start: start - 80)),
    ),
    Fault(
        "a talker's sentences change places, and the mix says so",
        "inventory",
        mixed(clips_exchanged),
    ),
    Fault("an unlisted person whispers at -30 dB", "inventory", recorded(with_intruder(0.03))),
    Fault("a later talker has no reverberant tail", "inventory", filtered("H02", late(0))),
    Fault("a later talker has an echo from nowhere", "inventory", filtered("H02", late(1, 0.05))),
    Fault(
        "the ceiling is 2 cm higher than the prompt says", "inventory", remodelled(ceiling_raised)
    ),
    Fault("floor and ceiling have changed materials", "inventory", remodelled(floor_for_ceiling)),
    Fault(
        "the walls absorb half of all sound", "inventory", made_of("wall", Material("felt", (0.5,)))
    ),
    Fault("the furniture is not heard", "inventory", remodelled(unfurnished)),
    Fault(
        "a room's ceiling is 2 cm higher throughout", "inventory", in_every_scene(ceiling_raised)
    ),
    Fault("every surface of a room reflects an eighth less", "inventory", in_every_scene(duller)),
    Fault(
        "a shelf is 1 cm higher than in the mesh",
        "inventory",
        with_books_kept(shelf_raised),
        own_code="schema.asset",
    ),
    Fault("the floor is not of its named material", "inventory", with_books_kept(renamed_material)),
    Fault("a clip is white noise", "inventory", respoken(like_noise)),
    Fault("a clip's second half runs backward", "inventory", respoken(second_half_reversed)),
    Fault("a receiver has a second noise floor", "inventory", recorded(with_hiss)),
    Fault("a receiver lacks its noise", "inventory", recorded(without_noise)),
    Fault(
        "a scene is 20 dB noisier than asked",
        "inventory",
        planned("noise.snr_db", lambda db: db - 20),
    ),
    Fault("the stated SNR is 1 dB too high", "inventory", misstated("snr_db", lambda db: db + 1)),
    Fault("the stated T60 is 5 % too long", "inventory", misstated("t60_s", lambda s: 1.05 * s)),
    Fault(
        "the noise has another seed", "inventory", misstated("noise.seed", lambda seed: seed ^ 1)
    ),
]
SHOEBOX_FAULTS = [
    Fault(
        "the ceiling is 2 cm higher than the prompt says",
        "inventory",
        planned("room.semantics.size_m.1", lambda side_m: side_m + 0.02),
    ),
    Fault(
        "two facing walls have changed materials",
        "inventory",
        planned(
            "room.materials.surfaces", lambda s: s | {"x_min": s["x_max"], "x_max": s["x_min"]}
        ),
    ),
    Fault(
        "a wall absorbs 0.05 more than its material",
        "inventory",
        planned(
            "room.materials.surfaces.z_min.absorption",
            lambda bands: tuple(min(share + 0.05, 1) for share in bands),
        ),
    ),
]
"""For `dish-bench.rooms=shoebox`, whose exact model shows smaller faults than a mesh's."""
