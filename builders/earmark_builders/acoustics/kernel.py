"""The image sum.

Each image is added, with linear weights, to the two nearest cells of an oversampled grid. The grid
covers one spherical shell at a time, so that it stays in the CPU's cache, and is filtered down to
twice the output rate as each shell ends. The long windowed sinc is then applied once to the whole
response, not once an image. Lengths are in grid cells throughout.

A cell is one float for a flat omnidirectional response, or `LANES` floats: four channels (pressure,
then the lattice's axes u, v, w) of eight bands.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics.filters import PREFILTER_SAMPLES, SINC_HALF_WIDTH
from earmark_builders.acoustics.lattice import BATCH, Floats, Lattice
from earmark_builders.acoustics.room import JITTER_RAMP
from earmark_builders.acoustics.simd import (
    add_to,
    clip,
    compiled,
    interleave,
    load,
    splat,
    sqrt,
    store,
    store_whole,
    total,
)

BAND_LANES = 8
LANES = 4 * BAND_LANES
FLAT_OVERSAMPLING = 16
BANDED_OVERSAMPLING = 8
FLAT_SHELL_SAMPLES = 4096
BANDED_SHELL_SAMPLES = 256
RUN = 1024  # images whose delays are computed before they are scattered
LAG = 4 * BATCH
NOISE_PERIOD = 4096
ZERO = np.float32(0)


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
def _arrivals(squares: Any, w: np.float32, noise: Any, start: np.float32, limit: np.float32) -> Any:
    """Return the distance of `BATCH` images, and that distance with jitter."""
    distance = sqrt(squares + splat(w * w, BATCH))
    reach = splat(np.float32(JITTER_RAMP), BATCH) * (distance - splat(start, BATCH))
    return distance, distance + noise * clip(reach, splat(ZERO, BATCH), splat(limit, BATCH))


@compiled
def _noise_at(plane: int, column: int) -> int:
    return (column + (plane * 2654435761 >> 12)) % NOISE_PERIOD


@compiled
def _add_flat_shell(
    grid: Floats, origin: np.float32, lattice: Lattice, spans: NDArray[np.int64], jitter: Jitter
) -> None:
    cells = np.empty(RUN, np.int32)
    weights = _aligned_zeros(2 * RUN)
    squares, gains, (noise, start, limit) = lattice.column_square, lattice.column_gain, jitter
    for plane, w in enumerate(lattice.plane_w):
        plane_gain = splat(lattice.plane_gain[plane, 0], BATCH)
        for first in range(spans[0, plane], spans[1, plane], RUN):
            count, drawn = min(RUN, spans[1, plane] - first), _noise_at(plane, first)
            scattered = 0
            for k in range(0, count, BATCH):
                square, shift = load(squares, first + k, BATCH), load(noise, drawn + k, BATCH)
                distance, moved = _arrivals(square, w, shift, start, limit)
                amplitude = plane_gain * load(gains, first + k, BATCH) / distance
                late = amplitude * store_whole(cells, k, moved - splat(origin, BATCH))
                store(weights, 2 * k, interleave(amplitude - late, late))
                # Scattering an earlier batch keeps the memory ports busy while this one divides.
                if k >= LAG:
                    for i in range(BATCH):
                        j = scattered + i
                        add_to(grid, cells[np.uint64(j)], load(weights, 2 * j, 2))
                    scattered += BATCH
            for j in range(scattered, count):
                add_to(grid, cells[np.uint64(j)], load(weights, 2 * j, 2))


@compiled
def _add_banded_shell(
    grid: Floats, origin: np.float32, lattice: Lattice, spans: NDArray[np.int64], jitter: Jitter
) -> None:
    cells = np.empty(RUN, np.int32)
    weights = np.empty((5, RUN + BATCH), np.float32)
    row = weights.shape[1]
    squares, us, vs = lattice.column_square, lattice.column_u, lattice.column_v
    gains, (noise, start, limit) = lattice.column_gain, jitter
    for plane, w in enumerate(lattice.plane_w):
        plane_gain = load(lattice.plane_gain, plane * BAND_LANES, BAND_LANES)
        for first in range(spans[0, plane], spans[1, plane], RUN):
            count, drawn = min(RUN, spans[1, plane] - first), _noise_at(plane, first)
            for k in range(0, count, BATCH):
                square, shift = load(squares, first + k, BATCH), load(noise, drawn + k, BATCH)
                distance, moved = _arrivals(square, w, shift, start, limit)
                spreading = splat(np.float32(1), BATCH) / distance
                late = spreading * store_whole(cells, k, moved - splat(origin, BATCH))
                store(weights, k, spreading - late)
                store(weights, row + k, late)
                store(weights, 2 * row + k, spreading * load(us, first + k, BATCH))
                store(weights, 3 * row + k, spreading * load(vs, first + k, BATCH))
                store(weights, 4 * row + k, spreading * splat(w, BATCH))
            for k in range(count):
                gain = plane_gain * load(gains, (first + k) * BAND_LANES, BAND_LANES)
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
        partial = splat(ZERO, 8)
        for tap in range(0, PREFILTER_SAMPLES * FLAT_OVERSAMPLING, 8):
            partial = partial + load(taps, tap, 8) * load(grid, cell + tap, 8)
        halves[half % 2, at + half // 2] += total(partial)


@compiled
def _prefilter_banded(grid: Floats, taps: Floats, halves: Floats, at: int, count: int) -> None:
    for half in range(2 * count):
        cell = half * (BANDED_OVERSAMPLING // 2)
        partial = splat(ZERO, LANES)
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
    grid = _aligned_zeros(
        (min(shell, n_samples) + 2 * margin + PREFILTER_SAMPLES) * oversampling * lanes
    )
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
