"""Synthetic sounds, in classes that differ in pitch, texture and rhythm."""

from collections.abc import Callable

import numpy as np

from earmark_recipes.omini_360.build.binaural import Samples

DRY_S = 3.2
Maker = Callable[[Samples, float, np.random.Generator], Samples]
"""Takes the time of each sample, and a factor near 1 that makes each recording its own."""


def _tone(time_s: Samples, hz: Samples | float, partials: dict[float, float]) -> Samples:
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hz, time_s.shape)) * time_s[1]
    return np.asarray(sum(gain * np.sin(ratio * phase) for ratio, gain in partials.items()))


def _noise(time_s: Samples, low_hz: float, high_hz: float, random: np.random.Generator) -> Samples:
    hz = np.fft.rfftfreq(len(time_s), time_s[1])
    spectrum = np.fft.rfft(random.standard_normal(len(time_s)))
    return np.fft.irfft(spectrum * ((hz > low_hz) & (hz < high_hz)), len(time_s))


def _struck(time_s: Samples, rate_hz: float) -> Samples:
    """An envelope that never falls so far that the sound would seem to have ended."""
    cycle = time_s * rate_hz % 1
    return np.asarray(0.25 + np.minimum(cycle * 40, 1) * np.exp(-4 * cycle), dtype=np.float64)


MAKERS: dict[str, Maker] = {
    "siren": lambda t, k, _: _tone(t, k * (800 + 180 * np.sin(9 * k * t)), {1: 1, 2: 0.2}),
    "horn": lambda t, k, _: _tone(t, 310 * k, {1: 1, 1.25: 0.9, 2: 0.6, 2.5: 0.5, 3: 0.3}),
    "hum": lambda t, k, _: _tone(t, 95 * k, {1: 1, 2: 0.5}),
    "bell": lambda t, k, _: _tone(t, 1150 * k, {1: 1, 1.5: 0.4, 2.4: 0.3}) * _struck(t, 3 * k),
    "whistle": lambda t, k, _: _tone(t, k * (2000 + 50 * np.sin(150 * t)), {1: 1}),
    "hiss": lambda t, k, random: _noise(t, 2400 * k, 3400, random),
}


def synthesise(noun: str, rate_hz: int, random: np.random.Generator) -> Samples:
    time_s = np.arange(round(DRY_S * rate_hz), dtype=np.float64) / rate_hz
    samples = MAKERS[noun](time_s, random.uniform(0.92, 1.08), random)
    return samples * (random.uniform(0.4, 0.8) / float(np.abs(samples).max()))
