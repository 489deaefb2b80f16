"""Finds a folder's tables, and reads their rows without stopping at a bad one."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from earmark_audit.layouts.folder import Folder, is_audio, stem
from earmark_audit.layouts.reading import Reading, Row
from earmark_audit.layouts.splits import split_in_name
from earmark_manifests.manifest import REPORT
from earmark_manifests.readers import TEXT_TABLE_SUFFIXES, read_table
from earmark_schemas.errors import InputError

MAX_TABLES = 5000
SAMPLE_ROWS = 500
_SAMPLE_ROWS_IN_ALL = 20_000
_SUFFIXES = (*TEXT_TABLE_SUFFIXES, *(f"{s}.gz" for s in TEXT_TABLE_SUFFIXES), ".parquet")
_USUAL_NAME = re.compile(r"^metadata\.(?!json$)|manifest|recordings|supervisions|cuts")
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
    count = min(SAMPLE_ROWS, max(10, _SAMPLE_ROWS_IN_ALL // (len(paths) + 1)))
    for path in sorted({*paths[:MAX_TABLES], *named}):
        rows: list[Row] = []
        faults: list[InputError] = []
        try:
            for row in islice(read_table(folder.root / path, on_error=faults.append), count):
                rows.append(row.cells)
        except InputError as error:
            faults.append(error)
        if faults and not rows:
            folder.unreadable[path] = faults[0]
        else:
            folder.samples[path] = rows


def is_like_metadata(folder: Folder, path: str, alone: bool) -> bool:
    """Whether a table that no layout took seems meant to describe the audio.

    It is `alone` if the layout has no table. If it has, only a damaged table counts.
    """
    name = path.rpartition("/")[2].lower()
    is_usual = bool(_USUAL_NAME.search(name) or split_in_name(name))
    if path in folder.unreadable:
        return is_usual or (alone and not name.endswith(".json"))
    if not alone or name.endswith(".json"):  # which is more often settings or results
        return alone and is_usual and not folder.samples[path]
    if is_usual:
        return True
    cells = (cell for row in folder.samples[path] for cell in row.values() if isinstance(cell, str))
    return any(is_audio(word) for cell in cells for word in re.split(r"[\s,;|]", cell))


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
