"""The files of a release, and the identity that every score carries."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .console import InputError, first_few
from .fields import Row, read_table
from .files import sha256, stays_inside

RECIPE = "dish-bench"
BASE = ""
EXTENSION = "extensions/kw_asr_v1/"


@dataclass(frozen=True)
class Identity:
    name: str
    split: str
    built_by: str | None
    manifest_sha256: str | None
    unofficial_because: str | None


class Snapshot:
    """One split of a release. It compares each table that it reads with the manifest."""

    def __init__(self, root: Path, split: str) -> None:
        self.root, self.split = root, split
        if not stays_inside(split) or not (root / self._name(BASE, "public", "inputs")).exists():
            splits = sorted(path.parent.name for path in root.glob("public/*/inputs.jsonl"))
            if splits:
                raise InputError(f"{root}: has no split {split!r}, only {', '.join(splits)}")
            raise InputError(
                f"{root}: has no public/{split}/inputs.jsonl; --root must be a DiSH-Bench release"
            )
        self.built_by = self._read_builder()
        self._manifest = root / "manifest.jsonl"
        listed = read_table(self._manifest) if self._manifest.exists() else ()
        self._digests = {str(row.get("path")): row.get("sha256") for row in listed}
        self.changed: list[str] = []

    def has(self, part: str, side: str, table: str) -> bool:
        """A listed file counts, so that half a download cannot pass for a smaller release."""
        name = self._name(part, side, table)
        return name in self._digests or (self.root / name).exists()

    def parts(self) -> list[str]:
        return [part for part in (BASE, EXTENSION) if self.has(part, "public", "inputs")]

    def owns(self, path: Path) -> bool:
        """Say whether writing to a path would replace a file of the release."""
        place, root = path.parent.resolve() / path.name, self.root.resolve()
        name = place.relative_to(root).as_posix() if place.is_relative_to(root) else None
        return name in self._digests or name == self._manifest.name

    def table(self, part: str, side: str, table: str) -> Iterator[Row]:
        name = self._name(part, side, table)
        path = self.root / name
        if not path.is_file():
            raise InputError(f"{path}: no such file; is the release fully downloaded?")
        if self._manifest.exists() and sha256(path) != self._digests.get(name):
            self.changed.append(name)
        return read_table(path)

    def identity(self) -> Identity:
        digest = sha256(self._manifest) if self._manifest.exists() else None
        doubt = None
        if self.built_by is None:
            doubt = "no provenance.json says who built this release"
        elif digest is None:
            doubt = "there is no manifest.jsonl"
        elif self.changed:
            doubt = f"files differ from the manifest ({first_few(self.changed)})"
        return Identity("DiSH-Bench", self.split, self.built_by, digest, doubt)

    def _name(self, part: str, side: str, table: str) -> str:
        return f"{part}{side}/{self.split}/{table}.jsonl"

    def _read_builder(self) -> str | None:
        path = self.root / "provenance.json"
        provenance = next(read_table(path), None) if path.exists() else None
        if provenance is None or provenance.get("built_by") is None:
            return None
        if provenance.get("recipe") != RECIPE:
            raise provenance.error(f"the recipe is not {RECIPE}")
        return provenance.text("built_by")
