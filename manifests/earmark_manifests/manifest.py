"""manifest.jsonl: the size and digests of every other file in a folder."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from earmark_manifests.files import require_replaceable, write_text
from earmark_manifests.hashing import FileDigest, digest_file, digest_of, sha256_file
from earmark_manifests.readers import read_json, read_json_lines, read_lines
from earmark_manifests.threads import map_files
from earmark_manifests.tree import list_files, path_fault
from earmark_schemas.errors import InputError

MANIFEST = "manifest.jsonl"
SPARE_MANIFEST = "earmark-manifest.jsonl"
"""The manifest's name in a folder that has a manifest.jsonl of its own."""
MANIFEST_NAMES = (SPARE_MANIFEST, MANIFEST)
REPORT = "audit/package_validation.json"
_FIELDS = {"path", "bytes", "sha256", "blake3"}
_DIGEST = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True, slots=True)
class Entry:
    """`ManifestRow` without pydantic, whose import would outlast a verify."""

    path: str
    bytes: int
    sha256: str
    blake3: str


def manifest_path(root: Path) -> Path:
    """Return where a folder's manifest is, if it has one. Every reader finds it through this."""
    return root / (SPARE_MANIFEST if os.path.lexists(root / SPARE_MANIFEST) else MANIFEST)


def is_manifest(file: Path) -> bool:
    """Whether a file is a manifest that Earmark wrote, by its first row."""
    with suppress(InputError):
        for _, row in read_json_lines(file):
            return isinstance(row, dict) and row.keys() == _FIELDS
    return False


def digest_files(root: Path, paths: Sequence[str], *, sha256: bool) -> list[FileDigest]:
    """Hash files on several threads."""
    return map_files(lambda path: digest_file(root / path, sha256=sha256), paths, "Hashing")


def describe_files(root: Path, paths: Sequence[str]) -> list[Entry]:
    """Return the manifest's rows for some of a folder's files."""
    for path in paths:
        fault = path_fault(path) or (None if (root / path).is_file() else "is not a regular file")
        if fault:
            raise InputError(f"{path!r} {fault}; rename or remove it", root)
    digests = digest_files(root, paths, sha256=True)
    return [
        Entry(path, digest.bytes, str(digest.sha256), digest.blake3)
        for path, digest in zip(paths, digests, strict=True)
    ]


def write_manifest(root: Path, entries: Iterable[Entry], name: str = MANIFEST) -> None:
    """Write the rows in the order of their paths."""
    ordered = sorted(entries, key=lambda entry: entry.path)
    lines = [json.dumps(asdict(entry), ensure_ascii=False) + "\n" for entry in ordered]
    write_text(root / name, "".join(lines))


def seal(root: Path) -> list[Entry]:
    """Write the manifest of any folder, and replace no file but an earlier manifest."""
    paths, name = list_files(root), _name_to_write(root)
    entries = describe_files(root, [path for path in paths if path != name])
    if not entries:
        raise InputError("holds no file to seal", root)
    write_manifest(root, entries, name)
    return entries


def _name_to_write(root: Path) -> str:
    file = manifest_path(root)
    if not is_manifest(file):
        if os.path.lexists(file):  # the dataset's own
            file = root / SPARE_MANIFEST
        require_replaceable(file)
    elif _has_other_rows(file):
        raise InputError("has rows that Earmark did not write; move them to another file", file)
    return file.name


def _has_other_rows(manifest: Path) -> bool:
    """Whether someone has added to it. A row that is merely cut short is still ours."""
    for _, line in read_lines(manifest):
        try:
            if set(json.loads(line)) != _FIELDS:
                return True
        except (ValueError, TypeError, RecursionError):
            if not '{"path": '.startswith(line[:9]):
                return True
    return False


def read_manifest(root: Path) -> list[Entry]:
    """Return the rows as written; their paths are still to be judged."""
    path = manifest_path(root)
    if not path.is_file():
        raise InputError(f"has no {MANIFEST}; name a release's root, or run `earmark seal`", root)
    entries = []
    for line, row in read_json_lines(path):
        match row:
            case {"path": str(name), "bytes": int(size), "sha256": str(a), "blake3": str(b)} if (
                _DIGEST.fullmatch(a.lower()) and _DIGEST.fullmatch(b.lower())
            ):
                entries.append(Entry(name, size, a.lower(), b.lower()))
            case _:
                raise InputError(
                    "expected path, bytes, sha256 and blake3; download the manifest again",
                    path,
                    line,
                )
    if not entries:
        raise InputError("lists no file; download it again", path)
    return entries


def manifest_digest(root: Path) -> str:
    """Name a release. It is SHA-256 so that shipped scorers and `sha256sum` can compute it too."""
    return sha256_file(manifest_path(root))


def payload_digest(entries: Iterable[Entry]) -> str:
    """Identify what an audit examined: every file but its own report and the manifest."""
    return digest_of({e.path: e.blake3 for e in entries if e.path not in (MANIFEST, REPORT)})


def vouches_for(report: Path, entries: Iterable[Entry]) -> bool:
    """Whether a stored report records an audit that these very files passed."""
    match read_json(report):
        case {"ok": True, "payload_blake3": digest}:
            return bool(digest == payload_digest(entries))
    return False
