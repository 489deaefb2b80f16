"""The two files of a run: <id>.stereo.wav and <id>.rec.json."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from earmark_schemas.errors import InputError
from earmark_scoring.fields import read_object
from earmark_scoring.files import as_json, write_together

from .audio import MAX_RECORDING_S, Samples, read_audio, wav_bytes
from .cases import Benchmark, Case, parse_window
from .detectors import Span

AUDIO, RECORD = ".stereo.wav", ".rec.json"
MAX_RECORD_BYTES = 2**20
MAX_TRANSCRIPT_CHARACTERS = 50_000
TOLERANCE_S = 0.02
"""Room for times that were rounded to hundredths."""


@dataclass(frozen=True)
class Record:
    turn2_onset_s: float
    window: Span
    """Seconds within the recording."""
    transcript: str | None
    """All that the agent said. None means unknown, and "" that it said nothing."""
    agent: str | None = None
    input_sha256: str | None = None


@dataclass(frozen=True)
class Run:
    user: Samples
    agent: Samples
    rate: int
    record: Record

    @property
    def duration_s(self) -> float:
        return len(self.agent) / self.rate


def read_record(path: Path) -> Record:
    """Read an <id>.rec.json."""
    fields = read_object(path, MAX_RECORD_BYTES)
    transcript = fields.optional_text("transcript")
    if transcript and len(transcript) > MAX_TRANSCRIPT_CHARACTERS:
        raise fields.wrong("transcript", f"at most {MAX_TRANSCRIPT_CHARACTERS:,} characters")
    return Record(
        turn2_onset_s=fields.number("turn2_onset_s", MAX_RECORDING_S),
        window=parse_window(fields, "trigger_window_rec"),
        transcript=transcript,
        agent=fields.optional_text("agent"),
        input_sha256=fields.optional_text("input_sha256"),
    )


def write_run(folder: Path, case: Case, run: Run) -> None:
    """Save the two files of a run."""
    record = {
        "test_case_id": case.id,
        "turn2_onset_s": round(run.record.turn2_onset_s, 6),
        "trigger_window_rec": {k: round(v, 6) for k, v in run.record.window._asdict().items()},
        "transcript": run.record.transcript,
        "agent": run.record.agent,
        "input_sha256": run.record.input_sha256,
    }
    # The record comes first: it is what shows that a recording is ours to replace.
    audio = wav_bytes([run.user, run.agent], run.rate)
    write_together(folder, {case.id + RECORD: as_json(record), case.id + AUDIO: audio})


class RunFolder:
    """The runs in a folder, found whatever the letter case of their names."""

    def __init__(self, folder: Path, release: Benchmark) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder of runs")
        self._folder, self._release = folder, release
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(folder.iterdir()):
            # macOS leaves a "._" twin beside each file that it copies.
            if path.name.casefold().endswith((AUDIO, RECORD)) and not path.name.startswith("."):
                self._files[path.name.casefold()].append(path)

    def has(self, case: Case) -> bool:
        return any(case.id.casefold() + suffix in self._files for suffix in (AUDIO, RECORD))

    def strangers(self) -> list[str]:
        """Files of runs that belong to no case of the release."""
        known = {case.id.casefold() + s for case in self._release.cases for s in (AUDIO, RECORD)}
        return [paths[0].name for name, paths in self._files.items() if name not in known]

    def _path(self, name: str) -> Path:
        paths = self._files.get(name.casefold(), [self._folder / name])
        if len(paths) > 1:
            raise InputError(f"{paths[0]} and {paths[1].name} differ only in case; remove one")
        return paths[0]

    def record(self, case: Case) -> Record:
        return read_record(self._path(case.id + RECORD))

    def read(self, case: Case) -> Run:
        """Read a run, and refuse one whose verdict would say nothing about this case."""
        record = self.record(case)
        self._check_origin(case, record)
        path = self._path(case.id + AUDIO)
        samples, rate = read_audio(path, channels=2)
        run = Run(samples[0], samples[1], rate, record)
        # A recording cut short would pass for an agent that kept quiet.
        if run.duration_s < record.window.end_s - TOLERANCE_S:
            raise InputError(
                f"{path}: ends at {run.duration_s:.2f} s, "
                f"before the trigger window does at {record.window.end_s:.2f} s"
            )
        return run

    def _check_origin(self, case: Case, record: Record) -> None:
        path, release = self._path(case.id + RECORD), self._release
        checkable = record.input_sha256 is not None and release.has_audio(case)
        if checkable and (record.input_sha256 or "").lower() != release.input_sha256(case):
            raise InputError(f"{path}: was recorded with other audio or another instruction")
        expected = case.window.shifted(record.turn2_onset_s)
        error_s = max(abs(a - b) for a, b in zip(expected, record.window, strict=True))
        # How other builders' runners place the window is unknown, so theirs is taken as given.
        if not release.is_foreign and error_s > TOLERANCE_S:
            raise InputError(
                f"{path}: trigger_window_rec must be turn2_onset_s plus the case's window, "
                f"{expected.start_s:.3f} to {expected.end_s:.3f} s; "
                f"got {record.window.start_s:.3f} to {record.window.end_s:.3f} s"
            )
