"""Read a submission, and reconcile its rows with the questions."""

import json
import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from .answers import Answer, Failure, parse_response, parse_value
from .console import InputError, first_few
from .questions import Question
from .rows import read_rows
from .tasks import Task

RAW, NATIVE = "raw_text", "native"
_NATIVE_KEYS = ("answer", "prediction", RAW)
_KEYS = {name.replace("_", ""): name for name in ("sample_id", *_NATIVE_KEYS)}
_MAX_SHOWN_CHARS = 200


class _Object(tuple[tuple[str, object], ...]):
    """A JSON object as its pairs: a dict would drop one of two equal keys unseen."""


def _integer(digits: str) -> float:
    return int(digits) if len(digits) < 20 else float(digits)


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, parse_int=_integer)


@dataclass
class Submission:
    rows: int = 0
    answers: dict[str, Answer | Failure] = field(default_factory=dict)
    """By the release's `sample_id`, for the selected tasks. Null responses are left out."""
    unknown: list[tuple[int, str]] = field(default_factory=list)
    """The line and id of each row that answers no question of this split."""
    repeated: list[tuple[int, str]] = field(default_factory=list)
    """Rows that give an earlier row's answer again."""
    null: int = 0
    other_tasks: int = 0


def read_submission(
    path: Path, questions: Mapping[str, Question], tasks: Collection[Task], form: str
) -> Submission:
    submission, selected = Submission(), {task.id for task in tasks}
    lines: dict[str, int] = {}
    for line, pairs in read_rows(path, _DECODER):
        submission.rows += 1
        try:
            name, key, value = _fields(pairs, form)
            question = questions.get(name.strip().casefold())
            if question is None:
                submission.unknown.append((line, name[:_MAX_SHOWN_CHARS]))
            elif question.task.id not in selected:
                submission.other_tasks += 1
            elif value is None:
                submission.null += 1
            else:
                name, answer = question.sample_id, _answer(question.task, key, value, form)
                if submission.answers.setdefault(name, answer) != answer:
                    raise InputError(f"{name} has another answer on line {lines[name]}; keep one")
                if name in lines:
                    submission.repeated.append((line, name))
                lines.setdefault(name, line)
        except InputError as error:
            raise InputError(f"{path}:{line}: {error}") from None
    if submission.unknown and len(submission.unknown) == submission.rows:
        line, name = submission.unknown[0]
        raise InputError(
            f"{path}:{line}: neither {name!r} nor any other sample_id here is a question of this "
            "split; check --root and --split"
        )
    return submission


@lru_cache(maxsize=256)
def _known_key(key: str) -> str | None:
    return _KEYS.get(re.sub(r"[\s_-]", "", key).lower())


def _fields(pairs: _Object, form: str) -> tuple[str, str, object]:
    """Return a row's id, and the name and value of its response."""
    row: dict[str, object] = {}
    for key, value in pairs:
        if known := _known_key(key):
            if known in row:
                raise InputError(f"has the key {known} twice; keep one")
            row[known] = value
    name = row.get("sample_id")
    if not isinstance(name, str):
        keys = first_few([repr(key[:40]) for key, _ in pairs]) or "none"
        raise InputError(f"expected a row with a sample_id in quotes, and found these keys: {keys}")
    for key in _NATIVE_KEYS if form == NATIVE else (RAW,):
        if key in row:
            if key == "answer" and "prediction" in row:
                raise InputError("has both answer and prediction; keep the system's own")
            return name, key, row[key]
    if form == NATIVE:
        raise InputError(f"has none of {', '.join(_NATIVE_KEYS)}")
    hint = "; structured answers need --prediction-format native" if len(row) > 1 else ""
    raise InputError(f"has no raw_text, the model's response{hint}")


def _answer(task: Task, key: str, value: object, form: str) -> Answer | Failure:
    if key != RAW:
        return parse_value(task, value, vectors=True)
    if isinstance(value, float) and not math.isfinite(value):
        return Failure.NOT_FINITE
    if type(value) in (int, float):  # a data frame turns the response "2.5" into a number
        value = str(value)
    if not isinstance(value, str):
        raise InputError(
            "raw_text must be the model's response as one string, or null where there is none; "
            "structured answers go in `answer`, with --prediction-format native"
        )
    return parse_response(task, value, vectors=form == NATIVE)
