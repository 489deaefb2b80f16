"""Flags, releases of every shape, and what the command leaves behind."""

import cProfile
import hashlib
import json
import pstats
import shutil

import pytest

import earmark
from earmark_recipes.dish_bench.score import report
from tests.recipes.dish_bench.score import fabricated
from tests.recipes.dish_bench.score.fabricated import build, perfect_rows, query, run_scorer, values
from tests.support import edit_jsonl

LEGACY = ["DOA", "RANGE", "TEXT_DOA", "DOA_ASR", "C1_SETLOC", "C2_REGION_ASR", "C3_TEXTLOC"]


@pytest.fixture
def own(small, tmp_path):
    return shutil.copytree(small, tmp_path / "release")


def two_thirds(root):
    return [row for number, row in enumerate(perfect_rows(root)) if number % 3]


@pytest.mark.parametrize(
    ("flags", "tasks"),
    [
        (["legacy"], LEGACY),
        (["KW_ASR"], ["KW_ASR"]),
        (["kw-asr,range", "doa"], ["DOA", "RANGE", "KW_ASR"]),
    ],
)
def test_selecting_tasks_changes_no_figure(small, scored, flags, tasks):
    whole, part = (scored(small, two_thirds(small), "--tasks", *f) for f in (["all"], flags))
    assert part["tasks"] == {task: whole["tasks"][task] for task in tasks}
    assert part["paired"] == [row for row in whole["paired"] if row["task_id"] in tasks]


def test_the_seed_moves_only_the_intervals(tmp_path, scored):
    root = build(tmp_path / "r", [query("RANGE", n, scene=f"s{n}", robots=2) for n in range(20)])
    rows = [
        row | {"raw_text": "0"} if "R02" in row["sample_id"] else row for row in perfect_rows(root)
    ]
    first, again, other = (scored(root, rows, f"--seed={seed}") for seed in (1, 1, 2))
    assert first == again
    assert first["tasks"] == other["tasks"]
    assert first["paired"] != other["paired"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tasks=DOAA"], "'DOAA' is none of all, legacy, DOA"),
        (["--tasks=,"], "selects no question"),
        (["--split=train"], "has no split 'train', only test"),
        (["--split=../public/test"], "has no split"),
        (["--seed=-1"], "must be from 0"),
        (["--root=nowhere"], "--root must be a DiSH-Bench release"),
        (["--predictions=nowhere"], "nowhere: no such file"),
        (["--predictions=."], "is not a file"),
        ([f"--output={__file__}"], "--output must be a folder"),
    ],
)
def test_wrong_calls(small, refused, flags, message):
    assert message in refused(small, [], *flags)


def test_the_predictions_are_never_overwritten(small, tmp_path):
    path = fabricated.write_rows(tmp_path / "metrics.json", perfect_rows(small))
    before = path.read_bytes()
    assert run_scorer(small, path, tmp_path) == 2
    assert path.read_bytes() == before


def test_a_failed_write_leaves_the_earlier_results(small, scored, tmp_path, monkeypatch):
    scored(small, perfect_rows(small))
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def full_disk(_):
        raise OSError("No space left on device")
        yield

    monkeypatch.setattr(report, "_metric_rows", full_disk)
    nothing = fabricated.write_rows(tmp_path / "nothing.jsonl", [])
    assert run_scorer(small, nothing, tmp_path / "out") == 2
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_score_names_its_release(small, scored, capsys):
    metrics = scored(small, perfect_rows(small))
    digest = hashlib.sha256((small / "manifest.jsonl").read_bytes()).hexdigest()
    assert metrics["official"]
    assert metrics["complete"]
    assert metrics["release"]["manifest_sha256"] == digest
    assert f"built by Earmark in a test\nManifest SHA-256: {digest}" in capsys.readouterr().out


def test_a_base_release_with_a_second_split(tmp_path, scored, refused):
    root = build(tmp_path / "release", [query("RANGE", 2)])
    build(root, [query("RANGE", 5)], "train")
    assert values(scored(root, perfect_rows(root), "--split=train"), "RANGE")["mean_error_m"] == 3
    assert list(scored(root, [])["tasks"]) == ["RANGE"]
    assert "has no KW_ASR questions" in refused(root, [], "--tasks=KW_ASR")


def test_half_a_download_does_not_pass_for_a_base_release(own, refused):
    shutil.rmtree(own / "extensions")
    assert "is the release fully downloaded?" in refused(own, [])


def test_edited_gold_makes_a_score_unofficial(own, scored, refused, capsys):
    edit_jsonl(own / "private/test/gold.jsonl", lambda rows: rows[0].update(answer=[[0, 0]]))
    assert not scored(own, perfect_rows(own))["official"]
    assert (
        "unofficial: files differ from the manifest (private/test/gold" in capsys.readouterr().out
    )
    assert "differ from" in refused(own, perfect_rows(own), "--strict", status=1)


def test_a_release_from_elsewhere_is_unofficial(own, scored, refused):
    for path in [own / "provenance.json", *own.rglob("targets.jsonl"), *own.rglob("matches.jsonl")]:
        path.unlink()
    earmark.seal(own)
    metrics = scored(own, perfect_rows(own))
    assert not metrics["official"]
    assert values(metrics, "KW_ASR")["empty_accuracy_negative"] == 1
    edit_jsonl(own / "private/test/gold.jsonl", lambda rows: rows[0].pop("answer"))
    assert "gold.jsonl:1: is no answer" in refused(own, [])


@pytest.mark.parametrize(
    ("table", "damage", "message"),
    [
        ("private/test/gold", lambda rows: rows.pop(0), "gold.jsonl has no DOA answer"),
        ("private/test/gold", lambda rows: rows.append(rows[0]), "repeats the sample_id"),
        ("private/test/gold", lambda rows: rows[1].update(answer=[]), ":2: expected 1 to 16"),
        ("private/test/gold", lambda rows: rows[0].update(answer="x"), ":1: is no answer to DOA"),
        ("private/test/targets", lambda rows: rows.pop(0), "do not describe the query group"),
        ("private/test/targets", lambda rows: rows[0].update(case="no_match"), "contradicts"),
        ("public/test/inputs", lambda rows: rows.pop(0), "1 gold answers have no question"),
        ("public/test/inputs", lambda rows: rows[0].update(audio=[]), ":1: expected 1 to 8 audio"),
        ("public/test/inputs", lambda rows: rows[0].update(task_id=[]), "task_id must be text"),
        ("public/test/inputs", lambda rows: rows[1].update(scene_id="x"), "spans several"),
    ],
)
def test_a_damaged_release_gives_no_score(own, refused, table, damage, message):
    edit_jsonl(own / f"{table}.jsonl", damage)
    assert message in refused(own, [])


def test_work_grows_in_step_with_the_questions(tmp_path):
    calls = []
    for scenes in (5, 10, 15):
        root = build(tmp_path / str(scenes), fabricated.every_task(scenes))
        path = fabricated.write_rows(tmp_path / "predictions.jsonl", perfect_rows(root))
        profile = cProfile.Profile()
        assert profile.runcall(run_scorer, root, path, tmp_path / "out") == 0
        calls.append(pstats.Stats(profile).total_calls)
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["complete"]
    assert calls[2] - calls[1] < 1.15 * (calls[1] - calls[0])
