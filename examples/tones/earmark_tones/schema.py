"""The config section and the rows: all that the builder and the checker share."""

from pydantic import Field

from earmark.recipe import Item, Model, RecipeOptions

LABELS = "labels.jsonl"
RATE_HZ = 16_000


class Options(RecipeOptions):
    count: int = Field(gt=0, le=100_000)
    """How many tones to make. Set by the preset."""


class Settings(Model):
    """The top-level keys of the config that decide the content."""

    seed: int
    tones: Options


class Tone(Item):
    """A row of labels.jsonl."""

    path: str
    pitch_hz: float = Field(gt=0)
