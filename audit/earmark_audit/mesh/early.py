"""Measures the direct sound and the first reflections of a response against a mesh's paths.

The paths are taken from the response. A pulse for each path is then fitted to what is left, by
least squares, and says how far that path is from its due strength. Scattered sound is noise to
this fit, so each figure comes with its standard error.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from earmark_audit.mesh.echoes import standing_out
from earmark_audit.mesh.paths import Paths
from earmark_audit.mesh.surfaces import band_shares, zone_masks
from earmark_audit.mesh.triangles import Doubles, Indices, norms, unit
from earmark_audit.reflections import HIGH_PASS_HZ, SPEED_OF_SOUND_M_S

RATE_HZ = 16_000
"""Every response is brought to this rate."""
SAMPLE_M = SPEED_OF_SOUND_M_S / RATE_HZ
HORIZON_M = 14.0
"""How far beyond the direct path reflections are examined."""
MARGIN_M = 1.0
"""Paths this far beyond the horizon still reach back into it."""
_SIZE = 128
_FREQUENCY_HZ: Doubles = np.fft.rfftfreq(_SIZE, 1 / RATE_HZ).astype(float)
_RIDGE = 0.003
_MAX_INFLATION = 3.0  # of a path's variance, by others that come at the same time and direction
_NOISE_SAMPLES = 33
_DIRECT_SAMPLES = 4
_STRAY_DEVIATIONS = 5


@dataclass(frozen=True)
class Early:
    level: float
    """The direct sound's, at the delay of its distance, over that which is due."""
    direction: Doubles
    """The direct sound's [X, Y, Z] / W; empty for one channel."""
    late_m: float
    """How much longer the direct path seems to be. It holds up to about a centimetre."""
    direct_error: float
    """Of `level`, and of `direction` in radians."""
    faces: Indices
    """A triangle for each first reflection that can be told from all other paths."""
    lengths_m: Doubles
    misses: Doubles
    """Each one's reflection coefficient, as heard less as stated."""
    errors: Doubles
    zone_misses: Doubles
    """The same as (reflections, zones)."""
    stray: float
    """The strongest arrival that no path explains, as a reflection coefficient, less the noise."""
    stray_m: float


