"""The columns that a layout needs, read from the source in one scan and within the memory allowed."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from rulesql.baskets.encoding import number_rows, typed
from rulesql.baskets.layout import Layout
from rulesql.errors import InputError, first_line, warn
from rulesql.runtime import arrow
from rulesql.runtime.interrupts import interruptible
from rulesql.runtime.limits import Allowance, allowance
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, carrier_type, in_plain_layout

READ_LESS = "read fewer rows with filter, or use pair_rules or warehouse.mine, which spill to disk"
# What it takes to number a row's basket and item, and to group the rows.
WORKING_BYTES = 24
_CELLS_PER_BATCH = 1 << 20
_LEAST_BATCH = 2048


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
        segment, firsts = number_rows(self.con, columns)
        return segment, self.values(self.layout.by, rows[firsts])


def read_rows(
    con: duckdb.DuckDBPyConnection,
    relation: duckdb.DuckDBPyRelation,
    layout: Layout,
    condition: str | None,
    in_memory: pa.Table | None,
) -> Rows:
    """Read the rows that meet `condition`. `in_memory` is the relation's own table, if it is at hand."""
    limits = allowance(con)
    all_types = dict(zip(relation.columns, relation.types, strict=True))
    types = {name: all_types[name] for name in layout.needed}
    if in_memory is not None:
        limits.require(WORKING_BYTES * in_memory.num_rows, READ_LESS)
        return Rows(con, limits, layout, in_memory.rename_columns(relation.columns), types)

    expressions = [_carried(name, sql_type) for name, sql_type in types.items()]
    # A basket without an id is known by its row number, which a filter or a parallel scan would change.
    position = None
    if not layout.basket and (condition is not None or not _keeps_order(con)):
        position = _unused_name(relation.columns)
        relation = relation.select(f"*, system.main.row_number() over () as {position}")
        expressions.append(position)
    try:
        if condition is not None:
            relation = relation.filter(condition)
        if expressions != list(map(identifier, relation.columns)):  # DuckDB would bind the source again
            relation = relation.select(", ".join(expressions))
        table = _fetch_within(con, relation, limits)
    except (duckdb.ProgrammingError, duckdb.DataError, OSError) as error:
        subject = "cannot read the source" if condition is None else f"filter {condition!r}"
        raise InputError(f"{subject}: {first_line(error)}") from error
    if condition is not None and not table.num_rows:
        warn(f"filter {condition!r} leaves no row of the source")
    rows = Rows(con, limits, layout, table, types)
    if position is not None:
        numbers = arrow.to_numpy(table[position], np.int64) - 1
        order = np.argsort(numbers, kind="stable")
        rows.table = table.take(arrow.from_numpy(order))
        if condition is not None:
            rows.positions = arrow.from_numpy(numbers[order])
    return rows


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
    """As `fetch`, but batch by batch, so as to stop before the rows outgrow the memory allowed."""
    batches = []
    size = 0
    batch_size = max(_LEAST_BATCH, _CELLS_PER_BATCH // len(relation.columns))
    with interruptible(con), relation.to_arrow_reader(batch_size) as reader:
        for batch in reader:
            batches.append(batch)
            size += batch.get_total_buffer_size() + WORKING_BYTES * batch.num_rows
            limits.require(size, READ_LESS)
        table = pa.Table.from_batches(batches, reader.schema)
    return in_plain_layout(table)
