"""IAS and the three differences derived from it, in percentage points."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .cases import LEVELS, Action
from .verifiers import Result

PAPER_ACTIONS = (Action.LISTEN, Action.TAKE_TURN, Action.YIELD, Action.READBACK)
DIFFERENCES = {
    "entailment_gap": ("L1", "L2"),
    "redundancy_gain": ("L3", "L2"),
    "role_tax": ("L3", "L1"),
}
RESAMPLES = 10_000
Z_95 = 1.959963984540054

Interval = tuple[float, float]


@dataclass(frozen=True)
class Rate:
    """Passes among the cases that were scored. The others are counted, never guessed."""

    cases: int
    scored: int
    passed: int
    percent: float | None
    ci95: Interval | None


@dataclass(frozen=True)
class Difference:
    pairs: int
    points: float | None
    ci95: Interval | None


@dataclass(frozen=True)
class Adherence:
    """Nothing is pooled over levels: a pass means something else at L4a."""

    by_level: dict[str, Rate]
    by_role: dict[str, dict[str, Rate]]
    by_action: dict[str, dict[str, Rate]]
    derived: dict[str, Difference]


def rate(outcomes: Sequence[bool | None]) -> Rate:
    """A percentage with Wilson's score interval; None is a case without an outcome."""
    passed = outcomes.count(True)
    scored = passed + outcomes.count(False)
    if not scored:
        return Rate(len(outcomes), 0, 0, None, None)
    centre = (passed + Z_95**2 / 2) / (scored + Z_95**2)
    half = Z_95 * math.sqrt(passed * (scored - passed) / scored + Z_95**2 / 4) / (scored + Z_95**2)
    interval = max(0.0, 100 * (centre - half)), min(100.0, 100 * (centre + half))
    return Rate(len(outcomes), scored, passed, 100 * passed / scored, interval)


def difference(results: Sequence[Result], level: str, baseline: str, seed: int) -> Difference:
    """IAS(level) - IAS(baseline) over the interactions scored at both, with a paired bootstrap."""
    ours, theirs = (
        {r.case.interaction: r.verdict.passed for r in results if r.verdict and r.case.level == at}
        for at in (level, baseline)
    )
    changes = Counter(ours[key] - theirs[key] for key in ours.keys() & theirs.keys())
    pairs = changes.total()
    if not pairs:
        return Difference(0, None, None)
    points = 100 * (changes[1] - changes[-1]) / pairs
    if pairs == 1:
        return Difference(1, points, None)
    # A pair changes by -1, 0 or 1, so resampling interactions is drawing these three counts.
    # RandomState, unlike Generator, keeps its stream across numpy's versions.
    shares = [changes[change] / pairs for change in (-1, 0, 1)]
    draws = np.random.RandomState(seed).multinomial(pairs, shares, RESAMPLES)
    low, high = np.percentile(100 * (draws[:, 2] - draws[:, 0]) / pairs, [2.5, 97.5])
    return Difference(pairs, points, (float(low), float(high)))


def _by_level(results: Sequence[Result]) -> dict[str, Rate]:
    groups = {level: [r for r in results if r.case.level == level] for level in LEVELS}
    return {
        level: rate([r.verdict.passed if r.verdict else None for r in group])
        for level, group in groups.items()
        if group
    }


def adherence(results: Sequence[Result], actions: Sequence[Action], seed: int) -> Adherence:
    """Return the instruction adherence score (IAS) over the cases with these actions."""
    chosen = [result for result in results if result.case.action in actions]
    return Adherence(
        by_level=_by_level(chosen),
        by_role={
            role: _by_level([r for r in chosen if r.case.role_id == role])
            for role in sorted({r.case.role_id for r in chosen})
        },
        by_action={
            action.value: levels
            for action in actions
            if (levels := _by_level([r for r in chosen if r.case.action is action]))
        },
        derived={name: difference(chosen, a, b, seed) for name, (a, b) in DIFFERENCES.items()},
    )
