"""Sets of baskets as bits: the basket at position p is bit `p % 64` of word `p // 64`.

A bitset is a uint64 array with all the words. `Columns` holds one set for each item, without its empty words.
"""

from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import (
    int64,
    kernel,
    lean_kernel,
    lean_subroutine,
    popcount,
    step,
    subroutine,
    vector_step,
)

ONE = np.uint64(1)
# An item with a basket for every so many words keeps them all, as they are quicker to read in a row.
_WORDS_PER_BASKET = 3


class Columns(NamedTuple):
    """The baskets of each item. With 5 words, an item at the positions 0, 1 and 130 has `words` [0, 2] and
    `bits` [0b11, 0b100].

    Attributes:
        starts: (n_items,) Where the item's part of `words` and `bits` starts.
        ends: (n_items,) Where it ends.
        words: The numbers of the words, rising within each part.
        bits: Those words.
    """

    starts: np.ndarray
    ends: np.ndarray
    words: np.ndarray
    bits: np.ndarray


def pack(flags: np.ndarray) -> np.ndarray:
    """Booleans for the positions, along the last axis, as bitsets."""
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


def unpack(baskets: np.ndarray) -> np.ndarray:
    """A bitset as a boolean for each position."""
    return np.unpackbits(baskets.view(np.uint8), bitorder="little").view(bool)


def column_sizes(counts: np.ndarray, n_words: int) -> np.ndarray:
    """The most words that `Columns` keeps for items with these numbers of baskets."""
    return np.where(counts * _WORDS_PER_BASKET >= n_words, n_words, counts)


@kernel
def to_columns(row_starts: np.ndarray, row_items: np.ndarray, sizes: np.ndarray) -> Columns:
    """Transpose the items of each position, given as CSR, into columns with room for `sizes` words."""
    n_words = (len(row_starts) - 1) // 64
    starts = np.empty(len(sizes), np.int64)
    total = 0
    for item in range(len(sizes)):
        starts[item] = total
        total += sizes[item]
    ends = starts.copy()
    words = np.zeros(total, np.uint32)
    bits = np.zeros(total, np.uint64)
    for item in range(len(sizes)):
        if sizes[item] == n_words:
            ends[item] += n_words
            for word in range(n_words):
                words[starts[item] + word] = word
    for position in range(64 * n_words):
        word = position // 64
        for item in row_items[row_starts[position] : row_starts[position + 1]]:
            if sizes[item] == n_words:
                place = starts[item] + word
            else:
                if ends[item] == starts[item] or words[ends[item] - 1] != word:
                    words[ends[item]] = word
                    ends[item] += 1
                place = ends[item] - 1
            bits[place] |= ONE << np.uint64(position % 64)
    return Columns(starts, ends, words, bits)


@step
def lowest_bit(word: np.uint64) -> int:
    """The number of the lowest 1 bit. `word &= word - ONE` then clears it."""
    return popcount(~word & (word - ONE))


@step
def copy_bits(source: np.ndarray, destination: np.ndarray) -> None:
    for word in range(len(source)):
        destination[word] = source[word]


@step
def invert_within(whole: np.ndarray, part: np.ndarray) -> None:
    """Turn `part` into the rest of `whole`."""
    for word in range(len(part)):
        part[word] ^= whole[word]


@lean_kernel
def count_bits(baskets: np.ndarray) -> int:
    count = 0
    for word in range(len(baskets)):
        count += popcount(baskets[word])
    return count


@subroutine
def positions_in(baskets: np.ndarray) -> np.ndarray:
    """The positions of a bitset's baskets, rising."""
    positions = np.empty(count_bits(baskets), np.int64)
    n_listed = 0
    for word in range(len(baskets)):
        bits = baskets[word]
        while bits:
            positions[n_listed] = 64 * word + lowest_bit(bits)
            n_listed += 1
            bits &= bits - ONE
    return positions


@lean_subroutine
def keep_holders(columns: Columns, item: int, baskets: np.ndarray) -> None:
    """Take those that lack `item` out of the bitset `baskets`."""
    bits = columns.bits[columns.starts[item] : columns.ends[item]]
    if len(bits) == len(baskets):
        for word in range(len(bits)):
            baskets[word] &= bits[word]
        return
    words = columns.words[columns.starts[item] : columns.ends[item]]
    done = 0
    for place in range(len(bits)):
        word = int64(words[place])
        baskets[done:word] = 0
        baskets[word] &= bits[place]
        done = word + 1
    baskets[done:] = 0


@vector_step
def overlap(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> tuple[int, float]:
    """The number of baskets in both bitsets, and their weight, given that of a basket in each word."""
    count = 0
    weight = 0.0
    for word in range(len(first)):
        shared = popcount(first[word] & second[word])
        count += shared
        weight += shared * weights[word]
    return count, weight


@vector_step
def item_overlap(columns: Columns, item: int, baskets: np.ndarray, weights: np.ndarray) -> tuple[int, float]:
    """As `overlap`, for the baskets that hold `item`."""
    bits = columns.bits[columns.starts[item] : columns.ends[item]]
    if len(bits) == len(baskets):
        return overlap(bits, baskets, weights)
    words = columns.words[columns.starts[item] : columns.ends[item]]
    count = 0
    weight = 0.0
    for place in range(len(bits)):
        shared = popcount(bits[place] & baskets[words[place]])
        count += shared
        weight += shared * weights[words[place]]
    return count, weight
