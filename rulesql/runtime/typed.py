"""Rows out of DuckDB and back in, with no value or type changed on the way.

Arrow lacks some of DuckDB's types, and a connection's settings choose among Arrow's layouts. Everything that
computes on a user's values reads them through `fetch`, and returns them through `to_relation`.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import identifier

# Arrow would lose digits, the zone or the length of these, so they travel as text.
_AS_TEXT = {"hugeint", "uhugeint", "bignum", "time with time zone", "bit", "uuid", "geometry"}
_NESTED = {"list", "array", "struct", "map"}
_CELLS_PER_BATCH = 1 << 20
_LEAST_BATCH = 2048
_PLAIN_LAYOUTS = (
    pa.types.is_primitive,
    pa.types.is_null,
    pa.types.is_string,
    pa.types.is_binary,
    pa.types.is_decimal128,
    pa.types.is_list,
    pa.types.is_fixed_size_list,
    pa.types.is_struct,
    pa.types.is_map,
    pa.types.is_union,
)


class Typed(NamedTuple):
    """Values, and the DuckDB type that they had."""

    values: pa.Array
    sql_type: str

    def take(self, rows: np.ndarray) -> "Typed":
        """The values at `rows`."""
        return Typed(arrow.take(self.values, rows), self.sql_type)


def nullable(values: np.ndarray) -> pa.Array:
    """Doubles as an Arrow array, with NULL for NaN."""
    return arrow.from_scores(values, int(np.isnan(values).sum()))


def fetch(relation: duckdb.DuckDBPyRelation) -> pa.Table:
    """The rows, in the same Arrow layout under any settings. `relation.types` restores their types."""
    return in_plain_layout(_carried(relation).to_arrow_table())


def fetch_within(relation: duckdb.DuckDBPyRelation, check: Callable[[int, int], None]) -> pa.Table:
    """As `fetch`, but `check(rows, bytes)` sees the size so far after each batch, and may refuse it."""
    batches = []
    n_rows = 0
    n_bytes = 0
    batch_size = max(_LEAST_BATCH, _CELLS_PER_BATCH // len(relation.columns))
    with _carried(relation).to_arrow_reader(batch_size) as reader:
        try:
            for batch in reader:
                batches.append(batch)
                n_rows += batch.num_rows
                n_bytes += batch.get_total_buffer_size()
                check(n_rows, n_bytes)
        except OSError as error:  # after the first batch, that is what Arrow makes of any error of DuckDB's
            if str(error).startswith("Out of Memory"):
                raise MemoryError from error
            raise duckdb.InvalidInputException(str(error)) from error
        return in_plain_layout(pa.Table.from_batches(batches, reader.schema))


def in_plain_layout(table: pa.Table) -> pa.Table:
    """The table without views, large offsets or extension types, as DuckDB exports it by default."""
    if all(map(_has_plain_layout, table.schema.types)):
        return table
    return plain_connection().from_arrow(table).to_arrow_table()


def to_relation(con: duckdb.DuckDBPyConnection, columns: Mapping[str, Typed]) -> duckdb.DuckDBPyRelation:
    """A relation of these columns, each with its DuckDB type."""
    table = pa.Table.from_arrays([column.values for column in columns.values()], list(columns))
    return con.from_arrow(table).select(casts({name: column.sql_type for name, column in columns.items()}))


def casts(types: Mapping[str, object]) -> str:
    """A select list that gives each column a type."""
    return ", ".join(f"{identifier(name)}::{kind} as {identifier(name)}" for name, kind in types.items())


def carrier_type(sql_type: DuckDBPyType) -> str:
    """The type in which values of `sql_type` pass through Arrow unchanged.

    >>> carrier_type(duckdb.sqltype("struct(item uhugeint, present boolean)[]"))
    'STRUCT("item" VARCHAR, "present" BOOLEAN)[]'
    """
    if sql_type.id in _AS_TEXT:
        return "VARCHAR"
    parts = parts_of(sql_type)
    carriers = {name: carrier_type(kind) for name, kind in parts.items()}
    if all(carriers[name] == str(kind) for name, kind in parts.items()):
        return str(sql_type)
    if sql_type.id == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {kind}' for name, kind in carriers.items())})"
    if sql_type.id == "map":
        return f"MAP({', '.join(carriers.values())})"
    return f"{carriers['child']}[]"


def parts_of(sql_type: DuckDBPyType) -> dict[str, DuckDBPyType]:
    """The fields of a struct, the `key` and `value` of a map, or the `child` of a list; otherwise nothing."""
    if sql_type.id not in _NESTED:
        return {}
    return {name: kind for name, kind in sql_type.children if isinstance(kind, DuckDBPyType)}


def _carried(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    carriers = [carrier_type(sql_type) for sql_type in relation.types]
    if carriers == [str(sql_type) for sql_type in relation.types]:
        return relation
    return relation.select(casts(dict(zip(relation.columns, carriers, strict=True))))


def _has_plain_layout(arrow_type: pa.DataType) -> bool:
    if pa.types.is_dictionary(arrow_type):
        return _has_plain_layout(arrow_type.value_type)
    if not any(is_layout(arrow_type) for is_layout in _PLAIN_LAYOUTS):
        return False
    return all(_has_plain_layout(arrow_type.field(i).type) for i in range(arrow_type.num_fields))
