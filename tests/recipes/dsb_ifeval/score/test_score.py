import csv
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

from earmark_manifests.tree import regular_files
from earmark_recipes.dsb_ifeval.build.builder import BUILDER
from tests.recipes.dsb_ifeval.score import scripted, tiny

LISTEN = "IFD-R1-LISTEN-i1-L1"


@pytest.fixture
def root(tmp_path, runs):
    """Two interactions at two levels, with runs that all pass."""
    rows = [tiny.row(action, level) for action in ("LISTEN", "INTERRUPT") for level in ("L1", "L2")]
    root = tiny.build(tmp_path / "release", rows)
    scripted.record(root, runs, "right")
    return root


def test_a_score_names_its_release_and_repeats_exactly(root, runs, capsys):
    scripted.record(root, runs, "late", lambda row: row["test_case_id"].endswith("RUPT-i1-L2"))
    metrics, _ = tiny.scored(root, runs, "--strict")
    digest = hashlib.sha256((root / "manifest.jsonl").read_bytes()).hexdigest()
    text = capsys.readouterr().out
    for fact in ("dsb-ifeval", "earmark 0.1.0", digest):
        assert fact in text
        assert fact in metrics["release"].values()
    assert (metrics["official"], metrics["complete"], metrics["detector"]) == (True, True, "energy")
    assert metrics["judge"] == "not scored"
    assert "SafetyOverride: not scored" in text
    gaps = {
        name: ias["derived"]["entailment_gap"]["points"] for name, ias in metrics["ias"].items()
    }
    assert gaps == {"all_actions": 50, "paper_actions": 0}
    assert tiny.scored(root, runs)[0] == metrics


def test_without_provenance_the_figures_are_unofficial(root, runs, capsys):
    (root / "provenance.json").unlink()
    assert tiny.scored(root, runs)[0]["official"] is False
    assert "unofficial" in capsys.readouterr().out


def test_edited_rows_do_not_pass_for_the_sealed_release(root, runs):
    table = root / "data/manifest.jsonl"
    table.write_text(table.read_text().replace("1200", "9000"))
    assert tiny.call_score(root, runs, "--strict") == 1
    assert tiny.scored(root, runs)[0]["official"] is False


def rewrite(path, change):
    samples, rate = soundfile.read(path)
    soundfile.write(path, change(samples), rate)


