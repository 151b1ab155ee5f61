"""The engines that can mine: how each names things, reads its catalog, and makes and replaces tables."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from duckdb import DuckDBPyConnection

from rulesql.errors import InputError
from rulesql.warehouse.dialects import HOSTS, find_dialect
from rulesql.warehouse.engines.base import Column, Engine, Name, split_name
from rulesql.warehouse.engines.duckdb import DuckDB
from rulesql.warehouse.engines.postgres import Postgres
from rulesql.warehouse.engines.spark import Spark

if TYPE_CHECKING:
    import psycopg
    import sqlalchemy
    from pyspark.sql import SparkSession

Connection: TypeAlias = (
    "DuckDBPyConnection | psycopg.Connection | SparkSession | sqlalchemy.Connection | sqlalchemy.Engine"
)

__all__ = ["Column", "Connection", "Engine", "Name", "engine_named", "engine_of", "split_name"]


@contextmanager
def engine_of(con: Connection) -> Iterator[Engine]:
    """The engine behind a connection. A SQLAlchemy Engine lends one of its connections for the time."""
    if _is_instance(con, "sqlalchemy", "Engine"):
        with con.connect() as lent, engine_of(lent) as engine:
            yield engine
    elif _is_instance(con, "sqlalchemy", "Connection"):
        driver = con.connection.driver_connection
        if not _is_instance(driver, "psycopg", "Connection"):
            raise InputError(
                f"con is a SQLAlchemy connection over {con.dialect.name}+{con.dialect.driver}; "
                "connect with postgresql+psycopg://, or pass a SparkSession or a DuckDB connection"
            )
        if con.in_transaction():
            con.exec_driver_sql("select 1")  # the server learns of a transaction with its first statement
        yield Postgres(driver)
    elif _is_instance(con, "psycopg", "Connection"):
        yield Postgres(con)
    elif _is_instance(con, "pyspark.sql", "SparkSession") or _is_instance(
        con, "pyspark.sql.connect.session", "SparkSession"
    ):
        yield Spark(con)
    elif isinstance(con, DuckDBPyConnection):
        yield DuckDB(con)
    else:
        raise InputError(
            "con must be a SparkSession, a DuckDB connection, or a psycopg 3 connection, bare or through "
            f"SQLAlchemy, not a {type(con).__module__}.{type(con).__name__}"
        )


def engine_named(dialect: str) -> Engine:
    """An engine with no connection, which can only write statements."""
    engines: dict[str, type[Engine]] = {"duckdb": DuckDB, "postgres": Postgres, "spark": Spark}
    return engines[find_dialect(dialect, HOSTS)](None)


def _is_instance(value: object, module: str, name: str) -> TypeGuard[Any]:
    """`isinstance` for a class of an optional library, which is loaded already if `value` is of it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))
