"""Put rulesql's functions on a DuckDB connection, without writing to any database file.

UDFs belong to the database instance, so every cursor sees them. TEMP macros belong to one
connection, so the table macros also go into an attached in-memory catalog, for other cursors.
"""

import os
import secrets
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, NamedTuple

import duckdb

from rulesql.functions import bridge, macros
from rulesql.functions.counting import counting_macros
from rulesql.functions.table_functions import ANSWER_TYPE, table_function
from rulesql.functions.udfs import Udf, overloads
from rulesql.measures import REGISTRY
from rulesql.options.catalog import OPERATIONS
from rulesql.runtime.connections import connection_for, default_connection
from rulesql.runtime.sqltext import identifier, literal

_PRIVATE = "rulesql_"
_MARKER = "rulesql_registered_measures"
_PROBE = f"select {_PRIVATE}ipee(0, 0, 0, 0)"
_MOST_OVERLOADS = 4
_registering = threading.Lock()


class _Instance(NamedTuple):
    """What a database instance has: our catalog, quoted, and the measures whose names were free."""

    catalog: str
    measures: list[str]


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB connection with rulesql's functions on it.

    Args:
        database: A database file, or ":memory:".
        read_only: As for `duckdb.connect`.
        config: As for `duckdb.connect`.
    """
    return register(duckdb.connect(os.fspath(database), read_only=read_only, config=dict(config or {})))


def register(con: duckdb.DuckDBPyConnection | None = None) -> duckdb.DuckDBPyConnection:
    """Add the measures and the macros to `con`, or to DuckDB's default connection, and return it.

    It is harmless to call twice, works on a read-only file and inside a transaction, and leaves
    alone any name that one of your own functions has.
    """
    con = con or default_connection()
    if _binds(con, "select temp.main.rulesql_possible(0, 0, 0, 0)"):
        return con
    with _registering, con.cursor() as cursor, ThreadPoolExecutor(1) as beside:
        instance = _add_udfs(cursor)
        # Both sets of macros take DuckDB's parser tens of milliseconds, and neither needs the other.
        shared = beside.submit(_add_shared_macros, cursor, instance.catalog)
        _add_temp_macros(con, instance.measures)
        shared.result()
    return con


def working_connection(con: duckdb.DuckDBPyConnection | None, *tables: object) -> duckdb.DuckDBPyConnection:
    """The connection for an operation on `tables`. If that is the default one, it gets the measures."""
    chosen = connection_for(con, *tables)
    if con is None and chosen is default_connection() and not _binds(chosen, _PROBE):
        with _registering, chosen.cursor() as cursor:
            _add_udfs(cursor)  # the macros would take three times as long
    return chosen


def _binds(con: duckdb.DuckDBPyConnection, query: str) -> bool:
    """Whether a query's names exist. It is not run, so an open transaction survives a miss."""
    try:
        con.sql(query)
    except (duckdb.CatalogException, duckdb.BinderException):
        return False
    return True


def _add_udfs(cursor: duckdb.DuckDBPyConnection) -> _Instance:
    """Add the UDFs and the catalog to the cursor's database instance, unless it has them."""
    query = "select database_name from duckdb_views() where view_name = $1 and not internal"
    for (name,) in cursor.execute(query, [_MARKER]).fetchall():
        rows = cursor.execute(f"from {identifier(name, 'main', _MARKER)}").fetchall()
        return _Instance(identifier(name), [measure for (measure,) in rows])

    functions = _functions(cursor)
    measures = [name for name in REGISTRY if "udf" not in functions.get(name, ())]
    catalog = identifier(_free_catalog_name(cursor))
    cursor.execute(f"attach ':memory:' as {catalog} (read_write)")
    with ExitStack() as stack:
        # A cursor accepts a UDF's name once, so each overload needs a cursor of its own. In the
        # empty catalog, no macro of that name gets in the way.
        cursors = [cursor, *(stack.enter_context(cursor.cursor()) for _ in range(_MOST_OVERLOADS - 1))]
        for each in cursors:
            each.execute(f"use {catalog}.main")
        for name in measures:
            for each, udf in zip(cursors, overloads(name), strict=False):
                _create(each, name, udf)
    for name, udf in _private_udfs().items():
        _create(cursor, _PRIVATE + name, udf)
    cursor.execute(f"create view {_MARKER} as select unnest({literal(measures)}) as name")
    return _Instance(catalog, measures)


