"""The `workspace/` folders, and the files that rows name, by the description alone."""

import posixpath

from earmark_audit import checks
from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_audit.tables import FILLED, ID, INDEX, TEXT, Form, Record, as_text, one_of, walk
from earmark_manifests.progress import track
from earmark_recipes.omini_360.check.described_sources import (
    IDENTITY,
    POSE,
    SOUND_TASKS,
    SPLITS,
    check_apart,
    read_sources,
    read_split,
)
from earmark_recipes.omini_360.schema import MIN_CLIPS, layout

_AUX_FOLDER = posixpath.dirname(layout.AUX_AUDIT) + "/"
MIN_AUDIO_S = 10
_PATH_KEYS = ("panorama", "audio_path", "dry_audio")
_READABLE = (".wav", ".flac", ".ogg", ".mp3")
_TREES = ("datasets", "workspace")


def _list_of(low: int, high: int) -> Form:
    return Form(f"{low} to {high} items", lambda v: isinstance(v, list) and low <= len(v) <= high)


_ASKED = IDENTITY | {"task": one_of("HOS", *SOUND_TASKS), "instruction": TEXT}
_POLICY = _ASKED | {"episode_id": ID, "pose": POSE, "answers": FILLED}
_POLICY |= {"observations": _list_of(1, 3), "history_actions": _list_of(0, 2)}
_EPISODE = _ASKED | {"initial_pose": POSE, "panorama": TEXT, "label": FILLED}


def read_workspace(snapshot: Snapshot) -> tuple[list[Record], dict[str, int]]:
    """Check each folder that is there. Return the rows that name files, and the counts."""
    placed: list[tuple[Record, str]] = []
    counts: dict[str, int] = {}
    if snapshot.under(posixpath.dirname(layout.POLICY_AUDIT) + "/"):
        placed += _check_policy(snapshot, counts)
    rows = [row for row, _ in placed]
    if snapshot.under(_AUX_FOLDER):
        placed += _check_auxiliary(snapshot, counts)
    # "Scene/clip disjoint" holds for the pair under any reading, and for scenes under ours.
    check_apart(snapshot.report["split.clip"], placed, "scene", "clip_id")
    check_apart(snapshot.report["split.scene"], placed, "scene")
    return rows, counts


def _check_policy(snapshot: Snapshot, counts: dict[str, int]) -> list[tuple[Record, str]]:
    report, placed, paths = snapshot.report, [], []
    for split in SPLITS[:2]:
        policy = read_split(snapshot, layout.POLICY_TABLES[split], split, _POLICY)
        episodes = read_split(snapshot, layout.EPISODES[split], split, _EPISODE)
        for table in (policy, episodes):
            checks.check_ids(report["link.id"], table, "id")
        checks.check_references(report["link.episode"], policy, "episode_id", episodes, "id")
        placed += [(row, split) for row in (policy + episodes).rows]
        paths += [policy.path, episodes.path]
        counts[f"policy.{split}"] = len(policy.rows)
    check = report["bytes.workspace"]
    recorded = checks.digests_in(snapshot.document(layout.POLICY_AUDIT, check.code))
    for path in filter(snapshot.files.__contains__, paths):
        message = f"its SHA-256 is not among those in {layout.POLICY_AUDIT}"
        check.expect(snapshot.sha256(path) in recorded, path, message)
    return placed


def _check_auxiliary(snapshot: Snapshot, counts: dict[str, int]) -> list[tuple[Record, str]]:
    report, placed = snapshot.report, []
    waveforms = snapshot.under(_AUX_FOLDER, ".wav", ".flac", ".npy")
    check = report["bytes.workspace"]
    manifests = [
        snapshot.document(path, check.code) for path in snapshot.under(_AUX_FOLDER, ".json")
    ]
    for split, least in MIN_CLIPS.items():
        table = read_split(snapshot, layout.AUX_TABLES[split], split, {"target_index": INDEX})
        placed += [(row, split) for row in table.rows]
        counts[f"auxiliary.{split}"] = len(table.rows)
        checks.check_stored_digests(report["bytes.waveform"], table, snapshot, waveforms)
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
                and checks.digests_in(value)
            ):
                same = snapshot.sha256(table.path) in checks.digests_in(value)
                check.expect(same, table.path, "its SHA-256 is not the one in its audit manifest")
    return placed


@check(
    *("schema.audio", "bytes.workspace", "bytes.waveform", "count.minimum", "link.id"),
    *("link.episode", "link.step", "link.path", "link.annotation", "split.label", "split.clip"),
    *("leak.answer", "label.action", "label.target"),
    conventions=("split.scene", "label.trajectory", "label.box"),
    foreign_only=True,
)
def check_described(snapshot: Snapshot) -> None:
    """A snapshot may hold the `datasets/` tree, the `workspace/` folders, or parts of either."""
    for code in check_described.codes:
        snapshot.report[code].skip_reason = "the files that it examines are not in this snapshot"
    rows = snapshot.once(read_sources)[0] + snapshot.once(read_workspace)[0]
    sounds = _check_paths(rows, snapshot)
    readable = [path for path in sounds if path.lower().endswith(_READABLE)]
    if len(readable) < len(sounds):
        snapshot.report["schema.audio"].skip(f"only {', '.join(_READABLE)} files are opened")
    for path in track(readable, "Listening", len(readable)):
        if audio := snapshot.audio(path, channels=2):
            length_s = len(audio.samples) / audio.rate_hz
            message = f"lasts {length_s:.2f} s; expected at least {MIN_AUDIO_S}"
            snapshot.report["schema.audio"].expect(length_s >= MIN_AUDIO_S, path, message)


def _check_paths(rows: list[Record], snapshot: Snapshot) -> list[str]:
    """Return the audio that rows name. Paths are the author's machine's, and may lie elsewhere."""
    check, sounds = snapshot.report["link.path"], set()
    held = {"/".join(path.split("/")[:2]) for path in snapshot.files}
    for row in rows:
        for key, value in walk(row.values):
            if key not in _PATH_KEYS or not (stated := as_text(value)):
                continue
            readings = _readings(stated, row)
            path = next((path for path in readings if path in snapshot.files), None)
            if path or any("/".join(path.split("/")[:2]) in held for path in readings[1:]):
                row.expect(check, path, f"{key}: there is no file {stated}")
            else:
                check.skip("some rows name files beyond the snapshot, which were not opened")
            if path and key == "audio_path":
                sounds.add(path)
    return sorted(sounds)


def _readings(stated: str, row: Record) -> list[str]:
    """Return what a path may mean: beside its table, from the root, or from a tree in it."""
    plain = posixpath.normpath(stated)
    parts = plain.split("/")
    trees = [at for at, part in enumerate(parts) if part in _TREES][:8]
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(row.path), plain))
    return [beside, plain, *("/".join(parts[at:]) for at in trees)]
