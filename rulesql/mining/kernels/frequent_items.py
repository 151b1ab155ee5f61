"""Find the items that are frequent in some baskets.

In the baskets {2, 0}, {1, 2} and {0, 2}, a `min_count` of 2 gives the items [0, 2] and the counts [2, 3].
"""

from typing import NamedTuple

import numpy as np

from rulesql.mining.kernels.projection import END, START, WORD_BITS
from rulesql.runtime.jit import AHEAD, int64, popcount, prefetch, step

SCRATCH_BYTES = 17  # for each item
_BLOCK = 64  # counts
_COUNTER_LIMIT = 2**32
_ONE = np.uint64(1)


class Scratch(NamedTuple):
    """The working memory of one thread. The first four arrays have the shape (items + 1,).

    Attributes:
        items: The frequent items that the last count found, in order.
        counts: How many baskets hold each of those.
        new_names: For `project`. Whoever fills it sets it back to 0.
        counters: By item, for sparse baskets. They are never cleared: each count starts from `baseline`.
        baseline: Shape (1,). A value that no counter is above.
        marks: A bit for each item, for sorting. All are 0 between calls.
        marked_words: A bit for each word of `marks` that is not 0.
    """

    items: np.ndarray
    counts: np.ndarray
    new_names: np.ndarray
    counters: np.ndarray
    baseline: np.ndarray
    marks: np.ndarray
    marked_words: np.ndarray


def new_scratch(n_items: int) -> Scratch:
    n_words = n_items // WORD_BITS + 1
    return Scratch(
        items=np.zeros(n_items + 1, np.uint32),
        counts=np.zeros(n_items + 1, np.uint32),
        new_names=np.zeros(n_items + 1, np.uint32),
        counters=np.zeros(n_items + 1, np.uint32),
        baseline=np.zeros(1, np.int64),
        marks=np.zeros(n_words, np.uint64),
        marked_words=np.zeros(n_words // WORD_BITS + 1, np.uint64),
    )


@step
def find_frequent_items(
    entries: np.ndarray, spans: np.ndarray, n_items: int, min_count: int, scratch: Scratch
) -> int:
    """Write the items that `min_count` of the baskets hold to `scratch`, and return how many they are.

    All the items in the baskets are below `n_items`.
    """
    n_entries = 0
    for basket in range(len(spans)):
        n_entries += int64(spans[basket, END] - spans[basket, START])
    if n_entries < n_items:
        return _find_among_few_entries(entries, spans, min_count, scratch)

    counts = scratch.counts
    for item in range(n_items):
        counts[item] = 0
    for basket in range(len(spans)):
        prefetch(entries, spans[min(basket + AHEAD, len(spans) - 1), START])
        for entry in range(spans[basket, START], spans[basket, END]):
            counts[entries[np.uint64(entry)]] += 1
    return keep_frequent(n_items, min_count, scratch)


@step
def keep_frequent(n_items: int, min_count: int, scratch: Scratch) -> int:
    """From a count for every item in `scratch.counts`, list the frequent ones. Return how many they are."""
    n_found = np.uint64(0)
    for first in range(0, n_items, _BLOCK):
        block = scratch.counts[first : min(first + _BLOCK, n_items)]
        highest = np.uint32(0)
        for i in range(len(block)):  # vector instructions pass over the many blocks with no frequent item
            highest = max(highest, block[i])
        if highest < min_count:
            continue
        for i in range(len(block)):
            # Branch-free, as in `project`: write every item, and keep the frequent ones.
            count = block[i]
            scratch.items[n_found] = first + i
            scratch.counts[n_found] = count
            n_found += np.uint64(count >= min_count)
    return int64(n_found)


@step
def _find_among_few_entries(entries: np.ndarray, spans: np.ndarray, min_count: int, scratch: Scratch) -> int:
    """Do as `find_frequent_items` does, in time that follows the entries and not the items."""
    counters = scratch.counters
    items = scratch.items
    if scratch.baseline[0] + len(spans) >= _COUNTER_LIMIT:
        scratch.baseline[0] = 0
        for item in range(len(counters)):
            counters[item] = 0
    baseline = np.uint32(scratch.baseline[0])
    scratch.baseline[0] += len(spans)

    goal = np.uint32(baseline + min_count)
    n_found = np.uint64(0)
    for basket in range(len(spans)):
        prefetch(entries, spans[min(basket + AHEAD, len(spans) - 1), START])
        for entry in range(spans[basket, START], spans[basket, END]):
            item = entries[np.uint64(entry)]
            count = np.uint32(max(counters[item], baseline) + 1)
            counters[item] = count
            # Branch-free, as in `project`: an item stays in the list at the moment when it reaches the goal.
            items[n_found] = item
            n_found += np.uint64(count == goal)

    _sort_distinct(items, int64(n_found), scratch.marks, scratch.marked_words)
    for i in range(n_found):
        scratch.counts[i] = counters[items[i]] - baseline
    return int64(n_found)


@step
def _sort_distinct(items: np.ndarray, n_items: int, marks: np.ndarray, marked_words: np.ndarray) -> None:
    """Sort the first `n_items` of `items`, by setting a bit for each and reading the bits back in order."""
    for i in range(n_items):
        word = items[i] // WORD_BITS
        marks[word] |= _ONE << np.uint64(items[i] % WORD_BITS)
        marked_words[word // WORD_BITS] |= _ONE << np.uint64(word % WORD_BITS)

    n_sorted = 0
    group = 0
    while n_sorted < n_items:
        while marked_words[group]:
            word = group * WORD_BITS + _lowest_bit(marked_words[group])
            marked_words[group] &= marked_words[group] - _ONE  # clears that bit
            bits = marks[word]
            marks[word] = 0
            while bits:
                items[n_sorted] = word * WORD_BITS + _lowest_bit(bits)
                bits &= bits - _ONE
                n_sorted += 1
        group += 1


@step
def _lowest_bit(word: np.uint64) -> int:
    """The position of the lowest 1, which is the number of 0s below it."""
    return popcount(~word & (word - _ONE))
