"""Omini-360 in the report: where the targets lie, and an episode of each task, step by step."""

import io
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from earmark_audit.page import charts
from earmark_audit.page.parts import Gap, Item, Media, Picture, Sound, attempt
from earmark_audit.page.sounds import playable, read_sound
from earmark_audit.page.verified import VerifiedRelease, has_content
from earmark_manifests.tables import parse_row
from earmark_manifests.tree import path_fault
from earmark_manifests.wav import Audio, normalise
from earmark_recipes.omini_360.check.sources import NEEDS_SOURCES
from earmark_recipes.omini_360.check.sphere import direction
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import (
    CLIP_S,
    Asset,
    CameraPose,
    Episode,
    PolicyRow,
    Task,
)
from earmark_recipes.omini_360.score.geometry import MAX_STEPS, VIEW_DEG, Target, shorter_turn
from earmark_schemas.errors import InputError
from earmark_schemas.recipe import SOURCES

HEADLINE = {
    "test episodes": "episodes.test.*",
    "policy rows": "policy.*",
    "auxiliary rows": "aux.*.rows",
}

TASKS: tuple[Task, ...] = get_args(Task)
MAX_POINTS = 2000

PANORAMA_PX = (1024, 512)
OVERVIEW_PX = (640, 320)
VIEW_PX = 192
NEAR_DEG = 25
"""Steps that lie closer share one mark."""
MAX_PIXELS = 1 << 27


def distributions(release: VerifiedRelease) -> list[Picture | Gap]:
    """Chart where the targets lie, and the turn that reaches them."""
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
    """Show one of the expert's trajectories for each task."""
    episodes = {episode.id: episode for episode in read_episodes(release)}
    trajectories = read_trajectories(release)
    # Sounds first, since they are what the recipe adds to visual search.
    trajectories.sort(key=lambda steps: not steps[0].dynamic)
    return [
        attempt(steps[0].episode_id, _item, release, episodes[steps[0].episode_id], steps)
        for steps in trajectories
    ]


def draw_targets(figure: Figure, episodes: Sequence[Episode]) -> None:
    """Plot each target's centre, coloured by task."""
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
    label_sphere(axes)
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
        facts.append(("Actions", ", ".join(_action_of(step) for step in steps)))
    overview, views = (drawn, []) if isinstance(drawn, Gap) else drawn
    return Item(episode.instruction, episode.id, [overview], facts, sound, steps=views)


def _pictures(
    release: VerifiedRelease, episode: Episode, steps: Sequence[PolicyRow], ears: Audio | None
) -> tuple[Picture, list[Picture]]:
    image = read_panorama(source_file(release, episode.panorama))
    yaw, pitch = _target(episode).centre
    overview = charts.chart(
        lambda figure: draw_search(figure, image, _target(episode), steps, ears),
        "",
        f"The panorama, with its target at yaw {yaw:.0f}° and pitch {pitch:.0f}°."
        + (" Below it, the waveform at each ear." if ears else ""),
        "The box is the target. Numbers show where the agent faces at each step.",
        (5.0, 3.85 if ears else 2.65),
    )
    return overview, [_view_at(image, n, step) for n, step in enumerate(steps, 1)]


def _heard(release: VerifiedRelease, episode: Episode) -> tuple[Audio, Sound] | None:
    if episode.audio_path is None or episode.reference is None:
        return None
    whole = read_sound(source_file(release, episode.audio_path), 2)
    audio = replace(whole, samples=whole.samples[: round(CLIP_S * whole.rate_hz)])
    caption = f"Heard while facing yaw {episode.reference.yaw}°. Use headphones."
    return audio, playable(audio.samples, audio.rate_hz, caption)


def read_episodes(release: VerifiedRelease) -> list[Episode]:
    """Read the episodes of every split."""
    episodes = [row for path in layout.EPISODES.values() for row in release.rows(path, Episode)]
    if not episodes:
        raise InputError("the release has no episode")
    return episodes


def read_trajectories(release: VerifiedRelease) -> list[list[PolicyRow]]:
    """Take the expert's first of each task, each in another scene where the data has one."""
    path = layout.POLICY_TABLES["train"]
    chosen: dict[str, list[PolicyRow]] = {}
    settled: dict[str, str] = {}
    lines = release.lines(path)
    for (_, kind, task, scene), group in groupby(lines, lambda line: _trajectory_key(line[1])):
        is_new = scene not in settled.values()
        if kind == "expert" and task not in settled and (is_new or task not in chosen):
            rows = [parse_row(PolicyRow, value, path, line) for line, value in group]
            chosen[task] = rows[:MAX_STEPS]
            settled |= {task: scene} if is_new else {}
        if len(settled) == len(get_args(Task)):
            break
    if not chosen:
        raise InputError("has no trajectory of the expert", path)
    return list(chosen.values())


def source_file(release: VerifiedRelease, path: str) -> Path:
    """Return the release's own copy, or else the user's if it is the one that was built from."""
    assets = [] if path in release.listed else release.rows(layout.ASSETS, Asset)
    asset = next((asset for asset in assets if asset.path == path), None)
    if asset is None:
        return release.file(path)
    folder, name = release.inputs.get(SOURCES), path.removeprefix(layout.SOURCES)
    if folder is None:
        raise InputError(NEEDS_SOURCES)
    if path_fault(name) or not has_content(folder / name, asset.bytes, asset.blake3):
        raise InputError("is not among the sources, as it was at the build", path)
    return folder / name


