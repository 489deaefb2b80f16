"""What a layout makes of a folder: its clips, how it was understood, and what did not fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from earmark_audit.clips import Clip, Source


@dataclass(frozen=True, slots=True)
class Problem:
    """A fault that shows without decoding anything, under the code of its finding."""

    code: str
    message: str
    path: str
    """From the dataset's root: the audio if there is any, else the table."""
    line: int = 0
    """The line of `path`, if that is a table. In Parquet, the row, from 1."""
    related: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Unchecked:
    """An entry that may hold audio and was not opened, so the audit is not complete."""

    reason: str
    path: str
    line: int = 0


@dataclass(frozen=True)
class Dataset:
    """A folder as one table of clips."""

    root: Path
    layout: str
    tables: Sequence[str]
    """The files that the rows came from."""
    columns: Mapping[str, str]
    """The column taken for each role, where one was."""
    clips: Sequence[Clip]
    """One for each row whose audio is there. Spans of one recording share their `source`."""
    unlisted: Sequence[Clip]
    """Audio that no clip stands for. It is still to be listened to."""
    problems: Sequence[Problem]
    unchecked: Sequence[Unchecked]
    notes: Sequence[str]
    """What was assumed, and what overlaps on purpose, in sentences for the user."""
    litter: int
    """How many `._*` files macOS left. They are not audio, whatever their suffix."""

    @property
    def sources(self) -> list[Source]:
        """Every recording to decode, once each, those of one archive in their stored order."""
        return sorted(
            {clip.source for clip in chain(self.clips, self.unlisted)},
            key=lambda source: (source.path, source.byte_range or (), source.cell or ()),
        )

    @property
    def splits(self) -> list[str]:
        """The names of the splits, sorted."""
        return sorted({clip.split for clip in self.clips if clip.split})
