"""Every talker against the dry clips: the model, planted faults, older releases and exclusions."""

import math
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

import earmark
from benchmarks.faults.dish_bench import FAULTS, SHOEBOX_FAULTS, victim
from earmark_audit.auditor import read_provenance
from earmark_audit.checker import Checker
from earmark_audit.contents import Snapshot
from earmark_manifests.files import copy_file
from earmark_manifests.manifest import describe_files
from earmark_manifests.tree import list_files
from earmark_recipes.dish_bench.build import render
from earmark_recipes.dish_bench.build.plan import plan_from
from earmark_recipes.dish_bench.check import CHECKER, geometry, mixes, mixture, responses, talkers
from earmark_recipes.dish_bench.check.rooms import Room
from earmark_recipes.dish_bench.check.world import check_scenes
from earmark_recipes.dish_bench.schema import rows
from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report
from tests.recipes.dish_bench.cases import BASE, NAME, SHOEBOXES, as_format_1, settings, silent_pool
from tests.support import edit_json, edit_jsonl, exchange, read_jsonl

MIXES = "private/test/mixes.jsonl"


def audit(root, rules=(check_scenes, mixes.check_clips, talkers.check_talkers)):
    entries = {entry.path: entry for entry in describe_files(root, list_files(root))}
    digests = {path: entry.sha256 for path, entry in entries.items()}
    report = Report(root)
    Checker(rules, lambda _: {}).run(Snapshot(report, digests, entries, read_provenance(root)))
    return report


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("a later talker's elevation is flipped", "signal.direction", "H02 is at azimuth"),
        ("a later talker is heard a metre farther away", "signal.distance", "H02 is"),
        ("an unlisted person whispers at -30 dB", "signal.mixture", "H02, it is not the sum"),
        ("a second utterance is never played", "signal.mixture", "not the sum"),
        ("the furniture is not heard", "signal.room", ""),
        ("a receiver has a second noise floor", "signal.mixture", "not the sum"),
        ("the stated SNR is 1 dB too high", "label.conditions", "has an SNR of"),
        ("the stated T60 is 5 % too long", "label.conditions", "has a T60 of"),
        ("a later talker has no reverberant tail", "signal.room", "H02 reverberates -"),
        ("a later talker has an echo from nowhere", "signal.room", "strong arrival over 102.9"),
        ("the ceiling is 2 cm higher than the prompt says", "signal.room", "from ceiling are not"),
        ("playback is 5 ms early, and the mix says so", "link.mix", "starts at"),
    ],
)
def test_a_fault_is_found_in_its_scene_alone(copy_of, name, code, words):
    root = copy_of(NAME, BASE)
    scene = victim(root).id
    next(fault for fault in FAULTS if fault.name == name).apply(root)
    found = errors(audit(root))
    assert {finding.code for finding in found} == {code}
    assert all(scene in finding.path + finding.message for finding in found)
    assert any(words in finding.message for finding in found)


def test_a_fault_that_only_a_rooms_responses_together_show(copy_of):
    root = copy_of(NAME, BASE)
    next(fault for fault in FAULTS if "reflects an eighth less" in fault.name).apply(root)
    found = {(finding.code, finding.path) for finding in errors(audit(root))}
    assert found == {("signal.room", victim(root).scene.room_assets["mesh"])}


@pytest.mark.parametrize(
    ("fault", "words"), [*enumerate(["early reflections", "reflection", "at z_min"])]
)
def test_a_small_fault_of_a_shoebox(copy_of, fault, words):
    SHOEBOX_FAULTS[fault].apply(root := copy_of(NAME, SHOEBOXES))
    found = errors(audit(root))
    assert {finding.code for finding in found} == {"signal.room"}
    assert any(words in finding.message for finding in found)


def test_a_clip_that_says_something_else_is_named_with_its_remedy(copy_of):
    root = copy_of(NAME, BASE)
    clip = victim(root).sources.humans[1].utterances[0].corpus_id
    next(fault for fault in FAULTS if fault.name == "a clip says another sentence").apply(root)
    [finding] = errors(audit(root))
    assert finding.code == "signal.words"
    assert f"add dish-bench/{clip} to speech.exclude" in finding.message


