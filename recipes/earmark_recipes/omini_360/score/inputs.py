"""Reads a release's labels and a system's predictions."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .console import InputError
from .files import read_bytes, read_text, sha256
from .geometry import Pose, Target

MAX_BYTES = 1 << 29
EPISODES = {
    "train": "workspace/fourtask_v2/data/train_episodes.jsonl",
    "validation": "workspace/fourtask_v2/data/validation_episodes.jsonl",
    "test": "private/test_episodes.jsonl",
}
_FORM = '{"id": "...", "actions": ["<answer>rotate(90,0)</answer>", ...]}'
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Case:
    id: str
    task: str
    start: Pose
    target: Target


@dataclass(frozen=True)
class Identity:
    """Rebuilds share their layout and counts, so a score must say which one it is of."""

    recipe: str
    built_by: str
    manifest_sha256: str | None


def builder_of(root: Path) -> str:
    try:
        ((_, provenance),) = read_values(root / "provenance.json")
        return str(provenance["built_by"])
    except (InputError, KeyError, TypeError, ValueError):  # another builder's may have any form
        return "an unknown builder"


def read_release(root: Path, split: str) -> tuple[Identity, list[Case]]:
    if not (root / "manifest.jsonl").is_file():
        raise InputError(f"{root}: has no manifest.jsonl; give the release's folder as --root")
    try:
        digests = {row["path"]: row["sha256"] for _, row in read_values(root / "manifest.jsonl")}
        for name in ("provenance.json", EPISODES[split]):
            if sha256(read_bytes(root / name, MAX_BYTES)) != digests.get(name):
                raise InputError(f"{root / name}: differs from the manifest; download it again")
        ((_, provenance),) = read_values(root / "provenance.json")
        digest = sha256(read_bytes(root / "manifest.jsonl", MAX_BYTES))
        cases = [_case(row) for _, row in read_values(root / EPISODES[split])]
        identity = Identity(provenance["recipe"], provenance["built_by"], digest)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{root}: is not an Omini-360 release ({error!r}); audit it") from error
    if not cases:
        raise InputError(f"{root / EPISODES[split]}: has no episodes; choose another --split")
    return identity, cases


def read_predictions(path: Path) -> dict[str, list[str]]:
    """Read JSON Lines, or one JSON list, of ids and their actions."""
    predictions: dict[str, list[str]] = {}
    places: dict[str, str] = {}
    for line, value in read_values(path):
        for number, row in enumerate(value if isinstance(value, list) else [value], 1):
            place = f"{path}:{line}" + (f", item {number}" if isinstance(value, list) else "")
            match row:
                case {"id": str() | int() as given, "actions": [*actions]} if all(
                    isinstance(action, str) for action in actions
                ):
                    name = str(given).strip()
                case _:
                    raise InputError(f"{place}: expected {_FORM}, got {json.dumps(row)[:80]}")
            if name in places:
                raise InputError(f"{place}: the id {name!r} is also at {places[name]}; keep one")
            predictions[name], places[name] = actions, place
    if not predictions:
        raise InputError(f"{path}: holds no predictions; write one {_FORM} a line")
    return predictions


def _case(row: Any) -> Case:
    pose, (left, right), (low, high) = (
        row["initial_pose"],
        row["label"]["yaw"],
        row["label"]["pitch"],
    )
    target = Target((float(left), float(right)), (float(low), float(high)))
    return Case(
        str(row["id"]), str(row["task"]), Pose(int(pose["yaw"]), int(pose["pitch"])), target
    )


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return record


def read_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value of a file with its first line, however it is laid out."""
    text = read_text(path, MAX_BYTES)
    decoder = json.JSONDecoder(object_pairs_hook=_unique_keys)
    line, start, end = 1, 0, 0
    while (gap := _SPACE.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path}:{line}: is not valid JSON ({error}); write one object a line, in UTF-8"
            ) from error
        yield line, value
