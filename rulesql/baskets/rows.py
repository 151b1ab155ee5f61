"""The columns that a layout needs, read from the source in one scan and within the memory allowed."""

from collections.abc import Mapping
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
from duckdb import sqltypes
from duckdb.sqltypes import DuckDBPyType

from rulesql.baskets.encoding import in_slices, typed
from rulesql.baskets.layout import Layout
from rulesql.baskets.numbering import number_rows
from rulesql.errors import InputError, first_line, warn
from rulesql.runtime import arrow
from rulesql.runtime.interrupts import interruptible
from rulesql.runtime.limits import Allowance
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, carrier_type, fetch, fetch_within, parts_of

READ_LESS = "read fewer rows with filter, or use pair_rules or warehouse.mine, which spill to disk"
# What it takes to number a row's basket and item, and to group the rows.
WORKING_BYTES = 24


@dataclass
class Rows:
    """A source's rows in memory.

    Attributes:
        types: The DuckDB type of each column of `table`.
        positions: Each row's number in the source, if no column names it and `filter` has left some out.
    """

    con: duckdb.DuckDBPyConnection
    limits: Allowance
    layout: Layout
    table: pa.Table
    types: dict[str, DuckDBPyType]
    positions: pa.Array | None = None

    def values(self, names: list[str], rows: np.ndarray) -> dict[str, Typed]:
        """The values of some columns at `rows`."""
        return {name: typed(self.table[name], rows, self.types[name]) for name in names}

    def keys(self, rows: np.ndarray) -> dict[str, Typed]:
        """`Baskets.keys`, given the first row of each basket."""
        if self.positions is not None:
            return {"row": Typed(self.positions, "BIGINT")}
        return self.values(self.layout.basket, rows)

    def attributes(self, rows: np.ndarray) -> dict[str, Typed]:
        """`Baskets.attributes`, given the first row of each basket."""
        columns = self.values(list(self.layout.attributes.values()), rows)
        return {given: columns[name] for given, name in self.layout.attributes.items()}

    def segments(self, rows: np.ndarray) -> tuple[np.ndarray, dict[str, Typed]]:
        """`Baskets.segment` and `Baskets.segments`, given the first row of each basket."""
        if not self.layout.by:
            return np.zeros(len(rows), np.int32), {}
        columns = [column.values for column in self.values(self.layout.by, rows).values()]
        segment, firsts = number_rows(columns)
        return segment, self.values(self.layout.by, rows[firsts])


def read_rows(
    con: duckdb.DuckDBPyConnection,
    limits: Allowance,
    relation: duckdb.DuckDBPyRelation,
    layout: Layout,
    condition: str | None,
    in_memory: pa.Table | None,
) -> Rows:
    """Read the rows that meet `condition`. `in_memory` holds the relation's needed columns, if at hand."""
    all_types = dict(zip(relation.columns, relation.types, strict=True))
    types = {name: all_types[name] for name in layout.needed}
    for name, sql_type in types.items():
        if _has_variant(sql_type):
            raise InputError(f"{name} holds {sql_type}, whose values have no one type; cast it to varchar")
    positions = None
    try:
        if in_memory is not None and (condition is None or (layout.basket and _keeps_order(con))):
            limits.require(WORKING_BYTES * in_memory.num_rows, READ_LESS)
            table = in_memory
            if condition is not None:
                table = _filtered(con, table, relation, condition, limits.threads)
        elif layout.basket or (condition is None and _keeps_order(con)):
            table = _fetch_within(con, _selected(relation, types, condition), limits)
        else:
            table, positions = _fetch_in_order(con, relation, types, condition, limits)
    except (duckdb.ProgrammingError, duckdb.DataError) as error:
        subject = "cannot read the source" if condition is None else f"filter {condition!r}"
        raise InputError(f"{subject}: {first_line(error)}") from error
    if condition is not None and not table.num_rows:
        warn(f"filter {condition!r} leaves no row of the source")
    return Rows(con, limits, layout, table, types, None if condition is None else positions)


def _has_variant(sql_type: DuckDBPyType) -> bool:
    return sql_type.id == "variant" or any(map(_has_variant, parts_of(sql_type).values()))


def _filtered(
    con: duckdb.DuckDBPyConnection,
    table: pa.Table,
    relation: duckdb.DuckDBPyRelation,
    condition: str,
    threads: int,
) -> pa.Table:
    """The rows of `table` for which the same row of `relation` meets the condition."""
    relation.filter(condition)  # refuses what is no condition, such as an aggregate
    with interruptible(con):
        meets = fetch(relation.select(f"(\n{condition}\n)::boolean")).column(0)
    marked = table.add_column(0, "", meets)
    parts = in_slices(lambda part: part.remove_column(0).filter(part.column(0)), marked, threads)
    return pa.concat_tables(parts)


def _selected(
    relation: duckdb.DuckDBPyRelation, types: Mapping[str, DuckDBPyType], condition: str | None
) -> duckdb.DuckDBPyRelation:
    if condition is not None:
        relation = relation.filter(condition)
    expressions = [_carried(name, sql_type) for name, sql_type in types.items()]
    if expressions == list(map(identifier, relation.columns)):
        return relation  # a projection would make DuckDB bind the source again
    return relation.select(", ".join(expressions))


def _fetch_in_order(
    con: duckdb.DuckDBPyConnection,
    relation: duckdb.DuckDBPyRelation,
    types: Mapping[str, DuckDBPyType],
    condition: str | None,
    limits: Allowance,
) -> tuple[pa.Table, pa.Array]:
    """The rows in the source's order, and their numbers in it.

    A basket without an id is known by that number, which a filter or a parallel scan would change.
    """
    position = _unused_name(relation.columns)
    numbered = relation.select(f"*, system.main.row_number() over () as {position}")
    table = _fetch_within(con, _selected(numbered, {**types, position: sqltypes.BIGINT}, condition), limits)
    numbers = arrow.to_numpy(table[position], np.int64) - 1
    order = np.argsort(numbers, kind="stable")
    return table.drop_columns(position).take(arrow.from_numpy(order)), arrow.from_numpy(numbers[order])


def _carried(name: str, sql_type: DuckDBPyType) -> str:
    """A column in the type that passes through Arrow unchanged."""
    column = identifier(name)
    carrier = carrier_type(sql_type)
    return column if carrier == str(sql_type) else f"{column}::{carrier} as {column}"


def _keeps_order(con: duckdb.DuckDBPyConnection) -> bool:
    [(keeps,)] = con.execute("select system.main.current_setting('preserve_insertion_order')").fetchall()
    return bool(keeps)


def _unused_name(columns: list[str]) -> str:
    taken = {name.lower() for name in columns}
    name = "row_position"
    while name in taken:
        name += "_"
    return name


def _fetch_within(
    con: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation, limits: Allowance
) -> pa.Table:
    """Stop before the rows, with the room to work on them, outgrow the memory allowed."""

    def check(n_rows: int, n_bytes: int) -> None:
        limits.require(n_bytes + WORKING_BYTES * n_rows, READ_LESS)

    with interruptible(con):
        return fetch_within(relation, check)
