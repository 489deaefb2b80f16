"""Finds a lone arrival: one that stands out from the sound around it."""

import numpy as np

from earmark_audit.mesh.triangles import Doubles, norms
from earmark_audit.reflections import SPEED_OF_SOUND_M_S

_OWN_S, _AROUND_S = 0.00025, 0.003
_LATE_DEVIATIONS = 6


def standing_out(signal: Doubles, rate_hz: int, deviations: float) -> Doubles:
    """Return each sample's height, less so many times the level around it.

    That level leaves out the sample's own pulse, or an echo would help to excuse itself. `signal`
    is W alone, or W and the three channels that together carry as much.
    """
    parts, inner, outer = min(len(signal), 2), round(_OWN_S * rate_hz), round(_AROUND_S * rate_hz)
    ring = (abs(np.arange(-outer, outer + 1)) > inner).astype(float)
    power = np.einsum("cn,cn->n", signal, signal) / len(signal) * parts
    around = np.convolve(power, ring / ring.sum())[outer:-outer]
    heights = (abs(signal[0]) + norms(signal[1:].T)) / parts
    return np.asarray(heights - deviations * np.sqrt(around))


def late_echo(response: Doubles, rate_hz: int, from_m: float) -> tuple[float, float]:
    """Return the strongest lone arrival beyond a path's length, and the length of its own path.

    It is given as a reflection coefficient, so no single path can reach more than 1.
    """
    lengths_m = np.arange(response.shape[1]) * SPEED_OF_SOUND_M_S / rate_hz
    echoes = standing_out(response, rate_hz, _LATE_DEVIATIONS) * lengths_m * (lengths_m >= from_m)
    return float(echoes.max()), float(lengths_m[echoes.argmax()])