def _add_shared_macros(cursor: duckdb.DuckDBPyConnection, catalog: str) -> None:
    """Put the table macros in our catalog, unless it has them."""
    if not _binds(cursor, f"from {catalog}.main.rulesql_measures()"):
        cursor.execute(f"use {catalog}.main")
        _create_macros(cursor, "macro", _shared_macros(_udf_names(_PRIVATE)))


def _add_temp_macros(con: duckdb.DuckDBPyConnection, measures: list[str]) -> None:
    """Give one connection every macro whose name is not that of a function of the user's."""
    functions = _functions(con)
    prefix = _PRIVATE
    is_out_of_sight = not _binds(con, _PROBE)  # of a transaction that began before the UDFs were added
    if is_out_of_sight:
        prefix = f"{_PRIVATE}{secrets.token_hex(4)}_"
        for name, udf in _private_udfs().items():
            _create(con, prefix + name, udf)
    udfs = _udf_names(prefix)
    wanted = macros.guards() | _shared_macros(udfs)
    wanted |= {name: macros.measure_macro(REGISTRY[name], udfs) for name in measures}
    for name, kinds in functions.items():
        if "macro" in kinds or name not in measures:
            wanted.pop(name, None)
    if is_out_of_sight:  # a measure's overloads call its own name, which must exist by then
        _create_macros(con, "temp macro", {name: macros.STAND_IN for name in measures if name in wanted})
    _create_macros(con, "or replace temp macro", wanted)


def _functions(con: duckdb.DuckDBPyConnection) -> dict[str, set[str]]:
    """The functions in reach of `con` that rulesql did not install, as "udf" or "macro" by name."""
    rows = con.execute(
        """
        select lower(function_name), list(distinct if(database_name = 'system', 'udf', 'macro'))
        from duckdb_functions()
        where in_search_path(database_name, schema_name) and coalesce(comment, '') not like 'rulesql %'
        group by all
        """
    ).fetchall()
    return {name: set(kinds) for name, kinds in rows}


def _free_catalog_name(con: duckdb.DuckDBPyConnection) -> str:
    """`rulesql`, unless that would make the name of a user's database or schema ambiguous."""
    rows = con.execute("select lower(unnest([database_name, schema_name])) from duckdb_schemas()").fetchall()
    name = "rulesql"
    while (name,) in rows:
        name += "_macros"
    return name


def _private_udfs() -> dict[str, Udf]:
    """The UDFs that macros call, under names that no user's function has."""
    udfs = {"bridge": Udf(bridge.answer, None, ANSWER_TYPE)}
    for name, measure in REGISTRY.items():
        if measure.is_costly:
            udfs[name] = overloads(name)[0]
        if measure.takes_omega:
            udfs[f"{name}_omega"] = overloads(name)[1]
        if measure.has_short_form:
            udfs[f"{name}_short"] = overloads(name)[-1]
    return udfs


def _udf_names(prefix: str) -> dict[str, str]:
    return {name: prefix + name for name in _private_udfs()}


def _shared_macros(udfs: Mapping[str, str]) -> dict[str, str]:
    return {
        **counting_macros(udfs),
        **{each.sql_name: table_function(each, udfs["bridge"]) for each in OPERATIONS.values()},
        "rulesql_measures": macros.registry_table(),
    }


def _create(con: duckdb.DuckDBPyConnection, name: str, udf: Udf) -> None:
    options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}  # the stubs ask for enums
    con.create_function(name, udf.function, udf.parameters, udf.returns, **options)


def _create_macros(con: duckdb.DuckDBPyConnection, kind: str, definitions: Mapping[str, str]) -> None:
    for name, definition in definitions.items():
        con.execute(f"create {kind} {name}{definition}").fetchall()
