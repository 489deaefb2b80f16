"""The measurements of one recording, taken block by block. docs/signal-checks.md defines them."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

LOSSY = ("MPEG_LAYER_I", "MPEG_LAYER_II", "MPEG_LAYER_III", "VORBIS", "OPUS")
FLOATING = ("FLOAT", "DOUBLE")
MAX_DROPOUTS = 20
_FULL_SCALE = 32767 / 32768
_NO_SOUND_DB = -85.0  # a 16-bit file of nothing but dither is near -93 dB
_FRAME_S = 0.016
_ACTIVE_MARGIN = 10 ** (-15.9 / 10)  # as in ITU-T P.56

_CEILING_WIDTH = 5e-4  # of the ceiling: room for rounding and dither after a change of gain
_MIN_RUN = 3
_CORNER = 12  # two samples past a run, a rounded peak has fallen by at most 9 widths

_MIN_SILENCE_S = 0.005
_EDGE_S = 0.002
_FADED = 0.05  # of an edge's power in its last eighth; a linear fade over the edge leaves 1/50
_LOUDER_EDGE_DB, _QUIETER_EDGE_DB = -15.0, -45.0  # against the active level

_FFT_SIZE, _BANDS, _SPECTRA_A_BLOCK = 512, 128, 32
_MIN_BANDWIDTH_HZ = 1500
_CLIFF_DB = 28.0

_DEAD = 1e-6  # of the power of the loudest channel
_SAME = 0.9999


@dataclass(frozen=True, slots=True)
class Measurement:
    """One row for one recording. Full scale is 1, or 0 dB; channels count from 1."""

    digest: str = ""
    """BLAKE3 of the encoded bytes; empty if they could not be read."""
    fault: str | None = None
    """Why it could not be decoded to its end. Nothing below `channels` is then measured."""
    unsupported: bool = False
    """The fault is Earmark's, such as a codec that it lacks."""
    container: str = ""
    encoding: str = ""
    rate_hz: int = 0
    channels: int = 0
    frames: int = 0
    duration_s: float = 0.0
    peak: float = 0.0
    rms_db: float | None = None
    active_db: float | None = None
    """The level while there is sound; None if there is none."""
    dc_offset: float = 0.0
    full_scale_samples: int = 0
    clipped_samples: int = 0
    clipped_at_s: float | None = None
    """Where the clipping can be heard."""
    bandwidth_hz: float | None = None
    silence_share: float = 0.0
    dropout_count: int = 0
    dropouts_s: tuple[tuple[float, float], ...] = ()
    """The start and end of the longest dropouts, in order of time."""
    dead_channels: tuple[int, ...] = ()
    copied_channels: tuple[tuple[int, int], ...] = ()
    """Pairs of a channel and the earlier one that it repeats, like `inverted_channels`."""
    inverted_channels: tuple[tuple[int, int], ...] = ()
    ambisonic: bool = False
    """Its channels' powers are those of an ACN/SN3D sound field."""

    @property
    def silent(self) -> bool:
        """Whether it holds no sound. Float samples are precise at any level, so may be faint."""
        if self.active_db is None:
            return not self.fault
        return self.active_db < _NO_SOUND_DB and self.encoding not in FLOATING


def decibels(power: float) -> float | None:
    """Return 10 log10(power), or None for no power.

    >>> decibels(0.5), decibels(0)
    (-3.01, None)
    """
    return round(10 * math.log10(power), 2) if power > 0 else None


def active_power(powers: Samples) -> float:
    """Return the mean power of the frames that are within 15.9 dB of that mean.

    >>> active_power(np.array([4, 2, 0.001, 0, 0, 0], np.float32))
    3.0
    """
    count = 0
    while len(powers) != count:
        count, mean = len(powers), float(powers.sum(dtype=np.float64)) / len(powers)
        powers = powers[powers >= mean * _ACTIVE_MARGIN]
    return mean if count else 0.0


