"""Whether a rule's strength differs between two groups of baskets, and by how much.

Each group gives a table of counts. Given the margins and the two groups' examples together, only one number
is free: how many of the examples fall in the first group. Moving one example there adds 1 to some cells and
takes 1 from as many others, and the chance of a split is proportional to 1 over the product of all the cells'
factorials. For confidences that is Fisher's exact test, and for odds ratios Zelen's.
"""

from math import log
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rulesql.mining.coded_rules import SEGMENT
from rulesql.runtime.jit import kernel, step

_NEGLIGIBLE = 1e-17
_HUGE = 1e200  # past this a running sum is scaled down


class Cells(NamedTuple):
    """The cells that rise and that fall as examples move to the first group. Each is (rules, cells)."""

    rising: np.ndarray
    falling: np.ndarray


class Change(NamedTuple):
    """From the first group to the second, with the ends of its interval."""

    size: np.ndarray
    low: np.ndarray
    high: np.ndarray


def cells_of(first: np.ndarray, second: np.ndarray, on: str) -> Cells:
    """The cells of rules, from their `facts` in each group."""
    both_1, only_a_1, only_b_1, neither_1 = _four_cells(first)
    both_2, only_a_2, only_b_2, neither_2 = _four_cells(second)
    rising, falling = [both_1, only_a_2], [only_a_1, both_2]
    if on == "odds_ratio":
        rising += [neither_1, only_b_2]
        falling += [only_b_1, neither_2]
    return Cells(np.column_stack(rising), np.column_stack(falling))


def change_of(cells: Cells, on: str, alpha: float) -> Change:
    """The ratio of the odds ratios, or the difference of the confidences, with an interval at 1 - alpha.

    The first has one half added to each cell and Woolf's interval; the second has Agresti and Caffo's.
    """
    z = NormalDist().inv_cdf(1 - alpha / 2)
    if on == "odds_ratio":
        rising, falling = cells.rising + 0.5, cells.falling + 0.5
        log_ratio = np.log(falling).sum(axis=1) - np.log(rising).sum(axis=1)
        margin = z * np.sqrt((1 / rising).sum(axis=1) + (1 / falling).sum(axis=1))
        return Change(np.exp(log_ratio), np.exp(log_ratio - margin), np.exp(log_ratio + margin))
    examples = np.array([cells.rising[:, 0], cells.falling[:, 1]])
    holders = examples + np.array([cells.falling[:, 0], cells.rising[:, 1]])
    confidence = examples / holders
    padded = (examples + 1) / (holders + 2)
    margin = z * np.sqrt((padded * (1 - padded) / (holders + 2)).sum(axis=0))
    centre = padded[1] - padded[0]
    return Change(
        confidence[1] - confidence[0], np.maximum(centre - margin, -1), np.minimum(centre + margin, 1)
    )


@kernel
def log_p_values(cells: Cells) -> np.ndarray:
    """The natural logarithm of each rule's two-sided p-value: twice the smaller tail, and at most 1."""
    log_p = np.empty(len(cells.rising))
    for rule in range(len(log_p)):
        above = _log_tail(cells.rising[rule], cells.falling[rule])
        below = _log_tail(cells.falling[rule], cells.rising[rule])
        smaller, larger = min(above, below), max(above, below)
        # Each tail is a multiple of the chance of the split that was seen, which both of them hold.
        log_total = larger + log(1 + np.exp(smaller - larger) - np.exp(-larger))
        log_p[rule] = min(log(2) + smaller - log_total, 0.0)
    return log_p


@step
def _log_tail(rising: np.ndarray, falling: np.ndarray) -> float:
    """The logarithm of the chance of this split or a further one, over the chance of this one."""
    term = 1.0
    total = 1.0
    log_scale = 0.0
    moved = 0
    while term > total * _NEGLIGIBLE:
        gained = 1.0
        lost = 1.0
        for cell in range(len(rising)):
            gained *= rising[cell] + moved + 1
            lost *= falling[cell] - moved
        term *= lost / gained
        total += term
        moved += 1
        if total > _HUGE:
            log_scale += log(total)
            term /= total
            total = 1.0
    return log_scale + log(total)


def _four_cells(facts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n, n_a, n_b, n_ab = facts[:SEGMENT].astype(np.float64)
    return n_ab, n_a - n_ab, n_b - n_ab, n - n_a - n_b + n_ab
