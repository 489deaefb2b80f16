"""Digests and paths in a snapshot whose fields for them, and whose folders, are not known."""

import posixpath

from earmark_audit import checks
from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_audit.tables import Record, as_text, walk
from earmark_manifests.progress import track
from earmark_recipes.omini_360.check.contents import AUXILIARY, EPISODES, POLICY
from earmark_recipes.omini_360.check.described_sources import read_sources
from earmark_recipes.omini_360.check.workspace import held, walk_workspace
from earmark_recipes.omini_360.schema import layout

_AUX_FOLDER = posixpath.dirname(layout.AUX_AUDIT) + "/"
MIN_AUDIO_S = 10
_PATH_KEYS = ("panorama", "audio_path", "dry_audio")
_READABLE = (".wav", ".flac", ".ogg", ".mp3")
_TREES = ("datasets", "workspace")


def count(snapshot: Snapshot) -> dict[str, int]:
    """Count what the description lets us count."""
    return snapshot.once(read_sources)[1] | {
        f"{kind}.{split}": len(snapshot.records(table).rows)
        for kind, tables in (("policy", POLICY), ("auxiliary", AUXILIARY))
        for split, table in held(snapshot, tables).items()
    }


def _check_policy(snapshot: Snapshot) -> list[Record]:
    """Return the rows, which name files."""
    tables = [*held(snapshot, POLICY).values(), *held(snapshot, EPISODES).values()]
    check = snapshot.report["bytes.workspace"]
    recorded = checks.digests_in(tables and snapshot.document(layout.POLICY_AUDIT, check.code))
    for path in (table.path for table in tables if table.path in snapshot.files):
        message = f"its SHA-256 is not among those in {layout.POLICY_AUDIT}"
        check.expect(snapshot.sha256(path) in recorded, path, message)
    return [row for table in tables for row in snapshot.each(table)]


def _check_auxiliary(snapshot: Snapshot) -> None:
    check = snapshot.report["bytes.workspace"]
    waveforms = snapshot.under(_AUX_FOLDER, ".wav", ".flac", ".npy")
    manifests = [snapshot.document(p, check.code) for p in snapshot.under(_AUX_FOLDER, ".json")]
    for table in map(snapshot.records, held(snapshot, AUXILIARY).values()):
        checks.check_stored_digests(snapshot.report["bytes.waveform"], table, snapshot, waveforms)
        for key, value in walk(manifests) if table.whole else ():
            named = posixpath.basename(key) == posixpath.basename(table.path)
            if named and isinstance(value, str) and (stored := checks.digests_in(value)):
                same = snapshot.sha256(table.path) in stored
                check.expect(same, table.path, "its SHA-256 is not the one in its audit manifest")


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
    snapshot.once(walk_workspace)
    _check_auxiliary(snapshot)
    sounds = _check_paths(snapshot.once(read_sources)[0] + _check_policy(snapshot), snapshot)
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
    folders = {"/".join(path.split("/")[:2]) for path in snapshot.files}
    for row in rows:
        for key, value in walk(row.values):
            if key not in _PATH_KEYS or not (stated := as_text(value)):
                continue
            readings = _readings(stated, row)
            path = next((path for path in readings if path in snapshot.files), None)
            if path or any("/".join(path.split("/")[:2]) in folders for path in readings[1:]):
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
