"""Plan, render, package."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from earmark import recipe
from earmark_tones.schema import LABELS, RATE_HZ, Settings, Tone


def plan(settings: Settings) -> recipe.Plan[Tone]:
    """Draw each pitch from the seed and the tone's id alone, so that shards are independent."""
    tones = []
    for name in (f"tone_{number:05d}" for number in range(settings.tones.count)):
        octaves = np.random.default_rng(recipe.derive_seed(settings.seed, name)).uniform(0, 3)
        tones.append(Tone(id=name, path=f"audio/{name}.wav", pitch_hz=round(110 * 2**octaves, 1)))
    return recipe.Plan(tones, counts={"tones": len(tones)})


def render(settings: recipe.Model, tones: Sequence[Tone], files: Path) -> Iterator[Tone]:
    """Write one second of each tone, with three harmonics."""
    time_s = np.arange(RATE_HZ) / RATE_HZ
    for tone in tones:
        harmonics = [np.sin(2 * np.pi * n * tone.pitch_hz * time_s) / n for n in (1, 2, 3)]
        samples = 0.4 * np.sum(harmonics, axis=0) * np.hanning(RATE_HZ)
        recipe.write_wav(files / tone.path, recipe.quantise(samples), RATE_HZ)
        yield tone


def package(settings: Settings, results: Iterator[Tone], root: Path) -> recipe.Package:
    """Write the table beside the audio."""
    tones = list(results)
    recipe.write_jsonl(root / LABELS, tones)
    return recipe.Package(
        counts={"tones": len(tones)},
        configs={"default": {"test": LABELS}},
        headline=f"{len(tones)} tones from 110 to 880 Hz",
    )


BUILDER = recipe.Builder(
    settings=Settings,
    presets={"smoke": {"count": 8}, "demo": {"count": 40}, "full": {"count": 1000}},
    task=Tone,
    result=Tone,
    plan=plan,
    render=render,
    rows=lambda tone: [(LABELS, tone)],
    package=package,
    row_types={"labels": Tone},
    license="cc0-1.0",
)
