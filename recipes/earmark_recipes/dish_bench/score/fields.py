"""Typed access to the rows of a release, which is untrusted data."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .console import InputError
from .rows import read_rows


class Row:
    __slots__ = ("_line", "_path", "_values")

    def __init__(self, path: Path, line: int, values: dict[str, Any]) -> None:
        self._path, self._line, self._values = path, line, values

    def error(self, message: str) -> InputError:
        return InputError(f"{self._path}:{self._line}: {message}")

    def get(self, key: str) -> object:
        return self._values.get(key)

    def text(self, key: str) -> str:
        value = self._values.get(key)
        if not isinstance(value, str) or not value:
            raise self.error(f"expected text in {key}")
        return sys.intern(value)  # ids recur in thousands of rows

    def integer(self, key: str, low: int, high: int) -> int:
        value = self._values.get(key)
        if type(value) is not int or not low <= value <= high:
            raise self.error(f"expected a whole number from {low} to {high} in {key}")
        return value

    def items(self, key: str, kind: type) -> list[Any]:
        value = self._values.get(key)
        if not isinstance(value, list) or not {kind}.issuperset(map(type, value)):
            raise self.error(f"expected a list of {kind.__name__} in {key}")
        return value

    def row(self, key: str) -> "Row":
        value = self._values.get(key)
        if not isinstance(value, dict):
            raise self.error(f"expected an object in {key}")
        return Row(self._path, self._line, value)

    def rows(self, key: str) -> list["Row"]:
        return [Row(self._path, self._line, values) for values in self.items(key, dict)]


def read_table(path: Path) -> Iterator[Row]:
    if path.exists() and not path.is_file():  # a pipe would block for ever
        raise InputError(f"{path}: is not a file")
    return (Row(path, line, values) for line, values in read_rows(path))
