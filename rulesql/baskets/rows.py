"""The columns that a shape needs, read from the source in one scan."""

from collections.abc import Mapping
from typing import Any

import duckdb
import numpy as np

from rulesql.baskets.encoding import number_rows, typed
from rulesql.runtime.interrupts import interruptible
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed


class Rows:
    """An Arrow table, the DuckDB type of each column, and the columns that split it into segments."""

    def __init__(
        self,
        con: duckdb.DuckDBPyConnection,
        relation: duckdb.DuckDBPyRelation,
        expressions: Mapping[str, str],
        by: list[str],
    ) -> None:
        wanted = {**{name: identifier(name) for name in by}, **expressions}
        selected = relation
        if list(wanted.values()) != list(map(identifier, relation.columns)):  # DuckDB would bind it again
            selected = relation.select(
                ", ".join(f"{sql} as {identifier(name)}" for name, sql in wanted.items())
            )
        with interruptible(con):
            self.table = selected.to_arrow_table()
        self.types: dict[str, Any] = dict(zip(wanted, selected.types, strict=True))
        self.by = by

    def values(self, names: list[str], rows: np.ndarray) -> dict[str, Typed]:
        """The values of some columns at `rows`."""
        return {name: typed(self.table[name], rows, self.types[name]) for name in names}

    def segments(
        self, con: duckdb.DuckDBPyConnection, rows: np.ndarray
    ) -> tuple[np.ndarray, dict[str, Typed]]:
        """The segment of each of `rows`, and the values of the `by` columns in each segment."""
        if not self.by:
            return np.zeros(len(rows), np.int32), {}
        segment, firsts = number_rows(con, [column.values for column in self.values(self.by, rows).values()])
        return segment, self.values(self.by, rows[firsts])
