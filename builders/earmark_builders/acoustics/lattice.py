"""The image sources of a shoebox, without listing them.

An image's offset and gain are separable by axis. Two axes are joined into one table of *columns*,
sorted by distance; the third gives *planes*. The images of a plane that lie in a spherical shell
are then one run of that table, which a vector loop can walk, and memory grows only with the square
of the radius.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark_builders.acoustics.simd import compiled

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
BATCH = 8  # columns that are read at once


class Lattice(NamedTuple):
    """Offsets run from the receiver to the image. Gains have one value a band.

    The last `BATCH` columns are padding, infinitely far away.
    """

    column_square: Floats
    column_u: Floats
    column_v: Floats
    column_gain: Floats
    plane_w: Floats
    plane_gain: Floats


@compiled
def _axis_images(
    side: float, source: float, receiver: float, reflection: Doubles, radius: float
) -> tuple[Doubles, Doubles]:
    """Return offsets and gains in the order 0, +1, -1, +2, ..., which no radius changes."""
    orders = int(radius / side) + 1
    offset = np.empty(2 * orders + 1)
    gain = np.ones((2 * orders + 1, reflection.shape[1]))
    offset[0] = source - receiver
    for order in range(1, orders + 1):
        odd = order % 2
        inside = side - source if odd else source
        up, down = 2 * order - 1, 2 * order
        offset[up] = order * side + inside - receiver
        offset[down] = -order * side + inside - receiver
        for band in range(gain.shape[1]):
            gain[up, band] = gain[max(up - 2, 0), band] * reflection[odd, band]
            gain[down, band] = gain[down - 2, band] * reflection[1 - odd, band]
    # Subnormal products would slow the kernel a hundredfold; these are 240 dB down.
    return offset, np.where(gain < 1e-12, 0.0, gain)


@compiled
def _sorted_pairs(u: Doubles, v: Doubles, radius: float) -> tuple[Doubles, NDArray[np.int64]]:
    """Return u² + v² below radius², ascending, and each pair's indices as (i << 32 | j).

    Squared radii in a plane are spread evenly, so a bucket sort takes linear time.
    """
    limit = radius * radius
    buckets = len(u) * len(v)
    scale = buckets / limit
    starts = np.zeros(buckets + 2, np.int64)
    for a in u:
        for b in v:
            if a * a + b * b < limit:
                starts[int((a * a + b * b) * scale) + 1] += 1
    starts = np.cumsum(starts)
    squares = np.empty(starts[-1])
    pairs = np.empty(starts[-1], np.int64)
    filled = starts.copy()
    for i, a in enumerate(u):
        for j, b in enumerate(v):
            square = a * a + b * b
            if square < limit:
                bucket = int(square * scale)
                at = filled[bucket]
                filled[bucket] += 1
                while at > starts[bucket] and squares[at - 1] > square:
                    squares[at], pairs[at] = squares[at - 1], pairs[at - 1]
                    at -= 1
                squares[at], pairs[at] = square, i << 32 | j
    return squares, pairs


@compiled
def build_lattice(
    size: Doubles, source: Doubles, receiver: Doubles, reflection: Doubles, radius: float
) -> Lattice:
    """Take lengths in one unit and in the axis order (u, v, w); `reflection` is (3, 2, bands)."""
    u, u_gain = _axis_images(size[0], source[0], receiver[0], reflection[0], radius)
    v, v_gain = _axis_images(size[1], source[1], receiver[1], reflection[1], radius)
    w, w_gain = _axis_images(size[2], source[2], receiver[2], reflection[2], radius)
    squares, pairs = _sorted_pairs(u, v, radius)
    columns = len(pairs) + BATCH
    column_square = np.full(columns, np.inf, np.float32)
    column_u, column_v = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
    column_gain = np.zeros((columns, reflection.shape[2]), np.float32)
    for column, pair in enumerate(pairs):
        i, j = pair >> 32, pair & 0xFFFFFFFF
        column_square[column], column_u[column], column_v[column] = squares[column], u[i], v[j]
        for band in range(column_gain.shape[1]):
            column_gain[column, band] = u_gain[i, band] * v_gain[j, band]
    return Lattice(
        column_square,
        column_u,
        column_v,
        column_gain,
        w.astype(np.float32),
        w_gain.astype(np.float32),
    )
