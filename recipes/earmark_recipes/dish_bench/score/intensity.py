"""Directions from first-order Ambisonics, by the active intensity of each time-frequency bin.

For one plane wave, Re(conj(W) * (X, Y, Z)) points at the source. Speech is sparse, so most bins
hold one talker; where a bin's power has just risen, it holds the direct sound and not the echoes.
Those bins vote, and the densest clusters of votes are the sources.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .bootstrap import Floats
from .geometry import Point, direction_deg

RATE_HZ = 16_000
FRAME_SAMPLES = 128
"""Short, since the floor's echo follows within milliseconds and pulls every elevation down."""
HOP_SAMPLES = 32
BAND_HZ = (300, 6000)
PAST_FRAMES = 16
"""An onset is measured against the loudest of this many frames before it."""
FLOOR_DB = -60
VOTES = 500
KERNEL_DEG = 6
SEPARATION_DEG = 18
_FRONT_LEFT_UP = [3, 1, 2]  # of the ACN channels W, Y, Z, X


def locate(samples: Floats, count: int) -> list[Point]:
    """Return up to `count` directions in degrees, likeliest first. Silence has none."""
    votes = _votes(samples)
    found: list[Point] = []
    affinity = _kernel(votes @ votes.T)
    open_votes = np.ones(len(votes))
    while len(found) < count and open_votes.any():
        centre = votes[np.argmax(affinity @ open_votes * open_votes)]
        for _ in range(3):  # mean shift
            centre = (_kernel(votes @ centre) * open_votes) @ votes
            centre /= np.linalg.norm(centre)
        found.append(direction_deg(*centre))
        open_votes *= votes @ centre < math.cos(math.radians(SEPARATION_DEG))
    return found


def _kernel(cosines: Floats) -> Floats:
    return np.exp((cosines - 1) / math.radians(KERNEL_DEG) ** 2)


def _votes(samples: Floats) -> Floats:
    """Return the unit intensity vectors of the bins with the sharpest onsets."""
    padded = np.pad(samples.T, ((0, 0), (FRAME_SAMPLES + PAST_FRAMES * HOP_SAMPLES, 0)))
    frames = sliding_window_view(padded, FRAME_SAMPLES, axis=1)[:, ::HOP_SAMPLES]
    window = np.hanning(FRAME_SAMPLES)
    low, high = (hz * FRAME_SAMPLES // RATE_HZ for hz in BAND_HZ)
    spectra = np.fft.rfft(frames * window)[..., low : high + 1]
    # All four channels: an echo can cancel in W alone, and its end would look like an onset.
    power = (spectra.real**2 + spectra.imag**2).sum(axis=0)
    if not power.any():
        return np.empty((0, 3))
    past = np.full_like(power[PAST_FRAMES:], power.max() * 10 ** (FLOOR_DB / 10))
    for lag in range(1, PAST_FRAMES + 1):
        np.maximum(past, power[PAST_FRAMES - lag : -lag], out=past)
    rise = (power[PAST_FRAMES:] / past).ravel()
    onsets = np.flatnonzero(rise > 1)
    chosen = onsets[np.argsort(-rise[onsets], kind="stable")[:VOTES]]
    bins = spectra[:, PAST_FRAMES:].reshape(4, -1)[:, chosen]
    intensity = (bins[0].conj() * bins[_FRONT_LEFT_UP]).real.T
    lengths = np.linalg.norm(intensity, axis=1)
    votes: Floats = intensity[lengths > 0] / lengths[lengths > 0, None]
    return votes
