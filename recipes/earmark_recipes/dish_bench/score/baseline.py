"""Two baselines: a constant, and directions by the active intensity of time-frequency bins.

For one plane wave, Re(conj(W) * (X, Y, Z)) points at the source. Speech is sparse, so most bins
hold one talker; where a bin's power has just risen, it holds the direct sound and not the echoes.
Those bins vote, and the densest clusters of votes are the sources.
"""

if __name__ == "__main__":
    import runpy

    runpy.run_path(__file__.removesuffix("baseline.py") + "launch.py")["launch"](__file__)

import argparse
import json
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

from earmark_schemas.errors import InputError
from earmark_scoring.console import new_parser, note, run_command, show
from earmark_scoring.fields import Fields
from earmark_scoring.files import stays_inside, write_together

from .answers import TASKS, Kind, Task, select_tasks
from .measures import Floats, Point, direction_deg
from .questions import MAX_TARGETS, Snapshot, task_of

RATE_HZ = 16_000
FRAME_SAMPLES = 128
"""Short, since the floor's echo follows within milliseconds and pulls every elevation down."""
HOP_SAMPLES = 32
BAND_HZ = (300, 6000)
PAST_FRAMES = 16
"""An onset is measured against the loudest of this many frames before it."""
FLOOR_DB = -60
VOTES = 500
KERNEL_DEG = 6
SEPARATION_DEG = 18
_FRONT_LEFT_UP = [3, 1, 2]  # of the ACN channels W, Y, Z, X


def locate(samples: Floats, count: int) -> list[Point]:
    """Return up to `count` directions in degrees, likeliest first. Silence has none."""
    votes = _votes(samples)
    found: list[Point] = []
    affinity = _kernel(votes @ votes.T)
    open_votes = np.ones(len(votes))
    while len(found) < count and open_votes.any():
        centre = votes[np.argmax(affinity @ open_votes * open_votes)]
        for _ in range(3):  # mean shift
            centre = (_kernel(votes @ centre) * open_votes) @ votes
            centre /= np.linalg.norm(centre)
        found.append(direction_deg(*centre))
        open_votes *= votes @ centre < math.cos(math.radians(SEPARATION_DEG))
    return found


def _kernel(cosines: Floats) -> Floats:
    return np.exp((cosines - 1) / math.radians(KERNEL_DEG) ** 2)


def _votes(samples: Floats) -> Floats:
    """Return the unit intensity vectors of the bins with the sharpest onsets."""
    padded = np.pad(samples.T, ((0, 0), (FRAME_SAMPLES + PAST_FRAMES * HOP_SAMPLES, 0)))
    frames = sliding_window_view(padded, FRAME_SAMPLES, axis=1)[:, ::HOP_SAMPLES]
    window = np.hanning(FRAME_SAMPLES)
    low, high = (hz * FRAME_SAMPLES // RATE_HZ for hz in BAND_HZ)
    spectra = np.fft.rfft(frames * window)[..., low : high + 1]
    # All four channels: an echo can cancel in W alone, and its end would look like an onset.
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
    if not power.any():
        return np.empty((0, 3))
    past = np.full_like(power[PAST_FRAMES:], power.max() * 10 ** (FLOOR_DB / 10))
    for lag in range(1, PAST_FRAMES + 1):
        np.maximum(past, power[PAST_FRAMES - lag : -lag], out=past)
    rise = (power[PAST_FRAMES:] / past).ravel()
    onsets = np.flatnonzero(rise > 1)
    chosen = onsets[np.argsort(-rise[onsets], kind="stable")[:VOTES]]
    bins = spectra[:, PAST_FRAMES:].reshape(4, -1)[:, chosen]
    intensity = (bins[0].conj() * bins[_FRONT_LEFT_UP]).real.T
    lengths = np.linalg.norm(intensity, axis=1)
    votes: Floats = intensity[lengths > 0] / lengths[lengths > 0, None]
    return votes


MAX_WINDOW_SAMPLES = 120 * RATE_HZ
CONSTANTS = {
    Kind.DIRECTION: (0.0, 0.0),
    Kind.POSITION: (3.0, 1.5, 3.0),
    Kind.RANGE: 3.0,
    Kind.TEXT: "",
}
_COUNT_KEYS = {"DOA": "source_count", "C1_SETLOC": "human_source_count"}


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("baseline.py", "Write a baseline's predictions. It opens no private file.")
    add = parser.add_argument
    add(
        "method",
        type=str.lower,
        choices=("constant", "intensity"),
        help="constant never listens; intensity listens in DOA and TEXT_DOA",
    )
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


def _listen(root: Path, row: Fields) -> list[Point]:
    """Use the reference robot's recording alone, since the answer is in its frame."""
    for slot in row.children("audio"):
        if slot.text("robot_id") == row.text("reference_robot_id"):
            path, window = slot.text("path"), slot.list_of("time_window_samples", int)
            if not stays_inside(path):
                raise row.error(f"the path {path!r} leaves the release")
            if len(window) != 2 or not 0 <= window[0] < window[1] <= window[0] + MAX_WINDOW_SAMPLES:
                raise row.error(f"expected a window of 1 to {MAX_WINDOW_SAMPLES:,} samples")
            return _directions(root / path, *window)
    raise row.error("the reference robot is not among the audio inputs")


def _answer(root: Path, row: Fields, task: Task, method: str) -> object:
    count = int(row.child("query").number(_COUNT_KEYS[task.id], MAX_TARGETS)) if task.is_set else 1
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
    write_together(output.parent, {output.name: lines})
    show(f"{output}: predictions of the {options.method} baseline")
    return 0


def main(argv: Sequence[str]) -> int:
    """Return 0 if all went well, 2 for a wrong call or unreadable input."""
    return run_command(_parser(), argv, _predict)
