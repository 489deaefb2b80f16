import json
import shutil
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest

import earmark
from earmark_manifests.manifest import manifest_digest
from earmark_recipes.omini_360.build.policy import follow
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.score import score
from earmark_recipes.omini_360.score.geometry import Pose, Target
from earmark_recipes.omini_360.score.messages import PolicyInput, build_messages
from tests.recipes.omini_360.making import write_rows
from tests.support import edit_json, edit_jsonl, read_jsonl


@pytest.fixture
def predictions(tiny):
    rows = []
    for row in read_jsonl(tiny / layout.EPISODES["test"]):
        target = Target(row["label"]["yaw"], row["label"]["pitch"])
        decisions = follow(Pose(**row["initial_pose"]), target, row["task"] != "HOS")
        rows.append({"id": row["id"], "actions": [d.answers[0].block for d in decisions]})
    return rows


def scored(root, rows, folder, **options):
    write_rows(folder / "p.jsonl", rows)
    status = earmark.score(root, folder / "p.jsonl", folder / "out", **options)
    metrics = folder / "out" / "metrics.json"
    return status, json.loads(metrics.read_text()) if metrics.exists() else None


def test_the_shipped_scorer_needs_no_package_and_names_its_release(release, predictions, tmp_path):
    status, expected = scored(release, predictions, tmp_path, strict=True)
    script = release / "evaluation" / "score.py"
    command = [sys.executable, "-I", "-S", script, "--predictions=p.jsonl", "--output=own"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (status, done.returncode, done.stderr) == (0, 0, "")
    assert json.loads((tmp_path / "own" / "metrics.json").read_text()) == expected
    assert [task["success_rate"] for task in expected["tasks"].values()] == [1] * 4
    assert expected["release"]["manifest_sha256"] == manifest_digest(release)
    assert manifest_digest(release) in done.stdout
    assert "built by Earmark" in done.stdout
    assert not list(release.rglob("__pycache__"))


def test_another_builders_rows_in_our_form_score_unofficially(release, predictions, tmp_path):
    shutil.rmtree(release / "workspace")
    edit_json(release / "provenance.json", lambda record: record.update(built_by="A lab"))
    earmark.seal(release)
    write_rows(file := tmp_path / "p.jsonl", predictions)
    assert score.main([f"--root={release}", f"--predictions={file}", f"--output={tmp_path}"]) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["official"], metrics["macro_success_rate"]) == (False, 1)


def test_submitting_at_once_scores_nothing(tiny, tmp_path):
    rows = [
        {"id": row["id"], "actions": ["submit({yaw},{pitch})".format(**row["initial_pose"])]}
        for row in read_jsonl(tiny / layout.PUBLIC_TEST)
    ]
    assert scored(tiny, rows, tmp_path)[1]["overall"]["outcomes"] == {"miss": 12}


def test_missing_episodes_fail_or_are_refused(tiny, predictions, tmp_path, capsys):
    assert scored(tiny, predictions[3:], tmp_path, strict=True) == (1, None)
    assert "3 of 12 episodes are missing" in capsys.readouterr().err
    status, metrics = scored(tiny, predictions[3:], tmp_path)
    assert (status, metrics["complete"], metrics["overall"]["success_rate"]) == (0, False, 0.75)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: [*rows, rows[0]], "p.jsonl:13: the id"),
        (lambda rows: [rows[0], {"id": "x", "actions": "submit(0,0)"}], "p.jsonl:2: expected"),
        (lambda rows: [{"id": "x", "actions": []}], "check --split"),
        (lambda rows: [], "holds no predictions"),
    ],
)
def test_unreadable_predictions(tiny, predictions, tmp_path, capsys, change, words):
    assert scored(tiny, change(predictions), tmp_path) == (2, None)
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_indented_list_from_windows_is_read(tiny, predictions, tmp_path, encoding):
    file = tmp_path / "p.json"
    file.write_text(json.dumps(predictions, indent=2), encoding=encoding, newline="\r\n")
    assert earmark.score(tiny, file, tmp_path / "out", strict=True) == 0


def test_the_scorer_refuses_edited_labels(release, predictions, tmp_path, capsys):
    write_rows(tmp_path / "p.jsonl", predictions)
    edit_jsonl(release / layout.EPISODES["test"], lambda rows: rows.pop())
    flags = [f"--root={release}", f"--predictions={tmp_path / 'p.jsonl'}", f"--output={tmp_path}"]
    assert score.main(flags) == 2
    assert "differs from the manifest" in capsys.readouterr().err


def test_messages_have_no_place_for_a_label(tiny):
    rows = read_jsonl(tiny / layout.POLICY_TABLES["train"])
    row = next(row for row in rows if row["dynamic"] and len(row["observations"]) == 3)
    with pytest.raises(TypeError, match="labels"):
        build_messages(row)
    assert not {field.name for field in fields(PolicyInput)} & layout.LABEL_KEYS
    messages = build_messages(PolicyInput.from_row(row | {"audio_end_s": 2.5}, tiny), view_px=32)
    parts = [part for message in messages for part in message["content"]]
    assert [m["role"] for m in messages] == ["system", *["user", "assistant"] * 2, "user"]
    assert [part["image"].size for part in parts if "image" in part] == [(32, 32)] * 3
    assert [part["audio"].shape for part in parts if "audio" in part] == [(2, 20_000)]
    text = " ".join(part.get("text", "") for part in parts)
    assert row["answers"][0] not in text
    assert row["scene"] not in text


def test_acting_gives_the_inputs_of_the_training_rows_and_ends_facing_the_thing(tiny):
    rows = read_jsonl(tiny / layout.POLICY_TABLES["train"])
    for episode in read_jsonl(tiny / layout.EPISODES["train"]):
        seen = PolicyInput.from_row(episode, tiny)
        *turns, last = [row for row in rows if row["id"].startswith(f"{episode['id']}:expert")]
        for row in turns:
            assert seen == PolicyInput.from_row(row, tiny)
            seen = seen.after(row["answers"][0])
        assert seen == PolicyInput.from_row(last, tiny)
        view = np.asarray(build_messages(seen, 64)[-1]["content"][-1]["image"], dtype=int)
        assert view[29:35, 29:35].min() < 100  # the landscape has nothing so dark or saturated