def test_a_material_that_is_not_its_name(copy_of):
    root = copy_of(NAME, SHOEBOXES)
    file = next(root.rglob("materials.json"))
    edit_json(file, lambda room: room["surfaces"]["floor"].update(name="brickwork"))
    assert [finding.code for finding in errors(audit(root, [check_scenes]))] == ["label.material"]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.pop(),
        lambda rows: rows.append(rows[0] | {"scene_id": "other"}),
        lambda rows: rows[0]["sounds"].append(rows[0]["sounds"][0]),
        lambda rows: rows[0]["sounds"][0].update(clip_blake3="0" * 64),
        lambda rows: rows[0]["sounds"][0].update(clip_blake3=rows[1]["sounds"][0]["clip_blake3"]),
    ],
    ids=["no row", "no scene", "one sound more", "no such clip", "another clip"],
)
def test_a_wrong_table_of_mixes(copy_of, change):
    root = copy_of(NAME, BASE)
    edit_jsonl(root / MIXES, change)
    assert "link.mix" in {finding.code for finding in errors(audit(root))}


def test_what_has_passed_is_not_heard_again_wherever_it_lies(built, copy_of, monkeypatch):
    first, heard, hear = audit(built(NAME, BASE)), [], mixture.hear
    monkeypatch.setattr(mixture, "hear", lambda *scene: heard.append(scene) or hear(*scene))
    root = copy_of(NAME, BASE)
    assert (audit(root).as_json(), heard) == (first.as_json(), [])
    edit_jsonl(root / "public/test/scenes.jsonl", lambda r: r[0]["robots"][0].update(yaw_deg=0.5))
    assert {finding.code for finding in errors(audit(root))} == {"signal.direction"}
    assert len(heard) == 1


def test_a_file_that_differs_from_the_manifest_is_heard_again(copy_of):
    root = copy_of(NAME, BASE)
    exchange(*sorted((root / "public/audio/test").iterdir())[:2])
    assert earmark.audit(root)["signal.mixture"].faults == 2


def test_what_a_corpus_has_does_not_stop_the_gate(built, tmp_path):
    root = built(NAME, BASE)
    paths = [path for path in list_files(root) if "/clips/" in path][:6]
    for path in paths:
        copy_file(root / path, tmp_path / path)
    samples = soundfile.read(tmp_path / paths[0])[0]
    narrow = resample_poly(resample_poly(samples, 1, 4), 4, 1)
    soundfile.write(tmp_path / paths[0], narrow, 16_000)
    samples[8000:9000] = 0
    soundfile.write(tmp_path / paths[1], np.clip(20 * samples, -0.8, 0.8) + 0.1, 16_000)

    def faults(sounds):
        report = Report(tmp_path, strict=True)
        sounds.check(Snapshot(report, dict.fromkeys(paths), built=read_provenance(root)))
        return errors(report)

    sounds = replace(CHECKER.sounds, splits=lambda _: ())
    assert faults(replace(sounds, kinds={}))
    assert not faults(sounds)


def test_a_first_word_is_heard_though_the_clip_is_cut_right_before_it(built):
    words = earmark.audit(built(NAME, BASE))["signal.words"]
    assert words.examined > 20
    assert [found.message for found in words.findings if ", 0.00 s" in found.message] == []


def test_format_1_says_what_was_not_checked(copy_of):
    report = earmark.audit(as_format_1(copy_of(NAME, BASE)), strict=True)
    assert report.ok
    assert {"signal.words", *talkers.CODES} <= report.not_applicable.keys()


@pytest.mark.slow
def test_a_revision_of_format_1_checks_its_new_scenes_and_names_the_rest(built, released):
    root = built(NAME, BASE | {"dish-bench.parent": released(NAME), "dish-bench.scenes": 16})
    report = earmark.audit(root, strict=True)
    assert report.ok
    [mix] = read_jsonl(root / MIXES)
    assert report["signal.mixture"].examined == len(
        list(root.glob(f"public/*/*/{mix['scene_id']}*"))
    )
    assert any(note.startswith("15 scenes") and "not checked" in note for note in report.notes)
    assert "15 scenes come from a release of format 1" in (root / "README.md").read_text()


