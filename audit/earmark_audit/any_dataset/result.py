"""The result of auditing any dataset: a summary for people, JSON and a table for programs."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark_audit.any_dataset.understanding import counted, heading, understood
from earmark_audit.audio_checks import Heard, Other
from earmark_audit.clips import Clip, Source
from earmark_audit.layouts import Dataset
from earmark_audit.signals.meter import Measurement
from earmark_manifests.files import replacing
from earmark_manifests.tables import csv_cell
from earmark_schemas.errors import InputError, printable
from earmark_schemas.findings import Finding, Report

if TYPE_CHECKING:
    from earmark_audit.words import Ranking

TITLES = {
    "schema.audio": "broken audio",
    "schema.format": "an unusual format",
    "schema.row": "rows that cannot be read",
    "link.path": "rows without audio",
    "link.orphan": "audio without a row",
    "link.id": "repeated ids",
    "label.duration": "a wrong duration or rate",
    "label.text": "a transcript of the wrong length",
    "label.conflict": "one sound with different labels",
    "signal.silent": "silent or very quiet",
    "signal.clipped": "clipped",
    "signal.bandwidth": "too little bandwidth",
    "signal.dropout": "dropouts",
    "signal.offset": "a DC offset",
    "signal.channel": "dead or copied channels",
    "signal.duplicate": "the same sound twice",
    "signal.words": "audio that differs from its transcript",
    "split.content": "sound that leaks between splits or datasets",
    "split.key": "a speaker or key in two splits",
    "split.text": "a transcript in two splits",
    "leak.shortcut": "labels that can be told without listening",
}
SHOWN_A_CODE = 3
_KINDS = ("error", "warning", "note", "accepted")
_ROLES = ("split", "label", "speaker", "text")


class DatasetReport(Report):
    """A report with every finding, and with all that the audit learnt on its way."""

    dataset: Dataset
    heard: Heard
    """The measurements of each recording, and the groups of copies."""

    def __init__(self, root: Path, *, strict: bool = False) -> None:
        super().__init__(root, strict=strict, every_finding=True)
        self.against: list[Other] = []
        self.words: Ranking | None = None

    @property
    def duration_s(self) -> float:
        """Of all recordings that could be decoded."""
        return sum(row.duration_s for row in self.heard.measured.rows.values())

    @property
    def complete(self) -> bool:
        """A check that failed may also have left something out."""
        return super().complete and not any(check.gaps for check in self.checks.values())

    @property
    def groups(self) -> dict[tuple[str, str], list[Finding]]:
        """The findings by kind (a severity, or "accepted") and code, the worst first."""
        groups = defaultdict(list)
        for finding in sorted(self.findings, key=lambda finding: -(finding.badness or 0)):
            kind = "accepted" if finding.accepted else finding.severity
            groups[kind, finding.code].append(finding)
        return {key: groups[key] for key in sorted(groups, key=lambda k: (_KINDS.index(k[0]), k))}

    def as_json(self) -> dict[str, Any]:
        ordered = [finding for group in self.groups.values() for finding in group]
        record: dict[str, Any] = super().as_json() | {
            "findings": [f.as_json() | {"related": list(f.related)} for f in ordered],
            "dataset": understood(self.dataset, self.duration_s),
            "notes": self.notes,
        }
        for check in record["checks"]:
            if self[check["code"]].gaps:
                check["reason"] = self[check["code"]].skip_reason
        if self.words:
            record["words"] = [
                {"id": clip.id, "path": clip.source.name, "status": v.status, "doubt": v.gap_nats}
                for clip, v in self.words.checked
            ]
        return record

    def as_text(self) -> str:
        if self.dataset.layout == "contract":  # one finding a line, as their users' scripts expect
            return super().as_text()
        return f"{heading(self.dataset, self.duration_s)}\n\n{self._summary()}"

    def excerpt(self, lines: int = 20) -> str:
        return "\n".join(self._summary().splitlines()[:lines])

    def _summary(self) -> str:
        """Return what follows the heading: a few findings of each code, and the verdict."""
        lines, totals = [], Counter[str]()
        for (kind, code), findings in self.groups.items():
            totals[kind] += len(findings)
            title = f": {TITLES[code]}" if code in TITLES else ""
            lines.append(f"{kind} {code}{title} ({len(findings):,})")
            lines += [f"  {_line(finding)}" for finding in findings[:SHOWN_A_CODE]]
            if more := len(findings[SHOWN_A_CODE:]):
                lines.append(f"  and {more:,} more; --json lists them all")
        skipped = [
            check for check in self.checks.values() if check.gaps or check.status == "skipped"
        ]
        lines += [f"skipped {check.code} {check.skip_reason}" for check in skipped]
        lines += [""] if lines else []
        lines += self.notes
        if codes := self.not_applicable:
            unlisted = ["bytes.* (no checksum list)"] if "bytes.changed" in codes else []
            others = [code for code in codes if not code.startswith(("bytes.", "schema.manifest"))]
            lines.append(f"Not applicable: {', '.join([*unlisted, *others])}.")
        found = [counted(totals[kind], kind) for kind in _KINDS[:-1] if totals[kind]]
        found += [f"{totals['accepted']:,} accepted"] if totals["accepted"] else []
        lines.append(f"{self.verdict()}; {', '.join(found)}" if found else self.verdict())
        return "\n".join(map(printable, lines))

    def files(self) -> Iterator[dict[str, Any]]:
        """Yield one row for each recording: what is said of it, what was measured and found."""
        clips: dict[Source, list[Clip]] = defaultdict(list)
        for clip in (*self.dataset.clips, *self.dataset.unlisted):
            clips[clip.source].append(clip)
        codes = defaultdict(set)
        for finding in self.findings:
            for path in (finding.path, *finding.related):
                codes[path].add(finding.code)
        groups = self._duplicate_groups()
        doubt: dict[Source, float] = {}
        for clip, verdict in self.words.checked if self.words else ():
            doubt[clip.source] = max(doubt.get(clip.source, 0.0), verdict.gap_nats)
        for source, row in self.heard.measured.rows.items():
            yield {
                "path": source.name,
                **{role: _said(clips[source], role) for role in _ROLES},
                "findings": " ".join(sorted(codes.get(source.name, ()))),
                "duplicate_group": groups.get(source.name),
                **_measurements(row),
                **({"words_doubt": doubt.get(source)} if self.words else {}),
            }

    def write_files(self, path: Path) -> None:
        """Write `files()` as Parquet or CSV, by the suffix."""
        require_table_place(path, [self.root, *(other.root for other in self.against)])
        columns: dict[str, list[Any]] = {"path": []}
        for row in self.files():
            for name, value in row.items():
                columns.setdefault(name, []).append(_encodable(value))
        with replacing(path) as scratch:
            if path.suffix.lower() == ".parquet":
                from pyarrow import parquet, table

                parquet.write_table(table(columns), scratch)
            else:
                with scratch.open("w", encoding="utf-8", newline="") as file:
                    writer = csv.writer(file)
                    writer.writerow(columns)
                    writer.writerows(
                        map(csv_cell, row) for row in zip(*columns.values(), strict=True)
                    )

    def _duplicate_groups(self) -> dict[str, int]:
        """Number the sets of files that share sound, also by way of a third, from 1."""
        sets: dict[str, set[str]] = {}
        for match in self.heard.matches:
            parts = [sets.get(each.path) or {each.path} for each in match.passages]
            largest = max(parts, key=len)
            for part in parts:
                if part is not largest:
                    largest |= part
                    sets.update(dict.fromkeys(part, largest))
            sets.update((each.path, largest) for each in match.passages)
        numbers: dict[int, int] = {}
        return {path: numbers.setdefault(id(sets[path]), len(numbers) + 1) for path in sorted(sets)}


def require_table_place(path: Path, datasets: Sequence[Path]) -> None:
    """Refuse a place where the table of files cannot go."""
    if path.suffix.lower() not in (".csv", ".parquet") or path.is_dir():
        raise InputError("give --files a file whose name ends in .csv or .parquet", path)
    # The write replaces a link instead of following it, so the last part is not resolved.
    if any((path.parent.resolve() / path.name).is_relative_to(root.resolve()) for root in datasets):
        raise InputError(
            "lies inside the dataset, which an audit never changes; choose another", path
        )


def _line(finding: Finding) -> str:
    named = not finding.path or (finding.related and finding.path in finding.message)
    line = finding.message if named else f"{finding.path}: {finding.message}"
    return f"{line} [{finding.accepted}]" if finding.accepted else line


def _said(clips: Sequence[Clip], role: str) -> str | None:
    """Join what the clips of one recording say."""
    values = [value for clip in clips if (value := getattr(clip, role))]
    return (" ".join(values) if role == "text" else "; ".join(dict.fromkeys(values))) or None


def _measurements(row: Measurement) -> dict[str, Any]:
    """Leave empty what was not measured, so that no filter takes a broken file for a quiet one."""
    values = {column.name: getattr(row, column.name) for column in fields(row)}
    if row.fault:
        values = {k: v if k == "unsupported" else v or None for k, v in values.items()}
    return {
        k: repr(v) if v and isinstance(v, tuple) else None if v == () else v
        for k, v in values.items()
    }


def _encodable(value: object) -> object:
    """A file's name need not be UTF-8."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
