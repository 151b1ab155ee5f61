"""Baskets from a table whose cells hold the items: a row for each item, or for several of them."""

from itertools import combinations

import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.baskets.cells import Entries, holds_lists, read_entries
from rulesql.baskets.encoding import Column, group, in_order, number_pairs, number_rows, sum_by_entry
from rulesql.baskets.model import Baskets
from rulesql.baskets.rows import Rows
from rulesql.errors import InputError, counted, warn
from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed

# What R, pandas, spreadsheets and databases write for a missing value.
_PLACEHOLDER_IDS = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "NULL", "null", "\\N", "?"]
_LEAST_IDS = 20


def read_long(rows: Rows, split: str | None) -> Baskets:
    """Gather the rows by the `basket` columns. Without any, each row is a basket."""
    layout = rows.layout
    if layout.basket:
        _drop_rows_without_basket(rows)
        key_columns = [rows.table[name] for name in layout.by + layout.basket]
        basket_of_row, first_rows = number_rows(rows.con, key_columns)
        _check_attributes(rows, basket_of_row, first_rows)
    else:
        basket_of_row = first_rows = np.arange(rows.table.num_rows, dtype=np.int32)

    amounts = None if layout.value is None else _amounts(rows, layout.value, split)
    if layout.hierarchy:
        entries, conflicts = _read_levels(rows, basket_of_row)
    else:
        entries = read_entries(rows, basket_of_row, split)
        conflicts = np.empty((0, 2), np.int32)
    vocabulary, sorted_codes = in_order(rows.con, entries.vocabulary)
    codes = sorted_codes[entries.codes]
    conflicts = codes[conflicts]
    line_items = None if amounts is None else codes[entries.items]
    starts, items = group(entries.baskets, entries.items, len(first_rows), codes)
    segment, segments = rows.segments(first_rows)
    baskets = Baskets(
        starts,
        items,
        vocabulary,
        segment,
        segments,
        keys=rows.keys(first_rows),
        conflicts=conflicts[(conflicts >= 0).all(axis=1)],
        attributes=rows.attributes(first_rows),
    )
    if amounts is not None and line_items is not None:
        amounts = np.tile(amounts, 1 + len(layout.hierarchy))
        baskets.values = sum_by_entry(starts, items, entries.baskets, line_items, amounts)
    return baskets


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
        codes = number_rows(rows.con, [column]).codes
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
    item = rows.layout.item
    if split is not None or len(item) > 1 or holds_lists(rows.types[item[0]]):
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


def _read_levels(rows: Rows, basket_of_row: np.ndarray) -> tuple[Entries, np.ndarray]:
    """The item and each coarser level as items, and the pairs of them that share a row."""
    levels: list[np.ndarray] = []
    labels: list[str | None] = []
    for name in rows.layout.item + rows.layout.hierarchy:
        column = rows.table[name]
        if pa.types.is_nested(column.type):
            raise InputError(f"with hierarchy, {name} must hold one value a row, not {rows.types[name]}")
        codes, first_rows = number_rows(rows.con, [column])
        levels.append(codes + len(labels))
        values = arrow.take(column, first_rows).to_pylist()
        labels += [None if value is None else f"{name}={value}" for value in values]
    pairs = []
    for finer, coarser in combinations(levels, 2):
        sharing = number_pairs(finer, coarser).first_rows
        pairs.append(np.column_stack([finer[sharing], coarser[sharing]]))
    entries = Entries(
        baskets=np.tile(basket_of_row, len(levels)),
        items=np.concatenate(levels),
        codes=np.arange(len(labels), dtype=np.int32),
        vocabulary=Typed(arrow.from_texts(labels), "VARCHAR"),
    )
    return entries, np.concatenate([np.empty((0, 2), np.int32), *pairs])
