"""Verification: are a folder's bytes the ones that a checksum list gives?"""

import os
import re
import stat
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests import manifest
from earmark_manifests.hashing import hash_file, is_small_and_intact
from earmark_manifests.listings import (
    LISTING_NAMES,
    Listed,
    Listing,
    UnknownFieldsError,
    checksum_lists,
    find_listing,
    read_listing,
    read_listing_in,
)
from earmark_manifests.origin import Address, download_commands
from earmark_manifests.readers import LFS_POINTER_START
from earmark_manifests.threads import map_files
from earmark_manifests.tree import are_plain, is_litter, links_out, list_files, path_fault
from earmark_schemas.errors import GateError, InputError, first_few, printable
from earmark_schemas.findings import Report

CODES = ("schema.manifest", "bytes.missing", "bytes.lfs_pointer", "bytes.changed")
STALE_REPORT = "does not vouch for these files: they changed after it was written"
NO_LIST = "there is no checksum list"
_LFS_POINTER_MAX_BYTES = 1024
_BAG_FILES = ("bagit.txt", "bag-info.txt")
_ARCHIVE = re.compile(r"\.(zip|z\d\d|tar|tgz|gz|bz2|xz|zst|7z|rar)$", re.IGNORECASE)


@dataclass(frozen=True)
class Comparison:
    """What became of a list's rows."""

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
    checksums: Path | None = None,
) -> Report:
    """Compare a folder with `listing`, or else with its main list, and with its other lists.

    `quick` compares sizes only; `partial` accepts absent files; `strict` refuses extra ones.
    `checksums` is one more list, whose paths count from the folder.
    """
    report = Report(Path(root), strict=strict)
    given = [_given_list(report.root, checksums)] if checksums else []
    if given and not manifest.is_manifest(manifest.manifest_path(report.root)):
        listing = given.pop()
    listing = listing or require_listing(report.root)
    compared = check_bytes(report, listing, quick, partial, also=given)
    if compared.damaged:
        report.notes.append("If this came from the Hub, fetch the damaged files again with:")
        report.notes += download_commands(Path(root), compared.damaged, origin)
    return report


def require_undamaged(root: Path, checksums: Path | None = None) -> None:
    """Refuse to vouch for a folder that contradicts a checksum list that Earmark did not write."""
    report, present, old = Report(root), set(list_files(root)), manifest.manifest_path(root)
    given = [_given_list(root, checksums)] if checksums else []
    if listings := given + _other_lists(
        report, present, old.name if manifest.is_manifest(old) else None
    ):
        _compare(report, listings, present, quick=False, partial=False, every_digest=True)
    if errors := [f"{f.path}: {f.message}" for f in report.findings if f.severity == "error"]:
        raise GateError(
            f"{root}: was not sealed, since its checksums show damage. If the files were changed "
            "on purpose, update or remove the list.\n" + "\n".join(map(printable, errors[:20]))
        )


def require_listing(root: Path) -> Listing:
    """Return a folder's main checksum list, or say how to do without one."""
    if listing := find_listing(root):
        return listing
    raise InputError(
        "has no manifest.jsonl or SHA256SUMS, nor another checksum list under a usual name; name "
        "a release's root, name a list with --checksums FILE, compare with the Hub by `earmark "
        "verify --repo NAMESPACE/NAME`, or run `earmark seal` to record the files as they are now",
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
    also: Sequence[Listing] = (),
) -> Comparison:
    """Compare `report.root` with a list, and with every other list that the folder holds.

    Without `every_digest`, a file is compared by the quickest digest of each row that lists it.
    """
    present = set(list_files(report.root))
    listings = [listing, *also, *_other_lists(report, present, listing.name)]
    return _compare(report, listings, present, quick, partial, every_digest)


