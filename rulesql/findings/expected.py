"""How many of a rule's baskets would be examples of it, if its antecedent did not matter.

A rule is an int32 array: its consequent, then its antecedent. A *hit* is a basket that holds the consequent
or, in a search for items that stay apart, one that lacks it; any other is a *miss*. An *example* is a hit
that holds the antecedent. So the two directions differ in `find_hits` alone.
"""

from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import copy_bits, invert_within, keep_holders
from rulesql.findings.segment import Segment
from rulesql.runtime.jit import lean_kernel, popcount, step


class Counts(NamedTuple):
    """The baskets that hold an antecedent, the examples among them, and the examples expected."""

    holders: int
    examples: int
    expected: float


class Scratch(NamedTuple):
    """One thread's working arrays, which describe the rule that it is testing.

    Attributes:
        known: (n_words,) The baskets in which none of the rule's columns is unknown.
        hits: (n_words,) Those of them that are hits.
        holders: (n_words,) Those of them that hold the antecedent.
        scope: (n_words,) Those within which the current test compares.
        tallies: (n_groups, 3) Each group's baskets in `scope`, and the hits and the holders among them.
        residuals: (n_customers,) Zeros, between tests.
    """

    known: np.ndarray
    hits: np.ndarray
    holders: np.ndarray
    scope: np.ndarray
    tallies: np.ndarray
    residuals: np.ndarray

    @classmethod
    def of(cls, segment: Segment) -> "Scratch":
        known, hits, holders, scope = np.empty((4, segment.n_words), np.uint64)
        tallies = np.empty((len(segment.cells.group_sizes), 3), np.int64)
        residuals = np.zeros(segment.customers.max(initial=0) + 1)
        return cls(known, hits, holders, scope, tallies, residuals)


_BASKETS, _HITS, _HOLDERS = range(3)


@lean_kernel
def load_rule(segment: Segment, rule: np.ndarray, scratch: Scratch) -> None:
    """Set `known`, `hits` and `holders` for a rule, and make all of `known` the `scope`."""
    known = scratch.known
    copy_bits(segment.known[0], known)
    for item in rule:
        if segment.items.known_row[item] > 0:
            also_known = segment.known[segment.items.known_row[item]]
            for word in range(len(known)):
                known[word] &= also_known[word]
    copy_bits(known, scratch.scope)
    copy_bits(known, scratch.holders)
    for item in rule[1:]:
        keep_holders(segment.columns, item, scratch.holders)
    find_hits(segment, rule[0], known, scratch.hits)


@step
def find_hits(segment: Segment, consequent: int, known: np.ndarray, hits: np.ndarray) -> None:
    copy_bits(known, hits)
    keep_holders(segment.columns, consequent, hits)
    if segment.is_apart:
        invert_within(known, hits)


@step
def groups_in_cell(segment: Segment, consequent: int, cell: int) -> tuple[int, int]:
    """The group of a cell's hits, and that of its misses. A size never counts the consequent."""
    of_holders = segment.cells.groups[cell, np.int64(segment.items.size_effect[consequent] > 0)]
    of_others = segment.cells.groups[cell, np.int64(segment.items.size_effect[consequent] < 0)]
    if segment.is_apart:
        return of_others, of_holders
    return of_holders, of_others


@lean_kernel
def count_in_scope(segment: Segment, consequent: int, scratch: Scratch) -> Counts:
    """Count the loaded rule within `scope`. Each holder is expected to hit at its group's rate there."""
    tallies, starts = scratch.tallies, segment.cells.starts
    tallies[:] = 0
    all_holders = 0
    all_examples = 0
    for cell in range(len(starts) - 1):
        baskets, hits, holders, examples = _count_words(scratch, starts[cell], starts[cell + 1])
        hit_group, miss_group = groups_in_cell(segment, consequent, cell)
        tallies[hit_group, _BASKETS] += hits
        tallies[hit_group, _HITS] += hits
        tallies[hit_group, _HOLDERS] += examples
        tallies[miss_group, _BASKETS] += baskets - hits
        tallies[miss_group, _HOLDERS] += holders - examples
        all_holders += holders
        all_examples += examples
    expected = 0.0
    for group in range(len(tallies)):
        if tallies[group, _HOLDERS] > 0:
            expected += tallies[group, _HOLDERS] * tallies[group, _HITS] / tallies[group, _BASKETS]
    return Counts(all_holders, all_examples, expected)


@step
def _count_words(scratch: Scratch, first: int, end: int) -> tuple[int, int, int, int]:
    """The baskets, hits, holders and examples in some words of `scope`. Slices let the loop use vectors."""
    scope, hits, holders = scratch.scope[first:end], scratch.hits[first:end], scratch.holders[first:end]
    n_baskets = n_hits = n_holders = n_examples = 0
    for word in range(len(scope)):
        n_baskets += popcount(scope[word])
        n_hits += popcount(scope[word] & hits[word])
        n_holders += popcount(scope[word] & holders[word])
        n_examples += popcount(scope[word] & holders[word] & hits[word])
    return n_baskets, n_hits, n_holders, n_examples


@step
def expected_with_less_room(segment: Segment, room_taken: int, scratch: Scratch) -> float:
    """After `count_in_scope`, where hits lack an item: the examples expected, if only room for others counts.

    Among baskets of 4 items, those with milk have room for 3 others. They hold gin only 3/4 as often, and so
    tonic too. That does not make milk a substitute for tonic.
    """
    tallies = scratch.tallies
    expected = 0.0
    for group, size in enumerate(segment.cells.group_sizes):
        if tallies[group, _HOLDERS] > 0:
            rate_of_item = 1 - tallies[group, _HITS] / tallies[group, _BASKETS]
            room = 1 - room_taken / max(size, room_taken)
            expected += tallies[group, _HOLDERS] * (1 - room * rate_of_item)
    return expected


@step
def rates_in_cell(segment: Segment, consequent: int, cell: int, scratch: Scratch) -> tuple[float, float]:
    """After `count_in_scope`: the rate of hits in the group of a cell's hits, and in that of its misses."""
    hit_group, miss_group = groups_in_cell(segment, consequent, cell)
    tallies = scratch.tallies
    return (
        tallies[hit_group, _HITS] / max(tallies[hit_group, _BASKETS], 1),
        tallies[miss_group, _HITS] / max(tallies[miss_group, _BASKETS], 1),
    )
