"""The handling of Arrow columns that every shape needs, and entries as baskets."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from pyarrow import compute

from rulesql.baskets.kernels import drop_repeats, sort_by_basket, tally
from rulesql.errors import LimitError
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.threads import on_threads
from rulesql.runtime.typed import Typed

MAX_ENTRIES = 2**31 - 1
MAX_BASKET = 100_000
_BYTES_PER_THREAD = 800_000

Column: TypeAlias = pa.Array | pa.ChunkedArray
Result = TypeVar("Result")
Sliced = TypeVar("Sliced", bound=Column | pa.Table)


def in_slices(function: Callable[[Sliced], Result], column: Sliced, threads: int) -> list[Result]:
    """Apply a function to a column or table, in a slice for each thread if it is large."""
    parts = min(column.nbytes // _BYTES_PER_THREAD, threads)
    if parts < 2:
        return [function(column)]
    size = -(-len(column) // parts)
    return on_threads(function, [column.slice(start, size) for start in range(0, len(column), size)])


def is_string(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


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


def in_order(vocabulary: Typed) -> tuple[Typed, np.ndarray]:
    """Sort distinct items as DuckDB does under its default settings.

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
    if (baskets[1:] < baskets[:-1]).any():
        baskets, items = _sorted_by_basket(baskets, items, n_baskets)
    starts = np.zeros(n_baskets + 1, np.int32)
    last_basket = np.full(len(codes), -1, np.int32)
    drop_repeats(baskets, items, codes.astype(np.int32, copy=False), last_basket, starts[1:])
    np.maximum.accumulate(starts, out=starts)  # a basket without entries ends where the one before does
    check_lengths(starts)
    return starts, items[: starts[-1]]


def _sorted_by_basket(
    baskets: np.ndarray, items: np.ndarray, n_baskets: int
) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.zeros(n_baskets, np.int32)
    tally(baskets, lengths)
    sorted_baskets, sorted_items = arrow.pooled_empty(len(items)), arrow.pooled_empty(len(items))
    sort_by_basket(baskets, items, lengths.cumsum(dtype=np.int32) - lengths, sorted_baskets, sorted_items)
    return sorted_baskets, sorted_items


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
