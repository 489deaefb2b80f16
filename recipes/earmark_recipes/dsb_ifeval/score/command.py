"""Play a case to a command that maps an input WAV to a time-synchronous output WAV."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from .audio import Samples, fit, read_audio, resample, wav_bytes
from .cases import Case
from .console import InputError
from .files import read_text
from .runs import MAX_RECORD_BYTES, Run
from .spans import EnergyDetector
from .stimulus import BACKCHANNEL_S, AgentError, Stimulus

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
