"""How two folders differ: in files, and within a changed file in rows, values or samples.

The bytes are compared, not the manifests, so neither folder needs one or has to be trusted.
"""

import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from earmark_manifests import readers
from earmark_manifests.manifest import digest_files
from earmark_manifests.tree import links_out, list_files
from earmark_manifests.wav import FULL_SCALE, read_audio
from earmark_schemas.errors import InputError, first_few, printable

Status = Literal["added", "removed", "changed", "unreadable"]
MAX_FILES_SHOWN = 200
TABLE_SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson", ".parquet", ".csv", ".tsv")
_ROWS_SHOWN = 5
ABSENT = "(absent)"
_MAX_DEPTH = 16
_SHOWN_CHARACTERS = 60

Change = tuple[str, str]
"""The old and the new value, as JSON."""


@dataclass(frozen=True)
class FileChange:
    """How one path differs between the folders."""

    path: str
    status: Status
    detail: str = ""
    rows: "RowChanges | None" = None


@dataclass(frozen=True)
class Diff:
    """The files that differ, and the number of those that do not."""

    files: list[FileChange]
    unchanged: int

    @property
    def same(self) -> bool:
        return not self.files

    def as_json(self) -> dict[str, Any]:
        return {"same": self.same, **asdict(self)}

    def as_text(self) -> str:
        lines = []
        # Tables first: a list of changed audio could push them out of sight.
        for change in sorted(self.files, key=lambda c: c.rows is None)[:MAX_FILES_SHOWN]:
            detail = f": {change.detail}" if change.detail else ""
            lines.append(f"{change.status} {change.path}{detail}")
            lines += [f"    {line}" for line in change.rows.examples()] if change.rows else []
        if (unlisted := len(self.files) - MAX_FILES_SHOWN) > 0:
            lines.append(f"and {unlisted:,} more, which --json lists")
        tally = Counter(change.status for change in self.files)
        counts = [f"{count:,} {status}" for status, count in sorted(tally.items())]
        lines.append(f"files: {', '.join([*counts, f'{self.unchanged:,} unchanged'])}")
        return "\n".join(map(printable, lines))


def compare_folders(old: Path, new: Path) -> Diff:
    """Compare every file, and look into those that changed."""
    before, after = _digests(old), _digests(new)
    changes, unchanged = [], 0
    for path in sorted({*before, *after}):
        if path not in before or path not in after:
            changes.append(FileChange(path, "added" if path in after else "removed"))
        elif None in (before[path], after[path]):
            detail = "is no regular file, or is a link that leaves its folder"
            changes.append(FileChange(path, "unreadable", detail))
        elif before[path] != after[path]:
            changes.append(_change(path, old / path, new / path))
        else:
            unchanged += 1
    return Diff(changes, unchanged)


def _digests(root: Path) -> dict[str, str | None]:
    paths = list_files(root)
    readable = [path for path in paths if not links_out(root, path) and (root / path).is_file()]
    digests = (digest.blake3 for digest in digest_files(root, readable, sha256=False))
    return dict.fromkeys(paths) | dict(zip(readable, digests, strict=True))


def _change(path: str, old: Path, new: Path) -> FileChange:
    if not path.lower().endswith(TABLE_SUFFIXES):
        return FileChange(path, "changed", describe_change(old, new))
    try:
        rows = compare_tables(old, new)
    except InputError as error:
        return FileChange(path, "changed", f"its rows cannot be compared: {error}")
    return FileChange(path, "changed", rows.summary(), rows)


@dataclass(frozen=True)
class RowChanges:
    """How two versions of a table differ."""

    id_column: str | None
    """None where no column names the rows; they are then compared whole, and named by number."""
    added: list[str]
    removed: list[str]
    changed: dict[str, dict[str, Change]]
    """By id, then by field."""
    reordered: bool

    def summary(self) -> str:
        kinds = {"added": self.added, "removed": self.removed, "changed": self.changed}
        counts = [f"{len(rows):,} {kind}" for kind, rows in kinds.items() if rows]
        if not counts:
            return "equal rows, in another order" if self.reordered else "equal rows, other bytes"
        return (f"rows by {self.id_column}: " if self.id_column else "rows: ") + ", ".join(counts)

    def examples(self) -> Iterator[str]:
        for kind, names in (("added", self.added), ("removed", self.removed)):
            if names:
                yield f"{kind} {first_few(names)}"
        for name, fields in islice(self.changed.items(), _ROWS_SHOWN):
            yield f"{name}: {describe_values(fields)}"


