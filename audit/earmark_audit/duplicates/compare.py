"""Compares two sounds at a proposed offset: aligns them, whitens them, and finds what they share.

Whitening gives every audible cell of the spectrogram the same weight, so a loud fundamental or the
direct click of an impulse response cannot carry a match alone. Cells that light noise could cover
and cells of a steady tone have no weight: they speak neither for a match nor against it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark_audit.duplicates.fingerprint import Peaks, Samples, hann, mixdown
from earmark_audit.duplicates.index import Candidate
from earmark_audit.duplicates.limits import DuplicateLimits

Spectra = NDArray[np.complex64]

_FRAME_S, _HOP_S = 0.04, 0.02
_BINS = np.arange(4, 145)  # 100 to 3,600 Hz
_FLOOR = 0.04  # of the mean power: 6 dB above noise at 20 dB SNR
_STEADY, _PERIOD, _REACH = 0.45, 5, 20  # 5 frames are whole periods of any mains hum
_MAX_LAG_S, _LAGS = 0.008, 4096
_MARGIN, _MAX_FRAMES = 25, 1000  # read around a candidate, and at once
_ENDED = 10  # the cells' worth of disagreement that ends a match
_MIN_CELLS = 30
_CLICK_S = 0.06  # a match whose energy lies in less time is a click
_MAX_SHORT_S = 60


@dataclass(frozen=True, slots=True, eq=False)
class Sound:
    """A recording, or a span of one."""

    digest: str
    """Of the recording's content."""
    start_s: float
    duration_s: float
    peaks: Peaks
    read: Callable[[float, float], tuple[Samples, int]]
    """Returns the (frames, channels) between two times of the recording, and their rate."""


@dataclass(frozen=True, slots=True)
class Match:
    """What two sounds share. Times count from each sound's start."""

    start_a_s: float
    start_b_s: float
    shared_s: float
    correlation: float
    share_a: float
    """How much of the first sound's audible time is shared, from 0 to 1."""
    share_b: float


def compare(a: Sound, b: Sound, candidate: Candidate, limits: DuplicateLimits) -> Match | None:
    """Return the longest stretch around the candidate that is the same sound, if it is enough."""
    # Frames count from the start of `a`. These are the ones that both sounds have.
    lowest = round(max(0, -candidate.offset_s) / _HOP_S)
    highest = round(min(a.duration_s, b.duration_s - candidate.offset_s) / _HOP_S) + 1
    proposed_end = min(highest, round(candidate.end_s / _HOP_S) + _MARGIN)
    first = max(lowest, round(candidate.start_s / _HOP_S) - _MARGIN)
    last = min(proposed_end, first + _MAX_FRAMES)
    if last <= first:
        return None
    pair = _Aligned(a, b, candidate, first, last)
    scores = pair.first_scores
    while True:
        gains = scores[0] - limits.min_correlation * scores[1]
        start, end = _best_stretch(gains)
        if scores[1, start:end].sum() < _MIN_CELLS:
            return None
        step = min(_MAX_FRAMES, max(2 * _MARGIN, last - first))
        if last < proposed_end or (last < highest and gains[end:].sum() > -_ENDED):
            last, known = min(highest, last + step), last
            scores = np.concatenate([scores, pair.scores(known, last)], axis=1)
        elif first > lowest and gains[:start].sum() > -_ENDED:
            first, known = max(lowest, first - step), first
            scores = np.concatenate([pair.scores(first, known), scores], axis=1)
        else:
            break

    start_s = max(0.0, -pair.offset_s, (first + start - 0.5) * _HOP_S)
    end_s = min(a.duration_s, b.duration_s - pair.offset_s, (first + end - 0.5) * _HOP_S)
    cross, weight, energy = scores[:, start:end].sum(axis=1)
    effective_s = _HOP_S * energy**2 / np.square(scores[2, start:end]).sum()
    if effective_s < _CLICK_S and cross < limits.min_click_correlation * weight:
        return None
    shares = (
        _share(a, start_s, end_s),
        _share(b, start_s + pair.offset_s, end_s + pair.offset_s),
    )
    if end_s - start_s < limits.min_shared_s and max(shares) < limits.min_share:
        return None
    # Rounded, so that a report does not depend on a processor's last bits.
    return Match(
        *(
            round(float(time_s), 3)
            for time_s in (start_s, start_s + pair.offset_s, end_s - start_s)
        ),
        *(round(float(ratio), 3) for ratio in (cross / weight, *shares)),
    )


