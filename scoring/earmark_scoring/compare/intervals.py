"""Intervals and tests for ratios of sums whose items come in clusters.

The resamples are the jackknife's: each leaves out one cluster, the same for every system. The
variance is CR3 (MacKinnon and White 1985), with the degrees of freedom of Bell and McCaffrey
(2002), which fall when a few clusters hold most of the items.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

Floats = NDArray[np.float64]
ALPHA = 0.05
MIN_CLUSTERS = 5
TOO_FEW, NO_SPREAD = "too few clusters", "no spread"


@dataclass(frozen=True)
class Term:
    """A weighted ratio of sums. The arrays have a place for each cluster of the release."""

    numerators: Floats
    denominators: Floats
    weight: float = 1.0
    limits: tuple[float, float] = (-math.inf, math.inf)
    """The values that the ratio can take."""

    def times(self, factor: float) -> "Term":
        """Return the same ratio with another weight."""
        return replace(self, weight=self.weight * factor)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval, or with the reason why it has none."""

    value: float
    clusters: int
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """Two-sided, for a true value of zero. Only a difference has one."""
    no_interval_because: str | None = None


def estimate(terms: Sequence[Term]) -> Estimate:
    """Estimate a sum of terms. It is a difference if a weight is negative.

    Ten clusters without one success still leave room for 31 %, as Clopper and Pearson's rule does:

    >>> none = estimate([Term(np.zeros(10), np.full(10, 50.0), limits=(0, 1))])
    >>> none.low, round(none.high, 2)
    (0.0, 0.31)
    """
    values = [term.weight * term.numerators.sum() / term.denominators.sum() for term in terms]
    value = math.fsum(values)
    clusters = min(int(np.count_nonzero(term.denominators)) for term in terms)
    freedom = min(map(_freedom, terms)) if clusters >= MIN_CLUSTERS else 0
    if not freedom:
        return Estimate(value, clusters, no_interval_because=TOO_FEW)
    error = float(np.linalg.norm(sum(map(_shifts, terms))))
    ends = [sorted(term.weight * limit for limit in term.limits) for term in terms]
    least, most = (sum(side) for side in zip(*ends, strict=True))
    is_difference = any(term.weight < 0 for term in terms)
    rounding = 1e-12 * sum(map(abs, values))

    if error <= rounding:
        # All clusters agree, so all that is known is how rare another kind of cluster must be.
        value = value if abs(value) > rounding else 0.0
        p = (2.0**-freedom if value else 1.0) if is_difference else None  # the sign test
        if math.isinf(most - least):
            return Estimate(value, clusters, p=p, no_interval_because=NO_SPREAD)
        unseen = 1 - (ALPHA / 2) ** (1 / (freedom + 1))
        low, high = (value + unseen * (end - value) for end in (least, most))
        return Estimate(value, clusters, low, high, p)

    margin = error * float(special.stdtrit(freedom, 1 - ALPHA / 2))
    if is_difference:
        p = 2 * float(special.stdtr(freedom, -abs(value) / error))
        return Estimate(value, clusters, max(value - margin, least), min(value + margin, most), p)
    return Estimate(value, clusters, *_around(value, margin, least, most))


def _shifts(term: Term) -> Floats:
    """Return how far the term moves when each cluster is left out."""
    total = term.denominators.sum()
    residuals = term.numerators - term.denominators * (term.numerators.sum() / total)
    return np.asarray(term.weight * residuals / (term.denominators - total))


def _freedom(term: Term) -> float:
    """Return the degrees of freedom: one less than the number of clusters, if they are equal."""
    shares = term.denominators / term.denominators.sum()
    if shares.max() > 0.999:  # in effect one cluster, and the sums below would cancel
        return 0.0
    loads = shares**2 / (1 - shares)
    return float(1 / (shares @ shares + loads.sum() ** 2 - loads @ loads))


def _around(value: float, margin: float, least: float, most: float) -> tuple[float, float]:
    """Lay the margin off on the logit or log scale, since errors are skewed near a limit."""
    if least != 0 or not 0 < value < most:
        return value - margin, value + margin
    if math.isinf(most):
        factor = math.exp(min(margin / value, 100))  # beyond that it could overflow
        return value / factor, value * factor
    share = value / most
    step = margin / most / (share * (1 - share))
    low, high = most * special.expit(special.logit(share) + np.array([-step, step]))
    return float(low), float(high)


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct the p-values of one family of tests (Holm 1979).

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in corrected]
