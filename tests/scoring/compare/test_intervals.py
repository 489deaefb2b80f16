"""Intervals against closed forms, and against the truth of simulations."""

import numpy as np
import pytest
from scipy import special, stats

from earmark_scoring.compare.intervals import NO_SPREAD, TOO_FEW, Term, estimate, holm

TRIALS = 2000
SHARE, RATE = (0, 1), (0, np.inf)


def simulate(kind, clusters, sizes, trials, seed=7):
    """Return the truth, the denominators, and the numerators of two equally good systems.

    A cluster's difficulty is partly common to both. The method was chosen on other designs:
    6, 12 and 40 clusters, log-normal sizes, beta and log-normal difficulty.
    """
    rng, shape = np.random.default_rng(seed), (trials, clusters)
    items = np.full(shape, 20) if sizes == "equal" else 2 + rng.geometric(1 / 18, shape)
    if kind == "accuracy":
        probits = 0.6 + rng.normal(0, 0.4, shape) + rng.normal(0, 0.3, (2, *shape))
        return special.ndtr(0.6 / np.sqrt(1.25)), items, rng.binomial(items, special.ndtr(probits))
    words = items + rng.poisson(8 * items)
    rates = 0.15 * rng.gamma(5, 1 / 5, shape) * rng.gamma(10, 1 / 10, (2, *shape))
    return 0.15, words, rng.poisson(words * rates)


def rates_of(kind, clusters, sizes, trials=TRIALS):
    """Return the percentages of trials that cover the truth, and that find a difference."""
    truth, below, (first, second) = simulate(kind, clusters, sizes, trials)
    covered = different = 0
    for d, a, b in zip(below.astype(float), first.astype(float), second.astype(float), strict=True):
        term = Term(a, d, limits=SHARE if kind == "accuracy" else RATE)
        alone, gap = estimate([term]), estimate([term, Term(b, d, -1, term.limits)])
        covered += alone.low <= truth <= alone.high
        different += gap.p < 0.05
        assert (gap.p < 0.05) == (not gap.low <= 0 <= gap.high)
    return 100 * covered / trials, 100 * different / trials


@pytest.mark.parametrize("sizes", ["equal", "unequal"])
@pytest.mark.parametrize("clusters", [10, 30, 200])
@pytest.mark.parametrize("kind", ["accuracy", "wer"])
def test_intervals_cover_the_truth_and_equal_systems_are_seldom_different(kind, clusters, sizes):
    covered, different = rates_of(kind, clusters, sizes)
    assert 93 <= covered <= 97
    assert 1 <= different <= 7


def test_the_simulation_defeats_an_interval_over_items():
    truth, items, (right, _) = simulate("accuracy", 30, "unequal", TRIALS)
    share = right.sum(1) / items.sum(1)
    assert np.mean(abs(share - truth) < 1.96 * np.sqrt(share * (1 - share) / items.sum(1))) < 0.75


def test_equal_clusters_give_the_paired_t_test_with_the_jackknifes_factor():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    gap = estimate([Term(a, np.ones(12)), Term(b, np.ones(12), -1)])
    peer, factor = stats.ttest_rel(a, b), np.sqrt(12 / 11)
    assert gap.p == pytest.approx(2 * stats.t.sf(abs(peer.statistic) / factor, 11))
    low, high = peer.confidence_interval()
    assert (gap.value, gap.high - gap.low) == pytest.approx(((a - b).mean(), (high - low) * factor))


def test_unequal_clusters_give_what_leaving_each_out_and_the_matrix_formula_give():
    sizes = np.array([1.0, 2, 3, 5, 8, 13, 40])
    sums = np.random.default_rng(1).normal(size=7) * sizes
    shifts = [np.delete(sums, g).sum() / np.delete(sizes, g).sum() for g in range(7)]
    error = np.linalg.norm(np.array(shifts) - sums.sum() / sizes.sum())
    members = np.repeat(np.eye(7), sizes.astype(int), axis=0)
    columns = (np.eye(72) - 1 / 72) @ members / np.sqrt(1 - sizes / 72)
    roots = np.linalg.eigvalsh(columns.T @ columns)
    margin = error * stats.t.ppf(0.975, roots.sum() ** 2 / (roots @ roots))
    found = estimate([Term(sums, sizes)])
    assert (found.low, found.high) == pytest.approx((found.value - margin, found.value + margin))


def test_many_clusters_give_scipys_bootstrap():
    _, [words], [[errors], _] = simulate("wer", 400, "unequal", 1)
    peer = stats.bootstrap(
        (errors, words), lambda e, w, axis: e.sum(axis) / w.sum(axis), paired=True, rng=0
    ).confidence_interval
    found = estimate([Term(errors * 1.0, words * 1.0, limits=RATE)])
    assert (found.low, found.high) == pytest.approx(peer, abs=0.05 * (peer.high - peer.low))


@pytest.mark.parametrize("right", [0, 8])
def test_none_or_all_right_gives_the_exact_interval_over_clusters(right):
    found = estimate([Term(np.full(8, 30.0 * right / 8), np.full(8, 30.0), limits=SHARE)])
    assert (found.low, found.high) == pytest.approx(stats.binomtest(right, 8).proportion_ci())


def test_clusters_that_all_differ_alike_give_the_sign_test():
    ones = np.ones(5)
    always, never = Term(ones, ones, limits=SHARE), Term(0 * ones, ones, -1, SHARE)
    gap, none = estimate([always, never]), estimate([always, always.times(-1)])
    assert gap.p == pytest.approx(stats.binomtest(5, 5).pvalue)
    assert gap.low < 0 < gap.high == 1
    assert none.p == 1
    assert none.low < none.value == 0 < none.high


def test_an_interval_is_withheld_where_the_data_cannot_give_one():
    few = estimate([Term(np.array([1.0, 2, 3, 1, 0]), np.array([9.0, 9, 9, 9, 0]))])
    flat = estimate([Term(np.zeros(9), np.ones(9), limits=RATE)])
    assert (few.clusters, few.low, few.no_interval_because) == (4, None, TOO_FEW)
    assert (flat.high, flat.no_interval_because) == (None, NO_SPREAD)


def test_holm_rejects_what_the_stepwise_rule_rejects():
    for p_values in np.random.default_rng(2).uniform(0, 0.06, (200, 5)):
        rejected = set()
        for rank, index in enumerate(np.argsort(p_values)):
            if p_values[index] > 0.05 / (5 - rank):
                break
            rejected.add(index)
        assert {i for i, p in enumerate(holm(list(p_values))) if p <= 0.05} == rejected
    assert (holm([]), holm([0.9, 0.8])) == ([], [1, 1])
