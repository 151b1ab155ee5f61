"""The engines that can mine: how each names things, and makes and drops tables."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ClassVar

import duckdb

from rulesql.errors import InputError
from rulesql.runtime.sqltext import identifier
from rulesql.warehouse.dialects import TESTED, find_dialect

Name = tuple[str, ...]
_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+'


def split_name(name: str | Sequence[str], option: str) -> Name:
    """The parts of a table's name, which are given as a tuple, or joined by dots and perhaps quoted."""
    if isinstance(name, str) and re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", name):
        parts = re.findall(_PART, name)
        return tuple(part[1:-1].replace(part[0] * 2, part[0]) if part[0] in '"`' else part for part in parts)
    whole = [name] if isinstance(name, str) else name
    if not (isinstance(whole, list | tuple) and whole and all(isinstance(p, str) and p for p in whole)):
        found = repr(name) if isinstance(whole, list | tuple) else f"a {type(name).__name__}"
        raise InputError(f"{option} is the name of a table or view in the engine, not {found}")
    return tuple(whole)


class Engine(ABC):
    """A connection, or with None in its place just the dialect.

    Attributes:
        array: A list of the values `{}`.
        same: Whether two values are equal or both NULL, in a form that allows a hash join.
        sort: The list `{}` in order, with text by code point.
        fence: What ends a subquery so that its columns are computed once.
    """

    dialect: ClassVar[str]
    array = "array[{}]"
    same = "{} is not distinct from {}"
    sort = "list_sort({})"
    fence = ""

    def __init__(self, con: Any) -> None:
        self.con = con

    @property
    @abstractmethod
    def errors(self) -> type[Exception]:
        """The root of what the driver raises."""

    @abstractmethod
    def run(self, statement: str) -> Sequence[Sequence[Any]]:
        """Run a statement and return its rows."""

    @abstractmethod
    def columns(self, table: Name) -> list[str] | None:
        """The columns of a table or view, or None if there is none of that name."""

    def quote(self, *parts: str) -> str:
        return identifier(*parts)

    def side(self, items: Sequence[str]) -> str:
        """One side of a rule, as a sorted list."""
        array = self.array.format(", ".join(items))
        return self.sort.format(array) if len(items) > 1 else array

    def located(self, into: Name) -> Name:
        """The table that CREATE TABLE would make of this name."""
        return into

    def scratch_name(self, name: str, into: Name) -> str:
        return name

    def create_scratch(self, table: str, query: str) -> list[str]:
        return [f"create temporary table {table} as\n{query}"]

    @abstractmethod
    def replace(self, into: str, query: str, spare: str) -> list[str]:
        """Write over `into` once the query has succeeded. `spare` is a free scratch name."""

    def transaction(self) -> AbstractContextManager[Any]:
        return nullcontext()


class DuckDB(Engine):
    dialect = "duckdb"
    errors = duckdb.Error

    def run(self, statement: str) -> Sequence[Sequence[Any]]:
        return self.con.execute(statement).fetchall()

    def columns(self, table: Name) -> list[str] | None:
        try:  # table() runs nothing, so a miss leaves the user's transaction alive
            return self.con.table(self.quote(*table)).columns
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.IOException):
            return None

    def located(self, into: Name) -> Name:
        if self.con is None or len(into) > 1:
            return into
        return (*self.run("select current_database(), current_schema()")[0], *into)

    def replace(self, into: str, query: str, spare: str) -> list[str]:
        return [f"create or replace table {into} as\n{query}"]


class Postgres(Engine):
    dialect = "postgres"
    same = "array[{}] = array[{}]"
    sort = (
        "array(select each from unnest({}) as each order by case when pg_typeof(each) in "
        "('text', 'varchar', 'char') then cast(each as text) end collate \"C\", each)"
    )
    fence = " offset 0"

    @property
    def errors(self) -> type[Exception]:
        import psycopg

        return psycopg.Error

    def run(self, statement: str, values: Sequence[str] | None = None) -> Sequence[Sequence[Any]]:
        import psycopg

        # Our own kind of cursor, whatever rows and placeholders the connection is set to.
        with psycopg.Cursor(self.con, row_factory=psycopg.rows.tuple_row) as cursor:
            cursor.execute(statement.encode(self.con.info.encoding), values, prepare=False)
            return cursor.fetchall() if cursor.description else []

    def columns(self, table: Name) -> list[str] | None:
        query = (
            "select attname from pg_attribute "
            "where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped order by attnum"
        )
        return [name for (name,) in self.run(query, [self.quote(*table)])] or None

    def located(self, into: Name) -> Name:
        schema = None if self.con is None or len(into) > 1 else self.run("select current_schema()")[0][0]
        return (schema, *into) if schema else into

    def create_scratch(self, table: str, query: str) -> list[str]:
        # Autovacuum cannot see a temporary table, and without statistics the joins are planned blindly.
        return [*super().create_scratch(table, query), f"analyze {table}"]

    def replace(self, into: str, query: str, spare: str) -> list[str]:
        return [f"drop table if exists {into}", f"create table {into} as\n{query}"]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Without JIT, which takes longer to compile a long formula than it saves."""
        with self.con.transaction():
            [(jit,)] = self.run("show jit")
            self.run("set local jit = off")
            yield
            self.run("select set_config('jit', %s, true)", [jit])  # the caller's transaction may go on


class Spark(Engine):
    dialect = "spark"
    array = "array({})"
    sort = "sort_array({})"

    @property
    def errors(self) -> type[Exception]:
        from pyspark.errors import PySparkException

        return PySparkException

    def run(self, statement: str) -> Sequence[Sequence[Any]]:
        return self.con.sql(statement).collect()

    def columns(self, table: Name) -> list[str] | None:
        name = self.quote(*table)
        return self.con.table(name).columns if self.con.catalog.tableExists(name) else None

    def quote(self, *parts: str) -> str:
        return ".".join("`" + part.replace("`", "``") + "`" for part in parts)

    def scratch_name(self, name: str, into: Name) -> str:
        return self.quote(*into[:-1], name)

    def create_scratch(self, table: str, query: str) -> list[str]:
        # A cached view would carry the plans of all the levels before it.
        return [f"create table {table} as\n{query}"]

    def replace(self, into: str, query: str, spare: str) -> list[str]:
        return [
            *self.create_scratch(spare, query),
            f"drop table if exists {into}",
            f"alter table {spare} rename to {into}",
        ]


_ENGINES: dict[str, type[Engine]] = {"duckdb": DuckDB, "postgres": Postgres, "spark": Spark}
_CONNECTIONS = {
    ("duckdb", "DuckDBPyConnection"): "duckdb",
    ("psycopg", "Connection"): "postgres",
    ("pyspark", "SparkSession"): "spark",
}


def engine_of(con: Any) -> Engine:
    """The engine behind a connection."""
    for kind in type(con).__mro__:
        if dialect := _CONNECTIONS.get((kind.__module__.partition(".")[0].lstrip("_"), kind.__name__)):
            return _ENGINES[dialect](con)
    raise InputError(
        "con must be a SparkSession, a psycopg 3 connection or a DuckDB connection, "
        f"not a {type(con).__module__}.{type(con).__name__}"
    )


def engine_named(dialect: str) -> Engine:
    """An engine with no connection, which can only write statements."""
    return _ENGINES[find_dialect(dialect, TESTED)](None)
