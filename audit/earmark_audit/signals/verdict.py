"""The limits that the checks apply, and what they hand back."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from pydantic import Field

from earmark_schemas.base import Model

ERRORS = ("schema.audio", "label.duration")
WARNINGS = (
    "schema.format",
    "label.text",
    "signal.silent",
    "signal.clipped",
    "signal.bandwidth",
    "signal.dropout",
    "signal.offset",
    "signal.channel",
    "split.key",
    "split.text",
    "leak.shortcut",
)
_FAR_WORSE = 10


class Limits(Model):
    """Where each check draws its line."""

    duration_tolerance_s: float = Field(0.1, ge=0)
    """How far a stated duration may be from the audio's. Twice this for lossy codecs, which pad."""
    text_too_long: float = Field(2.5, gt=1)
    """A transcript is too long at this many times the dataset's characters a second."""
    text_too_short: float = Field(5.0, gt=1)
    """A transcript is too short at this many times fewer."""
    quiet_db: float = Field(30.0, gt=0)
    """How far a file's active level may lie below the dataset's median."""
    clipped_share: float = Field(0.001, ge=0, le=1)
    """The share of a file's samples that may be clipped."""
    bandwidth_share: float = Field(0.6, ge=0, le=1)
    """The least bandwidth, as a share of what both the rate allows and the dataset has."""
    dropout_s: float = Field(0.005, ge=0.005)
    """The shortest digital silence that counts as a dropout."""
    dc_offset: float = Field(0.03, ge=0)
    """The largest mean of a channel, where full scale is 1."""
    shared_words: int = Field(8, ge=1)
    """The shortest transcript that may not be in two splits."""
    shortcut_gain: float = Field(0.5, gt=0, le=1)
    """The share of the commonest label's mistakes that one measurement may not put right."""
    common_share: float = Field(0.5, ge=0, le=1)
    """A trait of more than this share of the files is a note, not warnings. At 1, none is."""
    common_files: int = Field(5, ge=1)
    """The fewest files that make a trait common."""


@dataclass(frozen=True, slots=True)
class Fault:
    """One finding, before a contract has had its say."""

    code: str
    path: str
    message: str
    badness: float = 1.0
    """Orders the faults of one code: higher is worse."""
    related: tuple[str, ...] = ()
    span_s: tuple[float, float] | None = None
    """Where in the recording to listen."""
    error: bool = False


@dataclass
class Verdict:
    """What the checks found. A code that is not in `examined` does not apply to the dataset."""

    limits: Limits = field(default_factory=Limits)
    faults: list[Fault] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)
    """Facts about the whole dataset: a code and a sentence."""
    examined: Counter[str] = field(default_factory=Counter)
    unchecked: list[tuple[str, str]] = field(default_factory=list)
    """What a check had to leave out: a code and the reason."""

    def is_common(self, count: int, among: int) -> bool:
        """Whether a trait of `count` files is the dataset's own."""
        return count >= self.limits.common_files and count > self.limits.common_share * among

    def warn(self, faults: Sequence[Fault], among: int, trait: str) -> None:
        """Add warnings of one kind; if most have the trait, a note and only the far worse ones."""
        if self.is_common(len(faults), among):
            self.notes.append((faults[0].code, f"{len(faults):,} of {among:,} {trait}."))
            usual = median(fault.badness for fault in faults)
            faults = [fault for fault in faults if fault.badness > _FAR_WORSE * usual]
        self.faults += faults


def far_out(values: Sequence[float]) -> float:
    """Return four standard deviations, estimated from the median absolute deviation.

    >>> round(far_out([1, 2, 3, 4, 1000]), 2)
    5.93
    """
    centre = median(values)
    return 4 * 1.4826 * median(abs(value - centre) for value in values)
