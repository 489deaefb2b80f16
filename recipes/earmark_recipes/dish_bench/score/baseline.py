"""Write a baseline's predictions for DiSH-Bench. It opens no private file."""

if __name__ == "__main__" and not __package__:
    import runpy

    runpy.run_path(__file__.removesuffix("baseline.py") + "launch.py")["launch"](__file__)

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile

from .console import InputError, note, run_command, show
from .fields import Row
from .files import stays_inside, write_together
from .geometry import Point
from .intensity import RATE_HZ, locate
from .questions import MAX_TARGETS, task_of
from .snapshot import Snapshot
from .tasks import TASKS, Kind, Task, select_tasks

MAX_WINDOW_SAMPLES = 120 * RATE_HZ
CONSTANTS = {
    Kind.DIRECTION: (0.0, 0.0),
    Kind.POSITION: (3.0, 1.5, 3.0),
    Kind.RANGE: 3.0,
    Kind.TEXT: "",
}
_COUNT_KEYS = {"DOA": "source_count", "C1_SETLOC": "human_source_count"}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="baseline.py", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add(
        "method",
        type=str.lower,
        choices=("constant", "intensity"),
        help="constant never listens; intensity listens in DOA and TEXT_DOA",
    )
    add("--root", type=Path, default=Path(), help="the release (default: this folder)")
    add("--output", type=Path, required=True, metavar="FILE", help="the predictions to write")
    add("--split", type=str.lower, default="test", help="default: test")
    add("--tasks", nargs="+", action="extend", metavar="TASK", help="as in score.py")
    return parser


@lru_cache(maxsize=16)  # a scene's questions lie together, and share a few recordings
def _directions(path: Path, start: int, stop: int) -> list[Point]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; is the release fully downloaded?")
    try:
        with soundfile.SoundFile(str(path)) as sound:
            if (sound.channels, sound.samplerate) != (4, RATE_HZ) or sound.frames < stop:
                raise InputError(f"{path}: expected {stop} samples of 4 channels at {RATE_HZ} Hz")
            sound.seek(start)
            samples = sound.read(stop - start)
    except RuntimeError as error:
        raise InputError(f"{path}: is not audio; in a Git clone, run `git lfs pull`") from error
    if not np.isfinite(samples).all():
        raise InputError(f"{path}: holds samples that are not finite")
    return locate(samples, MAX_TARGETS)


def _listen(root: Path, row: Row) -> list[Point]:
    """Use the reference robot's recording alone, since the answer is in its frame."""
    for slot in row.rows("audio"):
        if slot.text("robot_id") == row.text("reference_robot_id"):
            path, window = slot.text("path"), slot.items("time_window_samples", int)
            if not stays_inside(path):
                raise row.error(f"the path {path!r} leaves the release")
            if len(window) != 2 or not 0 <= window[0] < window[1] <= window[0] + MAX_WINDOW_SAMPLES:
                raise row.error(f"expected a window of 1 to {MAX_WINDOW_SAMPLES:,} samples")
            return _directions(root / path, *window)
    raise row.error("the reference robot is not among the audio inputs")


def _answer(root: Path, row: Row, task: Task, method: str) -> object:
    count = row.row("query").integer(_COUNT_KEYS[task.id], 1, MAX_TARGETS) if task.is_set else 1
    heard = _listen(root, row) if method == "intensity" and task.kind is Kind.DIRECTION else []
    guesses: list[object] = [[round(angle, 1) for angle in point] for point in heard[:count]]
    guesses += [CONSTANTS[task.kind]] * (count - len(guesses))
    return guesses if task.is_set else guesses[0]


def _lines(snapshot: Snapshot, tasks: Sequence[Task], method: str) -> Iterator[str]:
    done = 0
    for part in snapshot.parts():
        for row in snapshot.table(part, "public", "inputs"):
            if (task := task_of(row)) in tasks:
                response = json.dumps(_answer(snapshot.root, row, task, method))
                yield json.dumps({"sample_id": row.text("sample_id"), "raw_text": response}) + "\n"
                if (done := done + 1) % 5000 == 0:
                    note(f"answered {done:,} questions")
    if not done:
        raise InputError("--tasks: selects no question")


def _predict(options: argparse.Namespace) -> int:
    snapshot, output = Snapshot(options.root, options.split), options.output
    if output.is_dir():
        raise InputError(f"{output}: --output must be a file, such as predictions.jsonl")
    if snapshot.owns(output):
        raise InputError(f"{output}: is a file of the release; choose another --output")
    lines = _lines(snapshot, select_tasks(options.tasks or ["all"], TASKS), options.method)
    write_together(output.parent, {output.name: lambda file: file.writelines(lines)})
    show(f"{output}: predictions of the {options.method} baseline")
    return 0


def main(argv: Sequence[str]) -> int:
    """Return 0 if all went well, 2 for a wrong call or unreadable input."""
    return run_command(_parser(), list(argv), _predict)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
