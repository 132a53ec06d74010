"""Draws the plots of every report in one style.

A plot is SVG text for inlining in a report, and can also be rendered as a PDF for a paper. Neither format
contains a date or a random identifier, so the output is reproducible.
"""

import io
import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from liteseal.support.estimates import Estimate, get_margin
from liteseal.support.text import escape_single_line

PALETTE = ("#0b6e8a", "#e08a1e", "#5b9e4d", "#c2453b", "#7a62b0", "#8a8f98", "#d071a8", "#3fb0c4", "#8c6a3c")
# One per colour, so that series remain distinguishable in greyscale.
_MARKERS = "os^DvPX*h"
_AXIS_COLOR, _ERROR_BAR_COLOR = "#9aa3ad", "#1c2530"
_MAX_LABEL_LENGTH = 28
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": _AXIS_COLOR,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9.5,
    "grid.color": "#e3e7eb",
    "legend.frameon": False,
    # TrueType, because publishers reject the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "liteseal",
    # Dollar signs in a user-supplied name must not be parsed as mathtext.
    "text.parse_math": False,
}
_METADATA = {"svg": ("Date", "Creator", "Format", "Type"), "pdf": ("CreationDate", "Creator", "Producer")}

Series = Mapping[str, Sequence[float | None]]


class Plot(str):
    """SVG text. `render_pdf()` returns the same plot as a PDF."""

    render_pdf: Callable[[], bytes]


def create_plot(draw: Callable[[Any], object], width: float = 8.6, height: float = 3.3) -> Plot:
    """Call `draw` with the matplotlib axes of a new figure. `width` and `height` are in inches."""
    # Imported lazily: it takes a second, which would delay a command that fails early.
    import matplotlib
    from matplotlib.figure import Figure

    def render_figure(file_format: str) -> bytes:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
            figure = Figure(figsize=(width, height), layout="constrained")
            axes = figure.add_subplot()
            axes.set_prop_cycle(color=PALETTE)
            axes.grid(axis="y")
            draw(axes)
            file = io.BytesIO()
            figure.savefig(file, format=file_format, metadata=dict.fromkeys(_METADATA[file_format]))
        return file.getvalue()

    svg = render_figure("svg").decode()
    svg_plot = Plot(svg[svg.index("<svg") :])
    svg_plot.render_pdf = lambda: render_figure("pdf")
    return svg_plot


def plot_bars(
    groups: Sequence[str],
    series: Series,
    y_label: str,
    *,
    stacked: bool = False,
    errors: Series | None = None,
    summary_count: int = 0,
) -> Plot:
    """Plot one bar per series and group, side by side or `stacked`. A value of `None` leaves a gap.

    `errors` gives error bar half-lengths by series. A line separates the last `summary_count` groups.
    """
    first_summary = len(groups) - summary_count
    positions = [index + 0.5 * (index >= first_summary) for index in range(len(groups))]

    def draw_bars(axes: Any) -> None:
        width = 0.7 if stacked else 0.8 / max(len(series), 1)
        above, below = [0.0] * len(groups), [0.0] * len(groups)
        handles = []
        for series_index, (name, values) in enumerate(series.items()):
            heights = [value or 0 for value in values]
            offset = 0 if stacked else (series_index - (len(series) - 1) / 2) * width
            xs = [position + offset for position in positions]
            bottoms = [(above if height >= 0 else below)[i] for i, height in enumerate(heights)]
            handles.append(axes.bar(xs, heights, width, bottom=bottoms))
            tops = [
                Estimate(bottom + value, value.margin) if stacked and isinstance(value, Estimate) else value
                for bottom, value in zip(bottoms, values, strict=True)
            ]
            _draw_error_bars(axes, xs, tops, (errors or {}).get(name))
            for i, height in enumerate(heights if stacked else ()):
                (above if height >= 0 else below)[i] += height
        _set_x_tick_labels(axes, positions, groups)
        if summary_count:
            axes.axvline(first_summary - 0.25, color=_AXIS_COLOR, linewidth=0.8, linestyle="--")
            for label in axes.get_xticklabels()[first_summary:]:
                label.set_fontweight("bold")
        # A few bars should not each fill half the page.
        margin = max(5 - len(groups), 0) / 2 + 0.6
        axes.set_xlim(-margin, max(positions, default=0) + margin)
        axes.axhline(0, color=_AXIS_COLOR, linewidth=0.8)
        axes.set_ylabel(y_label)
        axes.use_sticky_edges = not stacked
        _draw_legend(axes, handles, list(series))

    return create_plot(
        draw_bars,
        height=3.3 + _needs_rotation(groups) * 0.035 * max(map(len, map(_shorten_label, groups)), default=0),
    )


