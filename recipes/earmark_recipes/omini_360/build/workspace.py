"""The tables of a release or an export, and the integrity manifests computed from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from earmark_manifests.hashing import sha256_file
from earmark_manifests.tables import jsonl_writer, write_model
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import (
    TRAINING_SPLITS,
    AuxAudit,
    AuxRow,
    DroppedTrajectory,
    Episode,
    PolicyAudit,
    PolicyRow,
    PublicRow,
    Rejection,
)

Row = Episode | PolicyRow | AuxRow | Rejection | DroppedTrajectory
_TABLES = (
    layout.PUBLIC_TEST,
    layout.REJECTIONS,
    *layout.EPISODES.values(),
    *layout.POLICY_TABLES.values(),
    *layout.AUX_TABLES.values(),
)


@dataclass
class Tally:
    """What is kept of the rows once they are written."""

    rows: Counter[str] = field(default_factory=Counter)
    """By table."""
    counts: Counter[str] = field(default_factory=Counter)
    """By the keys of summary.json."""
    split_keys: set[tuple[tuple[str, str], str]] = field(default_factory=set)
    """Each scene and clip, with a split that has it."""
    clips: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    waveforms: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    rejections: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By split and reason."""
    dropped: list[DroppedTrajectory] = field(default_factory=list)

    def add(self, row: Row) -> None:
        match row:
            case Episode():
                self.counts[f"episodes.{row.split}.{row.task}"] += 1
            case PolicyRow():
                self.counts[f"policy.{row.split}.{row.supervision_kind}"] += 1
            case AuxRow():
                self.clips[row.split].add(row.clip_id)
                self.waveforms[row.split].add(f"waveforms/{PurePosixPath(row.audio_path).name}")
                self.counts[f"aux.{row.split}.rows"] += 1
                self.counts[f"aux.{row.split}.clips"] = len(self.clips[row.split])
            case Rejection():
                self.rejections[row.split, row.reason] += 1
            case DroppedTrajectory():
                self.dropped.append(row)
        if isinstance(row, Episode | PolicyRow):
            self.split_keys |= {
                (("scene", row.scene), row.split),
                (("clip", row.clip_id), row.split),
            }


def write_tables(rows: Iterable[Row], root: Path) -> Tally:
    """Write each row to its table as it comes. The waveforms must be in `root` by the end."""
    tally = Tally()
    with ExitStack() as stack:
        writers = {path: stack.enter_context(jsonl_writer(root / path)) for path in _TABLES}
        for row in rows:
            tally.add(row)
            for path, placed in _places(row).items():
                writers[path](placed)
                tally.rows[path] += 1
    _write_policy_audit(tally, root)
    for split in TRAINING_SPLITS:
        _write_auxiliary_audit(tally, split, root)
    return tally


def _places(row: Row) -> dict[str, Row | PublicRow]:
    match row:
        case Episode(split="test"):
            public = PublicRow(**{name: getattr(row, name) for name in PublicRow.model_fields})
            return {layout.EPISODES["test"]: row, layout.PUBLIC_TEST: public}
        case Episode():
            return {layout.EPISODES[row.split]: row}
        case PolicyRow():
            return {layout.POLICY_TABLES[row.split]: row}
        case AuxRow():
            return {layout.AUX_TABLES[row.split]: row}
        case Rejection():
            return {layout.REJECTIONS: row}
    return {}


def _write_policy_audit(tally: Tally, root: Path) -> None:
    tables = {
        PurePosixPath(path).name: path
        for split in TRAINING_SPLITS
        for path in (layout.POLICY_TABLES[split], layout.EPISODES[split])
    }
    audit = PolicyAudit(
        sha256={name: sha256_file(root / path) for name, path in tables.items()},
        counts={name: tally.rows[path] for name, path in tables.items()},
        scene_clip_disjoint=len(tally.split_keys) == len({key for key, _ in tally.split_keys}),
        dropped_trajectories=tally.dropped,
    )
    write_model(root / layout.POLICY_AUDIT, audit)


def _write_auxiliary_audit(tally: Tally, split: str, root: Path) -> None:
    file = root / (path := layout.AUX_TABLES[split])
    names = file.name, *sorted(tally.waveforms[split])
    audit = AuxAudit(
        sha256={name: sha256_file(file.parent / name) for name in names},
        rows=tally.rows[path],
        accepted_clips=len(tally.clips[split]),
        rejected_clips=tally.rejections[split, "no_pair"],
    )
    write_model(root / layout.AUX_AUDIT.format(split=split), audit)
