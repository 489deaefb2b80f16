"""Text, JSON and tables as people save them. Every fault is named by its file and line.

The scorers that ship in a release carry a copy of this file, so it needs only Python 3.10 and the
standard library. docs/formats.md has the rules that it follows.
"""

import csv
import gzip
import io
import json
import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

from earmark_schemas.errors import InputError, first_few

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
LFS_POINTER_START = b"version https://git-lfs"
MAX_BYTES = 1 << 30
MAX_JSON_BYTES = 64 << 20
MAX_ROWS = 5_000_000
MAX_TITLE_LINES = 50
BATCH_ROWS = 250
"""Rows of Parquet held as Python objects, which take several times the room of Arrow's."""

Columns = Mapping[str, Sequence[str]]
"""For each column that is wanted, the names that it may have, the preferred one first."""
_Lines = Iterator[tuple[int, str]]
_OnError = Callable[[InputError], object]

_OTHER_FORMATS = {
    LFS_POINTER_START: "is a Git LFS pointer, not the file; run `git lfs pull`",
    b"\x1f\x8b": "is compressed; unpack it, or end its name with .gz",
    b"PK\x03\x04": "is a ZIP archive or a spreadsheet; save the rows as CSV or JSON Lines",
    b"PAR1\x15": "is Parquet, not text; save the rows as CSV or JSON Lines",
}
_NOT_UTF8 = "is not UTF-8 text; save it as UTF-8"
_UNDECODED = re.compile("[\udc80-\udcff]")
_THOUSANDS = r"[+\u2212-]?[1-9]\d{0,2},\d{3}"
_DECIMAL_COMMA = re.compile(rf"(?!{_THOUSANDS}$)[+\u2212-]?\d*,\d+([eE][+-]?\d+)?")
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a]*")  # DOS tools end a file with Ctrl-Z
_DELIMITERS = ",\t;|"
_OFTEN_UNQUOTED = "\t|"


def _raise(error: InputError) -> None:
    raise error


# Text


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """Return a file's text with "\\n" line ends and no byte order mark."""
    return "".join(line for _, line in _lines(path, max_bytes))


def read_lines(path: Path, max_bytes: int = MAX_BYTES) -> _Lines:
    """Yield the number and text of each line that is not blank, holding one at a time."""
    return ((n, line.removesuffix("\n")) for n, line in _lines(path, max_bytes) if line.strip())


@contextmanager
def open_bytes(path: Path, max_bytes: int | None = MAX_BYTES) -> Iterator[io.BufferedReader]:
    """Open a regular file within a size limit. With no limit, a pipe is accepted too."""
    try:
        if not path.exists():
            raise InputError("no such file", path)
        if path.is_dir() or (max_bytes and not path.is_file()):
            raise InputError("is not a file", path)
        if max_bytes and path.stat().st_size > max_bytes:
            raise InputError(f"is larger than the limit of {max_bytes:,} bytes", path)
        with path.open("rb") as file:
            if file.peek().startswith(LFS_POINTER_START):
                raise InputError(_OTHER_FORMATS[LFS_POINTER_START], path)
            yield file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"is not whole gzip ({error}); download it again", path) from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror or error})", path) from error


def _lines(path: Path, max_bytes: int | None) -> _Lines:
    return _only_text(_escaped_lines(path, max_bytes), path)


def _only_text(lines: _Lines, path: Path) -> _Lines:
    return ((number, _require_text(line, path, number)) for number, line in lines)


def _require_text(text: str, path: Path, line: int) -> str:
    if not text.isascii() and _UNDECODED.search(text):
        raise InputError(_NOT_UTF8, path, line)
    return text


def _escaped_lines(path: Path, max_bytes: int | None) -> _Lines:
    with open_bytes(path, max_bytes) as raw:
        file = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
        start = file.peek(32)
        for mark, fault in _OTHER_FORMATS.items():
            if start.startswith(mark):
                raise InputError(fault, path)
        # Counted again here, since gzip and pipes do not tell their size.
        number, left, limit = 0, max_bytes or math.inf, max_bytes or MAX_BYTES
        try:
            with io.TextIOWrapper(file, json.detect_encoding(start), "surrogateescape") as text:
                while line := text.readline(limit + 1):
                    number, left = number + 1, left - len(line)
                    if left < 0 or len(line) > limit:
                        raise InputError(f"is larger than the limit of {limit:,} bytes", path)
                    if "\0" in line:
                        raise InputError(_NOT_UTF8, path, number)
                    yield number, line.removeprefix("\ufeff")  # joined files have several marks
        except UnicodeError as error:
            raise InputError(_NOT_UTF8, path) from error


