"""What a publication did, or would do."""

from dataclasses import dataclass
from pathlib import Path

from earmark_schemas.errors import first_few, printable

_PATHS_SHOWN = 20


@dataclass(frozen=True)
class Publication:
    repo_id: str
    manifest_digest: str
    dry_run: bool
    created: bool
    """Whether the repository is new."""
    public: bool
    tag: str
    replaced_tag: str | None
    """The tag given to what `main` held before, if that had none."""
    added: tuple[str, ...]
    changed: tuple[str, ...]
    deleted: tuple[str, ...]
    kept: tuple[str, ...]
    """Files that others added, which stay."""
    unchanged: int
    changed_bytes: int
    """The size of the added and changed files. What the Hub already stores is not sent."""
    unchecked: tuple[str, ...]
    """The codes of the checks that the audit had to skip."""
    notes: tuple[str, ...] = ()
    commit: str | None = None
    """The verified head of `main`; None in a dry run, as is `proof`."""
    proof: Path | None = None

    def as_text(self) -> str:
        lines = []
        groups = {"add": self.added, "change": self.changed, "delete": self.deleted}
        for verb, paths in (groups | {"keep": self.kept}).items():
            # A dry run is there to be read; otherwise only what may surprise is listed.
            if self.dry_run or verb in ("delete", "keep"):
                remark = " (no part of the release)" * (verb == "keep")
                lines += [f"{verb} {path}{remark}" for path in paths[:_PATHS_SHOWN]]
                if len(paths) > _PATHS_SHOWN:
                    lines.append(f"{verb} {len(paths) - _PATHS_SHOWN:,} more")
        lines.append(
            f"{len(self.added):,} added, {len(self.changed):,} changed "
            f"({self.changed_bytes / 1e6:,.1f} MB together), {len(self.deleted):,} deleted, "
            f"{self.unchanged:,} unchanged"
        )
        if self.unchecked:
            lines.append(f"The audit passed, but could not check {first_few(self.unchecked)}.")
        if self.replaced_tag:
            tense = "would be" if self.dry_run else "is"
            lines.append(f"What main held before {tense} tagged {self.replaced_tag}.")
        lines += self.notes
        kind = "new " * self.created + ("public" if self.public else "private")
        subject = f"{self.repo_id} ({kind} dataset)"
        if self.dry_run:
            lines.append(f"{subject}: dry run, nothing was written; the tag would be {self.tag}")
        else:
            outcome = "published" if any(groups.values()) else "already up to date"
            lines.append(f"Upload proof: {self.proof}")
            lines.append(f"{subject}: {outcome}, commit {self.commit}, tag {self.tag}")
        return "\n".join(map(printable, lines))
