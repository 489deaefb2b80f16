"""The geometric expert, and the policy rows of an episode: source, expert and recovery."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from earmark_recipes.omini_360.schema.rows import (
    CLIP_S,
    CameraPose,
    Episode,
    Observation,
    PolicyRow,
    Supervision,
)
from earmark_recipes.omini_360.score.geometry import (
    MAX_STEPS,
    Action,
    Pose,
    Target,
    parse_action,
    rotated,
    shorter_turn,
)
from earmark_schemas.errors import GateError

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
    """Whether the target's centre is within 47° of the camera's axis, both across and up.

    >>> [in_view(Pose(yaw, 0), Target((40, 50), (-5, 5))) for yaw in (0, 355)]
    [True, False]
    """
    yaw_deg, pitch_deg = target.centre
    turn, pitch, tilt = map(math.radians, (yaw_deg - pose.yaw, pitch_deg, pose.pitch))
    right, up = math.cos(pitch) * math.sin(turn), math.sin(pitch)
    level = math.cos(pitch) * math.cos(turn)
    ahead = level * math.cos(tilt) + up * math.sin(tilt)
    above = up * math.cos(tilt) - level * math.sin(tilt)
    return max(abs(right), abs(above)) <= ahead * math.tan(math.radians(SEEN_WITHIN_DEG))


def _turn_to(pose: Pose, goal: Pose) -> Action:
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
    """Return the acceptable actions, best first. They aim at the target only once it was seen."""
    pose = poses[-1]
    submit = Action("submit", *pose)
    if any(in_view(view, target) for view in poses[-MAX_VIEWS:]):
        goal = Pose(round(target.centre[0]) % 360, round(target.centre[1]))
    else:
        goal = _listen(pose, target) if audible else sweep(pose)
    if goal == pose:
        return (submit,)
    turn = _turn_to(pose, goal)
    either_way = [turn._replace(yaw=-180)] if turn.yaw == 180 else []
    near_enough = [submit] if target.accepts(pose) and in_view(pose, target) else []
    return (turn, *either_way, *near_enough)


def follow(
    start: Pose, target: Target, audible: bool, prefix: Sequence[Action] = ()
) -> list[Decision] | None:
    """Return the expert's decisions after `prefix`, or None if the steps run out."""
    poses, history, decisions = [*accumulate(prefix, rotated, initial=start)], list(prefix), []
    while len(history) < MAX_STEPS:
        answers = decide(poses, target, audible)
        decisions.append(Decision(tuple(poses), tuple(history), answers))
        if answers[0].verb == "submit":
            return decisions
        history.append(answers[0])
        poses.append(rotated(poses[-1], answers[0]))
    return None


def start_of(episode: Episode) -> Pose:
    """Return the episode's first pose, as the scorer's type."""
    return Pose(episode.initial_pose.yaw, episode.initial_pose.pitch)


def target_of(episode: Episode) -> Target:
    """Return the episode's label, as the scorer's type."""
    return Target(episode.label.yaw, episode.label.pitch)


def policy_rows(
    episode: Episode, source_answers: Sequence[str], wrong_turns: Sequence[str]
) -> list[PolicyRow]:
    """Return a row for each step of the source trajectory, the expert's and the recovery."""
    rows = _rows(episode, "source", _replay(start_of(episode), source_answers), 0)
    prefixes: dict[Supervision, list[Action]] = {"expert": []}
    if wrong_turns:
        prefixes["recovery"] = [parse_action(turn) for turn in wrong_turns]
    for kind, prefix in prefixes.items():
        audible = episode.audio_path is not None
        decisions = follow(start_of(episode), target_of(episode), audible, prefix)
        if decisions is None:
            raise GateError(f"episode {episode.id}: the expert ran out of steps ({kind})")
        rows += _rows(episode, kind, decisions, len(prefix))
    return rows


def _replay(start: Pose, answers: Sequence[str]) -> list[Decision]:
    actions = [parse_action(answer) for answer in answers]
    poses = [*accumulate(actions, rotated, initial=start)]
    return [
        Decision(tuple(poses[: step + 1]), tuple(actions[:step]), (action,))
        for step, action in enumerate(actions)
    ]


def _rows(
    episode: Episode, kind: Supervision, decisions: Sequence[Decision], wrong_steps: int
) -> list[PolicyRow]:
    shared = {name: value for name, value in episode if name in PolicyRow.model_fields}
    rows = []
    for decision in decisions:
        poses = [CameraPose(yaw=yaw, pitch=pitch) for yaw, pitch in decision.poses[-MAX_VIEWS:]]
        rows.append(
            PolicyRow(
                **shared | {"id": f"{episode.id}:{kind}:{len(decision.history)}"},
                episode_id=episode.id,
                pose=poses[-1],
                observations=[Observation(panorama=episode.panorama, pose=pose) for pose in poses],
                history_actions=[action.block for action in decision.history[1 - MAX_VIEWS :]],
                # Order and duration are known only at the end, so every row hears the whole clip.
                audio_end_s=CLIP_S if episode.audio_path else None,
                dynamic=episode.audio_path is not None,
                answers=[action.block for action in decision.answers],
                supervision_kind=kind,
                recovery_prefix_steps=wrong_steps,
            )
        )
    return rows
