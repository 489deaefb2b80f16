"""What a page is made of. Recipes give these, and only the templates write markup."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from earmark_schemas.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Media:
    mime_type: str
    data: bytes

    @property
    def uri(self) -> str:
        return f"data:{self.mime_type};base64,{b64encode(self.data).decode()}"


@dataclass(frozen=True)
class Picture:
    media: Media
    size_px: tuple[int, int]
    title: str
    alt: str
    caption: str = ""


@dataclass(frozen=True)
class Sound:
    media: Media
    caption: str


@dataclass(frozen=True)
class Gap:
    """Stands where something could not be shown."""

    what: str
    reason: str


@dataclass(frozen=True)
class Passage:
    label: str
    spans: Sequence[tuple[str, bool]]
    """Pieces of text, each with whether it is highlighted."""


@dataclass(frozen=True)
class Question:
    task: str
    text: str
    answer: str


@dataclass(frozen=True)
class Item:
    title: str
    identifier: str
    pictures: Sequence[Picture | Gap]
    facts: Sequence[tuple[str, str]] = ()
    sound: Sound | Gap | None = None
    passages: Sequence[Passage] = ()
    questions: Sequence[Question] = ()
    steps: Sequence[Picture] = ()
    narrow: bool = False
    """Whether it has so little text that several fit side by side."""


def attempt(what: str, make: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Gap:
    """A faulty release still gets its page, with a gap for each part that the fault spoils."""
    try:
        return make(*args, **kwargs)
    except InputError as error:
        return Gap(what, str(error))
    except (LookupError, ValueError, ArithmeticError) as error:
        # Well-formed rows can still name what is not there, or hold values that no axis can.
        return Gap(what, f"the rows do not fit together ({type(error).__name__}: {error})")
