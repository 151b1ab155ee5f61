"""Plots of rules and of cascade runs. Each returns a matplotlib figure, and leaves pyplot alone."""

from rulesql.implicative.edges import implicative_edges
from rulesql.plots.cascade import cascade_gains, cascade_ranking
from rulesql.plots.curves import measure_curve, over_time
from rulesql.plots.graph import implicative_graph
from rulesql.plots.overview import matrix, scatter

__all__ = [
    "cascade_gains",
    "cascade_ranking",
    "implicative_edges",
    "implicative_graph",
    "matrix",
    "measure_curve",
    "over_time",
    "scatter",
]
