"""Resolve a source argument to a connection and a relation on it."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import duckdb

from rulesql.errors import InputError, first_line
from rulesql.options.files import FileOptions
from rulesql.runtime.connections import default_connection
from rulesql.runtime.private import owner_of
from rulesql.runtime.sqltext import identifier
from rulesql.sources.columns import listed
from rulesql.sources.files import has_data_suffix, matching_files, read_baskets, read_table
from rulesql.sources.inputs import remember_inputs

# A table or view name, a file path or glob, a relation, or a pandas, Polars or Arrow table.
Source: TypeAlias = Any


@dataclass(frozen=True)
class File:
    """A file or a glob, with how to read it. With `lines` it has a basket a line, in the column `items`."""

    path: str
    options: FileOptions
    lines: bool = False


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
        return con, con.from_arrow(source.to_arrow_table())
    con = con or default_connection()
    if isinstance(source, File):
        options = {name: value for name, value in asdict(source.options).items() if value is not None}
        if source.lines:
            options.pop("decimal", None)
            return con, read_baskets(source.path, con=con, **options)
        return con, read_table(source.path, con=con, codes=codes, columns=columns, **options)
    if not isinstance(source, str | os.PathLike):
        return con, remember_inputs(_frame(con, source, columns))
    table = find_table(con, source) if isinstance(source, str) else None
    if table is not None:
        return con, remember_inputs(table)
    return con, read_table(source, con=con, codes=codes, columns=columns)


def find_table(con: duckdb.DuckDBPyConnection, name: str) -> duckdb.DuckDBPyRelation | None:
    """The table or view called `name`, or None if `name` is meant as a file."""
    if has_data_suffix(name) and matching_files(name):
        return None
    table = _table(con, name)
    if table is not None or has_data_suffix(name) or matching_files(name):
        return table
    tables = [
        row[0] for row in con.sql("select table_name from information_schema.tables order by 1").fetchall()
    ]
    remedy = (
        f"the tables are {listed(tables)}" if tables else "the database has no tables, so check con (--db)"
    )
    raise InputError(f"no table, view or file {name!r}; {remedy}")


def _table(con: duckdb.DuckDBPyConnection, name: str) -> duckdb.DuckDBPyRelation | None:
    if "://" in name:
        raise InputError(f"{name} is a URL; download it, or pass a relation such as con.read_parquet(url)")
    # table() binds and runs nothing, so a miss leaves the user's transaction alive.
    for spelling in (name, identifier(name)) if name else ():
        try:
            return con.table(spelling)
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.IOException) as error:
            if _is_view(con, name):
                raise InputError(f"the view {name} cannot be read: {first_line(error)}") from error
        except (duckdb.InvalidInputException, duckdb.ParserException):
            continue
    return None


def _is_view(con: duckdb.DuckDBPyConnection, name: str) -> bool:
    views = con.sql("from duckdb_views() where lower(view_name) = lower(?)", params=[name])
    return len(views) > 0


def _frame(
    con: duckdb.DuckDBPyConnection, frame: Any, columns: Sequence[str] | None
) -> duckdb.DuckDBPyRelation:
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(frame).__mro__}
    try:
        if ("pandas", "DataFrame") in kinds:
            return con.from_df(_with_plain_columns(_narrowed(frame, columns)))
        if ("pyarrow", "RecordBatchReader") in kinds:
            frame = frame.read_all()  # a reader runs dry after one query
        return con.from_arrow(frame)
    except (duckdb.InvalidInputException, duckdb.NotImplementedException) as error:
        if hasattr(frame, "__arrow_c_stream__"):
            raise InputError(f"cannot read this {type(frame).__name__}: {first_line(error)}") from error
        raise InputError(
            f"a {type(frame).__name__} is not a table; "
            "give a table name, a file path, a relation, or a pandas, Polars or Arrow table"
        ) from error


def _narrowed(frame: Any, columns: Sequence[str] | None) -> Any:
    """The frame with `columns` alone, if it has each as spelt. DuckDB takes time over every column."""
    if columns and frame.shape[1] > len(columns) and set(columns) <= set(frame.columns):
        return frame[list(dict.fromkeys(columns))]
    return frame


def _with_plain_columns(frame: Any) -> Any:
    """Settle the columns that DuckDB refuses, or types from a sample that a later value contradicts."""
    import pandas as pd

    plain = frame
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            column = frame.iloc[:, position].sparse.to_dense()
        elif dtype == "object":
            column = frame.iloc[:, position]
            mixture = pd.api.types.infer_dtype(column)
            if mixture not in ("mixed-integer", "mixed-integer-float"):
                continue
            column = column.astype("string" if mixture == "mixed-integer" else "Float64")
        else:
            continue
        plain = frame.copy(deep=False) if plain is frame else plain
        plain.isetitem(position, column)
    return plain
