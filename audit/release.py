"""A release under audit: its files, opened only by way of the manifest."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from audit.findings import Check
from manifests.json_files import MAX_JSON_LINES_BYTES, parse_json
from manifests.manifest import Entry
from manifests.tables import as_written, parse_row, stream_parquet
from manifests.text import read_lines
from schemas.errors import InputError
from schemas.provenance import Provenance

M = TypeVar("M", bound=BaseModel)
# Takes a line's number and its value.
OnMalformed = Callable[[int, Any], None]


@dataclass(frozen=True)
class Release:
    root: Path
    files: Mapping[str, Entry]
    """Those that the manifest lists and the folder holds."""
    provenance: Provenance
    inputs: Mapping[str, Path]
    """Where the builder's own inputs lie, by role, for checks of what is not in the release."""

    def file(self, path: str) -> Path:
        if path not in self.files:
            raise InputError("is not a file of this release", path)
        return self.root / path

    def settings(self, model: type[M]) -> M:
        return parse_row(model, self.provenance.config, "provenance.json")

    def rows(self, path: str, model: type[M], check: Check) -> list[M]:
        return list(self.stream(path, model, check))

    def stream(
        self, path: str, model: type[M], check: Check, on_malformed: OnMalformed | None = None
    ) -> Iterator[M]:
        """Yield the well-formed rows of a JSONL or Parquet file; the others are findings."""
        with check.reading(path):
            for line, value in self._rows_or_values(path, model):
                try:
                    row = value if isinstance(value, model) else parse_row(model, value, path, line)
                except InputError as error:
                    check.unreadable(path, error)
                    if on_malformed:
                        on_malformed(line, value)
                else:
                    check.examined += 1
                    yield row

    def reread(self, path: str, model: type[M]) -> Iterator[M]:
        """Yield again the well-formed rows of a file whose faults have been reported."""
        return self.stream(path, model, Check("reported"))

    def _rows_or_values(self, path: str, model: type[M]) -> Iterator[tuple[int, Any]]:
        file = self.file(path)
        if path.endswith(".parquet"):
            return enumerate(stream_parquet(file), 1)
        lines = read_lines(file, MAX_JSON_LINES_BYTES)
        return ((n, as_written(model, text) or parse_json(text, file, n)) for n, text in lines)
