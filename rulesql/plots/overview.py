"""Plots that show a whole rule table at a glance."""

from collections.abc import Callable

import duckdb
import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from rulesql.measures import Measure, find_measure
from rulesql.plots import canvas
from rulesql.plots.scores import (
    NO_RULES,
    floats,
    open_counted,
    require_one_segment,
    require_positive,
    run_file,
    score_sql,
)
from rulesql.sources import Source


def scatter(
    rules: Source,
    x: str = "support",
    y: str = "confidence",
    color: str = "lift",
    *,
    sample: int = 10_000,
    con: duckdb.DuckDBPyConnection | None = None,
) -> Figure:
    """Plot a point for each rule, placed and coloured by three measures.

    Args:
        rules: A rule table.
        x: The measure along the bottom. No measure needs to be a column of the table.
        y: The measure up the side.
        color: The measure that colours the points.
        sample: Of more rules than this, an even sample is drawn, and the plot says so.
        con: The connection that holds the table.
    """
    require_positive(sample=sample)
    measures = [find_measure(name) for name in (x, y, color)]
    _, rules = open_counted(rules, con)
    total = len(rules)
    drawn = rules.order("hash(antecedent, consequent, n, n_ab)").limit(sample)
    xs, ys, scores = floats(drawn.select(", ".join(score_sql(rules, measure) for measure in measures)))
    placed = np.isfinite(xs) & np.isfinite(ys)
    if not placed.any():
        return canvas.empty_plot(f"No rule has a finite {x} and {y}." if total else NO_RULES)
    xs, ys, scores = xs[placed], ys[placed], scores[placed]

    figure, axes = canvas.new_plot(9, 4.8)
    scale = canvas.colour_scale(measures[2], scores)
    colours = canvas.colours_of(scores, scale)
    colours[np.isnan(scores)] = (0, 0, 0, 1)
    size = np.clip(600 / len(xs) ** 0.5, 7, 45)
    axes.scatter(xs, ys, size, colours, alpha=0.85, linewidths=0, rasterized=len(xs) > 2000)
    _set_axis(axes.xaxis, axes.set_xscale, measures[0], xs)
    _set_axis(axes.yaxis, axes.set_yscale, measures[1], ys)
    canvas.add_colour_bar(axes, scale, scores, measures[2].name, aspect=30)
    notes = [
        f"An even sample of {sample:,} of the {total:,} rules" if total > sample else f"Rules: {total:,}"
    ]
    if not placed.all():
        notes.append(f"{np.sum(~placed):,} with an infinite or NULL score are not drawn")
    if np.isnan(scores).any():
        notes.append(f"black: {measures[2].name} is NULL")
    canvas.subtitle(axes, "; ".join(notes))
    return canvas.finished(figure)


def _set_axis(axis: Axis, set_scale: Callable[[str], None], measure: Measure, values: np.ndarray) -> None:
    """Shares of all baskets and unbounded ratios crowd near 0, so a wide span of them is logarithmic."""
    is_skewed = measure.range[1] == np.inf or measure.name in ("support", "coverage", "consequent_support")
    is_logarithmic = is_skewed and 0 < 10 * values.min() < values.max()
    if is_logarithmic:
        set_scale("log")
        canvas.plain_log_ticks(axis, values.min(), values.max())
    axis.set_label_text(measure.name + " (log scale)" * bool(is_logarithmic))


def matrix(
    rules: Source,
    measure: str = "lift",
    *,
    rows: int = 20,
    columns: int = 12,
    con: duckdb.DuckDBPyConnection | None = None,
) -> Figure:
    """Plot a measure in a grid of antecedents by consequents, for the sides whose rules have most examples.

    Args:
        rules: A rule table of one segment. Filter it to choose other sides.
        measure: The measure in the cells.
        rows: The most antecedents to show.
        columns: The most consequents to show.
        con: The connection that holds the table.
    """
    require_positive(rows=rows, columns=columns)
    chosen = find_measure(measure)
    _, rules = open_counted(rules, con)
    require_one_segment(rules)
    scored = rules.select(f"antecedent, consequent, n_ab, {score_sql(rules, chosen)} as score")
    cells = run_file("matrix", scored, rows=rows, columns=columns)
    if not cells:
        return canvas.empty_plot(NO_RULES)
    antecedents = {row: canvas.side_label(items) for row, _, items, _, _ in cells}
    consequents = {column: canvas.side_label(items) for _, column, _, items, _ in cells}
    scores = np.full((len(antecedents), len(consequents)), np.nan)
    for row, column, _, _, score in cells:
        scores[row, column] = score

    left, top = (0.075 * max(map(len, names.values())) for names in (antecedents, consequents))
    figure, axes = canvas.new_plot(
        max(4.5, 1.5 + left + 0.52 * len(consequents)), max(2.2, 0.8 + 0.65 * top + 0.28 * len(antecedents))
    )
    scale = canvas.colour_scale(chosen, scores)
    colours = canvas.colours_of(scores, scale)
    axes.pcolormesh(colours, edgecolors="white", linewidth=1)
    for row, column, _, _, score in cells:
        ink = "white" if score is not None and colours[row, column, :3].mean() < 0.56 else canvas.INK
        text = "NULL" if score is None else _cell_text(score)
        axes.text(
            column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=7.5, color=ink, in_layout=False
        )
    axes.set_yticks(np.add(list(antecedents), 0.5), list(antecedents.values()))
    axes.set_xticks(
        np.add(list(consequents), 0.5),
        list(consequents.values()),
        rotation=40,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set(ylim=(len(antecedents), 0), xlabel="consequent", ylabel="antecedent")
    axes.grid(visible=False)
    axes.tick_params(length=0)
    canvas.add_colour_bar(axes, scale, scores, chosen.name, aspect=max(10, 1.5 * len(antecedents)))
    canvas.subtitle(axes, "A blank cell has no rule")
    return canvas.finished(figure)


def _cell_text(score: float) -> str:
    if abs(score) >= 10:
        return canvas.short_number(score)
    return format(score, ".2f" if abs(score) >= 0.01 else ".1g")
