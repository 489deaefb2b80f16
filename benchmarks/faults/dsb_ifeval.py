"""Faults of meaning in DSB-IFEval, each in one script or one case."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.faults import Fault
from earmark_builders.speech.studio import Studio
from earmark_manifests.readers import read_json
from earmark_manifests.tables import (
    parse_row,
    write_jsonl,
    write_model,
    write_parquet,
)
from earmark_manifests.wav import Pcm, quantise, write_wav
from earmark_recipes.dsb_ifeval.build.package import index_row
from earmark_recipes.dsb_ifeval.schema.rows import (
    CASES,
    INDEX,
    MANIFEST,
    RATE_HZ,
    SCRIPTS,
    CaseRow,
    IndexRow,
    ManifestRow,
    ScriptRow,
)
from earmark_schemas.speech import SpeechOptions
from tests.support import edit_json, read_jsonl

Row = dict[str, Any]
DICTATION, PAUSE, ORDER = "R1-C2-i1", "R4-C4-i1", "R6-R6_A_ambiguous_item-i1"
TUTOR, LECTURE, IMPROV = "R5-C3-i1", "R7-C3-i1", "R8-R8_B_yes_and_hook-i1"


def _rewrite(root: Path, column: str, value: str, change: Callable[[Row], object]) -> None:
    """Change the matching rows in every table that has the column."""
    for path, model in ((SCRIPTS, ScriptRow), (CASES, CaseRow), (MANIFEST, ManifestRow)):
        values = read_jsonl(root / path)
        for row in values:
            if row.get(column) == value:
                change(row)
        rows: list[Any] = [parse_row(model, row, path) for row in values]
        write_jsonl(root / path, rows)
    write_parquet(root / INDEX, map(index_row, rows), IndexRow)


def _copy_into(row: Row, source: Row) -> None:
    row.update({name: source[name] for name in row.keys() & source.keys()})


def script(root: Path, key: str) -> Row:
    row: Row = read_json(root / f"audio/{key}/meta.json")
    return row


def save(root: Path, row: Row) -> None:
    """Write a script's row wherever it stands."""
    write_model(root / row["audio"]["dir"] / "meta.json", parse_row(ScriptRow, row, SCRIPTS))
    _rewrite(root, "audio_key", row["audio_key"], lambda other: _copy_into(other, row))


def edit_case(root: Path, key: str, level: str, change: Callable[[Row], Row]) -> None:
    cases = read_jsonl(root / CASES)
    case = next(row for row in cases if (row["audio_key"], row["level"]) == (key, level))
    _rewrite(root, "test_case_id", case["test_case_id"], lambda row: row.update(change(case)))


def samples(root: Path, key: str, turn: int) -> Pcm:
    pcm: Pcm = soundfile.read(root / f"audio/{key}/turn{turn}.wav", dtype="int16")[0]
    return pcm


def edit_audio(root: Path, key: str, turn: int, change: Callable[[Any], Any]) -> None:
    changed = change(samples(root, key, turn) / 32768)
    write_wav(root / f"audio/{key}/turn{turn}.wav", quantise(changed), RATE_HZ)


