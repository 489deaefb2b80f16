"""Reads a whole source tree, and reports all its faults together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark_recipes.omini_360.build.sources.joins import by_key
from earmark_recipes.omini_360.build.sources.sound import SoundRecords
from earmark_recipes.omini_360.build.sources.static import StaticRecords
from earmark_recipes.omini_360.build.sources.trajectories import read_trajectories, replay
from earmark_recipes.omini_360.build.sources.tree import Place, Tree
from earmark_recipes.omini_360.schema.records import Public
from earmark_recipes.omini_360.schema.rows import SPLITS, CameraPose, Episode

Placed = Sequence[tuple[Place, Episode]]


@dataclass(frozen=True)
class Sources:
    episodes: list[Episode]
    """By id, so that the order of the records decides nothing."""
    answers: dict[str, list[str]]
    """The source trajectory of each episode that has one."""
    places: dict[str, Place]


def read_sources(tree: Tree, audio_heard_at: str) -> Sources:
    static, sound, trajectories = StaticRecords(tree), SoundRecords(tree), read_trajectories(tree)
    if tree.unreadable:  # every reference into such a file would be a fault too
        tree.raise_faults()
    rows: list[tuple[Place, Public]] = []
    for split in SPLITS:
        rows += [*static.public[split], *sound.public[split]]
    public = by_key(tree, rows, "id")
    placed = [*static.episodes(trajectories), *sound.episodes(audio_heard_at)]
    episodes = {episode.id: episode for _, episode in placed}

    answers = {}
    for name, steps in trajectories.items():
        if name in tree.broken:
            continue
        if name in public:
            answers[name] = replay(tree, episodes[name], steps)
        else:
            tree.fault(steps[0][0], f"episode {name!r} is in no public file; add its row there")
    # Otherwise a truncated public file would shrink the benchmark in silence.
    for name, (place, _) in [*static.map.items(), *sound.labels.items()]:
        if name not in public and name not in tree.broken:
            tree.fault(place, f"{name!r} is in no public file; add it there, or remove this row")
    _check_splits(tree, placed)
    _check_references(tree, placed)
    tree.raise_faults()
    places = {episode.id: place for place, episode in placed}
    return Sources([episodes[name] for name in sorted(episodes)], answers, places)


def _check_splits(tree: Tree, placed: Placed) -> None:
    first: dict[tuple[str, str], tuple[Place, str]] = {}
    for place, episode in placed:
        for what, name, key in _holdings(tree, episode):
            origin, split = first.setdefault((what, key), (place, episode.split))
            if split != episode.split:
                tree.fault(
                    place,
                    f"the {what} {name!r} is in {episode.split} here, and in {split} at {origin}; "
                    "keep it in one split",
                )
    for split in SPLITS:
        if not tree.faults and all(episode.split != split for _, episode in placed):
            tree.fault(tree.place("datasets"), f"no public/{split}.jsonl has a row; add episodes")


def _holdings(tree: Tree, episode: Episode) -> Iterator[tuple[str, str, str]]:
    yield "scene", episode.scene, episode.scene
    yield "clip", episode.clip_id, episode.clip_id
    dry = [candidate.dry_audio for candidate in episode.label.candidates]
    for path in filter(None, [episode.panorama, episode.audio_path, *dry]):
        if content := tree.content(path):
            yield "content of", path.partition("/")[2], content


def _check_references(tree: Tree, placed: Placed) -> None:
    heard: dict[str, tuple[Place, CameraPose | None]] = {}
    for place, episode in placed:
        if episode.audio_path and (content := tree.content(episode.audio_path)):
            origin, reference = heard.setdefault(content, (place, episode.reference))
            if reference != episode.reference:
                tree.fault(
                    place,
                    f"its audio also serves another initial pose at {origin}, and cannot have "
                    "been heard at both; set omini-360.audio_heard_at=front",
                )