def plot_lines(
    xs: Sequence[float] | Sequence[str],
    series: Series,
    x_label: str,
    y_label: str,
    *,
    errors: Series | None = None,
    joined: bool = True,
) -> Plot:
    """Plot `series` against `xs`. Strings in `xs` are spaced evenly. Unset `joined` if `xs` is unordered."""
    names = [x for x in xs if isinstance(x, str)]
    positions: Sequence[Any] = range(len(xs)) if names else xs

    def draw_lines(axes: Any) -> None:
        handles: list[Any] = []
        for (name, values), marker in zip(series.items(), itertools.cycle(_MARKERS)):
            style = {"markersize": 4.5} if joined else {"markersize": 7, "linestyle": ""}
            # Where curves overlap, the first is on top.
            handles += axes.plot(
                positions,
                _replace_none_with_nan(values),
                marker=marker,
                zorder=2.5 if not handles else 2,
                **style,
            )
            _draw_error_bars(axes, positions, values, (errors or {}).get(name))
        if names:
            _set_x_tick_labels(axes, positions, names)
            axes.set_xlim(-0.4, len(names) - 0.6)
        _configure_axes(axes, x_label, y_label)
        _draw_legend(axes, handles, list(series))

    return create_plot(draw_lines)


def plot_points(
    labelled_points: Mapping[str, tuple[float, float]],
    x_label: str,
    y_label: str,
    *,
    background_points: Sequence[tuple[float, float]] = (),
    errors: Mapping[str, float | None] | None = None,
) -> Plot:
    """Draw a scatter plot of `labelled_points`, with a legend, over `background_points` in grey."""

    def draw_points(axes: Any) -> None:
        if background_points:
            axes.plot(*zip(*background_points, strict=True), ".", color="#c3c9d0")
        handles = []
        for (name, (x, y)), marker in zip(labelled_points.items(), itertools.cycle(_MARKERS)):
            handles += axes.plot([x], [y], marker=marker, markersize=7, linestyle="")
            _draw_error_bars(axes, [x], [y], [(errors or {}).get(name)])
        _configure_axes(axes, x_label, y_label)
        _draw_legend(axes, handles, list(labelled_points), min_entries=1)

    return create_plot(draw_points)


def _replace_none_with_nan(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _draw_error_bars(
    axes: Any, xs: Sequence[float], ys: Sequence[float | None], errors: Sequence[float | None] | None
) -> None:
    """Draw `errors`, or the margins of `ys` if any of those is an `Estimate`."""
    if any(isinstance(y, Estimate) for y in ys):
        errors = list(map(get_margin, ys))
    if errors and any(error is not None for error in errors):
        style = {"fmt": "none", "ecolor": _ERROR_BAR_COLOR, "elinewidth": 0.9, "capsize": 2.5, "zorder": 3}
        axes.errorbar(
            xs, _replace_none_with_nan(ys), _replace_none_with_nan(errors), gid="error-bars", **style
        )


def _configure_axes(axes: Any, x_label: str, y_label: str) -> None:
    """Label the axes and include zero in the y range: a truncated axis exaggerates small differences."""
    axes.update_datalim([(0, 0)], updatex=False)
    axes.autoscale_view(scalex=False)
    axes.set_ylim(bottom=0 if axes.dataLim.ymin >= 0 else None)
    axes.set(xlabel=x_label, ylabel=y_label)


def _needs_rotation(names: Sequence[str]) -> bool:
    return len(names) * max(map(len, names), default=0) > 100


def _set_x_tick_labels(axes: Any, positions: Sequence[float], names: Sequence[str]) -> None:
    rotation = {"rotation": 35 if len(names) < 30 else 90, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(positions, map(_shorten_label, names), **rotation if _needs_rotation(names) else {})


def _shorten_label(text: str) -> str:
    """Elide the middle of a long `text`, because paths differ at their ends."""
    text, half = escape_single_line(text), _MAX_LABEL_LENGTH // 2
    return text if len(text) <= _MAX_LABEL_LENGTH else f"{text[: half - 1]}…{text[-half:]}"


def _draw_legend(axes: Any, handles: list[Any], names: list[str], min_entries: int = 2) -> None:
    if len(names) >= min_entries:
        columns = max(1, min(len(names), 120 // (max(map(len, names)) + 7)))
        axes.legend(
            handles, map(escape_single_line, names), loc="lower left", bbox_to_anchor=(0, 1), ncols=columns
        )
