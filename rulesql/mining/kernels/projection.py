"""Compiled views of some baskets on some items: as shorter rows, as bits, and by item.

A span is the `(start, end)` of a run of entries. All indexes here are unsigned, which spares
numba its test for a negative one.
"""

import numpy as np

from rulesql.baskets.model import Baskets
from rulesql.runtime.jit import AHEAD, int64, kernel, prefetch


def whole_spans(baskets: Baskets) -> np.ndarray:
    """The span of each basket in `baskets.items`."""
    return np.column_stack([baskets.starts[:-1], baskets.starts[1:]]).view(np.uint32)


def sort_baskets_in_place(baskets: Baskets) -> None:
    """Put each basket's codes in order. Indexing them by item does that in linear time."""
    invert(baskets.items.view(np.uint32), whole_spans(baskets), baskets.n_items, baskets.n_items)


@kernel
def project(
    entries: np.ndarray, spans: np.ndarray, local: np.ndarray, capacity: int, shortest: int
) -> tuple[np.ndarray, np.ndarray, int]:
    """Copy `spans` of `entries`, renaming x to `local[x] - 1`, and dropping x where `local[x]` is 0.

    Returns the new entries, of which there are at most `capacity`; the spans of the rows that keep
    `shortest` entries or more; and the number of pairs within those rows.
    """
    kept = np.empty(capacity + 1, np.uint32)
    rows = np.empty((len(spans), 2), np.uint32)
    n_rows, start, pairs = 0, np.uint64(0), 0
    for span in range(len(spans)):
        prefetch(entries, spans[min(span + AHEAD, len(spans) - 1), 0])
        end = start
        for entry in range(spans[span, 0], spans[span, 1]):
            item = local[entries[np.uint64(entry)]]
            kept[end] = item - 1
            end += np.uint64(item != 0)
        length = int64(end - start)
        if length >= shortest:
            rows[n_rows, 0], rows[n_rows, 1] = start, end
            n_rows, start, pairs = n_rows + 1, end, pairs + length * (length - 1) // 2
    return kept[:start], rows[:n_rows], pairs


@kernel
def to_bits(entries: np.ndarray, rows: np.ndarray, n_items: int) -> np.ndarray:
    """For each item, a bit for each row."""
    bits = np.zeros((n_items, (len(rows) + 63) // 64), np.uint64)
    for row in range(len(rows)):
        word, bit = np.uint64(row >> 6), np.uint64(1) << np.uint64(row & 63)
        for entry in range(rows[row, 0], rows[row, 1]):
            bits[entries[np.uint64(entry)], word] |= bit
    return bits


@kernel
def invert(entries: np.ndarray, rows: np.ndarray, n_items: int, n_kept: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort each row in place, keeping only the items below `n_kept`, and index the rows by item.

    Returns `starts` and `spans`. Item x has `spans[starts[x] : starts[x + 1]]`: for each row that held
    it, the span of the row's lower items. `rows` is used up.
    """
    starts = np.zeros(n_items + 2, np.uint32)
    for item in entries:
        starts[item + 2] += 1
    for item in range(n_items):
        starts[item + 2] += starts[item + 1]
    spans = np.empty((len(entries), 2), np.uint32)
    for row in range(len(rows)):
        for entry in range(rows[row, 0], rows[row, 1]):
            prefetch(spans, 2 * starts[entries[min(entry + AHEAD, len(entries) - 1)] + 1])
            item = entries[np.uint64(entry)]
            spans[starts[item + 1], 0] = row
            starts[item + 1] += 1
        rows[row, 1] = rows[row, 0]
    for item in range(n_items):
        for place in range(starts[item], starts[item + 1]):
            prefetch(rows, 2 * spans[min(place + 2 * AHEAD, len(spans) - 1), 0])
            prefetch(entries, rows[spans[min(place + AHEAD, len(spans) - 1), 0], 1])
            row = spans[place, 0]
            end = rows[row, 1]
            spans[place, 0], spans[place, 1] = rows[row, 0], end
            if item < n_kept:
                entries[end] = item
                rows[row, 1] = end + 1
    return starts, spans
