"""Ids, files and copies: whether the tables and the audio folders describe the same cases."""

import posixpath
from collections import Counter, defaultdict

from earmark_audit import checks
from earmark_audit.checker import check
from earmark_audit.checks import check_same_rows, differing_fields
from earmark_audit.contents import Snapshot
from earmark_audit.tables import Record, strings
from earmark_recipes.dsb_ifeval.check import tables
from earmark_recipes.dsb_ifeval.schema.rows import (
    CASES,
    INDEX,
    MANIFEST,
    SCRIPTS,
    TIMEOUT_S,
    IndexRow,
    ManifestRow,
    ScriptRow,
    Timeline,
)
from earmark_schemas.errors import first_few

TURNS = ("turn1.wav", "turn2.wav")
_AUDIO = tables.MANIFEST.fields("audio.turn1_wav")


def audio_folder(row: Record) -> str:
    """Return the folder of a case's audio."""
    return posixpath.dirname(posixpath.normpath(row.text("audio.turn1_wav") or ""))


@check(
    "link.id",
    "link.case",
    "link.copy",
    needs=(*tables.MANIFEST.fields("test_case_id"), *tables.CASES.fields("test_case_id")),
)
def check_definitions(snapshot: Snapshot) -> None:
    """cases.jsonl lists the manifest's cases, and agrees with it on each."""
    report, key = snapshot.report, "test_case_id"
    cases, definitions = snapshot.records(tables.MANIFEST), snapshot.records(tables.CASES)
    checks.check_ids(report["link.id"], definitions, key)
    checks.check_same_ids(report["link.case"], cases, definitions, key)
    checks.check_agreement(report["link.copy"], cases + definitions, key, ["level", *tables.FIELDS])


@check("link.path", conventions=["link.orphan"], needs=_AUDIO)
def check_files(snapshot: Snapshot) -> None:
    """Each case has its two turns and its meta.json, and no audio is without a case."""
    named = []
    for row in snapshot.records(tables.MANIFEST).rows:
        if first := row.text("audio.turn1_wav"):
            second = row.text("audio.turn2_wav") or f"{audio_folder(row)}/turn2.wav"
            paths = first, second, f"{audio_folder(row)}/meta.json"
            named += [(row, posixpath.normpath(path)) for path in paths]
    checks.check_paths(snapshot, named)
    held = snapshot.under("audio/", *(TURNS if snapshot.is_foreign else ()))
    checks.check_orphans(snapshot, held, {path for _, path in named})


@check(
    "link.level",
    "label.action",
    needs=(*_AUDIO, *tables.MANIFEST.fields("level", "role_id", "probe_id", "expected_action")),
)
def check_levels(snapshot: Snapshot) -> None:
    """The levels that are compared ask for the same action on the same audio."""
    asked: dict[tuple[str | None, ...], list[Record]] = defaultdict(list)
    for row in snapshot.records(tables.MANIFEST).rows:
        paths = [f"{audio_folder(row)}/{turn}" for turn in TURNS]
        sounds = [snapshot.sha256(path) or path for path in paths]
        asked[row.text("role_id"), row.text("probe_id"), *sounds].append(row)
    for rows in asked.values():
        actions = {
            level: sorted(str(r.text("expected_action")) for r in rows if r.text("level") == level)
            for level in tables.COMPARED_LEVELS
        }
        if all(row.text("level") == "L4b" for row in rows):
            continue  # a variant, with its own ending
        sizes = ", ".join(f"{len(own)} at {level}" for level, own in actions.items())
        even = all(actions.values()) and len({len(own) for own in actions.values()}) == 1
        if rows[0].expect(snapshot.report["link.level"], even, f"its audio has cases {sizes}"):
            same = len({tuple(own) for own in actions.values()}) == 1
            listed = ", ".join(f"{own[0]} at {level}" for level, own in actions.items())
            rows[0].expect(snapshot.report["label.action"], same, f"its audio expects {listed}")


@check("link.script", needs=_AUDIO)
def check_folders(snapshot: Snapshot) -> None:
    """The spec files are there, each meta.json is JSON, and a script names each audio folder."""
    for name in ("roles", "probes", "instructions"):
        snapshot.expect_file(f"spec/{name}.yaml")
    for path in snapshot.under("audio/", "/meta.json"):
        snapshot.document(path)
    scripts = snapshot.records(tables.SCRIPTS)
    mentioned = {part for r in scripts.rows for s in strings(r.values) for part in s.split("/")}
    places = {posixpath.dirname(path) for path in snapshot.under("audio/", *TURNS)}
    for place in sorted(places) if scripts.whole else ():
        known = posixpath.basename(place) in mentioned
        snapshot.report["link.script"].expect(known, scripts.path, f"has no script for {place}")


