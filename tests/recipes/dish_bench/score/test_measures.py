"""Angles, matching, word errors and the bootstrap, against closed forms and slow references."""

import csv
import math
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_recipes.dish_bench.score.measures import (
    angle_deg,
    direction_deg,
    match,
    unit_vector,
    word_errors,
    words,
)
from earmark_recipes.dish_bench.score.paired import ratio_intervals
from tests.recipes.dish_bench.score.fabricated import as_rows, build, query

directions = st.tuples(st.floats(-720, 720), st.floats(-90, 90))


@pytest.mark.parametrize(
    ("first", "second", "angle"),
    [
        ((179, 0), (-179, 0), 2),
        ((-90, 0), (270, 0), 0),
        ((0, 90), (123, 90), 0),
        ((0, 80), (180, 80), 20),
        ((0, 45), (90, 45), 60),
        ((10, 20), (-170, -20), 180),
        ((0, 0), (1e-7, 0), 1e-7),
    ],
)
def test_great_circle_angles(first, second, angle):
    assert angle_deg(first, second) == pytest.approx(angle, abs=1e-12)


def test_the_receiver_frame_is_front_left_up():
    assert unit_vector(90, 0) == pytest.approx((0, 1, 0))
    assert unit_vector(0, 90) == pytest.approx((0, 0, 1))
    assert direction_deg(0, -2, 2) == pytest.approx((-90, 45))


@given(directions, directions)
def test_angles_obey_the_spherical_law_of_cosines(first, second):
    (a1, e1), (a2, e2) = np.radians([first, second])
    cosine = math.sin(e1) * math.sin(e2) + math.cos(e1) * math.cos(e2) * math.cos(a1 - a2)
    assert math.cos(math.radians(angle_deg(first, second))) == pytest.approx(cosine, abs=1e-12)


@given(st.lists(st.tuples(directions, directions), min_size=1, max_size=4))
def test_matching_is_the_best_of_all_permutations(pairs):
    targets, guesses = zip(*pairs, strict=True)
    matched = match(targets, guesses, angle_deg)
    best = min(sum(map(angle_deg, targets, order)) for order in permutations(guesses))
    assert sum(error for _, error in matched) == pytest.approx(best, abs=1e-9)
    assert sorted(guess for guess, _ in matched) == sorted(guesses)


def test_the_order_of_an_answer_does_not_break_a_tie():
    targets, guesses = [(0.0,), (1.0,)], [(1.0,), (2.0,)]  # errors 1 and 1, or 2 and 0
    assert match(targets, guesses, math.dist) == match(targets, guesses[::-1], math.dist)


def test_words():
    assert words("Don't, 'REST' well-known 42!") == ["don't", "rest", "well", "known", "42"]


@given(*[st.lists(st.sampled_from(["a", "b", "ab", "1"]), max_size=7).map(tuple)] * 2)
def test_word_errors_follow_the_recursive_definition(reference, hypothesis):
    @cache
    def edits(a, b):
        if not a or not b:
            return len(a) + len(b)
        return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))

    assert word_errors(reference, hypothesis) == edits(reference, hypothesis)


def test_the_published_corpus_wer_comes_out_of_the_whole_scorer(real_data, tmp_path, scored):
    with (real_data / "wer" / "test-other.tsv").open(newline="") as file:
        pairs = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    root = build(tmp_path / "release", [query("DOA_ASR", pair["reference"]) for pair in pairs])
    rows = as_rows({f"q{n}_R01": pair["hypothesis"] for n, pair in enumerate(pairs)})
    wer = scored(root, rows, "--strict")["tasks"]["DOA_ASR"]["overall"]["metrics"]["wer"]
    assert (wer["numerator"], wer["denominator"]) == (5029, 52343)
    assert f"{wer['value']:.4%}" == "9.6078%"


def test_the_interval_of_a_mean_is_the_normal_one():
    totals = np.random.default_rng(1).normal(3, 2, (600, 1))
    ((low, high),) = ratio_intervals(totals, np.ones_like(totals), 0, 3000)
    error = totals.std() / math.sqrt(len(totals))
    expected = totals.mean() - 1.96 * error, totals.mean() + 1.96 * error
    assert (low, high) == pytest.approx(expected, abs=0.15 * error)


def test_the_bootstrap_equals_a_plain_loop_over_the_same_draws():
    totals, weights = np.random.default_rng(2).uniform(1, 9, (2, 3000, 2))
    draws = np.random.RandomState(7).randint(3000, size=(400, 3000))
    ratios = [totals[drawn].sum(axis=0) / weights[drawn].sum(axis=0) for drawn in draws]
    expected = np.percentile(ratios, [2.5, 97.5], axis=0).T
    assert ratio_intervals(totals, weights, 7, 400) == pytest.approx(expected)