@dataclass(frozen=True)
class Table:
    """Rows are held as text, which takes a fraction of the memory."""

    rows: Sequence[str]
    ids: Mapping[str, Sequence[str]]
    """The columns that could name the rows, the likeliest first."""

    @cached_property
    def columns(self) -> Collection[str]:
        return json.loads(self.rows[0]).keys() if self.rows else ()

    def by(self, column: str) -> dict[str, str]:
        return dict(zip(self.ids.get(column, ()), self.rows, strict=True))

    def mismatch(self, row: Mapping[str, Any]) -> str | None:
        """Say how a row differs from its namesake here, or return None if the table holds it."""
        if canonical(row) in self._held:
            return None
        column = id_columns(row)[0]
        name, names = str(row[column]), self.ids.get(column, ())
        if name not in names:
            return f"{name} is not there, or not just once"
        changes = changed_values(json.loads(self.rows[names.index(name)]), row)
        return f"{name}: {describe_values(dict(changes))}"

    @cached_property
    def _held(self) -> frozenset[str]:
        return frozenset(self.rows)


def read_table(path: Path) -> Table:
    """Read a table in the form in which it is compared."""
    rows: list[str] = []
    ids: dict[str, list[str]] = {}
    for row in readers.read_table(path):
        if not rows:
            ids = {column: [] for column in id_columns(row.cells)}
        rows.append(canonical(row.cells))
        for column, values in ids.items():
            values.append(str(row.cells.get(column)))
    return Table(rows, {column: got for column, got in ids.items() if len(set(got)) == len(rows)})


def id_columns(row: Mapping[str, Any]) -> list[str]:
    """A table's own id comes before those that it refers to; any other text is a last resort."""
    named = [c for c in row if c.lower() in ("id", "path") or c.lower().endswith(("_id", "_key"))]
    return sorted(named, key=lambda c: c.lower() != "id") or [
        column for column in list(row)[:1] if isinstance(row[column], str)
    ]


def compare_tables(old_file: Path, new_file: Path) -> RowChanges:
    """Match rows by a column that names them in both tables, or else as wholes."""
    old, new = read_table(old_file), read_table(new_file)
    filled = [table for table in (old, new) if table.rows]
    column = next((c for c in old.ids or new.ids if all(c in t.ids for t in filled)), None)
    if column is None:
        added, removed = _lacking(new.rows, old.rows), _lacking(old.rows, new.rows)
        return RowChanges(None, added, removed, {}, not added + removed and old.rows != new.rows)
    before, after = old.by(column), new.by(column)
    return RowChanges(
        column,
        added=[name for name in after if name not in before],
        removed=[name for name in before if name not in after],
        changed={
            name: dict(changed_values(json.loads(row), json.loads(after[name])))
            for name, row in before.items()
            if after.get(name, row) != row
        },
        reordered=[n for n in before if n in after] != [n for n in after if n in before],
    )


def _lacking(rows: Sequence[str], others: Sequence[str]) -> list[str]:
    spare = Counter(others)
    numbers = []
    for number, row in enumerate(rows, 1):
        spare[row] -= 1
        if spare[row] < 0:
            numbers.append(f"row {number}")
    return numbers


