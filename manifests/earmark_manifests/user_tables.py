"""Moved to `readers`."""

from pathlib import Path

from earmark_manifests import readers
from earmark_manifests.readers import MAX_BYTES, Columns, find_columns, missing_columns
from earmark_manifests.readers import TEXT_TABLE_SUFFIXES as SUFFIXES
from earmark_manifests.readers import Row as TableRow
from earmark_schemas.errors import InputError

__all__ = ["MAX_BYTES", "SUFFIXES", "TableRow", "find_columns", "missing_columns", "read_table"]


def read_table(path: Path, columns: Columns) -> list[TableRow]:
    """Return the wanted columns of every row, as text. None of them may be empty."""
    rows = readers.read_table(path, columns)
    if filled := [TableRow(path, r.line, {c: r.text(c) for c in columns}) for r in rows]:
        return filled
    raise InputError("has no rows; add some below the header", path)
