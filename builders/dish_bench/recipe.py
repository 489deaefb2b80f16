"""How the spine sees DiSH-Bench."""

from pydantic import ConfigDict, Field

from builders.speech.versions import distributions
from builders.spine.recipe import Preparation, Recipe, shipped_scorer
from schemas.acoustics import AcousticsOptions
from schemas.base import Model, UserPath
from schemas.dish_bench.options import PoolOptions
from schemas.speech import SpeechOptions

UTTERANCES_A_SHARD = 100


class _PoolKeys(Model):
    model_config = ConfigDict(extra="ignore")
    speech: PoolOptions


class PoolSettings(Model):
    seed: int
    speech: SpeechOptions
    options: _PoolKeys = Field(alias="dish-bench")


class _RenderKeys(Model):
    model_config = ConfigDict(extra="ignore")
    parent: UserPath | None


class RenderSettings(Model):
    acoustics: AcousticsOptions
    speech: SpeechOptions
    options: _RenderKeys = Field(alias="dish-bench")


def _pool_shards(settings: PoolSettings) -> int:
    # An even number, since two jobs at a time is the least that a machine runs.
    return 2 * -(-settings.options.speech.utterances // (2 * UTTERANCES_A_SHARD))


def _distributions(settings: RenderSettings) -> set[str]:
    return {"numba", "pyroomacoustics", "soundfile", *distributions(settings.speech)}


RECIPE = Recipe(
    title="DiSH-Bench",
    license="cc-by-4.0",
    shard_size=100,
    render_settings=RenderSettings,
    distributions=_distributions,
    score=shipped_scorer("dish-bench"),
    preparation=Preparation(PoolSettings, _pool_shards),
    is_extended=lambda settings: settings.options.kw_asr,
    speech_stages=("prepare",),
    threads={"audit": 2},
)
