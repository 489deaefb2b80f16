"""Writes one shard of the procedural source tree."""

from pathlib import Path

from builders.omini_360.procedural.media import write_media
from builders.omini_360.procedural.records import write_records
from builders.omini_360.procedural.scenes import draw_scenes
from schemas.omini_360 import Settings


def prepare(settings: Settings, shard: int, shards: int, files: Path) -> None:
    scenes = draw_scenes(settings)
    if shard == 0:
        write_records(scenes, files)
    for scene in scenes[shard::shards]:
        write_media(scene, settings.options.sample_rate_hz, files)
