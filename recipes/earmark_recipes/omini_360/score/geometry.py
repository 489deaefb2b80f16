"""Poses, actions and targets, in degrees.

Yaw 0 is the panorama's centre column and grows to the right; pitch grows upward.
"""

import re
from typing import NamedTuple

VIEW_DEG = 100
MAX_STEPS = 10
MIN_HALF_YAW_DEG, MIN_HALF_PITCH_DEG = 30, 20
_ROUNDING_DEG = 1e-9
_BLOCK = re.compile(r"<answer>(.*?)</answer>", re.DOTALL)
_CALL = re.compile(r"(rotate|submit)\s*\(([^(),]*),([^(),]*)\)")
_WHOLE = re.compile(r"[+-]?[0-9]{1,6}")


class ActionError(ValueError):
    """Text that is not one action."""


class Pose(NamedTuple):
    yaw: int
    pitch: int


class Action(NamedTuple):
    verb: str
    yaw: int
    pitch: int

    @property
    def block(self) -> str:
        return f"<answer>{self.verb}({self.yaw},{self.pitch})</answer>"

    def submits(self, pose: Pose) -> bool:
        return self.verb == "submit" and (self.yaw % 360, self.pitch) == pose


class Target(NamedTuple):
    yaw: tuple[float, float]
    """Left and right edge; left > right wraps through 360."""
    pitch: tuple[float, float]

    @property
    def width(self) -> float:
        return (self.yaw[1] - self.yaw[0]) % 360

    @property
    def centre(self) -> tuple[float, float]:
        return (self.yaw[0] + self.width / 2) % 360, (self.pitch[0] + self.pitch[1]) / 2

    def accepts(self, pose: Pose) -> bool:
        """Whether a submission succeeds: both intervals must hold it, once widened.

        >>> target = Target(yaw=(355, 5), pitch=(-1, 1))
        >>> target.accepts(Pose(30, 20)), target.accepts(Pose(31, 0))
        (True, False)
        """
        yaw, pitch = self.centre
        half_yaw = max(self.width / 2, MIN_HALF_YAW_DEG)
        half_pitch = max(self.pitch[1] - pitch, MIN_HALF_PITCH_DEG)
        return (
            abs(shorter_turn(pose.yaw, yaw)) <= half_yaw + _ROUNDING_DEG
            and abs(pose.pitch - pitch) <= half_pitch + _ROUNDING_DEG
        )


def shorter_turn(start_deg: float, end_deg: float) -> float:
    """Return the turn in (-180, 180] from one yaw to another.

    >>> shorter_turn(350, 10), shorter_turn(10, 350)
    (20, -20)
    """
    return 180 - (start_deg - end_deg + 180) % 360


def rotated(pose: Pose, action: Action) -> Pose:
    """Yaw wraps; pitch stops at the poles.

    >>> rotated(Pose(350, 80), Action("rotate", 20, 30))
    Pose(yaw=10, pitch=90)
    """
    return Pose((pose.yaw + action.yaw) % 360, max(-90, min(90, pose.pitch + action.pitch)))


def parse_action(text: str, *, bare: bool = False) -> Action:
    """Read the one answer block in a text. With `bare`, a text may also be only the action.

    >>> parse_action("To my left. <answer>rotate(-90, 0)</answer>")
    Action(verb='rotate', yaw=-90, pitch=0)
    """
    opened, closed = text.count("<answer>"), text.count("</answer>")
    if bare and not opened and not closed:
        body = text
    elif (opened, closed) == (1, 1) and (block := _BLOCK.search(text)):
        body = block[1]
    else:
        found = opened if opened == closed != 1 else "an unclosed one"
        raise ActionError(f"expected one <answer>...</answer> block, found {found}")
    call = _CALL.fullmatch(body.strip())
    if not call:
        raise ActionError(f"expected rotate(dyaw,dpitch) or submit(yaw,pitch), got {body[:60]!r}")
    for angle in (call[2].strip(), call[3].strip()):
        if not _WHOLE.fullmatch(angle):
            raise ActionError(f"the angle {angle[:20]!r} is not an integer; write whole degrees")
    return Action(call[1], int(call[2].strip()), int(call[3].strip()))
