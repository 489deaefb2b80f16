"""Reads JSON Lines, CSV and Parquet into rows of unknown form."""

from pathlib import Path

from earmark_audit.foreign.rows import Row
from earmark_manifests.readers import MAX_ROWS, read_table
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check


def read_rows(root: Path, path: str, rows: list[Row], check: Check) -> bool:
    """Add a file's rows to `rows`, and return whether all could be read."""
    faults = check.faults
    with check.reading(path):
        for row in read_table(root / path, on_error=lambda error: check.unreadable(path, error)):
            if len(rows) >= MAX_ROWS:
                raise InputError(f"is past the limit of {MAX_ROWS:,} rows")
            rows.append(Row(path, row.line, row.cells))
    return check.faults == faults
