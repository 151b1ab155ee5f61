"""Plots of a cascade run."""

import duckdb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from rulesql.plots.canvas import BLUE, MUTED, ORANGE, empty_plot, finished, label, new_plot, subtitle
from rulesql.plots.cascade_panels import LEVEL, NOTHING, arm_text, panels_of

_PALE = {BLUE: "#bcd2ea", ORANGE: "#f1cdb7"}


def cascade_ranking(
    con: duckdb.DuckDBPyConnection,
    run: str | None = None,
    *,
    learner: str | None = None,
    enrichment: str | None = None,
) -> Figure:
    """Plot each clusterer's mean balanced error against the learner's alone, the best at the top.

    Args:
        con: The connection that holds the results.
        run: The run. It may be left out when there is only one.
        learner: Draw only this learner. By default each has its panels.
        enrichment: Draw only this enrichment.
    """
    panels = panels_of(con, run, "cascade_summary", "rank, clusterer", learner, enrichment)
    if not panels:
        return empty_plot(NOTHING)
    heights = [len(rows) + 0.6 for rows in panels.values()]
    figure, grid = new_plot(
        9,
        0.6 + 0.3 * sum(heights) + 0.4 * len(panels),
        nrows=len(panels),
        squeeze=False,
        sharex=True,
        height_ratios=heights,
    )
    for axes, (arm, rows) in zip(grid[:, 0], panels.items(), strict=True):
        for y, row in enumerate(rows):
            record = f"won {row['wins']}, lost {row['losses']}, p = {row['wilcoxon_p']:.2g}"
            if row["trivial_folds"]:
                record += ", found nothing in some folds"
            if row["n_common"]:
                alone, error = 100 * row["mean_balanced_error_alone"], 100 * row["mean_balanced_error"]
                colour = BLUE if error < alone else ORANGE
                axes.plot([alone, error], [y, y], color=_PALE[colour], linewidth=3, solid_capstyle="butt")
                axes.plot(error, y, "o", color=colour, markersize=8)
                record = f"{error:.1f}%  ·  {record}"
            axes.text(1.02, y, record, transform=axes.get_yaxis_transform(), va="center", fontsize=9)
        title = f"{arm_text(arm)}: no data set was finished by every clusterer"
        if rows[0]["n_common"]:
            axes.axvline(alone, color=MUTED, linestyle="--", linewidth=1)
            title = f"{arm_text(arm)}; dashed: alone, {alone:.1f}%"
        subtitle(axes, title)
        axes.set_yticks(range(len(rows)), [label(row["clusterer"], 28) for row in rows])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.margins(x=0.1)
        axes.grid(axis="y", visible=False)
    axes.set_xlabel("mean balanced error (%), lower is better")
    return finished(figure)


def cascade_gains(
    con: duckdb.DuckDBPyConnection,
    run: str | None = None,
    *,
    learner: str | None = None,
    enrichment: str | None = None,
) -> Figure:
    """Plot what each clusterer gains on each data set. A dark bar is significant by the 5x2cv F test.

    The arguments are those of `cascade_ranking`.
    """
    panels = panels_of(con, run, "cascade_summary", "rank, clusterer", learner, enrichment)
    if not panels:
        return empty_plot(NOTHING)
    clusterers = list(dict.fromkeys(row["clusterer"] for rows in panels.values() for row in rows))
    by_arm = panels_of(con, run, "cascade_comparisons", "all", learner, enrichment)
    gains = [row for rows in by_arm.values() for row in rows]
    datasets = sorted({row["dataset"] for row in gains})
    figure, grid = new_plot(
        max(6.5, 1.4 + 1.9 * len(clusterers)),
        0.9 + len(panels) * (0.65 + 0.24 * len(datasets)),
        nrows=len(panels),
        ncols=len(clusterers),
        squeeze=False,
        sharex=True,
        sharey=True,
    )
    cells = {}
    for line, arm in zip(grid, panels, strict=True):
        line[0].annotate(
            arm_text(arm), (0, 1), (0, 22), "axes fraction", "offset points", fontweight="bold", fontsize=9.5
        )
        for axes, clusterer in zip(line, clusterers, strict=True):
            cells[*arm, clusterer] = axes
            subtitle(axes, label(clusterer, 20))
            axes.axvline(0, color=MUTED, linewidth=0.8)
            axes.set_yticks(range(len(datasets)), [label(name, 28) for name in datasets])
            axes.set_ylim(len(datasets) - 0.4, -0.6)
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.use_sticky_edges = False
    for row in gains:
        if axes := cells.get((row["learner"], row["enrichment"], row["clusterer"])):
            colour = BLUE if row["gain"] > 0 else ORANGE
            fill = colour if row["p_value"] < LEVEL else _PALE[colour]
            axes.barh(datasets.index(row["dataset"]), 100 * row["gain"], height=0.66, color=fill)
    figure.supxlabel("gain over the learner alone, in points of balanced error", fontsize=10)
    keys = {
        f"gain, p < {LEVEL}": BLUE,
        "gain, not significant": _PALE[BLUE],
        "loss, not significant": _PALE[ORANGE],
        f"loss, p < {LEVEL}": ORANGE,
    }
    handles = [Patch(color=colour, label=text) for text, colour in keys.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False, fontsize=8.5)
    return finished(figure)
