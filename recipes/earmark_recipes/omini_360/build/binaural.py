"""Two sounds in a ten-second clip: when each plays, and how a head that faces yaw 0 hears it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from earmark_recipes.omini_360.build.items import Slot
from earmark_recipes.omini_360.schema.rows import CLIP_S, Query

FRAME_S = 0.02
LONG_FRAMES, SHORT_FRAMES = (130, 150), (60, 80)
_MARGIN_FRAMES, _GAP_FRAMES = 10, 25
# More than the 4 dB of energy that being longer can add, so that louder means one thing.
_LEVELS_DB = (-23.0, -28.0)
PHRASES: dict[Query, str] = {
    "first": "is heard first",
    "last": "is heard last",
    "longer": "is heard for the longer time",
    "shorter": "is heard for the shorter time",
}

Samples = NDArray[np.float64]
LEVEL_DIFFERENCE_DB = 9.0  # between the ears, for a sound straight to one side
_HEAD_RADIUS_S = 0.0875 / 343
_REAR_LOSS_DB, _REAR_CORNER_HZ = 6.0, 1500.0
_FADE_S, _LONGEST_DELAY_S = 0.004, 0.0007


def draw_slots(random: np.random.Generator) -> tuple[Slot, Slot]:
    """Return a long and a short slot that do not touch. Either may be first, in time or here."""
    lengths = random.permutation([random.integers(*LONG_FRAMES), random.integers(*SHORT_FRAMES)])
    slack = round(CLIP_S / FRAME_S) - lengths.sum() - 2 * _MARGIN_FRAMES - _GAP_FRAMES
    onsets = np.sort(random.integers(0, slack + 1, 2)) + _MARGIN_FRAMES
    onsets[1] += lengths[0] + _GAP_FRAMES
    first, second = (
        Slot(onset_s=round(onsets[n] * FRAME_S, 2), duration_s=round(lengths[n] * FRAME_S, 2))
        for n in random.permutation(2)
    )
    return first, second


def draw_levels_db(random: np.random.Generator) -> tuple[float, float]:
    """Return the louder and the softer level in dBFS, in random order."""
    first, second = random.permutation(_LEVELS_DB).tolist()
    return first, second


def answer(query: Query, slots: Sequence[Slot]) -> int:
    """Return the index of the slot that the query asks for."""
    values = [slot.onset_s if query in ("first", "last") else slot.duration_s for slot in slots]
    return values.index(min(values) if query in ("first", "shorter") else max(values))


def spatialise(dry: Samples, rate_hz: int, centre: tuple[float, float], rms_db: float) -> Samples:
    """Return (frames, 2) samples of the same length, at a level over both ears.

    The far ear is later by Woodworth's r/c (θ + sin θ), and softer by 9 sin θ dB, where θ is the
    angle from the median plane. A sound from behind loses treble, as it does to the pinna.
    """
    yaw, pitch = map(math.radians, centre)
    side, rear = math.sin(yaw) * math.cos(pitch), max(0.0, -math.cos(yaw) * math.cos(pitch))
    delay_s = _HEAD_RADIUS_S * (math.asin(abs(side)) + abs(side))
    size = 1 << (len(dry) + rate_hz // 50).bit_length()  # so that the delay does not wrap around
    hz = np.fft.rfftfreq(size, 1 / rate_hz)
    treble = hz**2 / (hz**2 + _REAR_CORNER_HZ**2)
    # The fade ends early by the longest delay, so that both ears get the whole of the same sound.
    time_s = np.arange(len(dry)) / rate_hz
    fade = (np.minimum(time_s, time_s[::-1] - _LONGEST_DELAY_S) / _FADE_S).clip(0, 1)
    spectrum = np.fft.rfft(dry * fade, size) * 10 ** (-_REAR_LOSS_DB * rear * treble / 20)
    near = np.fft.irfft(spectrum, size)[: len(dry)]
    far = np.fft.irfft(spectrum * np.exp(-2j * np.pi * hz * delay_s), size)[: len(dry)]
    far *= 10 ** (-LEVEL_DIFFERENCE_DB * abs(side) / 20)
    ears = np.stack([far, near] if side > 0 else [near, far], axis=1)
    return np.asarray(ears * (10 ** (rms_db / 20) / math.sqrt(np.mean(ears**2))))


def mix(sounds: Iterable[tuple[float, Samples]], rate_hz: int) -> Samples:
    """Lay (onset in seconds, ears) pairs into ten seconds of silence."""
    clip = np.zeros((round(CLIP_S * rate_hz), 2))
    for onset_s, ears in sounds:
        first = round(onset_s * rate_hz)
        clip[first : first + len(ears)] += ears
    return clip
