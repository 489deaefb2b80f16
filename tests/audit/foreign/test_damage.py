"""Each code, from a good snapshot that was damaged in one way and sealed again."""

import shutil

import pytest

import earmark
from tests.audit.foreign.snapshots import (
    AUX,
    KW,
    POLICY,
    SOUND,
    STATIC,
    TRAJECTORIES,
    record_policy,
)
from tests.audit.foreign.writing import (
    audit_sealed,
    drop,
    edit,
    remove,
    repeat,
    resound,
    sha256,
    skipped,
    update,
    write,
    write_sums,
)
from tests.support import RECIPES, codes, exchange, recipe_module

METADATA, RESPONSE = "metadata.parquet", "rirs/long_t60_0000.wav"
INDEX, INPUTS = "data/test-00000.parquet", "public/test/inputs.jsonl"
RECORDINGS, TAKE = "public/test/recordings.jsonl", "public/audio/test/s1-R01.wav"
CASES, TURN = "data/manifest.jsonl", "audio/nurse-1/turn2.wav"
STEPS, LABELS = f"{TRAJECTORIES}sound/train.jsonl", f"{SOUND}private/labels.jsonl"


def both(*damages):
    return lambda root: [damage(root) for damage in damages]


def rehashed(damage):
    def rehash(root):
        edit(RECORDINGS, lambda rows: rows[0]["asset"].update(checksum=sha256(root / TAKE)))(root)

    return both(damage, rehash)


def recorded(damage):
    return both(damage, record_policy)


def copy_a_response(root):
    shutil.copy(root / RESPONSE, root / "rirs/long_t60_0001.wav")
    edit(METADATA, lambda r: r[1].update(r[0], id=r[1]["id"], subset=r[1]["subset"]))(root)


def rename_a_question(root):
    for path in (INDEX, INPUTS, "public/test/prompts.jsonl", "private/test/gold.jsonl"):
        update(path, sample_id="q-no_match-1")(root)


def add_a_turn(root):
    shutil.copytree(root / "audio/nurse-1", root / "audio/nurse-2")
    edit("data/scripts.jsonl", lambda rows: rows.append({"key": "nurse-2"}))(root)


