"""Verification that involves the Hub: of a repository, or of a download against one."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark.hub.repository import MAIN, Repository
from earmark.hub.trees import Tree
from earmark_audit import snapshot
from earmark_manifests.hashing import digest_of, sha256_file
from earmark_manifests.listings import LISTING_NAMES, Listed, Listing, find_listing, read_listing
from earmark_manifests.origin import Address, downloaded_commit
from earmark_manifests.readers import LFS_POINTER_START
from earmark_manifests.threads import map_files
from earmark_manifests.tree import list_files
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report


def verify_remote(address: Address, *, quick: bool, partial: bool, strict: bool) -> Report:
    """Compare a repository with its own manifest.

    The Hub records the SHA-256 of large files. Of small ones it does not, so those are fetched.
    """
    repository = Repository(address.repo_id)
    commit = repository.head(address.revision or MAIN).commit
    tree = repository.tree(commit)
    listing = _listing_of(repository, commit, tree)
    report = Report(Path(address.repo_id), strict=strict)
    report.subject = str(Address(address.repo_id, commit))
    listed = snapshot.usable_rows(listing, report)
    snapshot.check_extra(report, listed, tree.keys() - {listing.name})
    present = {path: row for path, row in listed.items() if path in tree}
    for path in present if partial else listed:
        report["bytes.missing"].expect(path in tree, path, "is not in the repository")
    if partial:
        snapshot.note_absent(report, len(listed) - len(present), len(listed))

    if quick:
        snapshot.note_quick(report, listing)
        report["bytes.lfs_pointer"].skip_reason = "--quick fetches no file"
        for path, row in present.items():
            if row.bytes is not None:
                fault = _fault(row, tree[path], row.sha256)
                report["bytes.changed"].expect(not fault, path, fault)
    else:
        _compare_content(repository, commit, tree, present, report)
    return report


def verify_download(
    root: Path, address: Address, *, quick: bool, partial: bool, strict: bool
) -> Report:
    """Compare a folder with its own manifest, or else with the Hub's hashes."""
    files = list_files(root)
    listing, notes = None, []
    with suppress(InputError):  # a manifest that cannot be read is one more file to compare
        listing = find_listing(root)
    if listing is None:
        repository = Repository(address.repo_id)
        revision = address.revision or downloaded_commit(root, files) or MAIN
        commit = repository.head(revision).commit
        address = Address(address.repo_id, commit)
        listing = Listing(str(address), list(repository.tree(commit).values()))
        if not listing.rows:
            raise InputError(f"{address} holds no file; check the name and the revision")
        notes = [f"With no readable manifest here, the hashes are those of {address}."]
    report = snapshot.verify(
        root, quick=quick, partial=partial, strict=strict, listing=listing, origin=address
    )
    report.notes[:0] = notes
    return report


def _listing_of(repository: Repository, commit: str, tree: Tree) -> Listing:
    address = Address(repository.id, commit)
    name = next((name for name in LISTING_NAMES if name in tree), None)
    if name is None:
        raise InputError(
            f"{address} has no manifest.jsonl or SHA256SUMS; download it, and compare the copy "
            f"with the Hub's hashes by `earmark verify FOLDER --repo {repository.id}`"
        )
    with TemporaryDirectory() as scratch:
        try:
            return read_listing(repository.download(name, commit, Path(scratch, name)), name)
        except InputError as error:
            raise InputError(error.reason, f"{address}/{name}", error.line) from None


def _compare_content(
    repository: Repository, commit: str, tree: Tree, rows: Mapping[str, Listed], report: Report
) -> None:
    with TemporaryDirectory() as scratch:

        def examine(path: str) -> tuple[str | None, bool]:
            """Return the file's SHA-256, and whether it looks like a pointer."""
            if tree[path].sha256:
                return tree[path].sha256, False
            copy = repository.download(path, commit, Path(scratch, digest_of(path)))
            with copy.open("rb") as file:
                is_pointer = file.readline(1024).startswith(LFS_POINTER_START)
            found = sha256_file(copy), is_pointer
            copy.unlink()
            return found

        examined = map_files(examine, list(rows), "Comparing")
    pointer = "was committed as a Git LFS pointer, not as the file; upload it again"
    for (path, row), (sha256, is_pointer) in zip(rows.items(), examined, strict=True):
        fault = _fault(row, tree[path], sha256)
        if report["bytes.lfs_pointer"].expect(not (fault and is_pointer), path, pointer):
            report["bytes.changed"].expect(not fault, path, fault)
    if large := sum(tree[path].sha256 is not None for path in rows):
        report.notes.append(f"Compared by the Hub's own SHA-256, not downloaded: {large:,} files.")


def _fault(row: Listed, stored: Listed, sha256: str | None) -> str:
    if row.bytes is not None and row.bytes != stored.bytes:
        return snapshot.size_fault(row.bytes, stored.bytes or 0)
    return "" if sha256 == row.sha256 else "has other bytes than are listed"
