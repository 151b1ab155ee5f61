"""The compiled search for each basket's best suggestions.

An offer is one item of one rule's consequent. Offers are numbered in the order of their rules, so the lower
offer is the better one. They hang in a trie of the antecedents, whose nodes within a basket are its rules.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from rulesql.baskets import Baskets
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, CodedRules
from rulesql.mining.kernels.projection import sort_baskets_in_place
from rulesql.operations.segments import SharedSegments
from rulesql.operations.trie import Trie, bucket, subsets
from rulesql.runtime.jit import kernel, step
from rulesql.runtime.limits import Allowance
from rulesql.runtime.threads import stream

FEWER_SUGGESTIONS = "lower top, or read fewer baskets"
_BASKETS_PER_JOB = 2048
_ROWS_PER_JOB = 1 << 20
_ROW_BYTES = 100  # as codes, and then with the key, the item, the score and the antecedent
# The columns of the rows that the kernel writes.
_BASKET, _ITEM, _RANK, _OFFER = range(4)


class Suggestions(NamedTuple):
    """A row for each suggestion: its basket, its item, its rank from 1, and its rule."""

    baskets: np.ndarray
    items: np.ndarray
    ranks: np.ndarray
    rules: np.ndarray


class _Offers(NamedTuple):
    """Node `x` of the trie makes the rising offers `numbers[offsets[x] : offsets[x + 1]]`, of these items."""

    offsets: np.ndarray
    numbers: np.ndarray
    items: np.ndarray


class _Carts(NamedTuple):
    """The baskets as a CSR array of sorted codes, and the root of each one's segment in the trie."""

    offsets: np.ndarray
    items: np.ndarray
    roots: np.ndarray
    n_items: int
    again: bool


def suggest(
    rules: CodedRules,
    segments: SharedSegments,
    baskets: Baskets,
    can_be_suggested: np.ndarray,
    top: int,
    allowance: Allowance,
    *,
    again: bool = False,
) -> Suggestions:
    """The `top` items for each basket, from rules that come best first. `again` allows its own."""
    n_roots = np.append(segments.of_rules, segments.of_baskets).max(initial=0) + 1
    trie = Trie.of(rules.offsets[ANTECEDENT], rules.antecedents, segments.of_rules, n_roots)
    is_offer = can_be_suggested[rules.consequents]
    rule_of_offer = np.repeat(np.arange(rules.size, dtype=np.int32), np.diff(rules.offsets[CONSEQUENT]))[
        is_offer
    ]
    offsets, numbers = bucket(trie.nodes[rule_of_offer], trie.size)
    offers = _Offers(offsets, numbers, rules.consequents[is_offer][numbers])
    sort_baskets_in_place(baskets)
    carts = _Carts(baskets.starts, baskets.items, segments.of_baskets, baskets.n_items, again)

    top = max(1, min(int(top), baskets.n_items))
    per_job = max(1, min(_BASKETS_PER_JOB, _ROWS_PER_JOB // top))

    def work(first: int, stop: np.ndarray) -> Iterator[np.ndarray]:
        yield _suggest(trie, offers, carts, first, min(first + per_job, len(baskets)), top, stop).copy()

    parts = {-1: np.empty((0, 4), np.int32)}
    n_rows = 0
    with closing(stream(work, range(0, len(baskets), per_job), allowance.threads, "Recommending")) as done:
        for job, part in done:
            parts[job] = part
            n_rows += len(part)
            allowance.require(_ROW_BYTES * n_rows, FEWER_SUGGESTIONS)
    rows = np.concatenate([parts[job] for job in sorted(parts)])
    return Suggestions(rows[:, _BASKET], rows[:, _ITEM], rows[:, _RANK], rule_of_offer[rows[:, _OFFER]])


@kernel
def _suggest(
    trie: Trie, offers: _Offers, carts: _Carts, first: int, last: int, top: int, stop: np.ndarray
) -> np.ndarray:
    """The rows, of shape (suggestions, 4), for the baskets from `first` up to `last`."""
    rows = np.empty(((last - first) * top + 1, 4), np.int32)
    n_rows = 0
    found = np.empty((len(trie.labels), 2), np.int32)
    last_holder = np.full(carts.n_items, -1, np.int32)
    for basket in range(first, last):
        if stop[0]:
            break
        held = carts.items[carts.offsets[basket] : carts.offsets[basket + 1]]
        for item in held:
            last_holder[item] = basket
        start = n_rows
        for subset in range(subsets(trie.children, trie.labels, carts.roots[basket], held, found)):
            node = found[subset, 0]
            for place in range(offers.offsets[node], offers.offsets[node + 1]):
                offer, item = offers.numbers[place], offers.items[place]
                if n_rows - start == top and offer > rows[n_rows - 1, _OFFER]:
                    break  # the node's other offers are worse still
                if carts.again or last_holder[item] != basket:
                    n_rows = min(_enter(rows, start, n_rows, item, offer), start + top)
        for row in range(start, n_rows):
            rows[row, _BASKET] = basket
            rows[row, _RANK] = row - start + 1
    return rows[:n_rows]


@step
def _enter(rows: np.ndarray, start: int, end: int, item: int, offer: int) -> int:
    """Put an offer in its place among `rows[start:end]`, which hold an item once. Return the new end."""
    row = start
    while row < end and rows[row, _ITEM] != item:
        row += 1
    if row < end and rows[row, _OFFER] < offer:
        return end
    end = max(end, row + 1)
    while row > start and rows[row - 1, _OFFER] > offer:
        rows[row, _ITEM] = rows[row - 1, _ITEM]
        rows[row, _OFFER] = rows[row - 1, _OFFER]
        row -= 1
    rows[row, _ITEM] = item
    rows[row, _OFFER] = offer
    return end
