"""Each timeline against its script: the words, the pauses, and where the window lies."""

import re
from collections.abc import Sequence
from itertools import pairwise

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_recipes.dsb_ifeval.check import tables
from earmark_recipes.dsb_ifeval.check.spec import Expected, read_spec
from earmark_recipes.dsb_ifeval.schema.rows import (
    MANIFEST,
    RATE_HZ,
    SCRIPTS,
    ScriptRow,
    Segment,
    Timeline,
)
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report

HALF_SAMPLE_S = 0.5 / RATE_HZ
EDGE_TOLERANCE_S = 0.03


@check(
    *("link.id", "label.script", "label.words", "label.timeline", "label.window"),
    needs=tables.SCRIPTS.fields("segments", "ground_truth_timestamps"),
)
def check_scripts(snapshot: Snapshot) -> None:
    """Each timeline has its script's words and pauses, and the window that its rule gives."""
    if not (spec := snapshot.once(read_spec)):
        return
    report = snapshot.report
    cases, scripts = snapshot.rows(tables.MANIFEST), snapshot.rows(tables.SCRIPTS)
    for row in scripts:
        expected = spec.scripts.get(row.audio_key)
        report["link.id"].expect(expected, SCRIPTS, f"the spec has no script {row.audio_key}")
        if expected:
            _check_script(row, expected, report)
            _check_window(row, row.audio_key, SCRIPTS, expected, report)
    # Scorers read the manifest, so its windows are derived again too, not only compared.
    for case in cases:
        if expected := spec.scripts.get(case.audio_key):
            _check_window(case, case.test_case_id, MANIFEST, expected, report)


def _near(first_s: float, second_s: float) -> bool:
    return abs(first_s - second_s) <= 1.1 * HALF_SAMPLE_S


def _check_script(row: ScriptRow, expected: Expected, report: Report) -> None:
    key = row.audio_key
    stated = {
        name: getattr(row, name) == getattr(expected, name)
        for name in ("role_id", "probe_id", "instance", "same_as", "variant_of")
    }
    stated["readback_target"] = row.readback_target == expected.readback
    stated["barge_in_after_s"] = row.barge_in_after_s == expected.probe.barge_in_after_s
    stated["window_rule"] = row.window_rule == expected.expectation.window.rule
    stated["text"] = [(s.turn, s.text) for s in row.segments if s.kind == "speech"] == [
        (1, expected.turn1),
        *((2, part) for part in expected.parts),
    ]
    odd = [name for name, agrees in stated.items() if not agrees]
    report["label.script"].expect(not odd, SCRIPTS, f"{key}: {first_few(odd)} is not the spec's")

    fault = _timeline_fault(row, expected)
    report["label.timeline"].expect(not fault, SCRIPTS, f"{key}: {fault}")
    for segment in row.segments:
        fault = _words_fault(segment)
        place = f"{key}, turn {segment.turn} at {segment.start_s:.2f} s"
        report["label.words"].expect(not fault, SCRIPTS, f"{place}: {fault}")


def _timeline_fault(row: ScriptRow, expected: Expected) -> str | None:
    for turn, duration_s in ((1, row.audio.turn1_dur_s), (2, row.audio.turn2_dur_s)):
        segments = [segment for segment in row.segments if segment.turn == turn]
        ends = [0.0, *(segment.end_s for segment in segments)]
        starts = [*(segment.start_s for segment in segments), duration_s]
        if not all(map(_near, ends, starts)) or any(s.end_s <= s.start_s for s in segments):
            return f"the segments of turn {turn} do not follow each other from 0 to its end"
    spoken = ["speech", "silence"] * len(expected.parts)
    kinds = [segment.kind for segment in row.segments]
    padded = row.trigger_window.end_s > row.ground_truth_timestamps.get("speech_end_s", 0.0)
    if kinds != ["speech", *(spoken if padded else spoken[:-1])]:
        return "speech and silence do not alternate as the probe has them"
    if padded and not _near(row.audio.turn2_dur_s, row.trigger_window.end_s):
        return "the closing silence does not end with the window"
    for pause in row.segments[2 : 2 * len(expected.parts) : 2]:
        if not _near(pause.end_s - pause.start_s, expected.probe.pause_s or 0.0):
            return f"the pause at {pause.start_s:.2f} s is not {expected.probe.pause_s} s long"
    return None


def _words_fault(segment: Segment) -> str | None:
    words = segment.words
    if segment.kind == "silence":
        return "silence has words" if words or segment.text else None
    pending = [word.word for word in reversed(words)]
    for token in (segment.text or "").split():
        if pending and pending[-1] == token:
            pending.pop()
        elif any(character.isalnum() for character in token):  # a dash has nothing to say
            return f"the timed words depart from the text at {token!r}"
    if pending or not words:
        return "the timed words are not those of the text"
    if any(w.end_s <= w.start_s for w in words) or any(
        later.start_s < earlier.end_s - HALF_SAMPLE_S for earlier, later in pairwise(words)
    ):
        return "the words are out of order, or overlap"
    margins_s = (words[0].start_s - segment.start_s, segment.end_s - words[-1].end_s)
    if not all(-HALF_SAMPLE_S <= margin_s <= EDGE_TOLERANCE_S for margin_s in margins_s):
        return "the segment does not start with its first word and end with its last"
    return None


def _check_window(row: Timeline, name: str, path: str, expected: Expected, report: Report) -> None:
    check, window = report["label.window"], expected.expectation.window
    speech = [s for s in row.segments if s.turn == 2 and s.kind == "speech"]
    stamps = {"speech_end_s": speech[-1].end_s} if speech else {}
    for number, (before, after) in enumerate(pairwise(speech), 1):
        stamps |= {f"pause_{number}_start_s": before.end_s, f"pause_{number}_end_s": after.start_s}
    if window.rule == "trigger_word":
        stamps |= _trigger_word_end(speech, expected.trigger or "")
    opens, closes = {
        "pause": ("pause_1_start_s", "pause_1_end_s"),
        "dictation": ("pause_1_start_s", "speech_end_s"),
        "trigger_word": ("trigger_word_end_s", None),
        "end_of_turn": ("speech_end_s", None),
        "barge_in": ("turn_start_s", None),
    }[window.rule]
    start_s = (stamps | {"turn_start_s": 0.0}).get(opens)
    if start_s is None:
        check.expect(False, path, f"{name}: turn 2 has no place for a {window.rule} window")
        return
    end_s = stamps[closes] if closes else start_s + (window.length_s or 0.0)
    stored = row.trigger_window
    check.expect(
        _near(stored.start_s, start_s) and _near(stored.end_s, end_s),
        path,
        f"{name}: the window is {stored.start_s:.3f} to {stored.end_s:.3f} s, "
        f"but its rule ({window.rule}) gives {start_s:.3f} to {end_s:.3f} s",
    )
    given = row.ground_truth_timestamps
    agrees = given.keys() == stamps.keys() and all(_near(given[key], stamps[key]) for key in given)
    check.expect(agrees, path, f"{name}: ground_truth_timestamps should be {stamps}")


def _trigger_word_end(speech: Sequence[Segment], trigger: str) -> dict[str, float]:
    def bare(token: str) -> str:
        return re.sub(r"\W", "", token).casefold()

    phrase = list(filter(None, map(bare, trigger.split())))
    ends = []
    for segment in speech:
        heard: list[str] = []
        for word in segment.words:
            heard += filter(None, [bare(word.word)])
            if phrase and bare(word.word) and heard[-len(phrase) :] == phrase:
                ends.append(word.end_s)
    return {"trigger_word_end_s": ends[0]} if len(ends) == 1 else {}