@pytest.mark.parametrize("engine", ["numba", "pyroomacoustics"])
def test_the_model_explains_both_engines(engine, monkeypatch):
    monkeypatch.setattr(render.rooms, "response_samples", lambda _: 3200)
    task = plan_from(settings(), silent_pool(40)).items[0]
    robot, source_m = task.scene.robots[0], task.sources.humans[0].position_m
    acoustics = AcousticsOptions(engine=engine)
    [response] = render._responses(task, "H01", source_m, [robot], acoustics, None)
    room = Room(task.room.semantics.size_m, task.room.materials)
    found = responses.compare(response, room, source_m, geometry.poses(robot)[0])
    assert found.early_miss_db < -40
    assert found.level == pytest.approx(1, abs=0.01)
    assert np.abs(found.late_miss_db).max() < 6

    # Half the energy at the floor: its coefficient is then √½ of what the room states.
    floor = room.materials.surfaces["floor"]
    stated = floor.model_copy(update={"absorption": [(1 + a) / 2 for a in floor.absorption]})
    wrong = room.materials.model_copy(
        update={"surfaces": room.materials.surfaces | {"floor": stated}}
    )
    found = responses.compare(
        response, replace(room, materials=wrong), source_m, geometry.poses(robot)[0]
    )
    due = math.sqrt(1 - floor.absorption[3]) * (1 - math.sqrt(0.5))
    assert found.reflection_miss[1, 2] == pytest.approx(due, abs=0.05)


def test_one_clip_twice_leaves_only_rounding():
    rng = np.random.default_rng(0)
    clip = rng.normal(0, 2000, 4000).astype(np.float32)
    response = rng.normal(0, 0.02, (4, 800))
    audio, starts = np.zeros((16_000, 4)), (100, 2500)
    for start in starts:
        audio[start : start + 4799] += np.stack([np.convolve(clip, h) for h in response], axis=1)
    stored = {"H01": (np.rint(response * 16384) / 16384).astype(np.float32)}
    dry = [
        (rows.Sound(source_id="H01", start_sample=at, clip_blake3="0" * 64, gain_db=0), clip)
        for at in starts
    ]
    pcm = np.rint(0.7 * audio).astype(np.int16)
    gain, over_db, _ = mixture.residual(pcm, dry, stored)
    assert (gain, over_db) == (pytest.approx(0.7, abs=1e-3), pytest.approx(-1, abs=3))
    pcm[12_900, 2] += 200
    assert mixture.residual(pcm, dry, stored)[1:] == (pytest.approx(24.8, abs=0.1), 12_800)


def excluding(chosen, *names):
    return chosen.model_copy(update={"speech": chosen.speech.model_copy(update={"exclude": names})})


def clips_of(tasks):
    said = {u.corpus_id for task in tasks for h in task.sources.humans for u in h.utterances}
    return said | {origin.corpus_id for task in tasks for origin in task.sources.playback}


def test_exclude_drops_a_clip_or_all_that_were_cut_from_a_recording():
    clips = [
        clip.model_copy(update={"corpus_id": f"r{at // 2}#{at % 2}"})
        for at, clip in enumerate(silent_pool(24).clips)
    ]
    pool = replace(silent_pool(24), clips=clips)
    gone = {"r1#0", "r2#0", "r2#1"}
    assert gone <= clips_of(plan_from(settings(scenes=60), pool).items)
    left = clips_of(plan_from(excluding(settings(scenes=60), "r1#0", "r2"), pool).items)
    assert left == {clip.corpus_id for clip in clips} - gone
    with pytest.raises(InputError, match="no clip or take is named 'r99'"):
        plan_from(excluding(settings(), "r99"), pool)


def test_a_revision_rebuilds_the_scenes_that_play_an_excluded_clip(built):
    parent = built(NAME, SHOEBOXES)
    sources = read_jsonl(parent / "private/test/sources.jsonl")
    name = sources[0]["humans"][0]["utterances"][0]["corpus_id"]
    tasks = plan_from(
        excluding(settings(parent=str(parent), scenes=5), name), silent_pool(24)
    ).items
    rebuilt = [task.id for task in tasks if task.revision.status == "rebuilt"]
    assert rebuilt == [row["scene_id"] for row in sources if name in str(row)]
    assert name not in clips_of(tasks)