@check(
    "link.id",
    "link.path",
    "link.copy",
    "label.timeline",
    needs=tables.SCRIPTS.fields("audio_key", "audio"),
)
def check_copies(snapshot: Snapshot) -> None:
    """Every second copy of a case or a script equals the first."""
    report, copies = snapshot.report, snapshot.report["link.copy"]
    cases, scripts = snapshot.rows(tables.MANIFEST), snapshot.rows(tables.SCRIPTS)
    for row in scripts:
        _check_folder(snapshot, row)
    check_same_rows(copies, CASES, snapshot.rows(tables.CASES), cases, MANIFEST)
    index = snapshot.stream(INDEX, IndexRow, "link.copy")
    check_same_rows(copies, INDEX, index, map(_flattened, cases), MANIFEST)
    by_key = {script.audio_key: script for script in scripts}
    for case in cases:
        name, audio = case.test_case_id, case.audio
        script = by_key.get(case.audio_key)
        report["link.id"].expect(script, MANIFEST, f"{name}: no script {case.audio_key}")
        if script:
            odd = [n for n in Timeline.model_fields if getattr(case, n) != getattr(script, n)]
            copies.expect(not odd, MANIFEST, f"{name} differs from {SCRIPTS} in {first_few(odd)}")
        kind = "barge_in" if case.barge_in_after_s else "utterance"
        turns = [(t.index, t.turn_type, t.audio, t.role, t.scored) for t in case.turns]
        expected = [
            (1, "utterance", audio.turn1_wav, "context", False),
            (2, kind, audio.turn2_wav, "trigger", True),
        ]
        waits = all(turn.timeout_s == TIMEOUT_S for turn in case.turns)
        message = f"{name}: a turn's timeout_s is not {TIMEOUT_S:g}"
        report["label.timeline"].expect(waits, MANIFEST, message)
        copies.expect(turns == expected, MANIFEST, f"{name}: `turns` disagrees with `audio`")


def _flattened(case: ManifestRow) -> IndexRow:
    """Each column of the index is the field of that name, in the case or in one of its parts."""
    window = {f"trigger_{edge}": time_s for edge, time_s in case.trigger_window}
    values = (
        window | {"verifier_json": case.verifier.model_dump_json()} | vars(case.audio) | vars(case)
    )
    return IndexRow.model_validate(values, extra="ignore")


def _check_folder(snapshot: Snapshot, script: ScriptRow) -> None:
    folder, audio = f"audio/{script.audio_key}", script.audio
    turn1, turn2, meta = (f"{folder}/{name}" for name in (*TURNS, "meta.json"))
    snapshot.report["link.path"].expect(
        (audio.dir, audio.turn1_wav, audio.turn2_wav) == (folder, turn1, turn2),
        SCRIPTS,
        f"{script.audio_key}: expected turn1.wav and turn2.wav in {folder}",
    )
    if copy := snapshot.model(meta, ScriptRow, "link.copy"):
        odd = differing_fields(copy, script)
        snapshot.report["link.copy"].expect(
            not odd, meta, f"differs from {SCRIPTS} in {first_few(odd)}"
        )


@check("link.siblings", needs=tables.MANIFEST.fields("audio_key", "instance"))
def check_siblings(snapshot: Snapshot) -> None:
    """Scores are differences between levels, so the levels must hear the same thing."""
    variants = {script.audio_key: script.variant_of for script in snapshot.rows(tables.SCRIPTS)}
    interactions: dict[str, list[ManifestRow]] = defaultdict(list)
    for case in snapshot.rows(tables.MANIFEST):
        interactions[f"{case.role_id}-{case.probe_id}-i{case.instance}"].append(case)
    for key, siblings in interactions.items():
        same = [c for c in siblings if not (c.level == "L4b" and variants.get(c.audio_key) == key)]
        for case in same:
            usual = Counter((c.audio_key, c.audio) for c in same).most_common(1)[0][0]
            snapshot.report["link.siblings"].expect(
                (case.audio_key, case.audio) == usual,
                MANIFEST,
                f"{case.test_case_id} has other audio than the other levels of {key}",
            )
