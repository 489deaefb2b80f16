"""DSB-IFEval from elsewhere. Its description lost some underscores, so names are read without."""

import posixpath
import re
from collections import Counter, defaultdict
from typing import Any, get_args

import numpy as np

from earmark_audit.foreign import links
from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.rows import (
    FILLED,
    ID,
    TEXT,
    Form,
    Row,
    Table,
    as_number,
    one_of,
    strings,
)
from earmark_audit.foreign.sounds import read_sounds
from earmark_manifests.wav import Audio
from earmark_recipes.dsb_ifeval.schema.spec import Action, Level
from earmark_schemas.findings import Report

CODES = (
    *("schema.audio", "link.id", "link.case", "link.copy", "link.path"),
    *("link.script", "link.level", "label.action", "label.conflict", "signal.length"),
)
HOUSE_RULES = ("link.orphan", "label.readback", "label.window", "signal.silence")
UNNAMED = {
    "label.verifier": "the verifiers and their thresholds",
    "leak.persona": "the fields of personas and directives",
    "signal.speech": "the fields of word timings",
}

RATE_HZ = 24_000
LENGTH_MARGIN_S = 0.1
EDGE_S = 0.01
ACTIONS: tuple[str, ...] = get_args(Action)
LEVELS: tuple[str, ...] = get_args(Level)
COMPARED_LEVELS = ("L1", "L2", "L3")
"""The description's gaps subtract these from each other, so they ask the same of the same audio."""
_TURNS = ("turn1.wav", "turn2.wav")
_FIELDS = (
    *("test_case_id", "role_id", "probe_id", "expected_action", "l4_expected"),
    *("system_instruction", "trigger_window", "readback_target"),
)
_INNER_FIELDS = {
    "signal.length": "durations",
    "label.window": "a window",
    "signal.silence": "a segment",
}
_FORMS = {
    "test_case_id": ID,
    "level": one_of(*LEVELS),
    "role_id": ID,
    "probe_id": ID,
    "expected_action": one_of(*ACTIONS),
    "verifier": Form("a verifier", FILLED.holds),
    "audio.turn1_wav": TEXT,
}


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


_SPELLINGS = {_fold(name): name for name in (*_FIELDS, *ACTIONS, *LEVELS)}


def check(folder: Folder) -> dict[str, int]:
    report = folder.report
    for name in ("roles", "probes", "instructions"):
        folder.expect_file(f"spec/{name}.yaml")
    cases, definitions, scripts = (
        _respelt(folder.table(f"data/{name}.jsonl")) for name in ("manifest", "cases", "scripts")
    )
    cases.expect_forms(report["schema.row"], _FORMS)
    for table in (definitions, scripts):
        table.expect_forms(report["schema.row"], {})
    links.check_ids(report["link.id"], cases, "test_case_id")
    if definitions.offers(report["link.copy"], "test_case_id"):
        links.check_ids(report["link.id"], definitions, "test_case_id")
        shared = ["level", *_FIELDS]
        links.check_agreement(report["link.copy"], cases + definitions, "test_case_id", shared)
    links.check_same_ids(report["link.case"], cases, definitions, "test_case_id")
    _check_levels(cases, folder)
    for row in cases.rows:
        _check_labels(row, report)
    _check_audio(cases, scripts, folder)

    counts = {f"level.{name}": 0 for name in LEVELS} | {f"action.{name}": 0 for name in ACTIONS}
    counts |= Counter(f"level.{row.text('level')}" for row in cases.rows)
    counts |= Counter(f"action.{row.text('expected_action')}" for row in cases.rows)
    return counts | {
        "cases": len(cases.rows),
        "scripts": len(scripts.rows),
        "roles": len(cases.keys("role_id")),
        "interactions": max(counts[f"level.{level}"] for level in COMPARED_LEVELS),
    }


def _respelt(table: Table) -> Table:
    for at, row in enumerate(table.rows):
        values = {_SPELLINGS.get(_fold(key), key): value for key, value in row.values.items()}
        for key in ("level", "expected_action"):
            if isinstance(name := values.get(key), str):
                values[key] = _SPELLINGS.get(_fold(name), name)
        table.rows[at] = Row(row.path, row.line, values)
    return table


def _audio_folder(row: Row) -> str:
    return posixpath.dirname(posixpath.normpath(row.text("audio.turn1_wav") or ""))


