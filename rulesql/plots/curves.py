"""Plots of a score along an axis: counter-examples, or time."""

import math
import re
from collections.abc import Sequence
from datetime import date
from itertools import cycle, product

import duckdb
import numpy as np
from matplotlib.figure import Figure

from rulesql import measures as functions
from rulesql.errors import InputError
from rulesql.measures import find_measure
from rulesql.measures.registry import DEFAULT_OMEGA
from rulesql.plots import canvas
from rulesql.plots.scores import NO_RULES, open_counted, require_positive, run_file, score_sql
from rulesql.ruletable.columns import segment_columns
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source, find_column

_POINTS = 600
_PERIOD_LABELS, _AXIS_CHARACTERS = 12, 100
_MIDNIGHT = re.compile(r" 00:00:00([+-][\d:]+)?$")
_DASHES = ("-", "--", ":", "-.")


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
    chosen = [find_measure(name) for name in ([measures] if isinstance(measures, str) else measures)]
    for scale in scales:
        require_positive(n=n, n_a=n_a, n_b=n_b, scales=scale)
    if max(n_a, n_b) > n or not chosen or not len(scales):
        raise InputError("measure_curve needs a measure, a scale, and n_a and n_b of at most n")
    figure, axes = canvas.new_plot(8, 4.4)
    fewest, most = max(0, n_a - n_b), min(n_a, n - n_b)
    for (i, measure), (j, scale) in product(enumerate(chosen), enumerate(scales)):
        against = np.unique(np.linspace(fewest * scale, most * scale, _POINTS).round())
        options = {"omega": omega} if measure.takes_omega else {}
        scores = getattr(functions, measure.name)(
            n * scale, n_a * scale, n_b * scale, n_a * scale - against, **options
        )
        colour, dashes = (i, j) if len(chosen) > 1 else (j, 0)
        axes.plot(
            against / (n_a * scale),
            scores,
            color=canvas.LINES[colour % len(canvas.LINES)],
            linestyle=_DASHES[dashes % len(_DASHES)],
            label=measure.name + f", n = {n * scale:,}" * (len(scales) > 1),
        )
    landmarks = sorted([(0.5, "equilibrium"), (1 - n_b / n, "independence")])
    for (share, name), side in zip(landmarks, ("right", "left"), strict=True):
        if fewest <= share * n_a <= most:
            axes.axvline(share, color=canvas.MUTED, linewidth=0.8, linestyle="--")
            place = axes.get_xaxis_transform()
            axes.text(share, 1.01, f" {name} ", transform=place, ha=side, fontsize=9, color=canvas.MUTED)
    axes.set(
        xlabel="counter-examples, as a share of n_a", ylabel=chosen[0].name if len(chosen) == 1 else "score"
    )
    sizes = f"n : n_a : n_b\n{n:,} : {n_a:,} : {n_b:,}"
    figure.legend(loc="outside right center", frameon=False, fontsize=9, title=sizes, alignment="left")
    return canvas.finished(figure)


def over_time(
    rules: Source,
    measure: str = "confidence",
    *,
    period: str | None = None,
    top: int = 5,
    con: duckdb.DuckDBPyConnection | None = None,
) -> Figure:
    """Plot a line for each rule across periods, from `mine` or `rescore` with `by`.

    Args:
        rules: A rule table with a row for each rule and period. Filter it to choose the rules.
        measure: The measure up the side.
        period: The column of periods. It may be left out when the table has one `by` column.
        top: The most lines to draw. Those of the rules with the most examples are kept.
        con: The connection that holds the table.
    """
    require_positive(top=top)
    chosen = find_measure(measure)
    _, rules = open_counted(rules, con)
    segments = segment_columns(rules.columns)
    if period is None and len(segments) != 1:
        remedy = f"name one of {', '.join(segments)}" if segments else "mine or rescore the rules with by="
        raise InputError(f"over_time needs a column of periods; {remedy}")
    period = segments[0] if period is None else find_column(rules, period, "period")
    others = ", ".join(f"{identifier(name)}::varchar" for name in segments if name != period)
    scored = rules.select(
        f"antecedent, consequent, [{others}]::varchar[] as segment, {identifier(period)} as period, n_ab, "
        f"{score_sql(rules, chosen)} as score"
    )
    lines = run_file("over_time", scored, top=top)
    if not lines:
        return canvas.empty_plot(NO_RULES)

    figure, axes = canvas.new_plot(9, 3.8 + 0.22 * len(lines))
    total, periods = lines[0][0], lines[0][4]
    places = periods if isinstance(periods[0], date | int | float) else range(len(periods))
    names, curves = [], []
    for (_, antecedent, consequent, segment, _, scores), colour in zip(lines, cycle(canvas.LINES)):
        rule = " → ".join(map(canvas.side_label, (antecedent, consequent)))
        names.append(rule + "".join(f" ({canvas.label(value, 20)})" for value in segment))
        curves += axes.plot(places, np.array(scores, dtype=float), "o-", color=colour, markersize=4)
    ticks = [_MIDNIGHT.sub("", canvas.label(each)) for each in periods]
    step = math.ceil(len(ticks) / min(_PERIOD_LABELS, _AXIS_CHARACTERS // (max(map(len, ticks)) + 2)))
    axes.set_xticks(places[::step], ticks[::step])
    axes.set(xlabel=canvas.label(period), ylabel=chosen.name)
    if total > top:
        canvas.subtitle(axes, f"The {top} of {total:,} rules with the most examples")
    figure.legend(curves, names, loc="outside lower center", frameon=False, fontsize=9)
    return canvas.finished(figure)
