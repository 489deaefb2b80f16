"""Verification: are a folder's bytes the ones that its manifest lists?"""

from pathlib import Path

from audit.findings import Report
from manifests.manifest import MANIFEST, Entry, digest_files, read_manifest
from manifests.tree import list_files, path_fault

CODES = ("schema.manifest", "bytes.missing", "bytes.lfs_pointer", "bytes.changed")
_LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_MAX_BYTES = 1024


def verify(
    root: str | Path, *, quick: bool = False, partial: bool = False, strict: bool = False
) -> Report:
    """Compare a folder with its manifest.

    `quick` compares sizes only; `partial` accepts absent files; `strict` refuses extra ones.
    """
    report = Report(Path(root), strict=strict)
    check_bytes(report, quick=quick, partial=partial)
    return report


def check_bytes(
    report: Report, *, quick: bool = False, partial: bool = False, sha256: bool = False
) -> tuple[list[Entry], set[str]]:
    """Return the manifest's usable rows, and the paths among them that are safe to open."""
    root = report.root
    present = set(list_files(root)) - {MANIFEST}
    report.declare(CODES)
    report.declare(["bytes.extra"], "warning")
    entries = _usable_entries(report)
    for path in sorted(present):
        report["bytes.extra"].expect(path in entries, path, "is not in the manifest")

    # Only what the walk found is opened, so no path passes through a link to a folder.
    found = {path for path in entries.keys() & present if (root / path).is_file()}
    to_hash = []
    for path, entry in entries.items():
        if path in present or not partial:
            what = "is a broken link, or not a regular file" if path in present else "is missing"
            report["bytes.missing"].expect(path in found, path, f"{what}; download it again")
        if path in found and _has_right_size(report, entry):
            to_hash.append(entry)
    if absent := partial and len(entries.keys() - present):
        report.notes.append(
            f"{absent:,} of {len(entries):,} files are absent, and were not checked"
        )

    if quick:
        report["bytes.changed"].examined += len(to_hash)
        report.declare(["bytes.content"])
        report["bytes.content"].skip_reason = "--quick compares sizes only"
        return list(entries.values()), found
    digests = digest_files(root, [entry.path for entry in to_hash], sha256=sha256)
    for entry, digest in zip(to_hash, digests, strict=True):
        same = digest.blake3 == entry.blake3 and digest.sha256 in (None, entry.sha256)
        message = "has the right size but other bytes; download it again"
        report["bytes.changed"].expect(same, entry.path, message)
    return list(entries.values()), found


def _usable_entries(report: Report) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for entry in read_manifest(report.root):
        fault = path_fault(entry.path) or ("is listed twice" if entry.path in entries else None)
        if report["schema.manifest"].expect(not fault, MANIFEST, f"{entry.path!r} {fault}"):
            entries[entry.path] = entry
    return entries


def _has_right_size(report: Report, entry: Entry) -> bool:
    file = report.root / entry.path
    size = file.stat().st_size
    pointer = (
        size != entry.bytes
        and size <= _LFS_POINTER_MAX_BYTES
        and file.read_bytes().startswith(_LFS_POINTER_START)
    )
    message = "is a Git LFS pointer, not the file; run `git lfs pull`"
    if report["bytes.lfs_pointer"].expect(not pointer, entry.path, message) and size != entry.bytes:
        message = f"expected {entry.bytes:,} bytes, got {size:,}; download it again"
        report["bytes.changed"].expect(False, entry.path, message)
    return size == entry.bytes
