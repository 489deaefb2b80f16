"""The files of a source tree, the validation of its media, and the faults found so far."""

import os
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from PIL import Image
from pydantic import ValidationError

from earmark_manifests.hashing import FileDigest, digest_file
from earmark_manifests.readers import read_json_rows
from earmark_manifests.tree import path_fault, regular_files
from earmark_manifests.wav import read_audio
from earmark_recipes.omini_360.build.items import SourceFile
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.records import Public, Record, SourcePose
from earmark_recipes.omini_360.schema.rows import CLIP_S, Asset, CameraPose
from earmark_schemas.errors import InputError
from earmark_schemas.faults import describe_faults
from earmark_schemas.keywords import validate_typed

MAX_PIXELS = 16384 * 8192
_SILENT_PEAK = 1e-4


def _panorama_fault(file: Path) -> str | None:
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(file, formats=["PNG", "JPEG"]) as image,
        ):
            width, height = image.size
            if width * height > MAX_PIXELS:
                return f"is larger than the limit of {MAX_PIXELS:,} pixels; scale it down"
            image.draft(None, (256, 128))  # a JPEG is still read to its end, but faster
            image.load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        return f"is not a readable PNG or JPEG ({error}); save it again"
    if width < 1.5 * height:
        return f"is {width} by {height} pixels; use an equirectangular image of the whole sphere"
    return None


def _audio_fault(file: Path) -> str | None:
    try:
        audio = read_audio(file)
    except InputError as error:
        return error.reason
    needed = round(CLIP_S * audio.rate_hz)
    if audio.channels != 2:
        return f"has {audio.channels} channel(s); supply two-channel audio"
    if len(audio.samples) < needed:
        frames = f"{len(audio.samples):,} frames at {audio.rate_hz:,} Hz"
        return f"is too short ({frames}); supply at least {CLIP_S:.0f} seconds"
    if max(np.ptp(ear) for ear in audio.samples[:needed].T) < _SILENT_PEAK:
        return (
            f"is silent for its first {CLIP_S:.0f} seconds, so no target can be heard; replace it"
        )
    return None


def _dry_audio_fault(file: Path) -> str | None:
    """A recording that is readable but unsuitable is a rejection, and no fault."""
    try:
        read_audio(file)
    except InputError as error:
        return error.reason
    return None


R = TypeVar("R", bound=Record)
Kind = Literal["record", "panorama", "audio", "dry_audio"]
MAX_FAULTS_SHOWN = 50
_MEDIA_FAULTS = {"panorama": _panorama_fault, "audio": _audio_fault, "dry_audio": _dry_audio_fault}


class Place(NamedTuple):
    file: Path
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file)