DAMAGE = {
    "there is no run": lambda wav, rec: (wav.unlink(), rec.unlink()),
    "no such file": lambda wav, rec: rec.unlink(),
    "not readable audio": lambda wav, rec: wav.write_text("RIFF"),
    "expected 2 channel": lambda wav, rec: rewrite(wav, lambda samples: samples[:, 1]),
    "before the trigger window does": lambda wav, rec: wav.write_bytes(wav.read_bytes()[:500_000]),
    "not valid JSON": lambda wav, rec: rec.write_text("{"),
    "plus the case's window": lambda wav, rec: tiny.edit_record(rec, trigger_window_rec=[1, 3]),
    "other audio": lambda wav, rec: tiny.edit_record(rec, input_sha256="0" * 64),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_run_is_reported_and_not_counted(root, runs, capsys, message):
    DAMAGE[message](runs / f"{LISTEN}.stereo.wav", runs / f"{LISTEN}.rec.json")
    assert tiny.call_score(root, runs, "--strict") == 1
    assert not (runs.parent / "out").exists()
    metrics, results = tiny.scored(root, runs)
    assert message in results[LISTEN]["reason"]
    assert results[LISTEN]["passed"] is None
    assert LISTEN in metrics["runs"][results[LISTEN]["status"]]
    level = metrics["ias"]["all_actions"]["by_level"]["L1"]
    assert (level["cases"], level["scored"], metrics["complete"]) == (2, 1, False)
    out, err = capsys.readouterr()
    assert "INCOMPLETE" in out
    assert LISTEN in err


def test_strict_refuses_stray_files_and_mixed_agents(root, runs, capsys):
    (runs / "other.rec.json").write_text("{}")
    tiny.edit_record(runs / f"{LISTEN}.rec.json", agent="another")
    assert tiny.call_score(root, runs, "--strict") == 1
    err = capsys.readouterr().err
    assert "1 file(s) belong to no case (other.rec.json)" in err
    assert "come from 2 agents" in err


def test_file_names_in_any_case_and_no_audio_in_the_release(root, runs):
    for path in list(runs.iterdir()):
        path.rename(path.with_name(path.name.swapcase()))
    shutil.rmtree(root / "audio")
    assert tiny.scored(root, runs, "--strict")[0]["runs"]["scored"] == 4


def test_a_transcript_cannot_become_a_formula(root, runs):
    transcript = '=SUM(A1),"x"\nnext'
    tiny.edit_record(runs / f"{LISTEN}.rec.json", transcript=transcript)
    assert tiny.scored(root, runs)[1][LISTEN]["transcript"] == transcript
    with (runs.parent / "out/results.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["transcript"] == "'" + transcript


def test_a_full_disk_leaves_the_last_score_whole(root, runs, monkeypatch):
    tiny.scored(root, runs)
    before = {path: path.read_bytes() for path in (runs.parent / "out").iterdir()}
    scripted.record(root, runs, "late")
    write = Path.write_bytes

    def fill_up(path, data):
        write(path, data)
        if b"format_version" in data:
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    assert tiny.call_score(root, runs) == 2
    assert {path: path.read_bytes() for path in (runs.parent / "out").iterdir()} == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--root", "runs"], "must be a DSB-IFEval release"),
        (["--predictions", "nowhere"], "not a folder of runs"),
        (["--predictions", "release"], "holds no run of this release"),
        (["--output", "release/provenance.json"], "must be a folder"),
        (["--judge-model", "m"], "needs both"),
        (["--judge-model", "m", "--judge-url", "127.0.0.1:1"], "must look like"),
        (["--judge-model", "m", "--judge-url", "http://a:b@127.0.0.1:1"], "no password"),
        (["--vad-model", "x"], "needs --vad silero"),
        (["--seed", "-1"], "must be from 0"),
    ],
)
def test_a_wrong_call(root, runs, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(root.parent)
    assert tiny.call_score(root, runs, *flags) == 2
    assert message in capsys.readouterr().err


def test_the_copied_folder_runs_on_its_own(tmp_path):
    """As in a Hub cache, where each file is a link to a blob, and with Earmark out of reach."""
    root = tiny.build(tmp_path / "release", [tiny.row("LISTEN")])
    for place, source in BUILDER.shipped.items():
        for path, file in regular_files(source).items():
            (root / place / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, root / place / path)
    (tmp_path / "blobs").mkdir()
    for number, path in enumerate([path for path in root.rglob("*") if path.is_file()]):
        path.symlink_to(path.rename(tmp_path / "blobs" / str(number)))
    for name in ("numpy", "runpy", "score", "scipy"):
        (root / f"{name}.py").write_text("raise SystemExit('the current folder hid a module')")
    (root / "agents.py").write_text(
        "class Mine:\n    start = step = lambda *_: None\n    finish = lambda _: 'mine'\n"
    )
    # Another version of Earmark is installed. The scorer has its own, and the agent gets that one.
    for package in ("earmark_scoring", "earmark_manifests", "earmark_schemas"):
        (tmp_path / f"{package}.py").write_text("VERSION = 99")
    with (root / "agents.py").open("a") as file:
        file.write("from earmark_schemas import VERSION\n")
    absent = "earmark earmark_recipes earmark_audit pydantic onnxruntime huggingface_hub"
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys, earmark_schemas\nsys.modules.update(dict.fromkeys({absent.split()}))"
    )
    before = set(root.rglob("*"))
    for command in (
        "evaluation/run.py --root . --agent agents:Mine --output ../runs",
        "evaluation/score.py --root . --predictions ../runs --output ../out --strict",
    ):
        done = subprocess.run(
            [sys.executable, *command.split()],
            cwd=root,
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
    assert "agents:Mine" in done.stdout
    assert "(1/1)" in done.stdout
    assert set(root.rglob("*")) == before
