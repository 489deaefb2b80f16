"""DSB-IFEval for `earmark run`: every kind of system becomes an agent, and its runs are recorded.

An agent gets the instruction and the user's voice. It gets no id, since that names the probe.
"""

import base64
import inspect
import io
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from earmark_schemas.errors import EarmarkError, InputError
from earmark_scoring.running.chat import chat_system
from earmark_scoring.running.questions import Audio, Message, NoReplyError, Question, Reply
from earmark_scoring.running.runner import Row, RunJob, Runner, Session
from earmark_scoring.running.systems import (
    Kind,
    Spec,
    System,
    create,
    load_object,
    split_command,
    time_limit,
)

from .live import LiveAgent
from .moshi import moshi_agents
from .realtime import realtime_agents
from .score.agents import BASELINES, Agent, PauseTriggered
from .score.audio import MAX_RATE, MIN_RATE, Samples, fit, resample
from .score.cases import Benchmark, Case
from .score.run import record_case
from .score.runners import AgentError, CommandRunner, StreamingRunner
from .score.runs import RECORD, Run, RunFolder

SPOKEN = {"modalities": ["text", "audio"], "audio": {"voice": "alloy", "format": "wav"}}


@contextmanager
def _agent_errors(*own: type[Exception]) -> Iterator[None]:
    """The runners wrap all that an agent raises. Unwrap `own`, and have the rest tried again."""
    try:
        yield
    except AgentError as error:
        if isinstance(error.__cause__, own):
            raise error.__cause__ from None
        raise NoReplyError(str(error)) from error


def streaming(make_agent: Callable[[], Agent], timeout_s: float) -> Callable[[Path, Case], Run]:
    """Return a `System.ask` that plays cases to agents, of which each worker has its own."""
    own = threading.local()

    def play(root: Path, case: Case) -> Run:
        if not hasattr(own, "runner"):
            own.runner = StreamingRunner(make_agent())
        with _agent_errors(NoReplyError, EarmarkError), time_limit(timeout_s):
            run: Run = own.runner(root, case)
        return run

    return play


def _python(spec: Spec) -> System:
    target, identity = load_object(spec)
    if not isinstance(target, Agent):
        raise InputError("a system for DSB-IFEval is a class with start, step and finish")
    if inspect.isclass(target):
        return System(streaming(lambda: create(target), spec.timeout_s), identity)
    return _in_turn(System(streaming(lambda: target, spec.timeout_s), identity))


def _in_turn(system: System) -> System:
    """For an object or a server that holds one conversation at a time."""
    lock = threading.Lock()

    def play(root: Path, case: Case) -> Run:
        with lock:
            run: Run = system.ask(root, case)
        return run

    return replace(system, ask=play)


def _command(spec: Spec) -> System:
    _, identity = split_command(spec.target)
    return System(_agent_errors()(CommandRunner(spec.target, spec.timeout_s)), identity)


def _chat(spec: Spec) -> System:
    system = chat_system(replace(spec, params=SPOKEN | dict(spec.params)))

    def ask(question: Question) -> Reply:
        reply: Reply = system.ask(question)
        if reply.text and not reply.speech:
            raise NoReplyError("the reply has no audio; DSB-IFEval needs a model that speaks")
        _speech(reply)
        return reply

    return replace(system, ask=ask)


def _live(spec: Spec, make_agent: Callable[[], LiveAgent], identity: dict[str, object]) -> System:
    if spec.channels != "stored":
        raise InputError("--channels is for chat endpoints")

    def play(root: Path, case: Case) -> Run:
        with closing(make_agent()) as agent:
            return streaming(lambda: agent, spec.timeout_s)(root, case)

    return System(play, identity, is_endpoint=True)


def _realtime(spec: Spec) -> System:
    return _live(spec, *realtime_agents(spec))


def _moshi(spec: Spec) -> System:
    # PersonaPlex gives the conversation under way the prompt of any that is waiting.
    return _in_turn(_live(spec, *moshi_agents(spec)))


