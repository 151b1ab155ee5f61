"""Compiled passes over keys and baskets. Baskets are in CSR form: see `Baskets`."""

import numpy as np

from rulesql.runtime.jit import AHEAD, kernel, lean_kernel, prefetch, step

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
# The columns of a hash table. A slot holds its key's code plus one, so that 0 marks it as free.
_KEY, _CODE_PLUS_ONE = 0, 1


@kernel
def number_keys(keys: np.ndarray, codes: np.ndarray, first_rows: np.ndarray) -> int:
    """Number the distinct keys in order of appearance, and return how many there are.

    The keys [7, 7, 3, 7] give the codes [0, 0, 1, 0], the first rows [0, 2], and 2.

    Args:
        keys: (rows,) int64.
        codes: (rows,) int32, filled with each row's code.
        first_rows: (rows,) int32, whose start is filled with each code's first row.
    """
    row = 0
    distinct = 0
    while row < len(keys) and (row == 0 or keys[row] >= keys[row - 1]):  # sorted keys need no table
        first_rows[distinct] = row
        distinct += row == 0 or keys[row] > keys[row - 1]  # a branch here would often be mispredicted
        codes[row] = distinct - 1
        row += 1
    bits = 10
    while row < len(keys):  # each turn fills a larger table, to half at most
        bits += 2
        if 2 * distinct >= 1 << bits:
            continue
        table = np.zeros((1 << bits, 2), np.int64)
        for code in range(distinct):
            key = keys[first_rows[code]]
            slot = _find_slot(table, key, bits)
            table[slot, _KEY] = key
            table[slot, _CODE_PLUS_ONE] = code + 1
        while row < len(keys) and 2 * distinct < len(table):
            key = keys[row]
            prefetch(table, 2 * _hash(keys[min(row + AHEAD, len(keys) - 1)], bits))
            slot = _find_slot(table, key, bits)
            if table[slot, _CODE_PLUS_ONE] == 0:
                first_rows[distinct] = row
                distinct += 1
                table[slot, _KEY] = key
                table[slot, _CODE_PLUS_ONE] = distinct
            codes[row] = table[slot, _CODE_PLUS_ONE] - 1
            row += 1
    return distinct


@lean_kernel
def number_close_keys(
    keys: np.ndarray, lowest: int, slots: np.ndarray, codes: np.ndarray, first_rows: np.ndarray
) -> int:
    """Do as `number_keys` does, with a slot for every integer from `lowest` on.

    `slots` comes as int32 zeros. Each gets the code of its key, plus one.
    """
    distinct = 0
    for row in range(len(keys)):
        slot = np.uint64(keys[row] - lowest)
        is_new = slots[slot] == 0
        # Branch-free, since no processor can predict a new key.
        first_rows[distinct] = row
        distinct += is_new
        code_plus_one = slots[slot] + is_new * distinct
        slots[slot] = code_plus_one
        codes[row] = code_plus_one - 1
    return distinct


@step
def _hash(key: int, bits: int) -> int:
    """Fibonacci hashing to `bits` bits."""
    return int((np.uint64(key) * _GOLDEN_RATIO) >> np.uint64(64 - bits))


@step
def _find_slot(table: np.ndarray, key: int, bits: int) -> int:
    """The slot that holds `key`, or the free one for it, by linear probing."""
    slot = np.int64(_hash(key, bits))
    while table[slot, _KEY] != key and table[slot, _CODE_PLUS_ONE] != 0:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@lean_kernel
def find_starts(baskets: np.ndarray, starts: np.ndarray) -> bool:
    """Find where each basket would start if the entries were sorted by basket. Return whether they are.

    The baskets [0, 2, 0] give the starts [0, 2, 2, 3], and False.

    Args:
        baskets: (entries,) the basket of each entry.
        starts: (baskets + 1,) zeros, to be filled.
    """
    run_start = 0
    is_sorted = True
    for row in range(1, len(baskets) + 1):
        if row == len(baskets) or baskets[row] != baskets[run_start]:
            is_sorted &= row == len(baskets) or baskets[row] > baskets[run_start]
            starts[baskets[run_start] + 1] += row - run_start
            run_start = row
    for basket in range(1, len(starts)):
        starts[basket] += starts[basket - 1]
    return is_sorted


@lean_kernel
def sort_by_basket(baskets: np.ndarray, items: np.ndarray, cursors: np.ndarray, grouped: np.ndarray) -> None:
    """The placing pass of a counting sort. The baskets [0, 2, 0] and the items [5, 6, 7] give [5, 7, 6].

    Args:
        baskets: (entries,) the basket of each entry.
        items: (entries,) its item.
        cursors: (baskets + 1,) the starts from `find_starts`, which are used up.
        grouped: (entries,) to be filled.
    """
    for row in range(len(baskets)):
        prefetch(grouped, cursors[baskets[min(row + AHEAD, len(baskets) - 1)]])
        grouped[cursors[baskets[row]]] = items[row]
        cursors[baskets[row]] += 1


@lean_kernel
def drop_repeats(starts: np.ndarray, items: np.ndarray, codes: np.ndarray, last_basket: np.ndarray) -> None:
    """In place, rename each item x to `codes[x]`, and drop it if that is -1 or a repeat in its basket.

    With the codes [1, -1, 1], the baskets [0, 1, 2] and [2] become [1] and [1].

    Args:
        starts: (baskets + 1,) CSR offsets.
        items: (entries,).
        codes: (items,) each below the number of items.
        last_basket: (items,) all -1, as room to note the last basket that held each code.
    """
    start = 0
    kept = np.uint64(0)  # an unsigned index spares numba's test for a negative one
    for basket in range(len(starts) - 1):
        end = starts[basket + 1]
        for entry in range(start, end):
            code = codes[np.uint32(items[np.uint64(entry)])]
            if code >= 0 and last_basket[np.uint32(code)] != basket:
                last_basket[np.uint32(code)] = basket
                items[kept] = code
                kept += np.uint64(1)
        start = end
        starts[basket + 1] = kept


@lean_kernel
def tally(codes: np.ndarray, counts: np.ndarray) -> None:
    """`np.bincount` into `counts`, without its copy of `codes`."""
    for i in range(len(codes)):
        counts[np.uint32(codes[i])] += 1
