"""A recording's fingerprint: the strongest peaks of its spectrogram, about 50 a second.

Frames last the same time at every sample rate, so bins lie at the same frequencies and nothing is
resampled. A peak is one uint32: its time in ticks, then its bin in the low byte.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Peaks = NDArray[np.uint32]

FRAME_S = 0.06
HOP_S = FRAME_S / 4
TICK_S = HOP_S / 4
MAX_DURATION_S = 17 * 3600
"""A tick has 24 bits. Later sound is not fingerprinted."""

_BINS = np.arange(5, 218)  # 80 to 3,600 Hz: what a copy at 8 kHz keeps
_TILT = _BINS.astype(np.float32)  # 3 dB an octave, or all peaks would crowd into the bass
_RIVALS, _REACH = 12, 7  # a peak is among the 12 strongest within 7 frames
_RANGE = 1e-4  # and within 40 dB of the strongest
_ROUNDING = 1e-7  # 70 dB under a tone, which is no rival, lie only rounding errors
_STEADY = 1.12  # a bin that stays within half a decibel holds a tone
_CHUNK, _MARGIN, _BATCH = 1200, _REACH + 3, 128  # frames
# High bins count as slightly later, so the simultaneous peaks of a click have a stable order.
_TICKS_A_BIN = 0.08
_MAX_ENERGY = 1e25


class Fingerprinter:
    """Takes a recording in blocks. The result does not depend on their size.

    >>> noise = np.random.default_rng(0).normal(size=(16_000, 1)).astype(np.float32)
    >>> printer = Fingerprinter(16_000, 1)
    >>> printer.feed(noise)
    >>> 40 < len(printer.result()) < 80
    True
    """

    def __init__(self, rate_hz: int, channels: int) -> None:
        self._rate_hz = rate_hz
        self._size = max(2, round(FRAME_S * rate_hz))
        self._frame = -_MARGIN  # the first frame of the next chunk, margin included
        self._first = self._start(self._frame)  # the sample that `_blocks` begins with
        self._end = 0
        self._blocks = [np.zeros((-self._first, channels), np.float32)]
        self._peaks: list[Peaks] = [np.empty(0, np.uint32)]

    def feed(self, block: Samples) -> None:
        """Take the next samples, shaped (frames, channels). The caller may then reuse `block`."""
        if self._frame * HOP_S > MAX_DURATION_S:
            return
        self._blocks.append(np.array(block, np.float32))
        self._end += len(block)
        while self._end >= self._start(self._frame + _CHUNK + 2 * _MARGIN) + self._size:
            self._analyse(_CHUNK)

    def result(self) -> Peaks:
        """Finish, and return the peaks in order of time. Silence has none."""
        last = int(min(self._end / self._rate_hz, MAX_DURATION_S) / HOP_S) + 2
        padding = self._start(2 * _MARGIN) + 2 * self._size
        self._blocks.append(np.zeros((padding, self._blocks[0].shape[1]), np.float32))
        while (left := last - self._frame - _MARGIN) > 0:
            self._analyse(min(left, _CHUNK))
        return np.sort(np.concatenate(self._peaks))

    def _start(self, frame: int) -> int:
        return int(np.rint(frame * (HOP_S * self._rate_hz))) - self._size // 2

    def _analyse(self, count: int) -> None:
        held = np.concatenate(self._blocks) if len(self._blocks) > 1 else self._blocks[0]
        frames = self._frame + np.arange(count + 2 * _MARGIN)
        centres = np.rint(frames * (HOP_S * self._rate_hz)).astype(np.int64)
        starts = centres - self._size // 2 - self._first
        power = _spectrogram(mixdown(held[: starts[-1] + self._size]), starts, self._size)
        frame, column = _refine(power, *_strongest(power))
        bins = np.rint(column + _BINS[0])
        ticks = np.rint((frame + self._frame) * (HOP_S / TICK_S) + bins * _TICKS_A_BIN)
        self._peaks.append(np.maximum(ticks, 0).astype(np.uint32) << 8 | bins.astype(np.uint32))
        self._blocks = [held[starts[count] :]]
        self._first += int(starts[count])
        self._frame += count


def fingerprint(samples: Samples, rate_hz: int) -> Peaks:
    """The fingerprint of a whole recording, shaped (frames, channels)."""
    printer = Fingerprinter(rate_hz, samples.shape[1])
    printer.feed(samples)
    return printer.result()


def excerpt(peaks: Peaks, start_s: float, end_s: float) -> Peaks:
    """The fingerprint of a span, with times that count from its start."""
    first, last = (
        np.uint32(min(round(time_s / TICK_S), 2**24 - 1) << 8) for time_s in (start_s, end_s)
    )
    return peaks[peaks.searchsorted(first) : peaks.searchsorted(last)] - first


def mixdown(samples: Samples) -> Samples:
    """The mean of the channels, or the loudest one where they cancel. NaN counts as silence.

    >>> mixdown(np.array([[0.5, -0.5], [-0.25, 0.25]], np.float32))
    array([ 0.5 , -0.25], dtype=float32)
    """
    channels = np.ascontiguousarray(samples.T)
    energies = np.einsum("ct,ct->c", channels, channels)
    if not energies.max() < _MAX_ENERGY:
        # Float files may hold integers' values, or anything: keep every later square finite.
        channels = np.nan_to_num(channels, posinf=0, neginf=0).clip(-(2.0**31), 2.0**31)
        energies = np.einsum("ct,ct->c", channels, channels)
    loudest: Samples = channels[energies.argmax()]
    if len(channels) == 1:
        return loudest
    total: Samples = channels.sum(axis=0)
    total /= len(channels)
    cancels = np.einsum("t,t", total, total) * len(channels) ** 2 < 0.1 * energies.max()
    return loudest if cancels else total


@lru_cache(maxsize=16)
def hann(size: int) -> Samples:
    """The periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


