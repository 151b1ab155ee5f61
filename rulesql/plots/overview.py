"""Plots that show a whole rule table at a glance."""

from collections.abc import Callable
from typing import NamedTuple

import duckdb
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from rulesql.options.checks import Names, check_whole
from rulesql.plots import canvas
from rulesql.plots.rules import NO_RULES, open_counted, run_query
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow

_SHARES_OF_ALL = ("support", "coverage", "consequent_support")
_CHARACTER_WIDTH = 0.075  # inches
_DARK = 0.56  # the mean of red, green and blue under which a cell's text is white


class _Cell(NamedTuple):
    """A row of sql/plots/matrix.sql."""

    row: int
    column: int
    antecedent: list[object]
    consequent: list[object]
    score: float | None


def scatter(
    rules: Rules,
    x: str = "support",
    y: str = "confidence",
    color: str = "lift",
    *,
    sample: int = 10_000,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
) -> Figure:
    """Plot a point for each rule, placed and coloured by three measures or columns of your own.

    Args:
        rules: A rule table.
        x: The measure along the bottom. No measure needs to be a column of the table.
        y: The measure up the side.
        color: The measure that colours the points.
        sample: Of more rules than this, an even sample is drawn, and the plot says so.
        con: The connection that holds the table.
        by: The columns that split the rules into segments. By default they are told from the table.
    """
    check_whole("sample", sample, 1)
    table = open_counted(rules, con, by)
    total = len(table)
    if total > sample:
        table = _even_sample(table, sample)
    along = table.score(x)
    up = table.score(y)
    colouring = table.score(color)
    placed = np.isfinite(along.values) & np.isfinite(up.values)
    if not placed.any():
        return canvas.empty_plot(f"No rule has a finite {x} and {y}." if total else NO_RULES)
    xs = along.values[placed]
    ys = up.values[placed]
    scores = colouring.values[placed]

    figure, axes = canvas.new_plot(9, 4.8)
    scale = canvas.colour_scale(colouring, scores)
    colours = canvas.colours_of(scores, scale)
    colours[np.isnan(scores)] = to_rgba("black")
    size = np.clip(600 / len(xs) ** 0.5, 7, 45)
    axes.scatter(xs, ys, size, colours, alpha=0.85, linewidths=0, rasterized=len(xs) > 2000)
    _set_axis(axes.xaxis, axes.set_xscale, along, xs)
    _set_axis(axes.yaxis, axes.set_yscale, up, ys)
    canvas.add_colour_bar(axes, scale, scores, colouring.name, aspect=30)
    notes = [
        f"An even sample of {sample:,} of the {total:,} rules" if total > sample else f"Rules: {total:,}"
    ]
    if not placed.all():
        notes.append(f"{np.sum(~placed):,} with an infinite or NULL score are not drawn")
    if np.isnan(scores).any():
        notes.append(f"black: {colouring.name} is NULL")
    canvas.subtitle(axes, "; ".join(notes))
    return canvas.finished(figure)


def _even_sample(table: RuleTable, size: int) -> RuleTable:
    """The same rules each time, whatever their order."""
    numbered = table.query(rulesql_row=np.arange(len(table), dtype=float))
    drawn = numbered.order("hash(antecedent, consequent, n, n_ab)").limit(size).select("rulesql_row")
    rows = arrow.to_numpy(drawn.to_arrow_table().column(0), np.int64)
    return RuleTable(table.relation(table.table.take(arrow.from_numpy(rows))), by=[])


def _set_axis(axis: Axis, set_scale: Callable[[str], None], score: Score, values: np.ndarray) -> None:
    """Shares of all baskets and unbounded ratios crowd near 0, so a wide span of them is logarithmic."""
    is_skewed = score.range[1] == np.inf or score.name in _SHARES_OF_ALL
    if is_skewed and 0 < 10 * values.min() < values.max():
        set_scale("log")
        canvas.plain_log_ticks(axis, values.min(), values.max())
        axis.set_label_text(f"{canvas.label(score.name)} (log scale)")
    else:
        axis.set_label_text(canvas.label(score.name))


def matrix(
    rules: Rules,
    measure: str = "lift",
    *,
    rows: int = 20,
    columns: int = 12,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
) -> Figure:
    """Plot a measure in a grid of antecedents by consequents, for the sides whose rules have most examples.

    Args:
        rules: A rule table of one segment. Filter it to choose other sides.
        measure: The measure in the cells.
        rows: The most antecedents to show.
        columns: The most consequents to show.
        con: The connection that holds the table.
        by: The columns that split the rules into segments. By default they are told from the table.
    """
    check_whole("rows", rows, 1)
    check_whole("columns", columns, 1)
    table = open_counted(rules, con, by)
    table.require_one_segment()
    chosen = table.score(measure)
    scored = table.query(rulesql_score=chosen.values).select(
        "antecedent, consequent, n_ab, rulesql_score as score"
    )
    cells = [_Cell(*row) for row in run_query("matrix", scored, rows=rows, columns=columns)]
    if not cells:
        return canvas.empty_plot(NO_RULES)
    antecedents = _labels_in_order({cell.row: cell.antecedent for cell in cells})
    consequents = _labels_in_order({cell.column: cell.consequent for cell in cells})
    scores = np.full((len(antecedents), len(consequents)), np.nan)
    for cell in cells:
        scores[cell.row, cell.column] = cell.score

    figure, axes = _grid(antecedents, consequents)
    scale = canvas.colour_scale(chosen, scores)
    colours = canvas.colours_of(scores, scale)
    axes.pcolormesh(colours, edgecolors="white", linewidth=1)
    for cell in cells:
        is_dark = cell.score is not None and colours[cell.row, cell.column, :3].mean() < _DARK
        axes.text(
            cell.column + 0.5,
            cell.row + 0.5,
            _cell_text(cell.score),
            ha="center",
            va="center",
            fontsize=7.5,
            color="white" if is_dark else canvas.INK,
            in_layout=False,
        )
    canvas.add_colour_bar(axes, scale, scores, chosen.name, aspect=max(10, 1.5 * len(antecedents)))
    canvas.subtitle(axes, "A blank cell has no rule")
    return canvas.finished(figure)


def _labels_in_order(sides: dict[int, list[object]]) -> list[str]:
    return canvas.side_labels([sides[position] for position in sorted(sides)])


def _grid(antecedents: list[str], consequents: list[str]) -> tuple[Figure, Axes]:
    """Axes with a labelled row for each antecedent, from the top, and a column for each consequent."""
    left_margin = _CHARACTER_WIDTH * max(map(len, antecedents))
    bottom_margin = 0.65 * _CHARACTER_WIDTH * max(map(len, consequents))  # these labels slant
    width = max(4.5, 1.5 + left_margin + 0.52 * len(consequents))
    height = max(2.2, 0.8 + bottom_margin + 0.28 * len(antecedents))
    figure, axes = canvas.new_plot(width, height)
    axes.set_yticks(np.arange(len(antecedents)) + 0.5, antecedents)
    axes.set_xticks(
        np.arange(len(consequents)) + 0.5, consequents, rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.set(xlim=(0, len(consequents)), ylim=(len(antecedents), 0), xlabel="consequent", ylabel="antecedent")
    axes.grid(visible=False)
    axes.tick_params(length=0)
    return figure, axes


def _cell_text(score: float | None) -> str:
    if score is None:
        return "NULL"
    if abs(score) >= 10:
        return canvas.short_number(score)
    return format(score, ".2f" if abs(score) >= 0.01 else ".1g")
