"""Read files as people save them."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

import duckdb

from rulesql.errors import InputError, first_line
from rulesql.options.files import FileOptions
from rulesql.runtime.connections import default_connection
from rulesql.runtime.sqltext import identifier
from rulesql.sources.columns import find_column
from rulesql.sources.plain_text import OPENERS, WORKBOOKS

DATABASES = {".duckdb", ".ddb", ".db"}
PARQUET = {".parquet", ".pq"}
TYPED_FORMATS = {*PARQUET, ".json", ".jsonl", ".ndjson"}
_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", *TYPED_FORMATS, *WORKBOOKS}

# A mined table no longer knows its source, so sources are remembered here, never to be overwritten.
_read_so_far: set[tuple[int, int, int]] = set()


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
    sheet: str | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read a text file with a header, a workbook, a Parquet or a JSON file, or all that match a glob.

    Text and workbooks are read into memory at once. A column is boolean or numeric only if all its rows
    are, and never if that would lose a leading zero or a digit.

    Args:
        path: The file or the glob.
        con: The connection that the result belongs to. By default, DuckDB's own.
        columns: Read only these.
        codes: Columns that name things, such as baskets and items. They stay as typed: 1.10 is not 1.1,
            and NA is not missing.
        encoding: Any that Python knows, such as "cp1252". By default UTF-8.
        delimiter: One character, "tab" or "space". By default the file's comma, semicolon, tab or bar.
        decimal: "." or ",". By default the one that the numbers use.
        skip: The number of lines above the header. By default a title is passed over, with a warning.
        sheet: The sheet of a workbook. By default the first that is not empty.

    Raises:
        InputError: The file is missing or ambiguous, or a line does not fit the header.

    Example:
        >>> read_table("examples/shop.csv", columns=["Order ID", "product"]).columns
        ['order_id', 'product']
    """
    con = con or default_connection()
    options = FileOptions(encoding, delimiter, decimal, skip, sheet)
    files = _inputs(path)
    columns = None if columns is None else _names(columns)
    if data_suffix(files[0]) not in TYPED_FORMATS:
        from rulesql.sources.delimited import read_text
        from rulesql.sources.values import with_types

        return con.from_arrow(with_types(read_text(con, files, options, columns), _names(codes)))
    table = read_typed(con, files, is_glob=not os.path.exists(path))
    if columns is None:
        return table
    wanted = {find_column(table, name, str(path)) for name in columns}
    return table.select(", ".join(identifier(name) for name in table.columns if name in wanted))


def read_baskets(
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read a text file or a workbook that has one basket a line, and no header.

    The result has a row for each line that is not blank, with its fields in the list `items`. Mine it
    with `mine(read_baskets(path), item="items")`. The arguments are those of `read_table`.
    """
    from rulesql.sources.delimited import read_lines

    con = con or default_connection()
    files = _inputs(path)
    if data_suffix(files[0]) in TYPED_FORMATS:
        raise InputError(f"{path} has columns, not lines; name its column of lists with item (--item)")
    return con.from_arrow(read_lines(con, files, FileOptions(encoding, delimiter, None, skip, sheet)))


def data_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix that tells a file's format: .csv for sales.CSV.gz."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in OPENERS else suffix


def has_data_suffix(name: str) -> bool:
    return data_suffix(name) in _SUFFIXES


def matching_files(path: str | os.PathLike[str]) -> list[Path]:
    """The file of that name, or else the files that match it as a glob."""
    name = os.path.expanduser(path)
    if os.path.exists(name):
        return [Path(name)]
    return [Path(match) for match in sorted(glob.glob(name, recursive=True)) if os.path.isfile(match)]


def existing_files(path: str | os.PathLike[str]) -> list[Path]:
    """As `matching_files`, but there is at least one, and it is not a folder or a database."""
    files = matching_files(path)
    if not files:
        raise InputError(f"no file {path}; check the path")
    if files[0].is_dir():
        raise InputError(f"{path} is a folder; name a file in it, or a pattern such as {Path(path, '*.csv')}")
    if data_suffix(files[0]) in DATABASES:
        raise InputError(f"{path} is a database; connect to it (--db) and name one of its tables")
    return files


def was_read(file: Path) -> bool:
    """Whether this process has read `file`, as it now is, as a source."""
    return _identity(file) in _read_so_far


def _inputs(path: str | os.PathLike[str]) -> list[Path]:
    files = existing_files(path)
    _read_so_far.update(map(_identity, files))
    return files


def _identity(file: Path) -> tuple[int, int, int]:
    """The same under every name of a file, links included."""
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _names(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def read_typed(
    con: duckdb.DuckDBPyConnection, files: list[Path], *, is_glob: bool
) -> duckdb.DuckDBPyRelation:
    """Read a format that carries its types. Folders such as year=2024 are columns only under a glob."""
    paths = [glob.escape(str(file.absolute())) for file in files]
    try:
        if data_suffix(files[0]) in PARQUET:
            return con.read_parquet(paths, union_by_name=True, hive_partitioning=is_glob)
        return con.read_json(paths, sample_size=-1, union_by_name=True, hive_partitioning=is_glob)
    except duckdb.Error as error:
        raise InputError(f"cannot read {files[0]}: {first_line(error)}") from error
