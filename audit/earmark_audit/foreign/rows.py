"""Rows whose form we know only in part. No accessor raises, whatever a row holds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from earmark_schemas.findings import Check

_MAX_MAGNITUDE = 1e15
_MAX_SHOWN = 60


def as_text(value: object) -> str | None:
    """Return a value as a key, the same whether CSV, JSON or Parquet held it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, dict | list | tuple | None) or value != value:
        return None
    return str(value) or None


def as_number(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value) if abs(value) < _MAX_MAGNITUDE else None
    return None


def as_numbers(value: object, count: int) -> list[float] | None:
    if not isinstance(value, list) or len(value) != count:
        return None
    numbers = [number for item in value if (number := as_number(item)) is not None]
    return numbers if len(numbers) == count else None


def walk(value: object) -> Iterator[tuple[str, Any]]:
    """Yield every nested value with the key that it lies under."""
    pending: list[tuple[str, object]] = [("", value)]
    while pending:
        key, value = pending.pop()
        yield key, value
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += ((key, item) for item in value)


def strings(value: object) -> set[str]:
    return {item for _, item in walk(value) if isinstance(item, str)}


def shown(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return f"{'an object' if isinstance(value, dict) else 'a list'} of {len(value)}"
    return "nothing" if value is None else repr(value)[:_MAX_SHOWN]


class Form(NamedTuple):
    name: str
    holds: Callable[[Any], object]


def one_of(*names: str) -> Form:
    return Form(f"one of {', '.join(names)}", lambda value: value in names)


def _is_filled(value: object) -> object:
    if isinstance(value, list):
        return value and all(item is not None for item in value)
    return value if isinstance(value, dict) else as_text(value)


ID = Form("an id", as_text)
TEXT = Form("text", lambda value: isinstance(value, str) and value.strip())
NUMBER = Form("a finite number", lambda value: as_number(value) is not None)
INDEX = Form("a whole number from 0", lambda value: type(value) is int and value >= 0)
FILLED = Form("a value", _is_filled)


@dataclass(frozen=True, slots=True)
class Row:
    path: str
    line: int
    values: dict[str, Any]

    def get(self, name: str) -> Any:
        """A dot reaches into an object, or into each object of a list."""
        if name in self.values or "." not in name:
            return self.values.get(name)
        value: Any = self.values
        for step in name.split("."):
            if isinstance(value, list):
                value = [item.get(step) if isinstance(item, dict) else None for item in value]
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return value

    def text(self, name: str) -> str | None:
        return as_text(self.get(name))

    def texts(self, name: str) -> list[str]:
        """Return a field's one value, or each of a list."""
        value = self.get(name)
        return [
            t for item in (value if isinstance(value, list) else [value]) if (t := as_text(item))
        ]

    @property
    def place(self) -> str:
        return f"{'row' if self.path.endswith('.parquet') else 'line'} {self.line}"

    def expect(self, check: Check, holds: object, message: str) -> bool:
        return check.expect(holds, self.path, "" if holds else f"{self.place}: {message}")

    def expect_forms(self, check: Check, forms: Mapping[str, Form]) -> None:
        for name, form in forms.items():
            value = self.get(name)
            if form.holds(value):
                check.examined += 1
            else:
                self.expect(check, False, f"{name}: expected {form.name}, got {shown(value)}")


@dataclass
class Table:
    path: str
    rows: list[Row] = field(default_factory=list)
    whole: bool = True
    """False if a file was absent or unreadable, so that a row may exist without being here."""

    def __add__(self, other: "Table") -> "Table":
        return Table(self.path, self.rows + other.rows, self.whole and other.whole)

    def has(self, name: str) -> bool:
        return any(row.get(name) is not None for row in self.rows)

    def offers(self, check: Check, *names: str) -> bool:
        """Return whether `check` can use these fields, and skip it if it cannot."""
        absent = [name for name in names if self.rows and not self.has(name)]
        if not self.whole:
            check.skip(f"{self.path} could not be read in full")
        elif absent:
            check.skip(f"{self.path} has no {absent[0]}, and no other field is named for that")
        return self.whole and not absent

    def keys(self, name: str) -> set[str]:
        return {text for row in self.rows for text in row.texts(name)}

    def expect_forms(self, check: Check, forms: Mapping[str, Form]) -> None:
        if self.whole:
            check.expect(self.rows, self.path, "has no rows")
        for row in self.rows:
            row.expect_forms(check, forms)

    def expect_forms_in_use(self, check: Check, forms: Mapping[str, Form]) -> None:
        """For fields that a description names, without saying that this table has them."""
        self.expect_forms(check, {name: form for name, form in forms.items() if self.has(name)})
