"""Sets of files as the Hub knows them, and what turns one into another."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from earmark_manifests.listings import Listed
from earmark_manifests.manifest import MANIFEST, MANIFEST_NAMES, SPARE_MANIFEST
from earmark_manifests.tree import is_litter
from earmark_schemas.errors import EarmarkError, first_few

Tree = Mapping[str, Listed]
"""By path. A file on the Hub has `sha256` if it is in LFS, or else `git_blob`; ours have both."""
MAX_ENTRIES_A_FOLDER = 10_000


@dataclass(frozen=True)
class Changes:
    """The paths to add, change and delete."""

    added: tuple[str, ...]
    changed: tuple[str, ...]
    deleted: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.added) + len(self.changed) + len(self.deleted)

    def in_order(self) -> list[str]:
        """Deletions make room first, and the manifest goes last, when what it says is true."""
        sent = sorted(
            [*self.added, *self.changed],
            key=lambda p: (p in MANIFEST_NAMES, p == SPARE_MANIFEST, p),
        )
        return [*self.deleted, *sent]


def manifest_name(tree: Tree) -> str:
    """Return the path that the manifest has in a tree, as `manifest_path` does in a folder."""
    return SPARE_MANIFEST if SPARE_MANIFEST in tree else MANIFEST


def same_content(one: Listed | None, other: Listed | None) -> bool:
    """Whether two files have the same size, and agree in a digest that both have."""
    if one is None or other is None or one.bytes != other.bytes:
        return False
    if one.sha256 and other.sha256:
        return one.sha256 == other.sha256
    return one.git_blob is not None and one.git_blob == other.git_blob


def lacking(tree: Tree, wanted: Tree) -> list[str]:
    """Return the wanted paths that `tree` does not have, or has with other bytes."""
    return sorted(path for path, file in wanted.items() if not same_content(file, tree.get(path)))


def changes_between(tree: Tree, wanted: Tree) -> Changes:
    """Return what turns `tree` into `wanted`."""
    sent = lacking(tree, wanted)
    return Changes(
        added=tuple(path for path in sent if path not in tree),
        changed=tuple(path for path in sent if path in tree),
        deleted=tuple(sorted(tree.keys() - wanted.keys())),
    )


def without_litter(files: Iterable[Listed]) -> dict[str, Listed]:
    """The Hub rewrites .gitattributes as it likes, so that is never sent, deleted or compared."""
    return {file.path: file for file in files if not is_litter(file.path)}


def require_storable(tree: Tree) -> None:
    """Refuse now what the Hub would refuse halfway."""
    entries: dict[str, set[str]] = defaultdict(set)
    for path in tree:
        while path:
            path, _, name = path.rpartition("/")
            entries[path].add(name)
    if full := [folder or "." for folder in entries if len(entries[folder]) > MAX_ENTRIES_A_FOLDER]:
        raise EarmarkError(
            f"the Hub takes {MAX_ENTRIES_A_FOLDER:,} entries a folder, and there would be more in "
            f"{first_few(full)}; spread them over subfolders"
        )
    if reserved := [path for path in tree if ".cache" in path.split("/")]:
        raise EarmarkError(f"the Hub takes no path with .cache in it; rename {first_few(reserved)}")
    if both := sorted(entries.keys() & tree.keys()):
        raise EarmarkError(
            f"{first_few(both)} would be both a file and a folder; on the Hub, move or delete the "
            "one that is no part of the release"
        )
