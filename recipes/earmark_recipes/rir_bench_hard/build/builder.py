"""The stages of RIR-Bench-Hard, and the config that each reads."""

from pathlib import Path

from earmark_builders.spine.builder import Builder, Deferred
from earmark_manifests.documents import read_document
from earmark_recipes.rir_bench_hard.build.items import Result, Task
from earmark_recipes.rir_bench_hard.schema import ROWS, Settings
from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.base import Model
from earmark_scoring.shipping import ShippedScorer


class RenderSettings(Model):
    acoustics: AcousticsOptions


def _distributions(settings: RenderSettings) -> set[str]:
    reference = ["pyroomacoustics", "scipy"] if settings.acoustics.engine != "numba" else []
    return {"numba", "numpy", *reference}


HERE = Path(__file__).parent

BUILDER = Builder(
    settings=Settings,
    presets=read_document(HERE / "presets.yaml").value,
    task=Task,
    result=Result,
    plan=Deferred(f"{__package__}.plan:plan"),
    render=Deferred(f"{__package__}.render:render"),
    rows=Deferred(f"{__package__}.render:rows"),
    package=Deferred(f"{__package__}.package:package"),
    row_types=ROWS,
    card=HERE / "card.md.j2",
    is_rebuild=True,
    shipped=ShippedScorer("earmark_recipes.rir_bench_hard.score"),
    license="cc-by-4.0",
    shard_size=325,
    render_settings=RenderSettings,
    distributions=_distributions,
)
