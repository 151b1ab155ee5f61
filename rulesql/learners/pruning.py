"""C4.5's pruning, on a pessimistic estimate of each leaf's errors."""

import math
from typing import NamedTuple

import numpy as np

from rulesql.learners.examples import Examples
from rulesql.learners.tree import NO_TEST, Fork, Stack, Tree, send_down, tally
from rulesql.runtime.jit import inlined, int64, kernel, lean_kernel

_SLACK = 0.1  # the simpler tree is preferred unless it makes this many more errors


class Confidence(NamedTuple):
    factor: float = 0.0  # 0 does not prune
    deviate: float = 0.0  # the normal one that leaves `factor` above it


@lean_kernel
def pessimistic_errors(total: float, errors: float, confidence: Confidence) -> float:
    """The upper confidence bound on the errors of a leaf."""
    if total <= 0:
        return 0.0
    bound = total
    whole = max(errors, 1.0)
    if whole + 0.5 < total:
        rate = (whole + 0.5) / total
        square = confidence.deviate**2 / total
        spread = math.sqrt(square * (rate - rate * rate + square / 4))
        bound = total * (rate + square / 2 + spread) / (1 + square)
    if errors >= 1:
        return bound
    # The normal approximation fails below one error, so interpolate from the exact bound for none.
    faultless = total * (1 - confidence.factor ** (1 / total))
    return faultless + errors * (max(bound, 1.0) - faultless)


@inlined
def _descend(
    tree: Tree, values: np.ndarray, node: int, rows: np.ndarray, weights: np.ndarray, stack: Stack
) -> None:
    fork = Fork(
        values[tree.attribute[node]], tree.threshold[node], tree.first_child[node], tree.n_children[node]
    )
    send_down(fork, rows, weights, stack)


@kernel
def prune(
    tree: Tree, examples: Examples, rows: np.ndarray, weights: np.ndarray, confidence: Confidence
) -> None:
    """Fill the counts and, from the leaves up, replace subtrees by a leaf or by their largest branch."""
    totals = np.zeros(len(tree.attribute))
    estimates = np.zeros(len(tree.attribute))
    scratch = np.zeros(examples.n_classes)
    stack = [(int64(0), rows, weights)]
    while len(stack):
        node, rows, weights = stack.pop()
        if node >= 0:
            totals[node], errors = tally(examples.classes, rows, weights, tree.counts[node])
            if confidence.factor:
                estimates[node] = pessimistic_errors(totals[node], errors, confidence)
            if tree.n_children[node]:
                if confidence.factor:
                    stack.append((~node, rows, weights))  # below zero: to come back to, after its children
                _descend(tree, examples.values, node, rows, weights, stack)
            continue

        node = ~node
        as_is = 0.0
        largest = tree.first_child[node]
        for child in range(largest, largest + tree.n_children[node]):
            as_is += estimates[child]
            if totals[child] > totals[largest]:
                largest = child
        # Send all the rows down the largest branch. Each leaf's estimate grows, so stop once it has lost.
        as_branch = estimates[largest]
        trial = [(largest, rows, weights)]
        while len(trial) and as_branch <= as_is + _SLACK:
            at, some_rows, some_weights = trial.pop()
            if tree.n_children[at]:
                _descend(tree, examples.values, at, some_rows, some_weights, trial)
            else:
                total, errors = tally(examples.classes, some_rows, some_weights, scratch)
                as_branch += pessimistic_errors(total, errors, confidence) - estimates[at]

        if estimates[node] <= min(as_is, as_branch) + _SLACK:
            tree.attribute[node] = NO_TEST
            tree.n_children[node] = 0
        elif as_branch <= as_is + _SLACK:
            tree.attribute[node] = tree.attribute[largest]
            tree.threshold[node] = tree.threshold[largest]
            tree.first_child[node] = tree.first_child[largest]
            tree.n_children[node] = tree.n_children[largest]
            stack.append((node, rows, weights))  # the raised branch has new rows, so it is pruned again
        else:
            estimates[node] = as_is
