"""Plots of a score along an axis: counter-examples, or time."""

import math
from collections.abc import Sequence
from datetime import date
from itertools import cycle
from typing import Any, NamedTuple

import duckdb
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rulesql import measures as functions
from rulesql.errors import InputError
from rulesql.measures import find_measure
from rulesql.measures.registry import DEFAULT_OMEGA
from rulesql.options.checks import Names, as_list, check_whole
from rulesql.plots import canvas
from rulesql.plots.rules import NO_RULES, open_counted, run_query
from rulesql.ruletable.short_names import period_name, short_names
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime.sqltext import identifier, literal
from rulesql.sources.columns import find_name

_POINTS = 600
_MOST_PERIOD_LABELS = 12
_AXIS_CHARACTERS = 100
_DASHES = ("-", "--", ":", "-.")


class _Line(NamedTuple):
    """A row of sql/plots/over_time.sql."""

    n_rules: int
    antecedent: list[object]
    consequent: list[object]
    segment: list[str | None]
    periods: list[Any]
    scores: list[float | None]


def measure_curve(
    measures: str | Sequence[str] = ("ipee", "inclusion", "ip3e"),
    *,
    n: int = 100,
    n_a: int = 20,
    n_b: int = 50,
    scales: Sequence[int] = (1,),
    omega: float = DEFAULT_OMEGA,
) -> Figure:
    """Plot how measures fall as a rule with given sides gathers counter-examples.

    Args:
        measures: One measure or several.
        n: The number of baskets.
        n_a: The baskets that hold the antecedent.
        n_b: The baskets that hold the consequent.
        scales: A curve is drawn with the three counts multiplied by each of these.
        omega: For the measures that take it.
    """
    chosen = [find_measure(name) for name in as_list(measures)]
    check_whole("n", n, 1)
    check_whole("n_a", n_a, 1)
    check_whole("n_b", n_b, 1)
    for scale in scales:
        check_whole("scales", scale, 1)
    if max(n_a, n_b) > n or not chosen or not len(scales):
        raise InputError("measure_curve needs a measure, a scale, and n_a and n_b of at most n")

    figure, axes = canvas.new_plot(8, 4.4)
    fewest = max(0, n_a - n_b)  # counter-examples
    most = min(n_a, n - n_b)
    for measure_number, measure in enumerate(chosen):
        function = getattr(functions, measure.name)
        options = {"omega": omega} if measure.takes_omega else {}
        for scale_number, scale in enumerate(scales):
            against = np.unique(np.linspace(fewest * scale, most * scale, _POINTS).round())
            scores = function(n * scale, n_a * scale, n_b * scale, n_a * scale - against, **options)
            # Colours tell the measures apart and dashes the scales, unless there is one measure.
            colour = measure_number if len(chosen) > 1 else scale_number
            dashes = scale_number if len(chosen) > 1 else 0
            axes.plot(
                against / (n_a * scale),
                scores,
                color=canvas.LINES[colour % len(canvas.LINES)],
                linestyle=_DASHES[dashes % len(_DASHES)],
                label=f"{measure.name}, n = {n * scale:,}" if len(scales) > 1 else measure.name,
            )
    landmarks = sorted([(0.5, "equilibrium"), (1 - n_b / n, "independence")])
    for (share, name), alignment in zip(landmarks, ("right", "left"), strict=True):
        if fewest <= share * n_a <= most:
            _mark(axes, share, name, alignment)
    axes.set(
        xlabel="counter-examples, as a share of n_a", ylabel=chosen[0].name if len(chosen) == 1 else "score"
    )
    sizes = f"n : n_a : n_b\n{n:,} : {n_a:,} : {n_b:,}"
    figure.legend(loc="outside right center", frameon=False, fontsize=9, title=sizes, alignment="left")
    return canvas.finished(figure)


def _mark(axes: Axes, share: float, name: str, alignment: str) -> None:
    """A dashed upright line, named above the axes."""
    axes.axvline(share, color=canvas.MUTED, linewidth=0.8, linestyle="--")
    above = axes.get_xaxis_transform()
    axes.text(share, 1.01, f" {name} ", transform=above, ha=alignment, fontsize=9, color=canvas.MUTED)


def over_time(
    rules: Rules,
    measure: str = "confidence",
    *,
    period: str | None = None,
    top: int = 5,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
) -> Figure:
    """Plot a line for each rule across periods, from `mine` or `rescore` with `by`.

    Args:
        rules: A rule table with a row for each rule and period. Filter it to choose the rules.
        measure: The measure up the side.
        period: The column of periods. It may be left out when the table has one `by` column.
        top: The most lines to draw. Those of the rules with the most examples are kept.
        con: The connection that holds the table.
        by: The columns that split the rules into segments. By default they are told from the table.
    """
    check_whole("top", top, 1)
    table = open_counted(rules, con, by)
    chosen = table.score(measure)
    period = _only_segment(table) if period is None else find_name(table.columns, period, "period")
    others = ", ".join(f"{identifier(name)}::varchar" for name in table.varying_segments if name != period)
    scored = table.query(rulesql_score=chosen.values).select(
        f"antecedent, consequent, [{others}]::varchar[] as segment, {_local(table, period)} as period, n_ab, "
        "rulesql_score as score"
    )
    lines = [_Line(*row) for row in run_query("over_time", scored, top=top)]
    if not lines:
        return canvas.empty_plot(NO_RULES)

    figure, axes = canvas.new_plot(9, 3.8 + 0.22 * len(lines))
    periods = lines[0].periods
    places = periods if isinstance(periods[0], date | int | float) else range(len(periods))
    curves = []
    for line, colour in zip(lines, cycle(canvas.LINES)):
        curves += axes.plot(places, np.array(line.scores, dtype=float), "o-", color=colour, markersize=4)
    ticks = [canvas.label(period_name(each)) for each in periods]
    n_labels = min(_MOST_PERIOD_LABELS, _AXIS_CHARACTERS // (max(map(len, ticks)) + 2))
    step = math.ceil(len(ticks) / n_labels)
    axes.set_xticks(places[::step], ticks[::step])
    axes.set(xlabel=canvas.label(period), ylabel=chosen.name)
    if lines[0].n_rules > top:
        canvas.subtitle(axes, f"The {top} of {lines[0].n_rules:,} rules with the most examples")
    figure.legend(curves, _line_names(lines), loc="outside lower center", frameon=False, fontsize=9)
    return canvas.finished(figure)


def _only_segment(table: RuleTable) -> str:
    segments = table.varying_segments or table.segments
    if len(segments) != 1:
        remedy = f"name one of {', '.join(segments)}" if segments else "mine or rescore the rules with by="
        raise InputError(f"over_time needs a column of periods; {remedy}")
    return segments[0]


def _line_names(lines: list[_Line]) -> list[str]:
    antecedents = canvas.side_labels([line.antecedent for line in lines])
    consequents = canvas.side_labels([line.consequent for line in lines])
    segment_names = short_names((str(value) for line in lines for value in line.segment), 20)
    names = []
    for line, antecedent, consequent in zip(lines, antecedents, consequents, strict=True):
        segment = "".join(f" ({segment_names[str(value)]})" for value in line.segment)
        names.append(f"{antecedent} → {consequent}{segment}")
    return names


def _local(table: RuleTable, period: str) -> str:
    """The SQL for a column of periods, on the clock of the connection that they came from."""
    zone = getattr(table.table[period].type, "tz", None)
    return identifier(period) if zone is None else f"timezone({literal(zone)}, {identifier(period)})"
