"""Read and write the rows of one run, in transactions of their own."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeAlias

import duckdb
import pyarrow as pa

from rulesql.cascade import schema
from rulesql.errors import InputError, LimitError, StorageError, first_line
from rulesql.runtime.connections import in_transaction
from rulesql.runtime.sqltext import identifier, literal

Row: TypeAlias = dict[str, Any]

# DuckDB refuses a transaction that creates a table while another does.
_one_writer = threading.RLock()


def matching(**values: str | int | None) -> str:
    """The condition that each column has its value. Names match exactly, whatever the collation.

    >>> matching(run="first", test_half=0)
    "run collate c = 'first' and test_half = 0"
    """
    conditions = []
    for column, value in values.items():
        if value is None:
            conditions.append(f"{column} is null")
        elif isinstance(value, str):
            conditions.append(f"{column} collate c = {literal(value)}")
        else:
            conditions.append(f"{column} = {int(value)}")
    return " and ".join(conditions)


def require_writable(con: duckdb.DuckDBPyConnection) -> None:
    """Refuse a connection whose transaction a cursor could neither see nor join."""
    if not isinstance(con, duckdb.DuckDBPyConnection):
        raise InputError(
            "the first argument must be a DuckDB connection, such as duckdb.connect('results.duckdb')"
        )
    if in_transaction(con):
        raise InputError("a cascade run commits as it goes; commit or roll back the open transaction first")


class RunTables:
    """A run in the current schema of a connection, reached through a cursor of its own."""

    def __init__(self, con: duckdb.DuckDBPyConnection, run: str) -> None:
        self.run = run
        [place] = con.execute("select current_database(), current_schema()").fetchall()
        self.cursor = con.cursor()
        self.cursor.execute(f"use {identifier(*place)}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cursor.close()

    def query(self, columns: str, table: str, **values: str | int | None) -> duckdb.DuckDBPyRelation:
        return self.cursor.sql(f"select {columns} from {table} where {matching(run=self.run, **values)}")

    def select(self, columns: str, table: str, **values: str | int | None) -> list[tuple[Any, ...]]:
        """The run's rows that have these values, in no order."""
        query = f"select {columns} from {table} where {matching(run=self.run, **values)}"
        return self.cursor.execute(query).fetchall()

    def insert(self, table: str, rows: Sequence[Row] | pa.Table) -> None:
        """Insert rows by column name."""
        if not len(rows):
            return
        self.cursor.register(
            "rulesql_new", rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows)
        )
        self.cursor.execute(
            f"insert into {table} by name select {literal(self.run)} as run, * from rulesql_new"
        )
        self.cursor.unregister("rulesql_new")

    def update(self, table: str, changes: Mapping[str, object], **values: str | int | None) -> None:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        query = f"update {table} set {assignments} where {matching(run=self.run, **values)}"
        self.cursor.execute(query, list(changes.values()))

    def delete(self, table: str, **values: str | int | None) -> None:
        self.cursor.execute(f"delete from {table} where {matching(run=self.run, **values)}")

    def bring_up_to_date(self, version: int | None) -> None:
        """Inside a transaction, migrate the tables if `version`, which they had, is an old one."""
        if version == 1 and schema.stored_version(self.cursor) == 1:
            schema.migrate(self.cursor)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with _one_writer:
            try:
                self.cursor.begin()
                yield
                self.cursor.commit()
            except BaseException as error:
                with suppress(duckdb.Error):  # a failed commit has rolled back already
                    self.cursor.rollback()
                if not isinstance(error, duckdb.Error) or isinstance(error, duckdb.InterruptException):
                    raise
                raise self._explained(error) from error

    def _explained(self, error: duckdb.Error) -> LimitError | StorageError:
        if isinstance(error, duckdb.OutOfMemoryException):
            return LimitError(
                f"the run {self.run!r} does not fit in memory_limit; what was stored is intact, "
                "so raise the limit or keep the results in a file, and run it again to resume"
            )
        return StorageError(
            f"cannot write the run {self.run!r} ({first_line(error)}); what was stored is intact, "
            "so make the database writable or free some space, and run it again to resume"
        )
