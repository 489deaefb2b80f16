"""Measurements on first-order Ambisonics: (samples, 4) arrays in ACN order with SN3D gains.

A direction is a unit vector (front, left, up).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FRAME_S = 0.032
BAND_HZ = (300, 6000)
MIN_DIRECTNESS = 0.9
RANGE_DB = 50
CONE_DEG = 15.0
_XYZ = [3, 1, 2]
_UPSAMPLING = 8
_FIRST_PEAK = 0.25  # of the largest; a sinc's side lobes reach 0.22
_MAIN_LOBE = 2.0  # times a side lobe, at least


def angles_deg(direction: Array) -> tuple[float, float]:
    """Return azimuth, positive to the left, and elevation.

    >>> angles_deg(np.array([0.0, 1.0, 0.0]))
    (90.0, 0.0)
    """
    front, left, up = direction.tolist()
    azimuth, elevation = math.atan2(left, front), math.atan2(up, math.hypot(front, left))
    return math.degrees(azimuth), math.degrees(elevation)


def plane_waves(samples: Array, rate_hz: int) -> Array:
    """Return the direction of each time-frequency cell that one plane wave fills, as (cells, 3).

    That is where the active intensity Re(W* [X, Y, Z]) is nearly as large as the energy
    (|W|² + |X|² + |Y|² + |Z|²) / 2.
    """
    size = round(FRAME_S * rate_hz)
    frames = samples[: len(samples) // size * size].T.reshape(4, -1, size)
    low, high = (round(edge_hz * FRAME_S) for edge_hz in BAND_HZ)
    cells = np.fft.rfft(frames * np.hanning(size))[:, :, low:high].reshape(4, -1)
    intensity = (cells[0].conj() * cells[_XYZ]).real
    energy = (cells.real**2 + cells.imag**2).sum(axis=0) / 2
    strength = np.sqrt((intensity**2).sum(axis=0))
    audible = energy > energy.max(initial=0) * 10 ** (-RANGE_DB / 10)
    keep = audible & (strength > MIN_DIRECTNESS * energy)
    return np.asarray((intensity[:, keep] / strength[keep]).T)


def support(waves: Array, directions: Array) -> NDArray[np.int64]:
    """Count the plane waves within `CONE_DEG` of each direction."""
    return np.asarray((waves @ directions.T > math.cos(math.radians(CONE_DEG))).sum(axis=0))


@dataclass(frozen=True)
class Arrival:
    sample: float
    vector: Array
    """[X, Y, Z] / W: the direction, of length one in SN3D."""


def first_arrival(response: Array) -> Arrival | None:
    """Measure the first peak of an impulse response, between samples; None if W is silent."""
    size = 2 * len(response)
    fine = np.fft.irfft(np.fft.rfft(response.T, size), size * _UPSAMPLING)[
        :, : size * _UPSAMPLING // 2
    ]
    level = np.abs(fine[0])
    if not level.any():
        return None
    at = int(np.argmax(level >= _FIRST_PEAK * level.max()))
    at += int(np.argmax(np.diff(level[at:], append=0) < 0))
    # The ringing of later arrivals can lift a side lobe that high; its main lobe then dwarfs it.
    while level[at : at + 2 * _UPSAMPLING].max() > _MAIN_LOBE * level[at]:
        at += int(level[at : at + 2 * _UPSAMPLING].argmax())
    return Arrival(at / _UPSAMPLING, fine[_XYZ, at] / fine[0, at])


@dataclass(frozen=True)
class CrossRelation:
    """Both are in dB over what rounding to whole steps explains."""

    mismatch_db: float
    signal_db: float


def cross_relation(
    first: Array, first_response: Array, second: Array, second_response: Array
) -> CrossRelation:
    """Test whether two signals are one unknown source through two known responses.

    If so, first * second_response = second * first_response (Xu et al.'s cross-relation). All four
    are equally long, in PCM steps, and start at the emission. Over that length the relation is
    exact, however long the true responses go on, so rounding is the only error.
    """
    length = len(first)
    signals = np.stack([first, second_response, second, first_response])
    spectra = np.fft.rfft(signals, 2 * length)
    one, other = np.fft.irfft(spectra[::2] * spectra[1::2])[:, :length]
    # Each factor's rounding, of variance 1/12, passes through the other factor.
    noise = float(np.cumsum(signals**2 + 1 / 12, axis=1).sum()) / 12

    def over_noise_db(values: Array) -> float:
        return 10 * math.log10(float(values @ values) / noise + 1e-12)

    return CrossRelation(over_noise_db(one - other), max(over_noise_db(one), over_noise_db(other)))
