"""Omini-360: where the targets lie, and a training episode of each task, step by step."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np
from matplotlib.figure import Figure

from earmark_audit.page import charts
from earmark_audit.page.parts import Gap, Item, Picture, Sound, attempt
from earmark_audit.page.sounds import playable, read_sound
from earmark_audit.page.verified import VerifiedRelease
from earmark_manifests.wav import Audio
from earmark_recipes.omini_360.page import panoramas
from earmark_recipes.omini_360.page.reading import read_episodes, read_trajectories, source_file
from earmark_recipes.omini_360.schema.rows import CLIP_S, Episode, PolicyRow, Task
from earmark_recipes.omini_360.score.geometry import Target, shorter_turn

HEADLINE = {
    "test episodes": "episodes.test.*",
    "policy rows": "policy.*",
    "auxiliary rows": "aux.*.rows",
}

TASKS: tuple[Task, ...] = get_args(Task)
MAX_POINTS = 2000


def distributions(release: VerifiedRelease) -> list[Picture | Gap]:
    episodes = read_episodes(release)
    step = -(-len(episodes) // MAX_POINTS)
    targets = charts.chart(
        lambda figure: draw_targets(figure, episodes[::step]),
        "Where the targets are",
        f"Scatter plot of the yaw and pitch of {len(episodes):,} targets, coloured by task.",
        f"{len(episodes):,} episodes of all splits"
        + (f", of which one in {step} is drawn." if step > 1 else "."),
    )
    by_task = {task: [e for e in episodes if e.task == task] for task in TASKS}
    turns = {
        str(task): [shorter_turn(e.initial_pose.yaw, _target(e).centre[0]) for e in of_task]
        for task, of_task in by_task.items()
    }
    title = "The turn from start to target"
    return [targets, charts.histogram(turns, title, "Turn to the right", "deg", "episodes")]


def items(release: VerifiedRelease) -> list[Item | Gap]:
    episodes = {episode.id: episode for episode in read_episodes(release)}
    trajectories = read_trajectories(release)
    # Sounds first, since they are what the recipe adds to visual search.
    trajectories.sort(key=lambda steps: not steps[0].dynamic)
    return [
        attempt(steps[0].episode_id, _item, release, episodes[steps[0].episode_id], steps)
        for steps in trajectories
    ]


def draw_targets(figure: Figure, episodes: Sequence[Episode]) -> None:
    axes = charts.add_axes(
        figure,
        "Yaw, growing to the right (deg)",
        "Pitch (deg)",
        top=charts.top_under_legend(len(TASKS)),
    )
    size = float(np.clip(90 / len(episodes) ** 0.5, 2.4, 5))
    for task, colour in zip(TASKS, charts.PALETTE, strict=False):
        centres = [_target(episode).centre for episode in episodes if episode.task == task]
        yaws, pitches = [shorter_turn(0, yaw) for yaw, _ in centres], [p for _, p in centres]
        axes.plot(yaws, pitches, "o", ms=size, color=colour, mew=0, alpha=0.8, label=task)
    panoramas.label_sphere(axes)
    axes.grid()
    charts.legend_above(axes)


def _target(episode: Episode) -> Target:
    return Target(episode.label.yaw, episode.label.pitch)


def _item(release: VerifiedRelease, episode: Episode, steps: Sequence[PolicyRow]) -> Item:
    yaw, pitch = _target(episode).centre
    facts = [("Task", episode.task), ("Target", f"yaw {yaw:.0f}°, pitch {pitch:.0f}°")]
    nouns = [candidate.noun for candidate in episode.label.candidates]
    if episode.label.target_index is not None:
        own = nouns.pop(episode.label.target_index)
        facts.append(("Its sound", ", not ".join([own, *nouns])))
    heard = attempt("The sound", _heard, release, episode)
    ears, sound = heard if isinstance(heard, tuple) else (None, heard)
    drawn = attempt("The panorama", _pictures, release, episode, steps, ears)
    if isinstance(drawn, Gap):
        facts.append(("Actions", ", ".join(panoramas.action_of(step) for step in steps)))
    overview, views = (drawn, []) if isinstance(drawn, Gap) else drawn
    return Item(episode.instruction, episode.id, [overview], facts, sound, steps=views)


def _pictures(
    release: VerifiedRelease, episode: Episode, steps: Sequence[PolicyRow], ears: Audio | None
) -> tuple[Picture, list[Picture]]:
    image = panoramas.read_panorama(source_file(release, episode.panorama))
    yaw, pitch = _target(episode).centre
    overview = charts.chart(
        lambda figure: panoramas.draw_search(figure, image, _target(episode), steps, ears),
        "",
        f"The panorama, with its target at yaw {yaw:.0f}° and pitch {pitch:.0f}°."
        + (" Below it, the waveform at each ear." if ears else ""),
        "The box is the target. Numbers show where the agent faces at each step.",
        (5.0, 3.85 if ears else 2.65),
    )
    return overview, [panoramas.view_at(image, n, step) for n, step in enumerate(steps, 1)]


def _heard(release: VerifiedRelease, episode: Episode) -> tuple[Audio, Sound] | None:
    if episode.audio_path is None or episode.reference is None:
        return None
    whole = read_sound(source_file(release, episode.audio_path), 2)
    audio = replace(whole, samples=whole.samples[: round(CLIP_S * whole.rate_hz)])
    caption = f"Heard while facing yaw {episode.reference.yaw}°. Use headphones."
    return audio, playable(audio.samples, audio.rate_hz, caption)
