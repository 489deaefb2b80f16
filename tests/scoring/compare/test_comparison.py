"""`earmark compare` on folders and `Score` objects."""

import csv
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

import earmark
from earmark.cli import main
from earmark_schemas.errors import printable
from earmark_scoring.compare.intervals import holm
from earmark_scoring.release import Identity
from earmark_scoring.score import ItemScore, Score
from tests.scoring.test_recipes import stated, write_predictions
from tests.support import RECIPES, ROOT, edit_jsonl

RECORD = {
    "format_version": 1,
    "recipe": "toy",
    "manifest_sha256": "9f86",
    "official": True,
    "items": 120,
    "metrics": {
        "accuracy": {"better": "higher", "unit": "share"},
        "wer": {"better": "lower", "unit": "rate", "headline": False},
    },
}
NAMES = [
    "<script>alert(1)</script>",
    "=1+1",
    "@SUM(A1)",
    r"\input{x} $a^2$ 50% #1 & ~b_c",
    "[v2] *a* _b_ `c` | [d](e) ![f](g)",
    "*star --flag &amp; ~~x~~ <http://a.b>",
    'é 中 🎧 "q", ß',
    "two\nlines\x1b[2J",
]


def items(skill, seed):
    rng = np.random.default_rng(seed)
    return [
        ItemScore(
            f"q{n}",
            f"room {n // 10}",
            "scored",
            {"accuracy": bool(rng.random() < skill), "wer": (int(rng.poisson(4 - 3 * skill)), 9)},
            [task := "near" if n % 10 < 7 else "far", f"{task}/{n % 2}"],
        )
        for n in range(120)
    ]


def held(rows, **record):
    files = {"score.json": json.dumps(RECORD | record).encode()}
    return Score(Identity("toy", "Earmark 1", "9f86", None), rows, files=files)


def stored(folder, rows, **record):
    folder.mkdir()
    lines = (json.dumps(row._asdict() | {"metrics": row.ratios()}) + "\n" for row in rows)
    (folder / "items.jsonl").write_text("".join(lines))
    (folder / "score.json").write_text(json.dumps(RECORD | record))
    return folder


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, (name, skill) in enumerate({"weak": 0.2, "good": 0.8, "twin": 0.8}.items()):
        stored(tmp_path / name, items(skill, seed))
    return ["weak", "good", "twin"]


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["compare", *arguments])
    return stop.value.code, *capsys.readouterr()


def test_figures_are_the_scores_own_and_one_family_is_corrected(folders):
    comparison = earmark.compare(folders)
    assert [(f.group, f.metric) for f in comparison.figures] == [
        ("far", "accuracy"),
        ("near", "accuracy"),
    ]
    near = comparison.figure("near", "accuracy")
    assert near.estimates["good"].value == held(items(0.8, 1)).metrics["near"]["accuracy"]
    assert near.ranked()[-1][0] == "weak"
    assert [d.significant for d in near.differences] == [True, True, False]
    tests = [d for figure in comparison.figures for d in figure.differences]
    assert [d.p_holm for d in tests] == holm([d.estimate.p for d in tests])
    assert "one family of 6 tests: every pair" in str(comparison)


def test_folders_objects_and_shuffled_rows_agree(folders, tmp_path):
    edit_jsonl(tmp_path / "good/items.jsonl", list.reverse)
    scores = {"weak": held(items(0.2, 0)), "good": held(items(0.8, 1))}
    assert earmark.compare(scores) == earmark.compare(folders[:2])


def test_flags_choose_figures_and_pairs(folders, capsys):
    flags = "--metric=WER", "--group=near/*", "--baseline=weak", "--format=json"
    status, out, _ = command(capsys, *folders, *flags)
    figures = json.loads(out)["figures"]
    assert (status, json.loads(out)["tests"]) == (0, 4)
    assert [(f["group"], f["metric"]) for f in figures] == [("near/0", "wer"), ("near/1", "wer")]
    pairs = [
        (d["system"], d["minus"], d["estimate"]["value"] < 0) for d in figures[0]["differences"]
    ]
    assert pairs == [("good", "weak", True), ("twin", "weak", True)]


