"""Verification: are a folder's bytes the ones that a checksum list gives?"""

import os
import stat
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests.hashing import Algorithm, hash_file
from earmark_manifests.listings import LISTING_NAMES, Listed, Listing, find_listing
from earmark_manifests.manifest import Entry, describe_files
from earmark_manifests.origin import Address, download_commands
from earmark_manifests.threads import map_files
from earmark_manifests.tree import is_litter, links_out, list_files, path_fault
from earmark_schemas.errors import InputError, first_few
from earmark_schemas.findings import Report

CODES = ("schema.manifest", "bytes.missing", "bytes.lfs_pointer", "bytes.changed")
STALE_REPORT = "does not vouch for these files: they changed after it was written"
LFS_POINTER_START = b"version https://git-lfs.github.com/spec/"
_LFS_POINTER_MAX_BYTES = 1024


@dataclass(frozen=True)
class Comparison:
    listed: Mapping[str, Listed]
    """The rows whose paths are usable."""
    readable: Collection[str]
    """The paths among them that are present and safe to open."""
    damaged: list[str]
    """The paths that a new download would mend."""


def verify(
    root: str | Path,
    *,
    quick: bool = False,
    partial: bool = False,
    strict: bool = False,
    listing: Listing | None = None,
    origin: Address | None = None,
) -> Report:
    """Compare a folder with `listing`, or else with its own manifest or SHA256SUMS.

    `quick` compares sizes only; `partial` accepts absent files; `strict` refuses extra ones.
    """
    report = Report(Path(root), strict=strict)
    compared = check_bytes(report, listing or require_listing(Path(root)), quick, partial)
    if compared.damaged:
        report.notes.append("If this came from the Hub, fetch the damaged files again with:")
        report.notes += download_commands(Path(root), compared.damaged, origin)
    return report


def require_listing(root: Path) -> Listing:
    if listing := find_listing(root):
        return listing
    list_files(root)  # says so, if it is no folder
    raise InputError(
        "has no manifest.jsonl or SHA256SUMS; name a release's root, compare with the Hub by "
        "`earmark verify --repo NAMESPACE/NAME`, or run `earmark seal`",
        root,
    )


def require_whole(root: Path, *, partial: bool = False) -> None:
    """Refuse a folder whose files differ from its manifest."""
    findings = verify(root, partial=partial).findings
    if damaged := [f.path for f in findings if f.severity == "error" and f.path]:
        message = f"files differ from the manifest ({first_few(damaged)}); see `earmark verify`"
        raise InputError(message, root)


def check_bytes(
    report: Report,
    listing: Listing,
    quick: bool = False,
    partial: bool = False,
    *,
    every_digest: bool = False,
) -> Comparison:
    """Without `every_digest`, a file is compared by the quickest digest that its row has."""
    root = report.root
    present = set(list_files(root)) - {listing.name}
    listed = usable_rows(listing, report)
    absent = listed.keys() - present
    respelt = _respelt(absent, present - listed.keys())
    check_extra(report, listed, present - set(respelt.values()))
    if partial:
        note_absent(report, len(absent) - len(respelt), len(listed))

    # Only what the walk found is opened, so no path passes through a link to a folder.
    sizes: dict[str, int] = {}
    damaged = []
    for path in listed:
        if path in respelt:
            report["bytes.missing"].expect(False, path, _respelling(path, respelt[path]))
        elif path in present or not partial:
            size = _size(root, path) if path in present else None
            if size is None:
                report["bytes.missing"].expect(False, path, _absence(root, path, present))
                damaged.append(path)
            else:
                report["bytes.missing"].examined += 1
                sizes[path] = size

    wrong = {path for path, size in sizes.items() if listed[path].bytes not in (None, size)}
    rows = [listed[path] for path in sizes if path not in wrong]
    if quick:
        note_quick(report, listing)
        wrong |= {row.path for row in rows if row.bytes is None and _is_pointer(root, row.path)}
        report["bytes.changed"].examined += sum(row.bytes is not None for row in rows)
    else:
        same = map_files(lambda row: _has_digests(root, row, every_digest), rows, "Hashing")
        wrong |= {row.path for row, is_same in zip(rows, same, strict=True) if not is_same}
        report["bytes.changed"].examined += sum(same)
    report["bytes.lfs_pointer"].examined += len(sizes) - len(wrong)
    for path in sorted(wrong):
        _explain(report, listed[path], sizes[path])
    # A link to somewhere else is read only while it holds what the list promises.
    readable = sizes.keys() - {path for path in wrong if links_out(root, path)}
    return Comparison(listed, readable, sorted([*damaged, *wrong]))


