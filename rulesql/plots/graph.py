"""The implicative graph."""

from typing import Any, NamedTuple

import duckdb
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

from rulesql.implicative.edges import Arrows, Node, choose_arrows, node_key
from rulesql.implicative.layers import Edge
from rulesql.implicative.layout import Layout, lay_out
from rulesql.options.checks import Names
from rulesql.plots import canvas
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import Rules, RuleTable

_FONT = FontProperties(size=9)
_MARGIN = 0.2  # inches, as are the next five
_HEADER = 0.65
_HEAD = 0.075
_BOX_HEIGHT = 0.26
_BOX_PADDING = 0.18
_NARROWEST = 7.0  # what the caption needs
_POINTS_PER_INCH = 72
_LEVELS = (0.999, 0.99, 0.95)


class _Stroke(NamedTuple):
    """How an arrow is drawn. Both vary, so that the figure prints in grey."""

    colour: str
    width: float


_STROKES = (
    _Stroke("#123f78", 1.7),
    _Stroke("#4a8cc9", 1.15),
    _Stroke("#7b8794", 0.8),
    _Stroke("#b8c0ca", 0.6),
)
# By whether the item is present, rather than negated.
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
    """Draw the rules between single items as arrows, without those that better ones already imply.

    A rule that would close a cycle with better ones, such as a weaker converse, is left out too. So
    is a contrapositive that only repeats a rule and its score. The figure counts each kind.

    Args:
        rules: A rule table of one segment. Its longer rules play no part.
        measure: The strength of an arrow.
        threshold: The worst score to draw. The default is 0.95 for a statistical measure between 0
            and 1, such as implication intensity or IP3E, and otherwise none.
        top: Draw only this many arrows, the best of those that are left.
        con: The connection that holds the table.
        by: The columns that split the rules into segments. By default they are told from the table.

    Raises:
        LimitError: The arrows join more than 200 items.
    """
    arrows = choose_arrows(RuleTable(rules, con, by), measure, threshold, top)
    if not arrows.scores:
        passing = "" if arrows.threshold is None else f" with {_level_text(arrows.score, arrows.threshold)}"
        return canvas.empty_plot(f"There is no rule between two items{passing}.")
    sides, edges = _nodes_and_edges(arrows)
    names = canvas.side_labels(list(sides.values()))
    layout = lay_out(edges, np.array([(_text_width(name) + _BOX_PADDING, _BOX_HEIGHT) for name in names]))

    # One unit of the axes is one inch, so that the boxes fit their text.
    inner_width, inner_height = layout.on_page(layout.size)
    width = max(inner_width + 2 * _MARGIN, _NARROWEST)
    height = inner_height + _HEADER + _MARGIN
    figure = canvas.Plot(figsize=(width, height), facecolor="white")
    left = (inner_width - width) / 2
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(height - _HEADER, -_HEADER))
    axes.set_axis_off()
    for node, (_, is_present) in enumerate(sides):
        _draw_box(axes, layout, node, names[node], _BOXES[is_present])
    strokes = _strokes(arrows)
    drawn = [_stroke_of(score, strokes) for score in arrows.scores]
    for edge, stroke in zip(reversed(edges), reversed(drawn), strict=True):  # the best lie on top
        _draw_arrow(axes, layout, edge, stroke)
    _draw_legend(axes, arrows.score, {level: stroke for level, stroke in strokes.items() if stroke in drawn})
    axes.text(left + _MARGIN, -0.2, _caption(arrows), fontsize=8.5, color=canvas.MUTED)
    return canvas.finished(figure)


def _nodes_and_edges(arrows: Arrows) -> tuple[dict[Node, list[object]], list[Edge]]:
    """The side that each node stands for, and each arrow as two positions among the nodes."""
    sources = arrows.rules["antecedent"].to_pylist()
    targets = arrows.rules["consequent"].to_pylist()
    sides = {node_key(side): side for side in sources + targets}
    position_of = {node: position for position, node in enumerate(sides)}
    edges = []
    for source, target in zip(sources, targets, strict=True):
        edges.append((position_of[node_key(source)], position_of[node_key(target)]))
    return sides, edges


def _text_width(text: str) -> float:
    width, _, _ = TextToPath().get_text_width_height_descent(text, _FONT, ismath=False)
    return width / _POINTS_PER_INCH


def _level_text(measure: Score, level: float) -> str:
    return f"{measure.name} {'≥' if measure.higher_is_better else '≤'} {level:g}"


def _caption(arrows: Arrows) -> str:
    drawn = len(arrows.scores)
    caption = f"{drawn:,} of the {drawn + sum(arrows.left_out.values()):,} rules drawn."
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in arrows.left_out.items() if count)
    return f"{caption} Left out: {reasons}." if reasons else caption


def _strokes(arrows: Arrows) -> dict[float, _Stroke]:
    """The stroke for each level that an arrow may reach, the best first. Every arrow reaches the last."""
    worst = arrows.scores[-1] if arrows.threshold is None else arrows.threshold
    better = [level for level in _LEVELS if level > worst] if arrows.score.is_probability else []
    if not better:
        return {worst: _STROKES[1]}
    return dict(zip([*better, worst], _STROKES, strict=False))


def _stroke_of(score: float, strokes: dict[float, _Stroke]) -> _Stroke:
    *better, worst = strokes
    for level in better:
        if score >= level:
            return strokes[level]
    return strokes[worst]


def _draw_legend(axes: Axes, measure: Score, strokes: dict[float, _Stroke]) -> None:
    keys = [Line2D([], [], color=stroke.colour, linewidth=stroke.width) for stroke in strokes.values()]
    first, *others = strokes
    axes.legend(
        keys,
        [_level_text(measure, first), *(f"≥ {level:g}" for level in others)],
        loc="lower left",
        bbox_to_anchor=(axes.get_xlim()[0] + _MARGIN, -0.35),
        bbox_transform=axes.transData,
        ncols=len(keys),
        frameon=False,
        fontsize=8.5,
        borderpad=0,
        borderaxespad=0,
    )


def _draw_box(axes: Axes, layout: Layout, node: int, name: str, style: dict[str, Any]) -> None:
    x, y = layout.on_page(layout.centres[node])
    width, height = layout.on_page(layout.boxes[node])
    corner = (x - width / 2, y - height / 2)
    shape = "round,pad=0,rounding_size=0.05"
    axes.add_artist(FancyBboxPatch(corner, width, height, shape, linewidth=0.8, zorder=2, **style))
    axes.text(x, y, name, font=_FONT, color=canvas.INK, ha="center", va="center_baseline")


def _draw_arrow(axes: Axes, layout: Layout, edge: Edge, stroke: _Stroke) -> None:
    points = layout.curve(edge, short_by=_HEAD)
    codes = np.full(len(points), Path.CURVE4)
    codes[0] = Path.MOVETO
    path = Path(layout.on_page(points), codes)
    axes.add_artist(PathPatch(path, fill=False, color=stroke.colour, linewidth=stroke.width))
    head = points[-1] + _HEAD * np.array([(1, 0), (-0.1, 0.45), (-0.1, -0.45)])
    axes.add_artist(Polygon(layout.on_page(head), facecolor=stroke.colour, linewidth=0))