def test_names_and_folders_may_hold_an_equals_sign(folders, tmp_path):
    shutil.copytree("good", "lr=0.1")
    comparison = earmark.compare(["lr=0.1", "k=2=weak", "best=lr=0.1", held(items(0.5, 3))])
    assert [s.name for s in comparison.systems] == ["lr=0.1", "k=2", "best", "system 4"]


def test_derived_figures_are_weighted_sums_and_pair_their_clusters():
    rows = [
        row._replace(status="missing", metrics={}) if row.id in ("q7", "q8", "q9") else row
        for row in items(0.5, 0)
    ]
    derived = [
        {"group": "mean", "metric": "accuracy", "terms": {"near": 0.5, "far": 0.5}},
        {"group": "gap", "metric": "accuracy", "terms": {"near": 1, "far": -1}},
        {"group": "left out", "metric": "accuracy", "terms": {"near": 1, "absent": 1}},
    ]
    derived[1] |= {"paired": True, "better": None}
    score = held(rows, derived=derived, unranked_groups=["far"])
    comparison = earmark.compare({"gaps": score, "whole": held(items(0.5, 1))})
    far, near, mean, gap = comparison.figures
    every, paired = score.metrics, held(rows[10:]).metrics
    assert (
        mean.estimates["gaps"].value == (every["near"]["accuracy"] + every["far"]["accuracy"]) / 2
    )
    assert gap.estimates["gaps"].value == paired["near"]["accuracy"] - paired["far"]["accuracy"]
    assert [f.better for f in (far, near, mean, gap)] == [None, "higher", "higher", None]
    assert (far.same_items, near.same_items, comparison.systems[0].missing) == (False, True, 3)
    assert "count different items in 3 figures" in str(comparison)


def test_too_few_clusters_and_no_items_are_said_in_every_format():
    rows = items(0.5, 0)[:40]
    blank = [row._replace(status="unparsed", metrics={}) for row in rows]
    scores = {name: held(r, items=40) for name, r in [("a", rows), ("b", rows), ("c", blank)]}
    comparison = earmark.compare(scores)
    assert (comparison.tests, comparison.systems[2].unparsed) == (0, 40)
    for form in "text", "markdown", "csv", "latex", "html":
        assert "too few clusters" in comparison.render(form)
        assert "no items" in comparison.render(form)


