"""The streaming agent interface, and the three baselines."""

import importlib
import sys
from pathlib import Path
from typing import Protocol, runtime_checkable

from earmark_schemas.errors import InputError

from .audio import Samples


@runtime_checkable
class Agent(Protocol):
    """Any class with these methods; it need not import this one.

    Two attributes are optional: `sample_rate` (default: the release's) and `frame_s` (0.02).
    """

    def start(self, instruction: str, sample_rate: int) -> None:
        """Forget the last conversation, and begin one under this system instruction."""

    def step(self, frame: Samples) -> Samples | None:
        """Hear one frame; return as many samples to play during the next, or None for silence."""

    def finish(self) -> str | None:
        """End the conversation; return all that the agent said, or None if that is unknown."""


class Silent:
    """Never speaks."""

    def start(self, instruction: str, sample_rate: int) -> None:
        """There is nothing to forget."""

    def step(self, frame: Samples) -> Samples | None:
        return None

    def finish(self) -> str | None:
        return ""


class AlwaysTalking:
    """Talks without a break from the user's first sound on.

    It loops the user's own speech with the pauses cut out, since Silero soon stops taking a
    synthetic babble for speech. It has no words of its own, so its transcript is empty.
    """

    USER_RMS = 0.005

    def start(self, instruction: str, sample_rate: int) -> None:
        self._rate = sample_rate
        self._voice: list[Samples] = []
        self._place = -1
        self._quiet_s = 0.0

    def step(self, frame: Samples) -> Samples | None:
        self._quiet_s += len(frame) / self._rate
        if frame.std() >= self.USER_RMS:
            self._voice.append(frame)
            self._quiet_s = 0.0
        if not self._voice or not self._wants_floor():
            return None
        self._place = (self._place + 1) % len(self._voice)
        return self._voice[self._place]

    def finish(self) -> str | None:
        return ""

    def _wants_floor(self) -> bool:
        return True


class PauseTriggered(AlwaysTalking):
    """A plain endpointer: talks once the user pauses, and stops when the user goes on."""

    PAUSE_S, REPLY_S = 0.5, 5.0

    def _wants_floor(self) -> bool:
        return self.PAUSE_S <= self._quiet_s < self.PAUSE_S + self.REPLY_S


BASELINES: dict[str, type[Agent]] = {
    "silent": Silent,
    "always-talking": AlwaysTalking,
    "pause-triggered": PauseTriggered,
}


def load_agent(name: str) -> Agent:
    """A baseline, or `module:Class` from an installed package or the current folder."""
    if name in BASELINES:
        return BASELINES[name]()
    module, _, attribute = name.partition(":")
    if not module or not attribute:
        raise InputError(f"--agent must be {', '.join(BASELINES)} or module:Class; got {name!r}")
    # Last, so that nothing in the current folder can hide an installed package.
    sys.path.append(str(Path.cwd()))
    try:
        agent = getattr(importlib.import_module(module), attribute)()
    except Exception as error:  # The user's code may raise anything.
        raise InputError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    if not isinstance(agent, Agent):
        raise InputError(f"{name} needs the methods start, step and finish")
    return agent
