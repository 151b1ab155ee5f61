"""The implicative graph."""

from typing import Any

import duckdb
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

from rulesql.implicative.edges import Arrows, choose_arrows, node_key
from rulesql.options.checks import Names
from rulesql.plots import canvas
from rulesql.plots.layout import Layout, lay_out
from rulesql.plots.rules import open_counted
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import Rules

_FONT = FontProperties(size=9)
_MARGIN, _HEADER, _HEAD, _BOX_HEIGHT = 0.2, 0.65, 0.075, 0.26  # inches
_NARROWEST = 7.0  # inches that the caption needs
_LEVELS = (0.999, 0.99, 0.95)
_STROKES = (("#123f78", 1.7), ("#4a8cc9", 1.15), ("#7b8794", 0.8), ("#b8c0ca", 0.6))
_BOXES: dict[bool, dict[str, Any]] = {
    True: {"facecolor": "#eef4fb", "edgecolor": canvas.BLUE},
    False: {"facecolor": "#fdf1e8", "edgecolor": canvas.ORANGE, "linestyle": (0, (4, 1.5))},
}


def implicative_graph(
    rules: Rules,
    measure: str = "implication_intensity",
    *,
    threshold: float | None = None,
    top: int | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
) -> Figure:
    """Draw the rules between single items as arrows, without the transitive ones.

    A rule that would close a cycle with better ones, such as a weaker converse, is left out too. So
    is a contrapositive that only repeats a rule and its score. The figure counts each kind.

    Args:
        rules: A rule table of one segment. Its longer rules play no part.
        measure: The strength of an arrow.
        threshold: The worst score to draw. The default is 0.95 for a statistical measure between 0
            and 1, such as implication intensity or IP3E, and otherwise none.
        top: Start from only this many rules, the best.
        con: The connection that holds the table.
        by: The columns that split the rules into segments. By default they are told from the table.

    Raises:
        LimitError: The rules that pass join more than 200 items.
    """
    arrows = choose_arrows(open_counted(rules, con, by), measure, threshold, top)
    chosen = arrows.score
    if not arrows.scores:
        passing = "" if arrows.threshold is None else f" with {_level_text(chosen, arrows.threshold)}"
        return canvas.empty_plot(f"There is no rule between two items{passing}.")
    sources, targets = (arrows.rules[side].to_pylist() for side in SIDES)
    sides = {node_key(side): side for side in sources + targets}
    number = {key: i for i, key in enumerate(sides)}
    edges = [(number[node_key(a)], number[node_key(b)]) for a, b in zip(sources, targets, strict=True)]
    names = [canvas.side_label(side) for side in sides.values()]
    widths = [TextToPath().get_text_width_height_descent(name, _FONT, False)[0] / 72 + 0.18 for name in names]
    layout = lay_out(edges, np.array([(width, _BOX_HEIGHT) for width in widths]))

    # One unit of the axes is one inch, so that the boxes fit their text.
    inner_width, inner_height = layout.on_page(layout.size)
    width, height = max(inner_width + 2 * _MARGIN, _NARROWEST), inner_height + _HEADER + _MARGIN
    figure = canvas.Plot(figsize=(width, height), facecolor="white")
    left = (inner_width - width) / 2
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(height - _HEADER, -_HEADER))
    axes.set_axis_off()
    for node, (_, is_present) in enumerate(sides):
        _draw_box(axes, layout, node, names[node], _BOXES[is_present])
    strokes = _strokes(axes, chosen, arrows)
    for edge, stroke in reversed(list(zip(edges, strokes, strict=True))):
        _draw_arrow(axes, layout, layout.routes[edge].copy(), *stroke)
    axes.text(left + _MARGIN, -0.2, _caption(arrows, top), fontsize=8.5, color=canvas.MUTED)
    return canvas.finished(figure)


def _level_text(measure: Score, level: float) -> str:
    return f"{measure.name} {'≥' if measure.higher_is_better else '≤'} {level:g}"


def _caption(arrows: Arrows, top: int | None) -> str:
    drawn = len(arrows.scores)
    passing = drawn + sum(arrows.left_out.values())
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in arrows.left_out.items() if count)
    among = f"the best {passing:,}" if passing == top else f"the {passing:,}"
    caption = f"{drawn:,} of {among} rules drawn."
    return f"{caption} Left out: {reasons}." if reasons else caption


def _strokes(axes: Axes, measure: Score, arrows: Arrows) -> list[tuple[str, float]]:
    """The colour and width of each arrow, with their legend. Both vary, so that it prints in grey."""
    levels = [arrows.scores[-1] if arrows.threshold is None else arrows.threshold]
    if measure.is_probability:
        levels = [level for level in _LEVELS if level > levels[0]] + levels
    bands = [sum(score < level for level in levels[:-1]) for score in arrows.scores]
    styles = _STROKES if len(levels) > 1 else _STROKES[1:]
    keys = [Line2D([], [], color=styles[band][0], linewidth=styles[band][1]) for band in sorted(set(bands))]
    texts = [_level_text(measure, levels[band]) for band in sorted(set(bands))]
    axes.legend(
        keys,
        texts[:1] + [text.removeprefix(measure.name).strip() for text in texts[1:]],
        loc="lower left",
        bbox_to_anchor=(axes.get_xlim()[0] + _MARGIN, -0.35),
        bbox_transform=axes.transData,
        ncols=len(keys),
        frameon=False,
        fontsize=8.5,
        borderpad=0,
        borderaxespad=0,
    )
    return [styles[band] for band in bands]


def _draw_box(axes: Axes, layout: Layout, node: int, name: str, style: dict[str, Any]) -> None:
    (x, y), (width, height) = layout.on_page(layout.centres[node]), layout.on_page(layout.boxes[node])
    corner = (x - width / 2, y - height / 2)
    shape = "round,pad=0,rounding_size=0.05"
    axes.add_artist(FancyBboxPatch(corner, width, height, shape, linewidth=0.8, zorder=2, **style))
    axes.text(x, y, name, font=_FONT, color=canvas.INK, ha="center", va="center_baseline")


def _draw_arrow(axes: Axes, layout: Layout, route: np.ndarray, colour: str, thickness: float) -> None:
    """Join the straight stretches with S-curves, and end in a head."""
    tip = route[-1, 1].copy()
    route[-1, :, 0] -= _HEAD
    points, codes = list(route[0]), [Path.MOVETO, Path.LINETO]
    for start, stop in route[1:]:
        middle = (points[-1][0] + start[0]) / 2
        points += [(middle, points[-1][1]), (middle, start[1]), start, stop]
        codes += [Path.CURVE4] * 3 + [Path.LINETO]
    axes.add_artist(
        PathPatch(
            Path(layout.on_page(np.array(points)), codes), fill=False, color=colour, linewidth=thickness
        )
    )
    head = tip + _HEAD * np.array([(0, 0), (-1.1, 0.45), (-1.1, -0.45)])
    axes.add_artist(Polygon(layout.on_page(head), facecolor=colour, linewidth=0))
