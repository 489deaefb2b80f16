"""`earmark score` on snapshots from elsewhere."""

import json

import numpy as np
import pytest
from pyarrow import parquet

import earmark
from earmark_schemas.errors import EarmarkError
from tests.audit.foreign.snapshots import SOUND, STATIC
from tests.audit.foreign.writing import (
    sha256,
    update,
    write,
    write_rows,
    write_sound,
    write_sums,
    write_their_manifest,
)
from tests.support import read_jsonl


@pytest.fixture
def score(tmp_path, capsys):
    """Return a function that gives the status, stdout, stderr and result files of a run."""

    def run(root, predictions, **options):
        status = earmark.score(root, tmp_path / predictions, tmp_path / "out", **options)
        assert not list(tmp_path.rglob("*.ran"))
        files = {path.name: path.read_text() for path in tmp_path.glob("out/*")}
        return status, *capsys.readouterr(), files

    return run


def unofficial_metrics(outcome, digest, builder):
    status, out, err, files = outcome
    assert status == 0, err
    assert all(word in out.lower() for word in ("unofficial", digest, builder.lower()))
    metrics = json.loads(files.pop("metrics.json"))
    assert metrics["official"] is False
    assert digest in json.dumps(metrics)
    assert all("unofficial" in text for text in files.values())
    return metrics


def test_rir_bench_hard(theirs, score, tmp_path):
    root = theirs("rir-bench-hard")
    write_sums(root)
    rows = parquet.read_table(root / "metadata.parquet").to_pylist()
    misses = [f"{r['id']},{r['drr_db'] + (2 if r['subset'] == 'test_hard' else 0)}" for r in rows]
    write(tmp_path / "p.csv", "\n".join(["id,drr_db", *misses]))
    outcome = score(root, "p.csv", strict=True)
    buckets = unofficial_metrics(outcome, sha256(root / "SHA256SUMS"), "unknown")["buckets"]
    errors = {name: bucket["errors"]["drr_db"] for name, bucket in buckets.items()}
    assert errors == pytest.approx(
        {"long_t60": 2 / 3, "far_field": 1, "test_hard": 2, "overall": 0.8}
    )
    assert (
        f"python {root}/eval/evaluate.py --metadata={root}/metadata.parquet --pred=" in outcome[1]
    )


def test_omini_360(theirs, score, tmp_path):
    root = theirs("omini-360")
    write(root / "provenance.json", '{"built_by": "A lab"}')
    write_their_manifest(root)
    actions = ["<answer>rotate(90,0)</answer>", "<answer>submit(90,0)</answer>"]
    write_rows(
        tmp_path / "p.jsonl", [{"id": f"{n}-test", "actions": actions} for n in ("hos", "sound")]
    )
    outcome = score(root, "p.jsonl", strict=True)
    tasks = unofficial_metrics(outcome, sha256(root / "manifest.jsonl"), "A lab")["tasks"]
    assert {name: task["success_rate"] for name, task in tasks.items()} == {"HOS": 0, "order": 1}
    assert "scorer, which this snapshot does not hold" in outcome[1]


@pytest.mark.parametrize(
    "damage",
    [
        update(f"{STATIC}private/episode_map.jsonl", -1, task_id="../hstar_full_test_v1/test"),
        update(f"{SOUND}private/labels.jsonl", -1, target_index=-1),
        update(f"{SOUND}public/test.jsonl", initial_pose="ahead"),
    ],
)
def test_omini_360_rows_that_cannot_be_read(theirs, score, damage):
    root = theirs("omini-360")
    damage(root)
    status, _, err, files = score(root, "p.jsonl")
    assert (status, files) == (2, {})
    assert "leaves the folder" in err or "rows cannot be read" in err


def test_dish_bench_with_rows_like_ours(disowned, score, tmp_path):
    root = disowned("dish-bench")
    write(root / "provenance.json", '{"built_by": "A lab", "recipe": "dish-bench"}')
    write_their_manifest(root)
    gold = read_jsonl(root / "extensions/kw_asr_v1/private/test/gold.jsonl")
    rows = [{"sample_id": row["sample_id"], "raw_text": json.dumps(row["answer"])} for row in gold]
    write_rows(tmp_path / "p.jsonl", rows)
    outcome = score(root, "p.jsonl", strict=True, scorer_args=["--tasks=KW_ASR", "--resamples=100"])
    tasks = unofficial_metrics(outcome, sha256(root / "manifest.jsonl"), "A lab")["tasks"]
    assert tasks["KW_ASR"]["overall"]["metrics"]["wer"]["value"] == 0
    assert f"python {root}/evaluation/score.py --root={root} --predictions=" in outcome[1]


def test_dsb_ifeval_with_rows_like_ours(disowned, score, tmp_path):
    root = disowned("dsb-ifeval")
    write(root / "provenance.json", '{"built_by": "A lab"}')
    write_sums(root)
    case = next(
        c for c in read_jsonl(root / "data/manifest.jsonl") if c["expected_action"] == "LISTEN"
    )
    write_sound(tmp_path / f"runs/{case['test_case_id']}.stereo.wav", np.zeros((720_000, 2)), 24000)
    # Their runner need not place the window as ours does.
    record = {"turn2_onset_s": 1, "trigger_window_rec": case["trigger_window"], "transcript": ""}
    write(tmp_path / f"runs/{case['test_case_id']}.rec.json", json.dumps(record))
    outcome = score(root, "runs")
    assert unofficial_metrics(outcome, sha256(root / "SHA256SUMS"), "A lab")["runs"]["scored"] == 1
    assert "was changed" not in outcome[2]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("dish-bench", "evaluation/score.py --root="), ("dsb-ifeval", "tools/score_runs.py --help")],
)
def test_rows_that_cannot_be_read_stop_at_the_snapshots_own_command(theirs, score, name, advice):
    root = theirs(name)
    write(root / "tools/score_runs.py", "")
    status, out, err, files = score(root, "p.jsonl")
    assert (status, out, files) == (2, "", {})
    assert f"python {root}/{advice}" in err


def test_edited_labels_are_not_scored(theirs, score):
    root = theirs("rir-bench-hard")
    write_sums(root)
    update("metadata.parquet", drr_db=0.0)(root)
    with pytest.raises(EarmarkError, match=r"differ from the manifest.*metadata\.parquet"):
        score(root, "p.csv")
