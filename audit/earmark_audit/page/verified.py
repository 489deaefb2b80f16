"""A release whose files are opened only once their bytes have proved to be the manifest's."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from earmark_manifests.hashing import digest_file
from earmark_manifests.manifest import read_manifest
from earmark_manifests.readers import read_json_lines
from earmark_manifests.tables import read_model, read_rows
from earmark_manifests.tree import links_out, list_files, path_fault
from earmark_schemas.errors import InputError

M = TypeVar("M", bound=BaseModel)


class VerifiedRelease:
    """Each file is hashed when it is asked for, since a report names only the first faults."""

    def __init__(self, root: Path, inputs: Mapping[str, Path]) -> None:
        self.root = root
        self.inputs = inputs
        self.listed = {e.path: e for e in read_manifest(root) if not path_fault(e.path)}
        # The walk passes through no link to a folder.
        self.present = self.listed.keys() & list_files(root)
        self._tables: dict[str, list[Any]] = {}

    def file(self, path: str) -> Path:
        if path not in self.present:
            raise InputError("is missing" if path in self.listed else "is not listed", path)
        if links_out(self.root, path):
            raise InputError("is a link that leaves the folder", path)
        entry = self.listed[path]
        if not has_content(self.root / path, entry.bytes, entry.blake3):
            raise InputError("differs from the manifest", path)
        return self.root / path

    def record(self, path: str, model: type[M]) -> M:
        return read_model(self.file(path), model)

    def rows(self, path: str, model: type[M]) -> list[M]:
        """One malformed row refuses the table: a chart of the others would pass for all."""
        if path not in self._tables:
            self._tables[path] = read_rows(self.file(path), model)
        return self._tables[path]

    def lines(self, path: str) -> Iterator[tuple[int, Any]]:
        """Read JSON Lines only as far as the caller goes, which in a large table is not far."""
        return read_json_lines(self.file(path))


def has_content(file: Path, size: int, blake3: str) -> bool:
    """Whether the file exists with this size in bytes and this digest."""
    return file.is_file() and file.stat().st_size == size and digest_file(file).blake3 == blake3
