"""The connections that rulesql works on when the caller names none."""

import threading
from functools import cache

import duckdb

from rulesql.runtime.private import owner_of

_opening = threading.Lock()
_this_thread = threading.local()


def default_connection() -> duckdb.DuckDBPyConnection:
    """DuckDB's default connection. It serves one thread, so each of the others gets a cursor of it."""
    with _opening:
        default = duckdb.default_connection()
        if threading.current_thread() is threading.main_thread():
            return default
        if getattr(_this_thread, "default", None) is not default:
            _this_thread.default, _this_thread.cursor = default, default.cursor()
        return _this_thread.cursor


def connection_for(con: duckdb.DuckDBPyConnection | None, *tables: object) -> duckdb.DuckDBPyConnection:
    """`con`, or else that of the first relation among `tables`, or else the default one."""
    owners = [owner_of(table) for table in tables if isinstance(table, duckdb.DuckDBPyRelation)]
    return next((each for each in [con, *owners] if each is not None), None) or default_connection()


def in_transaction(con: duckdb.DuckDBPyConnection) -> bool:
    """DuckDB has no direct way to ask, and a second BEGIN would abort the first."""
    first = con.execute("select txid_current()").fetchall()
    second = con.execute("select txid_current()").fetchall()
    return first == second


def plain_connection() -> duckdb.DuckDBPyConnection:
    """An empty database with default settings, for our own queries over Arrow tables.

    On a user's connection, a setting such as `default_order` or a macro named like a built-in function
    would change what those queries mean.
    """
    with _opening:
        if not hasattr(_this_thread, "plain"):
            _this_thread.plain = _plain_database().cursor()
        return _this_thread.plain


@cache
def _plain_database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"temp_directory": ""})
