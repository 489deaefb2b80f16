"""The audio against its timeline: silence where it says so, and speech under every word."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from earmark_audit.checker import check
from earmark_audit.contents import BUILD, Snapshot
from earmark_audit.tables import Record, as_number
from earmark_manifests.hashing import digest_bytes
from earmark_manifests.progress import track
from earmark_recipes.dsb_ifeval.check import tables
from earmark_recipes.dsb_ifeval.check.links import TURNS, audio_folder
from earmark_recipes.dsb_ifeval.schema import Settings
from earmark_recipes.dsb_ifeval.schema.rows import (
    RATE_HZ,
    SCRIPTS,
    TURN1_S,
    TURN2_S,
    ScriptRow,
    Segment,
)
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report

FRAME = RATE_HZ // 100
MIN_SPEECH_DBFS = -45.0
MIN_WORD_DB = -25.0  # this and the next two are relative to the segment's mean level
QUIET_DB = -30.0
LOUD_DB = -10.0
MAX_QUIET_S = 1.0  # under the shortest injected pause
MAX_EDGE_QUIET_S = 0.15
FOREIGN_LENGTH_MARGIN_S = 0.1
FOREIGN_EDGE_S = 0.01
Samples = NDArray[np.float64]


@check(
    *("schema.audio", "link.shared_audio", "signal.length", "signal.speech"),
    needs=(*tables.SCRIPTS.fields("segments"), *BUILD.fields("config")),
)
def listen(snapshot: Snapshot) -> None:
    """Each turn has a length within the spec's, and speech under every word."""
    if not (settings := snapshot.settings(Settings)):
        return
    report, scripts = snapshot.report, snapshot.rows(tables.SCRIPTS)
    records = snapshot.records(tables.SCRIPTS).rows
    sounds: dict[str, list[str]] = defaultdict(list)
    for script, row in track(zip(scripts, records, strict=True), "Listening", len(scripts)):
        row.expect(report["schema.audio"], script.audio.sr == RATE_HZ, f"`sr` is not {RATE_HZ}")
        for turn, path in enumerate((script.audio.turn1_wav, script.audio.turn2_wav), 1):
            if not (audio := snapshot.audio(path, 1, RATE_HZ)):
                continue
            samples = audio.samples[:, 0]
            if settings.options.check_durations:
                _check_duration(script, turn, path, len(samples) / RATE_HZ, report)
            for segment in script.segments:
                if (segment.turn, segment.kind) == (turn, "speech"):
                    speech = samples[_at(segment.start_s) : _at(segment.end_s)]
                    fault = _speech_fault(speech, segment, settings.speech.limits.max_stray_s)
                    place = f"from {segment.start_s:.2f} to {segment.end_s:.2f} s"
                    report["signal.speech"].expect(not fault, path, f"the speech {place} {fault}")
                    sounds[script.audio_key].append(digest_bytes(speech.astype("f4").tobytes()))
    _check_sharing(scripts, sounds, report)


@check(
    "schema.audio",
    "signal.length",
    conventions=("label.window", "signal.silence"),
    needs=tables.MANIFEST.fields("audio.turn1_wav"),
)
def check_turns(snapshot: Snapshot) -> None:
    """Each turn has its case's length, window and silences. Other people's rows may lack them."""
    report, users = snapshot.report, defaultdict(list)
    for code in ("signal.length", "label.window", "signal.silence") if snapshot.is_foreign else ():
        report[code].skip_reason = "the source description does not name the fields of a timeline"
    for row in snapshot.records(tables.MANIFEST).rows:
        users[audio_folder(row)].append(row)
    paths = snapshot.under("audio/", *TURNS)
    for path in track(paths, "Listening", len(paths)):
        if not (audio := snapshot.audio(path, 1, RATE_HZ)):
            continue
        turn, length_s = 1 if path.lower().endswith(TURNS[0]) else 2, len(audio.samples) / RATE_HZ
        for row in users[posixpath.dirname(path)]:
            _check_turn(snapshot, row, turn, path, audio.samples[:, 0])
            if turn == 2 and (window := _span(row.get("trigger_window"))):
                opens = (
                    0 <= window[0] < window[1] and window[0] <= length_s + FOREIGN_LENGTH_MARGIN_S
                )
                message = f"the window {window} does not open within the {length_s:.2f} s of turn 2"
                row.expect(report["label.window"], opens, message)


