"""Subsets: how they are chosen, and that each recipe scores and labels them."""

import csv
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.api.scoring import find_scorer
from earmark.cli import main
from earmark_scoring.subset import Item, Subset, choose
from tests.scoring.test_recipes import write_predictions
from tests.support import RECIPES, read_jsonl


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 30), st.integers(0, 9), st.randoms())
def test_a_limit_takes_the_fewest_whole_clusters(clusters, limit, seed, random):
    items = [Item(str(n), str(cluster)) for n, cluster in enumerate(clusters)]
    ids = set(choose(items, Subset(limit=limit, limit_seed=seed)).ids)
    taken = Counter(item.cluster for item in items if item.id in ids)
    assert ids == {item.id for item in items if item.cluster in taken}
    assert len(ids) - max(taken.values()) < min(limit, len(items)) <= len(ids)
    random.shuffle(items)
    assert ids == set(choose(items, Subset(limit=limit, limit_seed=seed)).ids)
    assert ids <= set(choose(items, Subset(limit=limit + 3, limit_seed=seed)).ids)


def test_the_seed_draws_every_cluster_about_as_often():
    items = [Item(name, name) for name in "abcd"]
    drawn = Counter(choose(items, Subset(limit=1, limit_seed=seed)).ids for seed in range(400))
    assert len(drawn) == 4
    assert min(drawn.values()) > 70


ITEMS = [Item("1", "x", "A_B", "L1"), Item("2", "y", "C", "L2")]


def test_a_subset_that_leaves_nothing_out_is_the_whole():
    assert choose(ITEMS, Subset.of("c, a-b", level="all", limit=2)) == choose(ITEMS, Subset())


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"tasks": "D"}, "--tasks: 'D' is none of A_B, C"),
        ({"split": "test"}, "has no splits; choose a subset with --tasks, --level, --limit"),
        ({"tasks": "C", "level": "L1"}, "no item of this release has all of: tasks C, level L1"),
        ({"tasks": ","}, "give a name"),
        ({"limit": 0}, "at least 1"),
        ({"limit_seed": 3}, "needs --limit"),
    ],
)
def test_a_wrong_subset_names_the_choices(asked, message):
    with pytest.raises(earmark.InputError, match=message):
        choose(ITEMS, Subset.of(**asked))


@pytest.fixture(scope="module", params=RECIPES)
def whole(request, built, tmp_path_factory):
    root = built(request.param)
    place = tmp_path_factory.mktemp("subset") / "predictions"
    return root, place, earmark.evaluate(root, write_predictions(request.param, root, place))


def test_a_subset_is_scored_as_in_the_whole_and_labelled_everywhere(whole, tmp_path, capsys):
    root, predictions, score = whole
    every = {item.id: item for item in score.items}
    selections = (find_scorer(root).select(root, Subset(limit=1, limit_seed=n)) for n in range(50))
    chosen = next(s for s in selections if any(every[i].status == "scored" for i in s.ids))
    seed = chosen.record["seed"]
    assert 0 < len(chosen.ids) < chosen.total == len(every)
    flags = [f"--predictions={predictions}", f"--output={tmp_path}", "--name=Mine"]
    with pytest.raises(SystemExit) as stop:
        main(["score", str(root), *flags, "--limit=1", f"--limit-seed={seed}"])
    assert stop.value.code == 0
    assert f"System: Mine\nSubset: {chosen.label}\n" in capsys.readouterr().out
    items = read_jsonl(tmp_path / "items.jsonl")
    assert sorted(item["id"] for item in items) == sorted(chosen.ids)
    for item in items:
        assert item["metrics"] == {n: list(r) for n, r in every[item["id"]].ratios().items()}
    for path in tmp_path.iterdir():
        text = path.read_text("utf-8-sig")
        if path.suffix == ".json":
            assert json.loads(text)["subset"] == chosen.record
        else:
            rows = csv.DictReader(text.splitlines()) if path.suffix == ".csv" else read_jsonl(path)
            assert {row["note"] for row in rows} <= {f"subset: {chosen.label}"}
    record = json.loads((tmp_path / "score.json").read_text())
    outside = [item for name, item in every.items() if name not in chosen.ids]
    is_rir = score.release.recipe == "rir-bench-hard"  # there a row with a gap counts as missing
    given = [i for i in outside if i.status != "missing" or (is_rir and i.metrics)]
    assert record["ignored"] == len(given)
    with pytest.raises(earmark.EarmarkError, match="different subsets"):
        earmark.compare([score, tmp_path])
    assert earmark.score(root, predictions, tmp_path) == 0  # the notes hide no earlier result


def test_strict_asks_only_for_the_subset(built, tmp_path):
    root = built("omini-360")
    episodes = read_jsonl(root / "private/test_episodes.jsonl")
    task = episodes[0]["task"]
    own = [row["id"] for row in episodes if row["task"] == task]
    other = next(row["id"] for row in episodes if row["task"] != task)

    def score(ids, **subset):
        (file := tmp_path / "p").write_text(json.dumps([{"id": i, "actions": []} for i in ids]))
        return earmark.evaluate(root, file, strict=True, **subset)

    result = score([*own, other], tasks=task.lower())
    assert ([item.id for item in result.items], result.ignored, result.missing) == (own, 1, 0)
    for ids, subset in ([*own, other], {}), ([*own[1:], other], {"tasks": task}):
        with pytest.raises(earmark.EarmarkError, match="refused by --strict"):
            score(ids, **subset)


@pytest.mark.parametrize(
    ("recipe", "asked", "group"),
    [
        ("dsb-ifeval", {"level": "l2", "tasks": "take-turn"}, "action/TAKE_TURN/L2"),
        ("rir-bench-hard", {"split": "test_hard"}, "test_hard"),
        ("rir-bench-hard", {"tasks": "long_t60"}, "long_t60"),
        ("dish-bench", {"tasks": "range"}, "RANGE"),
    ],
)
def test_each_recipes_fields(built, tmp_path, recipe, asked, group):
    predictions = write_predictions(recipe, built(recipe), tmp_path / "p")
    every, part = (earmark.evaluate(built(recipe), predictions, **flags) for flags in ({}, asked))
    assert list(part.items) == [item for item in every.items if group in item.groups] != []


def test_score_json_gives_a_comparison_its_meaning(whole):
    record = json.loads(whole[2].outputs()["score.json"])
    assert {name for item in whole[2].items for name in item.metrics} <= set(record["metrics"])
    assert all(metric["unit"] and metric["better"] for metric in record["metrics"].values())
    assert (record["missing"], record["items"]) == (whole[2].missing, len(whole[2].items))
