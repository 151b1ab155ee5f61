"""Open the DuckDB files that a user names."""

import os
import re
from pathlib import Path

import duckdb

from rulesql.errors import InputError, StorageError, first_line

# Left to itself, DuckDB 2 creates files that no 1.x client opens.
_STORAGE_VERSION = "v1.4.0"
_MAGIC = slice(8, 12)


def open_database(path: str | os.PathLike[str], *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """Open a database file, or create it in a format that DuckDB 1.4 and later can open.

    Args:
        path: The file, or ":memory:".
        read_only: Open without writing. The file must exist.

    Raises:
        InputError: The file is missing and `read_only` is set, or it is not a DuckDB database.
        StorageError: Another program has locked the file, or it cannot be opened.
    """
    if os.fspath(path) == ":memory:":
        return duckdb.connect()
    file = Path(path).expanduser().absolute()
    try:
        if file.exists():
            _require_database(file)
        elif read_only:
            raise InputError(f"no database {path}; check the path")
        else:
            # Closed again, because DuckDB refuses a second connection whose settings differ.
            duckdb.connect(file, config={"storage_compatibility_version": _STORAGE_VERSION}).close()
        return duckdb.connect(file, read_only=read_only)
    except duckdb.Error as error:
        raise StorageError(_explained(path, first_line(error))) from error


def attached_as(con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str]) -> str | None:
    """The name under which `con` has the database file open, if it has."""
    file = Path(path).expanduser().resolve()
    attached = con.sql("select database_name, path from duckdb_databases() where path is not null").fetchall()
    return next((name for name, other in attached if Path(other).resolve() == file), None)


def _require_database(file: Path) -> None:
    """DuckDB would open a CSV or Parquet file as a database in memory, and lose what is written to it."""
    if file.is_file():
        with file.open("rb") as stream:
            if stream.read(_MAGIC.stop)[_MAGIC] == b"DUCK":
                return
    raise InputError(f"{file} is not a DuckDB database; name a .duckdb file")


def _explained(path: object, message: str) -> str:
    if "Could not set lock" in message:
        holder = re.search(r"held in (.+? \(PID \d+\))", message)
        return (
            f"{path} is locked by {holder[1] if holder else 'another program'}; close it there and try again"
        )
    return f"cannot open {path}: {message}"