def canonical(value: Any) -> str:
    """Return JSON that is equal for equal values."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=repr)


def changed_values(
    old: Any, new: Any, place: tuple[object, ...] = ()
) -> Iterator[tuple[str, Change]]:
    """Yield the dotted name of each innermost value that differs."""
    if canonical(old) == canonical(new):  # not ==, for which 1 is True and NaN is not itself
        return
    if len(place) < _MAX_DEPTH and isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key in old and key in new:
                yield from changed_values(old[key], new[key], (*place, key))
            else:
                before, after = (canonical(v[key]) if key in v else ABSENT for v in (old, new))
                yield _dotted((*place, key)), (before, after)
    elif len(place) < _MAX_DEPTH and _are_lists_alike(old, new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changed_values(pair[0], pair[1], (*place, index))
    else:
        yield _dotted(place), (canonical(old), canonical(new))


def describe_values(changes: dict[str, Change], limit: int = 3) -> str:
    """Put the first few changes on one line."""
    shown = (f"{name} {_around(*change)}".strip() for name, change in changes.items())
    return first_few(shown, limit)


def _are_lists_alike(old: Any, new: Any) -> bool:
    return isinstance(old, list) and isinstance(new, list) and len(old) == len(new)


def _dotted(place: tuple[object, ...]) -> str:
    return ".".join(map(str, place))


def _around(old: str, new: str) -> str:
    """Cut long values down to where they start to differ."""
    first = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    first = min(len(old), len(new)) if first is None else first
    start = first - _SHOWN_CHARACTERS // 3 if first > 2 * _SHOWN_CHARACTERS // 3 else 0
    end = start + _SHOWN_CHARACTERS
    return " -> ".join(
        ("..." if start else "") + text[start:end] + ("..." if len(text) > end else "")
        for text in (old, new)
    )


def describe_change(old: Path, new: Path) -> str:
    """Say by how much two files differ, in the terms of their kind. Their bytes are unequal."""
    if describe := _BY_SUFFIX.get(old.suffix.lower()):
        with suppress(InputError):
            return describe(old, new)
    before, after = old.stat().st_size, new.stat().st_size
    return f"{before:,} -> {after:,} bytes" if before != after else "the same size, other bytes"


def _audio(old_file: Path, new_file: Path) -> str:
    old, new = read_audio(old_file), read_audio(new_file)
    if (old.rate_hz, old.samples.shape) != (new.rate_hz, new.samples.shape):
        return " -> ".join(
            f"{len(audio.samples):,} frames of {audio.channels} channel(s) at {audio.rate_hz} Hz"
            for audio in (old, new)
        )
    error = new.samples - old.samples
    if not (count := np.count_nonzero(error)):
        return "equal samples, other bytes"
    signal, noise = (float(np.square(values).sum()) for values in (old.samples, error))
    level = (
        f"; the difference is at {10 * math.log10(noise / signal):.1f} dB"
        if signal and noise
        else ""
    )
    return (
        f"{count:,} of {error.size:,} samples differ, by at most "
        f"{np.abs(error).max() * FULL_SCALE:.5g} in 16-bit steps, first at "
        f"{error.any(axis=1).argmax() / old.rate_hz:.4f} s{level}"
    )


def _image(old_file: Path, new_file: Path) -> str:
    from PIL import Image

    def pixels(file: Path) -> np.ndarray[tuple[int, ...], np.dtype[np.int16]]:
        try:
            with Image.open(file, formats=["PNG", "JPEG"]) as image:
                return np.asarray(image.convert("RGBA"), np.int16)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError("is not a readable image", file) from error

    old, new = pixels(old_file), pixels(new_file)
    if old.shape != new.shape:
        return " -> ".join(f"{image.shape[1]} x {image.shape[0]} pixels" for image in (old, new))
    error = np.abs(new - old).max(axis=2)
    if not (count := np.count_nonzero(error)):
        return "equal pixels, other bytes"
    return f"{count:,} of {error.size:,} pixels differ, by at most {error.max()} of 255"


def _json(old: Path, new: Path) -> str:
    changes = dict(changed_values(readers.read_json(old), readers.read_json(new)))
    return describe_values(changes, 5) or "equal values, other bytes"


_BY_SUFFIX: dict[str, Callable[[Path, Path], str]] = {
    ".wav": _audio,
    ".flac": _audio,
    ".png": _image,
    ".jpg": _image,
    ".jpeg": _image,
    ".json": _json,
}
