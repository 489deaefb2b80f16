"""Reads a release's tables a row at a time. A bad row is a finding, and the audit goes on."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from audit.findings import Report
from audit.release import Release
from manifests.json_files import read_json_lines
from manifests.tables import parse_row, stream_parquet

M = TypeVar("M", bound=BaseModel)
MAX_LINE_BYTES = 1 << 20
_PRIVATE_KEYS = ("answer", "gold", "label", "case", "humans", "source_id", "utterance", "match")


def stream(release: Release, path: str, model: type[M], report: Report) -> Iterator[M]:
    check = report["schema.row"]
    with check.reading(path):
        file = release.file(path)
        if path.endswith(".parquet"):
            yield from _parsed(enumerate(stream_parquet(file), 1), path, model, report)
            return
        with file.open("rb") as lines:
            for number, line in enumerate(iter(partial(lines.readline, MAX_LINE_BYTES), b""), 1):
                if (row := _as_written(line, model)) is None:
                    rest = (pair for pair in read_json_lines(file) if pair[0] >= number)
                    yield from _parsed(rest, path, model, report)
                    return
                check.examined += 1
                yield row


def by_id(rows: Iterable[M], key: str, path: str, report: Report) -> dict[str, M]:
    found: dict[str, M] = {}
    for row in rows:
        name = getattr(row, key)
        if report["link.id"].expect(name not in found, path, f"the {key} {name} is used twice"):
            found[name] = row
    return found


def _as_written(line: bytes, model: type[M]) -> M | None:
    """The quick way: a line that is its row's own serialisation hides no second key."""
    try:
        row = model.model_validate_json(line, strict=True)
    except ValidationError:
        return None
    return row if row.model_dump_json().encode() + b"\n" == line else None


def _parsed(
    values: Iterable[tuple[int, Any]], path: str, model: type[M], report: Report
) -> Iterator[M]:
    for line, value in values:
        row = None
        with report["schema.row"].reading(path):
            row = parse_row(model, value, path, line)
        if row is not None:
            yield row
        elif "private/" not in path:
            telling = [key for key in _keys(value) if any(w in key.lower() for w in _PRIVATE_KEYS)]
            message = f"line {line}: a public row has the key {telling[:1]}"
            report["leak.answer"].expect(not telling, path, message)


def _keys(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        match pending.pop():
            case dict(record):
                yield from record
                pending += record.values()
            case list(items):
                pending += items
