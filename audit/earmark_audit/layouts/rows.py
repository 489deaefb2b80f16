"""Finds a folder's tables, and reads their rows without stopping at a bad one."""

from collections.abc import Iterator, Sequence
from itertools import islice

from earmark_audit.layouts.folder import Folder, stem
from earmark_audit.layouts.reading import Reading, Row
from earmark_manifests.manifest import REPORT
from earmark_manifests.readers import TEXT_TABLE_SUFFIXES, read_table
from earmark_schemas.errors import InputError

MAX_TABLES = 5000
_SAMPLE_ROWS = 500
_SAMPLE_ROWS_IN_ALL = 20_000
_SUFFIXES = (*TEXT_TABLE_SUFFIXES, *(f"{s}.gz" for s in TEXT_TABLE_SUFFIXES), ".parquet")
_LIBRITTS = (".trans.tsv", ".book.tsv")


def survey(folder: Folder, named: Sequence[str], shards: Sequence[str]) -> None:
    """Fill `folder.samples` with the first rows of all that could be a table."""
    described = {stem(path) for path in folder.audio}
    skipped = {REPORT, *shards}
    paths = [
        path
        for path in folder.ending(*_SUFFIXES)
        if stem(path) not in described and path not in skipped and not path.endswith(_LIBRITTS)
    ]
    paths.sort(key=lambda path: path.count("/"))
    folder.unsurveyed = paths[MAX_TABLES:]
    count = min(_SAMPLE_ROWS, max(10, _SAMPLE_ROWS_IN_ALL // (len(paths) + 1)))
    for path in sorted({*paths[:MAX_TABLES], *named}):
        rows: list[Row] = []
        faults: list[InputError] = []
        try:
            for row in islice(read_table(folder.root / path, on_error=faults.append), count):
                rows.append(row.cells)
        except InputError as error:
            faults.append(error)
        if rows:
            folder.samples[path] = rows
        elif faults:
            folder.unreadable[path] = faults[0]


def read_rows(
    reading: Reading, path: str, *, delimiter: str | None = None, names: Sequence[str] | None = None
) -> Iterator[tuple[int, Row]]:
    """Yield each row's line and cells. With a `delimiter`, a quotation mark is only text."""
    with reading.guard(path):
        for row in read_table(
            reading.folder.root / path,
            header=names,
            delimiter=delimiter,
            quoted=delimiter is None,
            on_error=lambda error: reading.malformed(path, error.line, error.reason),
        ):
            yield row.line, row.cells
