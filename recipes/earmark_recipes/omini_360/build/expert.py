"""The geometric expert. It acts on the target only when a row's own observations show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from earmark_recipes.omini_360.score.geometry import (
    MAX_STEPS,
    Action,
    Pose,
    Target,
    rotated,
    shorter_turn,
)

MAX_VIEWS = 3
# Inside the view's own 50°, and past the 45° at which six views cover the sphere.
SEEN_WITHIN_DEG = 47
HEARING_STEP_DEG = 15


@dataclass(frozen=True)
class Decision:
    poses: tuple[Pose, ...]
    """All so far; the last is the current one."""
    history: tuple[Action, ...]
    answers: tuple[Action, ...]


def in_view(pose: Pose, target: Target) -> bool:
    yaw_deg, pitch_deg = target.centre
    turn, pitch, tilt = map(math.radians, (yaw_deg - pose.yaw, pitch_deg, pose.pitch))
    right, up = math.cos(pitch) * math.sin(turn), math.sin(pitch)
    level = math.cos(pitch) * math.cos(turn)
    ahead = level * math.cos(tilt) + up * math.sin(tilt)
    above = up * math.cos(tilt) - level * math.sin(tilt)
    return max(abs(right), abs(above)) <= ahead * math.tan(math.radians(SEEN_WITHIN_DEG))


def turn_to(pose: Pose, goal: Pose) -> Action:
    return Action("rotate", int(shorter_turn(pose.yaw, goal.yaw)), goal.pitch - pose.pitch)


def sweep(pose: Pose) -> Pose:
    """Return the next of six views: four level ones, then up and down.

    It depends on the pose alone, because a row remembers too few views to count them.
    """
    if pose.pitch == 90 or (pose.pitch == 0 and pose.yaw >= 270):
        return Pose(pose.yaw, -90 if pose.pitch else 90)
    return Pose((pose.yaw + 90) % 360, 0)


def _listen(pose: Pose, target: Target) -> Pose:
    """Two ears give a rough bearing and no height, so face the sound, then look up and down."""
    bearing = round(target.centre[0] / HEARING_STEP_DEG) * HEARING_STEP_DEG % 360
    return Pose(bearing, {0: 90, 90: -90}.get(pose.pitch, 0) if pose.yaw == bearing else 0)


def decide(poses: Sequence[Pose], target: Target, audible: bool) -> tuple[Action, ...]:
    """Return the acceptable actions, best first."""
    pose = poses[-1]
    submit = Action("submit", *pose)
    if any(in_view(view, target) for view in poses[-MAX_VIEWS:]):
        goal = Pose(round(target.centre[0]) % 360, round(target.centre[1]))
    else:
        goal = _listen(pose, target) if audible else sweep(pose)
    if goal == pose:
        return (submit,)
    turn = turn_to(pose, goal)
    either_way = [turn._replace(yaw=-180)] if turn.yaw == 180 else []
    near_enough = [submit] if target.accepts(pose) and in_view(pose, target) else []
    return (turn, *either_way, *near_enough)


def follow(
    start: Pose, target: Target, audible: bool, prefix: Sequence[Action] = ()
) -> list[Decision] | None:
    """Return the expert's decisions after `prefix`, or None if the steps run out."""
    poses, history, decisions = [start], list(prefix), []
    for action in prefix:
        poses.append(rotated(poses[-1], action))
    while len(history) < MAX_STEPS:
        answers = decide(poses, target, audible)
        decisions.append(Decision(tuple(poses), tuple(history), answers))
        if answers[0].verb == "submit":
            return decisions
        history.append(answers[0])
        poses.append(rotated(poses[-1], answers[0]))
    return None
