"""What the plan hands to rendering, and rendering to packaging."""

from earmark_builders.spine.builder import Item
from earmark_recipes.dish_bench.schema import rows
from earmark_recipes.dish_bench.schema.layout import Split
from earmark_schemas.base import Model


class Room(Model):
    semantics: rows.Semantics
    materials: rows.Materials


class Task(Item):
    split: Split
    room: Room
    scene: rows.Scene
    sources: rows.Sources
    sounds: tuple[rows.Sound, ...] = ()
    """Empty for a scene that was first released in format 1, which kept no dry clips."""
    jitter_seed: int = 0
    inherited: dict[str, str] = {}  # noqa: RUF012
    """In place of rendering: the BLAKE3 of each file to take from the parent release."""
    revision: rows.Revision | None = None


class Result(Item):
    task: Task
    recordings: tuple[rows.Recording, ...]
