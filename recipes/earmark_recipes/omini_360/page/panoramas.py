"""A panorama with a search drawn on it, and the views that the agent has on its way."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from earmark_audit.page import charts
from earmark_audit.page.parts import Media, Picture
from earmark_manifests.wav import Audio, normalise
from earmark_recipes.omini_360.check.sphere import direction
from earmark_recipes.omini_360.schema.rows import CameraPose, PolicyRow
from earmark_recipes.omini_360.score.geometry import VIEW_DEG, Target, shorter_turn
from earmark_schemas.errors import InputError

PANORAMA_PX = (1024, 512)
OVERVIEW_PX = (640, 320)
VIEW_PX = 192
NEAR_DEG = 25
"""Steps that lie closer share one mark."""
MAX_PIXELS = 1 << 27


def read_panorama(file: Path) -> Image.Image:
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


def action_of(step: PolicyRow) -> str:
    return step.answers[0].removeprefix("<answer>").removesuffix("</answer>")


def view_at(image: Image.Image, number: int, step: PolicyRow) -> Picture:
    jpeg = io.BytesIO()
    view = look(image, step.pose)
    view.save(jpeg, "JPEG", quality=85)
    pose = f"yaw {step.pose.yaw}°, pitch {step.pose.pitch}°"
    return Picture(
        Media("image/jpeg", jpeg.getvalue()),
        view.size,
        action_of(step),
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
