"""What a release gets as evaluation/: a recipe's scorer, and the shared modules that it imports."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from earmark_manifests.pins import imported_files, source_file


@dataclass(frozen=True)
class ShippedScorer(Mapping[str, Path]):
    """A value for `Builder.shipped`. It imports no scorer, and reads none until it is used."""

    package: str
    """The name of the scorer's package, or of its one module."""
    others: Mapping[str, Path] = field(default_factory=dict)
    """Further files to ship, by their paths in the release."""

    def __getitem__(self, place: str) -> Path:
        return self._files[place]

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def _files(self) -> dict[str, Path]:
        source = source_file(self.package)
        if source is None:
            raise ModuleNotFoundError(self.package)
        files, modules = {"evaluation/score.py": source}, [self.package]
        if source.stem == "__init__":
            files = {"evaluation": source.parent}
            modules = [f"{self.package}.{path.stem}" for path in source.parent.glob("[!_]*.py")]
        files["evaluation/launch.py"] = Path(__file__).with_name("launch.py")
        own = self.package.partition(".")[0]
        shared = [name for name in imported_files(*modules) if name.partition(".")[0] != own]
        packages = {name.partition(".")[0] for name in shared}
        for name, file in sorted(imported_files(*shared, *packages).items()):
            place = Path(*file.parts[-name.count(".") - (2 if file.stem == "__init__" else 1) :])
            files[f"evaluation/_shared/{place.as_posix()}"] = file
        return files | dict(self.others)