def check_bytes_if_listed(
    report: Report, checksums: Path | None, tables: Collection[str] = ()
) -> Comparison | None:
    """Like `check_bytes`, for a folder that need not have a list. `tables` are known to be none."""
    root, present = report.root, set(list_files(report.root))
    listings = [_given_list(root, checksums)] if checksums else []
    try:
        if not listings or manifest.is_manifest(manifest.manifest_path(root)):
            listings[:0] = filter(None, [find_listing(root)])
    except InputError as error:
        name = os.path.relpath(error.path or root, root)
        if not isinstance(error, UnknownFieldsError) and name not in tables:
            report.declared("schema.manifest").unreadable(name, error)
            return None
    if listings and (checksums or not _only_absent_archives(listings[0], present)):
        return check_bytes(report, listings[0], every_digest=True, also=listings[1:])
    if others := [listing for listing in _other_lists(report, present, None) if listing.rows]:
        return _compare(report, others, present, quick=False, partial=False, every_digest=True)
    for code in CODES:
        report.withdraw(code, NO_LIST)
    return None


def _only_absent_archives(listing: Listing, present: Collection[str]) -> bool:
    return all(_ARCHIVE.search(row.path) and row.path not in present for row in listing.rows)


def _given_list(root: Path, file: Path) -> Listing:
    place, folder = file.parent.resolve() / file.name, root.resolve()
    name = place.relative_to(folder) if place.is_relative_to(folder) else place
    return read_listing(file, name.as_posix())


def _other_lists(report: Report, present: set[str], main: str | None) -> list[Listing]:
    report.declare(CODES)
    listings = []
    for name in checksum_lists(report.root, present - {main}):
        with report["schema.manifest"].reading(name):
            listing = read_listing_in(report.root, name)
            if _only_absent_archives(listing, present):
                report.notes.append(f"{name} lists only archives that are not here.")
                listing = Listing(name, [])
            listings.append(listing)
    return listings


def _compare(
    report: Report,
    listings: Sequence[Listing],
    present: set[str],
    quick: bool,
    partial: bool,
    every_digest: bool,
) -> Comparison:
    root, folder, main = report.root, f"{report.root}/", listings[0].name
    by_list = [(listing.name, usable_rows(listing, report)) for listing in listings]
    listed = dict(by_list[0][1])
    elsewhere = {path for _, rows in by_list[1:] for path in rows}
    for _, rows in by_list[1:]:
        listed |= {path: row for path, row in rows.items() if path not in listed}
    absent = listed.keys() - present
    respelt = _respelt(absent, present - listed.keys())
    # A manifest names every file, so that another list cannot bring one in.
    if main in manifest.MANIFEST_NAMES:
        known, lists = by_list[0][1], {main}
    else:
        known, lists = listed, {listing.name for listing in listings}.union(_BAG_FILES)
    check_extra(report, known, present - (lists - known.keys()) - set(respelt.values()))
    if partial:
        note_absent(report, len(absent) - len(respelt), len(listed))

    def claims(path: str) -> dict[str, Listed]:
        return {name: rows[path] for name, rows in by_list if path in rows}

    def examine(path: str) -> tuple[int | None, str | None]:
        """Return a regular file's size, and the name of a list that it does not match."""
        file, row = folder + path, listed[path]
        is_simple = not (quick or every_digest or path in elsewhere)
        if is_simple and is_small_and_intact(file, row.bytes, row.blake3):
            return row.bytes, None
        if (size := _size(file)) is None:
            return None, None
        for name, claim in claims(path).items():
            if claim.bytes not in (None, size):
                return size, name
        if not quick:
            return size, _wrong_digest(file, claims(path), every_digest)
        is_pointer = row.bytes is None and _is_pointer(root, path)
        return size, next(iter(claims(path))) if is_pointer else None

    # Only what the walk found is opened, so no path passes through a link to a folder.
    found = [path for path in listed if path in present]
    results = map(examine, found) if quick else map_files(examine, found, "Hashing")
    sizes: dict[str, int] = {}
    wrong: dict[str, str] = {}
    for path, (size, name) in zip(found, results, strict=True):
        if size is not None:
            sizes[path] = size
        if name:
            wrong[path] = name
    report["bytes.missing"].examined += len(sizes)
    damaged = []
    for path in [path for path in listed if path not in sizes]:
        if path in respelt:
            report["bytes.missing"].expect(False, path, _respelling(path, respelt[path]))
        elif path in present or not partial:
            report["bytes.missing"].expect(False, path, _absence(root, path, present))
            damaged.append(path)
    sound = len(sizes) - len(wrong)
    report["bytes.lfs_pointer"].examined += sound
    if quick:
        note_quick(report, listings[0])
        sound = sum(listed[path].bytes is not None for path in sizes if path not in wrong)
    report["bytes.changed"].examined += sound
    for path, name in sorted(wrong.items()):
        _explain(report, claims(path)[name], sizes[path], name)
    # A link to somewhere else is read only while it holds what the list promises.
    readable = (sizes.keys() & known) - {path for path in wrong if links_out(root, path)}
    return Comparison(known, readable, sorted([*damaged, *wrong]))


