"""Plots of rules and of cascade runs. Each returns a matplotlib figure, and leaves pyplot alone."""

from rulesql.implicative.edges import implicative_edges
from rulesql.plots.cascade import cascade_gains, cascade_ranking
from rulesql.plots.critical_difference import cascade_critical_difference
from rulesql.plots.curves import measure_curve, over_time
from rulesql.plots.graph import implicative_graph
from rulesql.plots.overview import matrix, scatter
from rulesql.plots.trees import cohesion_tree, similarity_tree

__all__ = [
    "cascade_critical_difference",
    "cascade_gains",
    "cascade_ranking",
    "cohesion_tree",
    "implicative_edges",
    "implicative_graph",
    "matrix",
    "measure_curve",
    "over_time",
    "scatter",
    "similarity_tree",
]
