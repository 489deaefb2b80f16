"""Charts of scenes. All look down on the room, so that a robot's left is the reader's left."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle, Wedge
from matplotlib.projections.polar import PolarAxes
from matplotlib.ticker import MaxNLocator

from earmark_audit.page import charts
from earmark_recipes.dish_bench.page.reading import FullScene, seen_from
from earmark_recipes.dish_bench.schema.rows import Point, Query, Robot

SECTOR_DEG = 15
_HUMAN_COLOURS = (charts.BLUE, charts.RED, charts.GREEN)
_ROBOT_COLOUR = "#6f7a8a"


def draw_directions(figure: Figure, azimuths_deg: Sequence[float]) -> None:
    axes = cast(PolarAxes, figure.add_axes((0.1, 0.1, 0.8, 0.8), projection="polar"))
    axes.set_theta_zero_location("N")
    counts, edges = np.histogram(azimuths_deg, np.arange(-180, 181, SECTOR_DEG))
    width = math.radians(SECTOR_DEG)
    axes.bar(np.radians(edges[:-1]), counts, width, align="edge", color=charts.BLUE, ec="white")
    axes.set_thetagrids([0, 90, 180, 270], ["front, 0°", "left\n+90°", "behind", "right\n-90°"])
    axes.tick_params(axis="x", pad=5)
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True, prune="lower"))
    axes.set_ylim(0, counts.max() * 1.15)
    # The counts stand where the bars are shortest.
    crowding = counts + np.roll(counts, 1) + np.roll(counts, -1)
    axes.set_rlabel_position(edges[crowding.argmin()] + SECTOR_DEG / 2)


def draw_floor_plan(
    figure: Figure, scene: FullScene, size_m: Point, queries: Sequence[Query]
) -> None:
    """With +Y toward the reader and X to the right, Z runs down the page."""
    width_m, _, depth_m = size_m
    axes = figure.add_axes((0.12, 0.13, 0.85, 0.79), xlabel="x (m)", ylabel="z (m)")
    axes.locator_params(nbins=6, integer=True)
    margin_m = 0.03 * max(width_m, depth_m)
    axes.set(xlim=(-margin_m, width_m + margin_m), ylim=(depth_m + margin_m, -margin_m))
    axes.set_aspect("equal")
    axes.spines[:].set_visible(False)
    room = Rectangle((0, 0), width_m, depth_m, fc="#f6f7f9", ec=charts.INK, lw=2, zorder=0)
    axes.add_patch(room)
    for query in queries:
        _draw_query(axes, query, scene.listener, room)

    from_x, _, from_z = scene.listener.position_m
    for human, colour in zip(scene.humans, cycle(_HUMAN_COLOURS)):
        x, _, z = human.position_m
        axes.plot([from_x, x], [from_z, z], ":", color=colour, lw=1.2)
        axes.plot(x, z, "o", ms=11, color=colour, mec="white", gid=human.source_id)
        azimuth_deg = seen_from(scene.listener, human.position_m).azimuth_deg
        _name(axes, f"{human.source_id} {azimuth_deg:+.0f}°", human.position_m, z < from_z, colour)
    for robot in scene.public.robots:
        x, _, z = robot.position_m
        yaw, reach_m = math.radians(robot.yaw_deg), 3.2 * margin_m
        tip = (x + reach_m * math.sin(yaw), z - reach_m * math.cos(yaw))
        colour = charts.INK if robot is scene.listener else _ROBOT_COLOUR
        arrow = {"arrowstyle": "<|-", "color": colour, "lw": 1.5, "shrinkA": 0}
        axes.annotate("", (x, z), tip, arrowprops=arrow, gid=f"{robot.robot_id}-front")
        axes.plot(x, z, "s", ms=9, color=colour, mec="white", gid=robot.robot_id)
        _name(axes, robot.robot_id, robot.position_m, tip[1] > z, colour)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, borderaxespad=0)


def draw_turns(figure: Figure, scene: FullScene) -> None:
    lanes = {
        human.source_id: (colour, [(u.start_s, u.end_s - u.start_s) for u in human.utterances])
        for human, colour in zip(scene.humans, cycle(_HUMAN_COLOURS))
    }
    for played in scene.public.playback:
        _, spans = lanes.setdefault(played.robot_id, (_ROBOT_COLOUR, []))
        spans.append((played.start_s, played.end_s - played.start_s))
    axes = charts.add_axes(figure, "Who speaks when (s)", "", bottom=0.32)
    for lane, (colour, spans) in enumerate(lanes.values()):
        axes.broken_barh(spans, (lane - 0.3, 0.6), color=colour, lw=0)
    axes.set_yticks(range(len(lanes)), [charts.short_label(name) for name in lanes])
    axes.set(xlim=(0, scene.duration_s), ylim=(len(lanes) - 0.4, -0.6))
    axes.grid(axis="x")


def _draw_query(axes: Axes, query: Query, listener: Robot, room: Rectangle) -> None:
    if query.azimuth_sector_deg:
        x, _, z = listener.position_m
        # In the (x, z) plane the front is at yaw - 90°, and azimuth runs against the plane's angle.
        start, end = (listener.yaw_deg - 90 - edge for edge in query.azimuth_sector_deg[::-1])
        reach_m = room.get_width() + room.get_height()
        sector = Wedge(
            (x, z), reach_m, start, end, fc=charts.ORANGE, alpha=0.2, label="RANGE sector"
        )
        axes.add_artist(sector).set_clip_path(room)
    if query.region:
        (x, _, z), (far_x, _, far_z) = query.region.min_m, query.region.max_m
        box = Rectangle((x, z), far_x - x, far_z - z, fill=False, ec=charts.PINK, ls="--", lw=1.3)
        box.set_label("C2_REGION_ASR box")
        axes.add_artist(box)


def _name(axes: Axes, text: str, point: Point, above: bool, colour: str) -> None:
    axes.annotate(
        charts.short_label(text),
        (point[0], point[2]),
        (0, 13 if above else -14),
        textcoords="offset points",
        ha="center",
        va="center",
        color=colour,
        fontsize=8.5,
        fontweight="bold",
        bbox={"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.75},
    )
