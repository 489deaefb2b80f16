"""Replays every trajectory, and asks whether each row's own observations explain its answers."""

from collections.abc import Sequence
from itertools import groupby

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.check.contents import POLICY, Contents, read_contents
from earmark_recipes.omini_360.check.sphere import Angles, angles, moved, read_action
from earmark_recipes.omini_360.schema.rows import Episode, Label, PolicyRow
from earmark_schemas.findings import Report

MAX_STEPS = 10
# A target between the two is at the very edge of a view: the expert may use it, or search on.
_PLAIN_SIGHT_DEG, _VIEW_EDGE_DEG = 45, 50
_BEARING_STEP_DEG = 15


@check(
    *("label.target", "label.replay", "label.outcome", "label.expert"),
    needs=POLICY["train"].fields("answers", "supervision_kind"),
)
def check_trajectories(snapshot: Snapshot) -> None:
    """Labels follow from their boxes, and every trajectory can be replayed."""
    check_policy(snapshot.once(read_contents), snapshot.report)


def check_policy(contents: Contents, report: Report) -> None:
    """Check each label against its boxes, and replay each trajectory."""
    for file, episode in contents.episodes:
        if episode.label.target_index is not None:
            message = f"{episode.id}: its intervals, target's box and centres do not agree"
            report["label.target"].expect(_follows_from_boxes(episode.label), file, message)
    seen = set()
    runs = groupby(contents.policy, lambda p: (p[0], p[1].episode_id, p[1].supervision_kind))
    for key, run in runs:
        file, name, kind = key
        if key in seen:
            message = f"{name}: its {kind} rows do not follow each other"
            report["label.replay"].expect(False, file, message)
        seen.add(key)
        if own := contents.episode_by_id.get(name):
            _check_trajectory(file, own, [row for _, row in run], report)


def _follows_from_boxes(label: Label) -> bool:
    edges = (*label.yaw, *label.pitch)
    return all(
        sphere.box_holds(each.bbox, *each.center)
        and (at != label.target_index or sphere.same_angles(sphere.box_angles(each.bbox), edges))
        for at, each in enumerate(label.candidates)
    )


def _check_trajectory(
    file: str, episode: Episode, rows: Sequence[PolicyRow], report: Report
) -> None:
    replay, outcome = report["label.replay"], report["label.outcome"]
    kind, wrong_turns = rows[0].supervision_kind, rows[0].history_actions
    actions = [*wrong_turns, *(row.answers[0] for row in rows)]
    poses = [angles(episode.initial_pose)]
    for action in actions[:-1]:
        pose = moved(poses[-1], action)
        if pose is None:
            replay.expect(False, file, f"{rows[0].id}: {action!r} comes early, and is no rotation")
            return
        poses.append(pose)
    astray = not any(sphere.succeeds(p, episode.label) for p in poses[1 : len(wrong_turns) + 1])
    message = f"{rows[0].id}: recovery rows, and no others, must start after wrong turns"
    replay.expect(astray and bool(wrong_turns) == (kind == "recovery"), file, message)

    for step, row in enumerate(rows, len(wrong_turns)):
        oldest = max(0, step - 2)
        views = poses[oldest : step + 1]
        replay.expect(
            angles(row.pose) == views[-1]
            and [angles(view.pose) for view in row.observations] == views
            and row.history_actions == actions[oldest:step]
            and row.recovery_prefix_steps == len(wrong_turns),
            file,
            f"{row.id}: does not follow from the steps before it, which give the views {views}",
        )
        for block in row.answers:
            if moved(views[-1], block) is None:
                hit = read_action(block) == ("submit", views[-1])
                message = f"{row.id}: {block!r} is not a submission of a pose on the target"
                outcome.expect(hit and sphere.succeeds(views[-1], episode.label), file, message)
            if kind != "source":
                message = f"{row.id}: its observations do not explain {block!r}"
                report["label.expert"].expect(_explained(block, views, episode), file, message)
    ends = moved(poses[-1], actions[-1]) is None and len(actions) <= MAX_STEPS
    outcome.expect(ends, file, f"{rows[-1].id}: no submission within {MAX_STEPS} steps")


def _explained(block: str, views: Sequence[Angles], episode: Episode) -> bool:
    action, goal = read_action(block), moved(views[-1], block)
    if action is None:
        return False
    if goal is None:
        return sphere.off_axis_deg(views[-1], episode.label) <= _VIEW_EDGE_DEG
    if abs(action[1][0]) > 180 or goal == views[-1]:
        return False
    sight_deg = min(sphere.off_axis_deg(view, episode.label) for view in views)
    yaw, pitch = sphere.middle(episode.label)
    centred = max(sphere.apart_deg(goal[0], yaw), abs(goal[1] - pitch)) <= 0.501
    if sight_deg <= _VIEW_EDGE_DEG and centred:
        return True
    if sight_deg <= _PLAIN_SIGHT_DEG:
        return False
    return _listens(views[-1], goal, yaw) if episode.audio_path else goal == _swept(*views[-1])


def _listens(pose: Angles, goal: Angles, yaw_deg: float) -> bool:
    """Hearing gives a coarse bearing, and says nothing of height."""
    error_deg = sphere.apart_deg(goal[0], yaw_deg)
    if goal[0] % _BEARING_STEP_DEG or error_deg > _BEARING_STEP_DEG / 2 + 1e-6:
        return False
    if goal[0] == pose[0] and pose[1] in (0, 90):
        return goal[1] == (-90 if pose[1] else 90)
    return goal[1] == 0


def _swept(yaw: int, pitch: int) -> Angles:
    match pitch:
        case 90:
            return yaw, -90
        case 0 if yaw + 90 >= 360:
            return yaw, 90
    return (yaw + 90) % 360, 0
