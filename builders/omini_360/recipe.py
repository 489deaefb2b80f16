"""How the spine sees Omini-360."""

from builders.spine.recipe import Preparation, Recipe, shipped_scorer
from schemas.base import Model
from schemas.omini_360 import Settings

_CLIPS_A_SHARD = 150


class RenderSettings(Model):
    """Empty: a task holds all that decides its result."""


def _shards(settings: Settings) -> int:
    options = settings.options
    if options.sources is not None:
        return 0
    tests = options.test_episodes
    test_clips = (tests.sound_class + tests.duration + tests.order) // 4
    return 2 + (options.train.clips + options.validation.clips + test_clips) // _CLIPS_A_SHARD


RECIPE = Recipe(
    title="Omini-360",
    license="cc-by-4.0",
    shard_size=1500,
    render_settings=RenderSettings,
    distributions=lambda settings: {"numpy", "pillow", "scipy", "soundfile"},
    score=shipped_scorer("omini-360"),
    preparation=Preparation(Settings, _shards),
)
