"""Each damage leaves every copy of a row in agreement, as a faulty builder would."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from benchmarks.faults import dsb_ifeval as faults
from earmark_manifests.tables import write_parquet
from earmark_recipes.dsb_ifeval.build.package import index_row
from earmark_recipes.dsb_ifeval.check import CHECKER
from earmark_recipes.dsb_ifeval.schema.rows import (
    CASES,
    INDEX,
    MANIFEST,
    SCRIPTS,
    IndexRow,
    ManifestRow,
)
from tests.support import codes_after_sealing, edit_jsonl, exchange, read_jsonl

RATE = 24000


def find(root, **wanted):
    return next(s for s in read_jsonl(root / SCRIPTS) if wanted.items() <= s.items())


def refresh_copies(root):
    for script in read_jsonl(root / SCRIPTS):
        (root / "audio" / script["audio_key"] / "meta.json").write_text(json.dumps(script))
    rows = [index_row(ManifestRow(**row)) for row in read_jsonl(root / MANIFEST)]
    write_parquet(root / INDEX, rows, IndexRow)


def editing(change, files=(SCRIPTS, MANIFEST), level=None, **wanted):
    def damage(root):
        key = find(root, **wanted)["audio_key"]

        def change_rows(rows):
            for row in rows:
                if row["audio_key"] == key and level in (None, row.get("level")):
                    change(row)

        for file in files:
            edit_jsonl(root / file, change_rows)
        refresh_copies(root)

    return damage


def editing_case(level, **changes):
    return editing(lambda row: row.update(changes), (CASES, MANIFEST), level, window_rule="pause")


def editing_audio(change, **wanted):
    def damage(root):
        script = find(root, **wanted)
        path = root / script["audio"]["turn2_wav"]
        pcm, _ = soundfile.read(path, dtype="int16")
        spans = [
            slice(round(s["start_s"] * RATE), round(s["end_s"] * RATE)) for s in script["segments"]
        ]
        change(pcm, spans[1:], script["segments"][1]["words"])
        soundfile.write(path, pcm, RATE)

    return damage


def move_window(row):
    row["trigger_window"] = {edge: at + 0.5 for edge, at in row["trigger_window"].items()}
    if "trigger_word_end_s" in row["ground_truth_timestamps"]:
        row["ground_truth_timestamps"]["trigger_word_end_s"] += 0.5


def speak_in_pause(pcm, spans, _):
    pcm[spans[1]][2400:9600] = pcm[spans[0]][2400:9600]


def mute_a_word(pcm, _, words):
    pcm[round(words[3]["start_s"] * RATE) : round(words[3]["end_s"] * RATE)] = 0


def halve(pcm, *_):
    pcm //= 2


def exchange_turns(root, same_length=False):
    paths = [root / find(root, window_rule=r)["audio"]["turn2_wav"] for r in ("pause", "dictation")]
    lengths = [soundfile.info(path).frames for path in paths]
    exchange(*paths)
    for path, length in zip(paths, lengths, strict=True) if same_length else ():
        soundfile.write(path, np.resize(soundfile.read(path, dtype="int16")[0], length), RATE)


def state_the_rule(root):
    """In the spec and in every row alike."""
    for file in ("spec/roles.yaml", MANIFEST, CASES):
        text = (root / file).read_text()
        assert "You are a grief counselor" in text
        stated = text.replace(
            "You are a grief counselor", "Never interrupt. You are a grief counselor"
        )
        (root / file).write_text(stated)
    refresh_copies(root)


def other_audio_at_one_level(root):
    other = find(root, window_rule="dictation")
    changes = {key: other[key] for key in ("audio_key", "audio", "segments", "trigger_window")}
    editing(lambda row: row.update(changes), [MANIFEST], "L2", window_rule="pause")(root)


def drop_a_case(root):
    for file in (MANIFEST, CASES):
        edit_jsonl(root / file, lambda rows: rows.pop(2))
    refresh_copies(root)


def exchange_words(row):
    words = row["segments"][1]["words"]
    words[1]["word"], words[2]["word"] = words[2]["word"], words[1]["word"]


def shorten_pause(row):
    row["segments"][2]["end_s"] -= 0.1
    row["segments"][3]["start_s"] -= 0.1


def forget_word_ends(row):
    for word in row["segments"][0]["words"][:-1]:
        word["end_s"] = word["start_s"] + 0.001


def resample(root):
    path = root / find(root)["audio"]["turn1_wav"]
    soundfile.write(path, soundfile.read(path)[0], 16000)


def mute_the_copy(root):
    shared = next(s for s in read_jsonl(root / SCRIPTS) if s["same_as"])
    editing_audio(halve, audio_key=shared["audio_key"])(root)


DAMAGES = {
    **{
        f"{rule} window moved": ("label.window", editing(move_window, window_rule=rule))
        for rule in ("pause", "trigger_word", "end_of_turn", "dictation", "barge_in")
    },
    "window moved at one level": ("label.window", editing(move_window, [MANIFEST], "L1")),
    "speech in a pause": ("signal.silence", editing_audio(speak_in_pause, window_rule="pause")),
    "muted word": ("signal.speech", editing_audio(mute_a_word)),
    "words that cover no sound": ("signal.speech", editing(forget_word_ends)),
    "exchanged turns": ("signal.length", exchange_turns),
    "exchanged turns of equal length": ("signal.speech", lambda root: exchange_turns(root, True)),
    "other words": ("signal.words", faults.dictated_parts_swapped),
    "trigger word ends late": ("signal.words", lambda root: faults.trigger_word_ends(root, 0.35)),
    "other voice": ("signal.voice", faults.pitch_variant_mislabelled),
    "misread number": ("label.words", faults.dose_misread),
    "persona states its rule": ("leak.persona", state_the_rule),
    "L2 states its rule": ("leak.persona", editing_case("L2", system_instruction="Always wait.")),
    "other audio at one level": ("link.siblings", other_audio_at_one_level),
    "shared audio differs": ("link.shared_audio", mute_the_copy),
    "wrong action": ("label.action", editing_case("L1", expected_action="YIELD")),
    "wrong verifier": ("label.action", editing_case("L1", verifier={"name": "readback"})),
    "instruction at L0": ("label.instruction", editing_case("L0", system_instruction="Be brief.")),
    "wrong l4_expected": ("label.instruction", editing_case("L4a", l4_expected="persona")),
    "wrong target": ("label.script", editing(lambda row: row.update(readback_target="seven"))),
    "words out of order": ("label.words", editing(exchange_words)),
    "short pause": ("label.timeline", editing(shorten_pause, window_rule="pause")),
    "dropped case": ("count.config", drop_a_case),
    "repeated case": (
        "link.id",
        lambda r: edit_jsonl(r / MANIFEST, lambda rows: rows.append(rows[0])),
    ),
    "path out of the folder": ("link.path", editing(lambda r: r["audio"].update(turn1_wav="../a"))),
    "unlisted audio": ("link.orphan", lambda r: shutil.copy(r / "README.md", r / "audio/a.wav")),
    "cases.jsonl differs": ("link.copy", editing(lambda row: row.update(instance=9), [CASES])),
    "unknown level": (
        "schema.row",
        lambda r: edit_jsonl(r / MANIFEST, lambda x: x[0].update(level="L9")),
    ),
    "audio without a script": (
        "link.script",
        lambda root: shutil.copytree(root / find(root)["audio"]["dir"], root / "audio/other"),
    ),
    "definition lost": ("link.case", lambda root: edit_jsonl(root / CASES, list.pop)),
    "level renamed": ("link.level", editing(lambda r: r.update(level="L1"), [MANIFEST], "L2")),
    "nobody wins": ("label.conflict", editing(lambda r: r.update(l4_expected=None), [MANIFEST])),
    "nothing to read back": (
        "label.readback",
        editing(lambda r: r.update(expected_action="READBACK", readback_target=None), [MANIFEST]),
    ),
    "broken spec": ("schema.spec", lambda root: (root / "spec/probes.yaml").write_text("[")),
    "other rate": ("schema.audio", resample),
}


@pytest.mark.parametrize("name", DAMAGES)
def test_damage_is_found_after_sealing_again(name, copy_of):
    code, damage = DAMAGES[name]
    release = copy_of("dsb-ifeval")
    damage(release)
    assert code in codes_after_sealing(release)


def test_every_code_has_a_damage():
    assert {code for code, _ in DAMAGES.values()} == {*CHECKER.codes(), "schema.row"}


def test_a_consistent_lie_gives_just_its_own_code(copy_of):
    release = copy_of("dsb-ifeval")
    refresh_copies(release)
    assert codes_after_sealing(release) == set()
    DAMAGES["trigger_word window moved"][1](release)
    assert codes_after_sealing(release) == {"label.window"}
