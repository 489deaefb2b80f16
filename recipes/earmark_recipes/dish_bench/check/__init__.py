"""The audit of DiSH-Bench and its KW-ASR extension."""

from collections.abc import Iterator, Mapping

from earmark_audit.checker import Checker
from earmark_audit.contents import Snapshot
from earmark_audit.sounds import EXACT_COPIES, Sounds, by_folder
from earmark_recipes.dish_bench.check import (
    casting,
    described,
    extension,
    identity,
    listening,
    mixes,
    questions,
    talkers,
)
from earmark_recipes.dish_bench.check.world import check_scene_ids, check_scenes, read_worlds
from earmark_recipes.dish_bench.schema import layout

_TRAITS = ("clipped", "bandwidth", "dropout", "offset")


def _count(snapshot: Snapshot) -> Mapping[str, int]:
    if snapshot.is_foreign:
        return described.count(snapshot)
    worlds, counts = snapshot.once(read_worlds), snapshot.once(questions.walk_questions).copy()
    rooms = {world.scene.room_id for world in worlds}
    assets = [path for room in rooms for path in layout.room_assets(room).values()]
    counts.update(
        scenes=len(worlds), rooms=len(rooms), assets=sum(p in snapshot.files for p in assets)
    )
    for world in worlds:
        counts.update(recordings=len(world.recordings), views=len(world.views))
        counts.update([f"scenes.robots.{len(world.robots)}", f"scenes.humans.{len(world.humans)}"])
    return counts


def _speech(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Recordings and dry clips. A head or a response is little more than a few impulses."""
    if snapshot.is_foreign:
        yield from (use for use in by_folder(snapshot) if use[0].startswith(layout.ROOTS["audio"]))
        return
    for world in snapshot.once(read_worlds):
        yield from ((row.path, world.split) for row in world.recordings.values())
    for split in layout.SPLITS:
        yield from ((path, split) for path in snapshot.under(f"private/{split}/clips/"))


CHECKER = Checker(
    [
        check_scenes,
        check_scene_ids,
        questions.check_questions,
        questions.check_keywords,
        extension.check_near_misses,
        identity.check_base,
        identity.check_parent,
        identity.check_splits,
        mixes.check_clips,
        talkers.check_talkers,
        casting.check_casting,
        listening.check_recordings,
        described.check_links,
        described.check_audio,
    ],
    _count,
    sounds=Sounds(
        kinds={
            "private/*/heads/*": (),
            # Each starts with the silence before its direct sound, right after another's tail.
            "private/*/responses/*": ("signal.dropout",),
            # The plan has screened a corpus, and keeps what most of it has.
            "private/*/clips/*": [f"signal.{trait}" for trait in _TRAITS],
            "private/*/noise/*": [f"signal.{trait}" for trait in _TRAITS],
            "public/audio/*": ("signal.bandwidth",),  # It is that of the clips.
        },
        splits=_speech,
        repeats=True,  # Receivers hear one scene, and scenes share utterances.
        split_code="split.audio",
        limits=EXACT_COPIES,
    ),
)
