"""Writes one shard of the procedural source tree."""

from pathlib import Path

from earmark_recipes.omini_360.build.procedural.media import write_media
from earmark_recipes.omini_360.build.procedural.records import write_records
from earmark_recipes.omini_360.build.procedural.scenes import draw_scenes
from earmark_recipes.omini_360.schema import Settings


def prepare(settings: Settings, shard: int, shards: int, files: Path) -> None:
    scenes = draw_scenes(settings)
    if shard == 0:
        write_records(scenes, files)
    for scene in scenes[shard::shards]:
        write_media(scene, settings.options.sample_rate_hz, files)
