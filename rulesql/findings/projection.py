"""The baskets that could be examples of one consequent's rules, and the items that are in enough of them.

The search is bounded by *weight*. An example weighs -ln(the rate of hits in its group). A rule has the most
evidence if it has no counter-example, and even then no more than the weight of its examples, plus `SLACK`.
Its excess is no more than that weight either. A longer antecedent only loses examples.
"""

from math import exp, log
from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import ONE, copy_bits, item_overlap, keep_holders, positions_in
from rulesql.findings.expected import Scratch, count_in_scope, load_rule, rates_in_cell
from rulesql.findings.segment import Rows, Segment
from rulesql.findings.worth import value_at
from rulesql.runtime.jit import AHEAD, int64, lean_subroutine, prefetch, step, subroutine

# Where the excess is below 1, the binomial tail can be lighter than the bound says, but never by this much.
SLACK = 2.0
_SMALLEST_WEIGHT = 1e-12


class Rates(NamedTuple):
    """For each word, (n_words,): lower bounds of the rate for its hits and its misses, and a hit's weight."""

    of_hits: np.ndarray
    of_misses: np.ndarray
    weights: np.ndarray


class Projection(NamedTuple):
    """The examples of the shortest rule, numbered anew, so that their bitsets are short.

    Attributes:
        bits: (n_items, n_words) For each item that may extend the rule, the examples that hold it.
        weights: (n_words,) The largest weight of an example in each word.
        values: (n_words,) The same for the consequent's value, when rules are ranked by it. Else empty.
    """

    bits: np.ndarray
    weights: np.ndarray
    values: np.ndarray


@step
def heaviest_weight(segment: Segment) -> float:
    """No example weighs more, since it is a hit in its own group."""
    return log(64 * segment.known.shape[1])


@lean_subroutine
def bound_rates(segment: Segment, root: np.ndarray, rates: Rates, scratch: Scratch) -> None:
    """Fill `rates` for the consequent `root[0]`, and leave `root` loaded.

    A rule's rates are over the baskets where its columns are known. They are lowest if it loses every hit
    with an unknown cell, and no miss.
    """
    load_rule(segment, root, scratch)
    for row in range(1, len(segment.known)):
        for word in range(len(scratch.scope)):
            scratch.scope[word] &= segment.known[row, word] | ~scratch.hits[word]
    count_in_scope(segment, root[0], scratch)
    starts = segment.cells.starts
    lowest_rate = exp(-heaviest_weight(segment))
    for cell in range(len(starts) - 1):
        hit_rate, miss_rate = rates_in_cell(segment, root[0], cell, scratch)
        hit_rate = max(hit_rate, lowest_rate)
        first, end = starts[cell], starts[cell + 1]
        rates.of_hits[first:end] = hit_rate
        rates.of_misses[first:end] = miss_rate
        rates.weights[first:end] = max(-log(hit_rate), _SMALLEST_WEIGHT)


@step
def _prefetch_rows(rows: Rows, positions: np.ndarray, place: int) -> None:
    """Start loading the baskets that a loop over `positions` will soon reach."""
    last = len(positions) - 1
    prefetch(rows.starts, positions[min(place + 2 * AHEAD, last)])
    soon = positions[min(place + AHEAD, last)]
    prefetch(rows.items, rows.starts[soon])
    prefetch(rows.items, rows.starts[soon + 1])


@subroutine
def weigh_by_rows(
    segment: Segment, examples: np.ndarray, rates: Rates, weights: np.ndarray, items: np.ndarray
) -> int:
    """Add the weight of the `examples` that hold each item to `weights`, which comes as zeros.

    Lists the items met in `items`, which has room for one more than all, and returns their number.
    """
    rows = segment.rows
    n_met = np.uint64(0)
    positions = positions_in(examples)
    for place, position in enumerate(positions):
        _prefetch_rows(rows, positions, place)
        weight = rates.weights[position // 64]
        for item in rows.items[rows.starts[position] : rows.starts[position + 1]]:
            items[n_met] = item
            n_met += np.uint64(weights[item] == 0)
            weights[item] += weight
    return int64(n_met)


@lean_subroutine
def weigh_by_columns(
    segment: Segment, examples: np.ndarray, rates: Rates, least: float, weights: np.ndarray, items: np.ndarray
) -> int:
    """As `weigh_by_rows`, for when most baskets are examples. It skips items too rare to weigh `least`."""
    heaviest = 0.0
    for word in range(len(examples)):
        if examples[word]:
            heaviest = max(heaviest, rates.weights[word])
    n_met = 0
    for item in range(len(weights)):
        if segment.items.counts[item] * heaviest >= least:
            _, weights[item] = item_overlap(segment.columns, item, examples, rates.weights)
            items[n_met] = item
            n_met += 1
    return n_met


@subroutine
def project_rows(
    segment: Segment, consequent: int, examples: np.ndarray, rates: Rates, items: np.ndarray, by_value: bool
) -> Projection:
    """The projection on `items`, with a bit for each example. Sorting those tightens the bounds."""
    positions = positions_in(examples)
    keys = np.empty(len(positions))
    for example, position in enumerate(positions):
        keys[example] = value_at(segment, position, consequent) if by_value else rates.weights[position // 64]
    order = np.argsort(keys)
    positions, keys = positions[order], keys[order]

    n_words = (len(positions) + 63) // 64
    spare_row = len(items)  # takes the bits of all other items, which saves a branch
    row_of_item = np.full(len(segment.items.counts), spare_row, np.uint32)
    for row in range(len(items)):
        row_of_item[items[row]] = row
    projection = Projection(
        np.zeros((len(items) + 1, n_words), np.uint64),
        np.zeros(n_words),
        np.zeros(n_words if by_value else 0),
    )
    rows = segment.rows
    for place, position in enumerate(positions):
        _prefetch_rows(rows, positions, place)
        word = place // 64
        projection.weights[word] = max(projection.weights[word], rates.weights[position // 64])
        if by_value:
            projection.values[word] = max(projection.values[word], keys[place])
        bit = ONE << np.uint64(place % 64)
        for item in rows.items[rows.starts[position] : rows.starts[position + 1]]:
            projection.bits[row_of_item[item], word] |= bit
    return projection


@subroutine
def project_columns(segment: Segment, examples: np.ndarray, rates: Rates, items: np.ndarray) -> Projection:
    """The projection on `items`, in which each example keeps its position."""
    bits = np.empty((len(items), len(examples)), np.uint64)
    for row in range(len(items)):
        copy_bits(examples, bits[row])
        keep_holders(segment.columns, items[row], bits[row])
    return Projection(bits, rates.weights, np.zeros(0))