DAMAGES = {
    "rir-bench-hard": [
        ("schema.layout", remove(METADATA)),
        ("schema.row", update(METADATA, t60_measured=None)),
        ("schema.audio", lambda root: write(root / RESPONSE, "RIFF")),
        ("schema.audio", resound(RESPONSE, lambda samples: 0 * samples)),
        ("link.id", repeat(METADATA)),
        ("link.path", remove(RESPONSE)),
        ("link.orphan", drop(METADATA)),
        ("label.drr", update(METADATA, drr_db=9.0)),
        ("label.drr", lambda root: exchange(root / RESPONSE, root / "rirs/long_t60_0002.wav")),
        ("signal.descriptor", update(METADATA, t60_measured=1.5)),
        ("signal.descriptor", update(METADATA, edt_s=2.0)),
        ("signal.descriptor", update(METADATA, c50_db=20.0)),
        ("split.audio", copy_a_response),
    ],
    "dish-base": [
        ("schema.layout", remove("private/test/gold.jsonl")),
        ("schema.row", update(INDEX, query_json="{")),
        ("schema.audio", rehashed(resound(TAKE, lambda samples: samples[:, :2]))),
        ("schema.audio", rehashed(resound(TAKE, rate_hz=48000))),
        ("bytes.recording", lambda r: exchange(r / TAKE, r / "public/audio/test/s2-R01.wav")),
        ("link.id", repeat(INPUTS)),
        ("link.id", repeat("public/test/views.jsonl")),
        ("link.question", drop(INPUTS)),
        ("link.question", drop(INDEX)),
        ("link.question", drop("private/test/gold.jsonl")),
        ("link.question", drop("public/test/prompts.jsonl")),
        ("link.copy", update(INDEX, prompt="Another.")),
        ("link.copy", update("private/test/gold.jsonl", task_id="DOA")),
        ("link.group", update(INPUTS, query_group_id="s2:DOA_ASR")),
        ("link.group", update(INDEX, audio_paths=["public/audio/test/s1-R02.wav"])),
        ("link.group", both(*(update(INDEX, at, audio_paths=[TAKE]) for at in (6, 9)))),
        ("link.scene", drop("public/test/scenes.jsonl")),
        ("link.scene", drop("public/test/views.jsonl")),
        ("link.scene", update(RECORDINGS, recording_id="other")),
        ("link.path", both(*(update(INDEX, at, audio_paths=[f"../{TAKE}"]) for at in (0, 3)))),
        ("link.orphan", lambda r: shutil.copy(r / TAKE, r / "public/audio/test/more.wav")),
        ("link.pair", drop("public/test/pairs.jsonl")),
        ("leak.answer", update(INPUTS, answer="rest across")),
        ("leak.id", rename_a_question),
        ("signal.window", update(INPUTS, bindings=[{"time_window_samples": [0, 801]}])),
        ("signal.channels", rehashed(resound(TAKE, lambda s: s * [1, 1.73, 1.73, 1.73]))),
        ("signal.sync", rehashed(resound(TAKE, lambda s: s[[*range(800), 0]]))),
    ],
    "dish-bench": [
        ("identity.base", update("private/test/gold.jsonl", solution="other words")),
        ("link.question", drop(f"{KW}private/test/gold.jsonl")),
        ("link.question", drop(INDEX, -1)),
        ("schema.layout", lambda root: shutil.rmtree(root / KW)),
    ],
    "dsb-ifeval": [
        ("schema.layout", remove("spec/roles.yaml")),
        ("schema.row", update(CASES, expected_action="SING")),
        ("schema.row", update(CASES, 1, systeminstruction="")),
        ("schema.audio", resound(TURN, rate_hz=16000)),
        ("link.id", repeat(CASES)),
        ("link.case", drop(CASES)),
        ("link.case", drop("data/cases.jsonl")),
        ("link.copy", update("data/cases.jsonl", 4, l4_expected="persona")),
        ("link.path", remove(TURN)),
        ("link.orphan", add_a_turn),
        ("link.script", drop("data/scripts.jsonl")),
        ("link.level", both(drop(CASES, 1), drop("data/cases.jsonl", 1))),
        ("label.action", update(CASES, 2, expected_action="LISTEN")),
        (
            "label.conflict",
            both(
                *(update(path, 5, l4expected="directive") for path in (CASES, "data/cases.jsonl"))
            ),
        ),
        ("signal.words", update(CASES, segments=[{"turn": 2, "text": "Good morning."}])),
        ("label.readback", update(CASES, -1, readback_target=None)),
        ("label.window", update(CASES, triggerwindow={"start_s": 9, "end_s": 10})),
        ("signal.length", edit(CASES, lambda rows: rows[0]["audio"].update(turn2_dur_s=3))),
        (
            "signal.silence",
            update(CASES, segments=[{"turn": 2, "kind": "silence", "start_s": 0, "end_s": 0.3}]),
        ),
    ],
    "omini-360": [
        ("schema.layout", remove(f"{STATIC}private/episode_map.jsonl")),
        ("schema.row", recorded(update(f"{POLICY}train.jsonl", observations=[{}] * 4))),
        ("schema.audio", resound(f"{SOUND}media/test.wav", lambda samples: samples[:-1])),
        ("bytes.workspace", drop(f"{POLICY}train.jsonl")),
        ("bytes.workspace", update(f"{AUX}aux_train.jsonl", target_index=1)),
        ("bytes.waveform", resound(f"{AUX}wav/train0.wav", lambda samples: samples[::-1])),
        ("count.minimum", both(drop(f"{AUX}aux_train.jsonl"), remove(f"{AUX}checks.json"))),
        ("link.id", repeat(LABELS)),
        ("link.episode", drop(LABELS)),
        ("link.episode", drop(f"{STATIC}private/episode_map.jsonl")),
        ("link.episode", recorded(update(f"{POLICY}train.jsonl", episode_id="other"))),
        ("link.step", drop(STEPS, 1)),
        ("link.path", remove(f"{SOUND}media/test.png")),
        ("link.annotation", remove("datasets/hstar_full_test_v1/test/view.JPG")),
        (
            "link.annotation",
            lambda r: write(r / "datasets/hstar_full_test_v1/test/annotation.json", "[]"),
        ),
        ("split.label", update(LABELS, split="test", scene="own")),
        ("split.clip", recorded(update(f"{POLICY}validation.jsonl", scene="scene-train"))),
        (
            "split.scene",
            recorded(update(f"{POLICY}validation.jsonl", scene="scene-train", clip_id="2")),
        ),
        ("leak.answer", update(f"{SOUND}public/test.jsonl", target_index=0)),
        ("label.action", update(STEPS, -1, answer="<answer>submit(60, 0)</answer>")),
        ("label.action", update(STEPS, answer="<answer>rotate(30.2, 0)</answer>")),
        ("label.target", update(LABELS, target_index=2)),
        ("label.trajectory", update(STEPS, answer="<answer>rotate(-30, 0)</answer>")),
        ("label.trajectory", drop(STEPS, -1)),
        ("label.box", edit(LABELS, lambda rows: rows[0]["candidates"][0].update(center=[0, 0]))),
    ],
}


