"""How two folders differ: in files, and within a changed file in rows, values or samples.

The bytes are compared, not the manifests, so neither folder needs one or has to be trusted.
"""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from earmark_audit.diff.contents import describe_change
from earmark_audit.diff.rows import TABLE_SUFFIXES, RowChanges, compare_tables
from earmark_manifests.manifest import digest_files
from earmark_manifests.tree import links_out, list_files
from earmark_schemas.errors import InputError, printable

Status = Literal["added", "removed", "changed", "unreadable"]
MAX_FILES_SHOWN = 200


@dataclass(frozen=True)
class FileChange:
    path: str
    status: Status
    detail: str = ""
    rows: RowChanges | None = None


@dataclass(frozen=True)
class Diff:
    files: list[FileChange]
    unchanged: int

    @property
    def same(self) -> bool:
        return not self.files

    def as_json(self) -> dict[str, Any]:
        return {"same": self.same, **asdict(self)}

    def as_text(self) -> str:
        lines = []
        # Tables first: a list of changed audio could push them out of sight.
        for change in sorted(self.files, key=lambda c: c.rows is None)[:MAX_FILES_SHOWN]:
            lines.append(
                f"{change.status} {change.path}" + f": {change.detail}" * bool(change.detail)
            )
            lines += [f"    {line}" for line in change.rows.examples()] if change.rows else []
        if (unlisted := len(self.files) - MAX_FILES_SHOWN) > 0:
            lines.append(f"and {unlisted:,} more, which --json lists")
        tally = Counter(change.status for change in self.files)
        counts = [f"{count:,} {status}" for status, count in sorted(tally.items())]
        lines.append(f"files: {', '.join([*counts, f'{self.unchanged:,} unchanged'])}")
        return "\n".join(map(printable, lines))


def compare_folders(old: Path, new: Path) -> Diff:
    before, after = _digests(old), _digests(new)
    changes, unchanged = [], 0
    for path in sorted({*before, *after}):
        if path not in before or path not in after:
            changes.append(FileChange(path, "added" if path in after else "removed"))
        elif None in (before[path], after[path]):
            detail = "is no regular file, or is a link that leaves its folder"
            changes.append(FileChange(path, "unreadable", detail))
        elif before[path] != after[path]:
            changes.append(_change(path, old / path, new / path))
        else:
            unchanged += 1
    return Diff(changes, unchanged)


def _digests(root: Path) -> dict[str, str | None]:
    paths = list_files(root)
    readable = [path for path in paths if not links_out(root, path) and (root / path).is_file()]
    digests = (digest.blake3 for digest in digest_files(root, readable, sha256=False))
    return dict.fromkeys(paths) | dict(zip(readable, digests, strict=True))


def _change(path: str, old: Path, new: Path) -> FileChange:
    if not path.lower().endswith(TABLE_SUFFIXES):
        return FileChange(path, "changed", describe_change(old, new))
    try:
        rows = compare_tables(old, new)
    except InputError as error:
        return FileChange(path, "changed", f"its rows cannot be compared: {error}")
    return FileChange(path, "changed", rows.summary(), rows)
