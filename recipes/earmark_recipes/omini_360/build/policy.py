"""The policy rows of an episode: its source trajectory, the expert's, and a recovery."""

from collections.abc import Sequence

import numpy as np

from earmark_manifests.hashing import derive_seed
from earmark_recipes.omini_360.build.expert import MAX_VIEWS, Decision, decide, follow
from earmark_recipes.omini_360.schema.rows import (
    CLIP_S,
    CameraPose,
    Episode,
    Observation,
    PolicyRow,
    Supervision,
)
from earmark_recipes.omini_360.score.episodes import play
from earmark_recipes.omini_360.score.geometry import Action, Pose, Target, parse_action, rotated
from earmark_schemas.errors import GateError

_DRAWS = 200


def start_of(episode: Episode) -> Pose:
    return Pose(episode.initial_pose.yaw, episode.initial_pose.pitch)


def target_of(episode: Episode) -> Target:
    return Target(episode.label.yaw, episode.label.pitch)


def source_fault(episode: Episode, answers: Sequence[str]) -> str | None:
    """Say why a well-formed source trajectory must not be taught."""
    outcome = play(start_of(episode), target_of(episode), answers)
    if outcome.status == "miss":
        return f"it submits at {tuple(outcome.pose)}, which misses the labelled target"
    return None if outcome.status == "success" else "it never submits"


def draw_wrong_turns(episode: Episode, seed: int) -> list[Action]:
    """Return one or two turns that the expert would not make, and can recover from in time."""
    random = np.random.default_rng(derive_seed(seed, "recovery", episode.id))
    target, audible = target_of(episode), episode.audio_path is not None
    for _ in range(_DRAWS):
        poses, turns = [start_of(episode)], []
        for _ in range(random.integers(1, 3)):
            yaw = int(random.choice([-1, 1]) * random.integers(30, 151))
            turn = Action("rotate", yaw, int(random.integers(-30, 31)))
            reached = rotated(poses[-1], turn)
            if turn in decide(poses, target, audible) or target.accepts(reached):
                break
            poses.append(reached)
            turns.append(turn)
        if turns and follow(poses[0], target, audible, turns):
            return turns
    return []  # the target is so large that hardly a turn is wrong


def policy_rows(
    episode: Episode, source_answers: Sequence[str], wrong_turns: Sequence[str]
) -> list[PolicyRow]:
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
    poses = [start]
    for action in actions[:-1]:
        poses.append(rotated(poses[-1], action))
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
