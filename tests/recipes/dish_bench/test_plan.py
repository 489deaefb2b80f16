"""The plan, on a pool without audio."""

from collections import Counter
from statistics import mean

import pytest

from earmark_audit.contracts import load_contract
from earmark_builders.spine.stages.plan import check_plan
from earmark_recipes.dish_bench.build.keywords import Script, keyword_counts, keyword_queries
from earmark_recipes.dish_bench.build.plan import plan_from
from earmark_recipes.dish_bench.build.queries import base_queries
from earmark_recipes.dish_bench.build.questions import question_counts
from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.errors import InputError
from tests.recipes.dish_bench.cases import NAME, settings, silent_pool


def area_under_curve(high, low):
    """The chance that a draw from `high` exceeds one from `low`; a half if they are alike."""
    a, b = Counter(high), Counter(low)
    wins = sum(m * n * ((x > y) + (x == y) / 2) for x, m in a.items() for y, n in b.items())
    return wins / len(high) / len(low)


@pytest.mark.slow
def test_the_full_plan_has_the_published_counts_and_no_telltale():
    full = settings("full")
    plan = plan_from(full, silent_pool(full.options.speech.utterances))
    scripts = [Script.of(task.scene, task.sources) for task in plan.items]
    cases = keyword_queries(scripts, full.options.quotas, full.seed)
    counts = Counter(plan.counts) + keyword_counts(cases)
    counts += question_counts("test", (ask for asks in cases.values() for ask in asks))
    published = load_contract("published", NAME).counts
    assert {key: counts[key] for key in published} == published
    assert sum(t.scene.n_samples * len(t.scene.robots) * 8 for t in plan.items) == pytest.approx(
        7.58e9, 0.01
    )

    yes, no = ([ask.query.wake_phrase for ask in cases[case]] for case in ("positive", "no_match"))
    uses = Counter(yes + no)
    for feature in (len, lambda phrase: phrase.count(" "), lambda phrase: phrase[:2], uses.get):
        assert area_under_curve([*map(feature, yes)], [*map(feature, no)]) == pytest.approx(
            0.5, abs=0.04
        )


def test_an_empty_region_is_as_large_as_the_others():
    demo = settings("demo", scenes=300, quotas__empty_region=[300, 80])
    tasks = plan_from(demo, silent_pool(200)).items
    sides = {True: [], False: []}
    for ask in base_queries(tasks, demo.options.guards, demo.options.quotas, 0):
        if box := ask.query.region:
            sides[ask.answer == ""].append(sum(box.max_m) - sum(box.min_m))
    assert mean(sides[True]) == pytest.approx(mean(sides[False]), abs=0.07)


def test_humans_overlap_and_some_speak_twice():
    scenes = [
        task.sources.humans
        for task in plan_from(settings("demo", scenes=50), silent_pool(120)).items
    ]
    for first, *others in scenes:
        assert all(other.utterances[0].start_s < first.utterances[0].end_s for other in others)
    assert {len(human.utterances) for humans in scenes for human in humans} == {1, 2}


@pytest.mark.parametrize(
    "quota", ["range", "doa_asr", "empty_region", "kw_positive", "kw_ambiguous"]
)
def test_a_shortfall_says_what_ran_out(quota):
    with pytest.raises(InputError, match=rf"quotas.{quota} asks for 500 .* 2 robots, but only \d+"):
        plan_from(settings(**{f"quotas__{quota}": [500, 0]}), silent_pool(40))


def test_splits_need_speakers_of_their_own():
    with pytest.raises(InputError, match="each split needs 3 speakers"):
        plan_from(settings(train_scenes=5), silent_pool(40))
    check_plan(plan_from(settings(train_scenes=5, validation_scenes=5), silent_pool(400, people=9)))


def test_a_room_too_large_for_the_reference_engine():
    acoustics = AcousticsOptions(engine="pyroomacoustics", reference_budget_mb=10)
    with pytest.raises(InputError, match="reference_budget_mb"):
        plan_from(settings().model_copy(update={"acoustics": acoustics}), silent_pool(40))


def test_a_guard_cannot_be_loosened():
    with pytest.raises(InputError, match="region_margin_m"):
        settings(guards__region_margin_m=0.1)
