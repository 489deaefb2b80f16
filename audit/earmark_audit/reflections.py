"""Whether a response's early part is that of a given shoebox, without the builder's engine."""

import itertools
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


def early_mismatch_db(samples: NDArray[np.float64], rate_hz: int, room: Geometry) -> float:
    """Return the error of the worst 2 ms, up to the first reflection from the farthest wall.

    The error is what remains after the best common gain, relative to that window's own energy, so
    a faint reflection counts as much as the direct sound.
    """
    horizon_m = _farthest_first_reflection_m(room) + _BEYOND_LAST_WALL_M
    length = min(len(samples), math.ceil(horizon_m / SPEED_OF_SOUND_M_S * rate_hz))
    expected, heard = _early_response(room, rate_hz, length), samples[:length]
    if expected is None or (gain := heard @ expected) <= 0:
        return math.inf
    expected *= gain / (expected @ expected)
    starts = np.arange(0, length, max(round(_WINDOW_S * rate_hz), 1))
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


def _early_response(room: Geometry, rate_hz: int, length: int) -> NDArray[np.float64] | None:
    """Allen and Berkley's sum (JASA 65, 1979), with a windowed sinc and the stated high-pass."""
    span = length + _SINC_HALF_WIDTH
    radius_m = span / rate_hz * SPEED_OF_SOUND_M_S
    repeats = [math.ceil(radius_m / (2 * side)) + 1 for side in room.size_m]
    images = math.prod(4 * count + 2 for count in repeats)
    if images > MAX_IMAGES or not 2 * HIGH_PASS_HZ < rate_hz <= MAX_RATE_HZ:
        return None
    offsets, bounces = [], []
    for axis, count in enumerate(repeats):
        mirrored, n = np.array(list(itertools.product((0, 1), range(-count, count + 1)))).T
        image = (1 - 2 * mirrored) * room.source_m[axis] + 2 * n * room.size_m[axis]
        offsets.append(image - room.receiver_m[axis])
        bounces.append(abs(n - mirrored) + abs(n))
    x, y, z = np.ix_(*offsets)
    distance_m = np.sqrt(x**2 + y**2 + z**2)
    near = distance_m < radius_m
    reflections = np.sum(np.broadcast_arrays(*np.ix_(*bounces)), axis=0)[near]
    amplitude = (1 - room.absorption) ** (reflections / 2) / distance_m[near]

    fraction, cell = np.modf(distance_m[near] / SPEED_OF_SOUND_M_S * rate_hz * _PHASES)
    cells = span * _PHASES + 2
    pulses = np.bincount(cell.astype(int), amplitude * (1 - fraction), cells)
    pulses += np.bincount(cell.astype(int) + 1, amplitude * fraction, cells)
    taps = np.arange(-_SINC_HALF_WIDTH * _PHASES, _SINC_HALF_WIDTH * _PHASES + 1) / _PHASES
    windows = sliding_window_view(np.pad(pulses, (len(taps) // 2, 0)), len(taps))[::_PHASES]
    band_limited = np.einsum("ij,j->i", windows[:length], np.sinc(taps) * np.hanning(len(taps)))
    return _high_passed(band_limited, rate_hz)


def _high_passed(samples: NDArray[np.float64], rate_hz: int) -> NDArray[np.float64]:
    """A second-order Butterworth by the bilinear transform, from its frequency response."""
    size = 1 << (len(samples) + round(_RINGING_S * rate_hz)).bit_length()
    s = 1j * np.tan(np.pi * np.fft.rfftfreq(size)) / math.tan(math.pi * HIGH_PASS_HZ / rate_hz)
    spectrum = np.fft.rfft(samples, size) * s**2 / (s**2 + math.sqrt(2) * s + 1)
    return np.fft.irfft(spectrum, size)[: len(samples)]
