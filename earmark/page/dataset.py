"""What a page says of any dataset as a whole: how it was read, its splits and distributions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from earmark.page.cases import Group, format_text, gather_groups
from earmark.page.contents import Contents
from earmark_audit.any_dataset.result import DatasetReport
from earmark_audit.any_dataset.understanding import heading, length
from earmark_audit.clips import Clip
from earmark_audit.page.charts import PALETTE, histogram
from earmark_audit.page.parts import Gap, Picture, attempt
from earmark_audit.signals.labels import length_s
from earmark_audit.signals.meter import Measurement
from earmark_manifests.manifest import manifest_digest, manifest_path
from earmark_schemas.errors import printable

MAX_ROWS = 12
_NO_SPLIT = "no split"


@dataclass
class Share:
    """One row of a table of hours."""

    name: str
    count: int = 0
    duration_s: float = 0.0
    is_rest: bool = False


@dataclass
class DatasetContents(Contents):
    understood: list[tuple[str, str]] = field(default_factory=list)
    tables: list[tuple[str, str, list[Share]]] = field(default_factory=list)
    """What the audio is divided by, what is counted, and the rows."""
    groups: Sequence[Group] = ()


def gather_dataset(report: DatasetReport) -> DatasetContents:
    """Only the excerpts are decoded again. The rest is what the audit measured."""
    root, dataset, rows = report.root, report.dataset, report.heard.measured.rows
    contents = DatasetContents(root.name, groups=gather_groups(report))
    contents.digest = manifest_digest(root) if manifest_path(root).is_file() else None
    lines = (line.partition(" ") for line in heading(dataset, report.duration_s).splitlines())
    contents.understood = [(name.capitalize(), text.strip()) for name, _, text in lines]
    contents.understood += [("Compared with", other.prefix) for other in report.against]
    counts = {
        "file": len(rows),
        "clip": len(dataset.clips) if len(dataset.clips) > len(rows) else 0,
    }
    for role in ("split", "speaker", "label"):
        counts[role] = len({getattr(clip, role) for clip in dataset.clips} - {None, ""})
    contents.headline = [(length(report.duration_s), "of audio")]
    contents.headline += [(f"{n:,}", f"{k}s" if n > 1 else k) for k, n in counts.items() if n]

    clips = [(clip, _length_s(clip, rows[clip.source])) for clip in dataset.clips]
    splits = _shares((clip.split or _NO_SPLIT, seconds) for clip, seconds in clips)
    labels = _shares((clip.label or "no label", seconds) for clip, seconds in clips)
    formats = _shares(
        ("not decoded" if row.fault else format_text(row), row.duration_s) for row in rows.values()
    )
    tables = [("Split", "Clips", splits), ("Format", "Files", formats)]
    tables += [("Label", "Clips", labels)] if counts["label"] else []
    contents.tables = [table for table in tables if table[2]]

    split_of = {clip.source: clip.split for clip in dataset.clips}
    heard = [(split_of.get(source), row) for source, row in rows.items() if not row.fault]
    sounding = [(split, row) for split, row in heard if not row.silent]
    durations = [(clip.split, seconds) for clip, seconds in clips if seconds]
    levels = [(split, row.active_db) for split, row in sounding if row.active_db is not None]
    widths = [(split, row.bandwidth_hz / 1000) for split, row in sounding if row.bandwidth_hz]
    names = [share.name for share in splits[: len(PALETTE) - 1]] if counts["split"] else []
    contents.distributions = [
        _histogram(durations, names, "Duration", "s", "clips"),
        _histogram(levels, names, "Active level", "dBFS", "files with sound"),
        _histogram(widths, names, "Bandwidth", "kHz", "files with sound"),
    ]
    return contents


def _length_s(clip: Clip, row: Measurement) -> float:
    seconds = length_s(clip, row)
    return min(seconds, row.duration_s) if seconds > 0 else 0.0  # a stated time may be NaN


def _shares(lengths_s: Iterable[tuple[str, float]]) -> list[Share]:
    """Return the longest first. Past `MAX_ROWS`, the last row stands for all the rest."""
    counts, totals_s = Counter[str](), defaultdict[str, float](float)
    for name, seconds in lengths_s:
        counts[name] += 1
        totals_s[name] += seconds
    shares = [Share(name, count, totals_s[name]) for name, count in counts.items()]
    shares.sort(key=lambda share: (-share.duration_s, share.name))
    if len(shares) > MAX_ROWS:
        rest = shares[MAX_ROWS - 1 :]
        sums = sum(share.count for share in rest), sum(share.duration_s for share in rest)
        shares[MAX_ROWS - 1 :] = [Share(f"{len(rest):,} others", *sums, is_rest=True)]
    return shares


def _legend_label(split: str) -> str:
    """Keep both ends of a long name, since splits often differ only in a suffix.

    >>> _legend_label("3"), _legend_label("train-clean-100"), _legend_label("train-augmented-0360")
    ('split 3', 'train-clean-100', 'train-a…ed-0360')
    """
    name = f"split {split}" if split.isdigit() else split
    return printable(name if len(name) <= 15 else f"{name[:7]}…{name[-7:]}")


def _histogram(
    values: Sequence[tuple[str | None, float]],
    splits: Sequence[str],
    quantity: str,
    unit: str,
    things: str,
) -> Picture | Gap:
    """Stack the given splits, each in the same colour in every chart, and then all others."""
    if not values:
        return Gap(quantity, f"it could be measured for no {things}")
    labels = {split: _legend_label(split) for split in splits}
    if len({*labels.values(), "other"}) <= len(labels):  # two would share a label
        labels = {split: f"{n}: {labels[split]}" for n, split in enumerate(splits, 1)}
    series: dict[str, list[float]] = {label: [] for label in labels.values()}
    for split, value in values:
        series.setdefault(labels.get(split or _NO_SPLIT, "other" if splits else ""), []).append(
            value
        )
    return attempt(quantity, histogram, series, quantity, quantity, unit, things, outliers=True)