def _check_turn(snapshot: Snapshot, row: Record, turn: int, path: str, samples: Samples) -> None:
    """Our times are exact to the sample; other people's may be rounded."""
    report, length_s, foreign = snapshot.report, len(samples) / RATE_HZ, snapshot.is_foreign
    margin_s, edge_s = (FOREIGN_LENGTH_MARGIN_S, FOREIGN_EDGE_S) if foreign else (0.5 / RATE_HZ, 0)
    if (stated := row.get(f"audio.turn{turn}_dur_s")) is not None:
        same = abs((as_number(stated) or 0) - length_s) < margin_s
        message = f"lasts {length_s:.4f} s, but {row.path}, {row.place}, says {stated!s:.20} s"
        report["signal.length"].expect(same, path, message)
    segments = row.get("segments")
    for item in segments if isinstance(segments, list | tuple) else ():
        segment = vars(item) if isinstance(item, Segment) else item
        span = _span(segment)
        if span and (segment.get("turn"), segment.get("kind")) == (turn, "silence"):
            start, stop = (max(_at(time_s), 0) for time_s in (span[0] + edge_s, span[1] - edge_s))
            sounding = np.count_nonzero(samples[start:stop])
            message = (
                f"the injected silence from {span[0]:.2f} to {span[1]:.2f} s has {sounding:,} "
                "samples that are not zero"
            )
            report["signal.silence"].expect(not sounding, path, message)


def _span(value: Any) -> tuple[float, float] | None:
    value = vars(value) if isinstance(value, BaseModel) else value
    if not isinstance(value, dict):
        return None
    start_s, end_s = as_number(value.get("start_s")), as_number(value.get("end_s"))
    return None if start_s is None or end_s is None else (start_s, end_s)


def _at(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def _check_duration(
    script: ScriptRow, turn: int, path: str, length_s: float, report: Report
) -> None:
    second_s = (script.trigger_window.end_s, TURN2_S[0]) if script.barge_in_after_s else TURN2_S
    low_s, high_s = TURN1_S if turn == 1 else second_s
    message = f"lasts {length_s:.1f} s; expected {low_s:g} to {high_s:g} s"
    report["signal.length"].expect(low_s <= length_s <= high_s, path, message)


def _speech_fault(speech: Samples, segment: Segment, max_stray_s: float) -> str | None:
    power = speech**2
    if len(power) < FRAME or power.mean() < 10 ** (MIN_SPEECH_DBFS / 10):
        return "is absent or too faint"
    power /= power.mean()
    origin = _at(segment.start_s)
    in_word = np.zeros(len(power), bool)
    faint = []
    for word in segment.words:
        span = slice(max(_at(word.start_s) - origin, 0), max(_at(word.end_s) - origin, 0))
        in_word[span] = True
        if not power[span].size or power[span].mean() < 10 ** (MIN_WORD_DB / 10):
            faint.append(f"{word.word!r} at {word.start_s:.2f} s")
    if faint:
        return f"has no sound under {first_few(faint)}"

    whole = len(power) // FRAME * FRAME
    frames = power[:whole].reshape(-1, FRAME).mean(axis=1)
    quiet = frames < 10 ** (QUIET_DB / 10)
    if (quiet_s := _longest_run_s(quiet)) > MAX_QUIET_S:
        return f"has {quiet_s:.2f} s of silence that the timeline does not have"
    # Windows open where speech ends, so a quiet margin would move them.
    if max(quiet.argmin(), quiet[::-1].argmin()) * FRAME / RATE_HZ > MAX_EDGE_QUIET_S:
        return "starts later, or ends sooner, than the timeline says"
    stray = (frames > 10 ** (LOUD_DB / 10)) & ~in_word[:whole].reshape(-1, FRAME).any(axis=1)
    if (stray_s := _longest_run_s(stray)) > max_stray_s:
        return f"has {stray_s:.2f} s of sound that belongs to no word"
    return None


def _longest_run_s(frames: NDArray[np.bool_]) -> float:
    edges = np.flatnonzero(np.diff(frames, prepend=False, append=False))
    return float((edges[1::2] - edges[::2]).max(initial=0) * FRAME / RATE_HZ)


def _check_sharing(
    scripts: Sequence[ScriptRow], sounds: dict[str, list[str]], report: Report
) -> None:
    """Scripts share speech where they say so, and nowhere else."""
    check = report["link.shared_audio"]
    owners: dict[str, set[str]] = defaultdict(set)
    speakers = {script.audio_key: script.audio.speaker for script in scripts}
    for script in scripts:
        key = script.audio_key
        origin = script.same_as or script.variant_of or key
        shared = slice(-1 if script.variant_of else None)
        same = sounds[key][shared] == sounds.get(origin, [])[shared]
        same &= speakers[key] == speakers.get(origin)
        check.expect(same, script.audio.dir, f"does not have the speech and speaker of {origin}")
        for digest in sounds[key]:
            owners[digest].add(origin)
    for keys in owners.values():
        check.expect(len(keys) == 1, SCRIPTS, f"{first_few(sorted(keys))} hold the same speech")
