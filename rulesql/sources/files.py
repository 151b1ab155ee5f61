"""Read files as people save them."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import duckdb

from rulesql.errors import InputError
from rulesql.options.checks import as_list
from rulesql.options.files import FileOptions
from rulesql.runtime.connections import default_connection
from rulesql.runtime.sqltext import identifier
from rulesql.sources.columns import find_name
from rulesql.sources.filesets import (
    FILE_NUMBER,
    FILENAME,
    FileSet,
    find_files,
    matching_files,
    with_file_columns,
    without_file_number,
)
from rulesql.sources.formats import (
    DATABASES,
    PARQUET,
    TYPED_FORMATS,
    data_suffix,
    format_of,
    has_data_suffix,
    is_zip,
)
from rulesql.sources.inputs import remember_files

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = [
    "DATABASES",
    "data_suffix",
    "has_data_suffix",
    "matching_files",
    "read_baskets",
    "read_files",
    "read_table",
]


def read_table(
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    columns: Sequence[str] | None = None,
    codes: Sequence[str] = (),
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    skip_columns: int | None = None,
    sheet: str | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read text with a header, a workbook, or a Parquet, JSON, Feather or ARFF file.

    All but Parquet is read into memory at once. A column of text or of a workbook is boolean or numeric only
    if all its rows are, and never if that would lose a leading zero or a digit.

    Args:
        path: The file, a glob, a folder of Parquet files, or "-" for standard input.
        con: The connection that the result belongs to. By default, DuckDB's own.
        columns: Read only these. `filename`, here or in `codes`, is each row's file.
        codes: Columns that name things, such as baskets and items. They stay as typed: 1.10 is not 1.1,
            and NA is not missing.
        encoding: Any that Python knows, such as "cp1252". By default UTF-8.
        delimiter: One character, "tab" or "space". By default the file's comma, semicolon, tab or bar.
        decimal: "." or ",". By default the one that the numbers use.
        skip: The number of lines above the header. By default a title is passed over, with a warning.
        skip_columns: The number of fields to pass over at the start of each line.
        sheet: The sheet of a workbook. By default the first visible one that is not empty.

    Raises:
        InputError: The file is missing or ambiguous, or a line does not fit the header.
        LimitError: The rows do not fit in the connection's `memory_limit`.

    Example:
        >>> read_table("examples/shop.csv", columns=["Order ID", "product"]).columns
        ['order_id', 'product']
    """
    options = FileOptions(
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        skip=skip,
        skip_columns=skip_columns,
        sheet=sheet,
    )
    found = find_files(path)
    remember_files(found.files)
    wanted = None if columns is None else as_list(columns)
    return read_files(con or default_connection(), found, options, wanted, as_list(codes))


def read_baskets(
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    skip: int | None = None,
    skip_columns: int | None = None,
    sheet: str | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read a text file or a workbook that has one basket a line, and no header.

    The result has a row for each line that is not blank, with its fields in the list `items`. Mine it
    with `mine(read_baskets(path), item="items")`. The arguments are those of `read_table`:
    `skip_columns=1` passes over an id at the start of each line.
    """
    from rulesql.sources.lines import read_lines
    from rulesql.sources.scanning import scanning

    con = con or default_connection()
    options = FileOptions(
        encoding=encoding, delimiter=delimiter, skip=skip, skip_columns=skip_columns, sheet=sheet
    )
    files = find_files(path).files
    remember_files(files)
    if format_of(files[0]) in TYPED_FORMATS:
        raise InputError(f"{path} has columns, not lines; name its column of lists with item (--item)")
    with scanning(con) as scanner:
        return con.from_arrow(read_lines(scanner, files, options))


def read_files(
    con: duckdb.DuckDBPyConnection,
    found: FileSet,
    options: FileOptions,
    columns: Sequence[str] | None = None,
    codes: Sequence[str] = (),
) -> duckdb.DuckDBPyRelation:
    """`read_table` for files that have been found. They are not remembered as inputs."""
    from rulesql.sources.typed_formats import scan_parquet

    named = [*(columns or ()), *codes]
    is_numbered = len(found.files) > 1 or bool(found.partitions) or FILENAME in map(str.lower, named)
    if data_suffix(found.files[0]) in PARQUET and not is_zip(found.files[0]):
        table = scan_parquet(con, found.files, numbered=is_numbered)
    else:
        rows, lengths = _loaded(con, found, options, columns, codes)
        table = con.from_arrow(_with_file_number(rows, lengths) if is_numbered else rows)
    if is_numbered:
        table = with_file_columns(table, found, named)
    names = [name for name in table.columns if name != FILE_NUMBER]
    if columns is not None:
        wanted = {find_name(names, name, str(found.files[0])) for name in columns}
        names = [name for name in names if name in wanted]
    if is_numbered:
        return without_file_number(table, names)
    return table if names == table.columns else table.select(", ".join(map(identifier, names)))


def _loaded(
    con: duckdb.DuckDBPyConnection,
    found: FileSet,
    options: FileOptions,
    columns: Sequence[str] | None,
    codes: Sequence[str],
) -> tuple["pa.Table", list[int]]:
    """The rows of all files, and how many each gave."""
    from rulesql.sources.scanning import scanning

    with scanning(con) as scanner:
        if format_of(found.files[0]) in TYPED_FORMATS:
            from rulesql.sources.typed_formats import joined, load_typed

            parts = [load_typed(scanner, file, options, columns, codes) for file in found.files]
            return joined(parts, scanner), [len(part) for part in parts]
        from rulesql.sources.delimited import read_text
        from rulesql.sources.values import with_types

        text = read_text(scanner, found, options, columns)
        return with_types(text, codes), text.lengths


def _with_file_number(rows: "pa.Table", lengths: list[int]) -> "pa.Table":
    import numpy as np

    from rulesql.runtime.arrow import from_numpy

    numbers = np.repeat(np.arange(1, len(lengths) + 1, dtype=np.int32), lengths)
    return rows.append_column(FILE_NUMBER, from_numpy(numbers))
