"""A release under audit: its files, opened only by way of the manifest."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from earmark_manifests.manifest import Entry
from earmark_manifests.tables import numbered_values, parse_row
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check
from earmark_schemas.provenance import Provenance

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
            for line, value in numbered_values(self.file(path), model):
                try:
                    row = parse_row(model, value, path, line)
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