def _trajectory_key(value: Any) -> tuple[str, ...]:
    row = value if isinstance(value, dict) else {}
    return tuple(str(row.get(key)) for key in ("episode_id", "supervision_kind", "task", "scene"))


def read_panorama(file: Path) -> Image.Image:
    """Read a PNG or JPEG, scaled for the page."""
    try:
        with Image.open(file, formats=["PNG", "JPEG"]) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(f"is larger than the limit of {MAX_PIXELS:,} pixels", file)
            image.draft("RGB", PANORAMA_PX)
            return image.convert("RGB").resize(PANORAMA_PX, Image.Resampling.BILINEAR)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError("is not a readable PNG or JPEG", file) from error


def label_sphere(axes: Axes) -> None:
    """Lay the axes out as a panorama is, with yaw 0 in the middle, but name yaws as rows do."""
    axes.set(xlim=(-180, 180), ylim=(-90, 90), yticks=range(-90, 91, 45))
    axes.set_xticks(range(-180, 181, 90), ["180", "270", "0", "90", "180"])


def draw_search(
    figure: Figure,
    image: Image.Image,
    target: Target,
    steps: Sequence[PolicyRow],
    ears: Audio | None,
) -> None:
    """Draw the panorama with the target and each pose, and any audio below it."""
    axes = charts.add_axes(figure, "Yaw (deg)", "Pitch (deg)", bottom=0.42 if ears else 0.18)
    if ears:
        _draw_ears(charts.add_axes(figure, "Time (s)", "", bottom=0.115, top=0.29), ears)
    axes.imshow(
        image.resize(OVERVIEW_PX), extent=(-180, 180, -90, 90), aspect="auto", interpolation="none"
    )
    label_sphere(axes)
    low, high = target.pitch
    for left in (target.yaw[0], target.yaw[0] - 360):  # the second is what lies past the seam
        for colour, width in (("white", 3), (charts.RED, 1.5)):
            box = Rectangle((left, low), target.width, high - low, fill=False, ec=colour, lw=width)
            axes.add_artist(box)
    marks: list[tuple[float, int, list[str]]] = []
    for number, step in enumerate(steps, 1):
        yaw, pitch = shorter_turn(0, step.pose.yaw), step.pose.pitch
        axes.plot(yaw, pitch, "o", ms=4, color=charts.INK, mec="white", clip_on=False)
        near = [mark for mark in marks if math.dist(mark[:2], (yaw, pitch)) < NEAR_DEG]
        marks = [mark for mark in marks if mark not in near]
        marks.append((yaw, pitch, [*(n for mark in near for n in mark[2]), str(number)]))
    for yaw, pitch, numbers in marks:
        # Beside the pose, so that the last does not hide the target.
        axes.annotate(
            ", ".join(numbers),
            (yaw, pitch),
            (0, -22 if pitch > -50 else 22),
            textcoords="offset points",
            ha="center",
            va="center",
            color="white",
            fontsize=8,
            bbox={"boxstyle": "round,pad=0.25", "fc": charts.INK, "ec": "white", "lw": 0.6},
            arrowprops={"arrowstyle": "-", "color": charts.INK, "shrinkA": 0, "lw": 0.8},
        )


def look(image: Image.Image, pose: CameraPose) -> Image.Image:
    """The scorer's camera, without the import of SciPy that would cost more than all the views."""
    size = 2 * VIEW_PX  # the nearest pixels, averaged in fours
    offsets = ((np.arange(size) + 0.5) / size * 2 - 1) * math.tan(math.radians(VIEW_DEG / 2))
    across, down = offsets.astype(np.float32), offsets.astype(np.float32)[:, None]
    axes = (
        direction(pose.yaw, pose.pitch),
        direction(pose.yaw + 90, 0),
        direction(pose.yaw, pose.pitch + 90),
    )
    right, up, forward = (
        ahead + across * side - down * top for ahead, side, top in zip(*axes, strict=True)
    )
    columns = (np.arctan2(right, forward) / (2 * np.pi) + 0.5) * image.width
    rows = np.arctan2(np.hypot(right, forward), up) / np.pi * image.height
    places = (
        rows.astype(int).clip(0, image.height - 1) * image.width + columns.astype(int) % image.width
    )
    return Image.fromarray(np.asarray(image).reshape(-1, 3).take(places, axis=0)).reduce(2)


def _action_of(step: PolicyRow) -> str:
    return step.answers[0].removeprefix("<answer>").removesuffix("</answer>")


def _view_at(image: Image.Image, number: int, step: PolicyRow) -> Picture:
    jpeg = io.BytesIO()
    view = look(image, step.pose)
    view.save(jpeg, "JPEG", quality=85)
    pose = f"yaw {step.pose.yaw}°, pitch {step.pose.pitch}°"
    return Picture(
        Media("image/jpeg", jpeg.getvalue()),
        view.size,
        _action_of(step),
        f"The view at step {number}, facing {pose}.",
        f"{number}. {pose}",
    )


def _draw_ears(axes: Axes, audio: Audio) -> None:
    """On one scale, so that the louder ear shows."""
    left, right = normalise(audio.samples).T
    charts.draw_waveform(axes, left + 1, audio.rate_hz, charts.BLUE)
    charts.draw_waveform(axes, right - 1, audio.rate_hz, charts.RED)
    axes.set(xlim=(0, len(left) / audio.rate_hz), ylim=(-2, 2))
    axes.set_yticks([1, -1], ["left", "right"])
