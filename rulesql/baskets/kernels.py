"""Compiled passes over keys and baskets. Baskets are in CSR form: see `Baskets`."""

import numpy as np

from rulesql.runtime.jit import AHEAD, lean_kernel, prefetch, step

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
# The columns of a hash table. A slot holds its key's code plus one, so that 0 marks it as free.
_KEY, _CODE_PLUS_ONE = 0, 1


@lean_kernel
def number_keys(
    keys: np.ndarray,
    bits: int,
    table: np.ndarray,
    codes: np.ndarray,
    first_rows: np.ndarray,
    row: int,
    distinct: int,
) -> tuple[int, int]:
    """Go on numbering the distinct keys in order of appearance, until the hash table is half full.

    The keys [7, 7, 3, 7] give the codes [0, 0, 1, 0] and the first rows [0, 2].

    Args:
        keys: (rows,) int64.
        bits: The table has 2 ** bits slots.
        table: (slots, 2) int64 zeros.
        codes: (rows,) int32, filled with each row's code.
        first_rows: (rows,) int32, whose start is filled with each code's first row.
        row: How many rows are numbered.
        distinct: How many codes those have.

    Returns:
        The new `row` and `distinct`.
    """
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
    return row, distinct


@lean_kernel
def number_close_keys(
    keys: np.ndarray, lowest: int, slots: np.ndarray, codes: np.ndarray, first_rows: np.ndarray
) -> int:
    """Number all the keys as `number_keys` does, with a slot for every integer from `lowest` on.

    `slots` comes as int32 zeros. Each gets the code of its key, plus one. Returns the number of codes.
    """
    distinct = 0
    for row in range(len(keys)):
        slot = np.uint64(keys[row] - lowest)
        if slots[slot] == 0:
            first_rows[distinct] = row
            distinct += 1
            slots[slot] = distinct
        codes[row] = slots[slot] - 1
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
def sort_by_basket(
    baskets: np.ndarray,
    items: np.ndarray,
    cursors: np.ndarray,
    sorted_baskets: np.ndarray,
    sorted_items: np.ndarray,
) -> None:
    """The placing pass of a counting sort. The baskets [0, 2, 0] and the items [5, 6, 7] give [5, 7, 6].

    Args:
        baskets: (entries,) the basket of each entry.
        items: (entries,) its item.
        cursors: (baskets,) where each is to start. They are used up.
        sorted_baskets: (entries,) to be filled.
        sorted_items: (entries,) to be filled.
    """
    for row in range(len(baskets)):
        prefetch(sorted_items, cursors[np.uint32(baskets[min(row + AHEAD, len(baskets) - 1)])])
        basket = np.uint32(baskets[row])
        sorted_items[np.uint32(cursors[basket])] = items[row]
        cursors[basket] += 1
    start = 0
    for number, end in enumerate(cursors):
        sorted_baskets[start:end] = number
        start = end


@lean_kernel
def drop_repeats(
    baskets: np.ndarray, items: np.ndarray, codes: np.ndarray, last_basket: np.ndarray, ends: np.ndarray
) -> None:
    """In place, rename each item x to `codes[x]`, and drop it if that is -1 or a repeat in its basket.

    With the codes [1, -1, 1], the baskets [0, 1, 2] and [2] become [1] and [1], and the ends are [1, 2].

    Args:
        baskets: (entries,) the basket of each entry, in order.
        items: (entries,) its item.
        codes: (items,) each below the number of items.
        last_basket: (items,) all -1, as room to note the last basket that held each code.
        ends: (baskets,) gets the end in `items` of each basket that has an entry.
    """
    # One loop and not two, since no processor can predict where a basket ends.
    kept = np.uint64(0)  # an unsigned index spares numba's test for a negative one
    for entry in range(len(items)):
        basket = baskets[entry]
        code = codes[np.uint32(items[entry])]
        if code >= 0 and last_basket[np.uint32(code)] != basket:
            last_basket[np.uint32(code)] = basket
            items[kept] = code
            kept += np.uint64(1)
        ends[np.uint32(basket)] = kept


@lean_kernel
def tally(codes: np.ndarray, counts: np.ndarray) -> None:
    """`np.bincount` into `counts`, without its copy of `codes`."""
    for i in range(len(codes)):
        counts[np.uint32(codes[i])] += 1
