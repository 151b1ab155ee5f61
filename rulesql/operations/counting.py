"""Count given rules in every segment of some baskets.

A rule asks for the counts of three itemsets. Each is counted among the baskets of its rarest item, its
root, where the other items are bitsets. Those items are all commoner than the root, so their bitsets
take less room than the baskets do.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulesql.baskets import Baskets
from rulesql.baskets.kernels import tally
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, CodedRules
from rulesql.mining.kernels.projection import (
    END,
    OCCURRENCE_BYTES,
    START,
    Occurrences,
    deliver_occurrences,
    project,
    to_bitsets,
    whole_spans,
)
from rulesql.operations.trie import bucket
from rulesql.runtime.jit import int64, kernel, lean_kernel, popcount, subroutine
from rulesql.runtime.limits import Allowance
from rulesql.runtime.threads import stream

_JOBS_PER_THREAD = 16
_BOTH_SIDES = 2  # a rule's third itemset, after ANTECEDENT and CONSEQUENT
_ITEMSETS_PER_RULE = 3
_ITEMSET_BYTES = 16  # its span, its root, and its place in the order of roots
_COUNT_BYTES = 4


class _Itemsets(NamedTuple):
    """The itemsets to count. Those of the rule `r` are `3 * r` and the next two.

    With each code as its own rank, the rule `[3, 5] -> [1]` has the ranks `[3, 5, 1]`, the spans
    `[[0, 2], [2, 3], [0, 3]]` and the roots `[5, 1, 5]`.

    Attributes:
        ranks: The items of each rule, end to end.
        spans: Shape (itemsets, 2). Where each itemset is in `ranks`.
        roots: Shape (itemsets,). The highest rank of each.
    """

    ranks: np.ndarray
    spans: np.ndarray
    roots: np.ndarray


class _Job(NamedTuple):
    """The itemsets `order[offsets[root] : offsets[root + 1]]` of each root from `first` up to `last`."""

    offsets: np.ndarray
    order: np.ndarray
    first: int
    last: int
    stop: np.ndarray


def count_rules(baskets: Baskets, rules: CodedRules, allowance: Allowance) -> np.ndarray:
    """`n_a`, `n_b` and `n_ab`, as if no cell were unknown, in an array of shape (segments, rules, 3)."""
    n_segments = len(baskets.sizes)
    n_itemsets = _ITEMSETS_PER_RULE * rules.size
    needed = OCCURRENCE_BYTES * len(baskets.items) + (_ITEMSET_BYTES + _COUNT_BYTES * n_segments) * n_itemsets
    allowance.require(needed, "hand in fewer rules or fewer baskets")

    rank_of = _ranks(baskets)
    occurrences, segment_ends = _by_segment(baskets, rank_of)
    itemsets = _Itemsets(
        ranks=np.empty(len(rules.antecedents) + len(rules.consequents), np.uint32),
        spans=np.empty((n_itemsets, 2), np.uint32),
        roots=np.empty(n_itemsets, np.int32),
    )
    _list_itemsets(rules, rank_of, itemsets)
    offsets, order = bucket(itemsets.roots, baskets.n_items)
    counts = np.zeros((n_segments, n_itemsets), np.int32)

    def work(roots: tuple[int, int], stop: np.ndarray) -> Iterator[None]:
        first, last = roots
        _count_roots(occurrences, segment_ends, itemsets, _Job(offsets, order, first, last, stop), counts)
        yield

    shares = np.linspace(0, n_itemsets, allowance.threads * _JOBS_PER_THREAD + 1)
    cuts = np.unique(np.searchsorted(offsets, shares)).tolist()
    list(stream(work, list(pairwise(cuts)), allowance.threads, "Counting"))
    return counts.reshape(n_segments, rules.size, _ITEMSETS_PER_RULE)


def _ranks(baskets: Baskets) -> np.ndarray:
    """The rank of each code, from 0 for the most frequent."""
    counts = np.zeros(baskets.n_items, np.int64)
    tally(baskets.items, counts)
    rank_of = np.empty(baskets.n_items, np.uint32)
    rank_of[np.argsort(-counts)] = np.arange(baskets.n_items)
    return rank_of


def _by_segment(baskets: Baskets, rank_of: np.ndarray) -> tuple[Occurrences, np.ndarray]:
    """The baskets over ranks, one segment after another, and the entry at which each segment ends."""
    spans = whole_spans(baskets)
    if baskets.segments:
        spans = spans[np.argsort(baskets.segment, kind="stable")]
    entries, spans, _ = project(baskets.items.view(np.uint32), spans, rank_of + 1, len(baskets.items), 0)
    segment_ends = np.append(0, spans[:, END])[baskets.sizes.cumsum()]
    return deliver_occurrences(entries, spans, baskets.n_items, baskets.n_items), segment_ends


@lean_kernel
def _list_itemsets(rules: CodedRules, rank_of: np.ndarray, out: _Itemsets) -> None:
    """Write the three itemsets of each rule."""
    end = 0
    for rule in range(rules.facts.shape[1]):
        first = _ITEMSETS_PER_RULE * rule
        for side in range(2):
            codes = rules.consequents if side == CONSEQUENT else rules.antecedents
            out.spans[first + side, START] = end
            root = 0
            for entry in range(rules.offsets[side, rule], rules.offsets[side, rule + 1]):
                rank = rank_of[codes[entry]]
                out.ranks[end] = rank
                root = max(root, rank)
                end += 1
            out.spans[first + side, END] = end
            out.roots[first + side] = root
        out.spans[first + _BOTH_SIDES, START] = out.spans[first + ANTECEDENT, START]
        out.spans[first + _BOTH_SIDES, END] = end
        out.roots[first + _BOTH_SIDES] = max(out.roots[first + ANTECEDENT], out.roots[first + CONSEQUENT])


@kernel
def _count_roots(
    occurrences: Occurrences, segment_ends: np.ndarray, itemsets: _Itemsets, job: _Job, counts: np.ndarray
) -> None:
    """Fill `counts`, of shape (segments, itemsets), for the itemsets of a job."""
    entries, offsets, spans = occurrences
    new_names = np.zeros(len(offsets), np.uint32)
    for root in range(job.first, job.last):
        asked = job.order[job.offsets[root] : job.offsets[root + 1]]
        if job.stop[0] or not len(asked):
            continue

        # Number the items that these itemsets have beside their root.
        n_items = int64(0)
        for itemset in asked:
            for entry in range(itemsets.spans[itemset, START], itemsets.spans[itemset, END]):
                rank = itemsets.ranks[entry]
                if rank != root and new_names[rank] == 0:
                    n_items += 1
                    new_names[rank] = n_items

        # The root's baskets in one segment are a run of its occurrences, from `start` up to `end`.
        start = int64(offsets[root])
        segment = 0
        while start < offsets[root + 1]:
            while segment_ends[segment] <= spans[start, START]:
                segment += 1
            end = start
            capacity = int64(0)
            while end < offsets[root + 1] and spans[end, START] < segment_ends[segment]:
                capacity += int64(spans[end, END]) - spans[end, START]
                end += 1
            read = spans[start:end] if n_items else spans[:0]  # a root by itself needs no bitsets
            kept, rows, _ = project(entries, read, new_names, capacity, int64(1))
            bitsets = to_bitsets(kept, rows, n_items)
            _intersect(bitsets, new_names, itemsets, asked, end - start, counts[segment])
            start = end

        for itemset in asked:
            for entry in range(itemsets.spans[itemset, START], itemsets.spans[itemset, END]):
                new_names[itemsets.ranks[entry]] = 0


@subroutine
def _intersect(
    bitsets: np.ndarray,
    new_names: np.ndarray,
    itemsets: _Itemsets,
    asked: np.ndarray,
    root_count: int,
    counts: np.ndarray,
) -> None:
    """Count the itemsets `asked`. Their root, whose new name is 0, is in `root_count` baskets."""
    n_words = bitsets.shape[1]
    common = np.empty(n_words, np.uint64)
    for itemset in asked:
        count = root_count
        is_first = True
        for entry in range(itemsets.spans[itemset, START], itemsets.spans[itemset, END]):
            item = int64(new_names[itemsets.ranks[entry]]) - 1
            if item < 0:
                continue
            count = 0
            for word in range(n_words):
                common[word] = bitsets[item, word] if is_first else bitsets[item, word] & common[word]
                count += popcount(common[word])
            is_first = False
        counts[itemset] = count