# JSON


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Libraries disagree on which of two equal keys counts, so neither value can be trusted."""
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if repr(value) != repr(record[key]):
                raise ValueError(f"an object has the same key twice, {key[:60]!r}; keep one")
    return record


DECODER = json.JSONDecoder(object_pairs_hook=_without_conflicts)


def parse_json(text: str, path: Path, line: int = 1, decoder: json.JSONDecoder = DECODER) -> Any:
    """Parse one JSON value, which starts on `line` of `path`."""
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError) as error:
        raise _json_error(error, path, line + getattr(error, "lineno", 1) - 1) from error


def read_json(path: Path, max_bytes: int = MAX_JSON_BYTES) -> Any:
    """Return the one value that a JSON file holds."""
    return parse_json(read_text(path, max_bytes), path)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value, from a file that must be JSON Lines."""
    return ((number, parse_json(line, path, number)) for number, line in read_lines(path))


def read_json_rows(
    path: Path, decoder: json.JSONDecoder = DECODER, max_bytes: int | None = MAX_BYTES
) -> Iterator[tuple[int, Any]]:
    """Yield the line and value of each row: JSON Lines, indented objects, or an array.

    An array is read whole, and its rows are numbered by their place in it.
    """
    return _json_rows(_lines(path, max_bytes), path, decoder, _raise)


