"""Typed access to JSON from outside, whatever the case and underscores of its keys."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from .console import InputError
from .files import read_text

Name = TypeVar("Name", bound=str)


def fold(name: str) -> str:
    """Make `TAKE_TURN`, `TAKETURN` and `take-turn` one name."""
    return re.sub(r"[\s_-]", "", name.casefold())


def match_name(text: str, names: Iterable[Name]) -> Name | None:
    return next((name for name in names if fold(name) == fold(text)), None)


def _without_conflicts(pairs: list[tuple[str, object]]) -> dict[str, object]:
    values: dict[str, object] = {}
    for key, value in pairs:
        if values.setdefault(fold(key), value) is not value and values[fold(key)] != value:
            raise ValueError(f"the key {key[:60]!r} has two different values")
    return values


DECODER = json.JSONDecoder(object_pairs_hook=_without_conflicts, strict=False)


class Fields:
    """A JSON object from DECODER that knows where it came from. Null counts as absent."""

    def __init__(self, value: object, where: str) -> None:
        if not isinstance(value, dict):
            raise InputError(f"{where}: expected a JSON object, got {value!r:.60}")
        self._values: dict[str, object] = value
        self.where = where

    @classmethod
    def parse(cls, text: str, where: str) -> "Fields":
        try:
            return cls(DECODER.decode(text), where)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: is not valid JSON ({error})") from error

    def get(self, key: str) -> object:
        return self._values.get(fold(key))

    def wrong(self, key: str, expected: str) -> InputError:
        found = "it is missing" if self.get(key) is None else f"got {self.get(key)!r:.80}"
        return InputError(f"{self.where}: {key} must be {expected}; {found}")

    def optional_text(self, key: str) -> str | None:
        value = self.get(key)
        if value is None or isinstance(value, str):
            return value
        raise self.wrong(key, "text")

    def text(self, key: str) -> str:
        value = (self.optional_text(key) or "").strip()
        if not value:
            raise self.wrong(key, "text that is not empty")
        return value

    def choice(self, key: str, names: Iterable[Name]) -> Name:
        names = list(names)
        name = match_name(self.text(key), names)
        if name is None:
            raise self.wrong(key, "one of " + ", ".join(names))
        return name

    def number(self, key: str, limit: float, default: float | None = None) -> float:
        """A number from 0 to `limit`; required unless there is a default."""
        value = self.get(key)
        if value is None and default is not None:
            return default
        number = as_number(value, limit)
        if number is None:
            raise self.wrong(key, f"a number from 0 to {limit:g}")
        return number

    def child(self, key: str) -> "Fields":
        """A nested object; an absent one is empty."""
        value = self.get(key)
        return Fields({} if value is None else value, f"{self.where}: {key}")

    def children(self, key: str) -> list["Fields"]:
        value = self.get(key) or []
        if not isinstance(value, list):
            raise self.wrong(key, "a list")
        return [Fields(item, f"{self.where}: {key}[{i}]") for i, item in enumerate(value)]


def as_number(value: object, limit: float) -> float | None:
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]+(\.[0-9]+)?\s*", value):
        value = float(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= limit:
        return float(value)
    return None


def read_object(path: Path, max_bytes: int) -> Fields:
    return Fields.parse(read_text(path, max_bytes), str(path))


def read_rows(path: Path, max_bytes: int) -> Iterator[Fields]:
    # Not splitlines: JSON strings may hold U+2028 and its like.
    for number, line in enumerate(read_text(path, max_bytes).split("\n"), 1):
        if line.strip("\ufeff \t"):
            yield Fields.parse(line.lstrip("\ufeff"), f"{path}:{number}")