@pytest.mark.parametrize(
    ("record", "change", "message"),
    [
        ({"manifest_sha256": "0000"}, {}, 'releases: manifest_sha256 is "9f86" and "0000"'),
        ({"recipe": "other"}, {}, 'releases: recipe is "toy" and "other"'),
        ({"official": False}, {}, "releases: official is true and false"),
        ({"subset": {"limit": 50}}, {}, "subsets: limit is unset and 50"),
        ({"settings": {"extract": True}}, {}, "settings: extract is unset and true"),
        ({}, {"id": "new"}, "different items: 1 only in 'good' (q0)"),
        ({}, {"cluster": "hall"}, "different clusters or groups (q0)"),
    ],
)
def test_what_cannot_be_compared_is_refused(folders, tmp_path, capsys, record, change, message):
    first, *rest = items(0.5, 0)
    stored(tmp_path / "odd", [first._replace(**change), *rest], **record)
    status, out, error = command(capsys, "good", "odd", "--output=table.md")
    assert (status, out, (tmp_path / "table.md").exists()) == (1, "", False)
    assert message in error


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (list.pop, "items.jsonl: has 119 items, not 120"),
        (lambda rows: rows.append(rows[0]), "has the item 'q0' twice"),
        (lambda rows: rows[2].pop("cluster"), "items.jsonl:3: is damaged (cluster"),
        (lambda rows: rows[2]["metrics"].update(wer=[np.nan, 1]), ":3: is damaged (metrics.wer"),
        (lambda rows: rows[2]["metrics"].update(wer=[1, -1]), ":3: is damaged (metrics.wer"),
    ],
)
def test_a_damaged_score_is_named(folders, tmp_path, capsys, damage, message):
    edit_jsonl(tmp_path / "good/items.jsonl", damage)
    status, _, error = command(capsys, *folders)
    assert (status, message in error, "earmark score" in error) == (2, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old"], "old: has no items.jsonl, which earlier versions did not write; run `earmark"),
        (["."], "holds no score"),
        (["a=absent"], "a=absent: is no folder"),
        (["good"], "two systems are called 'good'"),
        (["--baseline=god"], "did you mean 'good'?"),
        (["--metric=acuracy"], "did you mean 'accuracy'?"),
        (["--group=nea"], "did you mean 'near'?"),
        (["--output=a.md", "--output=a.xlsx"], "a.xlsx: name a file that ends in"),
    ],
)
def test_a_wrong_call_gets_its_remedy(folders, tmp_path, capsys, arguments, message):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/metrics.json").write_text("{}")
    status, _, error = command(capsys, "good", *arguments)
    assert (status, message in error, list(tmp_path.glob("a.*"))) == (2, True, [])


def test_only_the_named_files_are_written(folders, tmp_path, capsys):
    before, names = set(tmp_path.rglob("*")), ["t.md", "t.csv", "t.TEX", "t.json", "t.html"]
    assert command(capsys, *folders, *(f"--output={name}" for name in names))[0] == 0
    assert set(tmp_path.rglob("*")) - before == {tmp_path / name for name in names}
    assert (tmp_path / "t.TEX").read_text() == earmark.compare(folders).render("latex")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.add(data)


def named(names):
    scores = {name: held(items(0.5, seed)) for seed, name in enumerate(names)}
    return earmark.compare(scores, baseline=names[0], metrics="*", groups="*")


def test_names_stay_text():
    odd, plain = named(NAMES), named([f"s{n}" for n in range(len(NAMES))])
    shown = set(map(printable, NAMES))
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    for form, to_html in ("html", str), ("markdown", markdown):
        page, usual = (Page(to_html(c.render(form))) for c in (odd, plain))
        assert page.tags == usual.tags
        assert shown <= page.texts
    assert "\x1b" not in str(odd)
    assert str(odd).count("\n") == str(plain).count("\n")
    cells = {row["system"] for row in csv.DictReader(io.StringIO(odd.render("csv")))}
    assert cells == {f"'{name}" if name[0] in "=@" else name for name in shown}
    assert [system["name"] for system in json.loads(odd.render("json"))["systems"]] == NAMES


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_latex_compiles(tmp_path):
    named(NAMES).write(tmp_path / "across.tex")
    earmark.compare({name: held(items(0.5, 0)) for name in NAMES}).write(tmp_path / "down.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        r"\input{across}\input{down}\end{document}"
    )
    flags = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    done = subprocess.run(["pdflatex", *flags, "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipes_figures_are_those_of_its_scorer(recipe, built, tmp_path):
    predictions = write_predictions(recipe, built(recipe), tmp_path / "predictions")
    score = earmark.evaluate(built(recipe), predictions, tmp_path / "out")
    comparison = earmark.compare({"a": tmp_path / "out", "b": score}, metrics="*", groups="*")
    assert (comparison.recipe, comparison.manifest_sha256) == (recipe, score.manifest_sha256)
    for key, value in stated(recipe, json.loads((tmp_path / "out/metrics.json").read_text())):
        if value is not None:
            found = comparison.figure(*key).estimates
            assert (found["a"].value, found["b"].value) == pytest.approx((value, value))
    assert recipe in earmark.compare([tmp_path / "out"]).render("html")


def test_the_manuals_python_example(folders, capsys):
    shutil.copytree("good", "scores/mine")
    shutil.copytree("weak", "scores/constant")
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/comparing.md").read_text(), re.S)[1], {})
    assert "near accuracy mine constant 0." in capsys.readouterr().out
