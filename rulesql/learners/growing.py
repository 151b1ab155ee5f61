"""Grow a C4.5 tree."""

from statistics import NormalDist

import numpy as np

from rulesql.learners.cells import Cells, Node, empty_cells
from rulesql.learners.examples import Examples
from rulesql.learners.pruning import Confidence, prune
from rulesql.learners.splitting import Criteria, choose_test
from rulesql.learners.tree import NO_TEST, Fork, Tree, send_down, tally
from rulesql.runtime.jit import inlined, int64, kernel, step

_NEGLIGIBLE = 1e-6
_COLLAPSE_SLACK = 1e-3
_MANY_VALUES = 0.3  # an attribute with this share of the rows as categories stays out of the average gain
_NODE = np.dtype(
    [("attribute", "i8"), ("threshold", "f8"), ("first_child", "i8"), ("n_children", "i8"), ("errors", "f8")]
)


def build(examples: Examples, weights: np.ndarray, min_cases: float, confidence: float | None) -> Tree:
    """Grow a tree on weighted rows, and prune it unless `confidence` is None."""
    is_averaged = examples.n_values < _MANY_VALUES * weights.sum()
    if not is_averaged.any():
        is_averaged[:] = True
    rows = np.arange(len(weights), dtype=np.uint32)  # unsigned: no index is checked for being negative
    nodes = _grow(examples, rows, weights, Criteria(float(min_cases), is_averaged), empty_cells(len(rows)))
    tree = Tree(
        attribute=nodes["attribute"].copy(),
        threshold=nodes["threshold"].copy(),
        first_child=nodes["first_child"].copy(),
        n_children=nodes["n_children"].copy(),
        counts=np.zeros((len(nodes), examples.n_classes)),
    )
    level = (
        Confidence(float(confidence), NormalDist().inv_cdf(1 - confidence)) if confidence else Confidence()
    )
    prune(tree, examples, rows, weights, level)
    return tree


@kernel
def _grow(
    examples: Examples, rows: np.ndarray, weights: np.ndarray, criteria: Criteria, cells: Cells
) -> np.ndarray:
    """Return the nodes, each child after its parent."""
    nodes = np.empty(64, _NODE)
    n_nodes = int64(1)
    counts = np.zeros(examples.n_classes)
    stack = [(int64(0), rows, weights)]
    while len(stack):
        at, rows, weights = stack.pop()
        total, errors = tally(examples.classes, rows, weights, counts)
        attribute = NO_TEST
        threshold = np.nan
        n_children = 0
        if errors > _NEGLIGIBLE and total >= 2 * criteria.min_cases - _NEGLIGIBLE:
            node = _node_of(examples, rows, weights, counts)
            attribute, threshold = choose_test(examples, node, total, criteria, cells)
        if attribute != NO_TEST:
            n_children = 2
            if examples.n_values[attribute]:
                threshold = np.nan
                n_children = examples.n_values[attribute]
            send_down(Fork(examples.values[attribute], threshold, n_nodes, n_children), rows, weights, stack)
        nodes[at]["attribute"] = attribute
        nodes[at]["threshold"] = threshold
        nodes[at]["first_child"] = n_nodes
        nodes[at]["n_children"] = n_children
        nodes[at]["errors"] = errors
        n_nodes += n_children
        if n_nodes > len(nodes):
            full = nodes
            nodes = np.empty(2 * n_nodes, _NODE)
            for i in range(len(full)):
                nodes[i] = full[i]
    _collapse(nodes[:n_nodes])
    return nodes[:n_nodes]


@inlined
def _node_of(examples: Examples, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray) -> Node:
    """Number the classes that have weight in `counts`."""
    renumbered = np.empty(len(counts), np.int64)
    n_present = int64(0)
    for c in range(len(counts)):
        renumbered[c] = n_present
        n_present += counts[c] > 0
    classes = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        classes[i] = min(renumbered[examples.classes[rows[i]]], n_present - 1)  # a weight can underflow to 0
    return Node(rows, weights, classes, n_present)


@step
def _collapse(nodes: np.ndarray) -> None:
    """Make a leaf of each subtree that has no fewer training errors than one."""
    for at in range(len(nodes) - 1, -1, -1):
        node = nodes[at]
        errors = 0.0
        for child in range(node["first_child"], node["first_child"] + node["n_children"]):
            errors += nodes[child]["errors"]
        if node["n_children"] and errors < node["errors"] - _COLLAPSE_SLACK:
            node["errors"] = errors
        else:
            node["attribute"] = NO_TEST
            node["n_children"] = 0
