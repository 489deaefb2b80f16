"""The eight tasks, and what kind of answer each takes."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from .console import InputError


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