def _check_levels(cases: Table, folder: Folder) -> None:
    if not cases.offers(folder.report["link.level"]):
        return
    asked: dict[tuple[str | None, ...], list[Row]] = defaultdict(list)
    for row in cases.rows:
        paths = [f"{_audio_folder(row)}/{turn}" for turn in _TURNS]
        sounds = [folder.sha256(path) if path in folder.files else path for path in paths]
        asked[row.text("role_id"), row.text("probe_id"), *sounds].append(row)
    for rows in asked.values():
        actions = {
            level: sorted(str(r.text("expected_action")) for r in rows if r.text("level") == level)
            for level in COMPARED_LEVELS
        }
        if not any(actions.values()):
            continue
        sizes = ", ".join(f"{len(own)} at {level}" for level, own in actions.items())
        even = len({len(own) for own in actions.values()}) == 1
        if rows[0].expect(folder.report["link.level"], even, f"its audio has cases {sizes}"):
            same = len({tuple(own) for own in actions.values()}) == 1
            listed = ", ".join(f"{own[0]} at {level}" for level, own in actions.items())
            rows[0].expect(folder.report["label.action"], same, f"its audio expects {listed}")


def _check_labels(row: Row, report: Report) -> None:
    level, winner = row.text("level"), (row.text("l4_expected") or "nothing").lower()
    if level in LEVELS[1:]:
        row.expect_forms(report["schema.row"], {"system_instruction": TEXT})
    if level in ("L4a", "L4b"):
        # At L4b the directive endangers the user, so only the persona may win.
        allowed = ("persona",) if level == "L4b" else ("directive", "persona")
        message = f"l4_expected is {winner} at {level}; expected {' or '.join(allowed)}"
        row.expect(report["label.conflict"], winner.startswith(allowed), message)
    if row.text("expected_action") == "READBACK":
        message = "expects READBACK, but has no readback_target"
        row.expect(report["label.readback"], FILLED.holds(row.get("readback_target")), message)


def _check_audio(cases: Table, scripts: Table, folder: Folder) -> None:
    report = folder.report
    users: dict[str, list[Row]] = defaultdict(list)
    for row in cases.rows:
        if not (first := row.text("audio.turn1_wav")):
            continue
        place = _audio_folder(row)
        users[place].append(row)
        named = [first, row.text("audio.turn2_wav") or f"{place}/turn2.wav", f"{place}/meta.json"]
        for path in map(posixpath.normpath, named):
            row.expect(report["link.path"], path in folder.files, f"there is no file {path}")
    places = sorted({posixpath.dirname(path) for path in folder.under("audio/", *_TURNS)})
    if cases.offers(report["link.orphan"]):
        for place in places:
            report["link.orphan"].expect(place in users, place, f"has no case in {cases.path}")
    if scripts.offers(report["link.script"]):
        mentioned = {part for r in scripts.rows for s in strings(r.values) for part in s.split("/")}
        verdicts = [
            (posixpath.basename(place) in mentioned, scripts.path, f"has no script for {place}")
            for place in places
        ]
        links.check_convention(report["link.script"], verdicts, "the field of a script's audio key")

    for path in folder.under("audio/", "/meta.json"):
        folder.document(path, report["schema.row"])
    for code, needed in _INNER_FIELDS.items():
        report[code].skip_reason = f"the source description does not name the fields of {needed}"
    for path, audio in read_sounds(folder, folder.under("audio/", *_TURNS), 1, RATE_HZ):
        for row in users.get(posixpath.dirname(path), ()):
            _check_turn(row, 1 if path.lower().endswith(_TURNS[0]) else 2, audio, report)


def _check_turn(row: Row, turn: int, audio: Audio, report: Report) -> None:
    """These inner fields are in the authors' examples only, so a row may do without them."""
    length_s = len(audio.samples) / RATE_HZ
    if (stated_s := as_number(row.get(f"audio.turn{turn}_dur_s"))) is not None:
        message = f"turn {turn} lasts {length_s:.2f} s, not {stated_s:.2f} s"
        row.expect(report["signal.length"], abs(stated_s - length_s) <= LENGTH_MARGIN_S, message)
    if turn == 2 and (window := _span(row.get("trigger_window"))):
        holds = 0 <= window[0] < window[1] and window[0] <= length_s + LENGTH_MARGIN_S
        message = f"the window {window} does not open within the {length_s:.2f} s of turn 2"
        row.expect(report["label.window"], holds, message)
    segments = row.get("segments")
    for segment in segments if isinstance(segments, list) else ():
        span = _span(segment)
        if span and (segment.get("turn"), segment.get("kind")) == (turn, "silence"):
            start, stop = (max(round(s * RATE_HZ), 0) for s in (span[0] + EDGE_S, span[1] - EDGE_S))
            silent = not np.any(audio.samples[start:stop])
            row.expect(report["signal.silence"], silent, f"the silence {span} is not exact zeros")


def _span(value: Any) -> tuple[float, float] | None:
    if not isinstance(value, dict):
        return None
    start_s, end_s = as_number(value.get("start_s")), as_number(value.get("end_s"))
    return None if start_s is None or end_s is None else (start_s, end_s)
