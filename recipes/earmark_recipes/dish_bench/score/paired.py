"""What more receivers gain on the same queries.

Slices by receiver count hold different scenes: only three-robot scenes have three receivers. Here
both sides hold the same query groups, with the same weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .measures import Floats
from .metrics import Tally, rounded

CONFIDENCE = 0.95
# Few enough to stay in the cache, and for BLAS not to start threads that only wait.
_DRAWS_AT_ONCE = 2**15


def ratio_intervals(totals: Floats, weights: Floats, seed: int, resamples: int) -> Floats:
    """Return (low, high) of sum(totals) / sum(weights) for each column. A row is a scene.

    Questions of one scene share their audio, so drawing questions would make intervals too narrow.
    """
    scenes = len(totals)
    # Unlike Generator, RandomState promises the same stream in every version of numpy.
    random = np.random.RandomState(seed)
    batch = max(1, _DRAWS_AT_ONCE // scenes)
    ratios = []
    for done in range(0, resamples, batch):
        rows = min(batch, resamples - done)
        drawn = random.randint(scenes, size=(rows, scenes), dtype=np.int64)
        drawn += scenes * np.arange(rows)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(rows, scenes).astype(float)
        ratios.append((times @ totals) / (times @ weights))
    tail = (1 - CONFIDENCE) / 2
    return np.quantile(np.concatenate(ratios), [tail, 1 - tail], axis=0).T


Rows = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Comparison:
    task_id: str
    comparison: str
    metric: str
    query_groups: int
    scenes: int
    fewer: float
    more: float
    difference: float
    """`more` minus `fewer`."""
    low: float | None
    high: float | None
    """The bootstrap interval of the difference; none from a single scene."""


def compare_receivers(table: Tally, seed: int, resamples: int) -> list[Comparison]:
    """Compare Edge with Cloud, and each two receiver counts, on every metric of a task."""
    # Numbered in sorted order, so that the order of rows cannot change a draw.
    _, first, groups = np.unique(
        [grade.question.query_group_id for grade in table.grades],
        return_index=True,
        return_inverse=True,
    )
    scenes = np.unique([table.grades[row].question.scene_id for row in first], return_inverse=True)
    comparisons: list[Comparison] = []
    for name, fewer, more in _sides(table.receivers):
        before, weights = _group_means(table, groups, fewer)
        after, other_weights = _group_means(table, groups, more)
        weights *= other_weights > 0
        comparisons += _summarise(table, name, before, after, weights, scenes[1], seed, resamples)
    return comparisons


def _sides(receivers: NDArray[np.int64]) -> Iterator[tuple[str, Rows, Rows]]:
    yield "edge_to_cloud", receivers == 1, receivers > 1
    for fewer, more in combinations(np.unique(receivers), 2):
        yield f"{fewer}_to_{more}", receivers == fewer, receivers == more


def _sums(index: Indices, values: Floats, size: int) -> Floats:
    return np.stack([np.bincount(index, column, size) for column in values.T], axis=1).astype(float)


def _group_means(table: Tally, groups: Indices, rows: Rows) -> tuple[Floats, Floats]:
    """Return each group's metrics over these views, and the targets or words of one view."""
    index, size = groups[rows], int(groups.max()) + 1
    numerators = _sums(index, table.numerators[rows], size)
    denominators = _sums(index, table.denominators[rows], size)
    views = _sums(index, np.sign(table.denominators[rows]), size)
    return numerators / np.maximum(denominators, 1), denominators / np.maximum(views, 1)


def _summarise(
    table: Tally,
    name: str,
    before: Floats,
    after: Floats,
    weights: Floats,
    scenes: Indices,
    seed: int,
    resamples: int,
) -> Iterator[Comparison]:
    size = int(scenes.max()) + 1
    gains, scene_weights = (
        _sums(scenes, weights * (after - before), size),
        _sums(scenes, weights, size),
    )
    intervals = _intervals(gains, scene_weights, seed, resamples)
    for column, metric in enumerate(table.names):
        weight = weights[:, column]
        if weight.any():
            fewer, more = (np.average(side[:, column], weights=weight) for side in (before, after))
            yield Comparison(
                table.task.id,
                name,
                metric,
                int(np.count_nonzero(weight)),
                int(np.count_nonzero(scene_weights[:, column])),
                rounded(fewer),
                rounded(more),
                rounded(more - fewer),
                *intervals.get(column, (None, None)),
            )


def _intervals(
    gains: Floats, weights: Floats, seed: int, resamples: int
) -> dict[int, tuple[float, float]]:
    """Draw from the scenes that have pairs for a metric; metrics with the same ones share draws."""
    alike: dict[bytes, list[int]] = {}
    for column, weight in enumerate(weights.T):
        if np.count_nonzero(weight) > 1:
            alike.setdefault((weight > 0).tobytes(), []).append(column)
    intervals = {}
    for columns in alike.values():
        cells = np.ix_(np.flatnonzero(weights[:, columns[0]]), np.array(columns))
        bounds = ratio_intervals(gains[cells], weights[cells], seed, resamples)
        for column, (low, high) in zip(columns, bounds, strict=True):
            intervals[column] = rounded(low), rounded(high)
    return intervals
