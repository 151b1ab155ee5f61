"""The look that all plots share."""

import io
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.text import Text

from rulesql.measures import REGISTRY
from rulesql.ruletable.items import as_item
from rulesql.ruletable.scores import Score
from rulesql.ruletable.short_names import short_name, short_names

INK = "#1f2933"
MUTED = "#616e7c"
RULE = "#e1e5ea"
BLUE = "#1f5fa8"
ORANGE = "#c8551b"
LINES = (BLUE, ORANGE, "#12866f", "#9b4f9e", "#b08a00", "#4aa3d8", "#7a5230", INK)

_DIVERGING = LinearSegmentedColormap.from_list(
    "rulesql", ["#a33c0b", "#ee9d5c", "#d8d8d5", "#5c9fd6", "#123f78"]
)
_GREY = 0.5  # the middle of those colours
_PALEST_BLUE = 0.52
_SIDE_WIDTH = 76  # characters for all the items of a side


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
    """A user's text as a label on its own. `short_names` keeps several apart."""
    return short_name(value, width)


def side_labels(sides: Sequence[list[object]]) -> list[str]:
    """A label for each side of some rules. Its items share the room, and different items read differently."""
    texts = [[str(as_item(item)) for item in side] for side in sides]
    most_items = max(map(len, texts), default=1)
    width = int(np.clip(_SIDE_WIDTH // max(most_items, 1), 18, 40))
    names = short_names((text for side in texts for text in side), width)
    return [", ".join(names[text] for text in side) for side in texts]


def short_number(value: float, _position: object = None) -> str:
    """About three digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}".replace("inf", "∞")


def plain_log_ticks(axis: Axis, low: float, high: float) -> None:
    """Label a logarithmic axis with plain numbers, enough of them over a short span."""
    span = high / low
    if span > 500:
        axis.set_major_locator(ticker.LogLocator())
    elif span > 8:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    else:
        axis.set_major_locator(ticker.MaxNLocator(8, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(ticker.FuncFormatter(short_number))
    axis.set_minor_locator(ticker.NullLocator())


def colour_scale(score: Score, scores: np.ndarray) -> ScalarMappable:
    """Blue for good scores. If the measure has a value for "no link", that is grey, and worse is orange."""
    neutral = _no_link(score)
    if neutral == 1:
        ends = _ends(scores[scores > 0])
        norm: Normalize = LogNorm(*ends)
        departures = np.log(ends)
    else:
        ends = _ends(scores)
        norm = Normalize(*ends)
        departures = ends if score.higher_is_better else -ends

    if neutral is not None:
        first, last = _GREY + departures / abs(departures).max() / 2
    elif score.higher_is_better:
        first, last = _PALEST_BLUE, 1.0
    else:
        first, last = 1.0, _PALEST_BLUE
    return ScalarMappable(norm, ListedColormap(_DIVERGING(np.linspace(first, last, 256))))


def _no_link(score: Score) -> float | None:
    """The score of independent sides, if there are scores on both sides of it: 1 for a ratio, or else 0."""
    if score.measure is None or score.measure.deviation != "independence":
        return None
    if score.range[0] < 0:
        return 0
    # Chi-squared has the range of a ratio, but starts at "no link".
    if score.range == (0, np.inf) and score.measure is not REGISTRY["chi_squared"]:
        return 1
    return None


def _ends(scores: np.ndarray) -> np.ndarray:
    """The two different scores that the colours span."""
    finite = scores[np.isfinite(scores)]
    if len(finite) == 0:
        finite = np.ones(1)
    outliers = 0.01 if len(finite) > 500 else 0  # a few extreme scores would leave all the rest pale
    low, high = np.quantile(finite, [outliers, 1 - outliers])
    if low < high:
        return np.array([low, high])
    if low == 0:
        return np.array([0.0, 1.0])
    return np.sort([0.9 * low, 1.1 * low])


def colours_of(scores: np.ndarray, scale: ScalarMappable) -> np.ndarray:
    """An infinite score takes the colour at its end of the scale, and NULL is clear."""
    return scale.to_rgba(np.clip(scores, *scale.get_clim()))


def add_colour_bar(axes: Axes, scale: ScalarMappable, scores: np.ndarray, name: str, aspect: float) -> None:
    """A pointed end shows that some scores lie beyond it."""
    low, high = scale.get_clim()
    extend: Literal["neither", "min", "max", "both"] = "neither"
    if np.any(scores < low) and np.any(scores > high):
        extend = "both"
    elif np.any(scores < low):
        extend = "min"
    elif np.any(scores > high):
        extend = "max"
    bar = axes.figure.colorbar(scale, ax=axes, label=name, pad=0.02, aspect=aspect, extend=extend)
    bar.ax.spines["outline"].set_visible(False)
    bar.ax.tick_params(length=0, labelsize=9)
    if isinstance(scale.norm, LogNorm):
        plain_log_ticks(bar.ax.yaxis, *scale.get_clim())
