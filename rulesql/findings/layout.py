"""Lay out one segment of a study for the compiled search."""

from typing import NamedTuple

import numpy as np

from rulesql.baskets.numbering import number
from rulesql.findings.bitsets import Columns, column_sizes, count_bits, pack, to_columns
from rulesql.findings.segment import Items, Rows, Segment
from rulesql.findings.sizes import Arrangement, arrange, sizes_matter
from rulesql.findings.study import Study
from rulesql.findings.worth import top_values
from rulesql.runtime.jit import kernel, lean_kernel
from rulesql.runtime.limits import Allowance

_LEFT_OUT = -1
_REMEDY = "search fewer baskets or items, or hold fewer columns fixed"


class Layout(NamedTuple):
    """A segment, and the way back from it to the study.

    Attributes:
        codes: (n_items,) The study's code for each of the segment's items, rising.
        holds_size_fixed: Whether the groups go by the baskets' sizes.
    """

    segment: Segment
    codes: np.ndarray
    holds_size_fixed: bool


def lay_out(study: Study, index: int, allowance: Allowance) -> Layout:
    """The segment at `index`, with the items that it holds and that a rule may hold."""
    baskets, members, roles = study.baskets, study.members[index], study.roles
    counts = np.zeros(baskets.n_items, np.int64)
    sizes = np.zeros(len(members), np.int64)
    _count(baskets.starts, baskets.items, members, study.adds_to_size, counts, sizes)
    holds_size_fixed = sizes_matter(sizes, counts[study.adds_to_size & (counts > 0)], study.is_apart)
    arrangement = arrange(sizes if holds_size_fixed else np.zeros_like(sizes), study.strata[members])
    basket_at = np.full(arrangement.n_positions, _LEFT_OUT)
    basket_at[arrangement.positions] = members

    listed_codes = np.flatnonzero((roles.antecedes | roles.concludes) & (counts > 0))
    range_codes = np.array(sorted(code for code in study.ranges.codes[index] if roles.antecedes[code]), int)
    codes = np.concatenate([listed_codes, range_codes])
    item_of_code = np.full(baskets.n_items, _LEFT_OUT, np.int32)
    item_of_code[codes] = np.arange(len(codes))

    n_words = arrangement.n_positions // 64
    n_entries = int(counts[listed_codes].sum())
    words = column_sizes(counts[listed_codes], n_words)
    allowance.require(
        12 * (n_entries + words.sum() + 2 * len(range_codes) * n_words) + 32 * len(basket_at), _REMEDY
    )
    values = np.empty(0) if baskets.values is None else baskets.values
    rows = _gather(baskets.starts, baskets.items, values, basket_at, item_of_code, n_entries)
    range_bits = _range_bits(study, range_codes, basket_at)
    known, known_row = _known(study, codes, basket_at)
    conflict_starts, conflicts = _conflicts(item_of_code[baskets.conflicts], len(codes))
    items = Items(
        counts=np.concatenate([counts[listed_codes], _count_each(range_bits)]),
        antecedes=roles.antecedes[codes],
        size_effect=study.size_effect[codes] if holds_size_fixed else np.zeros(len(codes), np.int8),
        known_row=known_row,
        variable=study.variable[codes],
        top_values=top_values(rows, len(codes), study.is_apart),
        conflict_starts=conflict_starts,
        conflicts=conflicts,
    )
    segment = Segment(
        cells=arrangement.cells,
        rows=rows,
        columns=_with_bitsets(to_columns(rows.starts, rows.items, words), range_bits),
        items=items,
        known=known,
        customers=_customers(study, members, arrangement),
        is_apart=study.is_apart,
    )
    return Layout(segment, codes, holds_size_fixed)


