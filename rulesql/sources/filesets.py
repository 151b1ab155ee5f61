"""The files that a path names, and the columns that come from their names and folders."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote
from weakref import WeakKeyDictionary

import duckdb

from rulesql.errors import InputError, counted, warn
from rulesql.runtime.sqltext import identifier, literal
from rulesql.sources import inputs
from rulesql.sources.columns import matching_names
from rulesql.sources.databases import is_database
from rulesql.sources.formats import PARQUET, STDIN, data_suffix, is_hidden

FILENAME = "filename"  # a column that is there for the asking, as in DuckDB
FILE_NUMBER = "__rulesql_file"  # counted from 1
_NO_PARTITION = {"__HIVE_DEFAULT_PARTITION__", "NULL"}
_PARTITION_TYPES = {"bigint": r"0|-?[1-9]\d{0,17}", "date": r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"}

# For each table that was read from several files, the same with the column FILE_NUMBER.
_numbered: WeakKeyDictionary[duckdb.DuckDBPyRelation, duckdb.DuckDBPyRelation] = WeakKeyDictionary()


@dataclass(frozen=True)
class FileSet:
    """One file or more.

    Attributes:
        inner_paths: Of each file, below the folder that was named or that the glob starts in.
    """

    files: list[Path]
    inner_paths: list[Path]

    @property
    def partitions(self) -> dict[str, list[str | None]]:
        """For folders such as year=2024, the name and each file's value."""
        found: dict[str, list[str | None]] = {}
        for position, path in enumerate(self.inner_paths):
            for folder in path.parts[:-1]:
                name, equals, value = folder.partition("=")
                if name and equals:
                    values = found.setdefault(unquote(name), [None] * len(self.files))
                    values[position] = None if value in _NO_PARTITION else unquote(value)
        return found

    @property
    def added_names(self) -> list[str]:
        return [*self.partitions, FILENAME]


def matching_files(path: str | os.PathLike[str]) -> list[Path]:
    """The file or folder of that name, or else the files that match it as a glob. "-" is standard input."""
    return [STDIN] if os.fspath(path) == "-" else inputs.matching_files(path)


def find_files(path: str | os.PathLike[str]) -> FileSet:
    """The data files of a path, a glob or a Parquet folder. There is at least one."""
    files = matching_files(path)
    if not files:
        raise InputError(f"no file {path}; check the path")
    if files[0] is STDIN:
        return FileSet(files, files)
    root = Path(path).expanduser()
    if root.is_dir():
        files = _parquet_files(root)
    elif root.exists():
        root = root.parent
    else:
        root = Path(*takewhile(lambda part: glob.escape(part) == part or part == root.anchor, root.parts))
    for file in files:
        if is_database(file):
            raise InputError(f"{file} is a database; connect to it (--db) and name one of its tables")
    return FileSet(files, [file.relative_to(root) for file in files])


def _parquet_files(folder: Path) -> list[Path]:
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{folder} is a Delta or Iceberg table, whose files include deleted rows; "
            "pass a relation such as con.sql(\"from delta_scan('...')\")"
        )
    files = [file for file in folder.rglob("*") if file.is_file() and not is_hidden(file.relative_to(folder))]
    parts = sorted(file for file in files if data_suffix(file) in PARQUET)
    if parts and (data_suffix(folder) in PARQUET or len(parts) == len(files)):
        return parts
    raise InputError(f"{folder} is a folder; name a file in it, or a pattern such as {folder / '*.csv'}")


def with_file_columns(
    numbered: duckdb.DuckDBPyRelation, found: FileSet, named: Sequence[str]
) -> duckdb.DuckDBPyRelation:
    """Turn the column FILE_NUMBER into the partitions, and the file's name if that is among the `named`.

    A column of the files themselves comes before either.
    """
    own = [name for name in numbered.columns if name != FILE_NUMBER]
    added = {name: _partition_values(values) for name, values in found.partitions.items()}
    if any(matching_names([FILENAME], name) for name in named):
        added[FILENAME] = literal([path.as_posix() for path in found.inner_paths])
    columns = [identifier(name) for name in own] + [
        f"system.main.list_extract({values}, {FILE_NUMBER}) as {identifier(name)}"
        for name, values in added.items()
        if not matching_names(own, name)
    ]
    return numbered.select(", ".join([*columns, FILE_NUMBER]))


def without_file_number(numbered: duckdb.DuckDBPyRelation, columns: Sequence[str]) -> duckdb.DuckDBPyRelation:
    """Select `columns`, and keep the files of the rows at hand for `warn_of_baskets_in_several_files`."""
    table = numbered.select(", ".join(map(identifier, columns)))
    _numbered[table] = numbered
    return table


def warn_of_baskets_in_several_files(table: duckdb.DuckDBPyRelation, key: Sequence[str]) -> None:
    """Count the baskets that join rows of several files, as they do when ids start again in each.

    Args:
        table: Any relation. Nothing is done unless `read_table` made it of several files.
        key: The columns that name a basket, with the `by` columns.
    """
    numbered = _numbered.get(table)
    if numbered is None or not key or FILENAME in key:
        return
    columns = ", ".join(map(identifier, key))
    known = numbered.filter(" and ".join(f"{identifier(name)} is not null" for name in key))
    spans = known.aggregate(
        f"system.main.min({FILE_NUMBER}) < system.main.max({FILE_NUMBER}) as split", columns
    )
    if count := len(spans.filter("split")):
        warn(
            f"the rows of {counted(count, 'basket')} come from more than one file; if the ids start again "
            f"in each file, add the column {FILENAME} to basket (--basket)"
        )


def _partition_values(values: list[str | None]) -> str:
    """A list in SQL, of integers or dates if that changes no value."""
    for kind, pattern in _PARTITION_TYPES.items():
        if all(value is None or re.fullmatch(pattern, value) for value in values):
            return f"{literal(values)}::{kind}[]"
    return literal(values)
