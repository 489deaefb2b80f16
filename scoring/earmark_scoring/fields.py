"""Typed access to rows from outside, whatever the case and underscores of their keys."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from earmark_manifests import readers
from earmark_schemas.errors import InputError

Name = TypeVar("Name", bound=str)


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """Make the spellings of a name one.

    >>> fold("TAKE_TURN"), fold("take-turn")
    ('taketurn', 'taketurn')
    """
    return re.sub(r"[\s_-]", "", name.casefold())


# A transcript may hold a raw line break.
DECODER = json.JSONDecoder(object_pairs_hook=readers.DECODER.object_pairs_hook, strict=False)


class Fields:
    """A row or JSON object that knows where it came from. Null counts as absent."""

    def __init__(self, value: object, where: str, line: int = 0) -> None:
        if not isinstance(value, dict):
            raise InputError(f"{where}: expected a JSON object, got {value!r:.60}")
        self.values: dict[str, Any] = value
        self.where, self.line = where, line
        self._folded = dict(zip(map(fold, value), value.values(), strict=True))

    @classmethod
    def parse(cls, text: str, where: str) -> "Fields":
        """Read one JSON object."""
        try:
            return cls(DECODER.decode(text), where)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: is not valid JSON ({error})") from error

    def __contains__(self, key: str) -> bool:
        return fold(key) in self._folded

    def get(self, key: str) -> object:
        """Any value, or None."""
        value = self._folded.get(fold(key))
        if len(self._folded) < len(self.values) and any(
            fold(name) == fold(key) and other != value for name, other in self.values.items()
        ):
            raise self.error(f"the key {key} has two different values; keep one")
        return value

    def error(self, message: str) -> InputError:
        """Return an error that names this row."""
        return InputError(f"{self.where}: {message}")

    def wrong(self, key: str, expected: str) -> InputError:
        """Return an error that says what a field should be, and what it is."""
        found = "it is missing" if self.get(key) is None else f"got {self.get(key)!r:.80}"
        return self.error(f"{key} must be {expected}; {found}")

    def optional_text(self, key: str) -> str | None:
        """Text as it stands, or None."""
        value = self.get(key)
        if value is None or isinstance(value, str):
            return value
        raise self.wrong(key, "text")

    def text(self, key: str) -> str:
        """Text that is not empty, without the spaces around it."""
        value = (self.optional_text(key) or "").strip()
        if not value:
            raise self.wrong(key, "text that is not empty")
        return sys.intern(value)  # ids recur in thousands of rows

    def choice(self, key: str, names: Iterable[Name]) -> Name:
        """One of `names`, in any spelling."""
        names = list(names)
        name = next((name for name in names if fold(name) == fold(self.text(key))), None)
        if name is None:
            raise self.wrong(key, "one of " + ", ".join(names))
        return name

    def number(self, key: str, limit: float | None = None, default: float | None = None) -> float:
        """A number, from 0 to `limit` if there is one; required unless there is a default."""
        value = self.get(key)
        if value is None and default is not None:
            return default
        number = as_number(value, limit)
        if number is None:
            raise self.wrong(key, "a number" if limit is None else f"a number from 0 to {limit:g}")
        return number

    def child(self, key: str) -> "Fields":
        """A nested object; an absent one is empty."""
        value = self.get(key)
        return Fields({} if value is None else value, f"{self.where}: {key}")

    def list_of(self, key: str, kind: type) -> list[Any]:
        """A list whose items are all of one type."""
        value = self.get(key)
        if not isinstance(value, list) or not {kind}.issuperset(map(type, value)):
            raise self.wrong(key, f"a list of {kind.__name__}")
        return value

    def children(self, key: str) -> list["Fields"]:
        """A list of nested objects; an absent one is empty."""
        value = self.list_of(key, dict) if self.get(key) else []
        return [Fields(item, f"{self.where}: {key}[{i}]") for i, item in enumerate(value)]


def as_number(value: object, limit: float | None) -> float | None:
    """Return a number, which may be in quotes, or None if it is not within the limit."""
    low, high = (-1e100, 1e100) if limit is None else (0, limit)
    if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]+(\.[0-9]+)?\s*", value):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high:
        return float(value)
    return None


def read_object(path: Path, max_bytes: int) -> Fields:
    """Read a file that holds one JSON object."""
    return Fields.parse(readers.read_text(path, max_bytes), str(path))


def read_rows(path: Path, max_bytes: int | None = readers.MAX_BYTES) -> Iterator[Fields]:
    """Read JSON Lines or a JSON array. With no limit, the file may be a pipe."""
    for line, values in readers.read_json_rows(path, DECODER, max_bytes):
        yield Fields(values, f"{path}:{line}", line)
