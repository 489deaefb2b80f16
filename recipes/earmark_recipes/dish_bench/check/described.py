"""What the description promises, without positions or texts: ids, windows and the index."""

import fnmatch
import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from earmark_audit import checks
from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_audit.tables import (
    ID,
    TEXT,
    Form,
    Record,
    Records,
    as_numbers,
    as_text,
    one_of,
    strings,
    walk,
)
from earmark_manifests.progress import track
from earmark_recipes.dish_bench.check import tables
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.rows import TASKS
from earmark_schemas.findings import Check

KEYWORD_TASK = "KW_ASR"
INDEX = "data/test-*.parquet"
_ANSWER_KEYS = ("answer", "answers", "gold", "gold_answer")
_TELLING = re.compile("positive|negative|no_?match|robot_?only|ambiguous", re.IGNORECASE)
AUDIO = "public/audio/test/"
DIRECTIONAL_ENERGY = (0.4, 2.0)
"""(X² + Y² + Z²) / W²: 1 for plane waves in SN3D, 3 in N3D, and 0 for mono in one channel."""


def _is_json(value: object) -> bool:
    try:
        json.loads(value if isinstance(value, str) else "")
    except (ValueError, RecursionError):
        return False
    return True


_INDEX_FORMS = {
    "sample_id": ID,
    "task_id": one_of(*TASKS),
    "prompt": TEXT,
    "query_json": Form("JSON in a string", _is_json),
    "audio_paths": Form(
        "one to three paths",
        lambda value: (
            isinstance(value, list) and 1 <= len(value) <= 3 and all(map(TEXT.accepts, value))
        ),
    ),
}
_INPUT_FORMS = {"sample_id": ID, "task_id": one_of(*TASKS), "scene_id": ID, "view_id": ID}


@dataclass(frozen=True)
class Questions:
    inputs: Records
    index: Records

    def counts(self) -> dict[str, int]:
        """From the index, whose columns the description names; `link.question` ties the rest."""
        counts = Counter(dict.fromkeys(["inputs.1", "inputs.2", "inputs.3", "kw.edge"], 0))
        counts.update(dict.fromkeys(["kw.cloud", *(f"task.{task}" for task in TASKS)], 0))
        keywords = set()
        for row in self.index.rows:
            task, receivers = row.text("task_id"), len(row.texts("audio_paths"))
            counts.update([f"task.{task}", f"inputs.{receivers}"])
            if task == KEYWORD_TASK:
                counts["kw.edge" if receivers == 1 else "kw.cloud"] += 1
                keywords.add(row.text("sample_id"))
        rows = [r for r in (self.inputs + self.index).rows if r.text("sample_id") in keywords]
        if groups := Records("", rows).keys("query_group_id"):
            counts["kw.groups"] = len(groups)
        return {**counts, "questions": len(self.index.rows)}


def read_questions(snapshot: Snapshot) -> Questions:
    """Check the inputs, prompts, answers, pairs and index against each other."""
    report, extended = snapshot.report, tables.is_extended(snapshot)
    inputs, prompts, pairs = (
        _public(snapshot, n, extended) for n in ("inputs", "prompts", "pairs")
    )
    parts = [layout.BASE, layout.KW_ASR] if extended else [layout.BASE]
    gold = snapshot.read(*(layout.private("gold", "test", part) for part in parts))
    index = _read_index(snapshot)

    index.expect_forms(report["schema.row"], _INDEX_FORMS)
    prompts.expect_forms(report["schema.row"], {"sample_id": ID})
    inputs.expect_forms(report["schema.row"], _INPUT_FORMS)
    gold.expect_forms(report["schema.row"], {"sample_id": ID})
    tables.qualify_views(index + inputs + gold)
    for table in (index, inputs, prompts, gold):
        checks.check_ids(report["link.id"], table, "sample_id")
    for table in (inputs, prompts, gold):
        checks.check_same_ids(report["link.question"], table, index, "sample_id")
    for table in (index, inputs, prompts):
        checks.check_no_keys(report["leak.answer"], table, _ANSWER_KEYS)

    shared = ["task_id", "scene_id", "view_id", "query_group_id", "reference_robot_id"]
    checks.check_agreement(report["link.copy"], index + inputs + gold, "sample_id", shared)
    _check_prompts(index, prompts, snapshot)
    _check_groups(inputs, index, pairs, snapshot)
    for row in index.rows:
        names = " ".join(row.text(key) or "" for key in ("sample_id", "target_group_id"))
        row.expect(report["leak.id"], not _TELLING.search(names), f"its id tells its case: {names}")
    return Questions(inputs, index)


def _public(snapshot: Snapshot, name: str, extended: bool) -> Records:
    """The description says what the extension's folder holds, but not under which names."""
    table = snapshot.read(layout.public(name, "test"))
    if not extended:
        return table
    usual = layout.public(name, "test", layout.KW_ASR)
    others = fnmatch.filter(snapshot.files, layout.public(f"*{name[:-1]}*", "test", layout.KW_ASR))
    return table + snapshot.read(*([usual] if usual in others or not others else others))


def _read_index(snapshot: Snapshot) -> Records:
    """An extension may keep the index of its own questions apart."""
    index = snapshot.read(*(fnmatch.filter(snapshot.files, INDEX) or [INDEX]))
    apart = snapshot.under(layout.KW_ASR, ".parquet")
    if apart and KEYWORD_TASK not in index.keys("task_id"):
        return index + snapshot.read(*apart)
    return index


