"""A release as a scorer reads it: its tables, who built it, and the digest that names it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earmark_manifests.readers import read_table
from earmark_schemas.errors import InputError, first_few
from earmark_scoring.fields import Fields, read_object, read_rows
from earmark_scoring.files import sha256_file

MANIFEST = "manifest.jsonl"
_LISTS = (MANIFEST, "SHA256SUMS", "SHA256SUMS.txt")
_MAX_PROVENANCE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Identity:
    """Rebuilds share their layout and ids, so a score must say which one it is of."""

    recipe: str
    built_by: str | None
    manifest_sha256: str | None
    unofficial_because: str | None

    def heading(self, title: str = "") -> str:
        """Return the first lines of a summary."""
        doubt = self.unofficial_because
        return (
            f"{title or self.recipe}, built by {self.built_by or 'someone unknown'}\n"
            f"Manifest SHA-256: {self.manifest_sha256 or 'none'}"
        ) + (f"\nThese figures are unofficial: {doubt}" if doubt else "")


class Release:
    """A release's folder. Each table that is read is compared with the manifest."""

    def __init__(self, root: Path, recipe: str) -> None:
        self.root, self.recipe = root, recipe
        self.changed: list[str] = []
        try:
            provenance = read_object(root / "provenance.json", _MAX_PROVENANCE_BYTES)
            self.built_by = provenance.optional_text("built_by")
        except InputError:  # another builder's may be absent, or have any form
            self.built_by = None
        self.is_foreign = (self.built_by or "").lower().split()[:1] != ["earmark"]
        if not self.is_foreign:
            provenance.choice("recipe", [recipe])

    @cached_property
    def digests(self) -> dict[str, object]:
        """The SHA-256 of each file that the manifest lists."""
        try:
            rows = read_rows(self.root / MANIFEST)
            return {str(row.get("path")): row.get("sha256") for row in rows}
        except InputError:
            if self.is_foreign or not (self.root / MANIFEST).exists():
                return {}
            raise

    def file(self, name: str) -> Path:
        """Return the path of a file, and note it in `changed` if it is not the listed one."""
        path = self.root / name
        if not path.is_file():
            raise InputError("no such file; is the release fully downloaded?", path)
        # Another builder's manifest may have other fields, or leave files out.
        listed = self.digests.get(name)
        comparable = listed if self.is_foreign else (self.root / MANIFEST).exists()
        if comparable and sha256_file(path) != str(listed).lower().removeprefix("sha256:"):
            self.changed.append(name)
        return path

    def rows(self, name: str) -> Iterator[Fields]:
        """Read a table, by its path in the release."""
        rows = read_table(self.file(name))
        return (Fields(row.cells, f"{row.path}:{row.line}", row.line) for row in rows)

    def faults(self) -> list[str]:
        """Return what --strict refuses in the files read so far."""
        return (
            [f"files differ from the manifest ({first_few(self.changed)})"] if self.changed else []
        )

    def identity(self) -> Identity:
        """Name the release. Call it once the labels are read."""
        doubt = next(iter(self.faults()), None)
        if self.is_foreign:
            doubt = "Earmark did not build this release, so its own scorer may differ"
        elif not (self.root / MANIFEST).exists():
            doubt = f"there is no {MANIFEST}"
        lists = (self.root / name for name in _LISTS)
        digest = next((sha256_file(path) for path in lists if path.is_file()), None)
        return Identity(self.recipe, self.built_by, digest, doubt)
