"""Baskets from a table whose cells hold the items: a row for each item, or for several of them."""

from functools import partial
from itertools import combinations

import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.baskets.cells import Entries, has_an_item_a_row, read_entries
from rulesql.baskets.encoding import Column, group, in_order
from rulesql.baskets.model import Baskets
from rulesql.baskets.numbering import Numbered, number_pairs, number_rows
from rulesql.baskets.rows import Rows
from rulesql.errors import InputError, counted, warn
from rulesql.runtime import arrow
from rulesql.runtime.threads import beside
from rulesql.runtime.typed import Typed

# What R, pandas, spreadsheets and databases write for a missing value.
_PLACEHOLDER_IDS = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "NULL", "null", "\\N", "?"]
_LEAST_IDS = 20
_ROWS_FOR_THREADS = 100_000


def read_long(rows: Rows, split: str | None) -> Baskets:
    """Gather the rows by the `basket` columns. Without any, each row is a basket."""
    layout = rows.layout
    if layout.basket:
        _drop_rows_without_basket(rows)
    amounts = None if layout.value is None else _amounts(rows, layout.value, split)

    is_large = rows.limits.threads > 1 and rows.table.num_rows >= _ROWS_FOR_THREADS
    with beside(partial(_number_baskets, rows), is_large) as numbered_baskets:
        if layout.hierarchy:
            entries, conflicts = _read_levels(rows)
        else:
            entries, conflicts = read_entries(rows, split), np.empty((0, 2), np.int32)
        (basket_of_row, first_rows), keys = numbered_baskets()
    if entries.rows is None:
        basket_of_entry = basket_of_row
    else:
        basket_of_entry = basket_of_row.take(entries.rows) if layout.basket else entries.rows

    vocabulary, sorted_codes = in_order(entries.vocabulary)
    codes = sorted_codes[entries.codes]
    conflicts = codes[conflicts]
    line_items = None if amounts is None else codes[entries.items]
    starts, items = group(basket_of_entry, entries.items, len(first_rows), codes)
    segment, segments = rows.segments(first_rows)
    baskets = Baskets(
        starts,
        items,
        vocabulary,
        segment,
        segments,
        keys=keys,
        conflicts=conflicts[(conflicts >= 0).all(axis=1)],
        attributes=rows.attributes(first_rows),
    )
    if amounts is not None and line_items is not None:
        amounts = np.tile(amounts, 1 + len(layout.hierarchy))
        baskets.values = _sum_by_entry(starts, items, basket_of_entry, line_items, amounts)
    return baskets


