"""Turns planned work into policy rows and waveforms, and copies the assets that ship."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from builders.omini_360.auxiliary import render_clip
from builders.omini_360.items import ClipWork, EpisodeWork, Result, SourceFile, Task
from builders.omini_360.policy import policy_rows
from manifests.hashing import digest_file
from schemas.base import Model
from schemas.errors import InputError

__all__ = ["Result", "Task", "render"]


def render(settings: Model, tasks: Sequence[Task], files: Path) -> Iterator[Result]:
    for task in tasks:
        match work := task.work:
            case SourceFile(asset=asset):
                if asset.included:
                    (files / asset.path).parent.mkdir(parents=True, exist_ok=True)
                    _require_unchanged(work, shutil.copyfile(work.file, files / asset.path))
                yield Result(id=task.id, asset=asset)
            case EpisodeWork(episode=episode):
                taught = episode.split != "test"
                rows = policy_rows(episode, work.source_answers, work.wrong_turns) if taught else []
                yield Result(id=task.id, episode=episode, dropped=work.dropped, policy_rows=rows)
            case ClipWork(voices=voices):
                for voice in voices or ():
                    _require_unchanged(voice.source, voice.source.file)
                questions = render_clip(work, voices, files) if voices else []
                yield Result(id=task.id, aux_rows=questions, rejections=work.rejections)


def _require_unchanged(source: SourceFile, file: Path) -> None:
    if digest_file(file).blake3 != source.asset.blake3:
        raise InputError("changed during the build; run the same command again", source.file)
