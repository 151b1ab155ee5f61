"""Write a relation to a CSV, Parquet or DuckDB file."""

import os
import re
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from rulesql.errors import InputError, StorageError, first_line
from rulesql.outputs.atomic import atomic_path, storage_errors
from rulesql.outputs.overwriting import (
    check_file_is_no_input,
    check_rules_are_not_lost,
    check_table_is_no_input,
    record_result,
    writable_place,
)
from rulesql.outputs.parquet import write_parquet
from rulesql.outputs.spreadsheet import write_csv
from rulesql.runtime.connections import connection_for
from rulesql.runtime.limits import within_memory
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import carrier_type
from rulesql.sources import Source, open_database, open_source
from rulesql.sources.databases import attachment, check_writable
from rulesql.sources.formats import DATABASES, PARQUET, data_suffix

# Threads take turns, or each would create the file and replace that of the others.
_saving_table = threading.Lock()


def save(
    relation: Source, path: str | os.PathLike[str], *, table: str = "rules", replace: bool = False
) -> None:
    """Write a relation or a data frame to a file, whole or not at all.

    Args:
        relation: What to write.
        path: A .csv, .csv.gz or .parquet file, which is replaced if it exists, or a .duckdb file, which
            gains a table.
        table: The name of that table.
        replace: Replace that table if it exists.

    Raises:
        InputError: The format cannot hold the type of the items.
        StorageError: The file is an input or is locked, the table exists, or the disk is full.
            What was there is unchanged.
    """
    if not isinstance(relation, duckdb.DuckDBPyRelation):
        _, relation = open_source(relation)
    if data_suffix(path) in DATABASES:
        with _saving_table, within_memory("save fewer rows"):
            check_destination(relation, path, table=table, replace=replace)
            _save_table(relation, path, table)
        return
    check_destination(relation, path, table=table, replace=replace)
    with within_memory("save fewer rows"):
        check_rules_are_not_lost(path, relation.columns)
        with atomic_path(path) as scratch:
            if data_suffix(path) in PARQUET:
                write_parquet(relation, scratch)
            else:
                write_csv(relation, scratch)


def check_destination(
    origin: duckdb.DuckDBPyRelation, path: str | os.PathLike[str], *, table: str, replace: bool
) -> None:
    """Raise what `save` would for a result computed from `origin`, before the work of computing it."""
    if data_suffix(path) not in DATABASES:
        if not os.fspath(path).lower().endswith((".csv", ".csv.gz", *PARQUET)):
            raise InputError(f"cannot tell the format of {path}; end its name in .csv, .parquet or .duckdb")
        check_file_is_no_input(origin, path)
        return
    if not table:
        raise InputError("table is empty; give a name such as rules")
    if not writable_place(path).exists():
        return
    with _database(origin, path) as (con, catalog):
        existing = _existing_tables(con, catalog).get(table.lower())
        if existing is None:
            return
        if existing == "view":
            raise StorageError(f"{table} in {path} is a view; choose another name with table (--table)")
        columns = con.table(identifier(catalog, "main", table)).columns
    check_table_is_no_input(origin, path, table, columns)
    if not replace:
        raise StorageError(
            f"{path} has a table {table}; choose another with table (--table), or give replace (--replace)"
        )


def _save_table(relation: duckdb.DuckDBPyRelation, path: str | os.PathLike[str], table: str) -> None:
    target = Path(path).expanduser().resolve()
    if not target.exists():
        with atomic_path(path) as scratch, _database(relation, scratch) as (con, catalog):
            _create(_carried_to(con, relation), identifier(catalog, "main", table))
            con.execute("checkpoint")
        return
    with storage_errors(path), _database(relation, path) as (con, catalog):
        is_at_home = con is connection_for(None, relation)
        _create(relation if is_at_home else _carried_to(con, relation), identifier(catalog, "main", table))
    record_result(target, table)


@contextmanager
def _database(
    relation: duckdb.DuckDBPyRelation, path: str | os.PathLike[str]
) -> Iterator[tuple[duckdb.DuckDBPyConnection, str]]:
    """Yield a connection that can write to the file, the relation's own if possible, and the file's name."""
    own = connection_for(None, relation)
    if attached := attachment(own, path):
        check_writable(own, path)
        yield own, attached.name
        return
    with open_database(path) as con:
        [(catalog,)] = con.sql("select system.main.current_database()").fetchall()
        yield con, catalog


def _existing_tables(con: duckdb.DuckDBPyConnection, catalog: str) -> dict[str, str]:
    """For each name in the main schema, in lower case, whether it is a table or a view."""
    query = """
        select database_name, schema_name, table_name, 'table' from system.main.duckdb_tables()
        union all
        select database_name, schema_name, view_name, 'view' from system.main.duckdb_views()
        where not internal
    """
    rows = con.sql(query).fetchall()
    return {
        name.lower(): kind for database, schema, name, kind in rows if (database, schema) == (catalog, "main")
    }


def _carried_to(con: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """A stream of the rows on another connection, with the types that Arrow does not have restored."""
    outgoing = []
    restored = []
    for position, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        outgoing.append(f"#{position}::{carrier_type(kind)} as c{position}")
        restored.append(f"c{position}::{kind} as {identifier(name)}")
    return con.from_arrow(relation.select(", ".join(outgoing)).to_arrow_reader()).select(", ".join(restored))


def _create(relation: duckdb.DuckDBPyRelation, table: str) -> None:
    # One statement, so one transaction: a failure leaves the earlier table in place.
    rows = f"rows_{uuid.uuid4().hex}"
    try:
        relation.query(rows, f"create or replace table {table} as from {rows}")
    except (duckdb.DependencyException, duckdb.CatalogException) as error:  # the latter for a foreign key
        raise StorageError(f"cannot replace the table {table}: {first_line(error)}") from error
    except duckdb.InvalidInputException as error:
        if too_new := re.search(r"(\w+) columns are not supported in storage versions", str(error)):
            raise InputError(
                f"this file cannot hold values of the type {too_new[1]}; cast them to text"
            ) from error
        raise
