"""Columns of any type as int32 codes, and entries as baskets."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeAlias, TypeVar

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from pyarrow import compute

from rulesql.baskets.kernels import drop_repeats, find_starts, number_close_keys, number_keys, sort_by_basket
from rulesql.errors import LimitError
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.limits import allowance
from rulesql.runtime.typed import Typed

MAX_ENTRIES = 2**31 - 1
MAX_BASKET = 100_000
_BYTES_PER_THREAD = 800_000
_NULL_DOUBLE = -1  # the bits of a NaN other than np.nan

Column: TypeAlias = pa.Array | pa.ChunkedArray
Result = TypeVar("Result")
Sliced = TypeVar("Sliced", bound=Column | pa.Table)


class Numbered(NamedTuple):
    """A code for each row, from 0 in order of appearance, and the first row of each code."""

    codes: np.ndarray
    first_rows: np.ndarray


def number(keys: np.ndarray) -> Numbered:
    """Number the distinct values of an array of integers.

    >>> number(np.array([7, 7, 3, 7])).codes.tolist()
    [0, 0, 1, 0]
    """
    check_entries(len(keys))
    codes = np.empty(len(keys), np.int32)
    first_rows = np.empty(len(keys), np.int32)
    keys = keys.astype(np.int64, copy=False)
    lowest, highest = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
    if highest - lowest <= len(keys):  # most ids lie this close, and then need no hashing
        slots = np.zeros(highest - lowest + 1, np.int32)
        distinct = number_close_keys(keys, lowest, slots, codes, first_rows)
    else:
        distinct = number_keys(keys, codes, first_rows)
    return Numbered(codes, first_rows[:distinct].copy())


def number_pairs(first: np.ndarray, second: np.ndarray) -> Numbered:
    """Number the distinct pairs of two arrays of int32 codes."""
    return number((first.astype(np.int64) << 32) + second)


def number_rows(con: duckdb.DuckDBPyConnection, columns: Sequence[Column]) -> Numbered:
    """Number the distinct rows of `columns`, on the threads of `con`. NULL is a value like any other."""
    numbered = number(_integers(con, columns[0]))
    for column in columns[1:]:
        numbered = number_pairs(numbered.codes, number(_integers(con, column)).codes)
    return numbered


def _integers(con: duckdb.DuckDBPyConnection, column: Column) -> np.ndarray:
    """Integers that are equal where DuckDB finds the values equal."""
    kind = column.type
    if pa.types.is_null(kind):
        return np.zeros(len(column), np.int64)
    if pa.types.is_integer(kind) and not column.null_count:
        return arrow.to_numpy(column, np.int64)
    if pa.types.is_floating(kind):
        return _bits_of_doubles(column)
    if pa.types.is_nested(kind) or pa.types.is_interval(kind) or isinstance(kind, pa.BaseExtensionType):
        values = numbered_values(plain_connection(), column)
        ranks = values.select("row, dense_rank() over (order by value) as rank")
        return arrow.to_numpy(ranks.order("row").to_arrow_table()["rank"])
    if not pa.types.is_dictionary(kind):
        parts = in_slices(con, compute.dictionary_encode, column)
        column = pa.chunked_array([in_one_piece(part) for part in parts])
    encoded = pa.chunked_array(chunks_of(column), column.type).unify_dictionaries()
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks], encoded.type.index_type)
    return arrow.to_numpy(indices, np.int64, null=-1)


def _bits_of_doubles(column: Column) -> np.ndarray:
    doubles = arrow.to_numpy(column, np.float64)
    doubles += 0.0  # -0.0 + 0.0 is 0.0
    doubles[np.isnan(doubles)] = np.nan
    bits = doubles.view(np.int64)
    if column.null_count:
        bits[arrow.to_numpy(column.is_null())] = _NULL_DOUBLE
    return bits


def in_slices(
    con: duckdb.DuckDBPyConnection, function: Callable[[Sliced], Result], column: Sliced
) -> list[Result]:
    """Apply a function to a column or table, in a slice for each thread of `con` if it is large."""
    parts = column.nbytes // _BYTES_PER_THREAD
    if parts > 1:
        parts = min(parts, allowance(con).threads)
    if parts < 2:
        return [function(column)]
    size = -(-len(column) // parts)
    with ThreadPoolExecutor(parts) as pool:
        return list(pool.map(function, [column.slice(start, size) for start in range(0, len(column), size)]))


def chunks_of(column: Column) -> list[pa.Array]:
    return column.chunks if isinstance(column, pa.ChunkedArray) else [column]


def in_one_piece(column: Column) -> pa.Array:
    chunks = chunks_of(column)
    if len(chunks) == 1:
        return chunks[0]
    return pa.concat_arrays(chunks) if chunks else pa.nulls(0, column.type)


def numbered_values(con: duckdb.DuckDBPyConnection, values: Column) -> duckdb.DuckDBPyRelation:
    """A relation with the columns `row` and `value`."""
    rows = arrow.from_numpy(np.arange(len(values), dtype=np.int32))
    return con.from_arrow(pa.Table.from_arrays([rows, values], ["row", "value"]))


def evaluate(expression: str, values: Column) -> pa.ChunkedArray:
    """The result of our own SQL expression of `value`, for each of `values`."""
    table = pa.Table.from_arrays([values], ["value"])
    return plain_connection().from_arrow(table).select(expression).to_arrow_table().column(0)


def typed(column: Column, rows: np.ndarray, sql_type: DuckDBPyType) -> Typed:
    """The values at `rows`. An ENUM, which is what a pandas category becomes, turns into text."""
    values = arrow.take(column, rows)
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_large_string(values.type) or pa.types.is_null(values.type):
        values = values.cast(pa.string())
    return Typed(values, "VARCHAR" if sql_type.id in ("enum", "null") else str(sql_type))


def in_order(con: duckdb.DuckDBPyConnection, vocabulary: Typed) -> tuple[Typed, np.ndarray]:
    """Sort distinct items as DuckDB does by default, whatever the settings of `con`.

    Also return each one's new code, or -1 for NULL.
    """
    values, sql_type = vocabulary
    if pa.types.is_integer(values.type) and not values.null_count:  # NumPy sorts several times faster
        rows = np.argsort(arrow.to_numpy(values))
    elif pa.types.is_integer(values.type) or sql_type == "VARCHAR":  # Arrow's order is the same
        rows = arrow.to_numpy(compute.sort_indices(values), np.int64)[: len(values) - values.null_count]
    else:
        known = numbered_values(plain_connection(), values).filter("value is not null")
        rows = arrow.to_numpy(known.order(f"value::{sql_type}").select("row").to_arrow_table()["row"])
    codes = np.full(len(values), -1, np.int32)
    codes[rows] = np.arange(len(rows))
    return Typed(arrow.take(values, rows), sql_type), codes


def group(
    baskets: np.ndarray, items: np.ndarray, n_baskets: int, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `starts` and `items` of `Baskets`, from the basket and the item of each entry.

    Item x becomes `codes[x]`, or is left out where that is -1. `items` is used up.
    """
    check_entries(len(items))
    baskets = baskets.astype(np.int32, copy=False)
    items = items.astype(np.int32, copy=False)
    starts = np.zeros(n_baskets + 1, np.int32)
    grouped = items
    if not find_starts(baskets, starts):
        grouped = np.empty_like(items)
        sort_by_basket(baskets, items, starts.copy(), grouped)
    drop_repeats(starts, grouped, codes.astype(np.int32, copy=False), np.full(len(codes), -1, np.int32))
    check_lengths(starts)
    return starts, grouped[: starts[-1]]


def sum_by_entry(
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


def rows_where(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(mask).astype(np.int32)


def check_lengths(starts: np.ndarray) -> None:
    longest = np.diff(starts).max(initial=0)
    if longest > MAX_BASKET:
        raise LimitError(
            f"a basket holds {longest:,} different items, past the limit of {MAX_BASKET:,}; "
            "check that basket names the right column"
        )


def check_entries(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"the source has {entries:,} entries, past the limit of {MAX_ENTRIES:,}; "
            "use pair_rules or warehouse.mine, which spill to disk"
        )
