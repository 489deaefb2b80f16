"""Fills in the prompts, with values rounded as the protocol says."""

import json
from dataclasses import dataclass

from earmark_recipes.dish_bench.build.geometry import as_shown
from earmark_recipes.dish_bench.build.items import Room
from earmark_recipes.dish_bench.schema import wording
from earmark_recipes.dish_bench.schema.layout import RATE_HZ
from earmark_recipes.dish_bench.schema.rows import SURFACES, Input, Query, Scene


@dataclass(frozen=True)
class SceneLines:
    """What all prompts of a scene share, before and after their audio slots."""

    setting: list[str]
    robots: list[str]


def scene_lines(scene: Scene, room: Room | None) -> SceneLines:
    setting, robots = [wording.AUDIO, wording.WORLD], []
    if room:
        x, y, z = room.semantics.size_m
        surfaces = ", ".join(f"{s} {room.materials.surfaces[s].name}" for s in SURFACES)
        setting.append(wording.ROOM.format(x=x, y=y, z=z, surfaces=surfaces))
    for robot in map(as_shown, scene.robots):
        (x, y, z), yaw_deg = robot.position_m, int(robot.yaw_deg)
        robots.append(wording.ROBOT.format(robot_id=robot.robot_id, x=x, y=y, z=z, yaw_deg=yaw_deg))
    for entry in scene.playback:
        text, times = _quoted(entry.text), _times(entry.start_s, entry.end_s)
        robots.append(wording.PLAYBACK.format(robot_id=entry.robot_id, text=text, **times))
    return SceneLines(setting, robots)


def prompt(row: Input, scene: SceneLines) -> str:
    lines = list(scene.setting)
    for number, slot in enumerate(row.audio, 1):
        times = _times(*(sample / RATE_HZ for sample in slot.time_window_samples))
        lines.append(wording.SLOT.format(number=number, robot_id=slot.robot_id, **times))
    lines += scene.robots
    if row.reference_robot_id:
        lines.append(wording.FRAME.format(robot_id=row.reference_robot_id))
    lines.append(wording.QUESTIONS[row.task_id].format(**_values(row.query)))
    lines.append(wording.REPLY.format(output_schema=row.output_schema))
    return "\n".join(lines)


def _times(start_s: float, end_s: float) -> dict[str, str]:
    return {"start_s": f"{start_s:.3f}", "end_s": f"{end_s:.3f}"}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _values(query: Query) -> dict[str, object]:
    if query.azimuth_sector_deg:
        return dict(zip(("low_deg", "high_deg"), query.azimuth_sector_deg, strict=True))
    if query.doa_deg:
        return dict(zip(("azimuth_deg", "elevation_deg"), map(round, query.doa_deg), strict=True))
    if query.region:
        bounds = (f"{value:.1f}" for value in (*query.region.min_m, *query.region.max_m))
        return dict(zip(("x0", "y0", "z0", "x1", "y1", "z1"), bounds, strict=True))
    if text := query.transcript or query.wake_phrase:
        return {"text": _quoted(text)}
    return {"count": query.source_count or query.human_source_count}
