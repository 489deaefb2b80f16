"""The files of a release, and the identity that every score carries."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .authorship import FOREIGN, listing_sha256, names_earmark
from .console import InputError, first_few
from .fields import Row, read_table
from .files import sha256_file, stays_inside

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

    @property
    def is_foreign(self) -> bool:
        return not names_earmark(self.built_by)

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
        # Another builder's manifest may have other fields, or leave files out.
        listed = self._digests.get(name)
        comparable = listed if self.is_foreign else self._manifest.exists()
        if comparable and sha256_file(path) != str(listed).lower().removeprefix("sha256:"):
            self.changed.append(name)
        return read_table(path)

    def identity(self) -> Identity:
        digest, doubt = listing_sha256(self.root), None
        if self.is_foreign:
            doubt = FOREIGN
        elif not self._manifest.exists():
            doubt = "there is no manifest.jsonl"
        elif self.changed:
            doubt = f"files differ from the manifest ({first_few(self.changed)})"
        return Identity("DiSH-Bench", self.split, self.built_by, digest, doubt)

    def _name(self, part: str, side: str, table: str) -> str:
        return f"{part}{side}/{self.split}/{table}.jsonl"

    def _read_builder(self) -> str | None:
        path = self.root / "provenance.json"
        try:
            provenance = next(read_table(path), None) if path.exists() else None
        except InputError:  # another builder's may have any form
            return None
        built_by = provenance and provenance.get("built_by")
        if not provenance or not isinstance(built_by, str):
            return None
        if names_earmark(built_by) and provenance.get("recipe") != RECIPE:
            raise provenance.error(f"the recipe is not {RECIPE}")
        return built_by
