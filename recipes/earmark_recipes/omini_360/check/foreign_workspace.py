"""The policy and auxiliary data of an Omini-360 from elsewhere."""

import posixpath

from earmark_audit.foreign import links
from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.rows import FILLED, ID, INDEX, TEXT, Form, Row, one_of, walk
from earmark_recipes.omini_360.check.foreign_rows import (
    IDENTITY,
    POSE,
    SOUND_TASKS,
    SPLITS,
    check_apart,
    read_split,
)
from earmark_recipes.omini_360.schema import MIN_CLIPS, layout

_AUX_FOLDER = posixpath.dirname(layout.AUX_AUDIT) + "/"


def _list_of(low: int, high: int) -> Form:
    return Form(f"{low} to {high} items", lambda v: isinstance(v, list) and low <= len(v) <= high)


_ASKED = IDENTITY | {"task": one_of("HOS", *SOUND_TASKS), "instruction": TEXT}
_POLICY = _ASKED | {"episode_id": ID, "pose": POSE, "answers": FILLED}
_POLICY |= {"observations": _list_of(1, 3), "history_actions": _list_of(0, 2)}
_EPISODE = _ASKED | {"initial_pose": POSE, "panorama": TEXT, "label": FILLED}


def check_workspace(folder: Folder) -> tuple[list[Row], dict[str, int]]:
    """Return the rows that name files, and the counts."""
    placed: list[tuple[Row, str]] = []
    counts: dict[str, int] = {}
    if folder.under(posixpath.dirname(layout.POLICY_AUDIT) + "/"):
        placed += _check_policy(folder, counts)
    rows = [row for row, _ in placed]
    if folder.under(_AUX_FOLDER):
        placed += _check_auxiliary(folder, counts)
    # "Scene/clip disjoint" holds for the pair under any reading, and for scenes under ours.
    check_apart(folder.report["split.clip"], placed, "scene", "clip_id")
    check_apart(folder.report["split.scene"], placed, "scene")
    return rows, counts


def _check_policy(folder: Folder, counts: dict[str, int]) -> list[tuple[Row, str]]:
    report, placed, paths = folder.report, [], []
    for split in SPLITS[:2]:
        policy = read_split(folder, layout.POLICY_TABLES[split], split, _POLICY)
        episodes = read_split(folder, layout.EPISODES[split], split, _EPISODE)
        for table in (policy, episodes):
            links.check_ids(report["link.id"], table, "id")
        links.check_references(report["link.episode"], policy, "episode_id", episodes, "id")
        placed += [(row, split) for row in (policy + episodes).rows]
        paths += [policy.path, episodes.path]
        counts[f"policy.{split}"] = len(policy.rows)
    check = report["bytes.workspace"]
    if recorded := links.digests_in(folder.document(layout.POLICY_AUDIT, check)):
        for path in filter(folder.files.__contains__, paths):
            message = f"its SHA-256 is not among those in {layout.POLICY_AUDIT}"
            check.expect(folder.sha256(path) in recorded, path, message)
    else:
        check.skip(f"{layout.POLICY_AUDIT} holds no SHA-256, and no other manifest is named")
    return placed


def _check_auxiliary(folder: Folder, counts: dict[str, int]) -> list[tuple[Row, str]]:
    report, placed = folder.report, []
    waveforms = folder.under(_AUX_FOLDER, ".wav", ".flac", ".npy")
    check = report["bytes.workspace"]
    manifests = [folder.document(path, check) for path in folder.under(_AUX_FOLDER, ".json")]
    for split, least in MIN_CLIPS.items():
        table = read_split(folder, layout.AUX_TABLES[split], split, {"target_index": INDEX})
        placed += [(row, split) for row in table.rows]
        counts[f"auxiliary.{split}"] = len(table.rows)
        links.check_stored_digests(report["bytes.waveform"], table, folder, waveforms)
        if not table.offers(report["count.minimum"]):
            continue
        # Where a row does not name its clip, it may be a clip of its own.
        clips = len({(row.text("scene"), row.text("clip_id") or row.line) for row in table.rows})
        message = f"has at most {clips} clips; the builder requires {least}"
        report["count.minimum"].expect(clips >= least, table.path, message)
        name = posixpath.basename(table.path)
        for key, value in walk(manifests):
            if (
                posixpath.basename(key) == name
                and isinstance(value, str)
                and links.digests_in(value)
            ):
                same = folder.sha256(table.path) in links.digests_in(value)
                check.expect(same, table.path, "its SHA-256 is not the one in its audit manifest")
    return placed