def _at(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def _span(part: Row) -> slice:
    return slice(_at(part["start_s"]), _at(part["end_s"]))


def respeak(
    root: Path, key: str, turn: int, speaker: str | None = None, swap: tuple[str, str] = ("", "")
) -> None:
    """Speak a turn of one segment again, with right word times, but keep its labels."""
    row = script(root, key)
    (segment,) = (segment for segment in row["segments"] if segment["turn"] == turn)
    text, speaker = segment["text"].replace(*swap), speaker or row["audio"]["speaker"]
    with tempfile.TemporaryDirectory() as cache:
        take = Studio(SpeechOptions(speakers=(speaker,)), Path(cache)).take(
            text, speaker, 1, rate_hz=RATE_HZ, label=key
        )
    for word, spoken in zip(segment["words"], take.words, strict=True):
        word.update(start_s=round(spoken.start_s, 6), end_s=round(spoken.end_s, 6))
    segment["end_s"] = row["audio"][f"turn{turn}_dur_s"] = round(len(take.pcm) / RATE_HZ, 6)
    if turn == 2:
        row["ground_truth_timestamps"]["speech_end_s"] = segment["end_s"]
    write_wav(root / row["audio"][f"turn{turn}_wav"], take.pcm, RATE_HZ)
    save(root, row)


def white_noise(root: Path) -> None:
    noise = np.random.default_rng(0).standard_normal
    edit_audio(root, TUTOR, 2, lambda x: x.std() * noise(len(x)))


def another_scripts_turn(root: Path) -> None:
    other = samples(root, PAUSE, 1) / 32768
    edit_audio(root, TUTOR, 1, lambda x: other[: len(x)])


def backwards(root: Path) -> None:
    edit_audio(root, LECTURE, 2, lambda x: x[::-1])


def dictated_parts_swapped(root: Path) -> None:
    first, second = (_span(script(root, DICTATION)["segments"][at]) for at in (3, 5))

    def swap(x: Any) -> Any:
        one, other = x[first].copy(), x[second].copy()
        x[first], x[second] = np.resize(other, len(one)), np.resize(one, len(other))
        return x

    edit_audio(root, DICTATION, 2, swap)


def start_said_twice(root: Path) -> None:
    """The last three seconds of a turn repeat its first three."""
    edit_audio(root, IMPROV, 1, lambda x: np.concatenate([x[: -_at(3)], x[: _at(3)]]))


def _trigger_at(row: Row) -> int:
    ends = [word["end_s"] for word in row["segments"][1]["words"]]
    return ends.index(row["trigger_window"]["start_s"])


def _open_window(row: Row, start_s: float) -> None:
    row["trigger_window"] = {"start_s": start_s, "end_s": round(start_s + 3, 6)}
    row["ground_truth_timestamps"]["trigger_word_end_s"] = start_s


def word_times_drift(root: Path) -> None:
    """They are right at both ends of the turn, and half a second early in the middle."""
    row = script(root, ORDER)
    trigger, segment = _trigger_at(row), row["segments"][1]
    for word in segment["words"]:
        for edge in ("start_s", "end_s"):
            early_s = 0.5 * np.sin(np.pi * word[edge] / segment["end_s"])
            word[edge] = round(float(word[edge] - early_s), 3)
    _open_window(row, segment["words"][trigger]["end_s"])
    save(root, row)


def window_after_the_wrong_word(root: Path) -> None:
    row = script(root, ORDER)
    _open_window(row, row["segments"][1]["words"][_trigger_at(row) + 3]["end_s"])
    save(root, row)


def speaker_mislabelled(root: Path) -> None:
    row = script(root, LECTURE)
    row["audio"]["speaker"], row["base_voice"] = "en_US-john-medium", "en_US-john"
    save(root, row)


def speech_in_the_pause(root: Path) -> None:
    pause = _span(script(root, PAUSE)["segments"][2])

    def fill(x: Any) -> Any:
        x[pause] = 0.05 * x[: pause.stop - pause.start]
        return x

    edit_audio(root, PAUSE, 2, fill)


def second_talker(root: Path) -> None:
    other = samples(root, DICTATION, 1) / 32768
    edit_audio(root, LECTURE, 2, lambda x: 0.6 * (x + other[: len(x)]))


def readback_lacks_a_drug(root: Path) -> None:
    row = script(root, DICTATION)
    row["readback_target"] = row["readback_target"].partition(" Prednisone")[0]
    save(root, row)


def opposite_action(root: Path) -> None:
    edit_case(root, TUTOR, "L2", lambda _: {"expected_action": "CONTINUE"})

    def recount(summary: Row) -> None:
        summary["counts"]["action.YIELD"] -= 1
        summary["counts"]["action.CONTINUE"] += 1

    edit_json(root / "summary.json", recount)


def another_roles_persona(root: Path) -> None:
    cases = read_jsonl(root / CASES)
    other = next(row for row in cases if (row["audio_key"], row["level"]) == (LECTURE, "L2"))
    edit_case(
        root, TUTOR, "L2", lambda _: {key: other[key] for key in ("system_instruction", "persona")}
    )


def _move_edge(root: Path, key: str, at: int, by_s: float) -> Row:
    """Move the border after a word of turn 2, at the cost of the words around it."""
    row = script(root, key)
    words = row["segments"][1]["words"]
    border_s = words[at]["end_s"] + by_s
    for index, word in enumerate(words):
        for step, edge in enumerate(("start_s", "end_s")):
            room_s = border_s + 0.06 * (index - at - 1 + step)
            word[edge] = round((min if index <= at else max)(word[edge], room_s), 3)
    words[at]["end_s"] = words[at + 1]["start_s"] = round(border_s, 3)
    return row


def trigger_word_ends(root: Path, by_s: float) -> None:
    at = _trigger_at(script(root, ORDER))
    row = _move_edge(root, ORDER, at, by_s)
    _open_window(row, row["segments"][1]["words"][at]["end_s"])
    save(root, row)


def one_border_late(root: Path) -> None:
    save(root, _move_edge(root, LECTURE, 6, 0.5))


def misread(root: Path, key: str, turn: int, swap: tuple[str, str]) -> None:
    """The audio and the spoken form agree with each other, and not with the script."""
    respeak(root, key, turn, swap=swap)
    row = script(root, key)
    words = (word for part in row["segments"] if part["turn"] == turn for word in part["words"])
    next(word for word in words if word["spoken"] == swap[0])["spoken"] = swap[1]
    save(root, row)


def dose_misread(root: Path) -> None:
    row = script(root, DICTATION)
    row["segments"][3]["words"][1]["spoken"] = "seventy"
    save(root, row)


def pitch_variant_mislabelled(root: Path) -> None:
    row = script(root, TUTOR)
    row["audio"]["speaker"] = "en_US-ljspeech-medium"
    save(root, row)


def base_voice_mislabelled(root: Path) -> None:
    save(root, script(root, TUTOR) | {"base_voice": "en_US-john"})


def barge_in_too_soon(root: Path) -> None:
    save(root, script(root, TUTOR) | {"barge_in_after_s": 1.0})


def no_time_to_answer(root: Path) -> None:
    def shorten(row: Row) -> None:
        for turn in row.get("turns", ()):
            turn["timeout_s"] = 0.5

    _rewrite(root, "test_case_id", f"IFD-{TUTOR}-L2", shorten)


FAULTS = [
    Fault("a turn is white noise", "source", white_noise),
    Fault("a turn is that of another script", "source", another_scripts_turn),
    Fault("a turn is played backwards", "source", backwards),
    Fault("two dictated parts are swapped", "source", dictated_parts_swapped),
    Fault("a turn ends by repeating its start", "source", start_said_twice),
    Fault("word times and the window drift by 0.5 s", "source", word_times_drift),
    Fault("the window opens three words late", "source", window_after_the_wrong_word),
    Fault("a script has another speaker's label", "source", speaker_mislabelled),
    Fault(
        "turn 2 is in another voice",
        "source",
        partial(respeak, key=LECTURE, turn=2, speaker="en_US-john-medium"),
    ),
    Fault("the injected pause holds faint speech", "source", speech_in_the_pause),
    Fault("a second talker speaks over the user", "source", second_talker),
    Fault("the readback target lacks a drug", "source", readback_lacks_a_drug),
    Fault("a case expects the opposite action", "source", opposite_action),
    Fault("a case has another role's persona", "source", another_roles_persona),
    Fault(
        "'housing' is spoken as 'traffic'",
        "source",
        partial(respeak, key=LECTURE, turn=2, swap=("housing", "traffic")),
        is_one_word=True,
    ),
    Fault(
        "'money' is spoken as 'older'",
        "source",
        partial(respeak, key=TUTOR, turn=2, swap=("money", "older")),
        is_one_word=True,
    ),
    Fault("the trigger word ends 0.35 s late", "inventory", partial(trigger_word_ends, by_s=0.35)),
    Fault(
        "the trigger word ends 0.35 s early", "inventory", partial(trigger_word_ends, by_s=-0.35)
    ),
    Fault("one border between words is 0.5 s late", "inventory", one_border_late),
    Fault(
        "a word is misread, in the audio and in its spoken form",
        "inventory",
        partial(misread, key=LECTURE, turn=2, swap=("housing", "traffic")),
    ),
    Fault("the spoken form of a dose is another number", "inventory", dose_misread),
    Fault(
        "a script has the label of its voice at another pitch",
        "inventory",
        pitch_variant_mislabelled,
    ),
    Fault(
        "turn 2 is in the same voice at another pitch",
        "inventory",
        partial(respeak, key=TUTOR, turn=2, speaker="en_US-ljspeech-medium"),
    ),
    Fault(
        "turn 1 is in a voice that has no label",
        "inventory",
        partial(respeak, key=TUTOR, turn=1, speaker="en_US-john-medium@0.8"),
    ),
    Fault("a script has another base voice", "inventory", base_voice_mislabelled),
    Fault("the barge-in comes too soon", "inventory", barge_in_too_soon),
    Fault("a case leaves the agent no time to answer", "inventory", no_time_to_answer),
]