def _check_prompts(index: Records, prompts: Records, snapshot: Snapshot) -> None:
    indexed = {row.text("sample_id"): row.text("prompt") for row in index.rows}
    for row in prompts.rows:
        if prompt := indexed.get(row.text("sample_id")):
            same = prompt in strings(row.values)
            row.expect(snapshot.report["link.copy"], same, f"has another prompt than {index.path}")


def _check_audio_owners(inputs: Records, index: Records, check: Check) -> None:
    """A view has the same audio in every question, and a recording belongs to one scene."""
    by_id = {row.text("sample_id"): row for row in inputs.rows}
    views, scenes = Records(index.path), Records(index.path)
    for row in index.rows:
        own, paths = by_id.get(row.text("sample_id"), row), row.texts("audio_paths")
        view, scene = (own.text(key) or row.text(key) for key in ("view_id", "scene_id"))
        views.rows.append(Record(row.path, row.line, {"view_id": view, "audio_paths": paths}))
        scenes.rows += (Record(row.path, row.line, {"audio": p, "scene_id": scene}) for p in paths)
    checks.check_agreement(check, views, "view_id", ["audio_paths"])
    checks.check_agreement(check, scenes, "audio", ["scene_id"])


def _check_groups(inputs: Records, index: Records, pairs: Records, snapshot: Snapshot) -> None:
    check = snapshot.report["link.group"]
    both = inputs + index
    checks.check_agreement(
        check, both, "query_group_id", ["task_id", "scene_id", "target_group_id"]
    )
    _check_audio_owners(inputs, index, check)
    members = defaultdict(set)
    for row in both.rows:
        if (group := row.text("query_group_id")) and (name := row.text("sample_id")):
            members[group].add(name)
    if pairs.whole:
        paired = {text for row in pairs.rows for text in strings(row.values)}
        for group, names in members.items():
            listed = len(names) == 1 or group in paired or names & paired
            snapshot.report["link.pair"].expect(
                listed, pairs.path, f"lacks the query group {group}"
            )


@check(
    *("link.id", "link.question", "link.copy", "link.group", "link.scene", "leak.answer"),
    conventions=("link.pair", "leak.id"),
    needs=(
        *tables.SCENES.fields("scene_id"),
        *tables.RECORDINGS.fields("recording_id", "scene_id"),
    ),
    foreign_only=True,
)
def check_links(snapshot: Snapshot) -> None:
    """Questions have unique ids, and every scene, view and recording that a row names exists."""
    check, inputs = snapshot.report["link.scene"], snapshot.once(read_questions).inputs
    scenes, recordings = snapshot.records(tables.SCENES), snapshot.records(tables.RECORDINGS)
    views = snapshot.records(tables.VIEWS)
    snapshot.document(layout.ASSET_ROOTS)
    checks.check_references(check, inputs, "scene_id", scenes)
    checks.check_references(check, inputs, "view_id", views)
    known = recordings.keys("recording_id")
    for row in (inputs + views).rows:
        for key, value in walk(row.values):
            if key == "recording_id" and (name := as_text(value)):
                row.expect(check, name in known, f"recording_id {name} is not in {recordings.path}")


@check(
    *("schema.audio", "bytes.recording", "link.path", "link.orphan", "signal.window"),
    conventions=("signal.channels", "signal.sync"),
    needs=tables.RECORDINGS.fields("recording_id"),
    foreign_only=True,
)
def check_audio(snapshot: Snapshot) -> None:
    """Each recording is the listed file, is Ambisonics, and covers the windows that name it."""
    frames = _check_recordings(snapshot.records(tables.RECORDINGS), snapshot)
    _check_bindings(snapshot.once(read_questions), frames, snapshot)


def count(snapshot: Snapshot) -> dict[str, int]:
    """Count what the description lets us count."""
    return snapshot.once(read_questions).counts() | {
        "scenes": len(snapshot.records(tables.SCENES).rows),
        "views": len(snapshot.records(tables.VIEWS).rows),
        "recordings": len(snapshot.records(tables.RECORDINGS).rows),
        "assets": len(snapshot.under("public/scenes/")),
    }


def _check_recordings(recordings: Records, snapshot: Snapshot) -> dict[str, int]:
    """Return the length of each readable recording, in samples."""
    report, paths = snapshot.report, snapshot.under(AUDIO, ".wav")
    message = f"has {len(recordings.rows):,} rows for {len(paths):,} WAV files in {AUDIO}"
    report["link.orphan"].expect(len(paths) == len(recordings.rows), recordings.path, message)
    checks.check_stored_digests(report["bytes.recording"], recordings, snapshot, paths)
    frames = {}
    for path in track(paths, "Listening", len(paths)):
        if not (audio := snapshot.audio(path, len(layout.CHANNELS), layout.RATE_HZ)):
            continue
        frames[path] = len(audio.samples)
        omni, *directional = (audio.samples.clip(-1e6, 1e6) ** 2).sum(axis=0).tolist()
        ratio = sum(directional) / omni if omni else 0.0
        report["signal.channels"].expect(
            DIRECTIONAL_ENERGY[0] <= ratio <= DIRECTIONAL_ENERGY[1],
            path,
            f"Y, Z and X hold {ratio:.2f} times the energy of W; ACN/SN3D gives about 1",
        )
    return frames


def _check_bindings(questions: Questions, frames: Mapping[str, int], snapshot: Snapshot) -> None:
    report, longest = snapshot.report, {}
    for row in questions.index.rows:
        paths = row.texts("audio_paths")
        checks.check_paths(snapshot, ((row, path) for path in paths))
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
