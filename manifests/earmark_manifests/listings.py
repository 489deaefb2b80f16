"""Checksum lists, whoever wrote them: our manifest, another manifest.jsonl, or SHA256SUMS."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark_manifests.json_files import MAX_JSON_LINES_BYTES, read_json_lines
from earmark_manifests.manifest import MANIFEST
from earmark_manifests.text import read_text
from earmark_schemas.errors import InputError

LISTING_NAMES = (MANIFEST, "SHA256SUMS", "SHA256SUMS.txt")
_PATH_KEYS = ("path", "file", "relative_path")
_SIZE_KEYS = ("bytes", "size", "size_bytes")
_DIGEST = "[0-9a-fA-F]{64}"
_DIGEST_FIELD = re.compile(rf"(?:sha256:)?({_DIGEST})")
_SUM_LINES = (
    re.compile(rf"(?P<escaped>\\?)(?P<digest>{_DIGEST})[ \t][ *]?(?P<path>.+)"),
    re.compile(rf"(?P<escaped>\\?)SHA256 ?\((?P<path>.+)\) ?= (?P<digest>{_DIGEST})"),
)


@dataclass(frozen=True, slots=True)
class Listed:
    """What a list says of one file. It has at least one digest; its path is still to be judged."""

    path: str
    bytes: int | None = None
    sha256: str | None = None
    blake3: str | None = None
    git_blob: str | None = None
    """The SHA-1 by which the Hub knows a file that is not in LFS."""


@dataclass(frozen=True)
class Listing:
    name: str
    """The list's own path in the folder, or where else it came from."""
    rows: Sequence[Listed]


class UnknownFieldsError(InputError):
    """A manifest.jsonl whose first row is not a file's checksum, as far as we can tell."""


def find_listing(root: Path) -> Listing | None:
    name = next((name for name in LISTING_NAMES if (root / name).is_file()), None)
    return read_listing(root / name, name) if name else None


def read_listing(file: Path, name: str) -> Listing:
    """`name` is one of LISTING_NAMES; a downloaded copy may have another."""
    rows = list(_manifest_rows(file) if name == MANIFEST else _sum_rows(file))
    if not rows:
        raise InputError("lists no file; download it again", file)
    return Listing(name, rows)


def _manifest_rows(file: Path) -> Iterator[Listed]:
    for index, (line, value) in enumerate(read_json_lines(file)):
        row = {key.lower(): value[key] for key in value} if isinstance(value, dict) else {}
        path, size = _first(row, _PATH_KEYS), _first(row, _SIZE_KEYS)
        if not isinstance(path, str) or "sha256" not in row:
            raise (InputError if index else UnknownFieldsError)(
                f"expected sha256, and one of {', '.join(_PATH_KEYS)}; download the manifest "
                "again, or compare with the Hub's own hashes by `earmark verify --repo`",
                file,
                line,
            )
        if size is not None and not re.fullmatch("[0-9]{1,20}", str(size)):
            raise InputError("the size is not a number of bytes; download it again", file, line)
        blake3 = _digest(row, "blake3", file, line) if "blake3" in row else None
        yield Listed(
            path if blake3 else _plain(path),  # ours are plain, and other readers rely on that
            None if size is None else int(size),
            _digest(row, "sha256", file, line),
            blake3,
        )


def _sum_rows(file: Path) -> Iterator[Listed]:
    for line, text in enumerate(read_text(file, MAX_JSON_LINES_BYTES).split("\n"), 1):
        if not text.strip() or text.startswith("#"):
            continue
        match = next(filter(None, (form.fullmatch(text.lstrip()) for form in _SUM_LINES)), None)
        if not match:
            message = "expected a SHA-256 and a path, as `sha256sum` prints; correct or remove it"
            raise InputError(message, file, line)
        path = match["path"].replace("\\\\", "\\") if match["escaped"] else match["path"]
        yield Listed(_plain(path), sha256=match["digest"].lower())


def _first(row: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((row[key] for key in keys if key in row), None)


def _digest(row: dict[str, Any], key: str, file: Path, line: int) -> str:
    if match := _DIGEST_FIELD.fullmatch(str(row[key])):
        return match[1].lower()
    raise InputError(f"{key} is not 64 hex digits; download the manifest again", file, line)


def _plain(path: str) -> str:
    """Undo what Windows and `find .` do to a relative path."""
    return path.replace("\\", "/").removeprefix("./")
