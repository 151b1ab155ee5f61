"""Three views of some baskets: projected on fewer items, as bitsets, and as occurrence lists.

Baskets come as `entries`, their items end to end, and `spans`, of shape (baskets, 2), which holds the
start and the end of each in `entries`. Both are uint32. The examples all use the baskets {2, 0},
{1, 2} and {0, 1, 2}.
"""

from typing import NamedTuple

import numpy as np

from rulesql.baskets.kernels import tally
from rulesql.baskets.model import Baskets
from rulesql.runtime.jit import AHEAD, int64, kernel, prefetch
from rulesql.runtime.threads import on_threads

START, END = range(2)  # the columns of `spans`
WORD_BITS = 64
OCCURRENCE_BYTES = 16  # an entry, its span, and its basket while that is sorted
_ENTRIES_PER_THREAD = 100_000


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
    counts = np.zeros(n_items, np.uint32)
    for item in entries:
        counts[item] += 1
    offsets = np.zeros(n_items + 1, np.uint32)
    for item in range(n_items):
        offsets[item + 1] = offsets[item] + counts[item]
    spans = np.empty((len(entries), 2), np.uint32)
    _deliver(entries, baskets, counts, offsets, spans, n_kept)
    return Occurrences(entries, offsets, spans)


def deliver_on_threads(
    entries: np.ndarray, baskets: np.ndarray, n_items: int, n_kept: int, threads: int
) -> Occurrences:
    """Do as `deliver_occurrences` does. Each thread takes a run of the baskets, and a part of every list."""
    n_parts = max(min(threads, len(entries) // max(_ENTRIES_PER_THREAD, n_items)), 1)
    cuts = np.arange(n_parts + 1) * len(baskets) // n_parts
    starts = np.append(baskets[cuts[:-1], START], len(entries)) if len(baskets) else cuts
    counts = np.zeros((n_parts, n_items), np.int32)
    for part in range(n_parts):
        tally(entries[starts[part] : starts[part + 1]].view(np.int32), counts[part])
    offsets = np.append(0, counts.sum(axis=0).cumsum()).astype(np.uint32)
    first_rows = (offsets[:-1] + counts.cumsum(axis=0) - counts).astype(np.uint32)
    spans = np.empty((len(entries), 2), np.uint32)

    def deliver(part: int) -> None:
        own_baskets = baskets[cuts[part] : cuts[part + 1]]
        _deliver(entries, own_baskets, counts[part].view(np.uint32), first_rows[part], spans, n_kept)

    on_threads(deliver, range(n_parts))
    return Occurrences(entries, offsets, spans)


@kernel
def _deliver(
    entries: np.ndarray,
    baskets: np.ndarray,
    counts: np.ndarray,
    first_rows: np.ndarray,
    spans: np.ndarray,
    n_kept: int,
) -> None:
    """Sort some baskets, which hold each item `counts[item]` times, and write their occurrences to `spans`.

    Those of an item go to the rows from `first_rows[item]` on.
    """
    # A counting sort by item. Each cursor moves from the start of its item's baskets in `owners` to the end.
    cursors = np.empty(len(counts), np.uint32)
    n_entries = 0
    for item in range(len(counts)):
        cursors[item] = n_entries
        n_entries += counts[item]
    owners = np.zeros(n_entries + 2 * AHEAD, np.uint32)
    for basket in range(len(baskets)):
        for entry in range(baskets[basket, START], baskets[basket, END]):
            item = entries[np.uint64(entry)]
            owners[cursors[item]] = basket
            cursors[item] += 1
        baskets[basket, END] = baskets[basket, START]

    # Fill the emptied baskets again, in order of item. What a basket holds by then is the item's span.
    for item in range(len(counts)):
        row = np.uint64(first_rows[item])
        for owner in range(cursors[item] - counts[item], cursors[item]):
            prefetch(baskets, 2 * owners[np.uint64(owner + 2 * AHEAD)])
            prefetch(entries, baskets[owners[np.uint64(owner + AHEAD)], END])
            basket = owners[np.uint64(owner)]
            end = baskets[basket, END]
            spans[row, START] = baskets[basket, START]
            spans[row, END] = end
            row += np.uint64(1)
            if item < n_kept:
                entries[end] = item
                baskets[basket, END] = end + 1
