"""Whether a response is that of a given shoebox to its very end, without the builder's engine.

A tail has up to 10^8 image sources, and none is listed here. An image's squared distance is a sum
of one term for each axis, and its gain a product of one factor for each. So on a grid of squared
distance, all images together are the convolution of three short lists.

An engine may move each image at random along its line of sight (jitter). That leaves the low
frequencies nearly as they were, and turns the high ones into noise of a known power. So each frame
and band is compared with its expected waveform, and may differ from it by about that power.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark_audit.reflections import (
    MAX_IMAGES,
    SPEED_OF_SOUND_M_S,
    Geometry,
    high_passed,
    spread,
)

Doubles = NDArray[np.floating[Any]]

MAX_DURATION_S = 30.0
FRAME_S = 0.064
STRETCH_FRAMES = 7  # 256 ms, as a corridor's tail comes in clumps that are up to 0.2 s apart
BAND_EDGES_HZ = (0, 250, 800, 1600, 3200, 6400, 12800, 25600)
_TOP_HZ = 6400  # waveforms are compared up to here, and only powers above it
_JITTERED_TOP_HZ = 1600  # with jitter, under a tenth of the power is predictable above it
_CELLS_PER_CYCLE = 10
_ENVELOPE_RATE_HZ = 2000
_MODEL_ERROR = 0.005  # of the power, for the grid here and the engine's own
_ROUNDING = 1 / 12  # the power of rounding to whole numbers
_LATTICES = 8  # without jitter their images may add in phase, or cancel, so power is only capped
_END_S = 0.005  # here the images that an engine has left out would begin to be heard
_SHELL_START, _SHELL_FADE = 0.4, 0.8  # of a shell's outer radius


@dataclass(frozen=True)
class Departure:
    """A stretch of frames in one band, from where it starts, and its power over the expected."""

    ratio_db: float
    time_s: float = 0.0
    from_hz: int = 0


def compare_tail(
    samples: Doubles, rate_hz: int, room: Geometry, gain: float, jitter_m: float
) -> tuple[Departure, Departure]:
    """Return where most is left once the room's waveform is taken away, and where least is.

    The room's own response leaves 0 dB at most, and about that where jitter has made noise, which
    is all that the second looks at.
    `samples` are whole numbers, and `gain` is that of an image at 1 m.
    """
    duration_s, frame = len(samples) / rate_hz, 2 * round(FRAME_S * rate_hz / 2)
    first, last = round(room.delay_s * rate_hz), len(samples) - round(_END_S * rate_hz) - frame // 2
    images = duration_s * SPEED_OF_SOUND_M_S / min(room.size_m)
    if duration_s > MAX_DURATION_S or images > MAX_IMAGES or last <= first or rate_hz < 8000:
        return Departure(math.inf), Departure(0.0)
    centres = np.append(np.arange(first, last, frame // 2), last)
    window, frequency_hz = np.hanning(frame), np.fft.rfftfreq(frame, 1 / rate_hz)
    edges_hz = [edge for edge in BAND_EDGES_HZ if edge <= 0.4 * rate_hz]
    top_hz = min(_JITTERED_TOP_HZ if jitter_m else _TOP_HZ, edges_hz[-1])
    starts = np.searchsorted(frequency_hz, edges_hz)

    def frames(signal: Doubles) -> Doubles:
        return np.asarray(sliding_window_view(np.pad(signal, (frame // 2, 0)), frame)[centres])

    def in_bands(powers: Doubles) -> Doubles:
        return np.add.reduceat(powers, starts, axis=-1)

    modelled = frequency_hz < top_hz
    waveform = gain * expected_waveform(room, rate_hz, len(samples), top_hz, jitter_m)
    expected = np.where(modelled, np.fft.rfft(frames(waveform) * window), 0)
    left = in_bands(abs(np.fft.rfft(frames(samples) * window) - expected) ** 2)

    kept = np.where(modelled, _kept_by_jitter(frequency_hz, jitter_m), 0)
    energy = gain**2 * (frames(expected_energy(room, rate_hz, len(samples))) * window**2).sum(1)
    noise = energy[:, None] * in_bands(1 - kept**2) * (1 if jitter_m else _LATTICES)
    known, step = in_bands(abs(expected) ** 2), (window**2).sum() * _ROUNDING
    rounding = step * in_bands(np.ones(len(frequency_hz)))
    # Rounding takes away the whole of a sound that is fainter than half a step.
    allowed = noise + _MODEL_ERROR * known + rounding + np.minimum(known, 3 * rounding.sum())
    by_power = (np.array(edges_hz) >= top_hz) & (noise > 3 * rounding) & (jitter_m > 0)
    excess, lack = (
        sliding_window_view(ratios, min(STRETCH_FRAMES, len(centres)), axis=0).mean(axis=-1)
        for ratios in (left / allowed, np.where(by_power, left / allowed, 1))
    )

    def at(ratios: Doubles, index: np.intp) -> Departure:
        row, band = divmod(int(index), len(edges_hz))
        ratio_db = 10 * math.log10(ratios[row, band] + 1e-30)
        return Departure(ratio_db, float(centres[row] / rate_hz), edges_hz[band])

    return at(excess, excess.argmax()), at(lack, lack.argmin())


def _kept_by_jitter(frequency_hz: Doubles, jitter_m: float) -> Doubles:
    """The mean of a wave that is moved evenly within ±`jitter_m`, over the wave itself."""
    return np.sinc(2 * frequency_hz * jitter_m / SPEED_OF_SOUND_M_S)


def expected_waveform(
    room: Geometry, rate_hz: int, length: int, top_hz: float, jitter_m: float = 0.0
) -> Doubles:
    """Return the high-passed sum of all images, averaged over jitter. It holds up to `top_hz`."""
    from scipy import fft

    oversampling = math.ceil(_CELLS_PER_CYCLE * top_hz / rate_hz)
    size = fft.next_fast_len(length + round(FRAME_S * rate_hz), real=True)
    sample_m = SPEED_OF_SOUND_M_S / rate_hz
    distance_m = np.arange(length * oversampling) * (sample_m / oversampling)
    step_m = SPEED_OF_SOUND_M_S / (_CELLS_PER_CYCLE * top_hz)
    density = _image_density(room, distance_m, step_m, power=1)
    # Each metre holds 2 r x density images, which are heard at 1 / r.
    fine = high_passed(np.asarray(2 * density * sample_m), rate_hz * oversampling)
    spectrum = fft.rfft(fine, size * oversampling)[: size // 2 + 1] / oversampling
    spectrum *= _kept_by_jitter(fft.rfftfreq(size, 1 / rate_hz), jitter_m)
    return np.asarray(fft.irfft(spectrum, size)[:length])


def expected_energy(room: Geometry, rate_hz: int, length: int) -> Doubles:
    """Return the energy that arrives in each sample, if the images add without interference."""
    sample_m = SPEED_OF_SOUND_M_S / rate_hz
    distance_m = np.arange(length) * sample_m
    density = _image_density(room, distance_m, SPEED_OF_SOUND_M_S / _ENVELOPE_RATE_HZ, power=2)
    return np.asarray(
        2 * density * sample_m / np.maximum(distance_m, room.delay_s * SPEED_OF_SOUND_M_S / 2)
    )


def _image_density(room: Geometry, distance_m: Doubles, step_m: float, power: int) -> Doubles:
    """Return the images' reflection gains, to a power, for each m² of squared distance.

    A grid that is even in r² is too coarse at small r, so each octave of distance has its own.
    """
    from scipy import fft

    density = np.zeros(len(distance_m))
    nearest_m = max(room.delay_s * SPEED_OF_SOUND_M_S / 2, step_m)
    outer_m, fade_m = float(distance_m[-1]), math.inf
    while outer_m > nearest_m:
        cell_m2 = 2 * _SHELL_START * outer_m * step_m
        cells = math.ceil(outer_m**2 / cell_m2) + 64  # room for the low-pass to ring
        size = fft.next_fast_len(3 * cells, real=True)
        spectrum = _sharpening(size) if power == 1 else np.ones(size // 2 + 1)
        for axis in range(3):
            offsets, bounces = room.images(axis, math.sqrt(cells * cell_m2))
            gains = (1 - room.absorption) ** (bounces * power / 2)
            spectrum = spectrum * fft.rfft(spread(offsets**2 / cell_m2, gains, size))
        shell = slice(*np.searchsorted(distance_m, [_SHELL_START * outer_m, outer_m + 1e-9]))
        grid, inside_m = fft.irfft(spectrum, size)[:cells] / cell_m2, distance_m[shell]
        values = np.interp(inside_m**2 / cell_m2, np.arange(cells), grid)
        faded = np.clip((inside_m - fade_m) / ((1 - _SHELL_FADE) * outer_m), 0, 1)
        density[shell] = faded * density[shell] + (1 - faded) * values
        outer_m /= 2
        fade_m = _SHELL_FADE * outer_m
    return density


def _sharpening(size: int) -> Doubles:
    """Undo the droop of four linear interpolations, and fade out what lies above the top."""
    cycles = np.fft.rfftfreq(size)
    wanted = cycles[cycles < 2 / _CELLS_PER_CYCLE]
    fade = np.cos(np.pi / 2 * np.clip(wanted * _CELLS_PER_CYCLE - 1, 0, 1)) ** 2
    return np.pad(fade / np.sinc(wanted) ** 8, (0, len(cycles) - len(wanted)))
