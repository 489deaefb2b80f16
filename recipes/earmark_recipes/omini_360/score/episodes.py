"""Plays a system's actions in an episode."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from earmark_scoring.extraction import NoAnswerError, extract

from .geometry import MAX_STEPS, Action, ActionError, Pose, Target, parse_action, rotated

Status = Literal[
    "success", "miss", "submit_elsewhere", "malformed", "no_submit", "step_limit", "missing"
]
_ANGLE = r" ?(?:d?{} ?[=:] ?)?([-+]?\d{{1,6}})(?:\.0{{1,6}})? ?°? ?"
_CALL = re.compile(
    rf"\b(rotate|submit) ?\((?:{_ANGLE.format('yaw')},{_ANGLE.format('pitch')}\)|(?= ?[-+]?\d))",
    re.I,
)


@dataclass(frozen=True)
class Outcome:
    status: Status
    steps: int
    pose: Pose
    detail: str = ""


def extract_action(reply: str) -> Action:
    """Read the one action among reasoning and prose, or raise `ActionError`.

    >>> extract_action("<think>rotate(9,0)?</think> I will `Rotate(-90°, 0°)`.")
    Action(verb='rotate', yaw=-90, pitch=0)
    """
    try:
        return extract(reply, _actions)
    except NoAnswerError as error:
        raise ActionError(str(error)) from None


def _actions(text: str) -> Iterator[Action]:
    for verb, yaw, pitch in _CALL.findall(" ".join(text.split())):
        if not yaw:
            raise ActionError(f"expected two whole angles after {verb}")
        yield Action(verb.lower(), int(yaw), int(pitch))


def play(start: Pose, target: Target, actions: Sequence[str], lenient: bool = False) -> Outcome:
    """The first submission ends the episode, and counts as a step."""
    pose = start
    for step, text in enumerate(actions[:MAX_STEPS], 1):
        try:
            action = extract_action(text) if lenient else parse_action(text, bare=True)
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