class _Aligned:
    """Two sounds, with the offset, polarity and gain that bring them together."""

    def __init__(self, a: Sound, b: Sound, candidate: Candidate, first: int, last: int) -> None:
        self._a, self._b = a, b
        self._floor = 0.0
        self.offset_s = candidate.offset_s
        x = _Piece(a, first, last, 0).spectra(0)
        piece = _Piece(b, first, last, self.offset_s)
        y = piece.spectra(self.offset_s)

        cross = x.conj() * y
        size = np.abs(cross)
        padded = np.zeros(_LAGS // 2 + 1, np.complex64)
        padded[_BINS] = (cross / (size + _FLOOR * size.mean() + 1e-30)).sum(axis=0)
        reach = round(_MAX_LAG_S / _FRAME_S * _LAGS)
        lags = np.arange(-reach, reach + 1)
        curve = np.fft.irfft(padded)[lags]
        best = np.abs(curve).argmax()
        self.offset_s += float(lags[best]) * _FRAME_S / _LAGS
        y = piece.spectra(self.offset_s)

        # The gain comes from strong cells that are in phase: others may be unrelated sound.
        cross = x.conj() * y * np.sign(curve[best])
        size = np.abs(cross)
        agree = (cross.real > 0.95 * size) & (size > _FLOOR * size.mean())
        ratio = float(np.median(np.abs(x[agree] / y[agree]))) if agree.any() else 0.0
        self._gain = ratio * float(np.sign(curve[best]))
        self.first_scores = self._scores(x, y)

    def scores(self, first: int, last: int) -> NDArray[np.float64]:
        """For each frame, the whitened cross power, the whitened power and the plain power."""
        return self._scores(
            _Piece(self._a, first, last, 0).spectra(0),
            _Piece(self._b, first, last, self.offset_s).spectra(self.offset_s),
        )

    def _scores(self, x: Spectra, y: Spectra) -> NDArray[np.float64]:
        y = y * self._gain
        power_x, power_y = np.abs(x) ** 2, np.abs(y) ** 2
        power = (power_x + power_y) / 2
        # The quieter sound sets the floor: the other may hold something loud and unrelated.
        level = float(min(power_x.mean(), power_y.mean()))
        self._floor = max(self._floor, _FLOOR * level, 1e-30)
        weights = 1 / (power + self._floor)
        whitening = np.sqrt(weights)
        weights[(power <= self._floor) | _steady(x * whitening, y * whitening)] = 0
        cells = np.stack([(x.conj() * y).real * weights, power * weights, power])
        return np.asarray(cells.sum(axis=2), np.float64)


class _Piece:
    """The samples of some frames of a sound, with zeros beyond the sound's ends."""

    def __init__(self, sound: Sound, first: int, last: int, offset_s: float) -> None:
        self._times_s = np.arange(first, last) * _HOP_S
        start_s = max(0, first * _HOP_S + offset_s - _FRAME_S)
        end_s = min(sound.duration_s, last * _HOP_S + offset_s + _FRAME_S)
        samples, self._rate_hz = sound.read(sound.start_s + start_s, sound.start_s + end_s)
        padding = round(3 * _FRAME_S * self._rate_hz) + 2
        self._samples = np.pad(mixdown(samples), padding)
        begins = round((sound.start_s + start_s) * self._rate_hz) - padding
        self._origin = sound.start_s * self._rate_hz - begins

    def spectra(self, offset_s: float) -> Spectra:
        from scipy.fft import rfft

        size = max(2, round(_FRAME_S * self._rate_hz))
        exact = self._origin + (self._times_s + offset_s - _FRAME_S / 2) * self._rate_hz
        windows = sliding_window_view(self._samples, size)
        starts = np.rint(exact).astype(np.int64)
        band = rfft(windows[starts.clip(0, len(windows) - 1)] * (hann(size) / size))
        band = band[:, _BINS[0] : _BINS[-1] + 1]
        spectra = np.zeros((len(starts), len(_BINS)), np.complex64)
        spectra[:, : band.shape[1]] = band
        # A turn of phase moves each frame by the fraction of a sample that rounding lost.
        fractions, which = np.unique((exact - starts).round(3), return_inverse=True)
        spectra *= np.exp(2j * np.pi / size * np.outer(fractions, _BINS)).astype(np.complex64)[
            which
        ]
        return spectra


def _steady(x: Spectra, y: Spectra) -> NDArray[np.bool_]:
    """The cells whose bin, around that time, matches 100 ms later too: any offset would fit."""
    later = np.zeros_like(x)
    later[:-_PERIOD] = x[:-_PERIOD].conj() * y[_PERIOD:]
    return np.asarray(np.abs(_local(later)) > _STEADY * _local(np.abs(x * y)))


def _local(cells: NDArray[Any]) -> NDArray[Any]:
    """The sum of each cell and those within `_REACH` frames."""
    total = np.pad(cells, ((_REACH + 1, _REACH), (0, 0))).cumsum(axis=0)
    return np.asarray(total[2 * _REACH + 1 :] - total[: len(cells)])


def _best_stretch(gains: NDArray[np.float64]) -> tuple[int, int]:
    """The shortest slice with the greatest sum.

    >>> _best_stretch(np.array([1.0, -3, 0, 2, -1, 2, 0, -1]))
    (3, 6)
    """
    total = np.concatenate([[0], gains.cumsum()])
    end = int((total - np.minimum.accumulate(total)).argmax())
    return end - int(total[end::-1].argmin()), end


def _share(sound: Sound, start_s: float, end_s: float) -> float:
    """How much of a sound's audible time lies between two times."""
    plain = (end_s - start_s) / sound.duration_s
    if plain > 0.99 or sound.duration_s > _MAX_SHORT_S:
        return plain
    power = np.abs(_Piece(sound, 0, round(sound.duration_s / _HOP_S) + 1, 0).spectra(0)) ** 2
    power = power.sum(axis=1)
    times_s = np.flatnonzero(power > _FLOOR * power.mean()) * _HOP_S
    inside = (times_s > start_s - _HOP_S) & (times_s < end_s + _HOP_S)
    return float(inside.mean()) if inside.size else 0.0