@pytest.mark.parametrize(
    ("name", "code", "damage"),
    [pytest.param(n, c, d, id=f"{n}-{c}") for n, own in DAMAGES.items() for c, d in own],
)
def test_damage_is_found_by_its_code(theirs, name, code, damage):
    root = theirs(name)
    damage(root)
    report = audit_sealed(root)
    recipe = name.replace("dish-base", "dish-bench")
    rules = recipe_module(recipe, "check").CHECKER.rules
    conventions = {code for rule in rules for code in rule.conventions}
    assert code in codes(report)
    assert {f.code for f in report.findings if f.severity == "error"} == {code} - conventions


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_code_has_a_damage(recipe):
    checker = recipe_module(recipe, "check").CHECKER
    tested = {code for name, own in DAMAGES.items() for code, _ in own if name[:3] == recipe[:3]}
    assert tested >= {*checker.codes(foreign=True), "schema.layout", "schema.row"}


def test_changed_bytes_and_a_broken_list_are_findings(theirs):
    root = theirs("dsb-ifeval")
    write_sums(root)
    write(root / "spec/roles.yaml", "[]")
    assert codes(earmark.audit(root)) == {"bytes.changed"}
    write(root / "SHA256SUMS", "not a checksum")
    assert codes(earmark.audit(root)) == {"schema.manifest"}


def test_a_table_that_breaks_off_blames_no_other(theirs):
    root = theirs("dish-base")
    (root / INPUTS).write_text((root / INPUTS).read_text()[:700])
    report = audit_sealed(root)
    assert codes(report) == {"schema.row"}
    assert "could not be read in full" in skipped(report)["link.question"]


@pytest.mark.parametrize("listed", [False, True])
def test_a_link_out_of_the_folder_is_not_read(theirs, tmp_path, listed):
    root = theirs("dsb-ifeval")
    (root / CASES).rename(tmp_path / "outside.jsonl")
    if listed:
        write_sums(root)
    (root / CASES).symlink_to(tmp_path / "outside.jsonl")
    report = earmark.audit(root)
    assert "is a link that leaves the folder" in report.as_text()
    assert report["label.conflict"].examined == 0


def test_a_path_beyond_the_snapshot_is_not_opened(theirs, tmp_path):
    root = theirs("omini-360")
    write(tmp_path / "outside.wav", "not audio")
    update(LABELS, audio_path=str(tmp_path / "outside.wav"))(root)
    update(STEPS, audio_path="../outside.wav")(root)
    report = earmark.audit(root)
    assert report.findings == []
    assert "beyond the snapshot" in skipped(report)["link.path"]
