"""A classifier that finds nothing means something only if it finds a leak that is there."""

import random

import pytest

from benchmarks import dish_keyword_leak as leak


def queries(leaking_share):
    draw = random.Random(0)
    for number in range(400):
        positive = draw.random() < 0.6
        leaks = draw.random() < leaking_share
        keyword = [f"{positive}" if leaks else f"word{draw.randrange(20)}"]
        yield leak.Query(f"s{number // 2}", positive, keyword, "", ("a", "b"), 1, 2, 1, 5, [], [])


@pytest.mark.parametrize(("share", "auc"), [(0, 0.5), (0.3, 1 - 0.7**2 / 2), (1, 1)])
def test_the_auc_is_that_of_the_planted_leak(share, auc, monkeypatch):
    monkeypatch.setattr(leak, "RESAMPLES", 100)
    found, low, high = leak.separability(list(queries(share)), leak.keyword_features)
    assert found == pytest.approx(auc, abs=0.07)
    assert low <= found <= high


def test_a_scene_s_own_queries_never_train_its_classifier(monkeypatch):
    monkeypatch.setattr(leak, "RESAMPLES", 100)
    twins = [query for query in list(queries(0))[::2] for _ in range(2)]
    found, _, _ = leak.separability(twins, lambda query: [query.scene_id])
    assert found == pytest.approx(0.5, abs=0.1)