@lean_kernel
def _count(
    starts: np.ndarray,
    items: np.ndarray,
    members: np.ndarray,
    adds_to_size: np.ndarray,
    counts: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Among the baskets `members`, add up each item's baskets in `counts`, and their own `sizes`."""
    for place, basket in enumerate(members):
        for item in items[starts[basket] : starts[basket + 1]]:
            counts[item] += 1
            sizes[place] += adds_to_size[item]


@kernel
def _gather(
    starts: np.ndarray,
    codes: np.ndarray,
    values: np.ndarray,
    basket_at: np.ndarray,
    item_of_code: np.ndarray,
    n_entries: int,
) -> Rows:
    """Copy the baskets in the order of their positions, over the segment's items."""
    rows = Rows(
        np.zeros(len(basket_at) + 1, np.int64),
        np.empty(n_entries, np.uint32),
        np.empty(n_entries if len(values) else 0),
    )
    n_copied = 0
    for position, basket in enumerate(basket_at):
        if basket != _LEFT_OUT:
            for entry in range(starts[basket], starts[basket + 1]):
                item = item_of_code[codes[entry]]
                if item != _LEFT_OUT:
                    rows.items[n_copied] = item
                    if len(values):
                        rows.values[n_copied] = values[entry]
                    n_copied += 1
        rows.starts[position + 1] = n_copied
    return rows


def _range_bits(study: Study, codes: np.ndarray, basket_at: np.ndarray) -> np.ndarray:
    """A bitset for each of the ranges `codes`."""
    bits = np.empty((len(codes), len(basket_at) // 64), np.uint64)
    ranges = [study.ranges.by_code[code] for code in codes.tolist()]
    for column, values in study.baskets.numbers.items():
        by_position = np.where(basket_at == _LEFT_OUT, np.nan, values[basket_at])
        for row, each in enumerate(ranges):
            if each.column == column:
                bits[row] = pack(each.holds(by_position))
    return bits


@kernel
def _count_each(bitsets: np.ndarray) -> np.ndarray:
    counts = np.empty(len(bitsets), np.int64)
    for row in range(len(bitsets)):
        counts[row] = count_bits(bitsets[row])
    return counts


def _with_bitsets(columns: Columns, bitsets: np.ndarray) -> Columns:
    """`columns`, followed by an item for each of the `bitsets`."""
    n_sets, n_words = bitsets.shape
    if n_sets == 0:
        return columns
    starts = len(columns.bits) + n_words * np.arange(n_sets)
    return Columns(
        np.concatenate([columns.starts, starts]),
        np.concatenate([columns.ends, starts + n_words]),
        np.concatenate([columns.words, np.tile(np.arange(n_words, dtype=np.uint32), n_sets)]),
        np.concatenate([columns.bits, bitsets.ravel()]),
    )


def _known(study: Study, codes: np.ndarray, basket_at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Segment.known` and `Items.known_row`."""
    is_basket = basket_at != _LEFT_OUT
    known = [pack(is_basket)]
    known_row = np.zeros(len(codes), np.int64)
    for column, is_unknown in study.unknown_cells.items():
        assert study.baskets.unknowns is not None
        is_of_column = study.baskets.unknowns.column_of_item[codes] == column
        if is_of_column.any():
            known_row[is_of_column] = len(known)
            known.append(pack(is_basket & ~is_unknown[basket_at]))
    return np.array(known), known_row


def _conflicts(pairs: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """The `conflict_starts` and `conflicts` of `Items`, from pairs of items in either order."""
    pairs = pairs[(pairs != _LEFT_OUT).all(axis=1)].astype(np.int64)
    one, other = np.concatenate([pairs, pairs[:, ::-1]]).T
    order = np.lexsort([other, one])
    return np.searchsorted(one[order], np.arange(n_items + 1)), other[order]


def _customers(study: Study, members: np.ndarray, arrangement: Arrangement) -> np.ndarray:
    if study.customers is None:
        return np.empty(0, np.int32)
    customers = np.zeros(arrangement.n_positions, np.int32)
    customers[arrangement.positions] = number(study.customers[members]).codes
    return customers
