"""Resolve a source argument to a connection and a relation on it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TypeAlias

import duckdb

from rulesql.errors import InputError, first_line
from rulesql.options.files import FileOptions
from rulesql.runtime.connections import default_connection
from rulesql.runtime.limits import within_memory
from rulesql.runtime.private import owner_of
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import casts, fetch
from rulesql.sources.columns import listed
from rulesql.sources.files import has_data_suffix, matching_files, read_baskets, read_table
from rulesql.sources.frames import ArrowStream, LazyFrame, frame_relation
from rulesql.sources.inputs import remember_inputs
from rulesql.sources.lists import SparseMatrix


@dataclass(frozen=True)
class File:
    """A file or a glob, with how to read it. With `lines` it has a basket a line, in the column `items`."""

    path: str
    options: FileOptions
    lines: bool = False


# A table or view name, a file path or glob, a relation, or a pandas, Polars or Arrow table.
Table: TypeAlias = str | os.PathLike[str] | File | duckdb.DuckDBPyRelation | ArrowStream | LazyFrame
# Where baskets are wanted, also a list, a series or any other iterable of them, or a sparse matrix.
Source: TypeAlias = Table | Iterable[object] | SparseMatrix


def open_source(
    source: Source,
    con: duckdb.DuckDBPyConnection | None = None,
    *,
    codes: Sequence[str] = (),
    columns: Sequence[str] | None = None,
) -> tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation]:
    """Return the connection to work on, and `source` as a relation on that connection.

    Args:
        source: A table or view name, a file path or glob, a relation, or a pandas, Polars or Arrow table.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.
            The rows of another connection's relation are copied.
        codes: Columns that name things, such as baskets and items. See `read_table`.
        columns: The only columns needed, which makes a file or a pandas frame quicker to read.
    """
    if isinstance(source, duckdb.DuckDBPyRelation):
        remember_inputs(source)
        owner = owner_of(source)
        if owner is not None and (con is None or con is owner):
            return owner, source
        con = con or default_connection()
        return con, _copied(con, source)
    con = con or default_connection()
    if isinstance(source, File):
        options = {name: value for name, value in asdict(source.options).items() if value is not None}
        if source.lines:
            options.pop("decimal", None)
            return con, read_baskets(source.path, con=con, **options)
        return con, read_table(source.path, con=con, codes=codes, columns=columns, **options)
    if not isinstance(source, str | os.PathLike):
        return con, remember_inputs(frame_relation(con, source, columns, codes))
    table = find_table(con, source) if isinstance(source, str) else None
    if table is not None:
        return con, remember_inputs(table)
    return con, read_table(source, con=con, codes=codes, columns=columns)


def _copied(con: duckdb.DuckDBPyConnection, relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """The rows of another connection's relation, in their own types."""
    with within_memory("pass the relation's own connection as con"):
        copy = con.from_arrow(fetch(relation))
    return copy.select(casts(dict(zip(copy.columns, relation.types, strict=True))))


def find_table(con: duckdb.DuckDBPyConnection, name: str) -> duckdb.DuckDBPyRelation | None:
    """The table or view called `name`, or None if `name` is meant as a file."""
    if has_data_suffix(name) and matching_files(name):
        return None
    table = _table(con, name)
    if table is not None or has_data_suffix(name) or matching_files(name):
        return table
    rows = con.sql("select table_name from system.information_schema.tables").fetchall()
    rows = [row for row in rows if not row[0].startswith("rulesql_")]  # which are not the user's
    if rows:
        remedy = f"the tables are {listed(sorted(row[0] for row in rows))}"
    else:
        remedy = "the database has no tables, so check con (--db)"
    raise InputError(f"no table, view or file {name!r}; {remedy}")


def _table(con: duckdb.DuckDBPyConnection, name: str) -> duckdb.DuckDBPyRelation | None:
    if "://" in name:
        raise InputError(f"{name} is a URL; download it, or pass a relation such as con.read_parquet(url)")
    if not name:
        return None
    # table() binds and runs nothing, so a miss leaves the user's transaction alive.
    for spelling in (name, identifier(name)):
        try:
            return con.table(spelling)
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.IOException) as error:
            if _is_view(con, name):
                raise InputError(f"the view {name} cannot be read: {first_line(error)}") from error
        except (duckdb.InvalidInputException, duckdb.ParserException):
            continue
    return None


def _is_view(con: duckdb.DuckDBPyConnection, name: str) -> bool:
    views = con.sql("select view_name from system.main.duckdb_views()").fetchall()
    return name.lower() in {view.lower() for (view,) in views}
