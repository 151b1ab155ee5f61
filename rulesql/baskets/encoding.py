"""Columns of any type as int32 codes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.baskets.kernels import drop_repeats, find_starts, number_keys, sort_by_basket
from rulesql.errors import LimitError
from rulesql.runtime import arrow
from rulesql.runtime.limits import allowance
from rulesql.runtime.typed import Typed

MAX_ENTRIES = 2**31 - 1
MAX_BASKET = 100_000
_ROWS_PER_THREAD = 100_000

Column: TypeAlias = pa.Array | pa.ChunkedArray


class Numbered(NamedTuple):
    """A code for each row, from 0 in order of appearance, and the first row of each code."""

    codes: np.ndarray
    first_rows: np.ndarray


def number(keys: np.ndarray) -> Numbered:
    """Number the distinct values of an array of integers."""
    check_entries(len(keys))
    codes, first_rows = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    distinct = number_keys(keys.astype(np.int64, copy=False), codes, first_rows)
    return Numbered(codes, first_rows[:distinct].copy())


def number_pairs(first: np.ndarray, second: np.ndarray) -> Numbered:
    """Number the distinct pairs of two arrays of int32 codes."""
    return number((first.astype(np.int64) << 32) + second)


def number_rows(con: duckdb.DuckDBPyConnection, columns: Sequence[Column]) -> Numbered:
    """Number the distinct rows of `columns`. NULL is a value like any other."""
    numbered = number(_integers(con, columns[0]))
    for column in columns[1:]:
        numbered = number(numbered.codes.astype(np.int64) << 32 | number(_integers(con, column)).codes)
    return numbered


def _integers(con: duckdb.DuckDBPyConnection, column: Column) -> np.ndarray:
    """Integers that are equal where the values are."""
    if pa.types.is_integer(column.type) and not column.null_count:
        return arrow.to_numpy(column, np.int64)
    if pa.types.is_floating(column.type):
        return (arrow.to_numpy(column, np.float64, np.nan) + 0.0).view(np.int64)  # -0.0 + 0.0 is 0.0
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        ranks = numbered_values(con, column).select("row, dense_rank() over (order by value) as rank")
        return arrow.to_numpy(ranks.order("row").to_arrow_table()["rank"])
    column = pa.chunked_array([column]) if isinstance(column, pa.Array) else column
    if pa.types.is_dictionary(column.type):
        return _indices(column.unify_dictionaries())
    parts = len(column) // _ROWS_PER_THREAD
    if parts < 2 or (parts := min(parts, allowance(con).threads)) < 2:
        return _indices(column.dictionary_encode())
    step = -(-len(column) // parts)
    with ThreadPoolExecutor(parts) as pool:
        encoded = pool.map(
            lambda start: column.slice(start, step).dictionary_encode(), range(0, len(column), step)
        )
        return _indices(pa.chunked_array([part.combine_chunks() for part in encoded]).unify_dictionaries())


def _indices(encoded: pa.ChunkedArray) -> np.ndarray:
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks], encoded.type.index_type)
    return arrow.to_numpy(indices, np.int64, null=-1)


def numbered_values(con: duckdb.DuckDBPyConnection, values: Column) -> duckdb.DuckDBPyRelation:
    """A relation with the columns `row` and `value`."""
    rows = arrow.from_numpy(np.arange(len(values), dtype=np.int32))
    return con.from_arrow(pa.Table.from_arrays([rows, values], ["row", "value"]))


def typed(column: Column, rows: np.ndarray, sql_type: Any) -> Typed:
    """The values at `rows`. An ENUM, which is what a pandas category becomes, turns into text."""
    values = arrow.take(column, rows)
    if sql_type.id == "enum":
        return Typed(values.dictionary_decode(), "VARCHAR")
    return Typed(values, str(sql_type))


def in_order(con: duckdb.DuckDBPyConnection, vocabulary: Typed) -> tuple[Typed, np.ndarray]:
    """Sort distinct items as DuckDB does. Also return each one's new code, or -1 for NULL."""
    values = vocabulary.values
    if pa.types.is_integer(values.type) or pa.types.is_string(values.type):  # Arrow's order is the same
        rows = arrow.to_numpy(compute.sort_indices(values), np.int64)[: len(values) - values.null_count]
    else:
        ordered = numbered_values(con, values).filter("value is not null").order("value")
        rows = arrow.to_numpy(ordered.select("row").to_arrow_table()["row"])
    codes = np.full(len(vocabulary.values), -1, np.int32)
    codes[rows] = np.arange(len(rows))
    return Typed(arrow.take(vocabulary.values, rows), vocabulary.sql_type), codes


def group(
    baskets: np.ndarray, items: np.ndarray, n_baskets: int, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `starts` and `items` of `Baskets`, from the basket and the item of each entry.

    Item x becomes `codes[x]`, or is left out where that is -1. `items` is used up.
    """
    check_entries(len(items))
    baskets, items, codes = (each.astype(np.int32, copy=False) for each in (baskets, items, codes))
    starts, grouped = np.zeros(n_baskets + 1, np.int32), items
    if not find_starts(baskets, starts):
        grouped = np.empty_like(items)
        sort_by_basket(baskets, items, starts.copy(), grouped)
    drop_repeats(starts, grouped, codes, np.full(len(codes), -1, np.int32))
    if (longest := np.diff(starts).max(initial=0)) > MAX_BASKET:
        raise LimitError(
            f"a basket holds {longest:,} different items, past the limit of {MAX_BASKET:,}; "
            "check that basket names the right column"
        )
    return starts, grouped[: starts[-1]]


def sum_by_entry(
    starts: np.ndarray,
    items: np.ndarray,
    line_baskets: np.ndarray,
    line_items: np.ndarray,
    amounts: np.ndarray,
) -> np.ndarray:
    """For each entry of `items`, the sum of `amounts` over the lines with its basket and its item."""
    owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    # Numbered first, the entries get their own positions as codes.
    codes = number_pairs(np.concatenate([owners, line_baskets]), np.concatenate([items, line_items])).codes
    return np.bincount(codes[len(items) :], amounts, minlength=len(items))[: len(items)].astype(np.float64)


def check_entries(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"the source has {entries:,} entries, past the limit of {MAX_ENTRIES:,}; "
            "use pair_rules or warehouse.mine, which spill to disk"
        )
