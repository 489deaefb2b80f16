"""Splits share no room, speaker, source utterance or audio."""

from collections.abc import Hashable, Iterator, Sequence

from earmark_audit.common import check_disjoint
from earmark_audit.release import Release
from earmark_recipes.dish_bench.check.world import World
from earmark_schemas.findings import Report

_KINDS = ("room", "speaker", "utterance", "audio")


def check_splits(release: Release, worlds: Sequence[World], report: Report) -> None:
    if len({world.split for world in worlds}) < 2:
        return
    report.declare(f"split.{kind}" for kind in _KINDS)
    held = [(world, *pair) for world in worlds for pair in _holdings(release, world)]
    for kind in _KINDS:
        members = ((key, w.split, w.scene.scene_id) for w, its, key in held if its == kind)
        check_disjoint(report[f"split.{kind}"], "", kind, members)


def _holdings(release: Release, world: World) -> Iterator[tuple[str, Hashable]]:
    yield "room", world.scene.room_id
    if world.room:
        surfaces = world.room.materials.surfaces
        yield "room", (world.room.size_m, *(surfaces[s].absorption for s in sorted(surfaces)))
    spoken = [
        (h.speaker, h.person, u.corpus_id) for h in world.sources.humans for u in h.utterances
    ]
    spoken += [
        (origin.speaker, origin.person, origin.corpus_id) for origin in world.sources.playback
    ]
    for speaker, person, corpus_id in spoken:
        yield "speaker", speaker
        yield "speaker", person
        yield "utterance", corpus_id.rsplit("#", 1)[0]
    for recording in world.recordings.values():
        if entry := release.files.get(recording.path):
            yield "audio", entry.blake3
