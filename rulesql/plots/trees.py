"""The cohesion tree and the similarity tree of implicative analysis."""

import duckdb
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import TextToPath

from rulesql.errors import InputError, LimitError
from rulesql.implicative.levels import Class, Level, read_levels
from rulesql.plots import canvas
from rulesql.sources import Source

MAX_VARIABLES = 200

_FONT = FontProperties(size=9)
_ROW, _STEP, _MARGIN, _ABOVE, _BELOW = 0.21, 0.17, 0.2, 0.75, 0.8  # inches
_NARROWEST = 3.6  # inches that the legend needs
# The colour and the width both vary, so that the figure prints in grey.
_STROKES = {False: (canvas.INK, 0.8), True: (canvas.ORANGE, 2.2)}


def cohesion_tree(tree: Source, *, con: duckdb.DuckDBPyConnection | None = None) -> Figure:
    """Draw the result of `implicative.cohesion_tree`, with an arrow from each class to the one it implies.

    Args:
        tree: That table, whole or up to some level.
        con: The connection that holds it.

    Raises:
        LimitError: The tree has more than 200 variables.
    """
    return _draw(tree, con, "cohesion")


def similarity_tree(tree: Source, *, con: duckdb.DuckDBPyConnection | None = None) -> Figure:
    """Draw the result of `implicative.similarity_tree`. The arguments are those of `cohesion_tree`."""
    return _draw(tree, con, "similarity")


def _draw(tree: Source, con: duckdb.DuckDBPyConnection | None, expected: str) -> Figure:
    index, levels = read_levels(tree, con)
    if index != expected:
        raise InputError(f"this is a {index} tree; draw it with plots.{index}_tree")
    if not levels:
        return canvas.empty_plot(f"No two variables have any {index}.")
    rows = _rows(levels)
    if len(rows) > MAX_VARIABLES:
        raise LimitError(
            f"the tree has more than {MAX_VARIABLES} variables, which no page could show; "
            "draw its first levels, as in tree.filter('level <= 100')"
        )
    figure, axes = _frame(rows, levels, index)
    # Where the line of each class starts: its level's place, and its row.
    starts: dict[Class, tuple[float, float]] = {(name,): (0, row) for name, row in rows.items()}
    for place, level in enumerate(levels, 1):
        upper = starts.pop(level.antecedent)
        lower = starts.pop(level.consequent)
        _draw_join(axes, place, upper, lower, level.is_significant, has_arrow=index == "cohesion")
        starts[level.members] = (place, (upper[1] + lower[1]) / 2)
    _add_legend(figure, index)
    return canvas.finished(figure)


def _rows(levels: list[Level]) -> dict[str, float]:
    """The row of each variable. The largest classes come first, with half a row between two."""
    joined = {side for level in levels for side in (level.antecedent, level.consequent)}
    classes = [level.members for level in levels if level.members not in joined]
    rows: dict[str, float] = {}
    for gaps, members in enumerate(sorted(classes, key=len, reverse=True)):
        for name in members:
            rows[name] = len(rows) + gaps / 2
    return rows


def _frame(rows: dict[str, float], levels: list[Level], index: str) -> tuple[Figure, Axes]:
    """Axes with the variables on the left, the levels below, and each level's value above."""
    names = [canvas.label(name) for name in rows]
    widest = max(TextToPath().get_text_width_height_descent(name, _FONT, False)[0] for name in names) / 72
    left = widest + 1.5 * _MARGIN
    inner_width = max(_STEP * (len(levels) + 0.5), _NARROWEST - left - _MARGIN, 1.0)
    last_row = max(rows.values())
    inner_height = _ROW * (last_row + 1.2)
    width = left + inner_width + _MARGIN
    height = _BELOW + inner_height + _ABOVE
    figure = canvas.Plot(figsize=(width, height), facecolor="white")
    axes = figure.add_axes((left / width, _BELOW / height, inner_width / width, inner_height / height))
    axes.set(xlim=(0, len(levels) + 0.5), ylim=(last_row + 0.6, -0.6))
    axes.set_yticks(list(rows.values()), names, font=_FONT)
    places = range(1, len(levels) + 1)
    axes.set_xticks(places, [str(level.number) for level in levels], rotation=90 if len(levels) > 99 else 0)
    axes.set_xlabel("Level", fontsize=9, color=canvas.INK)
    axes.grid(axis="x", color=canvas.RULE, linewidth=0.4)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)

    above = axes.secondary_xaxis("top")
    above.set_xticks(places, [_value_text(level.value) for level in levels], rotation=90)
    above.set_xlabel(index.capitalize(), fontsize=9, color=canvas.INK)
    above.spines[:].set_visible(False)
    axes.tick_params(axis="y", length=0, labelcolor=canvas.INK)
    for scale in (axes, above):
        scale.tick_params(axis="x", length=0, labelsize=7.5, labelcolor=canvas.MUTED)
        for text, level in zip(scale.get_xticklabels(), levels, strict=True):
            if level.is_significant:
                text.set(color=canvas.ORANGE, fontweight="bold")
    return figure, axes


def _value_text(value: float) -> str:
    if value > 0.999:
        return ">0.999"
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _draw_join(
    axes: Axes,
    place: int,
    upper: tuple[float, float],
    lower: tuple[float, float],
    is_significant: bool,
    has_arrow: bool,
) -> None:
    """A thin line from each of the two classes, and the bar between them."""
    thin_colour, thin_width = _STROKES[False]
    for start, row in (upper, lower):
        axes.plot([start, place], [row, row], color=thin_colour, linewidth=thin_width)
    colour, width = _STROKES[is_significant]
    if not has_arrow:
        axes.plot([place, place], [upper[1], lower[1]], color=colour, linewidth=width, zorder=3)
        return
    head_points = 6 if is_significant else 4.5
    head = head_points / 72 / _ROW  # in rows
    axes.plot([place, place], [upper[1], lower[1] - head], color=colour, linewidth=width, zorder=3)
    axes.plot(
        place, lower[1] - head / 2, "v", color=colour, markersize=head_points, markeredgewidth=0, zorder=3
    )


def _add_legend(figure: Figure, index: str) -> None:
    colour, width = _STROKES[True]
    keys = {"significant level": Line2D([], [], color=colour, linewidth=width)}
    if index == "cohesion":
        keys["implies the class below"] = Line2D(
            [], [], color=canvas.INK, marker="v", markersize=4, linewidth=0
        )
    figure.legend(
        keys.values(), keys, loc="lower center", ncols=2, frameon=False, fontsize=8.5, handlelength=1.4
    )
