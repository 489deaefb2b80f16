"""Replaces a release so that a reader, or a kill, never meets half of one."""

import ctypes
import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from earmark_manifests.files import locked
from earmark_manifests.manifest import MANIFEST, read_manifest
from earmark_manifests.tree import list_files
from earmark_schemas.errors import InputError

JOURNAL = "previous-release"
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


@contextmanager
def sole_builder(out: Path) -> Iterator[None]:
    """Keep other builds out of an output folder. The lock dies with the process."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(out / "work" / ".lock", wait=False))
        except BlockingIOError:
            message = "another build is running here; wait for it, or choose another output folder"
            raise InputError(message, out) from None
        yield


def promote(staging: Path, release: Path, work: Path) -> None:
    recover(release, work)
    release.parent.mkdir(parents=True, exist_ok=True)
    if not release.exists():
        staging.rename(release)
        return
    _keep_strays(release, work)
    if exchange(staging, release):
        shutil.rmtree(staging)
    else:
        release.rename(work / JOURNAL)
        staging.rename(release)
        shutil.rmtree(work / JOURNAL)


def recover(release: Path, work: Path) -> None:
    """Undo or finish a promotion that was killed around its two renames."""
    if (work / JOURNAL).exists():
        if release.exists():
            shutil.rmtree(work / JOURNAL)
        else:
            (work / JOURNAL).rename(release)


def exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step; return False where the system cannot, as on NFS and macOS."""
    renameat2 = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if renameat2 is None:
        return False
    if renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        return False
    raise OSError(code, os.strerror(code), str(second))


def _keep_strays(release: Path, work: Path) -> None:
    """Files that someone added to the old release, such as their results, are not ours to drop."""
    try:
        listed = {MANIFEST, *(entry.path for entry in read_manifest(release))}
    except InputError:
        listed = set()
    strays = [path for path in list_files(release) if path not in listed]
    if (release / ".git").exists():
        strays.append(".git")
    if strays:
        kept = Path(tempfile.mkdtemp(prefix="kept-", dir=work))
        for path in strays:
            (kept / path).parent.mkdir(parents=True, exist_ok=True)
            (release / path).rename(kept / path)
        message = f"moved {len(strays)} files that were not part of {release} to {kept}"
        print(f"earmark: note: {message}", file=sys.stderr)
