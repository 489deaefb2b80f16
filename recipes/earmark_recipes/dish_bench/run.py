"""DiSH-Bench for `earmark run`. It opens public tables only."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from earmark_scoring.running.questions import Audio, Question
from earmark_scoring.running.runner import Row, RunJob, Runner, Session

from .score import baseline
from .score.answers import TASKS, Kind
from .score.measures import Point
from .score.questions import MAX_TARGETS, Snapshot, task_of


class _Item(NamedTuple):
    task: str
    prompt: str
    query: dict[str, Any]
    windows: list[tuple[str, int, int]]


def _items(job: RunJob) -> dict[str, _Item]:
    snapshot, items = Snapshot(job.release.root, job.split or "test"), {}
    for part in snapshot.parts():
        rows = snapshot.table(part, "public", "prompts")
        prompts = {row.text("sample_id"): row.text("prompt") for row in rows}
        for row in snapshot.table(part, "public", "inputs"):
            name, windows, reference = row.text("sample_id"), [], None
            if name not in prompts:
                raise row.error(f"prompts.jsonl has no prompt for {name}")
            for index, slot in enumerate(row.children("audio")):
                if len(window := slot.list_of("time_window_samples", int)) != 2:
                    raise slot.wrong("time_window_samples", "a start and a stop")
                windows.append((slot.text("path"), window[0], window[1]))
                if slot.text("robot_id") == row.get("reference_robot_id"):
                    reference = index
            query = row.child("query").values | {"reference_audio": reference}
            items[name] = _Item(task_of(row).id, prompts[name], query, windows)
    return items


def _play(session: Session, item: _Item) -> Row:
    def question() -> Question:
        audio = [session.job.audio(*window) for window in item.windows]
        return Question.of(*audio, item.prompt, task=item.task, query=item.query)

    return {"sample_id": session.id, "raw_text": session.ask(question).text}


def constant(question: Question, heard: tuple[Point, ...] = ()) -> str:
    """Straight ahead, 3 m, one point in the room, or nobody."""
    task, query = TASKS[question.task], question.query
    count = query.get("source_count", query.get("human_source_count")) if task.is_set else 1
    guesses: list[object] = [[round(angle, 1) for angle in point] for point in heard]
    guesses += [baseline.CONSTANTS[task.kind]] * MAX_TARGETS
    return json.dumps(guesses[:count] if task.is_set else guesses[0])


def intensity(question: Question) -> str:
    """Directions from the reference robot's active intensity, and otherwise the constants."""
    if TASKS[question.task].kind is not Kind.DIRECTION:
        return constant(question)
    return constant(question, _directions(question.audio[question.query["reference_audio"]]))


@lru_cache(maxsize=16)
def _directions(audio: Audio) -> tuple[Point, ...]:
    return tuple(baseline.locate(audio.samples.astype(np.float64), MAX_TARGETS))


# In the release's order, a scene's few recordings are decoded once.
RUNNER = Runner(_items, _play, {"constant": constant, "intensity": intensity}, shuffled=False)
