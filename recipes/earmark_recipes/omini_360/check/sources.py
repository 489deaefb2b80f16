"""The source tree, in the release or beside it: its digests, and the labels in its records."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_manifests.hashing import digest_file
from earmark_manifests.readers import read_json, read_json_rows
from earmark_manifests.tree import path_fault
from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.check.contents import ASSETS, Contents, read_contents
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import (
    SPLITS,
    TRAINING_SPLITS,
    CameraPose,
    Episode,
)
from earmark_schemas.errors import InputError, first_few
from earmark_schemas.recipe import SOURCES

NEEDS_SOURCES = "the release does not include these sources; give their folder as --sources"
_ANSWER = re.compile(r"<answer>\s*(rotate|submit)\s*\(([^,]*),([^)]*)\)\s*</answer>")


class SourceFiles:
    """Opens a source file only if it is the one that the release was built from."""

    def __init__(self, snapshot: Snapshot) -> None:
        assets, report = snapshot.once(read_contents).assets, snapshot.report
        folder = snapshot.inputs.get(SOURCES)
        if folder is not None and not folder.is_dir():
            raise InputError("no such folder; --sources takes the one that holds datasets/", folder)
        self._files = {a.path: snapshot.file(a.path) for a in assets if a.path in snapshot.files}
        withheld = [asset for asset in assets if not asset.included]
        self.at_hand = folder is not None or not withheld
        if not withheld:
            report.withdraw("bytes.source", "the release includes all its sources")
        elif folder is None:
            report["bytes.source"].skip(NEEDS_SOURCES)
        for asset in withheld:
            name = asset.path.removeprefix(layout.SOURCES)
            if folder is not None and not path_fault(name):
                found = (
                    digest_file(folder / name, sha256=True) if (folder / name).is_file() else None
                )
                same = found and (found.blake3, found.sha256) == (asset.blake3, asset.sha256)
                message = "differs from the file that was built from" if found else "is missing"
                if report["bytes.source"].expect(same, asset.path, f"{message} in the sources"):
                    self._files[asset.path] = folder / name

    def find(self, path: str) -> Path | None:
        return self._files.get(path)

    def require(self, path: str) -> Path:
        if path not in self._files:
            raise InputError(f"{path} is not among the sources, as it was at the build")
        return self._files[path]

    def rows(self, name: str) -> list[Any]:
        return [row for _, row in read_json_rows(self.require(layout.SOURCES + name))]

    def table(self, name: str, key: str) -> dict[str, Any]:
        return {_text(row[key]): row for row in self.rows(name)}


@check("bytes.source", "label.source", needs=ASSETS.fields("sha256"))
def check_records(snapshot: Snapshot) -> None:
    """The sources are those of the build, and every label is what their records say."""
    contents, files = snapshot.once(read_contents), snapshot.once(SourceFiles)
    if not files.at_hand:
        snapshot.report["label.source"].skip(NEEDS_SOURCES)
        return
    with snapshot.reading(layout.ASSETS, "label.source") as check:
        try:
            for name, facts in (*_episode_facts(files, contents), *_step_facts(files, contents)):
                wrong = [fact for fact, agrees in facts.items() if not agrees]
                message = f"{name}: differs from the source's records in {first_few(wrong)}"
                check.expect(not wrong, layout.ASSETS, message)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the source's records lack their form ({error!r})") from error


Facts = Iterator[tuple[str, dict[str, bool]]]


def _text(value: object) -> str:
    return str(value).strip()


def _pose(value: Any) -> CameraPose:
    yaw, pitch = value if isinstance(value, list) else (value["yaw"], value["pitch"])
    return CameraPose(yaw=int(float(yaw)) % 360, pitch=int(float(pitch)))


def _names(given: object, path: str | None) -> bool:
    """Whether a record's path, which may be absolute, ends in the release's."""
    ours, theirs = (
        unicodedata.normalize("NFC", posixpath.normpath(text.replace("\\", "/")))
        for text in ((path or "").removeprefix(layout.SOURCES), _text(given))
    )
    return theirs == ours or (theirs.startswith("/") and theirs.endswith(f"/{ours}"))


def _episode_facts(files: SourceFiles, contents: Contents) -> Facts:
    public = {
        name: (split, row)
        for pattern in (layout.STATIC_PUBLIC, layout.SOUND_PUBLIC)
        for split in SPLITS
        for name, row in files.table(pattern.format(split=split), "id").items()
    }
    private = files.table(layout.EPISODE_MAP, "id") | files.table(layout.SOUND_LABELS, "id")
    extents = {
        str(split): files.table(layout.STATIC_LABELS.format(split=split), "task_id")
        for split in TRAINING_SPLITS
    }
    for name in sorted({*public, *contents.episode_by_id}):
        episode = contents.episode_by_id.get(name)
        if episode is None or name not in public:
            yield name, {"being there": False}
            continue
        (split, row), record = public[name], private[name]
        task = _text(row["task" if episode.audio_path else "task_type"])
        facts = {
            "split": split == episode.split,
            "task": task.casefold() == episode.task.casefold(),
            "instruction": _text(row["instruction"]) == episode.instruction,
            "initial_pose": _pose(row["initial_pose"]) == episode.initial_pose,
            "scene": _text(record["scene"]) == episode.scene,
            "clip_id": _text(record["clip_id"]) == episode.clip_id,
        }
        if episode.audio_path:
            yield name, facts | _sound_facts(record, episode)
            continue
        task_id = _text(record["task_id"])
        if split == "test":
            folder = layout.SOURCES + layout.STATIC_TEST.format(task_id=task_id)
            extent = read_json(files.require(f"{folder}/{layout.ANNOTATION}"))[0]
            facts["panorama"] = posixpath.dirname(episode.panorama) == folder
        else:
            extent = extents[split][task_id]
        pairs = [v if isinstance(v, list) else [v, v] for v in (extent["yaw"], extent["pitch"])]
        edges = [float(angle) for pair in pairs for angle in pair]
        facts["label"] = sphere.same_angles(edges, (*episode.label.yaw, *episode.label.pitch))
        yield name, facts


def _sound_facts(record: Any, episode: Episode) -> dict[str, bool]:
    given, own = record["candidates"], episode.label.candidates
    return {
        "panorama": _names(record["panorama"], episode.panorama),
        "audio_path": _names(record["audio_path"], episode.audio_path),
        "target_index": float(record["target_index"]) == episode.label.target_index,
        "candidates": len(given) == len(own)
        and all(
            tuple(map(float, theirs["bbox"])) == ours.bbox
            and sphere.same_angles(list(map(float, theirs["center"])), ours.center)
            and _text(theirs["noun"]) == ours.noun
            and _names(theirs["dry_audio"], ours.dry_audio)
            for theirs, ours in zip(given, own, strict=True)
        ),
    }


def _step_facts(files: SourceFiles, contents: Contents) -> Facts:
    """Every source trajectory is taught as it stands, or is listed as dropped because it fails."""
    steps, taught = defaultdict(list), defaultdict(list)
    for family in ("static", "sound"):
        for split in TRAINING_SPLITS:
            for row in files.rows(layout.TRAJECTORIES.format(family=family, split=split)):
                steps[_text(row["episode_id"])].append(row)
    for _, own in contents.policy:
        if own.supervision_kind == "source":
            taught[own.episode_id].append([sphere.read_action(block) for block in own.answers])
    listed = contents.policy_audit.dropped_trajectories if contents.policy_audit else []
    dropped = {entry.episode_id for entry in listed}
    for name in sorted({*steps, *taught, *dropped} & contents.episode_by_id.keys()):
        episode, rows = contents.episode_by_id[name], steps[name]
        actions = [_action(row["answer"]) for row in sorted(rows, key=lambda r: float(r["step"]))]
        wins = any(v == "submit" and sphere.succeeds(pose, episode.label) for v, pose in actions)
        facts = {
            "trajectory": taught[name] == [[action] for action in actions if wins],
            "being dropped": (name in dropped) == (bool(actions) and not wins),
        }
        # The source may hold the same panorama under several names.
        for path in {_text(row["panorama"]) for row in rows}:
            facts["panorama"] = facts.get("panorama", True) and _shows(path, episode, contents)
        yield name, facts


def _shows(given: str, episode: Episode, contents: Contents) -> bool:
    if _names(given, episode.panorama):
        return True
    digests = [asset.blake3 for asset in contents.assets if asset.path == episode.panorama]
    return any(asset.blake3 in digests and _names(given, asset.path) for asset in contents.assets)


def _action(answer: str) -> tuple[str, sphere.Angles]:
    ((verb, yaw, pitch),) = _ANSWER.findall(answer)
    return verb, (int(yaw) % 360 if verb == "submit" else int(yaw), int(pitch))
