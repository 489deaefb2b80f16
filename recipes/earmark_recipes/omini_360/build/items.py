"""What the plan hands to rendering, and rendering to packaging."""

from collections.abc import Sequence
from pathlib import Path

from earmark_builders.spine.builder import Item
from earmark_recipes.omini_360.schema import rows
from earmark_schemas.base import Model


class SourceFile(Model):
    asset: rows.Asset
    file: Path


class EpisodeWork(Model):
    episode: rows.Episode
    source_answers: Sequence[str] = ()
    wrong_turns: Sequence[str] = ()
    dropped: rows.DroppedTrajectory | None = None


class Slot(Model):
    """When one sound of a clip plays."""

    onset_s: float
    duration_s: float


class Voice(Model):
    """One of the two sounds of a clip."""

    candidate: rows.Candidate
    source: SourceFile
    rms_db: float
    offsets_s: list[float]
    """Into the recording, for each of the clip's slots."""


class ClipWork(Model):
    split: rows.TrainingSplit
    scene: str
    clip_id: str
    rate_hz: int
    slots: tuple[Slot, Slot]
    voices: tuple[Voice, Voice] | None
    """Null for a rejected clip."""
    rejections: list[rows.Rejection]


class Task(Item):
    work: SourceFile | EpisodeWork | ClipWork


class Result(Item):
    asset: rows.Asset | None = None
    episode: rows.Episode | None = None
    dropped: rows.DroppedTrajectory | None = None
    policy_rows: Sequence[rows.PolicyRow] = ()
    aux_rows: Sequence[rows.AuxRow] = ()
    rejections: Sequence[rows.Rejection] = ()
