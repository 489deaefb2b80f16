"""Reads a release's episodes and a system's predictions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark_schemas.errors import InputError
from earmark_scoring.fields import read_rows
from earmark_scoring.release import MANIFEST, Release

from .geometry import Pose, Target

EPISODES = {
    "train": "workspace/fourtask_v2/data/train_episodes.jsonl",
    "validation": "workspace/fourtask_v2/data/validation_episodes.jsonl",
    "test": "private/test_episodes.jsonl",
}
_FORM = '{"id": "...", "actions": ["<answer>rotate(90,0)</answer>", ...]}'
STATIC = "datasets/omini_360_benchmark_v0_1"
ANNOTATIONS = "datasets/hstar_full_test_v1"
SOUND = "datasets/omini_sound_search_v1"
WIDTH_PX, HEIGHT_PX = 2048, 512


@dataclass(frozen=True)
class Case:
    """One episode. Those of one scene share its panorama."""

    id: str
    task: str
    scene: str
    start: Pose
    target: Target


def read_cases(release: Release, split: str) -> list[Case]:
    """Read a split's episodes, from our layout or from someone else's `datasets/` tree."""
    root = release.root
    if release.is_foreign and any((root / name).is_dir() for name in ("datasets", "workspace")):
        return _read_source_tree(root, split)
    if not (root / MANIFEST).is_file():
        raise InputError(f"{root}: has no {MANIFEST}; give the release's folder as --root")
    release.file("provenance.json")
    table = release.file(EPISODES[split])
    if release.changed:
        raise InputError("differs from the manifest; download it again", root / release.changed[0])
    try:
        rows = (row.values for row in read_rows(table))
        cases = [_case(row, row["task"], row.get("scene"), _target(row["label"])) for row in rows]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{root}: is not an Omini-360 release ({error!r}); audit it") from error
    if not cases:
        raise InputError(f"{table}: has no episodes; choose another --split")
    return cases


def read_predictions(path: Path) -> dict[str, list[str]]:
    """Return each episode's actions, by its id."""
    predictions: dict[str, list[str]] = {}
    places: dict[str, str] = {}
    for row in read_rows(path):
        match row.get("id"), row.get("actions"):
            case str() | int() as given, [*actions] if all(isinstance(a, str) for a in actions):
                name = str(given).strip()
            case _:
                raise row.error(f"expected {_FORM}, got {row.values!r:.80}")
        if name in places:
            raise row.error(f"the id {name!r} is also at {places[name]}; keep one")
        predictions[name], places[name] = row.list_of("actions", str), row.where
    if not predictions:
        raise InputError(f"{path}: holds no predictions; write one {_FORM} a line")
    return predictions


def _target(label: Any) -> Target:
    (left, right), (low, high) = map(float, label["yaw"]), map(float, label["pitch"])
    return Target((left, right), (low, high))


def _read_source_tree(root: Path, split: str) -> list[Case]:
    if split != "test":
        raise InputError(f"{root}: Earmark did not build it, and can read its test split only")
    try:
        cases = _static_cases(root) if (root / STATIC).exists() else []
        cases += _sound_cases(root) if (root / SOUND).exists() else []
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{root}: its test rows cannot be read ({error!r:.200})") from error
    if not cases:
        raise InputError(f"{root}: has no test episodes in {STATIC} or {SOUND}")
    if len({case.id for case in cases}) < len(cases):
        raise InputError(f"{root}: two test episodes have the same id; audit it")
    return cases


def _rows(root: Path, name: str) -> list[Any]:
    path = root / name
    steps = name.split("/")
    # Files may be links, as in a Hub cache; a linked folder leads to files that nobody verified.
    linked = any(root.joinpath(*steps[:depth]).is_symlink() for depth in range(1, len(steps)))
    if linked or {"", ".."} & set(steps) or "\\" in name or not name.isprintable():
        raise InputError(f"{root}: the path {name!a} leaves the folder")
    return [row.values for row in read_rows(path)]


def _static_cases(root: Path) -> list[Case]:
    places = {r["id"]: r["task_id"] for r in _rows(root, f"{STATIC}/private/episode_map.jsonl")}
    cases = []
    for row in _rows(root, f"{STATIC}/public/test.jsonl"):
        if row["task_type"] == "HOS":
            first = _rows(root, f"{ANNOTATIONS}/{places[row['id']]}/annotation.json")[0]
            cases.append(_case(row, "HOS", places[row["id"]], _target(first)))
    return cases


def _sound_cases(root: Path) -> list[Case]:
    labels = {row["id"]: row for row in _rows(root, f"{SOUND}/private/labels.jsonl")}
    cases = []
    for row in _rows(root, f"{SOUND}/public/test.jsonl"):
        label = labels[row["id"]]
        x1, y1, x2, y2 = dict(enumerate(label["candidates"]))[label["target_index"]]["bbox"]
        left, right = ((x * 360 / WIDTH_PX - 180) % 360 for x in (x1, x2))
        high, low = (90 - y * 180 / HEIGHT_PX for y in (y1, y2))
        target = Target((left, right), (low, high))
        cases.append(_case(row, row["task"], row.get("panorama"), target))
    return cases


def _case(row: Any, task: object, scene: object, target: Target) -> Case:
    pose = row["initial_pose"]
    yaw, pitch = (pose["yaw"], pose["pitch"]) if isinstance(pose, dict) else pose
    start = Pose(int(yaw) % 360, int(pitch))
    return Case(str(row["id"]), str(task), str(scene or row["id"]), start, target)
