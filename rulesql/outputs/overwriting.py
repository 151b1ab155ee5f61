"""Refuse to write over what a result came from."""

import gzip
import os
import re
import time
from collections.abc import Collection, Iterable
from pathlib import Path

import duckdb

from rulesql.errors import StorageError
from rulesql.runtime.connections import plain_connection
from rulesql.sources.columns import listed
from rulesql.sources.databases import is_database
from rulesql.sources.formats import PARQUET, data_suffix
from rulesql.sources.inputs import (
    DATA_INPUTS,
    RULE_INPUTS,
    SOURCE_COLUMNS,
    has_sides,
    inputs_of,
    is_same_file,
    matching_files,
)

_HEADER_SEEN = 1 << 20  # characters

# When this process last wrote each file, or table in a file.
_written: dict[tuple[Path, str | None], float] = {}


def writable_file(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> Path:
    """Return the file that `path` leads to, or raise StorageError if it may not be created or replaced.

    Args:
        path: The file.
        inputs: Files or globs that must not be replaced, besides those that rulesql has read as sources.
    """
    target = writable_place(path)
    if not target.exists():
        return target
    if is_database(target):
        raise StorageError(f"{path} is a database, and is never overwritten; choose another name")
    is_named = any(is_same_file(target, file) for name in inputs for file in matching_files(name))
    gave_rules = RULE_INPUTS.has_file(target) and not has_sides(_file_columns(target))
    if is_named or gave_rules or DATA_INPUTS.has_file(target):
        raise _is_input(path)
    return target


def writable_place(path: str | os.PathLike[str]) -> Path:
    """Return the file that `path` leads to, if the file system allows writing it."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise StorageError(f"cannot write {path}: there is no folder {target.parent}; create it first")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise StorageError(f"cannot write {path}: permission denied; choose another place")
    if target.exists() and not target.is_file():
        raise StorageError(f"cannot write {path}: it is not a plain file; choose another name")
    return target


def check_file_is_no_input(origin: duckdb.DuckDBPyRelation, path: str | os.PathLike[str]) -> None:
    """Refuse a file that `origin`, or any source so far, was read from."""
    target = writable_file(path)
    if target.exists():
        if inputs_of(origin).has_file(target):
            raise _is_input(path)
        changed = max(target.stat().st_mtime, _written.get((target, None), 0))
        _check_is_unlike_a_source(str(path), changed, _file_columns(target), origin.columns)


def check_table_is_no_input(
    origin: duckdb.DuckDBPyRelation, path: str | os.PathLike[str], table: str, columns: Collection[str]
) -> None:
    """Refuse a table of a database file, with these columns, that `origin` or any source was read from."""
    target = Path(path).expanduser().resolve()
    gave_rules = RULE_INPUTS.has_table(target, table) and not has_sides(columns)
    if gave_rules or DATA_INPUTS.has_table(target, table) or inputs_of(origin).has_table(target, table):
        raise StorageError(f"{table} in {path} is an input, and is never overwritten; choose another table")
    changed = max(_written.get((target, None), 0), _written.get((target, table.lower()), 0))
    _check_is_unlike_a_source(f"{table} in {path}", changed, columns, origin.columns)


def check_rules_are_not_lost(path: str | os.PathLike[str], new_columns: Collection[str]) -> None:
    """Refuse to put anything but rules in the place of a file of rules that was read."""
    target = Path(path).expanduser().resolve()
    if target.exists() and RULE_INPUTS.has_file(target) and not has_sides(new_columns):
        raise _is_input(path)


def record_result(target: Path, table: str | None = None) -> None:
    """Note that a file, or a table in it, now holds a result."""
    _written[target, table and table.lower()] = time.time()
    DATA_INPUTS.forget(target, table)
    RULE_INPUTS.forget(target, table)


def _is_input(path: object) -> StorageError:
    return StorageError(f"{path} is an input, and is never overwritten; choose another name")


def _check_is_unlike_a_source(
    place: str, changed: float, old_columns: Collection[str], new_columns: Collection[str]
) -> None:
    """Tell by its columns a source that was reached unseen: through pandas, say, or a bound parameter.

    What has `changed` since the source was seen is not that source, and a result that has all the source's
    columns is a new version of it.
    """
    old = {name.lower() for name in old_columns}
    new = {name.lower() for name in new_columns}
    if "antecedent" in old:
        return
    for source, seen in SOURCE_COLUMNS.copy().items():
        if changed < seen and len(source) > 1 and source <= old and not source <= new:
            raise StorageError(
                f"{place} has the columns of a source ({listed(sorted(source))}), so it is an input or "
                "like one, and is never overwritten; choose another name, or delete it first"
            )


def _file_columns(file: Path) -> list[str]:
    """The columns of a Parquet or CSV file, or none if it cannot be read."""
    from rulesql.sources.scanning import exact_path

    try:
        if data_suffix(file) in PARQUET:
            return plain_connection().read_parquet(exact_path(file)).columns
        opener = gzip.open if file.suffix.lower() == ".gz" else open
        with opener(file, "rt", encoding="utf-8-sig", errors="replace") as stream:
            return [name.strip('" \n') for name in re.split("[,;\t|]", stream.readline(_HEADER_SEEN))]
    except (duckdb.Error, OSError, EOFError):
        return []
