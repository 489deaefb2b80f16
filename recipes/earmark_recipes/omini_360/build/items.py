"""What the plan hands to rendering, and rendering to packaging."""

from collections.abc import Sequence
from pathlib import Path

from earmark_builders.spine.builder import Item
from earmark_recipes.omini_360.schema.rows import (
    Asset,
    AuxRow,
    Candidate,
    DroppedTrajectory,
    Episode,
    PolicyRow,
    Rejection,
    TrainingSplit,
)
from earmark_schemas.base import Model


class SourceFile(Model):
    asset: Asset
    file: Path


class EpisodeWork(Model):
    episode: Episode
    source_answers: Sequence[str] = ()
    wrong_turns: Sequence[str] = ()
    dropped: DroppedTrajectory | None = None


class Slot(Model):
    """When one sound of a clip plays."""

    onset_s: float
    duration_s: float


class Voice(Model):
    """One of the two sounds of a clip."""

    candidate: Candidate
    source: SourceFile
    rms_db: float
    offsets_s: list[float]
    """Into the recording, for each of the clip's slots."""


class ClipWork(Model):
    split: TrainingSplit
    scene: str
    clip_id: str
    rate_hz: int
    slots: tuple[Slot, Slot]
    voices: tuple[Voice, Voice] | None
    """Null for a rejected clip."""
    rejections: list[Rejection]


class Task(Item):
    work: SourceFile | EpisodeWork | ClipWork


class Result(Item):
    asset: Asset | None = None
    episode: Episode | None = None
    dropped: DroppedTrajectory | None = None
    policy_rows: Sequence[PolicyRow] = ()
    aux_rows: Sequence[AuxRow] = ()
    rejections: Sequence[Rejection] = ()
