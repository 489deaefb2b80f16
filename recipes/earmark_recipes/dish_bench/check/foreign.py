"""DiSH-Bench from elsewhere. Its description names the ids, the windows and the index's columns."""

from collections import Counter
from collections.abc import Mapping

from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.links import (
    check_ids,
    check_references,
    check_same_ids,
    check_stored_digests,
)
from earmark_audit.foreign.rows import ID, Table, as_numbers, as_text, walk
from earmark_audit.foreign.sounds import read_sounds
from earmark_manifests.listings import UnknownFieldsError, read_listing
from earmark_manifests.manifest import MANIFEST
from earmark_recipes.dish_bench.check.foreign_questions import (
    Questions,
    check_questions,
    qualify_views,
)
from earmark_recipes.dish_bench.schema import layout

CODES = (
    *("schema.audio", "bytes.recording", "link.id", "link.question", "link.copy", "link.group"),
    *("link.scene", "link.path", "link.orphan", "leak.answer", "signal.window"),
)
HOUSE_RULES = ("link.pair", "leak.id", "signal.channels", "signal.sync")
UNNAMED = {
    "label.answer": "the fields of answers, positions and transcripts",
    "label.guard": "the fields of queries and positions",
    "label.prompt": "the wording of prompts",
    "signal.direction": "the fields of poses and positions",
    "signal.timing": "the fields of utterances and playback logs",
}

AUDIO = "public/audio/test/"
DIRECTIONAL_ENERGY = (0.4, 2.0)
"""(X² + Y² + Z²) / W²: 1 for plane waves in SN3D, 3 in N3D, and 0 for mono in one channel."""
_INHERITED = ("public/test/", AUDIO, layout.private("gold", "test"))


def check(folder: Folder) -> dict[str, int]:
    report = folder.report
    extended = bool(folder.under(layout.KW_ASR) or folder.under(layout.ARCHIVE))
    folder.document(layout.ASSET_ROOTS, report["schema.row"])
    tables = {}
    for name in ("scene", "view", "recording"):
        table = tables[name] = folder.table(layout.public(f"{name}s", "test"))
        table.expect_forms_in_use(report["schema.row"], {f"{name}_id": ID})
    views = tables["view"]
    # Where ids recur, as in "R01+R02", they tell views apart within a scene only.
    by_scene = 0 < 2 * len(views.keys("view_id")) <= len(views.rows)
    if by_scene:
        qualify_views(views)
    for name, table in tables.items():
        check_ids(report["link.id"], table, f"{name}_id")
    questions = check_questions(folder, extended, by_scene)
    _check_scenes(questions.inputs, tables, folder)
    frames = _check_recordings(tables["recording"], folder)
    _check_bindings(questions, frames, folder)
    if extended:
        report.declare(["identity.base", "label.keyword"])
        report["label.keyword"].skip(
            "the source description does not name the fields of keywords and transcripts"
        )
        _check_base(folder)
    return questions.counts() | {
        "scenes": len(tables["scene"].rows),
        "views": len(tables["view"].rows),
        "recordings": len(tables["recording"].rows),
        "assets": len(folder.under("public/scenes/")),
    }


def _check_scenes(inputs: Table, tables: Mapping[str, Table], folder: Folder) -> None:
    check = folder.report["link.scene"]
    check_references(check, inputs, "scene_id", tables["scene"])
    check_references(check, inputs, "view_id", tables["view"])
    for name in ("view", "recording"):
        check_same_ids(check, tables[name], tables["scene"], "scene_id")
    if tables["recording"].offers(check, "recording_id"):
        known = tables["recording"].keys("recording_id")
        for row in [*inputs.rows, *tables["view"].rows]:
            for key, value in walk(row.values):
                if key == "recording_id" and (recording := as_text(value)):
                    message = f"recording_id {recording} is not in {tables['recording'].path}"
                    row.expect(check, recording in known, message)


def _check_recordings(recordings: Table, folder: Folder) -> dict[str, int]:
    """Return the length of each readable recording, in samples."""
    report, paths = folder.report, folder.under(AUDIO, ".wav")
    if recordings.offers(report["link.orphan"]):
        message = f"has {len(recordings.rows):,} rows for {len(paths):,} WAV files in {AUDIO}"
        report["link.orphan"].expect(len(paths) == len(recordings.rows), recordings.path, message)
    check_stored_digests(report["bytes.recording"], recordings, folder, paths)
    frames = {}
    for path, audio in read_sounds(folder, paths, len(layout.CHANNELS), layout.RATE_HZ):
        frames[path] = len(audio.samples)
        omni, *directional = (audio.samples.clip(-1e6, 1e6) ** 2).sum(axis=0).tolist()
        ratio = sum(directional) / omni if omni else 0.0
        report["signal.channels"].expect(
            DIRECTIONAL_ENERGY[0] <= ratio <= DIRECTIONAL_ENERGY[1],
            path,
            f"Y, Z and X hold {ratio:.2f} times the energy of W; ACN/SN3D gives about 1",
        )
    return frames


def _check_bindings(questions: Questions, frames: Mapping[str, int], folder: Folder) -> None:
    report, longest = folder.report, {}
    for row in questions.index.rows:
        paths = row.texts("audio_paths")
        for path in paths:
            row.expect(report["link.path"], path in folder.files, f"there is no file {path}")
        lengths = Counter(frames[path] for path in paths if path in frames)
        if lengths.total() > 1:
            row.expect(report["signal.sync"], len(lengths) == 1, "its recordings differ in length")
        if lengths and lengths.total() == len(paths):
            longest[row.text("sample_id")] = max(lengths)
    for row in [*questions.inputs.rows, *questions.index.rows]:
        length = longest.get(row.text("sample_id"))
        for key, value in walk(row.values) if length else ():
            if key == "time_window_samples" and (window := as_numbers(value, 2)):
                message = f"the window {value} is not within its {length:,} samples"
                inside = 0 <= window[0] < window[1] <= (length or 0)
                row.expect(report["signal.window"], inside, message)


def _check_base(folder: Folder) -> None:
    """The description promises that questions, metadata and audio stay byte-identical."""
    check = folder.report["identity.base"]
    archived = [path for path in folder.under(layout.ARCHIVE, ".jsonl") if "manifest" in path]
    if len(archived) != 1:
        check.skip(f"the source description does not name the manifest in {layout.ARCHIVE}")
        return
    with check.reading(archived[0]):
        try:
            rows = read_listing(folder.report.root / archived[0], MANIFEST).rows
        except UnknownFieldsError:
            rows = []
        inherited = [row for row in rows if row.path.startswith(_INHERITED)]
        if not inherited:
            check.skip(f"the source description does not name the fields of {archived[0]}")
        for row in inherited:
            same = row.path in folder.files and folder.sha256(row.path) == row.sha256
            check.expect(same, row.path, "is absent, or not the base release's file")
