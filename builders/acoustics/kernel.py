"""The image sum.

Each image is added, with linear weights, to the two nearest cells of an oversampled grid. The grid
covers one spherical shell at a time, so that it stays in the CPU's cache, and is filtered down to
twice the output rate as each shell ends. The long windowed sinc is then applied once to the whole
response, not once an image. Lengths are in grid cells throughout.

A cell is one float for a flat omnidirectional response, or `LANES` floats: four channels (pressure,
then the lattice's axes u, v, w) of eight bands.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from builders.acoustics.filters import PREFILTER_SAMPLES, SINC_HALF_WIDTH
from builders.acoustics.lattice import Floats, Lattice
from builders.acoustics.room import JITTER_RAMP
from builders.acoustics.simd import add_to, compiled, load, splat, store, total

BAND_LANES = 8
LANES = 4 * BAND_LANES
FLAT_OVERSAMPLING = 16
BANDED_OVERSAMPLING = 8
FLAT_SHELL_SAMPLES = 4096
BANDED_SHELL_SAMPLES = 256
RUN = 1024  # images whose delays are computed before they are scattered
NOISE_PERIOD = 4096


class Jitter(NamedTuple):
    noise: Floats
    """`NOISE_PERIOD + RUN` values within ±1, which repeat with that period."""
    start: np.float32
    limit: np.float32


@compiled
def _aligned_zeros(size: int) -> Floats:
    """A vector that straddles two cache lines costs twice as much."""
    spare = np.zeros(size + 16, np.float32)
    first = (-np.int64(spare.ctypes.data) % 64) // 4
    return spare[first : first + size]


@compiled
def _jittered(distance: np.float32, noise: np.float32, jitter: Jitter) -> np.float32:
    reach = np.float32(JITTER_RAMP) * (distance - jitter.start)
    reach = reach if reach > 0 else np.float32(0)
    return distance + noise * (reach if reach < jitter.limit else jitter.limit)


@compiled
def _noise_at(plane: int, column: int) -> int:
    return (column + (plane * 2654435761 >> 12)) % NOISE_PERIOD


@compiled
def _scatter_pairs(grid: Floats, cells: NDArray[np.int32], weights: Floats, count: int) -> None:
    for first in range(0, count - 3, 4):  # the compiler would not unroll this
        for k in range(first, first + 4):
            add_to(grid, cells[np.uint64(k)], load(weights, 2 * k, 2))
    for k in range(count - count % 4, count):
        add_to(grid, cells[k], load(weights, 2 * k, 2))


@compiled
def _add_flat_shell(
    grid: Floats, origin: np.float32, lattice: Lattice, spans: NDArray[np.int64], jitter: Jitter
) -> None:
    cells = np.empty(RUN, np.int32)
    weights = np.empty(2 * RUN, np.float32)
    squares, gains, noise = lattice.column_square, lattice.column_gain.ravel(), jitter.noise
    for plane, w in enumerate(lattice.plane_w):
        plane_gain = lattice.plane_gain[plane, 0]
        for first in range(spans[0, plane], spans[1, plane], RUN):
            count = np.uint64(min(RUN, spans[1, plane] - first))
            # Unsigned indices need no test for wrapping, so this loop is vectorised.
            column, drawn = np.uint64(first), np.uint64(_noise_at(plane, first))
            for k in range(count):
                distance = np.sqrt(squares[column + k] + w * w)
                position = _jittered(distance, noise[drawn + k], jitter) - origin
                cells[k] = np.int32(position)
                amplitude = plane_gain * gains[column + k] / distance
                late = amplitude * (position - np.float32(np.int32(position)))
                weights[k + k] = amplitude - late
                weights[k + k + np.uint64(1)] = late
            _scatter_pairs(grid, cells, weights, np.int64(count))


@compiled
def _add_banded_shell(
    grid: Floats, origin: np.float32, lattice: Lattice, spans: NDArray[np.int64], jitter: Jitter
) -> None:
    cells = np.empty(RUN, np.int32)
    weights = np.empty((5, RUN), np.float32)
    squares, us, vs = lattice.column_square, lattice.column_u, lattice.column_v
    gains, noise = lattice.column_gain, jitter.noise
    for plane, w in enumerate(lattice.plane_w):
        plane_gain = load(lattice.plane_gain, plane * BAND_LANES, BAND_LANES)
        for first in range(spans[0, plane], spans[1, plane], RUN):
            count = np.uint64(min(RUN, spans[1, plane] - first))
            column, drawn = np.uint64(first), np.uint64(_noise_at(plane, first))
            for k in range(count):
                distance = np.sqrt(squares[column + k] + w * w)
                position = _jittered(distance, noise[drawn + k], jitter) - origin
                cells[k] = np.int32(position)
                spreading = np.float32(1) / distance
                late = spreading * (position - np.float32(np.int32(position)))
                weights[0, k] = spreading - late
                weights[1, k] = late
                weights[2, k] = spreading * us[column + k]
                weights[3, k] = spreading * vs[column + k]
                weights[4, k] = spreading * w
            for k in range(count):
                gain = plane_gain * load(gains, np.int64(column + k) * BAND_LANES, BAND_LANES)
                along_u = splat(weights[2, k], BAND_LANES)
                along_v = splat(weights[3, k], BAND_LANES)
                along_w = splat(weights[4, k], BAND_LANES)
                cell = np.int64(cells[k]) * LANES
                for side in range(2):
                    pressure = gain * splat(weights[side, k], BAND_LANES)
                    at = cell + side * LANES
                    add_to(grid, at, pressure)
                    add_to(grid, at + BAND_LANES, pressure * along_u)
                    add_to(grid, at + 2 * BAND_LANES, pressure * along_v)
                    add_to(grid, at + 3 * BAND_LANES, pressure * along_w)


@compiled
def _prefilter_flat(grid: Floats, taps: Floats, halves: Floats, at: int, count: int) -> None:
    for half in range(2 * count):
        cell = half * (FLAT_OVERSAMPLING // 2)
        partial = splat(np.float32(0), 8)
        for tap in range(0, PREFILTER_SAMPLES * FLAT_OVERSAMPLING, 8):
            partial = partial + load(taps, tap, 8) * load(grid, cell + tap, 8)
        halves[half % 2, at + half // 2] += total(partial)


@compiled
def _prefilter_banded(grid: Floats, taps: Floats, halves: Floats, at: int, count: int) -> None:
    for half in range(2 * count):
        cell = half * (BANDED_OVERSAMPLING // 2)
        partial = splat(np.float32(0), LANES)
        for tap in range(1, PREFILTER_SAMPLES * BANDED_OVERSAMPLING):
            partial = partial + splat(taps[tap], LANES) * load(grid, (cell + tap) * LANES, LANES)
        add_to(halves, half % 2 * halves.shape[1] + (at + half // 2) * LANES, partial)


@compiled
def _halve(between: Floats, on: Floats, taps: Floats, first: int, size: int, lanes: int) -> Floats:
    """Apply the sinc, in place. `between[n]` lies half a sample before `on[n]`."""
    for at in range(first, first + size, LANES):
        value = load(on, at, LANES)
        for tap in range(SINC_HALF_WIDTH):
            before = load(between, at - tap * lanes, LANES)
            after = load(between, at + (tap + 1) * lanes, LANES)
            value = value + splat(taps[tap], LANES) * (before + after)
        store(on, at, value)
    return on[first : first + size]


@compiled
def sum_images(
    lattice: Lattice, jitter: Jitter, n_samples: int, prefilter: Floats, half_band: Floats
) -> Floats:
    """Return `n_samples` cells of the response, one after the other."""
    flat = lattice.plane_gain.shape[1] == 1
    lanes = 1 if flat else LANES
    oversampling = FLAT_OVERSAMPLING if flat else BANDED_OVERSAMPLING
    shell = FLAT_SHELL_SAMPLES if flat else BANDED_SHELL_SAMPLES
    # Samples on each side of a shell: for jitter, rounding, and the prefilter's whole length.
    margin = int(jitter.limit / oversampling) + 2 + PREFILTER_SAMPLES
    lead = margin + SINC_HALF_WIDTH
    grid = _aligned_zeros((min(shell, n_samples) + 2 * margin + PREFILTER_SAMPLES) * oversampling * lanes)
    halves = _aligned_zeros(2 * (n_samples + 2 * lead + LANES) * lanes).reshape(2, -1)
    spans = np.zeros((2, len(lattice.plane_w)), np.int64)

    for start in range(0, n_samples, shell):
        stop = min(start + shell, n_samples)
        radius = float(stop * oversampling)
        for plane, w in enumerate(lattice.plane_w):
            limit = np.float32(radius * radius - float(w) * float(w))
            spans[0, plane] = spans[1, plane]
            if limit > 0:
                spans[1, plane] = np.searchsorted(lattice.column_square, limit)
        origin = np.float32((start - margin) * oversampling)
        # The prefilter's first output is centred half its length into the grid.
        at, count = lead + start - margin + (PREFILTER_SAMPLES + 1) // 2, stop - start + 2 * margin
        if flat:
            _add_flat_shell(grid, origin, lattice, spans, jitter)
            _prefilter_flat(grid, prefilter, halves, at, count)
        else:
            _add_banded_shell(grid, origin, lattice, spans, jitter)
            _prefilter_banded(grid, prefilter, halves, at, count)
        grid[: count * oversampling * lanes] = 0

    return _halve(halves[0], halves[1], half_band, lead * lanes, n_samples * lanes, lanes)