def _spectrogram(samples: Samples, starts: NDArray[np.int64], size: int) -> Samples:
    from scipy.fft import rfft  # slow to import, and a run from the cache does without

    windows, window = sliding_window_view(samples, size), hann(size)
    power = np.zeros((len(starts), len(_BINS)), np.float32)
    for first in range(0, len(starts), _BATCH):
        frames = windows[starts[first : first + _BATCH]]
        frames *= window
        band = rfft(frames)[:, _BINS[0] : _BINS[-1] + 1]
        np.abs(band, out=power[first : first + _BATCH, : band.shape[1]])
    power *= power
    power *= _TILT
    return power


def _strongest(power: Samples) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The frames and columns of the peaks to keep, outside the margins."""
    # Flat views make each shift one pass. A row's ends then see the next row, and are left out.
    width, flat = power.shape[1], power.ravel()
    around = flat
    for step in (1, 1, width, width):
        around = np.maximum(np.maximum(around[: -2 * step], around[2 * step :]), around[step:-step])
    skipped = 2 * width + 2
    cells = np.flatnonzero((flat[skipped:-skipped] == around) & (around > 1e-18)) + skipped
    frame, column = np.divmod(cells, width)
    level = flat[cells]

    keep = (column > 0) & (column < width - 1) & (level > _ROUNDING * power.max(axis=1)[frame])
    for side in (-width, width):
        later = flat.take(cells + side * np.array([[_REACH // 2], [_REACH]]), mode="clip")
        keep &= ~((later * _STEADY > level) & (later < level * _STEADY)).all(axis=0)
    frame, column, level = frame[keep], column[keep], level[keep]

    place = np.arange(len(frame)) - np.searchsorted(frame, np.arange(len(power)))[frame]
    by_frame = np.zeros((len(power), max(_RIVALS, place.max(initial=0) + 1)), np.float32)
    by_frame[frame, place] = level
    by_frame.sort()
    best = np.ascontiguousarray(by_frame[:, -_RIVALS:]).ravel()
    rivals = np.sort(sliding_window_view(best, (2 * _REACH + 1) * _RIVALS)[::_RIVALS])
    bar = np.maximum(rivals[:, -_RIVALS], rivals[:, -1] * _RANGE)
    keep = (frame >= _MARGIN) & (frame < len(power) - _MARGIN)
    keep &= level >= bar.take(frame - _REACH, mode="clip")
    return frame[keep], column[keep]


def _refine(
    power: Samples, frame: NDArray[np.intp], column: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Move each peak to the top of a fitted paraboloid, so that it does not depend on the grid."""
    steps = np.arange(-1, 2)
    z = np.log(power[frame + steps[:, None, None], column + steps[:, None]] + 1e-30)
    slope_t, slope_f = (z[2, 1] - z[0, 1]) / 2, (z[1, 2] - z[1, 0]) / 2
    bend_t = 2 * z[1, 1] - z[2, 1] - z[0, 1] + 1e-3
    bend_f = 2 * z[1, 1] - z[1, 2] - z[1, 0] + 1e-3
    most = 0.9 * np.sqrt(bend_t * bend_f)
    twist = np.clip((z[2, 2] + z[0, 0] - z[2, 0] - z[0, 2]) / 4, -most, most)
    determinant = bend_t * bend_f - twist**2
    return (
        frame + np.clip((bend_f * slope_t + twist * slope_f) / determinant, -1, 1),
        column + np.clip((bend_t * slope_f + twist * slope_t) / determinant, -1, 1),
    )
