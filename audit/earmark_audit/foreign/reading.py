"""Reads JSON Lines, CSV and Parquet into rows of unknown form."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from earmark_audit.foreign.rows import Row
from earmark_manifests.json_files import read_json_lines
from earmark_manifests.tables import MAX_ROWS, MAX_TABLE_BYTES, stream_parquet
from earmark_manifests.text import read_text
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check

_DELIMITERS = ",\t;|"


def read_rows(root: Path, path: str, rows: list[Row], check: Check) -> bool:
    """Add a file's rows to `rows`, and return whether all could be read."""
    faults = check.faults
    with check.reading(path):
        for line, value in _numbered_values(root / path):
            if len(rows) >= MAX_ROWS:
                raise InputError(f"is past the limit of {MAX_ROWS:,} rows")
            if isinstance(value, dict):
                rows.append(Row(path, line, value))
            else:
                check.expect(False, path, f"line {line}: is not a JSON object")
    return check.faults == faults


def _numbered_values(file: Path) -> Iterator[tuple[int, object]]:
    match file.suffix.lower():
        case ".jsonl" | ".ndjson":
            return read_json_lines(file)
        case ".csv" | ".tsv":
            return _csv_values(file)
        case ".parquet":
            return _parquet_values(file)
    raise InputError("is not named .jsonl, .csv, .tsv or .parquet, so it is not read as a table")


def _parquet_values(file: Path) -> Iterator[tuple[int, object]]:
    try:
        yield from enumerate(stream_parquet(file), 1)
    except (OverflowError, KeyError) as error:  # a date, or a time zone, that Python lacks
        raise InputError(f"holds a value that cannot be read ({error})") from error


def _csv_values(file: Path) -> Iterator[tuple[int, object]]:
    text = read_text(file, MAX_TABLE_BYTES)
    delimiter = max(_DELIMITERS, key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if not any(cells):
                continue
            if not header:
                header, named = cells, list(filter(None, cells))
                if len(set(named)) < len(named):
                    raise InputError("two columns have the same name", file, reader.line_num)
            elif len(cells) != len(header):
                message = f"has {len(cells)} cells, but the header has {len(header)}"
                raise InputError(message, file, reader.line_num)
            else:
                yield reader.line_num, dict(zip(header, cells, strict=True))
    except csv.Error as error:
        raise InputError(f"is not valid CSV ({error})", file, reader.line_num) from error