def _number_baskets(rows: Rows) -> tuple[Numbered, dict[str, Typed]]:
    """The basket of each row, and `Baskets.keys`. It leaves half of the threads to the items."""
    if rows.layout.basket:
        key_columns = [rows.table[name] for name in rows.layout.by + rows.layout.basket]
        baskets = number_rows(key_columns, rows.limits.threads // 2)
        _check_attributes(rows, *baskets)
    else:
        every_row = np.arange(rows.table.num_rows, dtype=np.int32)
        baskets = Numbered(every_row, every_row)
    return baskets, rows.keys(baskets.first_rows)


def blank_placeholder_ids(rows: Rows) -> None:
    """Make NULL of the NA or NULL that a file has for a missing id. Its rows would be one false basket.

    The evidence is that many other ids all hold a digit. Among names, NA may be Namibia.
    """
    for name in rows.layout.basket:
        column = rows.table[name]
        if not pa.types.is_string(column.type):
            continue
        is_placeholder = compute.is_in(column, arrow.from_texts(_PLACEHOLDER_IDS).cast(pa.string()))
        if not compute.any(is_placeholder).as_py():
            continue
        known = compute.if_else(is_placeholder, pa.nulls(len(column), pa.string()), column)
        ids = known.drop_null().unique()
        if len(ids) >= _LEAST_IDS and not compute.match_substring_regex(ids, r"\d").false_count:
            warn(f"{column.filter(is_placeholder)[0].as_py()} in {name} is read as a missing id")
            rows.table = rows.table.set_column(rows.table.column_names.index(name), name, known)


def _drop_rows_without_basket(rows: Rows) -> None:
    parts = [part for name in rows.layout.basket for part in _parts_of_key(rows.table[name])]
    if not any(part.null_count for part in parts):
        return
    lacks_id = np.logical_or.reduce([arrow.to_numpy(part.is_null()) for part in parts])
    rows.table = rows.table.take(arrow.from_numpy(np.flatnonzero(~lacks_id)))
    names = ", ".join(rows.layout.basket)
    warn(f"left out {counted(int(lacks_id.sum()), 'row')} without a basket id ({names} is NULL)")


def _parts_of_key(column: Column) -> list[Column]:
    """The fields of a struct, which names a basket as several columns do. Any other column is one part."""
    if not pa.types.is_struct(column.type):
        return [column]
    return [part for field in column.flatten() for part in _parts_of_key(field)]


def _check_attributes(rows: Rows, basket_of_row: np.ndarray, first_rows: np.ndarray) -> None:
    for name in rows.layout.attributes.values():
        column = rows.table[name]
        codes = number_rows([column]).codes
        differs = codes != codes[first_rows][basket_of_row]
        if not differs.any():
            continue
        row = int(differs.argmax())
        first_row = int(first_rows[basket_of_row[row]])
        basket = ", ".join(str(rows.table[key][row].as_py()) for key in rows.layout.basket)
        raise InputError(
            f"{name} must have one value in each basket, but it varies within basket {basket}: "
            f"{column[first_row].as_py()} and {column[row].as_py()}; correct it, or add {name} to basket"
        )


def _amounts(rows: Rows, name: str, split: str | None) -> np.ndarray:
    """The `value` of each line. An empty one adds nothing."""
    if not has_an_item_a_row(rows, split):
        raise InputError(f"value needs a row for each item, since {name} cannot be shared among several")
    column = rows.table[name]
    kind = column.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if not is_number and rows.types[name].id not in ("hugeint", "uhugeint"):
        raise InputError(f"value: {name} holds {rows.types[name]}, not numbers")
    amounts = arrow.to_numpy(column.cast(pa.float64(), safe=False), null=np.nan)
    is_empty = np.isnan(amounts)
    if is_empty.any():
        warn(f"value: {name} is empty in {counted(int(is_empty.sum()), 'row')}, where it counts as 0")
        amounts[is_empty] = 0
    return amounts


def _sum_by_entry(
    starts: np.ndarray,
    items: np.ndarray,
    line_baskets: np.ndarray,
    line_items: np.ndarray,
    amounts: np.ndarray,
) -> np.ndarray:
    """For each entry of `items`, the sum of `amounts` over the lines with its basket and its item."""
    owners = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
    # Numbered first, the entries get their own positions as codes.
    codes = number_pairs(np.concatenate([owners, line_baskets]), np.concatenate([items, line_items])).codes
    sums = np.bincount(codes[len(items) :], amounts, minlength=len(items))
    return sums[: len(items)].astype(np.float64, copy=False)


def _read_levels(rows: Rows) -> tuple[Entries, np.ndarray]:
    """The item and each coarser level as items, and the pairs of them that share a row."""
    levels: list[np.ndarray] = []
    labels: list[str | None] = []
    for name in rows.layout.item + rows.layout.hierarchy:
        column = rows.table[name]
        if pa.types.is_nested(column.type):
            raise InputError(f"with hierarchy, {name} must hold one value a row, not {rows.types[name]}")
        codes, first_rows = number_rows([column], rows.limits.threads)
        levels.append(codes + len(labels))
        values = arrow.take(column, first_rows).to_pylist()
        labels += [None if value is None else f"{name}={value}" for value in values]
    pairs = []
    for finer, coarser in combinations(levels, 2):
        sharing = number_pairs(finer, coarser).first_rows
        pairs.append(np.column_stack([finer[sharing], coarser[sharing]]))
    entries = Entries(
        rows=np.tile(np.arange(rows.table.num_rows, dtype=np.int32), len(levels)),
        items=np.concatenate(levels),
        codes=np.arange(len(labels), dtype=np.int32),
        vocabulary=Typed(arrow.from_texts(labels), "VARCHAR"),
    )
    return entries, np.concatenate([np.empty((0, 2), np.int32), *pairs])
