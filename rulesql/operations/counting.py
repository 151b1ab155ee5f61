"""Count given rules in every segment of some baskets.

A rule asks for the counts of three itemsets. Each is counted among the baskets of its rarest item, its
root, where the other items are rows of bits. Those items are all commoner than the root, so their bits
take less room than the baskets do.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from rulesql.baskets import Baskets
from rulesql.baskets.kernels import tally
from rulesql.mining.coded_rules import CodedRules
from rulesql.mining.kernels.projection import invert, project, to_bits, whole_spans
from rulesql.operations.trie import bucket
from rulesql.runtime.jit import int64, kernel, popcount, subroutine
from rulesql.runtime.threads import stream

_JOBS_PER_THREAD = 16


def count_rules(baskets: Baskets, rules: CodedRules, threads: int) -> np.ndarray:
    """`n_a`, `n_b` and `n_ab` by segment and rule, as if no cell were unknown."""
    totals = np.zeros(baskets.n_items, np.int64)
    tally(baskets.items, totals)
    rank = np.empty(baskets.n_items, np.uint32)
    rank[np.argsort(-totals)] = np.arange(baskets.n_items)

    spans = whole_spans(baskets)
    if baskets.segments:
        spans = spans[np.argsort(baskets.segment, kind="stable")]
    entries, rows, _ = project(baskets.items.view(np.uint32), spans, rank + 1, len(baskets.items), 0)
    segment_ends = np.append(0, rows[:, 1])[baskets.sizes.cumsum()]
    index = (entries, *invert(entries, rows, baskets.n_items, baskets.n_items), segment_ends)

    members, itemsets, roots = _itemsets(rules.offsets, rules.antecedents, rules.consequents, rank)
    firsts, order = bucket(roots, baskets.n_items)
    counts = np.zeros((len(segment_ends), len(roots)), np.int32)

    def count(job: tuple[int, int], stop: np.ndarray) -> Iterator[None]:
        _count(*index, members, itemsets, firsts, order, *job, counts, stop)
        yield

    cuts = np.searchsorted(firsts[:-1], np.linspace(0, len(roots), threads * _JOBS_PER_THREAD + 1))
    list(stream(count, list(pairwise(np.unique(cuts).tolist())), threads, "Counting"))
    return counts.reshape(len(segment_ends), rules.size, 3)


@kernel
def _itemsets(
    ends: np.ndarray, antecedents: np.ndarray, consequents: np.ndarray, rank: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ranks of each rule's items end to end, and the span and the root of each of its three itemsets."""
    size = ends.shape[1] - 1
    members = np.empty(len(antecedents) + len(consequents), np.uint32)
    spans, roots = np.empty((3 * size, 2), np.uint32), np.empty(3 * size, np.int32)
    end = 0
    for rule in range(size):
        for side in range(2):
            codes = consequents if side else antecedents
            start, root = end, 0
            for entry in range(ends[side, rule], ends[side, rule + 1]):
                members[end] = rank[codes[entry]]
                root, end = max(root, members[end]), end + 1
            spans[3 * rule + side, 0], spans[3 * rule + side, 1], roots[3 * rule + side] = start, end, root
        spans[3 * rule + 2, 0], spans[3 * rule + 2, 1] = spans[3 * rule, 0], end
        roots[3 * rule + 2] = max(roots[3 * rule], roots[3 * rule + 1])
    return members, spans, roots


@kernel
def _count(
    entries: np.ndarray,
    starts: np.ndarray,
    spans: np.ndarray,
    segment_ends: np.ndarray,
    members: np.ndarray,
    itemsets: np.ndarray,
    firsts: np.ndarray,
    order: np.ndarray,
    first_root: int,
    last_root: int,
    counts: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Fill `counts` for the itemsets of some roots. The first three arguments are as `invert` leaves them."""
    local = np.zeros(len(starts), np.uint32)
    for root in range(first_root, last_root):
        asked = order[firsts[root] : firsts[root + 1]]
        if stop[0] or not len(asked):
            continue
        needed = 0
        for itemset in asked:
            for entry in range(itemsets[itemset, 0], itemsets[itemset, 1]):
                if members[entry] != root and local[members[entry]] == 0:
                    needed += 1
                    local[members[entry]] = needed
        start, segment = int64(starts[root]), 0
        while start < starts[root + 1]:
            while segment_ends[segment] <= spans[start, 0]:
                segment += 1
            end, capacity = start, 0
            while end < starts[root + 1] and spans[end, 0] < segment_ends[segment]:
                capacity += int64(spans[end, 1]) - spans[end, 0]
                end += 1
            kept, rows, _ = project(entries, spans[start : end if needed else start], local, capacity, 1)
            _intersect(
                to_bits(kept, rows, needed), local, members, itemsets, asked, end - start, counts[segment]
            )
            start = end
        for itemset in asked:
            for entry in range(itemsets[itemset, 0], itemsets[itemset, 1]):
                local[members[entry]] = 0


@subroutine
def _intersect(
    bits: np.ndarray,
    local: np.ndarray,
    members: np.ndarray,
    itemsets: np.ndarray,
    asked: np.ndarray,
    with_root: int,
    counts: np.ndarray,
) -> None:
    """Count the itemsets `asked`. Their root, whose `local` is 0, is in `with_root` baskets."""
    words = bits.shape[1]
    common = np.empty(words, np.uint64)
    for itemset in asked:
        count, started = with_root, False
        for entry in range(itemsets[itemset, 0], itemsets[itemset, 1]):
            line = int64(local[members[entry]]) - 1
            if line >= 0:
                count = 0
                for word in range(words):
                    common[word] = bits[line, word] & common[word] if started else bits[line, word]
                    count += popcount(common[word])
                started = True
        counts[itemset] = count
