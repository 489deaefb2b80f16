import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from earmark_recipes.dsb_ifeval.score.cases import Action, parse_case
from earmark_recipes.dsb_ifeval.score.metrics import PAPER_ACTIONS, adherence, difference, rate
from earmark_recipes.dsb_ifeval.score.verifiers import Result, Verdict
from earmark_scoring.fields import Fields
from tests.recipes.dsb_ifeval.score import tiny


def results(level, outcomes, action="LISTEN"):
    case = parse_case(Fields.parse(json.dumps(tiny.row(action, level)), "row"))
    return [
        Result(replace(case, instance=instance), "missing")
        if passed is None
        else Result(replace(case, instance=instance), "scored", Verdict(bool(passed), ""))
        for instance, passed in enumerate(outcomes)
    ]


@pytest.mark.parametrize(
    ("passes", "published"),
    [
        ((17, 10, 10), (4.5, 0.0, -4.5)),
        ((55, 40, 43), (9.7, 1.9, -7.8)),
        ((71, 67, 70), (2.6, 2.0, -0.6)),
    ],
)
def test_the_papers_rows(passes, published):
    every = []
    for level, count in zip(("L1", "L2", "L3"), passes, strict=True):
        every += results(level, np.arange(155) < count)
        every += results(level, [level == "L2"] * 85, "BACKCHANNEL")
    paper = adherence(every, PAPER_ACTIONS, seed=0)
    names = ("entailment_gap", "redundancy_gain", "role_tax")
    assert [paper.derived[name].points for name in names] == pytest.approx(published, abs=0.1)
    assert (paper.by_level["L1"].passed, paper.by_level["L1"].scored) == (passes[0], 155)
    nine = adherence(every, list(Action), seed=0)
    assert nine.by_role["R1"]["L2"].percent == pytest.approx(100 * (passes[1] + 85) / 240)
    assert nine.by_action["BACKCHANNEL"]["L2"].percent == 100


def test_the_interval_is_that_of_scipys_paired_bootstrap():
    random = np.random.default_rng(1)
    first = random.random(240) < 0.5
    second = np.where(random.random(240) < 0.8, first, random.random(240) < 0.2)
    every = results("L1", first) + results("L2", second)
    expected = stats.bootstrap(
        (first, second),
        lambda a, b, axis: 100 * (a.mean(axis) - b.mean(axis)),
        paired=True,
        method="percentile",
        rng=random,
    ).confidence_interval
    ours = difference(every, "L1", "L2", seed=0)
    assert ours.ci95 == pytest.approx(tuple(expected), abs=0.5)
    assert difference(every[::-1], "L1", "L2", seed=0) == ours


def test_a_missing_run_takes_its_pair_out_of_a_difference():
    every = results("L1", [True, True, False]) + results("L2", [None, True, False])
    gap = difference(every, "L1", "L2", seed=0)
    assert (gap.pairs, gap.points) == (2, 0)
    assert difference(every, "L3", "L2", seed=0).points is None


@pytest.mark.parametrize("passed", [0, 7, 30])
def test_the_rate_has_wilsons_interval(passed):
    ours = rate([True] * passed + [False] * (30 - passed) + [None])
    expected = stats.binomtest(passed, 30).proportion_ci(method="wilson")
    assert (ours.cases, ours.scored) == (31, 30)
    assert ours.ci95 == pytest.approx((100 * expected.low, 100 * expected.high), abs=1e-9)