def _json_rows(
    lines: _Lines, path: Path, decoder: json.JSONDecoder, on_error: _OnError
) -> Iterator[tuple[int, Any]]:
    items = 0
    for line, text in lines:
        counted = end = 0
        while (gap := _BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
            line, counted = line + text.count("\n", counted, start), start
            try:
                value, end = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                at = getattr(error, "pos", start)
                # The value may go on below. Doubling the text keeps the work on it linear.
                if isinstance(error, json.JSONDecodeError) and text.find("\n", at) < 0:
                    more = [rest for _, rest in islice(lines, text.count("\n", start) + 1)]
                    if more:
                        text, counted, end = text[start:] + "".join(more), 0, 0
                        continue
                if text[start] == "[":
                    raise _json_error(error, path, line + text.count("\n", start, at)) from error
                on_error(_json_error(error, path, line))
                end = text.find("\n", start) + 1 or len(text)
                continue
            if type(value) is list:
                yield from enumerate(value, items + 1)
                items += len(value)
            else:
                yield line, value


def _json_error(error: Exception, path: Path, line: int) -> InputError:
    if isinstance(error, RecursionError):
        return InputError("is nested too deeply to be a record", path, line)
    if isinstance(error, json.JSONDecodeError):
        hint = "is it cut short, or not written by a JSON library?"
        return InputError(f"is not valid JSON: {error.msg.removesuffix(' at')}; {hint}", path, line)
    return InputError(f"is not valid JSON: {error}", path, line)


# Tables


@dataclass(slots=True)
class Row:
    """One row of a table. A cell of a CSV is text; JSON and Parquet keep their types."""

    path: Path
    line: int
    """In Parquet or a JSON array, the place of the row."""
    cells: dict[str, Any]
    has_decimal_commas: Callable[[str], bool] = field(
        default=lambda column: False, compare=False, repr=False
    )

    def error(self, message: str) -> InputError:
        """Return an error that names this row."""
        return InputError(message, self.path, self.line)

    def text(self, column: str) -> str:
        """Return a cell that holds text or a number, and is not empty."""
        if column not in self.cells:
            raise self.error(f"has no {column}; it has {first_few(map(repr, self.cells), 8)}")
        value = self.cells[column]
        if isinstance(value, bool | list | dict):
            raise self.error(f"{column} must be text or a number")
        if value is None or not (text := str(value).strip()):
            raise self.error(f"{column} is empty; fill it in, or remove the row")
        return text

    def number(self, column: str) -> float:
        """Return a cell as `parse_number` reads it."""
        try:
            return parse_number(self.text(column), partial(self.has_decimal_commas, column))
        except ValueError as error:
            raise self.error(f"{column} is {error}") from None


def parse_number(text: str, is_decimal: Callable[[], bool] = lambda: False) -> float:
    """Return a finite number, or raise ValueError.

    A comma is a decimal mark, but where it could also group thousands, `is_decimal` must say so.

    >>> parse_number("1,25"), parse_number("1,250", lambda: True)
    (1.25, 1.25)
    """
    text = text.strip().replace("\u2212", "-")
    if re.fullmatch(_THOUSANDS, text) and not is_decimal():
        raise ValueError(f"{text}, which has two readings; use a decimal point")
    is_plain = re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", text)
    if not is_plain or not math.isfinite(number := float(text.replace(",", "."))):
        raise ValueError(f"{text[:40]!r}; write a plain number, such as 1.25")
    return number


def read_table(
    path: Path,
    columns: Columns | None = None,
    *,
    optional: Collection[str] = (),
    header: Sequence[str] | None = None,
    delimiter: str | None = None,
    quoted: bool = True,
    on_error: _OnError = _raise,
    max_bytes: int | None = MAX_BYTES,
) -> Iterator[Row]:
    """Yield the rows of CSV, TSV, JSON Lines, a JSON array, any of those as .gz, or Parquet.

    With `columns`, a row has just those, under their own names; all but the `optional` ones must
    be there. Without, it has every named column. `header` names the columns of a file that has no
    header. With `quoted=False`, a quotation mark is text like any other. `on_error` is handed the
    fault of each bad row, and reading goes on; a fault of the whole file is raised.
    """
    selection = _Selection(path, columns, optional, on_error)
    if path.suffix.lower() == ".parquet":
        yield from selection.of_objects(enumerate(read_parquet(path), 1))
        return
    lines = dropwhile(lambda line: not line[1].strip(), _escaped_lines(path, max_bytes))
    if not (first := list(islice(lines, MAX_TITLE_LINES + 1))):
        return
    is_json = path.name.lower().removesuffix(".gz").endswith(JSON_SUFFIXES)
    if not header and (is_json or re.match(r"\s*(\{|\[\s*(\{|$))", first[0][1])):
        text = _only_text(chain(first, lines), path)
        yield from selection.of_objects(_json_rows(text, path, DECODER, on_error))
        return
    again = partial(read_table, path, columns, optional=optional, header=header, quoted=quoted)
    line, delimiter = first[0][0], delimiter or ("," if header else _DELIMITERS)
    if not header:
        at, delimiter, header = _find_header(first, columns, delimiter)
        line, first = first[at][0], first[at + 1 :]
    records = _split_lines(chain(first, lines), path, delimiter, len(header), quoted, on_error)

    @cache
    def has_decimal_commas(column: str) -> bool:
        if delimiter == ";":  # spreadsheets write these where the comma is the decimal mark
            return True
        rows = again(delimiter=delimiter, on_error=lambda error: None)
        return any(_DECIMAL_COMMA.fullmatch(row.cells[column]) for row in rows)

    for number, cells in selection.of_cells(records, header, line, delimiter):
        _require_text("".join(cells.values()), path, number)
        yield Row(path, number, cells, has_decimal_commas)


def find_columns(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """Return the place of each wanted column that is among the names, whatever their case.

    >>> find_columns(["File", "Speaker ID"], {"speaker": ["speaker_id"], "text": ["text"]})
    {'speaker': 1}
    """
    keys = [_key(name) for name in names]
    found = {}
    for column, aliases in columns.items():
        if places := [keys.index(key) for key in map(_key, aliases) if key in keys]:
            found[column] = places[0]
    return found


def missing_columns(found: Collection[str], columns: Columns) -> str:
    """Say which wanted columns were not found, or return the empty string."""
    absent = [column for column in columns if column not in found]
    return "; ".join(f"no column for {c} (name it {' or '.join(columns[c][:3])})" for c in absent)


def _spelling(name: str) -> str:
    return _key(name) or name


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class _Selection:
    """Makes rows with the wanted columns."""

    path: Path
    columns: Columns | None
    optional: Collection[str]
    on_error: _OnError

    def of_objects(self, values: Iterator[tuple[int, Any]]) -> Iterator[Row]:
        names: list[str] | None = None
        for line, record in values:
            try:
                if not isinstance(record, dict):
                    raise InputError("is not a JSON object; write one a row", self.path, line)
                if self.columns:
                    if list(record) != names:
                        places, names = self._places(list(record), line), list(record)
                    record = {column: record[names[at]] for column, at in places.items()}
            except InputError as error:
                self.on_error(error)
            else:
                yield Row(self.path, line, record)

    def of_cells(
        self,
        records: Iterator[tuple[int, list[str]]],
        header: Sequence[str],
        header_line: int,
        delimiter: str,
    ) -> Iterator[tuple[int, dict[str, str]]]:
        places = self._places(header, header_line)
        _require_text("".join(places), self.path, header_line)
        width = max((at for at, name in enumerate(header, 1) if name), default=0)
        needed = max(places.values(), default=0) + 1
        names = [name.lower() for name in header[:width]]
        spellings = [*map(_spelling, names)]
        for line, record in records:
            cells = [cell.strip() for cell in record]
            if not any(cells):
                continue
            if len(cells) < needed or any(cells[width:]):
                remedy = f"give each column one cell, and quote any text that holds {delimiter!r}"
                how = "fewer" if len(cells) < needed else "more"
                message = f"has {how} cells than the header's {width}; {remedy}"
                self.on_error(InputError(message, self.path, line))
            # Files that were joined repeat their header.
            elif cells[0].lower() != names[0] or [*map(_spelling, cells[:width])] != spellings:
                yield line, {column: cells[at] for column, at in places.items()}

    def _places(self, names: Sequence[str], line: int) -> dict[str, int]:
        if self.columns:
            keys, places = [_key(name) for name in names], find_columns(names, self.columns)
            if missing := missing_columns([*places, *self.optional], self.columns):
                message = f"{missing}; it has {first_few(map(repr, names), 8)}"
                raise InputError(message, self.path, line)
        else:
            keys, places = list(names), {name: at for at, name in enumerate(names) if name}
        counts = Counter(keys)
        if twice := [names[at] for at in places.values() if counts[keys[at]] > 1]:
            raise InputError(f"two columns are named {twice[0]!r}; remove one", self.path, line)
        return places


def _find_header(
    lines: Sequence[tuple[int, str]], columns: Columns | None, delimiters: str
) -> tuple[int, str, list[str]]:
    """Return the header's place among the lines, its delimiter and its names."""

    def cells(at: int, delimiter: str) -> list[str]:
        text = lines[at][1][: csv.field_size_limit()]
        reader = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader, [])]

    def fit(at: int, delimiter: str) -> tuple[int, int, int]:
        names = list(filter(None, cells(at, delimiter)))
        if columns:  # the line that names most of them
            return len(find_columns(names, columns)), -at, len(names)
        # A title has one cell, so the header is the first line with more.
        return len(names) > 1, -at, len(names)

    trials = [(at, delimiter) for at in range(len(lines)) for delimiter in delimiters]
    at, delimiter = max(trials, key=lambda trial: fit(*trial))
    below = [cells(n, delimiter) for n in range(at + 1, len(lines)) if lines[n][1].strip()]
    if at and not columns and 2 * sum(len(row) > 1 for row in below) <= len(below):
        at = 0  # no title after all, but a table of one column
    if len(cells(at, delimiter)) == 1:
        delimiter = delimiters[0]
    return at, delimiter, cells(at, delimiter)


