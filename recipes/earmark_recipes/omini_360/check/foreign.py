"""Omini-360 from elsewhere: its `datasets/` tree, its `workspace/` folders, or both."""

import posixpath

from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.rows import Row, as_text, walk
from earmark_audit.foreign.sounds import read_sounds
from earmark_recipes.omini_360.check.foreign_sources import check_sources
from earmark_recipes.omini_360.check.foreign_workspace import check_workspace

CODES = (
    *("schema.audio", "bytes.workspace", "bytes.waveform", "count.minimum", "link.id"),
    *("link.episode", "link.step", "link.path", "link.annotation", "split.label", "split.clip"),
    *("leak.answer", "label.action", "label.target"),
)
HOUSE_RULES = ("split.scene", "label.trajectory", "label.box")
UNNAMED = {
    "label.expert": "the form of `label` and `answers`",
    "signal.direction": "how the two channels follow a direction",
    "signal.energy": "the fields of onsets and durations",
}

MIN_AUDIO_S = 10
_PATH_KEYS = ("panorama", "audio_path", "dry_audio")
_READABLE = (".wav", ".flac", ".ogg", ".mp3")
_TREES = ("datasets", "workspace")


def check(folder: Folder) -> dict[str, int]:
    for code in (*CODES, *HOUSE_RULES):
        folder.report[code].skip_reason = "the files that it examines are not in this snapshot"
    rows, counts = check_sources(folder)
    more_rows, more_counts = check_workspace(folder)
    sounds = _check_paths(rows + more_rows, folder)
    readable = [path for path in sounds if path.lower().endswith(_READABLE)]
    if len(readable) < len(sounds):
        folder.report["schema.audio"].skip(f"only {', '.join(_READABLE)} files are opened")
    for path, audio in read_sounds(folder, readable, channels=2):
        length_s = len(audio.samples) / audio.rate_hz
        message = f"lasts {length_s:.2f} s; expected at least {MIN_AUDIO_S}"
        folder.report["schema.audio"].expect(length_s >= MIN_AUDIO_S, path, message)
    return counts | more_counts


def _check_paths(rows: list[Row], folder: Folder) -> list[str]:
    """Return the audio that rows name. Paths are the author's machine's, and may lie elsewhere."""
    check, sounds = folder.report["link.path"], set()
    held = {"/".join(path.split("/")[:2]) for path in folder.files}
    for row in rows:
        for key, value in walk(row.values):
            if key not in _PATH_KEYS or not (stated := as_text(value)):
                continue
            readings = _readings(stated, row)
            path = next((path for path in readings if path in folder.files), None)
            if path or any("/".join(path.split("/")[:2]) in held for path in readings[1:]):
                row.expect(check, path, f"{key}: there is no file {stated}")
            else:
                check.skip("some rows name files beyond the snapshot, which were not opened")
            if path and key == "audio_path":
                sounds.add(path)
    return sorted(sounds)


def _readings(stated: str, row: Row) -> list[str]:
    """Return what a path may mean: beside its table, from the root, or from a tree in it."""
    plain = posixpath.normpath(stated)
    parts = plain.split("/")
    trees = [at for at, part in enumerate(parts) if part in _TREES][:8]
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(row.path), plain))
    return [beside, plain, *("/".join(parts[at:]) for at in trees)]
