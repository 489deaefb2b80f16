"""Geometry and matching. Builder and audit were written apart, so each tests the other."""

import math
import re
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from earmark_recipes.dish_bench.build import geometry
from earmark_recipes.dish_bench.build.keywords import Script
from earmark_recipes.dish_bench.build.text import scoring_fault, words
from earmark_recipes.dish_bench.check import answers, text
from earmark_recipes.dish_bench.check import geometry as vectors
from earmark_recipes.dish_bench.schema.options import Guards
from earmark_recipes.dish_bench.schema.rows import Query, Region, Robot
from tests.recipes.dish_bench.cases import world_of

points = st.tuples(*[st.integers(0, 9000).map(lambda mm: mm / 1000)] * 3)
robots = st.builds(Robot, robot_id=st.just("R02"), position_m=points, yaw_deg=st.floats(-180, 180))


def select(world, **query):
    return answers.select(
        SimpleNamespace(query=Query(**query), reference_robot_id="R02"), world, Guards()
    )


@pytest.mark.parametrize(
    ("yaw_deg", "point", "expected"),
    [
        (0, (0, 0, -1), (0, 0)),
        (0, (-1, 0, 0), (90, 0)),
        (90, (1, 1, 0), (0, 45)),
        (90, (0, 0, -1), (90, 0)),
        (-90, (0, -1, -1), (-90, -45)),
    ],
)
def test_the_published_axes(yaw_deg, point, expected):
    robot = Robot(robot_id="R01", position_m=(0, 0, 0), yaw_deg=yaw_deg)
    assert geometry.direction_deg(robot, point) == pytest.approx(expected)
    assert vectors.angle_deg(vectors.poses(robot)[0].local(point), vectors.toward(*expected)) < 1e-9


@given(robots, points, points)
def test_what_the_builder_may_ask_passes_the_audit(robot, target, other):
    assume(min(geometry.floor_distance_m(robot.position_m, p) for p in (target, other)) > 0.5)
    world = world_of(["a"], ["b"], positions=[target, other], robot=robot)
    good = answers.Selection(["H1"])
    allowed = geometry.sectors(robot, target, [other], 1.0)
    for sector in allowed[:1] + allowed[-1:]:  # the two that come nearest to a guard
        assert select(world, azimuth_sector_deg=sector) == good
    cue = geometry.direction_deg(robot, target)
    assert geometry.singles_out(robot, cue, target, [other], 15) == (
        select(world, doa_deg=cue) == good
    )
    if region := geometry.region_around(target, [10, 13, 16], [other], 0.2, Random(0)):
        assert select(world, region=region) == good


def test_a_guard_that_holds_only_before_rounding_is_broken():
    robot = Robot(robot_id="R02", position_m=(0.049, 1, 0), yaw_deg=0)
    target = (0.049 - math.tan(math.radians(2)), 1, -1)  # at 2 degrees, but at -0.8 as shown
    world = world_of(["a"], positions=[target], robot=robot)
    assert "sector's edge" in select(world, azimuth_sector_deg=(0, 30)).fault
    assert (0, 30) not in geometry.sectors(robot, target, [], 1.0)
    world = world_of(["a"], positions=[(1.28, 1, 1)])
    assert select(world, region=Region(min_m=(1.06, 0, 0), max_m=(2, 2, 2))).fault


@pytest.mark.parametrize(
    ("humans", "playback", "keyword", "case", "answer"),
    [
        (
            [["rest across the fire to the"]],
            [],
            "rest across",
            "positive",
            "rest across the fire to the",
        ),
        ([["rest across the fire to the"]], [], "across the", "no_match", ""),
        ([["REST, across the fire."]], [], "rest across", "positive", "REST, across the fire."),
        ([["restless nights are long"]], [], "rest", "no_match", ""),
        ([["it's cold in here"]], [], "it", "no_match", ""),
        ([["come in", "rest a while"]], [], "rest", "positive", "come in rest a while"),
        ([["come and", "rest a while"]], [], "come and rest", "no_match", ""),
        ([["rest a bit", "rest a while"]], [], "rest", "positive", "rest a bit rest a while"),
        ([["rest a bit"], ["rest a while"]], [], "rest", "ambiguous", ""),
        ([["rest a bit"]], ["rest a while"], "rest", "positive", "rest a bit"),
        ([["come in now"]], ["Rest a while"], "rest", "robot_only", ""),
    ],
)
def test_keyword_rules(humans, playback, keyword, case, answer):
    world = world_of(*humans, playback=playback)
    script = Script.of(world.scene, world.sources)
    assert script.case(words(keyword)) == answers.match_keyword(world, keyword).case == case
    assert script.ask(words(keyword)).answer == answer


def test_a_positive_needs_two_more_words():
    world = world_of(["rest across fire"])
    script = Script.of(world.scene, world.sources)
    assert script.keywords(script.human_words["H1"], "positive") == [("rest",)]
    assert select(world, wake_phrase="rest across").fault


@given(st.text("aB1' ,-é\n", max_size=30))
def test_both_tokenisers_are_the_scorers(written):
    expected = re.findall(r"[a-z0-9]+(?:'[a-z0-9]+)*", written.lower())
    assert list(words(written)) == text.plain(written).split() == expected


@pytest.mark.parametrize(
    "written", ["a café", "costs $4", "about 3.5", "you & me", "[laughs] yes", "..."]
)
def test_text_that_the_scorer_would_damage(written):
    assert scoring_fault(written)
    assert not scoring_fault("\"Well, it's 12 o'clock,\" he said - twice.")
