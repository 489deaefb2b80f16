"""Procedural scenes. Each follows from the seed and its own name alone."""

import math
from dataclasses import dataclass
from itertools import product
from typing import cast, get_args

import numpy as np

from earmark_manifests.hashing import derive_seed, digest_of
from earmark_recipes.omini_360.build.binaural import (
    PHRASES,
    answer,
    draw_levels_db,
    draw_slots,
)
from earmark_recipes.omini_360.build.boxes import box_target, target_box
from earmark_recipes.omini_360.build.items import Slot
from earmark_recipes.omini_360.build.panoramas import COLOURS, LOUDSPEAKER, SHAPES, Thing
from earmark_recipes.omini_360.build.synthesis import MAKERS
from earmark_recipes.omini_360.schema import Settings, layout
from earmark_recipes.omini_360.schema.rows import TRAINING_SPLITS, Query, SoundTask, Split, Task
from earmark_recipes.omini_360.score.geometry import Pose

THINGS_A_SCENE = 6
TEST_STARTS, TRAINING_STARTS = 4, 2
_QUERIES: dict[str, tuple[Query, Query]] = {
    "order": ("first", "last"),
    "duration": ("longer", "shorter"),
}


@dataclass(frozen=True)
class Search:
    """One instruction, and an episode for each start."""

    id: str
    task: Task
    instruction: str
    target_index: int
    starts: dict[str, Pose]
    """By episode id."""


@dataclass(frozen=True)
class Sound:
    noun: str
    slot: Slot
    rms_db: float


@dataclass(frozen=True)
class Scene:
    id: str
    split: Split
    things: list[Thing]
    searches: list[Search]
    sounds: list[Sound]
    """What each thing plays; empty in a static scene."""

    @property
    def audio_path(self) -> str:
        return f"datasets/media/{self.id}/binaural.flac"

    def dry_path(self, index: int) -> str:
        return f"datasets/media/{self.id}/dry_{index}.flac"

    def panorama_path(self, search: Search) -> str:
        if self.split == "test" and not self.sounds:
            return f"{layout.STATIC_TEST.format(task_id=search.id)}/panorama.png"
        return f"datasets/media/{self.id}/panorama.png"


def draw_scenes(settings: Settings) -> list[Scene]:
    """Draw the static and the sound scenes of every split."""
    options, sound_tasks = settings.options, get_args(SoundTask)
    scenes = []
    for split in TRAINING_SPLITS:
        size = getattr(options, split)
        for n in range(size.static_scenes):
            starts = [TRAINING_STARTS] * THINGS_A_SCENE
            scenes.append(_static(_name(settings.seed, split, "HOS", n), split, starts))
        for n in range(size.clips):
            task = sound_tasks[n % len(sound_tasks)]
            scenes.append(
                _sound(_name(settings.seed, split, task, n), split, task, TRAINING_STARTS)
            )
    for task, episodes in options.test_episodes:
        starts = [min(TEST_STARTS, episodes - n) for n in range(0, episodes, TEST_STARTS)]
        for n in range(0, len(starts), THINGS_A_SCENE if task == "HOS" else 1):
            name = _name(settings.seed, "test", task, n)
            if task == "HOS":
                scenes.append(_static(name, "test", starts[n : n + THINGS_A_SCENE]))
            else:
                scenes.append(_sound(name, "test", cast(SoundTask, task), starts[n]))
    return scenes


def _name(*parts: object) -> str:
    """Opaque, so that no id or path says anything about a target."""
    return f"x{digest_of(*parts)[:15]}"


def _starts(name: str, thing: Thing, count: int, random: np.random.Generator) -> dict[str, Pose]:
    """Level poses, uniform over the yaws at which submitting would fail."""
    targets = (thing.extent, box_target(target_box(thing.extent)))
    yaws = [
        yaw
        for yaw in random.permutation(360)[:100].tolist()
        if not any(target.accepts(Pose(yaw, 0)) for target in targets)
    ]
    return {_name(name, n): Pose(yaws[n], 0) for n in range(count)}


def _static(name: str, split: Split, starts: list[int]) -> Scene:
    """Two colours by three shapes: every thing shares each of its traits with another."""
    random = np.random.default_rng(derive_seed(name))
    colours = random.permutation(list(COLOURS))[:2].tolist()
    kinds = list(product(random.permutation(SHAPES)[:3].tolist(), colours))
    first_deg = int(random.integers(360))
    things = []
    for (shape, colour), place in zip(kinds, random.permutation(len(kinds)).tolist(), strict=True):
        # At least 44° apart, so that facing one thing never counts as finding another.
        yaw = (first_deg + 60 * place + int(random.integers(-8, 9))) % 360
        steep = random.random() < 0.15
        pitch = (
            random.choice([-1, 1]) * random.integers(48, 56) if steep else random.integers(-30, 31)
        )
        things.append(Thing(shape, colour, yaw, int(pitch), int(random.integers(9, 12))))
    searches = []
    for index, count in enumerate(starts):
        thing, task_id = things[index], _name(name, "search", index)
        instruction = f"Find the {thing.colour} {thing.shape}."
        poses = _starts(task_id, thing, count, random)
        searches.append(Search(task_id, "HOS", instruction, index, poses))
    return Scene(name, split, things, searches, [])


def _sound(name: str, split: Split, task: SoundTask, starts: int) -> Scene:
    """Two loudspeakers that look alike, so that only the audio says which is meant."""
    random = np.random.default_rng(derive_seed(name))
    while True:
        yaws = random.integers(360, size=2).tolist()
        sides = [math.sin(math.radians(yaw)) for yaw in yaws]
        # Two ears hardly tell a direction from its mirror image in front or behind.
        if abs(sides[0] - sides[1]) >= 0.8:
            break
    things = [Thing(LOUDSPEAKER, None, yaw, int(random.integers(-25, 26)), 10) for yaw in yaws]
    nouns, slots = random.permutation(list(MAKERS))[:2].tolist(), draw_slots(random)
    sounds = list(map(Sound, nouns, slots, draw_levels_db(random)))
    if task == "sound_class":
        index = int(random.integers(2))
        phrase = f"plays the {nouns[index]}"
    else:
        query = _QUERIES[task][random.integers(2)]
        index, phrase = answer(query, slots), PHRASES[query]
    poses = _starts(name, things[index], starts, random)
    search = Search(name, task, f"Find the loudspeaker that {phrase}.", index, poses)
    return Scene(name, split, things, [search], sounds)
