"""Finds every talker of every recording: scene by scene, and room by room, behind a cache."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from earmark_audit import decay, foa, mesh
from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_audit.mesh.pool import Pool, uncertain_note
from earmark_audit.mesh.room import StoredRoom
from earmark_audit.signals.store import Store, cache_folder
from earmark_manifests.hashing import digest_file, digest_of
from earmark_manifests.progress import track
from earmark_manifests.threads import usable_cores
from earmark_recipes.dish_bench.check import (
    geometry,
    mixes,
    mixture,
    noise,
    responses,
    rooms,
    tables,
)
from earmark_recipes.dish_bench.check.mixes import (
    Played,
    is_format_1,
    read_mixes,
    withdraw_if_all_are_older,
)
from earmark_recipes.dish_bench.check.mixture import Verdict
from earmark_recipes.dish_bench.schema import layout

POOLED_SCENES = 10
"""At most so many of one mesh are judged together, as when the pool's limits were measured."""
CODES = ("label.sight", "signal.mixture", "signal.distance", "signal.room", "label.conditions")
_UNCERTAIN: Verdict = ("", "", "")  # among a room's verdicts, for `Pool.has_uncertain_band`


@check(*CODES, needs=tables.POSITIONS, unless=is_format_1)
def check_talkers(snapshot: Snapshot) -> None:
    """Each recording holds its talkers, from their places in its room, and nothing else."""
    scenes = list(snapshot.once(read_mixes).values())
    listen(snapshot, scenes)
    withdraw_if_all_are_older(snapshot, CODES[1:])
    if not any(isinstance(played.world.room, StoredRoom) for played in scenes):
        snapshot.report.withdraw("label.sight", "nothing blocks the view in an empty shoebox")


def listen(snapshot: Snapshot, scenes: Sequence[Played]) -> None:
    """Judge the scenes on all cores, but for those whose files and labels have passed before."""
    # The keys are the manifest's digests, which say nothing of a file that differs from them.
    is_damaged = any(f.code.startswith("bytes.") for f in snapshot.report.findings)
    uncertain = set[str]()
    with (
        Store(None if is_damaged else cache_folder(snapshot.root), "dish-bench") as store,
        ThreadPoolExecutor(min(usable_cores(), 8)) as threads,
    ):
        groups = list(_groups(scenes))
        keys = [[_key(snapshot, played) for played in group] for group in groups]
        keys = [[*own, digest_of(own)] for own in keys]
        known = [list(map(store.get, own)) for own in keys]
        heard = threads.map(partial(hear_together, snapshot), groups, known)
        for at, found in enumerate(track(heard, "Finding the talkers", len(groups))):
            for key, kept, verdicts in zip(keys[at], known[at], found, strict=False):
                for code, path, fault in verdicts:
                    if not code:
                        uncertain.add(groups[at][0].world.scene.room_id)
                        continue
                    snapshot.report.declared(code).expect(not fault, path, fault)
                    if fault and code in ("schema.audio", "schema.asset"):
                        snapshot.unread.append(path)
                if not kept and not any(fault for _, _, fault in verdicts):
                    store.put(key, json.dumps(verdicts).encode())
    if uncertain:
        snapshot.report.notes.append(uncertain_note(len(uncertain)))


def _groups(scenes: Sequence[Played]) -> Iterator[Sequence[Played]]:
    """A shoebox's model is exact, so its scenes gain nothing from each other."""
    for _, of_room in groupby(scenes, lambda played: played.world.scene.room_id):
        own = list(of_room)
        size = POOLED_SCENES if isinstance(own[0].world.room, StoredRoom) else 1
        yield from (own[at : at + size] for at in range(0, len(own), size))


def hear_together(
    snapshot: Snapshot, group: Sequence[Played], known: Sequence[bytes | None]
) -> list[list[Verdict]]:
    """Return the verdicts on each scene and then, if those pass, on all of them together.

    `known` has the stored ones, in that order. Scattering hides a small fault of a mesh in one
    response, but not in the mean of many.
    """
    world, pool, pairs = group[0].world, Pool(), list(zip(group, known, strict=False))
    found = [
        json.loads(kept) if kept else mixture.hear(snapshot, played, pool) for played, kept in pairs
    ]
    is_faulty = any(fault for verdicts in found for _, _, fault in verdicts)
    if is_faulty or not isinstance(world.room, StoredRoom):
        return found
    if known[-1]:
        return [*found, json.loads(known[-1])]
    for played in (played for played, kept in pairs if kept):  # Their measures are not stored.
        mixture.hear(snapshot, played, pool)
    path = world.scene.room_assets["mesh"]
    where = f"from {world.scene.scene_id} to {group[-1].world.scene.scene_id}"
    together = [(code, path, f"{where}, {text}") for code, text in pool.faults(world.room)]
    return [*found, together + [_UNCERTAIN] * pool.has_uncertain_band]


def _key(snapshot: Snapshot, played: Played) -> str:
    """A digest of all that a scene's verdicts rest on."""
    world = played.world
    paths = sorted({*played.paths(), *(row.path for row in world.recordings.values())})
    paths += sorted(world.scene.room_assets.values())
    files = [(path, snapshot.files.get(path)) for path in paths]
    labels = repr((world.scene, world.sources, world.conditions, played.turns))
    return digest_of([_code_digest(), files, labels])


@cache
def _code_digest() -> list[str]:
    modules = (mixes, mixture, responses, rooms, noise, geometry, foa, decay, layout)
    files = [__file__, *(module.__file__ for module in modules)]
    files += sorted(map(str, Path(str(mesh.__file__)).parent.glob("*.py")))
    return [digest_file(Path(str(file))).blake3 for file in files]
