"""Source trajectories, replayed: each pose must follow from the action before."""

from collections import defaultdict
from collections.abc import Sequence

from earmark_recipes.omini_360.build.sources.tree import Place, Tree
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.records import SoundStep, StaticStep
from earmark_recipes.omini_360.schema.rows import TRAINING_SPLITS, Episode
from earmark_recipes.omini_360.score.geometry import (
    MAX_STEPS,
    ActionError,
    Pose,
    parse_action,
    rotated,
)

Steps = Sequence[tuple[Place, StaticStep | SoundStep]]


def read_trajectories(tree: Tree) -> dict[str, Steps]:
    """Return each episode's steps in order, wherever they lie in their file."""
    episodes: dict[str, list[tuple[Place, StaticStep | SoundStep]]] = defaultdict(list)
    ids: dict[str, Place] = {}
    for split in TRAINING_SPLITS:
        steps: Steps = [
            *tree.records(layout.TRAJECTORIES.format(family="static", split=split), StaticStep),
            *tree.records(layout.TRAJECTORIES.format(family="sound", split=split), SoundStep),
        ]
        for place, step in steps:
            if ids.setdefault(step.id, place) != place:
                tree.fault(place, f"the id {step.id!r} is also at {ids[step.id]}; keep one")
            episodes[step.episode_id].append((place, step))
            if step.split != split:
                tree.fault(place, f"split is {step.split!r} in the {split} file; move the row")
    return {name: sorted(steps, key=lambda s: s[1].step) for name, steps in episodes.items()}


def replay(tree: Tree, episode: Episode, steps: Steps) -> list[str]:
    """Return the answer blocks. Only the first fault in the moves is reported: the rest follow."""
    for place, step in steps:
        _check_identity(tree, episode, step, place)
    pose, blocks = Pose(episode.initial_pose.yaw, episode.initial_pose.pitch), list[str]()
    for number, (place, step) in enumerate(steps, min(steps[0][1].step, 1)):
        stated = Pose(step.pose.yaw % 360, step.pose.pitch)
        try:
            if step.step != number:
                raise ActionError(f"expected step {number}, got {step.step}; steps are consecutive")
            if blocks and parse_action(blocks[-1]).verb == "submit":
                raise ActionError("this step follows the submission; remove it")
            if len(blocks) == MAX_STEPS:
                raise ActionError(f"an episode has at most {MAX_STEPS} steps; shorten it")
            if stated != pose:
                cause = "the step before leads to" if blocks else "its initial_pose is"
                raise ActionError(f"pose is {tuple(stated)}, but {cause} {tuple(pose)}; correct it")
            action = parse_action(step.answer)
            if action.verb == "rotate":
                pose = rotated(pose, action)
            elif action.submits(pose):
                action = action._replace(yaw=pose.yaw)
            else:
                raise ActionError(f"{action.block} is not the current pose; submit {tuple(pose)}")
        except ActionError as error:
            tree.fault(place, f"episode {episode.id!r}: {error}")
            return []
        blocks.append(action.block)
    return blocks


def _check_identity(
    tree: Tree, episode: Episode, step: StaticStep | SoundStep, place: Place
) -> None:
    names = ("task", "split", "scene", "clip_id", "instruction")
    stated = {name: getattr(step, name) for name in names}
    paths = {"panorama": tree.media(step.panorama, "panorama", place)}
    if isinstance(step, SoundStep):
        paths["audio_path"] = tree.media(step.audio_path, "audio", place)
    for name, value in (stated | paths).items():
        expected = getattr(episode, name)
        if name in paths and expected:
            # A copy under another name will do, and a missing file is a fault already.
            contents = {tree.content(value), tree.content(expected)}
            if len(contents) == 1 or None in contents:
                continue
        if value != expected:
            tree.fault(
                place,
                f"{name} is {value!r}, but episode {episode.id!r} has {expected!r}; "
                "make them agree",
            )
