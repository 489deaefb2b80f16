"""A few seconds of any recording, as a waveform over a spectrogram, and as a sound."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from earmark_audit.clips import Source
from earmark_audit.page.charts import BLUE, FAINT, INK, MUTED, ORANGE, RED, chart, draw_waveform
from earmark_audit.page.parts import Picture, Sound
from earmark_audit.page.sounds import RATES_HZ, playable
from earmark_audit.signals.decoding import read_span
from earmark_audit.signals.meter import Measurement
from earmark_schemas.errors import InputError

Span = tuple[float, float]
Samples = NDArray[np.float64]
MAX_CHANNELS = 4
_MAX_SAMPLES = 1 << 23  # of all channels, read at once
_SIZE_IN = (5.2, 2.9)
_COLUMNS, _BINS, _RANGE_DB = 320, 128, 90
_COLOURS = colormaps["magma"].resampled(24)  # few colours make a small PNG
_FAINT_PEAK = 0.02


@dataclass(frozen=True)
class Excerpt:
    """Times count from the start of the recording, and the window may reach past its ends."""

    samples: Samples
    """Of the part of the window that the recording has, as [frames, channels]."""
    rate_hz: int
    window_s: Span
    channels: list[int]
    """Those that were kept, from 1."""
    row: Measurement

    @property
    def start_s(self) -> float:
        return max(self.window_s[0], 0.0)

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / self.rate_hz

    def between(self, start_s: float, end_s: float) -> tuple[Samples, Samples]:
        """Return the times of the samples in a span, and the samples."""
        ends = np.rint((np.array([start_s, end_s]) - self.start_s) * self.rate_hz)
        first, last = ends.clip(0, len(self.samples)).astype(int)
        return self.start_s + np.arange(first, last) / self.rate_hz, self.samples[first:last]

    def peak_run_s(self, span_s: Span) -> Span:
        """Return the longest stretch within a span over which the signal stays at its peak."""
        times_s, samples = self.between(*span_s)
        if not len(samples):
            return span_s
        sizes = np.abs(samples).max(axis=1)
        peaks = np.flatnonzero(sizes >= 0.999 * sizes.max())
        run = max(np.split(peaks, np.flatnonzero(np.diff(peaks) > 1) + 1), key=len)
        return float(times_s[run[0]]), float(times_s[run[-1]])


def longest_s(row: Measurement) -> float:
    """Return how much of a recording one excerpt may hold.

    >>> longest_s(Measurement(rate_hz=16_000, channels=1))
    12.0
    >>> longest_s(Measurement(rate_hz=48_000, channels=2))
    6.0
    """
    wanted_s = 12.0 if row.rate_hz * min(row.channels, 2) <= 24_000 else 6.0
    return min(wanted_s, _MAX_SAMPLES / (row.rate_hz * row.channels))


def read_excerpt(root: Path, source: Source, row: Measurement, window_s: Span) -> Excerpt:
    """Of many channels, keep those that are at fault, and then the loudest."""
    samples, rate_hz = read_span(root, source, max(window_s[0], 0), window_s[1])
    if len(samples) < 2:
        raise InputError("it has no samples there")
    pairs = (*row.inverted_channels, *row.copied_channels)
    faulty = [*row.dead_channels[:1], *(channel for pair in pairs for channel in pair)]
    loudest = np.argsort(-np.abs(samples).max(axis=0), kind="stable") + 1
    channels = list(dict.fromkeys([*faulty, *loudest.tolist()]))[:MAX_CHANNELS]
    channels.sort()
    kept = samples[:, np.array(channels) - 1].astype(np.float64)
    return Excerpt(kept, rate_hz, window_s, channels, row)


def excerpt_sound(excerpt: Excerpt, *, padded: bool = False) -> Sound:
    """Keep the recording's own level. `padded` starts with the window, to line up with another."""
    caption = f"The whole file, {clock(excerpt.row.duration_s)}."
    if excerpt.end_s - excerpt.start_s < excerpt.row.duration_s - 0.01:
        span = f"{clock(excerpt.start_s)} to {clock(excerpt.end_s)}"
        caption = f"From {span}, of {clock(excerpt.row.duration_s)}."
    samples, rate_hz = excerpt.samples, excerpt.rate_hz
    if samples.shape[1] > 2:
        left, right = sorted(np.argsort(-np.abs(samples).max(axis=0), kind="stable")[:2])
        samples = samples[:, [left, right]]
        caption += f" Channels {excerpt.channels[left]} and {excerpt.channels[right]}"
        caption += f" of {excerpt.row.channels}."
    if padded and (lead_s := excerpt.start_s - excerpt.window_s[0]) > 0.005:
        samples = np.pad(samples, ((round(lead_s * rate_hz), 0), (0, 0)))
        caption += f" After {lead_s:.2f} s of added silence, to line up."
    if rate_hz not in RATES_HZ:
        import soxr

        samples, rate_hz = soxr.resample(samples, rate_hz, 48_000), 48_000
        caption += " Resampled for this page."
    if (peak := float(np.abs(samples).max())) > 1:
        samples = samples / peak
        caption += f" Turned down by {20 * np.log10(peak):.1f} dB."
    elif 0 < peak < _FAINT_PEAK:
        samples = samples * 10
        caption += " Turned up by 20 dB."
    return playable(samples, rate_hz, caption, own_level=True)


