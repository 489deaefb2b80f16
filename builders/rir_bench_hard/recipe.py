"""How the spine sees RIR-Bench-Hard."""

from collections.abc import Sequence
from pathlib import Path

from builders.spine.recipe import Recipe
from schemas.acoustics import AcousticsOptions
from schemas.base import Model


class RenderSettings(Model):
    acoustics: AcousticsOptions


def _distributions(settings: RenderSettings) -> set[str]:
    reference = ["pyroomacoustics", "scipy"] if settings.acoustics.engine != "numba" else []
    return {"numba", "numpy", *reference}


def _score(root: Path, predictions: Path, output: Path, strict: bool, extra: Sequence[str]) -> int:
    from builders.rir_bench_hard.evaluation import evaluate

    return evaluate.main(
        [
            f"--metadata={root / 'metadata.parquet'}",
            f"--{'enhanced-dir' if predictions.is_dir() else 'pred'}={predictions}",
            f"--out={output / 'results.csv'}",
            f"--json={output / 'metrics.json'}",
            *(["--strict"] if strict else []),
            *extra,
        ]
    )


RECIPE = Recipe(
    title="RIR-Bench-Hard",
    license="cc-by-4.0",
    shard_size=325,
    render_settings=RenderSettings,
    distributions=_distributions,
    score=_score,
)
