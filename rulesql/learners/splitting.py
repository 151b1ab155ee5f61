"""How C4.5 chooses the test at a node (Quinlan 1993, with the 1996 rule for numeric tests).

Counts are sums of weights. Information is in bits times weight, so that it adds up over branches.
"""

import math
from typing import NamedTuple

import numpy as np

from rulesql.estimators.features import Features
from rulesql.runtime.jit import inlined, int64, lean_kernel, step

NO_TEST = -1
_TIE = 1e-9  # sums of weights that differ by less are equal
_GAIN_SLACK = 1e-3  # C4.5's allowance below the average gain
_FEW_ROWS = 24  # up to here, an insertion sort beats a radix sort
_MAX_DIGIT_BITS = 11
_SPARSE = 4  # up to this many cells for each row, filling a table beats sorting


class Examples(NamedTuple):
    """A training table, a row of each matrix per attribute, sorted once for all nodes and trees."""

    values: np.ndarray
    codes: np.ndarray  # the category, or the position of a number in `levels`; -1 if missing
    levels: np.ndarray  # the distinct values, in order
    n_codes: np.ndarray
    n_values: np.ndarray  # categories per attribute; 0 if numeric
    classes: np.ndarray
    n_classes: int
    bits: np.ndarray  # n * log2(n) for whole n, which spares most logarithms


def prepare(features: Features, classes: np.ndarray, n_classes: int) -> Examples:
    """Index a table for growing trees."""
    values, n_values = np.ascontiguousarray(features.values.T), features.columns.n_values
    codes, levels = np.empty(values.shape, np.int32), np.empty(values.shape)
    # NumPy's vectorised sort gives way to a slow one when it meets a NaN.
    order = np.argsort(np.fmin(values[n_values == 0], np.inf), axis=1)
    _fill_codes(values, n_values, order, codes, levels)
    whole = np.arange(len(classes) + 1.0)
    bits = whole * np.log2(whole + (whole < 1))
    return Examples(values, codes, levels, codes.max(axis=1) + 1, n_values, classes, n_classes, bits)


class Cells(NamedTuple):
    """Room for the weight at a node by code and class, in order of code, and for sorting it."""

    codes: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    keys: np.ndarray


def make_room(n_rows: int) -> Cells:
    size, keys = _SPARSE * n_rows, np.empty((3, max(n_rows, 2**_MAX_DIGIT_BITS + 1)), np.int64)
    return Cells(np.empty(size, np.int32), np.empty(size, np.uint32), np.empty(size), keys)


@lean_kernel
def _fill_codes(
    values: np.ndarray, n_values: np.ndarray, order: np.ndarray, codes: np.ndarray, levels: np.ndarray
) -> None:
    numeric = -1
    for j in range(len(values)):
        numeric += n_values[j] == 0
        level = -1
        for i in range(values.shape[1]):
            row = i if n_values[j] else order[numeric, i]
            value = values[j, row]
            if math.isnan(value):
                codes[j, row] = -1
            elif n_values[j]:
                codes[j, row] = int(value)
            else:
                if level < 0 or value > levels[j, level]:
                    level += 1
                    levels[j, level] = value
                codes[j, row] = level


@step
def _bits(weight: float, table: np.ndarray) -> float:
    whole = int(weight)
    if whole == weight and whole < len(table):
        return table[whole]
    return weight * math.log2(weight) if weight > 0 else 0.0


