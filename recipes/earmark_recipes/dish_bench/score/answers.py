"""The eight tasks, and how a model's response becomes an answer or the reason why it is none."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from earmark_schemas.errors import InputError

from .measures import Point, direction_deg


class Kind(Enum):
    DIRECTION = auto()
    POSITION = auto()
    RANGE = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Task:
    id: str
    kind: Kind
    is_set: bool = False
    """Whether the answer is a list of points, in any order."""


TASKS = {
    task.id: task
    for task in (
        Task("DOA", Kind.DIRECTION, is_set=True),
        Task("RANGE", Kind.RANGE),
        Task("TEXT_DOA", Kind.DIRECTION),
        Task("DOA_ASR", Kind.TEXT),
        Task("C1_SETLOC", Kind.POSITION, is_set=True),
        Task("C2_REGION_ASR", Kind.TEXT),
        Task("C3_TEXTLOC", Kind.POSITION),
        Task("KW_ASR", Kind.TEXT),
    )
}
KW_ASR = TASKS["KW_ASR"]
LEGACY = tuple(name for name in TASKS if name != KW_ASR.id)


def select_tasks(arguments: Iterable[str], present: Iterable[str]) -> list[Task]:
    """Read --tasks. `all` and `legacy` take what is present; a task named outright must be."""
    available = set(present)
    chosen: set[str] = set()
    for word in " ".join(arguments).replace(",", " ").split():
        name = word.upper().replace("-", "_")
        if name in ("ALL", "LEGACY"):
            chosen |= available.intersection(TASKS if name == "ALL" else LEGACY)
        elif name not in TASKS:
            raise InputError(f"--tasks: {word!r} is none of all, legacy, {', '.join(TASKS)}")
        elif name not in available:
            raise InputError(f"--tasks: this split of the release has no {name} questions")
        else:
            chosen.add(name)
    if not chosen:
        raise InputError("--tasks: selects no question")
    return [task for name, task in TASKS.items() if name in chosen]


MAX_ANSWER_CHARS = 16_384
MAX_MAGNITUDE = 1e6
# Admits a unit vector rounded to one decimal, but not (azimuth, elevation, distance).
UNIT_TOLERANCE = 0.1


class Failure(Enum):
    MISSING = "missing"
    TOO_LONG = "too_long"
    NOT_JSON = "not_json"
    WRONG_FORM = "wrong_form"
    WRONG_COUNT = "wrong_count"
    NOT_FINITE = "not_finite"
    OUT_OF_RANGE = "out_of_range"


Answer = tuple[Point, ...] | str

# Whole numbers as floats: a thousand digits are then infinite, not an error.
_DECODER = json.JSONDecoder(parse_int=float)
# A first word is a language only if it is JSON, or a usual tag alone on its line.
_LANGUAGE = re.compile(r"[ \t]*(?:json[5c]?\b|(?:text|txt|plaintext|python)[ \t]*[\r\n])", re.I)


def parse_response(task: Task, raw_text: str, *, vectors: bool = False) -> Answer | Failure:
    """Read a response. With `vectors`, a direction is a unit vector and not two angles."""
    if len(raw_text) > MAX_ANSWER_CHARS:
        return Failure.TOO_LONG
    text = _unfenced(raw_text.strip())
    if not text.isascii() and task.kind is not Kind.TEXT:
        text = " ".join(text.replace("\N{MINUS SIGN}", "-").split())  # typeset numbers
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        return Failure.WRONG_FORM
    except ValueError:
        return text if task.kind is Kind.TEXT else Failure.NOT_JSON
    if task.kind is Kind.TEXT and not isinstance(value, str | list | dict):
        return Failure.NOT_FINITE if text == "NaN" else text  # "1984" and "true" can be said
    return parse_value(task, value, vectors=vectors)


def parse_value(task: Task, value: object, *, vectors: bool = False) -> Answer | Failure:
    """Read an answer that is already structured, such as a gold one."""
    if task.kind is Kind.TEXT:
        if not isinstance(value, str):
            return Failure.WRONG_FORM
        return Failure.TOO_LONG if len(value) > MAX_ANSWER_CHARS else value.strip()
    items = value if task.is_set else [value]
    if not isinstance(items, list):
        return Failure.WRONG_FORM
    points = []
    for item in items:
        point = _point(task.kind, item, vectors)
        if isinstance(point, Failure):
            return point
        points.append(point)
    return tuple(points)


def _unfenced(text: str) -> str:
    if not (text.startswith("```") and text.endswith("```") and len(text) >= 6):
        return text
    inside = text.strip("`")
    language = _LANGUAGE.match(inside)
    return inside[language.end() if language else 0 :].strip()


def _point(kind: Kind, value: object, vectors: bool) -> Point | Failure:
    if kind is Kind.RANGE:
        value, size = [value], 1
    else:
        size = 3 if vectors or kind is Kind.POSITION else 2
    if not isinstance(value, list) or len(value) != size:
        return Failure.WRONG_FORM
    for number in value:
        if type(number) not in (float, int):  # not isinstance: True is an int
            return Failure.WRONG_FORM
        if not abs(number) <= MAX_MAGNITUDE:
            return Failure.OUT_OF_RANGE if abs(number) < math.inf else Failure.NOT_FINITE
    point = tuple(map(float, value))
    if kind is Kind.DIRECTION and vectors:
        is_unit = abs(math.hypot(*point) - 1) <= UNIT_TOLERANCE
        return direction_deg(*point) if is_unit else Failure.OUT_OF_RANGE
    if (kind is Kind.DIRECTION and abs(point[1]) > 90) or (kind is Kind.RANGE and point[0] < 0):
        return Failure.OUT_OF_RANGE
    return point
