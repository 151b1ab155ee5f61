"""Write a relation to a CSV, Parquet or DuckDB file."""

import os
from pathlib import Path

import duckdb

from rulesql.errors import InputError, StorageError
from rulesql.outputs.atomic import atomic_path, names_read, storage_errors, writable_file
from rulesql.outputs.spreadsheet import write_csv
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source, open_database, open_source
from rulesql.sources.databases import attached_as
from rulesql.sources.files import DATABASES, PARQUET, data_suffix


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
        StorageError: The file is an input or is locked, the table exists, or the disk is full.
            What was there is unchanged.
    """
    con, relation = open_source(relation)
    check_destination(relation, path, table=table, replace=replace)
    target = Path(path).expanduser()
    if data_suffix(path) not in DATABASES:
        with atomic_path(path) as scratch:
            if data_suffix(path) in PARQUET:
                relation.write_parquet(str(scratch))
            else:
                write_csv(relation, scratch)
    elif not target.exists():
        with atomic_path(path) as scratch, open_database(scratch) as database:
            _copy(relation, database, table)
            database.execute("checkpoint")
    elif catalog := attached_as(con, target):
        with storage_errors(path):
            relation.query("_rulesql_saved", _create(identifier(catalog, "main", table)))
    else:
        with storage_errors(path), open_database(path) as database:
            _copy(relation, database, table)


def check_destination(
    origin: duckdb.DuckDBPyRelation, path: str | os.PathLike[str], *, table: str, replace: bool
) -> None:
    """Raise what `save` would for a result computed from `origin`, before the work of computing it."""
    if data_suffix(path) not in DATABASES:
        if not os.fspath(path).lower().endswith((".csv", ".csv.gz", *PARQUET)):
            raise InputError(f"cannot tell the format of {path}; end its name in .csv, .parquet or .duckdb")
        writable_file(path, names_read(origin))
        return
    if not table:
        raise InputError("table is empty; give a name such as rules")
    target = writable_file(path)
    if not target.exists():
        return
    con, _ = open_source(origin)
    if attached_as(con, target):
        exists = _has(con, target, table)
        if exists and table.lower() in (name.rpartition(".")[2].lower() for name in names_read(origin)):
            raise StorageError(
                f"{table} in {path} is an input, and is never overwritten; choose another table"
            )
    else:
        with open_database(path) as database:
            exists = _has(database, target, table)
    if exists and not replace:
        raise StorageError(
            f"{path} has a table {table}; choose another with table (--table), or give replace (--replace)"
        )


def _has(con: duckdb.DuckDBPyConnection, file: Path, table: str) -> bool:
    query = """
        from information_schema.tables
        where table_catalog = ? and table_schema = 'main' and lower(table_name) = lower(?)
    """
    return len(con.sql(query, params=[attached_as(con, file), table])) > 0


def _copy(relation: duckdb.DuckDBPyRelation, database: duckdb.DuckDBPyConnection, table: str) -> None:
    """Stream the rows to another connection, and restore the types that Arrow does not have."""
    with relation.to_arrow_reader() as reader:
        rows = database.from_arrow(reader)
        columns = (
            f"{identifier(name)}::{kind} as {identifier(name)}"
            for name, kind in zip(rows.columns, relation.types, strict=True)
        )
        rows.select(", ".join(columns)).query("_rulesql_saved", _create(identifier(table)))


def _create(table: str) -> str:
    # One statement, so one transaction: a failure leaves the earlier table in place.
    return f"create or replace table {table} as from _rulesql_saved"
