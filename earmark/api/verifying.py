"""Checksums."""

from pathlib import Path
from typing import TYPE_CHECKING

from earmark_audit import snapshot
from earmark_manifests import manifest
from earmark_manifests.origin import URL_PREFIX, parse_address
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

if TYPE_CHECKING:
    from earmark_audit.diff import Diff


def verify(
    root: str | Path,
    *,
    quick: bool = False,
    partial: bool = False,
    strict: bool = False,
    repo: str | None = None,
    checksums: str | Path | None = None,
) -> Report:
    """Compare a folder, or hf://datasets/NAMESPACE/NAME[@REVISION], with its checksum lists.

    `quick` compares sizes only; `partial` accepts absent files; `strict` refuses extra ones.
    `repo` is where the folder came from; the Hub's hashes stand in for a manifest that it lacks.
    `checksums` is a list under any name, whose paths count from the folder.
    """
    if checksums and (repo or str(root).startswith(URL_PREFIX)):
        raise InputError("--checksums goes with a folder alone; leave out the Hub's address")
    if str(root).startswith(URL_PREFIX):
        from earmark.hub.remote import verify_remote

        if repo:
            raise InputError("--repo goes with a folder; leave it out")
        return verify_remote(parse_address(str(root)), quick=quick, partial=partial, strict=strict)
    if repo:
        from earmark.hub.remote import verify_download

        origin = parse_address(repo)
        return verify_download(Path(root), origin, quick=quick, partial=partial, strict=strict)
    given = Path(checksums) if checksums else None
    return snapshot.verify(root, quick=quick, partial=partial, strict=strict, checksums=given)


def seal(root: str | Path, *, checksums: str | Path | None = None) -> str:
    """Write the manifest of any folder, and return its digest.

    It is manifest.jsonl, or earmark-manifest.jsonl if the folder has its own file of that name.
    A folder that contradicts one of its checksum lists, or `checksums`, is refused.
    """
    snapshot.require_undamaged(Path(root), Path(checksums) if checksums else None)
    manifest.seal(Path(root))
    return manifest.manifest_digest(Path(root))


def diff(old: str | Path, new: str | Path) -> "Diff":
    """Compare two folders: their files, and the rows or samples of those that changed."""
    from earmark_audit.diff import compare_folders

    return compare_folders(Path(old), Path(new))
