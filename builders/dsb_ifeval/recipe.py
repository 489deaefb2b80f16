"""How the spine sees DSB-IFEval."""

from builders.speech.versions import distributions
from builders.spine.recipe import Recipe, shipped_scorer
from schemas.base import Model
from schemas.speech import SpeechOptions


class RenderSettings(Model):
    speech: SpeechOptions


RECIPE = Recipe(
    title="DSB-IFEval",
    license="cc-by-4.0",
    shard_size=12,  # each job spends seconds on loading its voices
    render_settings=RenderSettings,
    distributions=lambda settings: distributions(settings.speech),
    score=shipped_scorer("dsb-ifeval"),
    speech_stages=("plan", "render"),
)
