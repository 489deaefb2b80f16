"""Walking a folder that may be untrusted, and judging the paths that it names."""

import os
from collections.abc import Iterable
from pathlib import Path

from earmark_manifests.hashing import digest_file, digest_of
from earmark_manifests.origin import cache_folder
from earmark_schemas.errors import InputError

MAX_DEPTH = 64
# What git, the Hub client, Python and Finder leave in a folder.
_LITTER_NAMES = frozenset({".git", ".gitattributes", "__pycache__", ".DS_Store"})
_LITTER_FOLDER = ".cache/huggingface"


def path_fault(path: str) -> str | None:
    """Say why a path from a manifest or a row must not be opened, or return None.

    It is judged as text: the Hub's cache is made of links, so resolving it would prove nothing.
    """
    if path.startswith("/") or path[1:3] == ":/":
        return "is absolute"
    parts = path.split("/")
    if ".." in parts:
        return "leaves the folder"
    if "" in parts or "." in parts or "\\" in path or not path.isprintable():
        return "is not a plain relative path"
    return None


def is_litter(path: str) -> bool:
    """Whether a path is a tool's own, such as .git, and no part of the dataset."""
    return not _LITTER_NAMES.isdisjoint(path.split("/")) or path.startswith(f"{_LITTER_FOLDER}/")


def are_plain(paths: Iterable[str]) -> bool:
    """Whether no path has a fault or is litter, in one pass. False says nothing."""
    joined = f"/{'/'.join(paths)}/"
    marks = ("/.", "//", "\\", ":", "__pycache__")
    return joined.isprintable() and not any(mark in joined for mark in marks)


def links_out(root: Path, path: str) -> bool:
    """Whether a file is a link to a place beyond the folder, and beyond the Hub cache around it."""
    file = root / path
    bounds = cache_folder(root) or root.resolve()
    return file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(bounds)


def list_files(root: Path, *, follow_links: bool = False) -> list[str]:
    """Return every entry but folders and litter, sorted.

    A link to a folder is an entry, unless `follow_links` is given, as for a user's own input. Even
    then it is one if it leads to a folder that it lies in.
    """
    if not root.is_dir():
        raise InputError("is not a folder" if root.exists() else "no such folder", root)
    found: list[str] = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        if prefix.count("/") > MAX_DEPTH:
            raise InputError(f"is nested deeper than the limit of {MAX_DEPTH} folders", root)
        with os.scandir(root / prefix) as entries:
            for entry in entries:
                path = prefix + entry.name
                if entry.name in _LITTER_NAMES or path == _LITTER_FOLDER:
                    continue
                if entry.is_dir(follow_symlinks=False) or (
                    follow_links and entry.is_symlink() and _leads_on(root, path)
                ):
                    pending.append(f"{path}/")
                else:
                    found.append(path)
    return sorted(found)


def _leads_on(root: Path, path: str) -> bool:
    link = root / path
    above = (root / folder for folder in Path(path).parents)
    return link.is_dir() and not any(f.resolve().is_relative_to(link.resolve()) for f in above)


def regular_files(root: Path, *, follow_links: bool = False) -> dict[str, Path]:
    """Return a folder's files and links to files, or a lone file under the empty name."""
    if root.is_file():
        return {"": root}
    paths = list_files(root, follow_links=follow_links)
    return {path: root / path for path in paths if (root / path).is_file()}


def digest_tree(root: Path, *, follow_links: bool = False) -> str:
    """Identify a file or folder by its names and content."""
    files = regular_files(root, follow_links=follow_links)
    return digest_of({name: digest_file(file).blake3 for name, file in files.items()})


def fingerprint(root: Path, *, follow_links: bool = False) -> str | None:
    """Return a cheap value that changes when anything is written, or None for an absent path."""
    if not root.exists():
        return None
    files = regular_files(root, follow_links=follow_links)
    states = {name: file.stat() for name, file in files.items()}
    return digest_of({n: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in states.items()})
