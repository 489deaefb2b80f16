"""Compare one answer with its gold."""

import math
from typing import NamedTuple

from .answers import Answer, Failure
from .geometry import Point, angle_deg, match
from .questions import Question
from .tasks import Kind
from .words import word_errors, words


class Grade(NamedTuple):
    question: Question
    failure: Failure | None
    guess: Answer
    """The text, or the point matched to each target; empty after a failure."""
    errors: tuple[float, ...]
    """Degrees or metres for each target, infinite after a failure. For text, the word errors."""
    reference_words: int = 0

    @property
    def status(self) -> str:
        return self.failure.value if self.failure else "answered"


def grade(question: Question, answer: Answer | Failure) -> Grade:
    if isinstance(question.gold, str):
        return _grade_text(question, question.gold, answer)
    return _grade_points(question, question.gold, answer)


def _grade_text(question: Question, gold: str, answer: Answer | Failure) -> Grade:
    reference = words(gold)
    if isinstance(answer, str):
        errors = word_errors(reference, words(answer))
        return Grade(question, None, answer, (errors,), len(reference))
    failure = answer if isinstance(answer, Failure) else Failure.WRONG_FORM
    return Grade(question, failure, "", (len(reference),), len(reference))


def _grade_points(question: Question, gold: tuple[Point, ...], answer: Answer | Failure) -> Grade:
    # The prompt gives the count. Were spare points allowed, a spray of them would hit every target.
    if not isinstance(answer, tuple) or len(answer) != len(gold):
        failure = answer if isinstance(answer, Failure) else Failure.WRONG_COUNT
        return Grade(question, failure, (), (math.inf,) * len(gold))
    error = angle_deg if question.task.kind is Kind.DIRECTION else math.dist
    guesses, errors = zip(*match(gold, answer, error), strict=True)
    return Grade(question, None, guesses, errors)