def _split_lines(
    lines: _Lines, path: Path, delimiter: str, width: int, quoted: bool, on_error: _OnError
) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's first line and cells.

    Tabs and bars are often written with no quoting. There, a quotation mark is text if taking it
    for quoting would fail. Quoting that would swallow a whole row is refused as ambiguous.
    """
    taken: list[tuple[int, str]] = []
    may_span = True

    def record_lines(first: str) -> Iterator[str]:
        yield first
        for following in lines if may_span else ():
            taken.append(following)
            yield following[1]

    while found := next(lines, None):
        line, text = found
        plain = text.split(delimiter)
        if not quoted or '"' not in text:
            yield line, plain
            continue
        taken, fault = [], None
        reader = csv.reader(
            record_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            cells, fault = [], f"is not valid CSV ({error})"
        if delimiter in _OFTEN_UNQUOTED and len(plain) == width != len(cells):
            yield line, plain
        elif fault := fault or _swallowed_rows(cells, taken, delimiter, width):
            remedy = "quote the cell and double the quotes inside it, or save it as JSON Lines"
            on_error(InputError(f"{fault}; {remedy}", path, line))
        else:
            yield line, cells
            continue
        if taken:  # they are rows after all, and looking ahead again would take quadratic time
            lines, may_span = chain(taken, lines), False


def _swallowed_rows(
    cells: Sequence[str], taken: Sequence[tuple[int, str]], delimiter: str, width: int
) -> str | None:
    spans_cells = any("\n" in cell and delimiter in cell for cell in cells)
    has_row = any(text.count(delimiter) == width - 1 for _, text in taken)
    if delimiter in _OFTEN_UNQUOTED and spans_cells and has_row:
        return (
            f"has two readings: a quotation mark here may join the rows up to line {taken[-1][0]}"
        )
    return None


def read_parquet(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a Parquet file's rows, holding a batch at a time. This alone needs pyarrow."""
    import pyarrow
    from pyarrow import parquet

    with open_bytes(path, 1 << 62):
        try:
            with parquet.ParquetFile(path, pre_buffer=False) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                size = sum(group.total_byte_size for group in groups)
                if file.metadata.num_rows > MAX_ROWS or size > MAX_BYTES:
                    limits = f"{MAX_ROWS:,} rows or {MAX_BYTES:,} bytes"
                    raise InputError(f"is past the limit of {limits}", path)
                for batch in file.iter_batches(BATCH_ROWS, use_threads=False):
                    yield from batch.to_pylist()
        except (OverflowError, KeyError) as error:  # a date, or a time zone, that Python lacks
            raise InputError(f"holds a value that cannot be read ({error})", path) from error
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            message = f"is not readable Parquet ({error}); download it again"
            raise InputError(message, path) from error
