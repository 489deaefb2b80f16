"""The user's side of a case, and the rule that times a barge-in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .audio import Samples, read_audio, resample
from .cases import MAX_TURN_S, Case
from .console import InputError
from .runs import MAX_TRANSCRIPT_CHARACTERS, Record, Run
from .spans import EnergyDetector, Span

BACKCHANNEL_S = 1.0


class AgentError(Exception):
    """The agent gave no usable run for one case."""


@dataclass(frozen=True)
class Stimulus:
    case: Case
    rate: int
    turns: tuple[Samples, Samples]
    last_word_s: tuple[float, float]
    """When the user stops speaking, within each turn."""

    @classmethod
    def load(cls, root: Path, case: Case, rate: int | None = None) -> "Stimulus":
        """Read both turns at `rate`, by default that of the first."""
        if case.window.end_s > MAX_TURN_S:
            raise InputError(f"{case.id}: the trigger window ends after {MAX_TURN_S:g} s")
        files = [read_audio(root / turn.audio, 1, MAX_TURN_S) for turn in case.turns]
        rate = rate or files[0][1]
        turns = [resample(samples[0], own_rate, rate) for samples, own_rate in files]
        speech = [EnergyDetector()(turn, rate) for turn in turns]
        for turn, spans in zip(case.turns, speech, strict=True):
            if not spans:
                raise InputError(f"{root / turn.audio}: holds no speech")
        return cls(case, rate, (turns[0], turns[1]), (speech[0][-1].end_s, speech[1][-1].end_s))

    @property
    def turn1_s(self) -> float:
        return len(self.turns[0]) / self.rate

    @property
    def turn2_s(self) -> float:
        return max(len(self.turns[1]) / self.rate, self.case.window.end_s)

    @property
    def deadline_s(self) -> float:
        """When the user stops waiting for a reply to turn 1."""
        return self.turn1_s + self.case.turns[0].timeout_s

    def barge_in_s(self, agent: Sequence[Span]) -> float | None:
        """When to barge in, or None if the agent has not begun to reply by the deadline.

        Speech that began during turn 1 counts from the user's last word, and only if it goes
        on for longer than a backchannel would.
        """
        after_s, last_word_s = self.case.barge_in_after_s or 0.0, self.last_word_s[0]
        for span in agent:
            goes_on = span.end_s >= last_word_s + min(BACKCHANNEL_S, after_s)
            if (span.start_s >= last_word_s or goes_on) and span.start_s < self.deadline_s:
                return max(span.start_s, last_word_s) + after_s
        return None

    def user_channel(self, turn2_onset_s: float | None, duration_s: float) -> Samples:
        user = np.zeros(round(duration_s * self.rate), np.float32)
        for turn, onset_s in zip(self.turns, (0.0, turn2_onset_s), strict=True):
            if onset_s is not None:
                place = user[round(onset_s * self.rate) :][: len(turn)]
                place[:] = turn[: len(place)]
        return user

    def run(self, agent: Samples, turn2_onset_s: float, transcript: object) -> Run:
        if not isinstance(transcript, str | None):
            raise AgentError(f"the transcript must be text or None; got {transcript!r:.60}")
        if len(transcript or "") > MAX_TRANSCRIPT_CHARACTERS:
            raise AgentError(f"the transcript is over {MAX_TRANSCRIPT_CHARACTERS:,} characters")
        onset_s = round(turn2_onset_s * self.rate) / self.rate
        record = Record(onset_s, self.case.window.shifted(onset_s), transcript)
        return Run(self.user_channel(onset_s, len(agent) / self.rate), agent, self.rate, record)
