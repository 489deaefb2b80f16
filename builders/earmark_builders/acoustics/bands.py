"""Joins one response for each octave band into one response."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics.lattice import Floats
from earmark_builders.acoustics.room import OCTAVE_BANDS_HZ, SPEED_OF_SOUND_M_S
from earmark_builders.acoustics.simd import compiled

EDGES = len(OCTAVE_BANDS_HZ) - 1
BLOCK_S = 0.25  # short enough for a block's transforms to stay in the CPU's cache
RINGING_SHARE = 10  # this part of a block, at each end, takes the filters' ringing


def mix_bands(bands: Floats, rate_hz: int, air_per_m: Sequence[float] | None) -> Floats:
    """Take each octave from its own signal: (samples, 4, 8 lanes) to (samples, 4).

    The result is the top band's signal, plus each step between two neighbours, low-passed at the
    edge between them. Loss in air depends on distance alone, so it is a gain over time.
    """
    from scipy import fft

    size = 1 << round(math.log2(BLOCK_S * rate_hz))
    ringing = size // RINGING_SHARE
    hop = size - 2 * ringing
    loss = np.array(air_per_m or [0.0] * (EDGES + 1)) * (SPEED_OF_SOUND_M_S / rate_hz / 2)
    mixed = np.zeros((len(bands) + size, 4), np.float32)
    steps = np.zeros((size, 4 * EDGES), np.float32)
    for start in range(0, len(bands), hop):
        block, at = bands[start : start + hop], start + ringing
        _split(block, np.exp(-loss * start), np.exp(-loss), steps[ringing:], mixed[at:])
        steps[ringing + len(block) :] = 0
        spectrum = _weigh(fft.rfft(steps, axis=0), _low_passes(size, rate_hz))
        mixed[start : start + size] += fft.irfft(spectrum, axis=0)
    return mixed[ringing : ringing + len(bands)]


@compiled
def _split(
    block: Floats, gain: NDArray[np.float64], decay: NDArray[np.float64], steps: Floats, top: Floats
) -> None:
    air = np.empty(EDGES + 1, np.float32)
    for n in range(len(block)):
        for band in range(EDGES + 1):
            air[band] = gain[band]
            gain[band] *= decay[band]
        for channel in range(4):
            lower = block[n, channel, 0] * air[0]
            for edge in range(EDGES):
                upper = block[n, channel, edge + 1] * air[edge + 1]
                steps[n, channel * EDGES + edge] = lower - upper
                lower = upper
            top[n, channel] += lower


@compiled
def _weigh(spectra: NDArray[np.complex64], low_passes: Floats) -> NDArray[np.complex64]:
    summed = np.empty((len(spectra), 4), np.complex64)
    for k in range(len(spectra)):
        for channel in range(4):
            real = imaginary = np.float32(0)
            for edge in range(EDGES):
                value = spectra[k, channel * EDGES + edge]
                real += value.real * low_passes[k, edge]
                imaginary += value.imag * low_passes[k, edge]
            summed[k, channel] = complex(real, imaginary)
    return summed


@cache
def _low_passes(size: int, rate_hz: int) -> Floats:
    """Return (bins, edges) of the zero-phase crossovers of Antoni (JASA 127, 2010)."""
    frequency_hz = np.arange(size // 2 + 1)[:, None] * (rate_hz / size)
    centres_hz = np.array(OCTAVE_BANDS_HZ[1:])
    half_width_hz = centres_hz * (math.sqrt(2) - 1) / 2
    across = np.clip((frequency_hz - centres_hz / math.sqrt(2)) / half_width_hz, -1, 1)
    return np.asarray(np.cos(np.pi / 4 * (across + 1)) ** 2, dtype=np.float32)
