"""Responses that do not keep to the asked form: what --extract reads, and what looks amiss."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from earmark_scoring.extraction import NoAnswerError, extract, named_numbers, numbers, texts
from earmark_scoring.mistakes import METRES, wrong_unit

from .answers import Answer, Failure, Kind, Task, parse_response, parse_value
from .measures import Point, angle_deg, words
from .metrics import Grade

_NUMBER = r"[-+]?(?:\d{1,20}(?:\.\d{0,30})?|\.\d{1,30})(?:e[-+]?\d{1,3})?"
_COORDINATE = rf" ?({_NUMBER}) ?(?:°|deg|degrees|m)? ?"
_POINTS = {n: re.compile(rf"[\[(]{','.join([_COORDINATE] * n)}[\])]", re.I) for n in (2, 3)}
_LIST = re.compile(r"(\[\s*(?:[\[(][^\[\]()]*[\])][\s,]*)+\])")
_ANGLES = {"azimuth": ("azimuth|az", "deg"), "elevation": ("elevation|el", "deg")}
_AXES = {axis: (axis, "m") for axis in "xyz"}
_MIN_QUESTIONS = 8


def extract_answer(task: Task, reply: str, *, vectors: bool = False) -> Answer | Failure:
    """Read a response as `parse_response` does, but from among reasoning, tags and prose.

    >>> extract_answer(Task("DOA", Kind.DIRECTION, True), "I hear (30°, -5°) and (120°, 0°).")
    ((30.0, -5.0), (120.0, 0.0))
    """
    value: object
    try:
        if task.kind is Kind.TEXT:
            value = extract(reply, texts, lambda text: (*words(text), text == ""))
            if re.match(r"\s*[\[{]", value) and not isinstance(parse_response(task, value), str):
                return Failure.WRONG_FORM
        elif not isinstance(strict := parse_response(task, reply, vectors=vectors), Failure):
            return strict
        elif task.kind is Kind.RANGE:
            value = extract(reply, partial(numbers, unit="m"))
        else:
            size = 3 if vectors or task.kind is Kind.POSITION else 2
            if task.is_set:
                value = extract(reply, partial(_sets, size=size), _in_any_order)
            else:
                value = extract(reply, partial(_points, size=size))
    except NoAnswerError:
        return Failure.WRONG_FORM
    return parse_value(task, value, vectors=vectors)


def _in_any_order(points: list[list[float]]) -> str:
    return repr(sorted(points))


def _points(text: str, size: int) -> list[list[float]]:
    """Find "[30, -5]", "(30°, -5°)" and "azimuth 30, elevation -5"."""
    names, flat = _ANGLES if size == 2 else _AXES, " ".join(text.split())
    found = list(_POINTS[size].finditer(flat))
    bare = _POINTS[size].fullmatch(f"({flat})")
    points = [list(map(float, point.groups())) for point in ([bare] if bare else found)]
    # A name before a bracket, as in "(x, y, z) = (1, 2, 3)", owns no number.
    rest = "\n".join(_POINTS[size].sub("", " ".join(line.split())) for line in text.split("\n"))
    named = [(name, values) for name, values in named_numbers(rest, names) if values]
    for start in range(0, len(named), size):
        point = dict(named[start : start + size])
        if len(point) == size and all(len(values) == 1 for values in point.values()):
            points.append([point[name].pop() for name in names])
        elif not points or len(point) == size:
            raise NoAnswerError("a coordinate is lacking, or has two values")
    return points


def _sets(text: str, size: int) -> list[list[list[float]]]:
    """Each list of points is an answer, and so are the points outside all lists."""
    answers, loose = [], []
    for at, piece in enumerate(_LIST.split(text)):
        if at % 2:
            answers.append(_points(piece, size))
        else:
            loose.append(piece)
    choices = re.split(r"\bor\b", "\n".join(loose))
    return [points for points in (*answers, *(_points(c, size) for c in choices)) if points]


def is_wrapped(task: Task, reply: str, strict: Answer | Failure) -> bool:
    """Say whether a response failed, or has words that --extract would not count."""
    if not isinstance(strict, str):
        return isinstance(strict, Failure)
    if reply.isascii() and reply.strip() == f'"{strict}"':
        return False
    inner = extract_answer(task, reply)
    return not isinstance(inner, str) or words(inner) != words(strict.replace("\u2019", "'"))


def slips(task: Task, grades: Sequence[Grade]) -> Iterator[str]:
    """Yield a warning for each sign that a task's answers follow another convention."""
    if task.kind is Kind.TEXT:
        if curly := sum(bool(re.search(r"\w\u2019\w", str(grade.guess))) for grade in grades):
            yield (
                f"{curly:,} {task.id} answer(s) have curly apostrophes, which split words and "
                "raise the WER; write ' instead, or see the figure under --extract"
            )
        return
    pairs: list[tuple[Point, Point]] = []
    for grade in grades:
        guess, gold = grade.guess, grade.question.gold
        if isinstance(guess, tuple) and isinstance(gold, tuple):
            pairs += zip(guess, gold, strict=False)
    if task.kind is not Kind.DIRECTION:
        lengths = [(math.hypot(*guess), math.hypot(*gold)) for guess, gold in pairs]
        yield from wrong_unit(task.id, lengths, "metres", METRES)
    elif len({guess for guess, _ in pairs}) < _MIN_QUESTIONS:
        return
    elif all(abs(az) <= math.tau and abs(el) <= math.pi / 2 for (az, el), _ in pairs):
        yield f"every {task.id} angle is within 2 pi; if they are in radians, give them in degrees"
    elif not task.is_set:
        mirrored = fmean(angle_deg((-az, el), gold) for (az, el), gold in pairs)
        if 3 * mirrored < fmean(angle_deg(*pair) for pair in pairs):
            yield f"{task.id} azimuths fit far better with their sign changed; left is positive"
