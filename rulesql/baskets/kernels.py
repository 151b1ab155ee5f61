"""Compiled passes over keys and baskets."""

import numpy as np

from rulesql.runtime.jit import AHEAD, kernel, lean_kernel, prefetch, step

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def number_keys(keys: np.ndarray, codes: np.ndarray, first_rows: np.ndarray) -> int:
    """Number the distinct int64 `keys` in order of appearance, and return how many there are.

    Writes each row's number in `codes`, and each number's first row in `first_rows`.
    """
    row, distinct, bits = 0, 0, 10
    while row < len(keys) and (row == 0 or keys[row] >= keys[row - 1]):  # sorted keys need no table
        first_rows[distinct] = row
        distinct += row == 0 or keys[row] > keys[row - 1]
        codes[row] = distinct - 1
        row += 1
    while row < len(keys):
        bits += 2
        if 2 * distinct >= 1 << bits:
            continue
        table = np.zeros((1 << bits, 2), np.int64)  # a key, and its number plus one
        for code in range(distinct):
            key = keys[first_rows[code]]
            slot = _slot(table, key, bits)
            table[slot, 0], table[slot, 1] = key, code + 1
        while row < len(keys) and 2 * distinct < len(table):
            key = keys[row]
            prefetch(table, 2 * _home(keys[min(row + AHEAD, len(keys) - 1)], bits))
            slot = _slot(table, key, bits)
            if table[slot, 1] == 0:
                first_rows[distinct] = row
                distinct += 1
                table[slot, 0], table[slot, 1] = key, distinct
            codes[row] = table[slot, 1] - 1
            row += 1
    return distinct


@step
def _home(key: int, bits: int) -> int:
    return int((np.uint64(key) * _GOLDEN) >> np.uint64(64 - bits))


@step
def _slot(table: np.ndarray, key: int, bits: int) -> int:
    slot = np.int64(_home(key, bits))
    while table[slot, 0] != key and table[slot, 1] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@lean_kernel
def sort_by_basket(baskets: np.ndarray, items: np.ndarray, cursors: np.ndarray, grouped: np.ndarray) -> None:
    """Put each item in `grouped` at its basket's cursor, and move that cursor on."""
    for row in range(len(baskets)):
        prefetch(grouped, cursors[baskets[min(row + AHEAD, len(baskets) - 1)]])
        grouped[cursors[baskets[row]]] = items[row]
        cursors[baskets[row]] += 1


@lean_kernel
def drop_repeats(starts: np.ndarray, items: np.ndarray, codes: np.ndarray, last_basket: np.ndarray) -> None:
    """In place, rename each item x to `codes[x]`, and drop it if that is -1 or a repeat in its basket.

    `last_basket` comes as -1 for each item.
    """
    start, kept = 0, np.uint64(0)
    for basket in range(len(starts) - 1):
        end = starts[basket + 1]
        for entry in range(start, end):
            item = np.uint32(items[np.uint64(entry)])
            if codes[item] >= 0 and last_basket[item] != basket:
                last_basket[item] = basket
                items[kept] = codes[item]
                kept += np.uint64(1)
        start, starts[basket + 1] = end, kept


@lean_kernel
def find_starts(baskets: np.ndarray, starts: np.ndarray) -> bool:
    """Fill `starts`, which comes as zeros, as if `baskets` were sorted. Return whether they are."""
    run, ordered = 0, True
    for row in range(1, len(baskets) + 1):
        if row == len(baskets) or baskets[row] != baskets[run]:
            ordered &= row == len(baskets) or baskets[row] > baskets[run]
            starts[baskets[run] + 1] += row - run
            run = row
    for basket in range(1, len(starts)):
        starts[basket] += starts[basket - 1]
    return ordered


@lean_kernel
def tally(codes: np.ndarray, counts: np.ndarray) -> None:
    """`np.bincount` into `counts`, without its copy of `codes`."""
    for i in range(len(codes)):
        counts[np.uint32(codes[i])] += 1
