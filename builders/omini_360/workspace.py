"""The tables of a release or an export, and the integrity manifests computed from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from manifests.hashing import sha256_file
from manifests.tables import write_jsonl, write_model
from schemas.omini_360 import layout
from schemas.omini_360.rows import (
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


@dataclass(frozen=True)
class Tables:
    episodes: Sequence[Episode]
    policy_rows: Sequence[PolicyRow]
    aux_rows: Sequence[AuxRow]
    rejections: Sequence[Rejection]
    dropped: Sequence[DroppedTrajectory]

    @property
    def public_rows(self) -> list[PublicRow]:
        return [
            PublicRow(**{name: getattr(episode, name) for name in PublicRow.model_fields})
            for episode in self.episodes
            if episode.split == "test"
        ]


def write_tables(tables: Tables, root: Path) -> None:
    """The waveforms must be in `root` already."""
    write_jsonl(root / layout.PUBLIC_TEST, tables.public_rows)
    write_jsonl(root / layout.EPISODES["test"], (e for e in tables.episodes if e.split == "test"))
    write_jsonl(root / layout.REJECTIONS, tables.rejections)
    _write_policy(tables, root)
    for split in TRAINING_SPLITS:
        _write_auxiliary(tables, split, root)


def _write_policy(tables: Tables, root: Path) -> None:
    sha256, counts = {}, {}
    for split in TRAINING_SPLITS:
        files: dict[str, Sequence[PolicyRow | Episode]] = {
            layout.POLICY.format(split=split): tables.policy_rows,
            layout.EPISODES[split]: tables.episodes,
        }
        for path, rows in files.items():
            file, own = root / path, [row for row in rows if row.split == split]
            write_jsonl(file, own)
            sha256[file.name], counts[file.name] = sha256_file(file), len(own)
    everything: list[Episode | PolicyRow] = [*tables.episodes, *tables.policy_rows]
    held = {
        (key, row.split)
        for row in everything
        for key in (("scene", row.scene), ("clip", row.clip_id))
    }
    audit = PolicyAudit(
        sha256=sha256,
        counts=counts,
        scene_clip_disjoint=len(held) == len({key for key, _ in held}),
        dropped_trajectories=list(tables.dropped),
    )
    write_model(root / layout.POLICY_AUDIT, audit)


def _write_auxiliary(tables: Tables, split: str, root: Path) -> None:
    file = root / layout.AUX.format(split=split)
    rows = [row for row in tables.aux_rows if row.split == split]
    write_jsonl(file, rows)
    waveforms = sorted({f"waveforms/{PurePosixPath(row.audio_path).name}" for row in rows})
    audit = AuxAudit(
        sha256={name: sha256_file(file.parent / name) for name in (file.name, *waveforms)},
        rows=len(rows),
        accepted_clips=len({row.clip_id for row in rows}),
        rejected_clips=sum(r.split == split and r.reason == "no_pair" for r in tables.rejections),
    )
    write_model(root / layout.AUX_AUDIT.format(split=split), audit)
