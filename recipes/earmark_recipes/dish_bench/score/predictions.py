"""Read a submission, and reconcile its rows with the questions."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from earmark_schemas.errors import InputError, first_few
from earmark_scoring.fields import Fields, read_rows

from .answers import Answer, Failure, Task, parse_response, parse_value
from .questions import Question
from .replies import extract_answer, is_wrapped

RAW, NATIVE = "raw_text", "native"
_NATIVE_KEYS = ("answer", "prediction", RAW)
_MAX_SHOWN_CHARS = 200


@dataclass
class Submission:
    """The answers in a file of predictions, and what became of its other rows."""

    rows: int = 0
    answers: dict[str, Answer | Failure] = field(default_factory=dict)
    """By the release's `sample_id`, for the chosen questions. Null responses are left out."""
    unknown: list[tuple[int, str]] = field(default_factory=list)
    """The line and id of each row that answers no question of this split."""
    repeated: list[tuple[int, str]] = field(default_factory=list)
    """Rows that give an earlier row's answer again."""
    null: int = 0
    other_tasks: int = 0
    """Rows for questions outside the subset."""
    wrapped: int = 0
    """Responses that are not a bare answer."""


def read_submission(
    path: Path,
    questions: Mapping[str, Question],
    chosen: Collection[str],
    form: str,
    extract: bool = False,
) -> Submission:
    """Read the answers to the chosen questions, and account for every other row."""
    submission = Submission()
    lines: dict[str, int] = {}
    for row in read_rows(path, max_bytes=None):
        submission.rows += 1
        name, key = _id_and_key(row, form)
        question = questions.get(name.strip().casefold())
        if question is None:
            submission.unknown.append((row.line, name[:_MAX_SHOWN_CHARS]))
        elif question.sample_id not in chosen:
            submission.other_tasks += 1
        elif row.get(key) is None:
            submission.null += 1
        else:
            name, answer = question.sample_id, _answer(question.task, row, key, form, extract)
            if key == RAW and not extract and name not in lines:
                submission.wrapped += is_wrapped(question.task, str(row.get(key)), answer)
            if submission.answers.setdefault(name, answer) != answer:
                raise row.error(f"{name} has another answer on line {lines[name]}; keep one")
            if name in lines:
                submission.repeated.append((row.line, name))
            lines.setdefault(name, row.line)
    if submission.unknown and len(submission.unknown) == submission.rows:
        line, name = submission.unknown[0]
        raise InputError(
            f"{path}:{line}: neither {name!r} nor any other sample_id here is a question of this "
            "split; check --root and --split"
        )
    return submission


def _id_and_key(row: Fields, form: str) -> tuple[str, str]:
    """Return a row's id, and the key of its response."""
    name = row.get("sample_id")
    if not isinstance(name, str):
        keys = first_few(repr(key[:40]) for key in row.values) or "none"
        raise row.error(f"expected a row with a sample_id in quotes, and found these keys: {keys}")
    present = [key for key in _NATIVE_KEYS if key in row]
    if form == RAW and RAW not in present:
        hint = "; structured answers need --prediction-format native" if present else ""
        raise row.error(f"has no raw_text, the model's response{hint}")
    if form == NATIVE and not present:
        raise row.error(f"has none of {', '.join(_NATIVE_KEYS)}")
    if form == NATIVE and present[:2] == ["answer", "prediction"]:
        raise row.error("has both answer and prediction; keep the system's own")
    return name, present[0] if form == NATIVE else RAW


def _answer(task: Task, row: Fields, key: str, form: str, extract: bool) -> Answer | Failure:
    value = row.get(key)
    if key != RAW:
        return parse_value(task, value, vectors=True)
    if isinstance(value, float) and not math.isfinite(value):
        return Failure.NOT_FINITE
    if type(value) in (int, float):  # a data frame turns the response "2.5" into a number
        value = str(value)
    if not isinstance(value, str):
        raise row.error(
            "raw_text must be the model's response as one string, or null where there is none; "
            "structured answers go in `answer`, with --prediction-format native"
        )
    return (extract_answer if extract else parse_response)(task, value, vectors=form == NATIVE)
