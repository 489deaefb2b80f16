"""Plays a system's actions in an episode."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .geometry import MAX_STEPS, ActionError, Pose, Target, parse_action, rotated

Status = Literal[
    "success", "miss", "submit_elsewhere", "malformed", "no_submit", "step_limit", "missing"
]


@dataclass(frozen=True)
class Outcome:
    status: Status
    steps: int
    pose: Pose
    detail: str = ""


def play(start: Pose, target: Target, actions: Sequence[str]) -> Outcome:
    """The first submission ends the episode, and counts as a step."""
    pose = start
    for step, text in enumerate(actions[:MAX_STEPS], 1):
        try:
            action = parse_action(text, bare=True)
        except ActionError as error:
            return Outcome("malformed", step, pose, str(error))
        if action.verb == "rotate":
            pose = rotated(pose, action)
        elif action.submits(pose):
            return Outcome("success" if target.accepts(pose) else "miss", step, pose)
        else:
            return Outcome("submit_elsewhere", step, pose, f"{action.block} is not the pose")
    steps = min(len(actions), MAX_STEPS)
    return Outcome("step_limit" if steps == MAX_STEPS else "no_submit", steps, pose)
