"""Reads the test episodes of a `datasets/` tree that Earmark did not build."""

from pathlib import Path
from typing import Any

from .authorship import listing_sha256, names_earmark
from .console import InputError
from .geometry import Pose, Target
from .inputs import Case, Identity, builder_of, read_values

STATIC = "datasets/omini_360_benchmark_v0_1"
ANNOTATIONS = "datasets/hstar_full_test_v1"
SOUND = "datasets/omini_sound_search_v1"
WIDTH_PX, HEIGHT_PX = 2048, 512


def is_source_tree(root: Path) -> bool:
    ours = names_earmark(builder_of(root))
    return not ours and any((root / name).is_dir() for name in ("datasets", "workspace"))


def read_source_tree(root: Path, split: str) -> tuple[Identity, list[Case]]:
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
    return Identity("omini-360", builder_of(root), listing_sha256(root)), cases


def _rows(root: Path, name: str) -> list[Any]:
    path = root / name
    steps = name.split("/")
    # Files may be links, as in a Hub cache; a linked folder leads to files that nobody verified.
    linked = any(root.joinpath(*steps[:depth]).is_symlink() for depth in range(1, len(steps)))
    if linked or {"", ".."} & set(steps) or "\\" in name or not name.isprintable():
        raise InputError(f"{root}: the path {name!a} leaves the folder")
    return [row for _, row in read_values(path)]


def _static_cases(root: Path) -> list[Case]:
    places = {r["id"]: r["task_id"] for r in _rows(root, f"{STATIC}/private/episode_map.jsonl")}
    cases = []
    for row in _rows(root, f"{STATIC}/public/test.jsonl"):
        if row["task_type"] == "HOS":
            ((first, *_),) = _rows(root, f"{ANNOTATIONS}/{places[row['id']]}/annotation.json")
            (left, right), (low, high) = map(float, first["yaw"]), map(float, first["pitch"])
            cases.append(_case(row, "HOS", Target((left, right), (low, high))))
    return cases


def _sound_cases(root: Path) -> list[Case]:
    labels = {row["id"]: row for row in _rows(root, f"{SOUND}/private/labels.jsonl")}
    cases = []
    for row in _rows(root, f"{SOUND}/public/test.jsonl"):
        label = labels[row["id"]]
        x1, y1, x2, y2 = dict(enumerate(label["candidates"]))[label["target_index"]]["bbox"]
        left, right = ((x * 360 / WIDTH_PX - 180) % 360 for x in (x1, x2))
        high, low = (90 - y * 180 / HEIGHT_PX for y in (y1, y2))
        cases.append(_case(row, str(row["task"]), Target((left, right), (low, high))))
    return cases


def _case(row: Any, task: str, target: Target) -> Case:
    pose = row["initial_pose"]
    yaw, pitch = (pose["yaw"], pose["pitch"]) if isinstance(pose, dict) else pose
    return Case(str(row["id"]), task, Pose(int(yaw) % 360, int(pitch)), target)
