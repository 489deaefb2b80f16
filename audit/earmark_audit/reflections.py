"""Whether a response's early part is that of a given shoebox, without the builder's engine."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SPEED_OF_SOUND_M_S = 343.0
HIGH_PASS_HZ = 50.0
MAX_IMAGES = 2_000_000
MAX_RATE_HZ = 1_000_000
_BEYOND_LAST_WALL_M = 0.5
_PHASES = 32
_SINC_HALF_WIDTH = 40
_RINGING_S = 0.06  # the high-pass falls by 115 dB in this time
_WINDOW_S = 0.002
_FLOOR = 1e-3  # windows 30 dB under the mean hold little but the sinc's skirts


@dataclass(frozen=True)
class Geometry:
    size_m: tuple[float, ...]
    source_m: tuple[float, ...]
    receiver_m: tuple[float, ...]
    absorption: float

    @property
    def delay_s(self) -> float:
        return math.dist(self.source_m, self.receiver_m) / SPEED_OF_SOUND_M_S

    @property
    def is_possible(self) -> bool:
        inside = all(
            0 < source < side < 1000 and 0 < receiver < side
            for side, source, receiver in zip(
                self.size_m, self.source_m, self.receiver_m, strict=True
            )
        )
        return inside and self.delay_s > 1e-5

    def images(self, axis: int, radius_m: float) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Return the offsets from the receiver along one axis, and each one's count of bounces.

        >>> Geometry((4, 3, 3), (1, 1, 1), (2, 2, 2), 0.1).images(0, 6)
        (array([-1., -3.,  5.]), array([0, 1, 1]))
        """
        count = math.ceil(radius_m / (2 * self.size_m[axis])) + 1
        mirrored, n = np.mgrid[:2, -count : count + 1].reshape(2, -1)
        image = (1.0 - 2 * mirrored) * self.source_m[axis] + 2 * n * self.size_m[axis]
        offsets = image - self.receiver_m[axis]
        near = abs(offsets) < radius_m
        return offsets[near], (abs(n - mirrored) + abs(n))[near]


@dataclass(frozen=True)
class EarlyFit:
    """How a response compares with a room's, up to the first reflection from the farthest wall."""

    mismatch_db: float
    """The error of the worst 2 ms, relative to that window's own energy, so that a faint
    reflection counts as much as the direct sound."""
    gain: float = 0.0
    """The amplitude that an image at 1 m would have."""
    absorption: float = math.nan
    """The absorption that fits best, to first order about the stated one."""


def fit_early(samples: NDArray[np.float64], rate_hz: int, room: Geometry) -> EarlyFit:
    """Fit a room's direct sound and early reflections to a response, by least squares."""
    horizon_m = _farthest_first_reflection_m(room) + _BEYOND_LAST_WALL_M
    length = min(len(samples), math.ceil(horizon_m / SPEED_OF_SOUND_M_S * rate_hz))
    responses, heard = _early_responses(room, rate_hz, length), samples[:length]
    if responses is None or (product := heard @ responses[0]) <= 0:
        return EarlyFit(math.inf)
    gain = float(product / (responses[0] @ responses[0]))
    # An image of order n grows by n x when the logarithm of the walls' reflection grows by x.
    level, growth = np.linalg.lstsq(responses.T, heard)[0]
    absorption = room.absorption - 2 * (1 - room.absorption) * float(growth / level)
    return EarlyFit(_worst_window_db(heard, gain * responses[0], rate_hz), gain, absorption)


def _worst_window_db(
    heard: NDArray[np.float64], expected: NDArray[np.float64], rate_hz: int
) -> float:
    starts = np.arange(0, len(heard), max(round(_WINDOW_S * rate_hz), 1))
    errors = np.add.reduceat((heard - expected) ** 2, starts)
    energies = np.add.reduceat(expected**2, starts)
    # Some of a strong arrival's error spills into the windows beside it.
    padded = np.pad(energies, 1)
    scale = energies + 0.1 * (padded[:-2] + padded[2:]) + _FLOOR * energies.mean()
    return float(10 * np.log10((errors / scale).max() + 1e-30))


def _farthest_first_reflection_m(room: Geometry) -> float:
    source, receiver = np.array(room.source_m), np.array(room.receiver_m)
    squares = (source - receiver) ** 2
    across = np.maximum(source + receiver, 2 * np.array(room.size_m) - source - receiver)
    return float(np.sqrt(squares.sum() - squares + across**2).max())


def _early_responses(room: Geometry, rate_hz: int, length: int) -> NDArray[np.float64] | None:
    """Allen and Berkley's sum (JASA 65, 1979), with a windowed sinc and the stated high-pass.

    The second row is the same sum with each image multiplied by its order.
    """
    span = length + _SINC_HALF_WIDTH
    radius_m = span / rate_hz * SPEED_OF_SOUND_M_S
    repeats = [math.ceil(radius_m / (2 * side)) + 1 for side in room.size_m]
    images = math.prod(4 * count + 2 for count in repeats)
    if images > MAX_IMAGES or not 2 * HIGH_PASS_HZ < rate_hz <= MAX_RATE_HZ:
        return None
    offsets, bounces = zip(*(room.images(axis, radius_m) for axis in range(3)), strict=True)
    x, y, z = np.ix_(*offsets)
    distance_m = np.sqrt(x**2 + y**2 + z**2)
    near = distance_m < radius_m
    reflections = np.sum(np.broadcast_arrays(*np.ix_(*bounces)), axis=0)[near]
    amplitude = (1 - room.absorption) ** (reflections / 2) / distance_m[near]

    position = distance_m[near] / SPEED_OF_SOUND_M_S * rate_hz * _PHASES
    taps = np.arange(-_SINC_HALF_WIDTH * _PHASES, _SINC_HALF_WIDTH * _PHASES + 1) / _PHASES
    sinc, responses = np.sinc(taps) * np.hanning(len(taps)), []
    for weights in (amplitude, amplitude * reflections):
        pulses = np.pad(spread(position, weights, span * _PHASES + 2), (len(taps) // 2, 0))
        windows = sliding_window_view(pulses, len(taps))[::_PHASES]
        responses.append(high_passed(np.einsum("ij,j->i", windows[:length], sinc), rate_hz))
    return np.array(responses)


def spread(
    positions: NDArray[np.float64], weights: NDArray[np.float64], cells: int
) -> NDArray[np.float64]:
    """Share each weight between the two cells of a grid that are nearest to its position.

    >>> spread(np.array([1.25]), np.array([4.0]), 4).tolist()
    [0.0, 3.0, 1.0, 0.0]
    """
    fraction, cell = positions % 1, positions.astype(int)
    grid = np.bincount(cell, weights * (1 - fraction), cells)
    return np.asarray(grid + np.bincount(cell + 1, weights * fraction, cells), np.float64)


def high_passed(samples: NDArray[np.float64], rate_hz: int) -> NDArray[np.float64]:
    """A second-order Butterworth by the bilinear transform, from its frequency response."""
    size = 1 << (len(samples) + round(_RINGING_S * rate_hz)).bit_length()
    s = 1j * np.tan(np.pi * np.fft.rfftfreq(size)) / math.tan(math.pi * HIGH_PASS_HZ / rate_hz)
    spectrum = np.fft.rfft(samples, size) * s**2 / (s**2 + math.sqrt(2) * s + 1)
    return np.fft.irfft(spectrum, size)[: len(samples)]
