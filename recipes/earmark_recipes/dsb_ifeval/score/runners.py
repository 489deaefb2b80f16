"""Playing a case to an agent: frame by frame to a Python object, or as a file to a command."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from earmark_manifests.readers import read_text
from earmark_schemas.errors import InputError

from .agents import Agent
from .audio import MAX_RATE, MIN_RATE, Samples, fit, read_audio, resample, wav_bytes
from .cases import MAX_TURN_S, Case
from .detectors import EnergyDetector, Meter, Span
from .runs import MAX_RECORD_BYTES, MAX_TRANSCRIPT_CHARACTERS, Record, Run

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


FILES = {
    "input": "input.wav",
    "output": "output.wav",
    "instruction_file": "instruction.txt",
    "transcript_file": "transcript.txt",
}
LENGTH_TOLERANCE_S = 0.5
ONSET_TOLERANCE_S = 0.5
BARGE_IN_TRIES = 4
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


class CommandRunner:
    """No shell is involved, and the release's text reaches the command only in a file."""

    def __init__(self, command: str, timeout_s: float) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--command cannot be split into words: {error}") from error
        self._timeout_s = timeout_s
        self._used = set(_PLACEHOLDER.findall(command))
        if not {"input", "output", "instruction_file"} <= self._used <= FILES.keys():
            raise InputError(
                "--command must use {input}, {output} and {instruction_file}, "
                "may use {transcript_file}, and can use no other placeholder"
            )
        if shutil.which(self._words[0]) is None:
            raise InputError(f"--command: there is no program {self._words[0]!r}")

    def __call__(self, root: Path, case: Case) -> Run:
        stimulus = Stimulus.load(root, case)
        if case.barge_in_after_s is None:
            return self._play(stimulus, stimulus.deadline_s)
        # The input must be whole before the agent speaks, so a rehearsal finds its onset.
        rehearsal, _ = self._respond(stimulus, None, stimulus.deadline_s + BACKCHANNEL_S)
        onset_s = self._barge_in_s(stimulus, rehearsal)
        for _try in range(BARGE_IN_TRIES):
            run = self._play(stimulus, onset_s)
            # A model that samples may begin at another time than it did before.
            due_s = self._barge_in_s(stimulus, run.agent[: round(onset_s * run.rate)])
            if abs(due_s - onset_s) <= ONSET_TOLERANCE_S:
                return run
            onset_s = due_s
        raise AgentError(
            f"the agent's onset moved by over {ONSET_TOLERANCE_S} s in each of {BARGE_IN_TRIES} "
            "tries, so the barge-in cannot be timed; fix its seed, or use a streaming agent"
        )

    @staticmethod
    def _barge_in_s(stimulus: Stimulus, said: Samples) -> float:
        return stimulus.barge_in_s(EnergyDetector()(said, stimulus.rate)) or stimulus.deadline_s

    def _play(self, stimulus: Stimulus, onset_s: float) -> Run:
        # Padding for a short output must fall after the window.
        tail_s = max(stimulus.case.turns[1].timeout_s, LENGTH_TOLERANCE_S)
        said, transcript = self._respond(stimulus, onset_s, onset_s + stimulus.turn2_s + tail_s)
        return stimulus.run(said, onset_s, transcript)

    def _respond(
        self, stimulus: Stimulus, onset_s: float | None, duration_s: float
    ) -> tuple[Samples, str | None]:
        user = stimulus.user_channel(onset_s, duration_s)
        with tempfile.TemporaryDirectory() as folder:
            paths = {key: Path(folder, name) for key, name in FILES.items()}
            paths["input"].write_bytes(wav_bytes([user], stimulus.rate))
            paths["instruction_file"].write_bytes(
                stimulus.case.instruction.encode(errors="replace")
            )
            self._execute([_PLACEHOLDER.sub(lambda m: str(paths[m[1]]), w) for w in self._words])
            try:
                samples, rate = read_audio(paths["output"], channels=1)
                transcript = None
                if "transcript_file" in self._used:
                    transcript = read_text(paths["transcript_file"], MAX_RECORD_BYTES).strip()
            except InputError as error:
                raise AgentError(f"the command's output: {error}") from error
        if abs(samples.shape[1] / rate - duration_s) > LENGTH_TOLERANCE_S:
            raise AgentError(
                f"the output must be time-synchronous: expected {duration_s:.2f} s as in the "
                f"input, got {samples.shape[1] / rate:.2f} s"
            )
        return fit(resample(samples[0], rate, stimulus.rate), len(user)), transcript

    def _execute(self, words: list[str]) -> None:
        # What it prints is progress. Its own process group lets a timeout end its children too.
        process = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True
        )
        try:
            status = process.wait(self._timeout_s)
        except subprocess.TimeoutExpired:
            raise AgentError(f"the command ran past its limit of {self._timeout_s:g} s") from None
        finally:
            if process.returncode is None:
                if sys.platform != "win32":
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                process.wait()
        if status:
            raise AgentError(f"the command ended with status {status}")
