"""The weight at a node by value and class, in order of value: what the test of an attribute is read from."""

import math
from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import int64, step

_FEW_ROWS = 48  # up to here, comparing all pairs beats a radix sort
_MAX_DIGIT_BITS = 11
_SPARSE = 4  # up to this many cells for each row, filling a table beats sorting


class Node(NamedTuple):
    """The rows at a node. Deep in a tree few classes are left, so those alone are numbered."""

    rows: np.ndarray  # (n,): positions in the training table
    weights: np.ndarray  # (n,)
    classes: np.ndarray  # (n,)
    n_classes: int


class Cells(NamedTuple):
    """Room for the cells of one attribute, and for sorting them.

    Rows of weight 1 with codes [2, 0, 2] and classes [1, 0, 1] give the cells (0, 0, 1.0) and (2, 1, 2.0),
    or the latter in two parts.
    """

    codes: np.ndarray  # (4 * n_rows,), as are the next two
    classes: np.ndarray
    weights: np.ndarray
    keys: np.ndarray  # (2, n_rows): `code << 32 | position in the node`, before and after a pass of the sort
    digit_starts: np.ndarray


def empty_cells(n_rows: int) -> Cells:
    size = _SPARSE * n_rows
    return Cells(
        codes=np.empty(size, np.int32),
        classes=np.empty(size, np.uint32),
        weights=np.empty(size),
        keys=np.empty((2, n_rows), np.int64),
        digit_starts=np.empty(2**_MAX_DIGIT_BITS + 1, np.uint32),
    )


@step
def tabulate(codes: np.ndarray, n_codes: int, node: Node, cells: Cells) -> int:
    """Fill `cells` from the rows whose code is known. Returns their number, or 0 if all have one code."""
    if (n_codes + 1) * node.n_classes > _SPARSE * len(node.rows):
        return _cell_for_each_row(codes, node, cells)
    # A table of all codes and classes, the missing code first, which is then closed up.
    for at in range((n_codes + 1) * node.n_classes):
        cells.weights[at] = 0.0
    for i in range(len(node.rows)):
        cell = (codes[node.rows[i]] + 1) * node.n_classes + node.classes[i]
        cells.weights[np.uint64(cell)] += node.weights[i]
    n = 0
    for code in range(n_codes):
        for c in range(node.n_classes):
            weight = cells.weights[np.uint64((code + 1) * node.n_classes + c)]
            cells.codes[np.uint64(n)] = code
            cells.classes[np.uint64(n)] = c
            cells.weights[np.uint64(n)] = weight
            n += weight > 0
    return n if n and cells.codes[0] != cells.codes[n - 1] else 0


@step
def _cell_for_each_row(codes: np.ndarray, node: Node, cells: Cells) -> int:
    n = 0
    low = 1 << 31
    high = -1
    for i in range(len(node.rows)):
        code = int64(codes[node.rows[i]])
        if code >= 0:
            cells.keys[0, np.uint64(n)] = code << 32 | i
            n += 1
            low = min(low, code)
            high = max(high, code)
    if low >= high:
        return 0
    side = _rank_sort(cells.keys, n) if n <= _FEW_ROWS else _radix_sort(cells, n, low, high)
    keys = cells.keys[side]
    for at in range(n):
        position = np.uint32(keys[at])
        cells.codes[at] = keys[at] >> 32
        cells.classes[at] = node.classes[position]
        cells.weights[at] = node.weights[position]
    return n


@step
def _rank_sort(keys: np.ndarray, n: int) -> int:
    """Put each of `n` different keys after those that are smaller, without a branch. Returns their row."""
    for i in range(n):
        key = keys[0, i]
        rank = 0
        for other in range(n):
            rank += keys[0, other] < key
        keys[1, np.uint64(rank)] = key
    return 1


@step
def _radix_sort(cells: Cells, n: int, low: int, high: int) -> int:
    """Sort `n` keys whose codes run from `low` to `high`. Returns the row of `keys` that then holds them."""
    code_bits = int(math.log2(high - low)) + 1
    n_passes = math.ceil(code_bits / min(int(math.log2(n)) + 2, _MAX_DIGIT_BITS))
    digit_bits = math.ceil(code_bits / n_passes)
    mask = (1 << digit_bits) - 1
    starts = cells.digit_starts
    for turn in range(n_passes):
        source, target = cells.keys[turn % 2], cells.keys[1 - turn % 2]
        shift = turn * digit_bits
        for digit in range(mask + 1):
            starts[digit] = 0
        for i in range(n):
            starts[np.uint64(((source[i] >> 32) - low) >> shift & mask)] += 1
        start = 0
        for digit in range(mask + 1):
            count = starts[digit]
            starts[digit] = start
            start += count
        for i in range(n):
            its_digit = np.uint64(((source[i] >> 32) - low) >> shift & mask)
            target[starts[its_digit]] = source[i]
            starts[its_digit] += 1
    return n_passes % 2
