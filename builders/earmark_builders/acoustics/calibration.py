"""Finds the wall absorption at which a room's measured decay meets a target.

Sabine's and Eyring's formulas assume a diffuse field, which a shoebox does not have: they miss by
tens of percent, and serve only as a first guess.
"""

import math
from collections.abc import Callable

from earmark_builders.acoustics.room import SPEED_OF_SOUND_M_S, Point

MIN_ABSORPTION = 0.01
MAX_ABSORPTION = 0.95
ABSORPTION_DECIMALS = 5
AIM = 0.005  # stop at this relative error
TOLERANCE = 0.02  # and fail past this one
MAX_TRIALS = 12
_SHOEBOX_EXCESS = 1.5  # a typical ratio of a shoebox's T30 to Eyring's


def eyring_t60_s(size_m: Point, absorption: float) -> float:
    """Return Eyring's reverberation time in seconds: T = 24 ln(10) V / (-c S ln(1 - a)).

    >>> round(eyring_t60_s((6, 4, 3), 0.2), 2)
    0.48
    """
    x, y, z = size_m
    volume_per_surface_m = x * y * z / (2 * (x * y + y * z + x * z))
    return 24 * math.log(10) * volume_per_surface_m / (SPEED_OF_SOUND_M_S * _loss(absorption))


def reachable_t60_s(size_m: Point) -> tuple[float, float]:
    """Return outer bounds of the decay times that a room can have."""
    return eyring_t60_s(size_m, MAX_ABSORPTION), eyring_t60_s(size_m, MIN_ABSORPTION)


def calibrate(size_m: Point, target_s: float, measure: Callable[[float], float]) -> float | None:
    """Return an absorption for which `measure` is within `TOLERANCE` of the target, or None.

    Decay time is about inversely proportional to the loss at each reflection, so the search runs
    on the logarithms of both: by proportional steps until the target is bracketed, then by false
    position, kept away from the bracket's ends.
    """
    guess = math.log(_SHOEBOX_EXCESS * eyring_t60_s(size_m, 0.5) * _loss(0.5) / target_s)
    errors: dict[float, float] = {}
    too_long = too_short = None
    for _ in range(MAX_TRIALS):
        absorption = min(max(-math.expm1(-math.exp(guess)), MIN_ABSORPTION), MAX_ABSORPTION)
        absorption = round(absorption, ABSORPTION_DECIMALS)
        if absorption in errors:
            break
        ratio = measure(absorption) / target_s
        if not ratio > 0:
            break
        errors[absorption] = abs(ratio - 1)
        if errors[absorption] <= AIM:
            break
        at, miss = math.log(_loss(absorption)), math.log(ratio)
        if miss > 0:
            too_long = (at, miss)
        else:
            too_short = (at, miss)
        if too_long and too_short:
            share = min(max(too_long[1] / (too_long[1] - too_short[1]), 0.05), 0.95)
            guess = too_long[0] + share * (too_short[0] - too_long[0])
        else:
            guess = at + miss
    best = min(errors, key=errors.__getitem__, default=None)
    return best if best is not None and errors[best] <= TOLERANCE else None


def _loss(absorption: float) -> float:
    return -math.log1p(-absorption)
