"""What a recipe's `runner` refers to, and what that is handed. docs/running.md has an example."""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from earmark_schemas.errors import InputError
from earmark_scoring.files import stays_inside
from earmark_scoring.release import Release
from earmark_scoring.running.questions import Audio, Question, Reply
from earmark_scoring.running.systems import Kind, System

Item = TypeVar("Item")
Row = Mapping[str, Any]


@dataclass(frozen=True)
class RunJob:
    """One call of `earmark run`. A recipe sees it, and a system never does."""

    release: Release
    options: argparse.Namespace
    """The values of the scorer's flags."""
    ids: frozenset[str]
    """The items of the subset. Only these are asked."""
    split: str | None
    """The split that they are of, where the subset comes to one."""
    predictions: Path
    sources: Path | None = None
    """The folder of sources that the release left out."""

    def file(self, name: str) -> Path:
        """Return the path of a verified file. No row can make a run send any other."""
        release, path = self.release, self.release.root / name
        if not stays_inside(name):
            raise InputError(f"the path {name!r} leaves the release", release.root)
        if not path.is_file():
            raise InputError("no such file; is the release fully downloaded?", path)
        if name not in release.digests:
            if not release.is_foreign:
                raise InputError("is not in the manifest; download the release again", path)
            real, root = path.resolve(), release.root.resolve()
            in_hub_cache = real.parent == root.parent.parent / "blobs"
            if not real.is_relative_to(root) and not in_hub_cache:
                raise InputError("is a link that leaves the release", path)
        return path

    def audio(self, name: str, start: int = 0, stop: int | None = None) -> Audio:
        """Read a file of the release, or the frames from `start` to `stop`."""
        path = self.file(name)
        whole = _decoded(path, path.stat().st_mtime_ns)
        if stop is not None and not 0 <= start < stop <= len(whole.samples):
            raise InputError(f"has no frames from {start} to {stop}; audit the release", path)
        # A copy: a view would carry the rest of the file, and a system may change it.
        return Audio(whole.samples[start:stop].copy(), whole.rate_hz)


@lru_cache(maxsize=16)  # questions that follow each other often share their recordings
def _decoded(path: Path, version: int) -> Audio:
    from earmark_manifests.wav import read_audio

    audio = read_audio(path)
    return Audio(audio.samples.astype(np.float32), audio.rate_hz)


class Session(Protocol):
    """One item's line to the system."""

    id: str
    job: RunJob
    system: System

    def ask(self, question: Callable[[], Question]) -> Reply:
        """Return the reply to the item's next question, which is built only if none is kept."""

    def attempt(self, call: Callable[[], Reply]) -> Reply:
        """Retry a call and keep its reply, for a system that does not take questions."""


@dataclass(frozen=True)
class Runner(Generic[Item]):
    """Puts one recipe's questions to a system."""

    items: Callable[[RunJob], Mapping[str, Item]]
    """Returns what `play` needs of each item, by the id that the scorer knows."""
    play: Callable[[Session, Item], Row]
    """Asks one question or several, and returns the item's row of predictions. After a kill it is
    called again and gets the kept replies, so the same replies must lead to the same questions."""
    baselines: Mapping[str, object] = field(default_factory=dict)
    """Systems by name."""
    folder: str | None = None
    """Where `play` writes the predictions itself, if they are files and not rows."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """Further kinds of system for `--system KIND:TARGET`, or replacements for the usual ones."""
    shuffled: bool = True
    """Ask in the order of a hash of the ids, since a release's own order may follow its labels."""