def clock(time_s: float) -> str:
    """Return a time as a player or an editor shows it.

    >>> clock(3.217), clock(75.5), clock(10_800)
    ('3.22 s', '1:15.5', '3:00:00.0')
    """
    if time_s < 60:
        return f"{time_s:.2f} s"
    minutes, tenths = divmod(round(time_s * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{hours}:{tenths / 10:04.1f}"


def excerpt_picture(
    excerpt: Excerpt,
    code: str,
    marks_s: list[Span],
    detail_s: Span | None = None,
    top_hz: float | None = None,
) -> Picture:
    """Shade `marks_s`, enlarge `detail_s` at the side, and point out what `code` is about."""
    width = 0.6 if detail_s else 0.8
    nyquist_hz = excerpt.rate_hz / 2

    def draw(figure: Figure) -> None:
        waves = figure.add_axes((0.105, 0.6, width, 0.37))
        spectra = figure.add_axes((0.105, 0.145, width, 0.41), xlabel="Time (s)")
        _draw_waves(waves, excerpt, code)
        _draw_spectra(spectra, excerpt, top_hz or nyquist_hz)
        for axes in (waves, spectra):
            axes.set_xlim(excerpt.window_s)
            axes.yaxis.set_label_coords(-0.078 / width, 0.5)
        waves.set_xticks([])
        for start_s, end_s in marks_s:
            waves.axvspan(start_s, end_s, facecolor=f"{ORANGE}38", edgecolor=RED, lw=0.7, zorder=0)
            top = spectra.get_xaxis_transform()
            spectra.plot(
                [start_s, end_s], [1.03, 1.03], color=RED, lw=2.5, transform=top, clip_on=False
            )
        if code == "signal.bandwidth" and (hz := excerpt.row.bandwidth_hz):
            spectra.axhline(hz / 1000, color="white", lw=0.9, ls="--")
            label, place = f"{hz / 1000:.1f} kHz\N{NO-BREAK SPACE}", (excerpt.window_s[1], hz / 970)
            spectra.text(*place, label, color="white", size=8.5, ha="right", va="bottom")
        if detail_s:
            _draw_detail(figure.add_axes((0.745, 0.6, 0.245, 0.37)), excerpt, detail_s, waves)
        _draw_scale(figure.add_axes((0.12 + width, 0.145, 0.014, 0.41)))

    alt = f"Waveform and spectrogram from {clock(excerpt.start_s)} to {clock(excerpt.end_s)}"
    marked = " and ".join(f"{clock(max(start, 0))} to {clock(end)}" for start, end in marks_s[:3])
    return chart(draw, "", f"{alt}; marked: {marked}." if marked else f"{alt}.", size_in=_SIZE_IN)


def _lanes(excerpt: Excerpt, limit: float) -> Samples:
    """Return where the zero of each channel is drawn."""
    return -2.0 * limit * np.arange(len(excerpt.channels), dtype=np.float64)


def _limit(excerpt: Excerpt) -> float:
    """Return a round amplitude just above the peak; full scale for a file that is all but empty."""
    peak = float(np.abs(excerpt.samples).max())
    if peak < _FAINT_PEAK:
        return 1.0
    return float(MaxNLocator(1, steps=[1, 2, 5, 10]).tick_values(0, peak)[-1])


def _draw_waves(axes: Axes, excerpt: Excerpt, code: str) -> None:
    limit = _limit(excerpt)
    zeros = _lanes(excerpt, limit)
    for channel, zero in zip(excerpt.samples.T, zeros, strict=True):
        axes.axhline(zero, color=FAINT, lw=0.8, zorder=0)
        draw_waveform(axes, channel + zero, excerpt.rate_hz, BLUE, excerpt.start_s)
        if code == "signal.offset":
            axes.axhline(zero + channel.mean(), color=ORANGE, lw=1.2)
            axes.axhline(zero, color=INK, lw=0.6)
    axes.set_ylim(zeros[-1] - 1.08 * limit, 1.08 * limit)
    axes.spines["bottom"].set_visible(False)
    if excerpt.row.channels == 1:
        axes.set_yticks([-limit, 0, limit], [f"\N{MINUS SIGN}{limit:g}", "0", f"{limit:g}"])
        axes.set_ylabel("Amplitude")
    else:
        axes.set_yticks(zeros, list(map(str, excerpt.channels)))
        axes.set_ylabel(f"Channel, ±{limit:g}")


def _draw_detail(axes: Axes, excerpt: Excerpt, span_s: Span, waves: Axes) -> None:
    times_s, samples = excerpt.between(*span_s)
    for channel, zero in zip(samples.T, _lanes(excerpt, _limit(excerpt)), strict=True):
        if len(channel) > 2000:
            draw_waveform(axes, channel + zero, excerpt.rate_hz, BLUE, times_s[0])
        else:
            axes.plot(times_s, channel + zero, color=BLUE, lw=0.8)
    axes.set(xlim=span_s, ylim=waves.get_ylim(), xticks=[], yticks=[], facecolor="#f4f6f9")
    axes.spines[:].set_visible(False)
    label = f"{(span_s[1] - span_s[0]) * 1000:,.0f} ms at\n{sum(span_s) / 2:.2f} s"
    axes.text(
        1, -0.05, label, color=MUTED, size=8.5, ha="right", va="top", transform=axes.transAxes
    )


def spectrogram_db(samples: Samples, rate_hz: int) -> Samples:
    """Return levels as [frequency, time], where a sine at full scale has 0 dB.

    Hann frames of about 16 ms overlap by half. A cell has the greatest power of those it covers.

    >>> levels = spectrogram_db(0.1 * np.sin(2 * np.pi * 2000 * np.arange(16_000) / 16_000), 16_000)
    >>> round(float(levels.max())), int(levels[:, 50].argmax()) * 8000 / len(levels)
    (-20, 2000.0)
    """
    size = 2 * _BINS * int(np.clip(round(rate_hz / 16_000), 1, 16))
    window = np.hanning(size + 1)[:-1]
    padded = np.pad(samples, size // 2)
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[:: size // 2]
    power = np.abs(np.fft.rfft(frames * window)[:, :-1] * 2 / window.sum()) ** 2
    power = power.reshape(len(power), _BINS, -1).max(axis=2)
    starts = np.unique(np.arange(_COLUMNS) * len(power) // _COLUMNS)
    levels: Samples = 10 * np.log10(np.maximum.reduceat(power, starts) + 1e-20).T
    return levels


def _draw_spectra(axes: Axes, excerpt: Excerpt, top_hz: float) -> None:
    levels = np.max([spectrogram_db(one, excerpt.rate_hz) for one in excerpt.samples.T], axis=0)
    colours = _COLOURS(np.clip((levels + _RANGE_DB + 10) / _RANGE_DB, 0, 1), bytes=True)
    extent = excerpt.start_s, excerpt.end_s, 0, excerpt.rate_hz / 2000
    axes.imshow(colours, origin="lower", extent=extent, aspect="auto", interpolation="none")
    axes.set(ylim=(0, top_hz / 1000), ylabel="kHz", facecolor=FAINT)
    axes.xaxis.set_label_coords(0.5, -0.21)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(useOffset=False, style="plain")


def _draw_scale(axes: Axes) -> None:
    steps = _COLOURS(np.arange(_COLOURS.N)[:, None], bytes=True)
    extent = 0, 1, -10 - _RANGE_DB, -10
    axes.imshow(steps, origin="lower", extent=extent, aspect="auto", interpolation="none")
    axes.set(xticks=[], yticks=[-90, -60, -30])
    axes.yaxis.tick_right()
    axes.tick_params(length=0, pad=2, labelsize=7.5)
    axes.spines[:].set_visible(False)
    axes.text(0, -0.07, "dBFS", color=MUTED, size=7.5, va="top", transform=axes.transAxes)
