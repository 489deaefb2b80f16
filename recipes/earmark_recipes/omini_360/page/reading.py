"""Episodes, a few of the expert's trajectories, and media that may lie outside the release."""

from itertools import groupby
from pathlib import Path
from typing import Any, get_args

from earmark_audit.page.verified import VerifiedRelease, has_content
from earmark_manifests.tables import parse_row
from earmark_manifests.tree import path_fault
from earmark_recipes.omini_360.check.sources import NEEDS_SOURCES
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import Asset, Episode, PolicyRow, Task
from earmark_recipes.omini_360.score.geometry import MAX_STEPS
from earmark_schemas.errors import InputError
from earmark_schemas.recipe import SOURCES


def read_episodes(release: VerifiedRelease) -> list[Episode]:
    episodes = [row for path in layout.EPISODES.values() for row in release.rows(path, Episode)]
    if not episodes:
        raise InputError("the release has no episode")
    return episodes


def read_trajectories(release: VerifiedRelease) -> list[list[PolicyRow]]:
    """Take the expert's first of each task, each in another scene where the data has one."""
    path = layout.POLICY_TABLES["train"]
    chosen: dict[str, list[PolicyRow]] = {}
    settled: dict[str, str] = {}
    lines = release.lines(path)
    for (_, kind, task, scene), group in groupby(lines, lambda line: _trajectory_key(line[1])):
        is_new = scene not in settled.values()
        if kind == "expert" and task not in settled and (is_new or task not in chosen):
            rows = [parse_row(PolicyRow, value, path, line) for line, value in group]
            chosen[task] = rows[:MAX_STEPS]
            settled |= {task: scene} if is_new else {}
        if len(settled) == len(get_args(Task)):
            break
    if not chosen:
        raise InputError("has no trajectory of the expert", path)
    return list(chosen.values())


def source_file(release: VerifiedRelease, path: str) -> Path:
    """Return the release's own copy, or else the user's if it is the one that was built from."""
    assets = [] if path in release.listed else release.rows(layout.ASSETS, Asset)
    asset = next((asset for asset in assets if asset.path == path), None)
    if asset is None:
        return release.file(path)
    folder, name = release.inputs.get(SOURCES), path.removeprefix(layout.SOURCES)
    if folder is None:
        raise InputError(NEEDS_SOURCES)
    if path_fault(name) or not has_content(folder / name, asset.bytes, asset.blake3):
        raise InputError("is not among the sources, as it was at the build", path)
    return folder / name


def _trajectory_key(value: Any) -> tuple[str, ...]:
    row = value if isinstance(value, dict) else {}
    return tuple(str(row.get(key)) for key in ("episode_id", "supervision_kind", "task", "scene"))
