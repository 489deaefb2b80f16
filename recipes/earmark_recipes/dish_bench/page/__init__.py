"""DiSH-Bench: where the talkers stand, and two scenes with their questions and answers."""

import numpy as np
from numpy.typing import NDArray

from earmark_audit.page import charts
from earmark_audit.page.parts import Gap, Item, Picture, Sound, attempt
from earmark_audit.page.sounds import playable, read_sound
from earmark_audit.page.verified import VerifiedRelease
from earmark_recipes.dish_bench.page import drawing
from earmark_recipes.dish_bench.page.reading import (
    FullScene,
    read_questions,
    read_scenes,
    seen_from,
)
from earmark_recipes.dish_bench.page.wording import worded
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.rows import Semantics

HEADLINE = {"questions": "questions", "scenes": "scenes", "recordings": "recordings"}

SCENES_SHOWN = 2
CHOSEN_AMONG = 15
"""Tables are sorted by scene, so only their first rows need parsing."""


def distributions(release: VerifiedRelease) -> list[Picture | Gap]:
    scenes = read_scenes(release)
    bearings = [
        seen_from(robot, human.position_m)
        for scene in scenes
        for robot in scene.public.robots
        for human in scene.humans
    ]
    pairs = "robot-human pairs"
    rose = charts.chart(
        lambda figure: drawing.draw_directions(figure, [b.azimuth_deg for b in bearings]),
        "Directions",
        f"Polar histogram of the azimuth of {len(bearings):,} {pairs}, with the front at the top.",
        f"Each human as each robot of the scene hears them: {len(bearings):,} pairs, from above.",
    )
    distances = {"": [bearing.distance_m for bearing in bearings]}
    lengths = {
        name: [scene.duration_s for scene in scenes if min(len(scene.humans), 3) == count]
        for count, name in enumerate(["1 human", "2 humans", "3 humans"], 1)
    }
    return [
        rose,
        attempt("Distances", charts.histogram, distances, "Distances", "Distance", "m", pairs),
        attempt("Durations", charts.histogram, lengths, "Durations", "Length", "s", "scenes"),
    ]


def items(release: VerifiedRelease) -> list[Item | Gap]:
    """Take the busiest of the first scenes, each in another room."""
    first = read_scenes(release)[:CHOSEN_AMONG]
    first.sort(key=lambda s: (s.recording not in release.present, -len(s.humans)))
    by_room: dict[str, FullScene] = {}
    for scene in first:
        by_room.setdefault(scene.public.room_id, scene)
    chosen = list(by_room.values())[:SCENES_SHOWN]
    return [attempt(scene.public.scene_id, _item, release, scene) for scene in chosen]


def to_stereo(foa: NDArray[np.float64]) -> NDArray[np.float64]:
    """Two cardioids that face left and right. With SN3D gains, each is (W ± Y) / 2."""
    w, y = (foa[:, layout.CHANNELS.index(channel)] for channel in "WY")
    return np.stack([w + y, w - y], axis=1) / 2


def _item(release: VerifiedRelease, scene: FullScene) -> Item:
    semantics = layout.room_assets(scene.public.room_id)["semantics"]
    size_m = release.record(semantics, Semantics).size_m
    asked = read_questions(release, scene)
    listener = scene.listener.robot_id
    places = "; ".join(
        f"{human.source_id} at azimuth {bearing.azimuth_deg:.0f}°, {bearing.distance_m:.1f} m away"
        for human in scene.humans
        for bearing in [seen_from(scene.listener, human.position_m)]
    )
    plan = charts.chart(
        lambda figure: drawing.draw_floor_plan(figure, scene, size_m, [q.query for q, _ in asked]),
        "",
        f"Floor plan. From robot {listener}: {places}.",
        f"From above. Arrows show where robots face; angles are azimuths from {listener}, "
        "positive to its left.",
        (5.0, float(np.clip(4.15 * size_m[2] / size_m[0] + 0.8, 3.7, 4.4))),
    )
    turns = charts.chart(
        lambda figure: drawing.draw_turns(figure, scene),
        "",
        f"Timeline of who speaks when, over {scene.duration_s:.1f} s.",
        size_in=(5.0, 1.5),
    )
    humans, robots = len(scene.humans), len(scene.public.robots)
    return Item(
        f"{humans} {'human' if humans == 1 else 'humans'} and {robots} robots",
        scene.public.scene_id,
        [plan, turns],
        sound=attempt("The recording", _recording, release, scene),
        questions=[worded(question, gold) for question, gold in asked],
    )


def _recording(release: VerifiedRelease, scene: FullScene) -> Sound:
    audio = read_sound(release.file(scene.recording), len(layout.CHANNELS))
    caption = f"What {scene.listener.robot_id} hears, decoded to stereo. Use headphones."
    return playable(to_stereo(audio.samples), audio.rate_hz, caption)