def files_without_listing(report: Report, reason: str) -> list[manifest.Entry]:
    """Describe the files of a folder that has no usable list, and say what went unchecked."""
    root = report.root
    report.declare(CODES)
    for code in ("schema.manifest", "bytes.changed"):
        report[code].skip_reason = reason
    readable = []
    for path in list_files(root):
        if _size(f"{root}/{path}") is None:
            fault: str | None = _absence(root, path, [path])
        else:
            fault = "is a link that leaves the folder" if links_out(root, path) else None
        if report["bytes.missing"].expect(not fault, path, str(fault)) and not path_fault(path):
            _expect_no_pointer(report, path)
            readable.append(path)
    return manifest.describe_files(root, readable)


def usable_rows(listing: Listing, report: Report) -> dict[str, Listed]:
    """Return a list's rows by path. One that is unsafe or repeated is a finding."""
    report.declare(CODES)
    check, rows = report["schema.manifest"], {row.path: row for row in listing.rows}
    if len(rows) == len(listing.rows) and listing.name not in rows and are_plain(rows):
        check.examined += len(rows)
        return rows
    rows = {}
    for row in listing.rows:
        path = row.path
        if fault := path_fault(path) or ("is listed twice" if path in rows else None):
            check.expect(False, listing.name, f"{path!r} {fault}; that row was not followed")
            continue
        check.examined += 1
        # No list can hold its own digest, and the Hub rewrites .gitattributes.
        if path != listing.name and not is_litter(path):
            rows[path] = row
    return rows


def check_extra(report: Report, listed: Collection[str], present: Collection[str]) -> None:
    """Warn of each file that is present but not listed."""
    report.declare(["bytes.extra"], "warning")
    extra = sorted(path for path in present if path not in listed and path not in LISTING_NAMES)
    report["bytes.extra"].examined += len(present) - len(extra)
    for path in extra:
        report["bytes.extra"].expect(False, path, "is not in the manifest")


def note_absent(report: Report, absent: int, listed: int) -> None:
    """Say how many files --partial left unchecked."""
    if absent:
        report.notes.append(f"{absent:,} of {listed:,} files are absent, and were not checked")


def note_quick(report: Report, listing: Listing) -> None:
    """Say what --quick left unchecked."""
    report.declare(["bytes.content"])
    report["bytes.content"].skip_reason = "--quick compares sizes only"
    report["bytes.changed"].skip_reason = f"{listing.name} has no sizes; leave out --quick"


def size_fault(expected: int, size: int) -> str:
    """Say how a file's size differs from the listed one."""
    what = "is cut short" if size < expected else "is too long"
    return f"{what}: expected {expected:,} bytes, got {size:,}"


def _wrong_digest(file: str, claims: Mapping[str, Listed], every_digest: bool) -> str | None:
    """Read a file once, and return the name of the first list whose digest it does not have."""
    expected = [
        (name, algorithms, digest)
        for name, row in claims.items()
        for algorithms, digest in row.digests()[: None if every_digest else 1]
    ]
    needed = list({algorithm for _, algorithms, _ in expected for algorithm in algorithms})
    found = dict(zip(needed, hash_file(file, needed)[1], strict=True))
    for name, algorithms, digest in expected:
        if digest not in map(found.get, algorithms):
            return name
    return None


def _explain(report: Report, row: Listed, size: int, list_name: str) -> None:
    if not _expect_no_pointer(report, row.path):
        return
    if row.bytes is None:
        fault = f"has other bytes than are listed in {list_name}"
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


def _size(file: str) -> int | None:
    """Return None for all but a regular file, or a link to one."""
    try:
        status = os.stat(file)  # noqa: PTH116 (pathlib is slower than the call)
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