KINDS: dict[str, Kind] = {
    "python": _python,
    "command": _command,
    "chat": _chat,
    "realtime": _realtime,
    "moshi": _moshi,
}
"""The `ask` of each but `chat` plays a whole case. An agent raises `NoReplyError` to have the case
played again, and `EarmarkError` to stop the run."""


def _speech(reply: Reply) -> tuple[Samples, int]:
    if not reply.speech:
        return np.zeros(0, np.float32), MIN_RATE
    with suppress(ValueError, soundfile.LibsndfileError):
        file = io.BytesIO(base64.b64decode(reply.speech))
        samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
        if MIN_RATE <= rate <= MAX_RATE and np.isfinite(samples).all():
            return np.clip(samples.mean(axis=1), -1, 1), rate
    raise NoReplyError("the reply's audio is no WAV file")


class TurnBased:
    """Asks a chat model whenever the user pauses, and plays its reply until the user goes on."""

    LEAD_S = 0.2
    """How much is kept before the user's first loud frame, for a soft consonant."""

    def __init__(self, ask: Callable[[Callable[[], Question]], Reply]) -> None:
        self._ask = ask

    def start(self, instruction: str, sample_rate: int) -> None:
        self._rate = sample_rate
        self._messages = [Message("system", [instruction])] if instruction else []
        self._heard: list[Samples] = []
        self._quiet = 0
        self._user_spoke = False
        self._text, self._voice, self._played = "", np.zeros(0, np.float32), 0

    def step(self, frame: Samples) -> Samples | None:
        self._heard.append(frame)
        self._quiet += len(frame)
        if frame.std() >= PauseTriggered.USER_RMS:
            self._fall_silent()
            self._quiet, self._user_spoke = 0, True
        elif not self._user_spoke:
            del self._heard[: -math.ceil(self.LEAD_S * self._rate / len(frame))]
        elif self._quiet >= PauseTriggered.PAUSE_S * self._rate:
            self._take_turn()
        piece = self._voice[self._played : self._played + len(frame)]
        self._played += len(piece)
        return fit(piece, len(frame)) if len(piece) else None

    def finish(self) -> str | None:
        self._fall_silent()
        return " ".join(str(m.parts[0]) for m in self._messages if m.role == "assistant")

    def _take_turn(self) -> None:
        audio = Audio(np.concatenate(self._heard)[:, None], self._rate)
        self._messages.append(Message("user", [audio]))
        self._heard, self._user_spoke = [], False
        reply = self._ask(lambda: Question(list(self._messages)))
        self._text, self._voice = reply.text or "", resample(*_speech(reply), self._rate)

    def _fall_silent(self) -> None:
        """Words that were never played must not count. They are taken to be evenly spaced."""
        words = self._text.split()
        if said := words[: round(len(words) * self._played / max(len(self._voice), 1))]:
            self._messages.append(Message("assistant", [" ".join(said)]))
        self._text, self._voice, self._played = "", self._voice[:0], 0


def _items(job: RunJob) -> dict[str, tuple[Benchmark, RunFolder | None, Case]]:
    release = Benchmark(job.release.root)
    earlier = RunFolder(job.predictions, release) if job.predictions.is_dir() else None
    return {case.id: (release, earlier, case) for case in release.cases}


def _play(session: Session, item: tuple[Benchmark, RunFolder | None, Case]) -> Row:
    release, earlier, case = item
    job, system = session.job, session.system
    if earlier and (job.predictions / (case.id + RECORD)).exists():
        with suppress(InputError):  # a run that a kill left half written is recorded again
            earlier.read(case)
            return {}
    for turn in case.turns:
        job.file(turn.audio)
    name = str(next(iter(system.identity.values())))

    def record() -> Reply:
        run = system.ask(release.root, case)
        record_case(release, case, lambda *_: run, job.predictions, name)
        return Reply(run.record.transcript)

    if "chat" in system.identity:
        with _agent_errors(Exception):  # each turn is retried and kept on its own
            runner = StreamingRunner(TurnBased(session.ask))
            record_case(release, case, runner, job.predictions, name)
    else:
        session.attempt(record)
    return {}


RUNNER = Runner(_items, _play, BASELINES, folder="runs", kinds=KINDS)
