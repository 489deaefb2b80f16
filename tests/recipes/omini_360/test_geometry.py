from pathlib import Path

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from earmark_recipes.omini_360 import check as omini_360
from earmark_recipes.omini_360.build.boxes import box_target, target_box, wrap
from earmark_recipes.omini_360.build.plan import draw_wrong_turns
from earmark_recipes.omini_360.build.policy import (
    SEEN_WITHIN_DEG,
    decide,
    follow,
    in_view,
    policy_rows,
)
from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.check.contents import Contents
from earmark_recipes.omini_360.check.policy import check_policy
from earmark_recipes.omini_360.schema.rows import Episode, Label
from earmark_recipes.omini_360.score.episodes import play
from earmark_recipes.omini_360.score.geometry import Action, ActionError, Pose, Target, parse_action
from earmark_schemas.findings import Report

yaws = st.one_of(st.sampled_from([0, 1, 179, 180, 181, 359]), st.integers(0, 359))
pitches = st.one_of(st.sampled_from([-90, -89, 0, 89, 90]), st.integers(-90, 90))
poses = st.builds(Pose, yaws, pitches)


@st.composite
def targets(draw):
    yaw, pitch = draw(yaws) + draw(st.floats(-0.5, 0.5)), draw(pitches)
    half_yaw, half_pitch = draw(st.floats(0, 60)), draw(st.floats(0, 30))
    edges = (max(-90, pitch - half_pitch), min(90, pitch + half_pitch))
    return Target((wrap(yaw - half_yaw), wrap(yaw + half_yaw)), edges)


def label(target):
    return Label(yaw=target.yaw, pitch=target.pitch, target_index=None, candidates=[])


@settings(max_examples=400)
@given(poses, targets(), st.booleans())
@example(Pose(10, 90), Target((5, 15), (-5, 5)), False)
@example(Pose(0, 0), Target((170, 190), (-90, -88)), True)
def test_the_expert_succeeds_in_time_and_submitting_at_once_does_not(start, target, audible):
    decisions = follow(start, target, audible)
    actions = [decision.answers[0].block for decision in decisions]
    assert play(start, target, actions).status == "success"
    assert len(actions) <= 10
    assert sphere.succeeds(decisions[-1].poses[-1], label(target))
    at_once = play(start, target, [Action("submit", *start).block])
    assert (at_once.status == "success") == sphere.succeeds(start, label(target))


@settings(max_examples=150)
@given(poses, targets(), st.booleans(), st.integers(0, 99))
def test_the_auditor_accepts_the_rows_of_any_episode(start, target, audible, seed):
    names = dict.fromkeys(("id", "instruction", "panorama", "scene", "clip_id"), "x")
    episode = Episode(
        **names,
        task="HOS",
        split="train",
        initial_pose=start._asdict(),
        audio_path=None,
        reference=None,
        label=label(target),
    ).model_copy(update={"audio_path": "x" if audible else None})
    rows = policy_rows(episode, [], [turn.block for turn in draw_wrong_turns(episode, seed)])
    report = Report(Path())
    report.declare(omini_360.CHECKER.codes())
    check_policy(
        Contents([("", episode)], [("", row) for row in rows], {}, [], [], [], None), report
    )
    assert {row.supervision_kind for row in rows} == {"expert", "recovery"}
    assert report["label.expert"].examined >= len(rows)
    assert not report.findings


@given(poses, targets(), targets())
def test_a_target_out_of_sight_has_no_say_in_the_action(pose, first, second):
    assume(min(sphere.off_axis_deg(pose, label(target)) for target in (first, second)) > 50)
    assert decide([pose], first, False) == decide([pose], second, False)


@given(poses, targets())
def test_builder_and_auditor_agree_on_what_is_in_view(pose, target):
    off_axis_deg = sphere.off_axis_deg(pose, label(target))
    assume(abs(off_axis_deg - SEEN_WITHIN_DEG) > 1e-6)
    assert in_view(pose, target) == (off_axis_deg < SEEN_WITHIN_DEG)


@pytest.mark.parametrize(
    ("pose", "hit"),
    [
        *[(pose, True) for pose in [(0, 0), (330, 20), (30, -20)]],
        *[(pose, False) for pose in [(329, 0), (31, 0), (180, 0), (0, 21), (355, -80)]],
    ],
)
def test_an_interval_that_wraps_is_widened_and_still_tests_pitch(pose, hit):
    target = Target((350, 10), (-5, 5))
    assert target.accepts(Pose(*pose)) == sphere.succeeds(pose, label(target)) == hit


def test_boxes_put_yaw_zero_in_the_middle_and_may_cross_the_seam():
    assert box_target((1024, 128, 1536, 256)) == Target((0, 90), (0, 45))
    assert box_target((1920, 0, 128, 512)).centre == (180, 0)
    assert target_box(Target((157.5, 202.5), (-45, 0))) == (1920, 256, 128, 384)


@given(st.sampled_from(["rotate", "submit"]), st.integers(-999, 999), st.integers(-999, 999))
def test_an_action_survives_writing_and_reading(verb, yaw, pitch):
    action = Action(verb, yaw, pitch)
    assert parse_action(f"I think so.\n{action.block} ") == action
    assert sphere.read_action(action.block) == (verb, (yaw, pitch))


@given(st.lists(st.sampled_from([*"(),-1.5 ", "<answer>", "</answer>", "rotate", "submit"])))
def test_any_text_is_an_action_or_an_action_error(parts):
    try:
        action = parse_action("".join(parts), bare=True)
    except ActionError:
        return
    assert parse_action(action.block) == action


@pytest.mark.parametrize(
    ("actions", "status"),
    [
        (["rotate(0,200)", "rotate(-10,-90)", "submit(-10,0)", "nonsense"], "success"),
        (["rotate(0,0)"] * 9 + ["submit(0,0)"], "success"),
        (["rotate(0,0)"] * 10 + ["submit(0,0)"], "step_limit"),
        (["rotate(90,0)", "submit(0,0)"], "submit_elsewhere"),
        (["rotate(90,0)", "submit(90,0)"], "miss"),
        (["rotate(0.5,0)"], "malformed"),
        (["<answer>submit(0,0)</answer>" * 2], "malformed"),
        ([], "no_submit"),
    ],
)
def test_outcomes(actions, status):
    assert play(Pose(0, 0), Target((350, 10), (-5, 5)), actions).status == status
