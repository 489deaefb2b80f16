"""The scenes of a release, and one question of each task for a scene."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark_audit.foa import angles_deg
from earmark_audit.page.verified import VerifiedRelease
from earmark_manifests.tables import parse_row
from earmark_recipes.dish_bench.check.geometry import Pose
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.rows import Gold, Human, Input, Point, Robot, Scene, Sources
from earmark_schemas.errors import InputError


class Bearing(NamedTuple):
    azimuth_deg: float
    distance_m: float


@dataclass(frozen=True)
class FullScene:
    split: str
    public: Scene
    humans: tuple[Human, ...]

    @property
    def listener(self) -> Robot:
        """The robot that never plays, and so hears everyone."""
        return self.public.robots[0]

    @property
    def recording(self) -> str:
        return layout.audio(self.split, f"{self.public.scene_id}_{self.listener.robot_id}")

    @property
    def duration_s(self) -> float:
        return self.public.n_samples / layout.RATE_HZ


def seen_from(robot: Robot, point: Point) -> Bearing:
    local = Pose(robot.position_m, robot.yaw_deg).local(point)
    return Bearing(angles_deg(np.array(local))[0], math.hypot(*local))


def read_scenes(release: VerifiedRelease) -> list[FullScene]:
    scenes = []
    for split in layout.SPLITS:
        if split == "test" or layout.public("scenes", split) in release.listed:
            sources = release.rows(layout.private("sources", split), Sources)
            humans = {row.scene_id: row.humans for row in sources}
            public = release.rows(layout.public("scenes", split), Scene)
            scenes += [FullScene(split, scene, humans[scene.scene_id]) for scene in public]
    if not scenes:
        raise InputError("the release has no scene")
    return scenes


def read_questions(release: VerifiedRelease, scene: FullScene) -> list[tuple[Input, Gold]]:
    """Take those that the listener answers alone, and an answer with words where there is one."""
    chosen: dict[str, tuple[Input, Gold]] = {}
    extended = layout.public("inputs", scene.split, layout.KW_ASR) in release.listed
    for part in [layout.BASE, layout.KW_ASR] if extended else [layout.BASE]:
        for question, gold in _questions_of(release, scene, part):
            alone = [slot.robot_id for slot in question.audio] == [scene.listener.robot_id]
            if alone and (question.task_id not in chosen or not chosen[question.task_id][1].answer):
                chosen[question.task_id] = question, gold
    return list(chosen.values())


def _questions_of(
    release: VerifiedRelease, scene: FullScene, part: str
) -> list[tuple[Input, Gold]]:
    inputs = layout.public("inputs", scene.split, part)
    golds = layout.private("gold", scene.split, part)
    lines = zip(release.lines(inputs), release.lines(golds), strict=False)
    found = []
    for (line, value), (gold_line, answer) in lines:
        if isinstance(value, dict) and value.get("scene_id") == scene.public.scene_id:
            question = parse_row(Input, value, inputs, line)
            gold = parse_row(Gold, answer, golds, gold_line)
            if gold.sample_id != question.sample_id:
                raise InputError(f"expected the answer to {question.sample_id}", golds, gold_line)
            found.append((question, gold))
        elif found:
            break
    return found
