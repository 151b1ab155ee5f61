"""The test that counts customers, not baskets, as independent."""

from math import sqrt

import numpy as np

from rulesql.findings.bitsets import ONE, lowest_bit, unpack
from rulesql.findings.expected import Scratch, rates_in_cell
from rulesql.findings.segment import Segment
from rulesql.runtime.jit import lean_subroutine

MOST_PER_CUSTOMER = 5.0


@lean_subroutine
def customer_z(segment: Segment, consequent: int, scratch: Scratch) -> float:
    """After `count_in_scope`: `sum(r) / sqrt(sum(r^2))`, where r is the excess of one customer.

    It is at most the root of the number of customers, however many baskets each of them has. Each r is held
    within `MOST_PER_CUSTOMER` of 0, or else one regular would drown what a hundred others agree on.
    """
    residuals, starts = scratch.residuals, segment.cells.starts
    for cell in range(len(starts) - 1):
        hit_rate, miss_rate = rates_in_cell(segment, consequent, cell, scratch)
        for word in range(starts[cell], starts[cell + 1]):
            holders = scratch.holders[word] & scratch.scope[word]
            while holders:
                bit = lowest_bit(holders)
                holders &= holders - ONE
                is_hit = scratch.hits[word] >> np.uint64(bit) & ONE
                residuals[segment.customers[64 * word + bit]] += 1 - hit_rate if is_hit else -miss_rate

    total = 0.0
    squares = 0.0
    for word in range(len(scratch.holders)):
        holders = scratch.holders[word] & scratch.scope[word]
        while holders:
            customer = segment.customers[64 * word + lowest_bit(holders)]
            holders &= holders - ONE
            residual = min(max(residuals[customer], -MOST_PER_CUSTOMER), MOST_PER_CUSTOMER)
            total += residual
            squares += residual**2
            residuals[customer] = 0.0
    return total / sqrt(squares) if squares > 0 else 0.0


def count_customers(segment: Segment, scratch: Scratch) -> int:
    """The customers behind the examples of the loaded rule."""
    return len(np.unique(segment.customers[unpack(scratch.holders & scratch.hits)]))
