"""The rules that decide whether a response is scored."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

MIN_FALL_DB = 45.0
START_WINDOW_S = 0.02
END_SHARE = 10  # the end is the last tenth


def invalid_reason(
    pcm: NDArray[np.int16], rate_hz: int, descriptors: Mapping[str, float]
) -> str | None:
    if not pcm.any():
        return "the response is silent"
    if broken := [name for name, value in descriptors.items() if not math.isfinite(value)]:
        return f"not finite: {', '.join(broken)}"
    fall_db = envelope_fall_db(pcm, rate_hz)
    if fall_db < MIN_FALL_DB:
        return (
            f"its energy envelope falls by only {fall_db:.1f} dB; {MIN_FALL_DB:.0f} dB are needed"
        )
    return None


def envelope_fall_db(pcm: NDArray[np.int16], rate_hz: int) -> float:
    """Compare the mean energy just after the peak with that at the end.

    The Schroeder curve cannot tell a decay from noise: it falls for any signal that ends. Trailing
    zeros are left out, so that padding cannot hide a noise floor.
    """
    energy = np.trim_zeros(pcm, "b").astype(np.float64) ** 2
    energy = energy[energy.argmax() :]
    start = energy[: max(round(START_WINDOW_S * rate_hz), 1)]
    end = energy[-max(len(energy) // END_SHARE, 1) :]
    return 10 * math.log10(start.mean() / end.mean())
