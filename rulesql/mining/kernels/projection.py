"""Three views of some baskets: projected on fewer items, as bitsets, and as occurrence lists.

Baskets come as `entries`, their items end to end, and `spans`, of shape (baskets, 2), which holds the
start and the end of each in `entries`. Both are uint32. The examples all use the baskets {2, 0},
{1, 2} and {0, 1, 2}.
"""

from typing import NamedTuple

import numpy as np

from rulesql.baskets.model import Baskets
from rulesql.runtime.jit import AHEAD, int64, kernel, prefetch

START, END = range(2)  # the columns of `spans`
WORD_BITS = 64
OCCURRENCE_BYTES = 12  # an entry and its span


class Occurrences(NamedTuple):
    """For each item, the baskets that hold it. This is a tid-list that points straight at the entries.

    Attributes:
        entries: The sorted items of each basket, end to end.
        offsets: Shape (items + 1,). The CSR offsets of each item's rows in `spans`.
        spans: Shape (entries, 2). For each basket that holds the item, the span of its lower items.
    """

    entries: np.ndarray
    offsets: np.ndarray
    spans: np.ndarray


def whole_spans(baskets: Baskets) -> np.ndarray:
    """The span of each basket in `baskets.items`."""
    return np.column_stack([baskets.starts[:-1], baskets.starts[1:]]).view(np.uint32)


def sort_baskets_in_place(baskets: Baskets) -> None:
    """Put each basket's codes in order. Occurrence deliver does that in linear time."""
    deliver_occurrences(baskets.items.view(np.uint32), whole_spans(baskets), baskets.n_items, baskets.n_items)


@kernel
def project(
    entries: np.ndarray, spans: np.ndarray, new_names: np.ndarray, capacity: int, shortest: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Copy some baskets over fewer items.

    >>> entries = np.array([2, 0, 1, 2, 0, 1, 2], np.uint32)
    >>> spans = np.array([[0, 2], [2, 4], [4, 7]], np.uint32)
    >>> kept, rows, n_pairs = project(entries, spans, np.array([0, 2, 1], np.uint32), 7, 2)
    >>> kept.tolist(), rows.tolist(), n_pairs
    ([1, 0, 1, 0], [[0, 2], [2, 4]], 2)

    Args:
        entries: The items of the baskets.
        spans: The baskets to copy.
        new_names: For each item, its new number plus one, or 0 to drop it.
        capacity: At least the number of entries that stay.
        shortest: A basket that keeps fewer items is dropped.

    Returns:
        The new entries, the new spans, and the number of pairs of items within those baskets.
    """
    kept = np.empty(capacity + 1, np.uint32)
    rows = np.empty((len(spans), 2), np.uint32)
    n_rows = 0
    n_pairs = 0
    start = np.uint64(0)
    for basket in range(len(spans)):
        prefetch(entries, spans[min(basket + AHEAD, len(spans) - 1), START])
        end = start
        for entry in range(spans[basket, START], spans[basket, END]):
            name = new_names[entries[np.uint64(entry)]]
            # Branch-free, since no processor can predict which items stay: write all, and keep some.
            kept[end] = name - 1
            end += np.uint64(name != 0)
        length = int64(end - start)
        if length >= shortest:
            rows[n_rows, START] = start
            rows[n_rows, END] = end
            n_rows += 1
            n_pairs += length * (length - 1) // 2
            start = end
    return kept[:start], rows[:n_rows], n_pairs


@kernel
def to_bitsets(entries: np.ndarray, spans: np.ndarray, n_items: int) -> np.ndarray:
    """The tid-list of each item as a bitset, in an array of shape (items, words).

    >>> entries = np.array([2, 0, 1, 2, 0, 1, 2], np.uint32)
    >>> spans = np.array([[0, 2], [2, 4], [4, 7]], np.uint32)
    >>> [bin(word) for word in to_bitsets(entries, spans, 3)[:, 0]]
    ['0b101', '0b110', '0b111']
    """
    bitsets = np.zeros((n_items, (len(spans) + WORD_BITS - 1) // WORD_BITS), np.uint64)
    for basket in range(len(spans)):
        word = np.uint64(basket // WORD_BITS)
        bit = np.uint64(1) << np.uint64(basket % WORD_BITS)
        for entry in range(spans[basket, START], spans[basket, END]):
            bitsets[entries[np.uint64(entry)], word] |= bit
    return bitsets


@kernel
def deliver_occurrences(entries: np.ndarray, baskets: np.ndarray, n_items: int, n_kept: int) -> Occurrences:
    """List the baskets of each item in one pass, which is LCM's occurrence deliver, and sort each basket.

    >>> entries = np.array([2, 0, 1, 2, 0, 1, 2], np.uint32)
    >>> spans = np.array([[0, 2], [2, 4], [4, 7]], np.uint32)
    >>> found = deliver_occurrences(entries, spans, 3, 3)
    >>> found.offsets.tolist()
    [0, 2, 4, 7]
    >>> [found.entries[start:end].tolist() for start, end in found.spans[4:7]]  # beside the item 2
    [[0], [1], [0, 1]]

    Args:
        entries: The items of the baskets. They are sorted in place.
        baskets: The spans of the baskets, which cover `entries`. They are overwritten.
        n_items: The number of items.
        n_kept: The items from this one on get their lists, but stay in no basket.
    """
    # A counting sort by item. `cursors[item + 1]` moves from the start of the item's list to its end,
    # so that `cursors` ends as the offsets.
    cursors = np.zeros(n_items + 2, np.uint32)
    for item in entries:
        cursors[item + 2] += 1
    for item in range(n_items):
        cursors[item + 2] += cursors[item + 1]

    # Move every entry out of its basket. For now, an occurrence holds the number of that basket.
    spans = np.empty((len(entries), 2), np.uint32)
    last = len(entries) - 1
    for basket in range(len(baskets)):
        for entry in range(baskets[basket, START], baskets[basket, END]):
            prefetch(spans, 2 * cursors[entries[min(entry + AHEAD, last)] + 1])
            item = entries[np.uint64(entry)]
            spans[cursors[item + 1], START] = basket
            cursors[item + 1] += 1
        baskets[basket, END] = baskets[basket, START]

    # Put the entries back in order of item. What a basket holds by then is the item's span.
    for item in range(n_items):
        for occurrence in range(cursors[item], cursors[item + 1]):
            prefetch(baskets, 2 * spans[min(occurrence + 2 * AHEAD, last), START])
            prefetch(entries, baskets[spans[min(occurrence + AHEAD, last), START], END])
            basket = spans[occurrence, START]
            end = baskets[basket, END]
            spans[occurrence, START] = baskets[basket, START]
            spans[occurrence, END] = end
            if item < n_kept:
                entries[end] = item
                baskets[basket, END] = end + 1
    return Occurrences(entries, cursors[: n_items + 1], spans)
