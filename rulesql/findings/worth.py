"""What a consequent is worth in the baskets of a rule."""

import numpy as np

from rulesql.findings.bitsets import ONE, lowest_bit
from rulesql.findings.expected import Scratch
from rulesql.findings.segment import Rows, Segment
from rulesql.runtime.jit import lean_kernel, step


@step
def value_at(segment: Segment, position: int, item: int) -> float:
    """The value of `item` in the basket at `position`, which holds it."""
    rows = segment.rows
    entry = rows.starts[position]
    while rows.items[entry] != item:
        entry += 1
    return rows.values[entry]


@lean_kernel
def mean_value(segment: Segment, consequent: int, scratch: Scratch) -> float:
    """The consequent's mean value in the examples of the loaded rule.

    The examples of items that stay apart lack the consequent, so its mean over all its baskets serves.
    """
    if segment.is_apart:
        return segment.items.top_values[consequent]
    total = 0.0
    count = 0
    for word in range(len(scratch.hits)):
        examples = scratch.holders[word] & scratch.hits[word]
        while examples:
            total += value_at(segment, 64 * word + lowest_bit(examples), consequent)
            count += 1
            examples &= examples - ONE
    return total / count


def top_values(rows: Rows, n_items: int, is_apart: bool) -> np.ndarray:
    """For each item, the most that `mean_value` can be."""
    tops = np.zeros(n_items)
    if len(rows.values) == 0:
        return tops
    if is_apart:
        counts = np.bincount(rows.items, minlength=n_items)
        return np.bincount(rows.items, rows.values, n_items) / counts
    np.maximum.at(tops, rows.items, rows.values)
    return tops
