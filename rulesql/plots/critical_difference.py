"""Demsar's (2006) diagram of mean ranks."""

import math
from collections.abc import Sequence

import duckdb
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rulesql.errors import counted
from rulesql.plots.canvas import BLUE, INK, MUTED, empty_plot, finished, label, new_plot
from rulesql.plots.cascade_panels import LEVEL, arm_text, panels_of

# Heights, in lines of text below the axis of ranks.
_RULER = -1.9
_FIRST_BAR = 0.6
_BAR_STEP = 0.45
_ABOVE_AXIS = 2.9


def cascade_critical_difference(
    con: duckdb.DuckDBPyConnection,
    run: str | None = None,
    *,
    learner: str | None = None,
    enrichment: str | None = None,
) -> Figure:
    """Plot the clusterers' mean ranks, the best on the left. A bar joins those not told apart.

    Those are the ones within Nemenyi's critical difference, or all of them unless Friedman's test is
    significant. The arguments are those of `cascade_ranking`.
    """
    panels = panels_of(con, run, "cascade_ranks", "mean_rank, clusterer", learner, enrichment)
    panels = {arm: rows for arm, rows in panels.items() if len(rows) > 1}
    if not panels:
        return empty_plot("Ranks need two clusterers that have finished the same data set.")
    bars = {}
    for arm, rows in panels.items():
        is_proven = rows[0]["friedman_p"] < LEVEL and rows[0]["critical_difference"]
        reach = rows[0]["critical_difference"] if is_proven else math.inf
        bars[arm] = _indistinct([row["mean_rank"] for row in rows], reach)
    heights = [
        _first_name(bars[arm]) + math.ceil(len(rows) / 2) + _ABOVE_AXIS for arm, rows in panels.items()
    ]
    figure, grid = new_plot(
        8, 0.24 * sum(heights) + 0.4 * len(panels), nrows=len(panels), squeeze=False, height_ratios=heights
    )
    for axes, height, (arm, rows) in zip(grid[:, 0], heights, panels.items(), strict=True):
        _draw_axis(axes, len(rows), rows[0]["critical_difference"])
        _draw_ranks(axes, {row["clusterer"]: row["mean_rank"] for row in rows}, bars[arm])
        axes.set_ylim(height - _ABOVE_AXIS - 0.4, -_ABOVE_AXIS)
        facts = f"mean rank on {counted(rows[0]['n_datasets'], 'data set')}"
        facts += f", Friedman p = {rows[0]['friedman_p']:.2g}"
        axes.set_title(f"{arm_text(arm)}: {facts}", fontsize=9.5, color=MUTED)
    return finished(figure)


def _indistinct(ranks: Sequence[float], reach: float) -> list[tuple[float, float]]:
    """The ends of each longest series of rising ranks that spans less than `reach`.

    >>> _indistinct([1.0, 1.5, 2.4, 4.0], 1.0)
    [(1.0, 1.5), (1.5, 2.4)]
    """
    spans = []
    covered = 0
    for first, rank in enumerate(ranks):
        last = max(at for at, other in enumerate(ranks) if other - rank < reach)
        if last > max(first, covered):
            spans.append((rank, ranks[last]))
            covered = last
    return spans


def _first_name(bars: Sequence[tuple[float, float]]) -> float:
    return _FIRST_BAR + _BAR_STEP * len(bars) + 0.3


def _draw_axis(axes: Axes, n_clusterers: int, critical_difference: float | None) -> None:
    axes.set_axis_off()
    margin = 0.06 * (n_clusterers - 1)
    axes.set_xlim(1 - margin, n_clusterers + margin)
    axes.plot([1, n_clusterers], [0, 0], color=INK, linewidth=1)
    for rank in range(1, n_clusterers + 1, math.ceil(n_clusterers / 20)):
        axes.plot([rank, rank], [0, -0.25], color=INK, linewidth=1)
        axes.text(rank, -0.4, str(rank), ha="center", va="bottom", fontsize=9, color=INK)
    if critical_difference:
        text = f"critical difference {critical_difference:.2f}"
        if critical_difference > n_clusterers - 1:
            text += ", longer than the axis"
        else:
            axes.plot([1, 1 + critical_difference], [_RULER, _RULER], "|-", color=MUTED, linewidth=1)
        axes.text(1, _RULER - 0.3, text, va="bottom", fontsize=8.5, color=MUTED)


def _draw_ranks(axes: Axes, ranks: dict[str, float], bars: Sequence[tuple[float, float]]) -> None:
    """The better half is named on the left and the rest on the right, so that no lines cross."""
    left, right = axes.get_xlim()
    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < len(ranks) / 2
        y = _first_name(bars) + (place if is_left else len(ranks) - 1 - place)
        edge = left if is_left else right
        axes.plot([rank, rank, edge], [0, y, y], color=MUTED, linewidth=0.9)
        text = f"{label(name, 28)}  {rank:.2f} " if is_left else f" {rank:.2f}  {label(name, 28)}"
        axes.text(edge, y, text, ha="right" if is_left else "left", va="center", fontsize=9.5, color=INK)
    for at, ends in enumerate(bars):
        y = _FIRST_BAR + _BAR_STEP * at
        axes.plot(ends, [y, y], "o-", color=BLUE, linewidth=4, markersize=3.5, solid_capstyle="round")
