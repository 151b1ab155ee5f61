"""The baskets of one segment, as the compiled search reads them.

A basket has a position, which is its bit in every bitset. Items are numbered from 0 within the segment.
"""

from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import Columns
from rulesql.runtime.jit import step


class Cells(NamedTuple):
    """Baskets that are in the same group as each other, whatever the consequent, make a cell.

    Each cell starts on a word of its own, so the baskets of one word share their rates.

    Attributes:
        starts: (n_cells + 1,) The first word of each cell.
        groups: (n_cells, 2) The cell's group, and its group once one item is left out of its baskets' size.
        group_sizes: (n_groups,) The class of sizes that each group has.
    """

    starts: np.ndarray
    groups: np.ndarray
    group_sizes: np.ndarray


class Rows(NamedTuple):
    """The basket at position p holds `items[starts[p] : starts[p + 1]]`, which are worth `values`, if any."""

    starts: np.ndarray
    items: np.ndarray
    values: np.ndarray


class Items(NamedTuple):
    """What is known of each item.

    Attributes:
        counts: (n_items,) Its baskets.
        antecedes: (n_items,) Whether an antecedent may hold it.
        size_effect: (n_items,) 1 if holding it adds to a basket's size, -1 if lacking it does, or else 0.
        known_row: (n_items,) Its row of `Segment.known`.
        variable: (n_items,) Equal for the items that answer one question, such as the values of a column.
        top_values: (n_items,) The most that it can be worth on average in a rule's baskets.
        conflict_starts: (n_items + 1,) CSR offsets into `conflicts`.
        conflicts: The items that say nothing beside it, such as its category; in rising order.
    """

    counts: np.ndarray
    antecedes: np.ndarray
    size_effect: np.ndarray
    known_row: np.ndarray
    variable: np.ndarray
    top_values: np.ndarray
    conflict_starts: np.ndarray
    conflicts: np.ndarray


class Segment(NamedTuple):
    """Everything that the kernels read.

    Attributes:
        known: (n_rows, n_words) All baskets; then, for each column with gaps, those where it is known.
        customers: (64 * n_words,) The customer at each position. Empty without customers.
        is_apart: Whether the search is for items that stay apart.
    """

    cells: Cells
    rows: Rows
    columns: Columns
    items: Items
    known: np.ndarray
    customers: np.ndarray
    is_apart: bool

    @property
    def n_words(self) -> int:
        return self.known.shape[1]

    @property
    def n_items(self) -> int:
        return len(self.items.counts)


@step
def are_related(items: Items, one: int, other: int) -> bool:
    """Whether two items are about the same thing, as an item and itself are. No rule holds both."""
    if items.variable[one] == items.variable[other]:
        return True
    low, high = items.conflict_starts[one], items.conflict_starts[one + 1]
    while low < high:
        middle = (low + high) // 2
        if items.conflicts[middle] == other:
            return True
        if items.conflicts[middle] < other:
            low = middle + 1
        else:
            high = middle
    return False
