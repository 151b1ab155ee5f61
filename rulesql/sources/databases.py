"""Open the DuckDB files that a user names.

A process loses its lock on a file as soon as it closes any descriptor of that file. So only DuckDB ever opens
a database, and never a second time: a file that this process holds is reached through its holder.
"""

import gc
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb

from rulesql.errors import InputError, StorageError, first_line
from rulesql.runtime.sqltext import identifier, literal
from rulesql.sources.formats import DATABASES, data_suffix
from rulesql.sources.inputs import is_same_file

# Left to itself, DuckDB 2 creates files that no 1.x client opens.
_STORAGE_VERSION = "v1.4.0"
# A database file is three headers of one sector each, and then blocks of whole sectors.
_SECTOR = 4096
_OPEN_FILES = "/proc/self/fd"
_NOT_A_DATABASE = "not a valid DuckDB database"
# DuckDB's words on POSIX and on Windows.
_LOCKED = re.compile(r"Could not set lock|File is already open in|being used by another process")
_LOCK_HOLDER = re.compile(r"(?:held|already open) in\s+(.+? \(PID \d+\))")


class Attachment(NamedTuple):
    """How a connection has a database file open."""

    name: str
    read_only: bool


def open_database(path: str | os.PathLike[str], *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """Open a database file, or create it in a format that DuckDB 1.4 and later can open.

    If this process has the file open, the result is a cursor of that connection, with its settings.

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
        if not file.exists():
            if read_only:
                raise InputError(f"no database {path}; check the path")
            # The prefix keeps a name such as x.csv from choosing the format. Closed again, because DuckDB
            # refuses a second connection whose settings differ.
            duckdb.connect(
                f"duckdb:{file}", config={"storage_compatibility_version": _STORAGE_VERSION}
            ).close()
        elif cursor := _cursor_of_holder(file):
            try:
                if not read_only:
                    check_writable(cursor, path)
            except StorageError:
                cursor.close()  # or it would hold the file after its owner has let go
                raise
            return cursor
        # DuckDB would open a CSV or Parquet file as a database in memory, and lose what is written to it.
        elif not _has_database_size(file) or not (file.suffix == ".duckdb" or _attaches(file)):
            raise _not_a_database(file)
        return duckdb.connect(file, read_only=read_only)
    except duckdb.Error as error:
        if _NOT_A_DATABASE in str(error):
            raise _not_a_database(file) from error
        raise StorageError(explained(path, error)) from error


def is_database(path: str | os.PathLike[str]) -> bool:
    """Whether a path has the suffix of a database, or is one under any other name."""
    if data_suffix(path) in DATABASES:
        return True
    file = Path(path).expanduser()
    if not _has_database_size(file):
        return False
    if cursor := _cursor_of_holder(file):
        cursor.close()
        return True
    return _attaches(file)


def attachment(con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str]) -> Attachment | None:
    """How `con` has the database file open, if it has."""
    query = "select database_name, path, readonly from system.main.duckdb_databases() where path is not null"
    for name, other, read_only in con.sql(query).fetchall():
        if is_same_file(other, os.path.expanduser(path)):
            return Attachment(name, read_only)
    return None


def check_writable(con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str]) -> None:
    """Refuse a database file that `con` has open for reading only."""
    attached = attachment(con, path)
    if attached and attached.read_only:
        raise StorageError(f"{path} is open read-only in this program; close it, or open it for writing")


def explained(path: object, error: duckdb.Error) -> str:
    """One line on why a database file did not open."""
    if not _LOCKED.search(str(error)):
        return f"cannot open {path}: {first_line(error)}"
    holder = _LOCK_HOLDER.search(str(error))
    return f"{path} is locked by {holder[1] if holder else 'another program'}; close it there and try again"


def _cursor_of_holder(file: Path) -> duckdb.DuckDBPyConnection | None:
    """A new cursor on `file`, if any connection of this process has it open or attached.

    DuckDB keeps no list of connections, but each refers to its class, and the garbage collector knows that.
    """
    if not _may_be_open(file):
        return None
    for candidate in gc.get_referrers(duckdb.DuckDBPyConnection):
        if not isinstance(candidate, duckdb.DuckDBPyConnection):
            continue
        with suppress(duckdb.Error):  # of a connection that is closed or broken
            cursor = candidate.cursor()
            if attached := attachment(cursor, file):
                cursor.execute(f"use {identifier(attached.name, 'main')}")
                return cursor
            cursor.close()
    return None


def _may_be_open(file: Path) -> bool:
    """False if the system lists this process's open files, as Linux does, and `file` is not among them."""
    if not os.path.isdir(_OPEN_FILES):
        return True
    status = file.stat()
    for descriptor in os.listdir(_OPEN_FILES):
        with suppress(OSError):  # of one that has been closed since
            if os.path.samestat(os.fstat(int(descriptor)), status):
                return True
    return False


def _has_database_size(file: Path) -> bool:
    return file.is_file() and file.stat().st_size >= 3 * _SECTOR and file.stat().st_size % _SECTOR == 0


def _attaches(file: Path) -> bool:
    """Whether DuckDB takes the file for a database of its own. It may be locked, or of a later version."""
    with duckdb.connect() as probe:
        try:
            probe.execute(f"attach {literal(str(file))} as probed (type duckdb, read_only)")
        except duckdb.Error as error:
            return _NOT_A_DATABASE not in str(error)
    return True


def _not_a_database(file: Path) -> InputError:
    return InputError(f"{file} is not a DuckDB database; name a .duckdb file")
