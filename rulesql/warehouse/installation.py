"""Store the functions in a DuckDB database, for clients that have no rulesql."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import duckdb

from rulesql.errors import InputError, StorageError, first_line
from rulesql.runtime.connections import default_connection, in_transaction
from rulesql.runtime.sqltext import identifier, literal
from rulesql.sources import open_database
from rulesql.warehouse.functions import SIGNATURE, stored_macros

Database = duckdb.DuckDBPyConnection | str | os.PathLike[str]
_OURS = re.compile(r"rulesql (\d+(?:\.\d+)*)\S*")


class _Stored(NamedTuple):
    """A macro that the database holds. Its version is None if it is the user's own."""

    name: str
    kind: str
    version: tuple[int, ...] | None


def install(con: Database | None = None) -> None:
    """Store the measures and the counting functions in the current schema, as plain SQL macros.

    Those are `contingency`, `pair_rules`, `pair_counts` and `rules_from_counts`. Views that call them
    then work in any DuckDB client. All of them are stored or none is. Each records its version in its
    comment, and a later `install` upgrades them.

    Args:
        con: A connection, or the path of a database file, which is created if it is missing.

    Raises:
        StorageError: One of the names belongs to a macro of yours, a later rulesql was installed,
            or the database cannot be written.
    """
    definitions = stored_macros()
    with _transaction(con, "install") as (con, schema):
        stored = _stored(con)
        theirs = sorted({m.name for m in stored if m.version is None and m.name.lower() in definitions})
        if theirs:
            raise StorageError(
                f"cannot install: the database has its own {', '.join(theirs)}; "
                "drop or rename that, or install in another schema"
            )
        newest = max((macro.version for macro in stored if macro.version), default=())
        if newest > (_version(SIGNATURE) or ()):
            raise StorageError(
                f"cannot install: the functions there come from rulesql {'.'.join(map(str, newest))}, "
                "which is newer; upgrade rulesql, or uninstall first"
            )
        _drop_ours(con, schema, stored)
        for name, definition in definitions.items():
            macro = identifier(*schema, name)
            con.execute(f"create macro {macro}{definition}").fetchall()
        for each in _stored(con):
            if each.name in definitions:
                con.execute(
                    f"comment on {each.kind} {identifier(*schema, each.name)} is {literal(SIGNATURE)}"
                )


def uninstall(con: Database | None = None) -> int:
    """Drop what `install` stored in the current schema, and nothing else. Return how many macros went.

    Args:
        con: A connection, or the path of a database file.
    """
    if isinstance(con, str | os.PathLike) and not Path(con).expanduser().exists():
        raise InputError(f"no database {con}; check the path")
    with _transaction(con, "uninstall") as (con, schema):
        return _drop_ours(con, schema, _stored(con))


@contextmanager
def _transaction(
    database: Database | None, action: str
) -> Iterator[tuple[duckdb.DuckDBPyConnection, tuple[str, str]]]:
    """Yield the connection and its current schema, in the caller's transaction or else in a new one."""
    if isinstance(database, str | os.PathLike):
        with open_database(database) as con, _transaction(con, action) as opened:
            yield opened
        return
    con = database or default_connection()
    [(catalog, schema)] = con.execute("select current_database(), current_schema()").fetchall()
    alone = not in_transaction(con)
    if alone:
        con.begin()
    try:
        yield con, (catalog, schema)
    except BaseException as error:
        if alone:
            con.rollback()
        if isinstance(error, duckdb.Error):
            raise StorageError(f"cannot {action}: {first_line(error)}") from error
        raise
    if alone:
        con.commit()


def _stored(con: duckdb.DuckDBPyConnection) -> list[_Stored]:
    rows = con.execute(
        """
        select distinct function_name, if(function_type = 'macro', 'macro', 'macro table'), comment
        from duckdb_functions()
        where encode(database_name) = encode(current_database())
            and encode(schema_name) = encode(current_schema())
            and not internal
        """
    ).fetchall()
    return [_Stored(name, kind, _version(comment)) for name, kind, comment in rows]


def _version(comment: str | None) -> tuple[int, ...] | None:
    match = _OURS.fullmatch(comment or "")
    return tuple(map(int, match[1].split("."))) if match else None


def _drop_ours(con: duckdb.DuckDBPyConnection, schema: tuple[str, str], stored: list[_Stored]) -> int:
    ours = [macro for macro in stored if macro.version]
    for macro in ours:
        con.execute(f"drop {macro.kind} {identifier(*schema, macro.name)}")
    return len(ours)
