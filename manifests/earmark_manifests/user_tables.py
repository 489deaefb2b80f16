"""Tables as people save them: CSV with any usual delimiter, JSON Lines, or a JSON array."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests.json_files import read_json, read_json_lines
from earmark_manifests.text import read_text
from earmark_schemas.errors import InputError, first_few

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
MAX_BYTES = 256 << 20
MAX_TITLE_ROWS = 20
_DELIMITERS = ",;\t|"

Columns = Mapping[str, Sequence[str]]
"""For each column that is wanted, the names that it may have, the preferred one first."""


@dataclass(frozen=True)
class TableRow:
    path: Path
    line: int
    """In a JSON array, the place of the record."""
    cells: Mapping[str, str]

    def error(self, message: str) -> InputError:
        return InputError(message, self.path, self.line)

    def number(self, column: str) -> float:
        """A decimal comma is read as one, unless it could also group thousands."""
        text = self.cells[column]
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} is {text}, which has two readings; use a decimal point")
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
            raise self.error(f"{column} is {text[:40]!r}; write a plain number, such as 1.25")
        return float(text.replace(",", "."))


def read_table(path: Path, columns: Columns) -> list[TableRow]:
    """Return the wanted columns of every row, as text. None of them may be empty."""
    start = read_text(path, MAX_BYTES).lstrip()[:1]
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or start == "{"
    rows = list(_json_rows(path, columns, start == "[") if is_json else _csv_rows(path, columns))
    if not rows:
        raise InputError("has no rows; add some below the header", path)
    for row in rows:
        if empty := [column for column, cell in row.cells.items() if not cell]:
            raise row.error(f"{empty[0]} is empty; fill it in, or remove the row")
    return rows


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_columns(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """Return the place of each wanted column that is among the names, whatever their case."""
    keys = [_key(name) for name in names]
    found = {}
    for column, aliases in columns.items():
        if places := [keys.index(key) for key in map(_key, aliases) if key in keys]:
            found[column] = places[0]
    return found


def missing_columns(found: Mapping[str, int], columns: Columns) -> str:
    absent = [column for column in columns if column not in found]
    return "; ".join(f"no column for {c} (name it {' or '.join(columns[c][:3])})" for c in absent)


def _places(names: Sequence[str], columns: Columns, path: Path, line: int) -> dict[str, int]:
    found = find_columns(names, columns)
    if missing := missing_columns(found, columns):
        raise InputError(f"{missing}; it has {first_few(map(repr, names), 8)}", path, line)
    keys = [_key(name) for name in names]
    if twice := [names[place] for place in found.values() if keys.count(keys[place]) > 1]:
        raise InputError(f"two columns are named {twice[0]!r}; remove one", path, line)
    return found


def _json_rows(path: Path, columns: Columns, is_array: bool) -> Iterator[TableRow]:
    for line, record in enumerate(read_json(path), 1) if is_array else read_json_lines(path):
        if not isinstance(record, dict):
            raise InputError(f"expected an object with {', '.join(columns)}", path, line)
        values, cells = list(record.values()), {}
        for column, place in _places(list(record), columns, path, line).items():
            if isinstance(values[place], bool | list | dict):
                raise InputError(f"{column} must be text or a number", path, line)
            cells[column] = "" if values[place] is None else str(values[place]).strip()
        yield TableRow(path, line, cells)


def _csv_rows(path: Path, columns: Columns) -> Iterator[TableRow]:
    lines = io.StringIO(read_text(path, MAX_BYTES)).readlines()
    # The header is the line that names most of the wanted columns; titles may come before it.
    trials = [
        (at, delimiter, next(csv.reader([line[:10_000]], delimiter=delimiter), []))
        for at, line in enumerate(lines[: MAX_TITLE_ROWS + 1])
        for delimiter in _DELIMITERS
    ]
    if not trials:
        return
    at, delimiter, header = max(trials, key=lambda trial: len(find_columns(trial[2], columns)))
    places = _places(header, columns, path, at + 1)
    width = max(place for place, name in enumerate(header) if name.strip()) + 1
    reader = csv.reader(lines[at + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = at + 2
    try:
        for record in reader:
            cells = [cell.strip() for cell in record] + [""] * width
            if any(cells[width:]):
                message = f"has more cells than the header; quote any text that holds {delimiter!r}"
                raise InputError(message, path, line)
            if any(cells) and find_columns(cells, columns) != places:
                yield TableRow(path, line, {column: cells[p] for column, p in places.items()})
            line = at + 2 + reader.line_num
    except csv.Error as error:
        message = f"is not valid CSV ({error}); quote the cell, and double the quotes inside it"
        raise InputError(message, path, line) from error
