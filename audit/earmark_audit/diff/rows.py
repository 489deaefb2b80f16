"""How two versions of a table differ, row by row."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from earmark_audit.diff.values import Change, canonical, changed_values, describe_values
from earmark_manifests.json_files import read_json_lines
from earmark_manifests.tables import read_csv, stream_parquet
from earmark_schemas.errors import InputError, first_few

TABLE_SUFFIXES = (".jsonl", ".parquet", ".csv")
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class RowChanges:
    id_column: str | None
    """None where no column names the rows; they are then compared whole, and named by number."""
    added: list[str]
    removed: list[str]
    changed: dict[str, dict[str, Change]]
    """By id, then by field."""
    reordered: bool

    def summary(self) -> str:
        kinds = {"added": self.added, "removed": self.removed, "changed": self.changed}
        counts = [f"{len(rows):,} {kind}" for kind, rows in kinds.items() if rows]
        if not counts:
            return "equal rows, in another order" if self.reordered else "equal rows, other bytes"
        return f"rows{f' by {self.id_column}' * bool(self.id_column)}: {', '.join(counts)}"

    def examples(self) -> Iterator[str]:
        for kind, names in (("added", self.added), ("removed", self.removed)):
            yield from [f"{kind} {first_few(names)}"] * bool(names)
        for name, fields in islice(self.changed.items(), _ROWS_SHOWN):
            yield f"{name}: {describe_values(fields)}"


@dataclass(frozen=True)
class Table:
    """Rows are held as text, which takes a fraction of the memory."""

    rows: Sequence[str]
    ids: Mapping[str, Sequence[str]]
    """The columns that could name the rows, the likeliest first."""

    def by(self, column: str) -> dict[str, str]:
        return dict(zip(self.ids.get(column, ()), self.rows, strict=True))

    def mismatch(self, row: Mapping[str, Any]) -> str | None:
        """Say how a row differs from its namesake here, or return None if the table holds it."""
        if canonical(row) in self._held:
            return None
        column = id_columns(row)[0]
        name, names = str(row[column]), self.ids.get(column, ())
        if name not in names:
            return f"{name} is not there, or not just once"
        changes = changed_values(json.loads(self.rows[names.index(name)]), row)
        return f"{name}: {describe_values(dict(changes))}"

    @cached_property
    def _held(self) -> frozenset[str]:
        return frozenset(self.rows)


def read_table(path: Path) -> Table:
    rows: list[str] = []
    ids: dict[str, list[str]] = {}
    for record in _records(path):
        fields = record if isinstance(record, dict) else {}
        if not rows:
            ids = {column: [] for column in id_columns(fields)}
        rows.append(canonical(record))
        for column, values in ids.items():
            values.append(str(fields.get(column)))
    return Table(rows, {column: got for column, got in ids.items() if len(set(got)) == len(rows)})


def id_columns(row: Mapping[str, Any]) -> list[str]:
    """A table's own id comes before those that it refers to; any other text is a last resort."""
    named = [c for c in row if c.lower() in ("id", "path") or c.lower().endswith(("_id", "_key"))]
    return sorted(named, key=lambda c: c.lower() != "id") or [
        column for column in list(row)[:1] if isinstance(row[column], str)
    ]


def compare_tables(old_file: Path, new_file: Path) -> RowChanges:
    old, new = read_table(old_file), read_table(new_file)
    filled = [table for table in (old, new) if table.rows]
    column = next((c for c in old.ids or new.ids if all(c in t.ids for t in filled)), None)
    if column is None:
        added, removed = _lacking(new.rows, old.rows), _lacking(old.rows, new.rows)
        return RowChanges(None, added, removed, {}, not added + removed and old.rows != new.rows)
    before, after = old.by(column), new.by(column)
    return RowChanges(
        column,
        added=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        changed={
            name: dict(changed_values(json.loads(row), json.loads(after[name])))
            for name, row in before.items()
            if after.get(name, row) != row
        },
        reordered=[n for n in before if n in after] != [n for n in after if n in before],
    )


def _lacking(rows: Sequence[str], others: Sequence[str]) -> list[str]:
    spare = Counter(others)
    numbers = []
    for number, row in enumerate(rows, 1):
        spare[row] -= 1
        numbers += [f"row {number}"] * (spare[row] < 0)
    return numbers


def _records(path: Path) -> Iterator[Any]:
    match path.suffix.lower():
        case ".parquet":
            yield from stream_parquet(path)
        case ".jsonl":
            yield from (value for _, value in read_json_lines(path))
        case _:
            header, *rows = [row for row in read_csv(path) if row] or [[]]
            if len(set(header)) < len(header) or any(len(row) != len(header) for row in rows):
                raise InputError("its cells do not line up under one name each", path)
            yield from (dict(zip(header, row, strict=True)) for row in rows)
