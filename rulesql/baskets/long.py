"""Baskets from a table with a row for each item bought, or with a list of items in each row."""

from itertools import combinations

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.baskets.encoding import Column, group, in_order, number, number_rows, sum_by_entry, typed
from rulesql.baskets.model import Baskets
from rulesql.baskets.rows import Rows
from rulesql.errors import InputError, warn
from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed


def read_long(
    con: duckdb.DuckDBPyConnection,
    rows: Rows,
    basket: list[str],
    levels: list[str],
    attributes: list[str],
    value: str | None,
) -> Baskets:
    """Read the item column `levels[0]`, and its coarser levels, into the baskets that `basket` names."""
    _drop_rows_without_basket(rows, basket)
    count = rows.table.num_rows
    if basket:
        basket_of_row, first_rows = number_rows(con, [rows.table[name] for name in (*rows.by, *basket)])
    else:
        basket_of_row = first_rows = np.arange(count, dtype=np.int32)

    for name in attributes:
        answers = number_rows(con, [rows.table[name]]).codes
        if (answers != answers[first_rows][basket_of_row]).any():
            raise InputError(f"{name} must have one value in each basket, but it varies within a basket")

    column, item_type = rows.table[levels[0]], rows.types[levels[0]]
    conflicts = np.empty((0, 2), np.int32)
    if len(levels) > 1:
        items, vocabulary, conflicts = _levels(con, rows, levels)
        basket_of_row = np.tile(basket_of_row, len(levels))
    else:
        if item_type.id in ("list", "array"):
            basket_of_row, column = np.repeat(basket_of_row, _lengths(column)), _elements(column)
            item_type = item_type.children[0][1]
        elif not basket:
            raise InputError(
                f"item: {levels[0]} holds {item_type}, not lists; name the column of basket ids with basket"
            )
        items, first_items = number_rows(con, [column])
        vocabulary = typed(column, first_items, item_type)

    vocabulary, codes = in_order(con, vocabulary)
    conflicts = codes[conflicts]
    line_items = codes[items] if value else items
    baskets = Baskets(
        *group(basket_of_row, items, len(first_rows), codes),
        vocabulary,
        *rows.segments(con, first_rows),
        keys=rows.values(basket, first_rows),
        conflicts=conflicts[(conflicts >= 0).all(axis=1)],
        attributes=rows.values(attributes, first_rows),
    )
    if value:
        amounts = np.tile(arrow.to_numpy(rows.table[value].cast(pa.float64(), safe=False)), len(levels))
        baskets.values = sum_by_entry(baskets.starts, baskets.items, basket_of_row, line_items, amounts)
    return baskets


def _drop_rows_without_basket(rows: Rows, basket: list[str]) -> None:
    if any(rows.table[name].null_count for name in basket):
        lacking = np.logical_or.reduce([arrow.to_numpy(rows.table[name].is_null()) for name in basket])
        rows.table = rows.table.take(arrow.from_numpy(np.flatnonzero(~lacking)))
        count = int(lacking.sum())
        message = (
            f"left out {count:,} row{'s' * (count != 1)} without a basket id ({', '.join(basket)} is NULL)"
        )
        warn(message)


def _lengths(lists: pa.ChunkedArray) -> np.ndarray:
    return arrow.to_numpy(compute.list_value_length(lists))


def _elements(lists: pa.ChunkedArray) -> Column:
    return pa.chunked_array([chunk.flatten() for chunk in lists.chunks], lists.type.value_type)


def _levels(
    con: duckdb.DuckDBPyConnection, rows: Rows, levels: list[str]
) -> tuple[np.ndarray, Typed, np.ndarray]:
    """The codes of all levels end to end, their labels, and the pairs of codes that share a row."""
    codes: list[np.ndarray] = []
    labels: list[str | None] = []
    for name in levels:
        if pa.types.is_nested(rows.table[name].type):
            raise InputError(f"with hierarchy, {name} must hold one value a row, not {rows.types[name]}")
        level, first_rows = number_rows(con, [rows.table[name]])
        values = arrow.take(rows.table[name], first_rows).to_pylist()
        codes.append(level + len(labels))
        labels += [None if value is None else f"{name}={value}" for value in values]
    pairs = []
    for finer, coarser in combinations(codes, 2):
        sharing = number(finer.astype(np.int64) << 32 | coarser).first_rows
        pairs.append(np.column_stack([finer[sharing], coarser[sharing]]))
    return np.concatenate(codes), Typed(arrow.from_texts(labels), "VARCHAR"), np.concatenate(pairs)
