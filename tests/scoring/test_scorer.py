"""The kit, through the scorer that docs/scoring.md gives as its example."""

import json
import re
import shutil
import subprocess
import sys
from argparse import Namespace

import pytest

import earmark
from earmark_scoring.scorer import Job
from earmark_scoring.shipping import ShippedScorer
from earmark_scoring.subset import Subset
from tests.support import ROOT, read_jsonl

_, EXAMPLE, START = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scoring.md").read_text(), re.S)
LABELS = {"a": 220, "b": 440, "c": 880, "d": 110}
RIGHT = "id,pitch_hz\na,220\nb,440\nc,880\nd,110\n"


@pytest.fixture
def release(tmp_path):
    (root := tmp_path / "release").mkdir()
    rows = [
        {"id": name, "pitch_hz": hz, "instrument": f"i{hz % 440}"} for name, hz in LABELS.items()
    ]
    (root / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    earmark.seal(root)
    (root / "provenance.json").write_text('{"built_by": "Earmark 1", "recipe": "tones"}')
    return root


@pytest.fixture
def score(release, tmp_path):
    exec(EXAMPLE, module := {})

    def run(text, *flags, name="p.csv"):
        (tmp_path / name).write_text(text)
        paths = [f"--root={release}", f"--predictions={tmp_path / name}", f"--output={tmp_path}"]
        return module["SCORER"].main([*paths, *flags])

    return run


def test_a_short_scorer_gets_its_files_and_summary(score, tmp_path, capsys):
    assert score("My run\nID;Pitch Hz\nA;222,5\nb;450\nc;high\n") == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["metrics"] == {"overall": {"accuracy": 0.25, "error_hz": 6.25}}
    counts = [metrics[key] for key in ("missing", "unparsed", "complete", "official")]
    assert counts == [1, 1, False, True]
    items = read_jsonl(tmp_path / "items.jsonl")
    assert [item["status"] for item in items] == ["scored", "scored", "unparsed", "missing"]
    assert (items[0]["cluster"], items[0]["metrics"]["error_hz"]) == ("i220", [2.5, 1])
    out, err = capsys.readouterr()
    assert re.search(r"overall +0.2500 +6.2500", out)
    assert metrics["release"]["manifest_sha256"] in out
    assert "p.csv:5: " in err


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (RIGHT.replace("d,110", "d,"), 1, "1 of 4 items are missing (d)"),
        (RIGHT + "e,1\n", 1, "p.csv:6: 1 row(s) name no item (e)"),
        (RIGHT + "A,1\n", 2, "p.csv:6: the id 'a' is also on line 2"),
        ("id,pitch_hz\n", 2, "has no pitch_hz for any id"),
        ("id,hz\na,1\n", 2, "no column for pitch_hz"),
    ],
)
def test_what_strict_refuses(score, tmp_path, capsys, text, status, message):
    assert score(text, "--strict") == status
    assert message in capsys.readouterr().err
    assert not (tmp_path / "metrics.json").exists()


def test_edited_labels_are_refused_or_marked(score, release, tmp_path):
    labels = release / "labels.jsonl"
    labels.write_text(labels.read_text().replace("880", "800"))
    assert (score(RIGHT, "--strict"), score(RIGHT)) == (1, 0)
    assert {item["note"] for item in read_jsonl(tmp_path / "items.jsonl")} == {"unofficial"}


@pytest.mark.parametrize("name", ["metrics.json", "items.jsonl"])
@pytest.mark.parametrize("mine", ['{"id": "a", "metrics": 1, "release": 2}', "[1]", "notes", ""])
def test_a_users_file_beside_an_earlier_score_is_kept(score, tmp_path, capsys, name, mine):
    assert (score(RIGHT), score(RIGHT)) == (0, 0)
    (tmp_path / name).write_text(mine)
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    assert score(RIGHT) == 2
    assert f"{name}: is in the way" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_predictions_with_the_name_of_a_result_are_kept(score, tmp_path, capsys):
    text = '{"id": "a", "pitch_hz": 220}\n'
    assert score(text, name="items.jsonl") == 2
    assert "the results would replace it" in capsys.readouterr().err
    assert (tmp_path / "items.jsonl").read_text() == text


def test_a_scorer_of_one_module_ships_and_runs_alone(release, tmp_path, monkeypatch):
    (tmp_path / "tones_score.py").write_text(f"{START}{EXAMPLE}main = SCORER.main\n")
    monkeypatch.syspath_prepend(tmp_path)
    for place, file in ShippedScorer("tones_score").items():
        (release / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, release / place)
    (tmp_path / "p.csv").write_text(RIGHT)
    command = ["-I", "-S", "evaluation/score.py", "--predictions=../p.csv", "--output=../out"]
    done = subprocess.run([sys.executable, *command], cwd=release, capture_output=True, text=True)
    assert re.search(r"overall +1.0000 +0.0000", done.stdout), done.stderr
    assert not list(release.rglob("__pycache__"))


def test_a_short_scorer_takes_a_limit(score, release, tmp_path, capsys):
    exec(EXAMPLE, module := {})
    ids = module["SCORER"].select(release, Subset(limit=1)).ids
    assert set(ids) in ({"a"}, {"b", "c"}, {"d"})
    rows = "".join(f"{name},{LABELS[name]}\n" for name in {*ids, "a", "d"})
    assert score(f"id,pitch_hz\n{rows}", "--limit=1", "--strict") == 0
    assert tuple(item["id"] for item in read_jsonl(tmp_path / "items.jsonl")) == ids
    record = json.loads((tmp_path / "score.json").read_text())
    assert (record["subset"], record["ignored"]) == ({"limit": 1, "seed": 0}, len({*"ad"} - {*ids}))
    assert record["metrics"] == {"accuracy": {"better": "higher"}, "error_hz": {"better": "lower"}}
    assert score(RIGHT, "--tasks=A") == 2
    assert "has no tasks; choose a subset with --limit" in capsys.readouterr().err


def test_a_short_scorer_takes_extract(score, tmp_path, capsys):
    replies = ["<think>1</think>220", "A4: 0.44 kHz", "880 or 890 Hz", "110"]
    text = "id,pitch_hz\n" + "".join(f"{n},{r}\n" for n, r in zip(LABELS, replies, strict=True))
    assert score(text) == 0
    assert "3 of 4 replies are not a bare answer; --extract" in capsys.readouterr().err
    assert score(text, "--extract") == 0
    strict, lenient = (
        json.loads((tmp_path / name).read_text())
        for name in ("metrics.json", "extracted/metrics.json")
    )
    assert (strict["metrics"]["overall"]["accuracy"], strict["unparsed"]) == (0.25, 3)
    assert (lenient["metrics"]["overall"]["accuracy"], lenient["unparsed"]) == (0.75, 1)
    assert score('{"id": {"0": "a"}, "pitch_hz": {"0": 220}}', name="p.json") == 2
    assert 'orient="records"' in capsys.readouterr().err


@pytest.mark.parametrize(("parse", "value"), [(str, "oboe"), (str.upper, "OBOE"), (int, 3)])
def test_extract_gives_a_scorers_own_parser_the_bare_answer(release, tmp_path, parse, value):
    reply = f"<think>2 flutes?</think> So: <answer>{str(value).lower()}</answer>"
    (file := tmp_path / "p.jsonl").write_text(json.dumps({"id": "a", "label": reply}))
    job = Job("tones", release, file, None, False, Namespace(extract=True), extract=True)
    assert job.answers(["a"], "label", parse)["a"].value == value
