"""The look that all plots share."""

import io
import re
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.text import Text

from rulesql.ruletable.items import side_text
from rulesql.ruletable.scores import Score

INK, MUTED, RULE = "#1f2933", "#616e7c", "#e1e5ea"
BLUE, ORANGE = "#1f5fa8", "#c8551b"
LINES = (BLUE, ORANGE, "#12866f", "#9b4f9e", "#b08a00", "#4aa3d8", "#7a5230", INK)

_DIVERGING = LinearSegmentedColormap.from_list(
    "rulesql", ["#a33c0b", "#ee9d5c", "#d8d8d5", "#5c9fd6", "#123f78"]
)
# XML cannot hold these, so one in an item would spoil a whole SVG file.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


class Plot(Figure):
    """A figure that a notebook shows although pyplot does not know it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_plot(width: float, height: float, **grid: Any) -> tuple[Plot, Any]:
    """A figure of this size in inches, and its axes as `subplots` gives them."""
    figure = Plot(figsize=(width, height), layout="constrained", facecolor="white")
    axes = figure.subplots(**grid)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
        each.spines[["left", "bottom"]].set_color(RULE)
        each.tick_params(which="both", color=RULE, labelcolor=INK, labelsize=9)
        each.grid(color=RULE, linewidth=0.6)
        each.set_axisbelow(True)
    return figure, axes


def empty_plot(reason: str) -> Figure:
    """A figure that says why there is nothing to draw."""
    figure = Plot(figsize=(7, 1), facecolor="white")
    figure.text(0.5, 0.5, reason, ha="center", va="center", color=MUTED)
    return finished(figure)


def finished(figure: Figure) -> Figure:
    """Keep all text as typed: matplotlib would read `$5 to $10` as mathematics."""
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        text.set_usetex(False)
    return figure


def subtitle(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=9.5, color=MUTED)


def label(value: object, width: int = 48) -> str:
    """A user's text on one line. A long one loses its middle, as names often differ at their ends."""
    text = _CONTROL.sub(" ", str(value))
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"


def side_label(items: list[Any]) -> str:
    """One side of a rule. Its items share the room, so that each can still be told."""
    width = min(40, max(12, 76 // max(len(items), 1)))
    return label(", ".join(label(side_text([item]), width) for item in items), 90)


def short_number(value: float, _position: object = None) -> str:
    """About three digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}".replace("inf", "∞")


def plain_log_ticks(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis with plain numbers, enough of them over a short span."""
    span = high / low
    steps = (1,) if span > 500 else (1, 2, 5)
    axis.set_major_locator(
        ticker.LogLocator(subs=steps) if span > 8 else ticker.MaxNLocator(8, steps=[1, 2, 5, 10])
    )
    axis.set_major_formatter(ticker.FuncFormatter(short_number))
    axis.set_minor_locator(ticker.NullLocator())


def colour_scale(score: Score, scores: np.ndarray) -> ScalarMappable:
    """Blue for good scores. If the measure has a value for "no link", that is grey, and worse is orange."""
    compares_with_chance = score.measure is not None and score.measure.deviation == "independence"
    is_ratio = compares_with_chance and score.range == (0, np.inf) and score.name != "chi_squared"
    is_signed = compares_with_chance and score.range[0] < 0
    usable = scores[np.isfinite(scores)]
    if is_ratio:
        usable = usable[usable > 0]
    outliers = 0.01 if len(usable) > 500 else 0  # a few extreme scores would leave all the rest pale
    ends = np.quantile(usable, [outliers, 1 - outliers]) if len(usable) else np.ones(2)
    if ends[0] == ends[1]:
        ends = np.sort(ends * [0.9, 1.1]) if ends[0] else np.array([0.0, 1.0])
    sign = 1 if score.higher_is_better else -1
    if is_ratio or is_signed:
        reach = np.log(ends) if is_ratio else sign * ends
        stops = 0.5 + reach / abs(reach).max() / 2
    else:
        stops = np.array([0.52, 1.0])[::sign]
    colours = ListedColormap(_DIVERGING(np.linspace(stops[0], stops[1], 256)))
    return ScalarMappable((LogNorm if is_ratio else Normalize)(*ends), colours)


def colours_of(scores: np.ndarray, scale: ScalarMappable) -> np.ndarray:
    """An infinite score takes the colour at its end of the scale, and NULL is clear."""
    return scale.to_rgba(np.clip(scores, *scale.get_clim()))


def add_colour_bar(axes: Axes, scale: ScalarMappable, scores: np.ndarray, name: str, aspect: float) -> None:
    """A pointed end shows that some scores lie beyond it."""
    low, high = scale.get_clim()
    if np.any(scores < low):
        extend = "both" if np.any(scores > high) else "min"
    else:
        extend = "max" if np.any(scores > high) else "neither"
    bar = axes.figure.colorbar(scale, ax=axes, label=name, pad=0.02, aspect=aspect, extend=extend)
    bar.ax.spines["outline"].set_visible(False)
    bar.ax.tick_params(length=0, labelsize=9)
    if isinstance(scale.norm, LogNorm):
        plain_log_ticks(bar.ax.yaxis, *scale.get_clim())
