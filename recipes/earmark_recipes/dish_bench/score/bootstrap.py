"""Percentile intervals for ratios of sums, by drawing whole scenes."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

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