class Tree:
    """One folder, or the shards of a procedural tree laid over each other. It is only read."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.root = roots[0]
        self.files = {name: file for root in roots for name, file in regular_files(root).items()}
        if not any(name.startswith("datasets/") for name in self.files):
            remedy = "name the folder that holds datasets/, which must not be a link"
            raise InputError(f"has no files under datasets/; {remedy}", self.root)
        self.folders: dict[str, list[str]] = defaultdict(list)
        for name in self.files:
            self.folders[name.rpartition("/")[0]].append(name)
        self.faults: dict[str, None] = {}
        self.broken: set[str] = set()
        """Ids in faulty records. What refers to them is not a further fault."""
        self.unreadable = False
        self._composed = {unicodedata.normalize("NFC", name): name for name in self.files}
        self._used: dict[str, Kind] = {}
        self._digests: dict[str, FileDigest] = {}
        self._examined: set[tuple[str, Kind]] = set()
        self._has_absolute_paths = False

    def place(self, name: str, line: int | None = None) -> Place:
        return Place(self.files.get(name, self.root / name), line)

    def fault(self, place: Place, message: str) -> None:
        self.faults["".join(c if c.isprintable() else " " for c in f"{place}: {message}")] = None

    def raise_faults(self) -> None:
        lines = list(self.faults)
        if len(lines) > MAX_FAULTS_SHOWN:
            lines[MAX_FAULTS_SHOWN:] = [f"and {len(lines) - MAX_FAULTS_SHOWN:,} more faults"]
        if lines:
            raise InputError("\n".join(lines))

    def record_file(self, name: str) -> Path:
        if name not in self.files:
            raise InputError(self._absence(name))
        self._used[name] = "record"
        return self.files[name]

    def records(self, name: str, model: type[R]) -> list[tuple[Place, R]]:
        found = []
        try:
            for line, value in read_json_rows(self.record_file(name)):
                place = self.place(name, line)
                if record := self.parse(value, model, place):
                    found.append((place, record))
        except InputError as error:
            not_json = error.reason.startswith("is not valid JSON")
            remedy = "; write one JSON object a line" if not_json else ""
            self.fault(self.place(name, error.line), error.reason + remedy)
            self.unreadable = True
        return found

    def parse(self, value: Any, model: type[R], place: Place) -> R | None:
        if not isinstance(value, dict):
            self.fault(place, f"expected a JSON object, one a line, got {str(value)[:40]!r}")
            self.unreadable = True
            return None
        if issubclass(model, Public) and (leaked := sorted(layout.LABEL_KEYS & value.keys())):
            self.fault(place, f"a public row holds the label {leaked[0]!r}; remove it")
        try:
            return validate_typed(model, value)
        except ValidationError as error:
            for _, message in describe_faults(error, model)[:3]:
                self.fault(place, message)
            self.broken |= {str(value.get(key)) for key in ("id", "episode_id", "task_id")}
            return None

    def media(self, given: str, kind: Kind, place: Place) -> str:
        """Examine the file that a record names, and return its path in the release."""
        name = self._relative(given)
        if fault := path_fault(name):
            self.fault(place, f"{kind} {given!r} {fault}; move or link the file into {self.root}")
        elif name not in self.files:
            self.fault(place, f"{kind} {given!r}: {self._absence(name)}")
        else:
            self._used.setdefault(name, kind)
            content = (self._digest(name).blake3, kind)
            if content not in self._examined and (fault := _MEDIA_FAULTS[kind](self.files[name])):
                self.fault(place, f"{kind} {given!r} {fault}")
            self._examined.add(content)
        return layout.SOURCES + name

    def content(self, path: str) -> str | None:
        """Identify the bytes behind a path that `media` returned, if there is such a file."""
        name = path.removeprefix(layout.SOURCES)
        return self._digest(name).blake3 if name in self.files else None

    def describe(self, *, included: bool) -> dict[str, SourceFile]:
        """Return each file that was read, by its path in the release."""
        files = {}
        for name, kind in self._used.items():
            digest = self._digest(name)
            asset = Asset(
                path=layout.SOURCES + name,
                kind=kind,
                bytes=digest.bytes,
                sha256=str(digest.sha256),
                blake3=digest.blake3,
                # Records are copied byte for byte, and no absolute path may enter a release.
                included=included and not (kind == "record" and self._has_absolute_paths),
            )
            files[asset.path] = SourceFile(asset=asset, file=self.files[name])
        return files

    def _digest(self, name: str) -> FileDigest:
        if name not in self._digests:
            self._digests[name] = digest_file(self.files[name], sha256=True)
        return self._digests[name]

    def _relative(self, given: str) -> str:
        path = Path(os.path.normpath(given.replace("\\", "/")))
        if path.is_absolute() and given.isprintable():
            self._has_absolute_paths = True
            # The record may reach the folder by way of a link.
            base = next((p for p in reversed(path.parents) if p.resolve() == self.root), None)
            path = path.relative_to(base) if base else path
        name = path.as_posix()
        if name in self.files:
            return name
        return self._composed.get(unicodedata.normalize("NFC", name), name)

    def _absence(self, name: str) -> str:
        if os.path.isfile(self.root / name):  # noqa: PTH113 (never raises, even on a long name)
            return "lies behind a link to a folder, where changes go unseen; link files (cp -rs)"
        return f"no such file in {self.root}; add it, or correct the path"


def by_key(tree: Tree, records: Iterable[tuple[Place, R]], key: str) -> dict[str, tuple[Place, R]]:
    """Index records by a field, and report any value that occurs twice."""
    found: dict[str, tuple[Place, R]] = {}
    for place, record in records:
        name = getattr(record, key)
        first, _ = found.setdefault(name, (place, record))
        if first != place:
            tree.fault(place, f"the {key} {name!r} is also at {first}; keep one")
    return found


def look_up(
    tree: Tree, table: Mapping[str, tuple[Place, R]], name: str, place: Place, file: str
) -> tuple[Place, R] | None:
    """Return the row of `file` with this id; if there is none, report that once at `place`."""
    if name not in table and name not in tree.broken:
        tree.fault(place, f"{name!r} has no row in {file}; add one, or remove this row")
        tree.broken.add(name)
    return table.get(name)


def camera_pose(pose: SourcePose) -> CameraPose:
    """Return the pose with its yaw in [0, 360)."""
    return CameraPose(yaw=pose.yaw % 360, pitch=pose.pitch)
