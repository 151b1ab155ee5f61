"""Put rulesql's functions on a DuckDB connection, without writing to any database file.

UDFs belong to the database instance, so every cursor sees them. TEMP macros belong to one
connection, so the table macros also go into an attached in-memory catalog, for other cursors.
"""

import os
import secrets
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import duckdb

from rulesql.functions import macros
from rulesql.functions.counting import counting_macros
from rulesql.functions.udfs import Udf, overloads
from rulesql.measures import REGISTRY
from rulesql.measures.calls import is_costly
from rulesql.runtime.connections import connection_for, default_connection
from rulesql.runtime.sqltext import identifier, literal

_PRIVATE = "rulesql_"
_MARKER = "rulesql_registered_measures"
_MINED = """struct(items varchar[], segments varchar[], rules struct(
    segment integer, antecedent integer[], consequent integer[],
    n bigint, n_a bigint, n_b bigint, n_ab bigint, scores double[]
)[])"""
_registering = threading.Lock()


def connect(database: str | os.PathLike[str] = ":memory:", **options: Any) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB connection with rulesql's functions on it.

    Args:
        database: A database file, or ":memory:".
        **options: `read_only` and `config`, as for `duckdb.connect`.
    """
    return register(duckdb.connect(os.fspath(database), **options))


def register(con: duckdb.DuckDBPyConnection | None = None) -> duckdb.DuckDBPyConnection:
    """Add the measures and the macros to `con`, or to DuckDB's default connection, and return it.

    It is harmless to call twice, works on a read-only file and inside a transaction, and leaves
    alone any name that one of your own functions has.
    """
    con = con or default_connection()
    if _is_registered(con):
        return con
    with _registering, con.cursor() as cursor:
        ours = _register_instance(cursor)
        functions = _functions(con)
        prefix = _PRIVATE
        if f"{_PRIVATE}ipee" not in functions:
            # An open transaction cannot see UDFs that another cursor added after it began.
            prefix = f"{_PRIVATE}{secrets.token_hex(4)}_"
            for name, udf in _private_udfs().items():
                _create(con, prefix + name, udf)
        udfs = _udf_names(prefix)
        wanted = macros.guards() | _shared_macros(udfs)
        wanted |= {name: macros.measure_macro(REGISTRY[name], udfs) for name in ours}
        taken = {name for name, kinds in functions.items() if kinds - {"udf"} or name not in ours}
        wanted = {name: definition for name, definition in wanted.items() if name not in taken}
        if prefix != _PRIVATE:  # a measure's overloads call its own name, which must be in sight
            _create_macros(con, "temp macro", {name: macros.STAND_IN for name in ours if name in wanted})
        _create_macros(con, "or replace temp macro", wanted)
    return con


def working_connection(con: duckdb.DuckDBPyConnection | None, *tables: object) -> duckdb.DuckDBPyConnection:
    """The connection for an operation on `tables`. If that is the default one, it gets the measures."""
    chosen = connection_for(con, *tables)
    if con is None and chosen is default_connection():
        register(chosen)
    return chosen


def _is_registered(con: duckdb.DuckDBPyConnection) -> bool:
    try:
        con.sql("select temp.main.rulesql_possible(0, 0, 0, 0)")  # binds only, so a transaction survives
    except (duckdb.CatalogException, duckdb.BinderException):
        return False
    return True


def _register_instance(cursor: duckdb.DuckDBPyConnection) -> list[str]:
    """Add the UDFs and the catalog, once. Return the measures whose names no user's UDF had."""
    found = cursor.execute(
        "select database_name from duckdb_views() where view_name = $1 and not internal", [_MARKER]
    ).fetchall()
    if found:
        rows = cursor.execute(f"from {identifier(found[0][0], 'main', _MARKER)}").fetchall()
        return [name for (name,) in rows]

    functions = _functions(cursor)
    ours = [name for name in REGISTRY if "udf" not in functions.get(name, ())]
    catalog = identifier(_free_catalog_name(cursor))
    cursor.execute(f"attach ':memory:' as {catalog} (read_write)")
    with ExitStack() as stack:
        # A cursor accepts a UDF's name once, so each overload needs a cursor of its own. In the
        # empty catalog, no macro of that name gets in the way.
        cursors = [cursor, *(stack.enter_context(cursor.cursor()) for _ in range(3))]
        for each in cursors:
            each.execute(f"use {catalog}.main")
        for name in ours:
            for each, udf in zip(cursors, overloads(name), strict=False):
                _create(each, name, udf)
    for name, udf in _private_udfs().items():
        _create(cursor, _PRIVATE + name, udf)
    _create_macros(cursor, "macro", _shared_macros(_udf_names(_PRIVATE)))
    cursor.execute(f"create view {_MARKER} as select unnest({literal(ours)}) as name")
    return ours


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
    udfs = {"mine": Udf(_mine, None, _MINED)}
    for name, measure in REGISTRY.items():
        if is_costly(measure.formula):
            udfs[name] = overloads(name)[0]
        if measure.takes_omega:
            udfs[f"{name}_omega"] = overloads(name)[1]
        if measure.has_short_form:
            udfs[f"{name}_short"] = overloads(name)[-1]
    return udfs


def _mine(rows: Any, arguments: Any) -> Any:
    from rulesql.mining.udf import mine_rows  # which loads numba

    return mine_rows(rows, arguments)


def _udf_names(prefix: str) -> dict[str, str]:
    return {name: prefix + name for name in _private_udfs()}


def _shared_macros(udfs: Mapping[str, str]) -> dict[str, str]:
    return {
        **counting_macros(udfs),
        "mine_rules": macros.mine_rules(udfs["mine"]),
        "rulesql_measures": macros.registry_table(),
    }


def _create(con: duckdb.DuckDBPyConnection, name: str, udf: Udf) -> None:
    options: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
    con.create_function(name, udf.function, udf.parameters, udf.returns, **options)


def _create_macros(con: duckdb.DuckDBPyConnection, kind: str, definitions: Mapping[str, str]) -> None:
    for name, definition in definitions.items():
        con.execute(f"create {kind} {name}{definition}").fetchall()