def band_limited(response: Doubles, rate_hz: int, direct_m: float) -> Doubles:
    """Return the start of a response at `RATE_HZ`, in the band of `_passed`, after some zeros."""
    hundredths = math.ceil((direct_m + HORIZON_M) / SPEED_OF_SOUND_M_S * 100) + 1
    step = 100 // math.gcd(rate_hz, 100)  # so that both transforms span a whole number of samples
    span = math.ceil((hundredths + 2) / step) * step
    size, start = span * RATE_HZ // 100, response[:, : hundredths * rate_hz // 100]
    spectrum = np.fft.rfft(start, span * rate_hz // 100)[:, : size // 2 + 1]
    spectrum *= _passed(np.arange(spectrum.shape[1]) * RATE_HZ / size, rate_hz)
    return np.roll(np.fft.irfft(spectrum, size), _SIZE // 2, axis=1)


def measure_early(
    heard: Doubles, rate_hz: int, paths: Paths, axes: Doubles, gain: float | None
) -> tuple[Early, float]:
    """Return the measures, and the gain. `axes` are the receiver's front, left and up."""
    lengths_m = norms(paths.images)
    front, left, up = axes @ unit(paths.images).T
    channels = np.stack([np.ones_like(up), left, up, front])[: len(heard)]
    delays, end = lengths_m / SAMPLE_M, round((lengths_m[0] + HORIZON_M) / SAMPLE_M) + _SIZE // 2
    places, centres = (
        delays.astype(int)[:, None] + np.arange(_SIZE),
        delays.astype(int) + _SIZE // 2,
    )
    turns = np.exp(-2j * np.pi * (delays % 1 + _SIZE // 2)[:, None] * _FREQUENCY_HZ / RATE_HZ)
    spectra = turns * _pulse(rate_hz) / lengths_m[:, None]
    pulses, due = np.zeros((2, len(delays), max(end, places.max() + 1)))
    shaped = spectra * (paths.gains @ band_shares(_FREQUENCY_HZ))
    np.put_along_axis(pulses, places, np.fft.irfft(spectra), axis=1)
    np.put_along_axis(due, places, np.fft.irfft(shaped), axis=1)
    pulses, due, heard = pulses[:, :end], due[:, :end], heard[:, :end]
    model, direct = channels @ due, due[0]
    if gain is None:
        gain = max(float(heard[0] @ direct / (model[0] @ direct)), 1e-30)
    rest = heard / gain - model

    # The direct sound is fitted in each channel, so that its direction is free.
    extra = rest @ direct / (direct @ direct)
    slope = np.gradient(direct)
    late_m = -float(rest[0] @ slope / (slope @ slope)) * SAMPLE_M
    w, *yzx = (channels[:, 0] + extra).tolist()
    rest -= extra[:, None] * direct

    normal = (pulses @ pulses.T) * (channels.T @ channels)
    sizes = (abs(spectra) ** 2).sum(axis=1) * 2 / _SIZE * (channels**2).sum(axis=0)
    inverse = np.linalg.inv(normal + np.diag(_RIDGE * sizes))
    beams = channels.T @ rest
    misses = inverse @ (beams * pulses).sum(axis=1)
    noise = rest - (channels * misses) @ pulses
    power = _smoothed((noise**2).mean(axis=0) * min(len(heard), 2), _NOISE_SAMPLES)
    is_apart = inverse.diagonal() * sizes < _MAX_INFLATION
    sure = np.flatnonzero((paths.sure_face >= 0) & is_apart & (centres < end - _NOISE_SAMPLES))

    within = np.pad(beams[sure], ((0, 0), (0, _SIZE)))
    along = (
        np.fft.rfft(np.take_along_axis(within, places[sure], axis=1)) * spectra[sure].conj()
    ).real
    zones = zone_masks(_FREQUENCY_HZ).T
    energies = abs(spectra[sure]) ** 2 @ zones * (channels[:, sure] ** 2).sum(axis=0)[:, None]

    around = noise[:, centres[0] - _DIRECT_SAMPLES : centres[0] + _DIRECT_SAMPLES + 2]
    # Before the fit, which would credit an echo of any height to a path that comes at its time.
    peaks = standing_out(rest, RATE_HZ, _STRAY_DEVIATIONS)
    time_m = (np.arange(end) - _SIZE // 2) * SAMPLE_M
    strays = peaks * np.maximum(time_m, lengths_m[0]) / np.fft.irfft(_pulse(rate_hz)).max()
    return Early(
        level=w,
        direction=np.array([yzx[2], yzx[0], yzx[1]]) / (w or 1) if yzx else np.empty(0),
        late_m=late_m,
        direct_error=math.sqrt((around**2).mean() * min(len(heard), 2) / (direct @ direct)),
        faces=paths.sure_face[sure],
        lengths_m=lengths_m[sure],
        misses=misses[sure],
        errors=np.sqrt(power[centres[sure]] * inverse.diagonal()[sure]),
        zone_misses=np.divide(
            along @ zones, energies, np.zeros(energies.shape), where=energies > 0
        ),
        stray=float(strays.max()),
        stray_m=float(time_m[strays.argmax()]),
    ), gain


def _smoothed(values: Doubles, width: int) -> Doubles:
    return np.convolve(values, np.full(width, 1 / width), "same")


def _passed(frequency_hz: Doubles, rate_hz: int) -> Doubles:
    """A band below where interpolation filters differ. Its soft edges keep a pulse short."""
    top_hz = 0.44 * min(rate_hz, RATE_HZ)
    ramps = np.minimum((frequency_hz - 125) / 500, (top_hz - frequency_hz) / 1500)
    return np.asarray(np.sin(np.pi / 2 * np.clip(ramps, 0, 1)) ** 2)


@cache
def _pulse(rate_hz: int) -> NDArray[np.complex128]:
    """A sound from one metre, after the engines' Butterworth high-pass and `_passed`."""
    s = 1j * np.tan(np.pi * np.minimum(_FREQUENCY_HZ / rate_hz, 0.49))
    s /= math.tan(math.pi * HIGH_PASS_HZ / rate_hz)
    return np.asarray(s**2 / (s**2 + math.sqrt(2) * s + 1) * _passed(_FREQUENCY_HZ, rate_hz))