def files_without_listing(report: Report, reason: str) -> list[Entry]:
    """Describe the files of a folder that has no usable list, and say what went unchecked."""
    root = report.root
    report.declare(CODES)
    for code in ("schema.manifest", "bytes.changed"):
        report[code].skip_reason = reason
    readable = []
    for path in list_files(root):
        if _size(root, path) is None:
            fault: str | None = _absence(root, path, [path])
        else:
            fault = "is a link that leaves the folder" if links_out(root, path) else None
        if report["bytes.missing"].expect(not fault, path, str(fault)) and not path_fault(path):
            _expect_no_pointer(report, path)
            readable.append(path)
    return describe_files(root, readable)


def usable_rows(listing: Listing, report: Report) -> dict[str, Listed]:
    report.declare(CODES)
    rows: dict[str, Listed] = {}
    for row in listing.rows:
        fault = path_fault(row.path) or ("is listed twice" if row.path in rows else None)
        message = f"{row.path!r} {fault}; that row was not followed" if fault else ""
        # No list can hold its own digest, and the Hub rewrites .gitattributes.
        ignored = row.path == listing.name or is_litter(row.path)
        if report["schema.manifest"].expect(not fault, listing.name, message) and not ignored:
            rows[row.path] = row
    return rows


def check_extra(report: Report, listed: Collection[str], present: Iterable[str]) -> None:
    report.declare(["bytes.extra"], "warning")
    for path in sorted(present):
        known = path in listed or path in LISTING_NAMES
        report["bytes.extra"].expect(known, path, "is not in the manifest")


def note_absent(report: Report, absent: int, listed: int) -> None:
    if absent:
        report.notes.append(f"{absent:,} of {listed:,} files are absent, and were not checked")


def note_quick(report: Report, listing: Listing) -> None:
    report.declare(["bytes.content"])
    report["bytes.content"].skip_reason = "--quick compares sizes only"
    report["bytes.changed"].skip_reason = f"{listing.name} has no sizes; leave out --quick"


def size_fault(expected: int, size: int) -> str:
    what = "is cut short" if size < expected else "is too long"
    return f"{what}: expected {expected:,} bytes, got {size:,}"


def _has_digests(root: Path, row: Listed, every_digest: bool) -> bool:
    known: dict[Algorithm, str | None] = {
        "blake3": row.blake3,
        "sha256": row.sha256,
        "git_blob": row.git_blob,
    }
    algorithms = [name for name in known if known[name]][: None if every_digest else 1]
    _, digests = hash_file(f"{root}/{row.path}", algorithms)
    return digests == [known[name] for name in algorithms]


def _explain(report: Report, row: Listed, size: int) -> None:
    if not _expect_no_pointer(report, row.path):
        return
    if row.bytes is None:
        fault = "has other bytes than are listed"
    elif row.bytes == size:
        fault = "has the right size but other bytes"
    else:
        fault = size_fault(row.bytes, size)
    report["bytes.changed"].expect(False, row.path, f"{fault}; download it again")


def _expect_no_pointer(report: Report, path: str) -> bool:
    message = "is a Git LFS pointer, not the file; run `git lfs pull`"
    is_pointer = _is_pointer(report.root, path)
    return report["bytes.lfs_pointer"].expect(not is_pointer, path, message)


def _is_pointer(root: Path, path: str) -> bool:
    with (root / path).open("rb") as file:
        start = file.read(_LFS_POINTER_MAX_BYTES + 1)
    return len(start) <= _LFS_POINTER_MAX_BYTES and start.startswith(LFS_POINTER_START)


def _size(root: Path, path: str) -> int | None:
    """Return None for all but a regular file, or a link to one."""
    try:
        status = os.stat(f"{root}/{path}")  # noqa: PTH116 (pathlib is slower than the call)
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _absence(root: Path, path: str, present: Collection[str]) -> str:
    if path not in present:
        return "is missing; download it again"
    if (root / path).is_symlink() and not os.path.exists(root / path):  # noqa: PTH110 (on loops)
        return "is a dangling link; download it again, and copy a cache snapshot with `cp -rL`"
    return "is not a regular file; download it again"


def _respelt(absent: Collection[str], extra: Collection[str]) -> dict[str, str]:
    """Pair absent paths with extra ones that differ only in Unicode form or letter case."""

    def folded(path: str) -> str:
        return unicodedata.normalize("NFC", path).casefold()

    spellings = {folded(path): path for path in sorted(extra)} if absent else {}
    return {path: spellings[folded(path)] for path in absent if folded(path) in spellings}


def _respelling(listed: str, found: str) -> str:
    same = unicodedata.normalize("NFC", listed) == unicodedata.normalize("NFC", found)
    how = "Unicode form, as after a copy through macOS" if same else "letter case"
    return f"is there in another {how}; rename {found!a} to {listed!a}"