def _runs(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the starts and ends of the runs of True."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges[::2], edges[1::2]


def clipping(wave: Samples, ceiling: float) -> tuple[int, int]:
    """Return how many samples are clipped at a ceiling or floor, and the longest run's start.

    None are, unless three in a row meet the wave at a corner. The top of a slow or coarsely
    rounded wave is flat too, but has no corner.

    >>> clipping(np.array([0.5, 0, 0.2, 0.49, 0.5, 0.5, 0.5, 0.4, 0.1], np.float32), 0.5)
    (4, 4)
    """
    inner = ceiling * (1 - _CEILING_WIDTH)
    flat = wave >= inner if ceiling > 0 else wave <= inner
    if (count := int(np.count_nonzero(flat))) < _MIN_RUN:
        return 0, 0
    starts, ends = _runs(flat)
    fall = np.abs(ceiling - wave.take([starts - 1, ends, starts - 2, ends + 1], mode="clip"))
    # The nearest value below the ceiling bounds the step to which the samples were rounded.
    step = fall[fall > abs(ceiling) * _CEILING_WIDTH].min(initial=np.inf)
    lengths = np.where(fall[2:].max(axis=0) > _CORNER * step, ends - starts, 0)
    return (count, int(starts[lengths.argmax()])) if lengths.max() >= _MIN_RUN else (0, 0)


@cache
def _window() -> Samples:
    return np.hanning(_FFT_SIZE).astype(np.float32)


@cache
def _cliff_weights() -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """For each band: means over the bands just below it, just above it, and all above it."""
    edges = np.arange(4, int(_BANDS / 1.15) - 1)
    ratio = (np.arange(_BANDS) + 0.5) / edges[:, None]
    above = ratio >= 1.15
    masks = np.array([(ratio >= 0.65) & (ratio <= 0.9), above & (ratio <= 1.5), above])
    return masks / masks.sum(axis=2, keepdims=True), edges


def bandwidth(spectrum: NDArray[np.float64], rate_hz: int) -> float:
    """Return the frequency in Hz at which a power spectrum falls off a cliff, else half the rate.

    Filters make cliffs. A sound that is merely dull, such as thunder, has a slope.

    >>> bandwidth(np.repeat([1, 1e-6], 64), 16_000), bandwidth(0.9 ** np.arange(128), 16_000)
    (4000.0, 8000.0)
    """
    band_hz = rate_hz / 2 / _BANDS
    level = 10 * np.log10(spectrum + spectrum.max() * 1e-13)
    weights, edges = _cliff_weights()
    below, near, far = weights @ level
    drop = np.where(edges * band_hz >= _MIN_BANDWIDTH_HZ, below - np.maximum(near, far), 0)
    best = int(drop.argmax())
    if drop[best] < _CLIFF_DB:
        return rate_hz / 2
    # Over five bands, so that one tone or image above the cliff does not move it.
    held = np.convolve(level > below[best] - drop[best] / 2, np.ones(5), "same") >= 3
    first = int(0.65 * edges[best])
    end = first + int(held[first:].nonzero()[0].max(initial=0)) + 1
    before = level[int(0.8 * end) : end].max() - level[min(int(1.1 * end), _BANDS - 1) :].mean()
    found = before >= _CLIFF_DB and end * band_hz >= _MIN_BANDWIDTH_HZ
    return float(round(end * band_hz)) if found else rate_hz / 2


class _Silences:
    """Finds the runs in which every channel is exactly zero, and the power at their edges."""

    def __init__(self, rate_hz: int) -> None:
        self._shortest = max(round(_MIN_SILENCE_S * rate_hz), 8)
        self._edge = np.arange(max(round(_EDGE_S * rate_hz), 4))
        self._open: tuple[int, float] | None = None  # the start of a run, and the power before it
        self._tail = np.zeros((1, 1), np.float32)  # the end of the previous block
        self.frames = 0
        self.gaps: list[NDArray[np.float64]] = []  # rows of start, end, power before and after

    def _power(self, waves: Samples, starts: NDArray[np.intp]) -> NDArray[np.float64]:
        """The power at each edge; zero where it is no more than rounding noise, as in 8 bits."""
        edges = waves.take(starts[:, None] + self._edge, axis=1, mode="clip")
        power = np.square(edges).mean(axis=2).max(axis=0)
        steps = np.abs(np.diff(edges, axis=2))
        step = np.where(steps > 0, steps, np.inf).min(axis=(0, 2))
        return np.where(power > np.square(2 * step), power, 0.0).astype(np.float64)

    def _cut_power(self, waves: Samples, ends: NDArray[np.intp]) -> NDArray[np.float64]:
        """The power before each run; zero where the sound fades into it, however quickly."""
        power = self._power(waves, ends - len(self._edge))
        last = waves.take(
            ends[:, None] - 1 - self._edge[: -(-len(self._edge) // 8)], 1, mode="clip"
        )
        return np.where(np.square(last).mean(axis=2).max(axis=0) > _FADED * power, power, 0.0)

    def feed(self, waves: Samples, at: int) -> None:
        length, tail = waves.shape[1], self._tail
        self._tail = waves[:, -len(self._edge) :].copy()
        starts, ends = _runs(np.logical_and.reduce(waves == 0))
        keep = (ends - starts >= self._shortest) | (starts == 0) | (ends == length)
        starts, ends = starts[keep], ends[keep]
        if self._open and not (len(starts) and starts[0] == 0):
            starts, ends = np.insert(starts, 0, 0), np.insert(ends, 0, 0)
        if len(starts):
            powers = self._cut_power(waves, starts), self._power(waves, ends)
            gaps = np.stack([starts + at, ends + at, *powers], axis=1)
            if starts[0] == 0:
                gaps[0, ::2] = self._open or (at, *self._cut_power(tail, np.array(tail.shape[1:])))
            self._open = (int(gaps[-1, 0]), gaps[-1, 2]) if ends[-1] == length else None
            gaps = gaps[:-1] if self._open else gaps
            gaps = gaps[gaps[:, 1] - gaps[:, 0] >= self._shortest]
            self.frames += int((gaps[:, 1] - gaps[:, 0]).sum())
            self.gaps.append(gaps[gaps[:, 2] > 0])

    def share(self, frames: int) -> float:
        last = frames - self._open[0] if self._open else 0
        return (self.frames + (last if last >= min(self._shortest, frames) else 0)) / frames

    def dropouts(self, active: float) -> NDArray[np.float64]:
        """The starts and ends of the runs that have sound on both sides, and loud sound on one."""
        if not self.gaps:
            return np.empty((0, 2))
        gaps = np.concatenate(self.gaps)
        louder = gaps[:, 2:].max(axis=1) > active * 10 ** (_LOUDER_EDGE_DB / 10)
        quieter = gaps[:, 2:].min(axis=1) > active * 10 ** (_QUIETER_EDGE_DB / 10)
        return gaps[louder & quieter, :2]


class Meter:
    """Takes a recording in blocks of [frames, channels], and holds no more than one.

    >>> meter = Meter(16_000, 1, "FLOAT")
    >>> meter.feed(np.sin(np.arange(16_000, dtype=np.float32) * np.pi / 8)[:, None] / 2)
    >>> row = meter.result("digest", "WAV")
    >>> row.peak, row.rms_db, row.active_db, row.clipped_samples
    (0.5, -9.03, -9.03, 0)
    """

    def __init__(self, rate_hz: int, channels: int, encoding: str) -> None:
        self._rate_hz, self._channels, self._encoding = rate_hz, channels, encoding
        self._frames = self._full_scale = self._clipped = 0
        self._peak = 0.0
        self._worst_clipping = (0, 0)  # how many samples, and where
        self._origin: Samples | None = None
        self._sums = np.zeros(channels)
        self._products = np.zeros((channels, channels))
        self._powers: list[Samples] = []
        self._spectrum = np.zeros(_BANDS)
        self._silences = _Silences(rate_hz)

    def feed(self, block: Samples) -> None:
        """Measure the next block."""
        waves = np.ascontiguousarray(block.T)
        for wave in waves:
            self._feed_peaks(wave)
        self._silences.feed(waves, self._frames)
        # Sums count from the first mean, or an offset would drown faint sound in float32.
        if self._origin is None:
            self._origin = waves[:, :1024].mean(axis=1, dtype=np.float64).astype(np.float32)
        waves = waves - self._origin[:, None]
        size = min(max(round(_FRAME_S * self._rate_hz), 16), waves.shape[1])
        whole = waves.shape[1] // size * size
        frames, rest = waves[:, :whole].reshape(self._channels, -1, size), waves[:, whole:]
        sums, squares = frames @ np.ones(size, np.float32), np.vecdot(frames, frames)
        self._sums += sums.sum(axis=1, dtype=np.float64) + rest.sum(axis=1)
        if self._channels == 1:
            self._products += squares.sum(dtype=np.float64) + np.vecdot(rest, rest)
        else:
            self._products += np.vecdot(waves[:, None], waves)
        varying = squares - sums * sums / size
        powers = np.where(varying > 1e-5 * squares, varying, 0).max(axis=0) / np.float32(size)
        self._powers.append(powers)
        self._feed_spectrum(waves, powers, size)
        self._frames += len(block)

    def _feed_peaks(self, wave: Samples) -> None:
        top, bottom = float(wave.max()), float(wave.min())
        peak = max(top, -bottom)
        self._peak = max(self._peak, peak)
        if peak >= _FULL_SCALE:
            over = np.abs(wave) >= _FULL_SCALE
            self._full_scale += (count := int(np.count_nonzero(over)))
            if self._encoding in LOSSY:  # A codec ripples the flat tops, and overshoots them.
                self._add_clipping(count, int(over.argmax()))
                return
        for ceiling in (max(top, 0), min(bottom, 0)):
            if abs(ceiling) > peak / 4:
                self._add_clipping(*clipping(wave, ceiling))

    def _add_clipping(self, count: int, at: int) -> None:
        self._clipped += count
        self._worst_clipping = max(self._worst_clipping, (count, self._frames + at))

    def _feed_spectrum(self, waves: Samples, powers: Samples, size: int) -> None:
        """Add the spectra of a few frames: the loudest of each stretch of the block."""
        if waves.shape[1] < _FFT_SIZE:
            return
        stretch = -(-len(powers) // _SPECTRA_A_BLOCK)
        padded = np.zeros(-(-len(powers) // stretch) * stretch, np.float32)
        padded[: len(powers)] = powers
        loudest = padded.reshape(-1, stretch).argmax(axis=1) + np.arange(0, len(powers), stretch)
        starts = np.clip(loudest * size + (size - _FFT_SIZE) // 2, 0, waves.shape[1] - _FFT_SIZE)
        frames = waves[:, starts[:, None] + np.arange(_FFT_SIZE)].reshape(-1, _FFT_SIZE)
        bins = np.abs(np.fft.rfft(frames * _window())[:, :-1])
        self._spectrum += np.einsum("ij,ij->j", bins, bins).reshape(_BANDS, -1).sum(axis=1)

    def result(self, digest: str, container: str) -> Measurement:
        """Finish, after at least one block."""
        assert self._origin is not None
        frames, rate_hz = self._frames, self._rate_hz
        shift = self._sums / frames
        means = shift + self._origin
        covariance = self._products / frames - np.outer(shift, shift)
        active = active_power(np.concatenate(self._powers))
        dropouts = self._silences.dropouts(active)
        longest = np.sort(np.argsort(dropouts[:, 0] - dropouts[:, 1], kind="stable")[:MAX_DROPOUTS])
        dead, copied, inverted = _channel_faults(covariance) if active else ((), (), ())
        has_spectrum = active and self._spectrum.any()
        return Measurement(
            digest=digest,
            container=container,
            encoding=self._encoding,
            rate_hz=rate_hz,
            channels=self._channels,
            frames=frames,
            duration_s=frames / rate_hz,
            peak=self._peak,
            rms_db=decibels(float(covariance.trace() + means @ means) / self._channels),
            active_db=decibels(active),
            dc_offset=round(float(means[np.abs(means).argmax()]), 6),
            full_scale_samples=self._full_scale,
            clipped_samples=self._clipped,
            clipped_at_s=self._worst_clipping[1] / rate_hz if self._clipped else None,
            bandwidth_hz=bandwidth(self._spectrum, rate_hz) if has_spectrum else None,
            silence_share=self._silences.share(frames),
            dropout_count=len(dropouts),
            dropouts_s=tuple((start, end) for start, end in (dropouts[longest] / rate_hz).tolist()),
            dead_channels=dead,
            copied_channels=copied,
            inverted_channels=inverted,
            ambisonic=_is_ambisonic(covariance.diagonal()),
        )


Pairs = tuple[tuple[int, int], ...]


def _channel_faults(covariance: NDArray[np.float64]) -> tuple[tuple[int, ...], Pairs, Pairs]:
    if len(covariance) == 1:
        return (), (), ()
    powers = covariance.diagonal()
    alive = powers > _DEAD * powers.max()
    scale = np.sqrt(np.where(alive, powers, np.inf))
    correlation = np.tril(covariance / np.outer(scale, scale), -1)
    copied: list[tuple[int, int]] = []
    inverted: list[tuple[int, int]] = []
    for channel, row in enumerate(correlation):
        for other in (np.abs(row) > _SAME).nonzero()[0][:1]:
            (copied if row[other] > 0 else inverted).append((channel + 1, int(other) + 1))
    return tuple(((~alive).nonzero()[0] + 1).tolist()), tuple(copied), tuple(inverted)


def _is_ambisonic(powers: NDArray[np.float64]) -> bool:
    """With SN3D, the three first-order channels together have the power of the first."""
    full_order = len(powers) >= 4 and math.isqrt(len(powers)) ** 2 == len(powers)
    return full_order and bool(abs(powers[1:4].sum() - powers[0]) < 0.1 * powers[0])