@step
def _sort_known(codes: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
    """Sort the rows whose code is known, as `code << 32 | position in rows`, into a row of `keys`.

    Returns that row and the number of keys in it, which is 0 if all known codes are equal.
    """
    n, low, high = 0, 1 << 31, -1
    for i in range(len(rows)):
        code = int64(codes[rows[i]])
        if code >= 0:
            keys[0, n] = code << 32 | i
            n += 1
            low, high = min(low, code), max(high, code)
    if low >= high:
        return 0, 0
    if n <= _FEW_ROWS:
        for i in range(1, n):
            key, at = keys[0, i], i
            while at > 0 and keys[0, at - 1] > key:
                keys[0, at] = keys[0, at - 1]
                at -= 1
            keys[0, at] = key
        return 0, n
    width = int(math.log2(high - low)) + 1
    passes = -(-width // min(int(math.log2(n)) + 1, _MAX_DIGIT_BITS))
    digit_bits = -(-width // passes)
    mask = (1 << digit_bits) - 1
    for turn in range(passes):  # row 2 of `keys` holds where each digit's run starts
        source, shift = turn & 1, turn * digit_bits
        for digit in range(mask + 2):
            keys[2, digit] = 0
        for i in range(n):
            keys[2, (((keys[source, i] >> 32) - low) >> shift & mask) + 1] += 1
        for digit in range(mask):
            keys[2, digit + 1] += keys[2, digit]
        for i in range(n):
            digit = ((keys[source, i] >> 32) - low) >> shift & mask
            keys[1 - source, keys[2, digit]] = keys[source, i]
            keys[2, digit] += 1
    return passes & 1, n


@step
def _tabulate(
    codes: np.ndarray,
    n_codes: int,
    rows: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    cells: Cells,
) -> int:
    """Fill `cells` from the rows whose code is known, and return their number."""
    cell_codes, cell_classes, cell_weights, keys = cells
    if (n_codes + 1) * n_classes > _SPARSE * len(rows):
        side, n = _sort_known(codes, rows, keys)
        for at in range(n):
            row = np.uint32(keys[side, at])
            cell_codes[at] = keys[side, at] >> 32
            cell_classes[at], cell_weights[at] = classes[row], weights[row]
        return n
    for at in range((n_codes + 1) * n_classes):
        cell_weights[at] = 0.0
    for i in range(len(rows)):
        cell_weights[np.uint64((codes[rows[i]] + 1) * n_classes + classes[i])] += weights[i]
    n = 0
    for code in range(n_codes):
        for c in range(n_classes):
            weight = cell_weights[np.uint64((code + 1) * n_classes + c)]
            cell_codes[n], cell_classes[n], cell_weights[n] = code, c, weight
            n += weight > 0
    return n if n and cell_codes[0] != cell_codes[n - 1] else 0


@step
def _numeric_test(
    cells: Cells,
    n: int,
    counts: np.ndarray,
    left: np.ndarray,
    terms: np.ndarray,
    least: float,
    bits: np.ndarray,
) -> tuple[float, float, int]:
    """Find the cut that leaves the least information, among those with `least` weight on each side.

    `counts` holds the weight of each class, `terms` its `_bits`, and `left` zeros. Returns the information
    that remains plus the price of choosing a cut, the sum of `_bits` over the two sides, and the first
    cell above the cut.
    """
    codes, classes, weights, _ = cells
    known = class_bits = 0.0
    for c in range(len(counts)):
        known, class_bits = known + counts[c], class_bits + terms[c]
    best, best_sides, best_at = np.inf, 0.0, 0
    below, n_cuts = 0.0, 0
    for at in range(n - 1):
        c = classes[at]
        left[c] += weights[at]
        below += weights[at]
        term = _bits(left[c], bits) + _bits(counts[c] - left[c], bits)
        class_bits += term - terms[c]
        terms[c] = term
        if codes[at] != codes[at + 1] and min(below, known - below) >= least - _TIE:
            n_cuts += 1
            sides = _bits(below, bits) + _bits(known - below, bits)
            if sides - class_bits < best - _TIE * known:
                best, best_sides, best_at = sides - class_bits, sides, at + 1
    return best + math.log2(max(n_cuts, 1)), best_sides, best_at


@step
def _categorical_test(
    cells: Cells, n: int, counts: np.ndarray, least: float, bits: np.ndarray
) -> tuple[float, float]:
    """As `_numeric_test`, for a branch per value, two of which need `least` weight. `counts` holds zeros."""
    codes, classes, weights, _ = cells
    branch_bits = class_bits = branch = 0.0
    n_large = 0
    for at in range(n):
        counts[classes[at]] += weights[at]
        branch += weights[at]
        if at + 1 == n or codes[at + 1] != codes[at]:
            for c in range(len(counts)):
                class_bits += _bits(counts[c], bits)
                counts[c] = 0.0
            branch_bits += _bits(branch, bits)
            n_large += branch >= least - _TIE
            branch = 0.0
    return branch_bits - class_bits if n_large >= 2 else np.inf, branch_bits


@step
def _threshold(levels: np.ndarray, below: int, above: int) -> float:
    """The largest value of the whole training table that is not above the middle of the gap."""
    middle = levels[below] / 2 + levels[above] / 2
    while above - below > 1:
        probe = (below + above) // 2
        below, above = (probe, above) if levels[probe] <= middle else (below, probe)
    return levels[below]


@inlined
def choose_test(
    examples: Examples,
    rows: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    min_cases: float,
    averaged: np.ndarray,
    cells: Cells,
) -> tuple[int, float]:
    """Return the attribute to test, or `NO_TEST`, and its threshold.

    Of the attributes with at least average gain, the best gain ratio wins. `counts` is the weight of
    each class in `rows`, and `averaged` marks the attributes that make the average.
    """
    bits, n_attributes = examples.bits, len(averaged)
    # Deep in a tree few classes are left, so number those alone.
    renumbered, n_present, total = np.empty(len(counts), np.int64), int64(0), 0.0
    for c in range(len(counts)):
        renumbered[c] = n_present
        n_present, total = n_present + (counts[c] > 0), total + counts[c]
    classes, known_counts, terms = np.empty(len(rows), np.int64), np.zeros(n_present), np.zeros(n_present)
    for i in range(len(rows)):
        classes[i] = min(renumbered[examples.classes[rows[i]]], n_present - 1)
    left = np.zeros(n_present)
    gains, ratios, thresholds = np.zeros(n_attributes), np.zeros(n_attributes), np.zeros(n_attributes)
    gain_sum = n_averaged = 0.0
    for j in range(n_attributes):
        n = _tabulate(examples.codes[j], examples.n_codes[j], rows, classes, weights, n_present, cells)
        if n == 0:
            continue
        for c in range(n_present):
            known_counts[c] = left[c] = 0.0
        for at in range(n):
            known_counts[cells.classes[at]] += cells.weights[at]
        known = class_bits = 0.0
        for c in range(n_present):
            terms[c] = _bits(known_counts[c], bits)
            known, class_bits = known + known_counts[c], class_bits + terms[c]
        information = _bits(known, bits) - class_bits
        if examples.n_values[j]:
            rest, branch_bits = _categorical_test(cells, n, left, min_cases, bits)
            if rest == np.inf:
                continue
        else:
            least = max(min_cases, min(25.0, 0.1 * known / len(counts)))
            rest, branch_bits, at = _numeric_test(cells, n, known_counts, left, terms, least, bits)
            if information - rest <= _TIE:
                continue
            thresholds[j] = _threshold(examples.levels[j], int64(cells.codes[at - 1]), int64(cells.codes[at]))
        gains[j] = (information - rest) / total
        ratios[j] = (information - rest) / (_bits(total, bits) - branch_bits - _bits(total - known, bits))
        if averaged[j]:
            gain_sum, n_averaged = gain_sum + gains[j], n_averaged + 1
    best, best_ratio = NO_TEST, 0.0
    for j in range(n_attributes if n_averaged else 0):
        if gains[j] >= gain_sum / n_averaged - _GAIN_SLACK and ratios[j] > best_ratio + _TIE:
            best, best_ratio = j, ratios[j]
    return best, thresholds[best]
