"""Play a case to a streaming agent, on a clock that counts samples."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from .agents import Agent
from .audio import MAX_RATE, MIN_RATE, Samples
from .cases import Case
from .console import InputError
from .runs import Run
from .spans import Meter, Span
from .stimulus import AgentError, Stimulus

Value = TypeVar("Value")

DEFAULT_FRAME_S = 0.02
POLL_S = 0.1
REPLY_ENDS_AFTER_S = 2.0
"""The silence after which the user takes a reply to be over."""


def _guarded(method: Callable[..., Value], *arguments: object) -> Value:
    try:
        return method(*arguments)
    except Exception as error:  # The user's code may raise anything.
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{place.filename}:{place.lineno}"
        raise AgentError(f"{type(error).__name__} at {where}: {error}") from error


def _checked(reply: object, length: int) -> Samples:
    samples = _guarded(np.asarray, reply)
    if samples.shape != (length,) or samples.dtype.kind != "f":
        found = f"{samples.dtype} of shape {samples.shape}"
        raise AgentError(f"step must return None or {length} floats; got {found}")
    # Overshoot is clipped, but samples on an integer scale would turn hiss into speech.
    if not np.abs(samples).max() <= 4:
        raise AgentError("step must return finite samples from -1 to 1")
    return np.asarray(np.clip(samples, -1, 1), np.float32)


class _Conversation:
    def __init__(self, stimulus: Stimulus, agent: Agent, frame_s: float) -> None:
        self._stimulus, self._agent, self._rate = stimulus, agent, stimulus.rate
        self._frame = round(frame_s * self._rate)
        case = stimulus.case
        # The waits may each overrun by a poll and a frame.
        self._longest_s = 5 + stimulus.deadline_s + (case.barge_in_after_s or 0.0)
        self._longest_s += stimulus.turn2_s + case.turns[1].timeout_s
        self._user = stimulus.user_channel(None, self._longest_s)
        self._said = np.zeros_like(self._user)
        self._now = 0
        self._meter = Meter(self._rate)

    @property
    def now_s(self) -> float:
        return self._now / self._rate

    @property
    def said(self) -> Samples:
        return self._said[: self._now]

    def play_until(self, time_s: float) -> None:
        while self.now_s < time_s:
            heard = self._user[self._now : self._now + self._frame].copy()
            self._now += self._frame
            # The reply sounds after the frame that it answers: nothing is heard ahead of time.
            if (reply := _guarded(self._agent.step, heard)) is not None:
                self._said[self._now : self._now + self._frame] = _checked(reply, self._frame)

    def wait(self, done: Callable[[list[Span]], bool], deadline_s: float) -> list[Span]:
        while not done(spans := self._meter.spans(self.said)) and self.now_s < deadline_s:
            self.play_until(min(deadline_s, self.now_s + POLL_S))
        return spans

    def await_reply(self, last_word_s: float, deadline_s: float) -> None:
        """Wait until the agent has spoken after the user's last word and fallen quiet."""

        def replied(spans: list[Span]) -> bool:
            return bool(spans) and last_word_s < spans[-1].end_s <= self.now_s - REPLY_ENDS_AFTER_S

        self.wait(replied, deadline_s)

    def begin_turn2(self) -> float:
        stimulus, onset_s = self._stimulus, 0.0
        if stimulus.case.barge_in_after_s is None:
            self.play_until(stimulus.turn1_s)
            self.await_reply(stimulus.last_word_s[0], stimulus.deadline_s)
        else:
            self.play_until(stimulus.last_word_s[0])
            spans = self.wait(lambda s: stimulus.barge_in_s(s) is not None, stimulus.deadline_s)
            onset_s = stimulus.barge_in_s(spans) or 0.0
        onset_s = max(onset_s, self.now_s)
        self._user = stimulus.user_channel(onset_s, self._longest_s)
        return onset_s


class StreamingRunner:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._rate = getattr(agent, "sample_rate", None)
        self._frame_s = getattr(agent, "frame_s", DEFAULT_FRAME_S)
        if self._rate is not None and self._rate not in range(MIN_RATE, MAX_RATE + 1):
            raise InputError(f"the agent's sample_rate must be from {MIN_RATE} to {MAX_RATE}")
        if not isinstance(self._frame_s, int | float) or not 0.001 <= self._frame_s <= 0.5:
            raise InputError("the agent's frame_s must be from 0.001 to 0.5")

    def __call__(self, root: Path, case: Case) -> Run:
        stimulus = Stimulus.load(root, case, int(self._rate) if self._rate else None)
        conversation = _Conversation(stimulus, self._agent, self._frame_s)
        _guarded(self._agent.start, case.instruction, stimulus.rate)
        onset_s = conversation.begin_turn2()
        end_s = onset_s + stimulus.turn2_s
        conversation.play_until(end_s)
        conversation.await_reply(onset_s + stimulus.last_word_s[1], end_s + case.turns[1].timeout_s)
        return stimulus.run(conversation.said, onset_s, _guarded(self._agent.finish))
