"""A release under audit: its files, opened only by way of the manifest."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from audit.findings import Check
from manifests.json_files import read_json_lines
from manifests.manifest import Entry
from manifests.tables import parse_row, read_parquet
from schemas.errors import InputError
from schemas.provenance import Provenance

M = TypeVar("M", bound=BaseModel)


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
        """Return the well-formed rows of a JSONL or Parquet file; the others are findings."""
        rows = []
        with check.reading(path):
            for line, value in self._numbered_values(path):
                with check.reading(path):
                    rows.append(parse_row(model, value, path, line))
        return rows

    def _numbered_values(self, path: str) -> Iterable[tuple[int, Any]]:
        if path.endswith(".parquet"):
            return enumerate(read_parquet(self.file(path)), 1)
        return read_json_lines(self.file(path))
