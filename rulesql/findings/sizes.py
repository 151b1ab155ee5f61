"""A basket's size, and the groups of baskets that are alike in size and in the columns held fixed."""

from typing import NamedTuple

import numpy as np

from rulesql.baskets.numbering import number_pairs
from rulesql.findings.segment import Cells

EXACT_SIZES = 16
SIZE_STEP = 1.1
# Among fewer items than this, a basket's size is little more than the antecedent itself.
FEWEST_ITEMS = 5
# Where sizes vary less than this share of what independent items would give, the form of the data sets them.
LEAST_VARIANCE = 0.5


class Arrangement(NamedTuple):
    """The cells of some baskets, and the position that each basket gets."""

    cells: Cells
    positions: np.ndarray

    @property
    def n_positions(self) -> int:
        return 64 * int(self.cells.starts[-1])


def size_classes(sizes: np.ndarray) -> np.ndarray:
    """Sizes as they are up to 16, and then in steps of 10%.

    >>> size_classes(np.array([3, 16, 17, 18, 19, 20])).tolist()
    [3, 16, 17, 18, 18, 19]
    """
    steps = np.ceil(np.log(np.maximum(sizes / EXACT_SIZES, 1)) / np.log(SIZE_STEP))
    return np.minimum(sizes, EXACT_SIZES) + steps.astype(np.int64)


def sizes_matter(sizes: np.ndarray, item_counts: np.ndarray, is_apart: bool) -> bool:
    """Whether to hold sizes fixed, given the number of baskets of each item that counts towards them.

    If all baskets hold the same number of items, the other items' number tells whether the consequent is
    there, and nothing could be found. Such sizes cannot bring items together, but they do keep them apart.
    """
    if len(item_counts) < FEWEST_ITEMS:
        return False
    shares = item_counts / len(sizes)
    return is_apart or bool(sizes.var() >= LEAST_VARIANCE * (shares * (1 - shares)).sum())


def arrange(sizes: np.ndarray, strata: np.ndarray) -> Arrangement:
    """Sort baskets into cells, by their sizes and their strata (their values of the columns held fixed)."""
    class_of_size = size_classes(np.arange(sizes.max() + 1))
    class_of_smaller = class_of_size[np.maximum(np.arange(len(class_of_size)) - 1, 0)]
    # Both classes rise with the size, so their sum tells the two of them.
    cell_of_basket, firsts = number_pairs((class_of_size + class_of_smaller)[sizes], strata)
    classes = np.column_stack([class_of_size[sizes[firsts]], class_of_smaller[sizes[firsts]]])
    n_strata = int(strata.max()) + 1
    keys, groups = np.unique(classes * n_strata + strata[firsts, np.newaxis], return_inverse=True)

    counts = np.bincount(cell_of_basket)
    starts = np.concatenate([[0], ((counts + 63) // 64).cumsum()])
    padding_before = 64 * starts[:-1] - (counts.cumsum() - counts)
    order = np.argsort(cell_of_basket.astype(np.min_scalar_type(len(counts))), kind="stable")
    positions = np.empty(len(sizes), np.int64)
    positions[order] = np.arange(len(sizes)) + padding_before.repeat(counts)
    return Arrangement(Cells(starts, groups.reshape(-1, 2), keys // n_strata), positions)
