"""Tables as a checker declares them, and their rows by field name.

No accessor raises, whatever a row holds.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from earmark_schemas.findings import Check

M = TypeVar("M", bound=BaseModel)
_MAX_MAGNITUDE = 1e15
_MAX_SHOWN = 60


def as_text(value: object) -> str | None:
    """Return a value as a key, the same whether CSV, JSON or Parquet held it.

    >>> as_text(7.0), as_text("7"), as_text(float("nan"))
    ('7', '7', None)
    """
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, dict | list | tuple | None) or value != value:
        return None
    return str(value) or None


def as_number(value: object) -> float | None:
    """Return a finite number of a usable size, or None."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value) if abs(value) < _MAX_MAGNITUDE else None
    return None


def as_numbers(value: object, count: int) -> list[float] | None:
    """Return a list of just `count` such numbers, or None."""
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
    """Return every text that a value holds, at any depth."""
    return {item for _, item in walk(value) if isinstance(item, str)}


def _shown(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return f"{'an object' if isinstance(value, dict) else 'a list'} of {len(value)}"
    return "nothing" if value is None else repr(value)[:_MAX_SHOWN]


class Form(NamedTuple):
    """What a field must hold, and how a message names that."""

    name: str
    accepts: Callable[[Any], object]


def one_of(*names: str) -> Form:
    """Return the form of a field with a fixed set of values."""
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
class Record:
    """One row by field name, and where it stands."""

    path: str
    line: int
    values: dict[str, Any]

    def get(self, name: str) -> Any:
        """A dot reaches into an object, or into each object of a list."""
        if name in self.values or "." not in name:
            return self.values.get(name)
        value: Any = self.values
        for step in name.split("."):
            value = vars(value) if isinstance(value, BaseModel) else value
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

    def expect(self, check: Check, passes: object, message: str) -> bool:
        """Like `Check.expect`, with the row's file and line."""
        return check.expect(passes, self.path, "" if passes else f"{self.place}: {message}")

    def expect_forms(self, check: Check, forms: Mapping[str, Form]) -> bool:
        """Return whether each field has its form. Each that has not is a finding."""
        wrong = [name for name, form in forms.items() if not form.accepts(self.get(name))]
        check.examined += len(forms) - len(wrong)
        for name in wrong:
            message = f"{name}: expected {forms[name].name}, got {_shown(self.get(name))}"
            self.expect(check, False, message)
        return not wrong


@dataclass
class Records:
    """The rows of one table, from one file or several."""

    path: str
    rows: list[Record] = field(default_factory=list)
    whole: bool = True
    """False if a file was absent or unreadable, so that a row may exist without being here."""

    def __add__(self, other: "Records") -> "Records":
        return Records(self.path, self.rows + other.rows, self.whole and other.whole)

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

    def expect_forms(self, check: Check, forms: Mapping[str, Form]) -> list[Record]:
        """Expect rows, and these forms in each. Return the rows that have them."""
        if self.whole:
            check.expect(self.rows, self.path, "has no rows")
        return [row for row in self.rows if row.expect_forms(check, forms)]


class Column(NamedTuple):
    """One field of a table."""

    table: "Table[Any]"
    name: str

    def __str__(self) -> str:
        return f"`{self.name}` in {self.table.path}"


@dataclass(frozen=True, eq=False)
class Table(Generic[M]):
    """A JSON Lines or Parquet file of a dataset, and the type of its rows in our releases."""

    path: str
    model: type[M]
    described: Mapping[str, Form] = field(default_factory=dict)
    """The fields that the source description names. Every row of every snapshot must have them."""
    respell: Callable[[Records], Records] = lambda records: records
    """Brings other people's spellings of those names and values to ours."""

    def fields(self, *names: str) -> tuple[Column, ...]:
        """Name fields for a rule's `needs`."""
        if unknown := [n for n in names if n.partition(".")[0] not in self.model.model_fields]:
            raise ValueError(f"{self.model.__name__} has no field {unknown[0]!r}")
        return tuple(Column(self, name) for name in names)

    def typed(self, record: Record) -> M:
        """Return somebody else's row in our type, with only the described fields."""
        known = self.described.keys() & record.values.keys()
        return self.model.model_construct(**{name: record.values[name] for name in known})
