"""The look that all charts share, and their way into the page as SVG."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import NDArray

from earmark_audit.page.parts import Media, Picture
from earmark_schemas.errors import InputError, printable

INK, MUTED, FAINT = "#1c2430", "#5d6878", "#e3e7ed"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
)
CHART_IN = (3.9, 2.9)
"""Narrow enough that a phone shows the text at nearly its own size."""
_ENVELOPE_COLUMNS = 500
_ROUND_STEPS = (1, 2, 5, 10)
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": "#aab2bf",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # or each drawing measures every tick to place a title
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "svg.fonttype": "none",
    "svg.hashsalt": "earmark",  # ids are random without it
}


def chart(
    draw: Callable[[Figure], object],
    title: str,
    alt: str,
    caption: str = "",
    size_in: tuple[float, float] = CHART_IN,
) -> Picture:
    """Draw under our style alone, whatever the user's matplotlibrc says."""
    svg = io.BytesIO()
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts set the text
        figure = Figure(size_in)
        draw(figure)
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    width_px, height_px = (round(side * 96) for side in size_in)
    return Picture(
        Media("image/svg+xml", svg.getvalue()), (width_px, height_px), title, alt, caption
    )


def add_axes(
    figure: Figure, x_label: str, y_label: str, *, bottom: float = 0.16, top: float = 0.97
) -> Axes:
    """Margins and labels have fixed places, since fitting them costs as much as drawing."""
    left = 0.6 / figure.get_figwidth()
    box = (left, bottom, 0.965 - left, top - bottom)
    axes = figure.add_axes(box, xlabel=x_label, ylabel=y_label)
    width_in, height_in = figure.get_size_inches() * box[2:]
    axes.xaxis.set_label_coords(0.5, -0.27 / height_in)
    axes.yaxis.set_label_coords(-0.41 / width_in, 0.5)
    axes.locator_params(nbins=6, steps=_ROUND_STEPS)
    return axes


def legend_above(axes: Axes) -> None:
    """Put the legend over the axes, three entries to a line."""
    axes.legend(loc="lower center", bbox_to_anchor=(0.46, 1.02), ncols=3, borderaxespad=0)


def top_under_legend(entries: int) -> float:
    """Return the top of the axes, as a share of the figure, that leaves room for the legend."""
    return 0.97 - 0.065 * -(-entries // 3)


def short_label(text: str, limit: int = 24) -> str:
    """Make a release's own text fit a chart, and XML."""
    return printable(text[:limit]) + ("…" if len(text) > limit else "")


def histogram(
    series: Mapping[str, Sequence[float]],
    title: str,
    quantity: str,
    unit: str,
    things: str,
    *,
    outliers: bool = False,
) -> Picture:
    """Stack the series. The alt text and the caption state the range and the median.

    With `outliers`, a bar too low to see gets a marker, and a long tail a logarithmic axis.
    Values that are all alike stand in the middle.
    """
    # Rounded, or equal values on a bin's edge would fall on both sides of it.
    series = {name: [round(value, 6) for value in one] for name, one in series.items()}
    values = np.array([value for one in series.values() for value in one])
    if not values.size:
        raise InputError(f"the release has no {things}")
    if np.abs(values).max() > 1e9:
        raise InputError(f"some {things} have values that no axis can hold")
    low, median, high = np.percentile(values, [0, 50, 100])

    def draw(figure: Figure) -> None:
        top = top_under_legend(sum(bool(name and one) for name, one in series.items()))
        axes = add_axes(figure, f"{quantity} ({unit})", things.capitalize(), top=top)
        bins = int(np.clip(3 * values.size**0.5, 10, 40))
        locator = MaxNLocator(bins, steps=_ROUND_STEPS)
        ends = low, max(high, low + 0.1)
        if outliers and high - low < abs(median) / 20:  # as where all clips have one length
            ends = median - abs(median) / 2, median + abs(median) / 2
        edges = np.round(locator.tick_values(*ends), 6)
        if outliers and low > 0 and high > 20 * median:
            edges = np.geomspace(low, high, bins + 1)
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        below = np.zeros(len(edges) - 1)
        for (name, one), colour in zip(series.items(), PALETTE, strict=False):
            above = below + np.histogram(one, edges)[0]
            if one:
                label = f" {name}" if name.startswith("_") else name  # or the legend skips it
                axes.stairs(
                    above, edges, baseline=below, fill=True, color=colour, lw=0, label=label
                )
            below = above
        axes.vlines(edges[1:-1], 0, np.minimum(below[:-1], below[1:]), color="white", lw=0.7)
        if outliers:
            rare = ((edges[:-1] + edges[1:]) / 2)[(below > 0) & (below < below.max() / 100)]
            axes.plot(rare, np.full(len(rare), below.max() / 30), "v", color=MUTED, ms=3.5)
        axes.set_ylim(0, below.max() * 1.05)
        if below.max() >= 1000:  # longer numbers would run into the label
            axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=_ROUND_STEPS))
        axes.grid(axis="y")
        if any(series):
            legend_above(axes)

    least, middle, most = (
        f"{x:,.0f}" if abs(x) >= 999 else f"{x:.3g}" for x in (low, median, high)
    )
    facts = f"{values.size:,} {things}, from {least} to {most} {unit}; median {middle}."
    if outliers and least == most:
        facts = f"{things.capitalize()}: {values.size:,}, at {least} {unit}."
    return chart(draw, title, f"Histogram. {quantity} of {facts}", facts)


def draw_waveform(
    axes: Axes, samples: NDArray[np.float64], rate_hz: int, colour: str, start_s: float = 0.0
) -> None:
    """Fill between each column's least and greatest sample, so that no peak is lost."""
    starts = np.arange(0, len(samples), -(-len(samples) // _ENVELOPE_COLUMNS))
    low, high = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    axes.fill_between(start_s + starts / rate_hz, low, high, color=colour, lw=0.4)
