"""pandas, Polars and Arrow tables as sources. pandas is imported only when the source is one of its own."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, TypeGuard

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.errors import InputError, first_line
from rulesql.runtime.connections import plain_connection
from rulesql.sources.lists import ITEMS, SparseMatrix, as_lists, is_collection, iterable_table, matrix_table

if TYPE_CHECKING:
    import pandas as pd

_UNREADABLE = (duckdb.InvalidInputException, duckdb.NotImplementedException, pa.ArrowException)
# What `infer_dtype` calls the columns of objects that DuckDB refuses, or types from a misleading sample.
_MIXTURES = {
    "mixed-integer": "string",
    "mixed-integer-float": "Float64",
    "period": "string",
    "interval": "string",
}


class ArrowStream(Protocol):
    """A table that offers its rows to Arrow, as those of pandas, Polars and pyarrow do."""

    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    """A query of Polars."""

    def collect_schema(self) -> object: ...


def _is_a(source: object, library: str, name: str) -> bool:
    """`isinstance`, without importing the library."""
    kinds = type(source).__mro__
    return any(kind.__name__ == name and kind.__module__.partition(".")[0] == library for kind in kinds)


def _is_pandas_frame(source: object) -> "TypeGuard[pd.DataFrame]":
    return _is_a(source, "pandas", "DataFrame")


def _is_pandas_series(source: object) -> "TypeGuard[pd.Series]":
    return _is_a(source, "pandas", "Series")


def is_frame(source: object) -> bool:
    """Whether the source is a pandas or an Arrow table, which costs nothing to open again."""
    return isinstance(source, pa.Table) or _is_pandas_frame(source)


def frame_relation(
    con: duckdb.DuckDBPyConnection, frame: object, columns: Sequence[str] | None, codes: Sequence[str]
) -> duckdb.DuckDBPyRelation:
    """A data frame or an Arrow table as a relation. `columns` and `codes` are those of `open_source`."""
    if _is_pandas_frame(frame):
        return _pandas_relation(con, _needed_part(frame, columns, codes))
    kind = type(frame).__name__
    try:
        if isinstance(frame, pa.RecordBatchReader):
            frame = frame.read_all()  # a reader runs dry after one query
        return con.from_arrow(frame)
    except _UNREADABLE as error:
        if hasattr(frame, "__arrow_c_stream__"):
            raise InputError(f"cannot read this {kind}: {first_line(error)}") from error
        raise InputError(
            f"a {kind} is not a table; give a table name, a file path, a relation, "
            "or a pandas, Polars or Arrow table"
        ) from error


def plain_table(source: object, columns: Sequence[str] | None, codes: Sequence[str]) -> pa.Table | None:
    """A frame's own memory as an Arrow table, if its columns are numbers, booleans or text. Else None.

    That spares a copy through DuckDB. In pandas, NaN becomes NULL only in the columns `codes`.
    """
    if isinstance(source, pa.Table):
        table = source
        if columns and all(table.column_names.count(name) == 1 for name in columns):
            table = table.select(list(dict.fromkeys(columns)))
        return table if table.num_columns and all(map(_is_plain, table.schema.types)) else None
    if not _is_pandas_frame(source):
        return None
    import pandas as pd

    frame = _needed_part(source, columns, codes)
    names = list(map(str, frame.columns))
    has_plain_codes = set(codes) <= set(names)
    arrays = []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        # A sparse column is made dense on its own, and as flags then takes a bit for each row.
        if isinstance(column.dtype, np.dtype | pd.SparseDtype) and column.dtype.kind in "biuf":
            arrays.append(pa.array(column.to_numpy(), from_pandas=name in codes or not has_plain_codes))
        elif isinstance(column.dtype, pd.StringDtype):
            arrays.append(pa.array(column))
        elif _holds_collections(column):
            arrays.append(as_lists(column.to_numpy()))
        else:
            return None
    if not arrays or not all(_is_plain(array.type) for array in arrays):
        return None
    return pa.Table.from_arrays(arrays, names)


def _is_plain(kind: pa.DataType) -> bool:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _is_plain(kind.value_type)
    return pa.types.is_integer(kind) or kind in (pa.bool_(), pa.float64(), pa.string(), pa.large_string())


def category_columns(source: object) -> list[str]:
    """The columns that a frame declares as categories. DuckDB would take those of numbers for numbers."""
    if isinstance(source, pa.Table):
        return [field.name for field in source.schema if pa.types.is_dictionary(field.type)]
    if _is_pandas_frame(source):
        return [str(name) for name, dtype in source.dtypes.items() if dtype.name == "category"]
    return []


def as_table_of_baskets(source: object, *, is_matrix: bool) -> pa.Table | None:
    """A collection of baskets as a table whose last column holds them. None if `source` is no such thing.

    The index of a pandas series, unless it is just the row numbers, comes before that column.

    Args:
        source: Any source.
        is_matrix: Whether a NumPy array of numbers holds quantities.
    """
    if _is_pandas_series(source):
        return _series_table(source)
    if isinstance(source, pa.Array | pa.ChunkedArray) and not pa.types.is_struct(source.type):
        return pa.table({ITEMS: source})
    if _is_a(source, "polars", "Series"):
        return pa.table({ITEMS: pa.chunked_array(source)})
    if isinstance(source, SparseMatrix):
        return matrix_table(source)
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf":
        if is_matrix or np.isin(source, (0, 1)).all():
            return matrix_table(source)
        raise InputError(
            "an array of numbers may hold quantities or items; "
            "pass quantities=True for a column for each item, or source.tolist() for rows of items"
        )
    is_table = hasattr(source, "__arrow_c_stream__") or hasattr(type(source), "columns")
    if isinstance(source, Iterable) and not is_table and not isinstance(source, str | bytes):
        return iterable_table(source)
    return None


def _series_table(series: "pd.Series") -> pa.Table:
    import pandas as pd

    table = (
        iterable_table(series.to_numpy()) if series.dtype == object else pa.table({ITEMS: pa.array(series)})
    )
    index = series.index
    if index.equals(pd.RangeIndex(len(series))) or not index.is_unique:
        return table
    keys = _pandas_relation(plain_connection(), index.to_frame(index=False)).to_arrow_table()
    name = ITEMS if ITEMS not in keys.column_names else f"{ITEMS} of the series"
    return keys.append_column(name, table[ITEMS])


def _needed_part(
    frame: "pd.DataFrame", columns: Sequence[str] | None, codes: Sequence[str]
) -> "pd.DataFrame":
    """The frame with the levels of its index that are named, and without the columns that are not needed."""
    while frame.columns.nlevels > 1 and len(frame.columns.unique(0)) == 1:
        frame = frame.droplevel(0, axis="columns")  # a pivot repeats the name of its values above each column
    named = {*codes, *(columns or ())}
    if levels := [name for name in frame.index.names if name in named and name not in frame.columns]:
        frame = frame.reset_index(levels)
    if columns and frame.shape[1] > len(columns) and set(columns) <= set(frame.columns):
        return frame[list(dict.fromkeys(columns))]
    return frame


def _pandas_relation(con: duckdb.DuckDBPyConnection, frame: "pd.DataFrame") -> duckdb.DuckDBPyRelation:
    if not frame.shape[1]:
        raise InputError("the data frame has no columns")
    plain = frame.copy(deep=False)
    lists = {}
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "biu":
            continue
        column = frame.iloc[:, position]
        if _holds_collections(column):
            lists[position] = as_lists(column.to_numpy())
            plain.isetitem(position, np.zeros(len(frame), bool))
        elif (settled := _settled(column)) is not column:
            plain.isetitem(position, settled)
    if not lists:
        return _from_pandas(con, plain)
    table = _from_pandas(plain_connection(), plain).to_arrow_table()
    for position, column in lists.items():
        table = table.set_column(position, table.column_names[position], column)
    return con.from_arrow(table)


def _from_pandas(con: duckdb.DuckDBPyConnection, frame: "pd.DataFrame") -> duckdb.DuckDBPyRelation:
    try:
        return con.from_df(frame)
    except _UNREADABLE as error:
        if frame.shape[1] > 1:  # DuckDB does not name the column, so find the one that fails alone
            for position in range(frame.shape[1]):
                _from_pandas(con, frame.iloc[:, [position]])
        raise InputError(
            f"cannot read the column {frame.columns[0]}, of type {frame.dtypes.iloc[0]}; "
            f"convert it, or leave it out ({first_line(error)})"
        ) from error


def _holds_collections(column: "pd.Series") -> bool:
    import pandas as pd

    if column.dtype != object or column.empty:
        return False
    cells = column.to_numpy()
    if is_collection(cells[0]):
        return True
    kind = pd.api.types.infer_dtype(cells)
    return kind.startswith(("mixed", "unknown")) and any(map(is_collection, cells))


def _settled(column: "pd.Series") -> "pd.Series":
    """The column in a type that DuckDB reads, and that fits all its rows."""
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        return _settled(column.sparse.to_dense())
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype("category")
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.categories.inferred_type in ("period", "interval"):
            return column.cat.rename_categories(str)
        if column.cat.categories.inferred_type.startswith("mixed"):
            return _settled(column.astype(object))
    if column.dtype == np.float16:
        return column.astype(np.float32)
    if column.dtype == object:
        kind = pd.api.types.infer_dtype(column)
        if kind in _MIXTURES:
            return column.astype(_MIXTURES[kind])
        if kind == "mixed" and any(isinstance(cell, str) for cell in column.to_numpy()):
            return column.astype("string")
    return column
