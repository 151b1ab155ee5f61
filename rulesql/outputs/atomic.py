"""Replace a file in one step, and never one that the result came from."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from rulesql.errors import StorageError, first_line
from rulesql.sources import open_source
from rulesql.sources.files import matching_files, was_read

_WORDS = re.compile(r"""'((?:[^']|'')*)'|"((?:[^"]|"")*)"|([\w.]+)""")


@contextmanager
def atomic_path(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()
) -> Iterator[Path]:
    """Yield a scratch path to write to, which becomes `path` if the block ends without an error.

    Args:
        path: The file to create or replace.
        inputs: Files or globs that must not be replaced, besides those that rulesql has read as sources.

    Raises:
        StorageError: `path` is an input, or cannot be written. What was there is unchanged.
    """
    target = writable_file(path, inputs)
    with storage_errors(path), tempfile.TemporaryDirectory(prefix=".rulesql-", dir=target.parent) as folder:
        scratch = Path(folder, "partial" + Path(path).suffix)
        yield scratch
        with scratch.open("r+b") as stream:
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def writable_file(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]] = ()) -> Path:
    """Return the file that `path` leads to, or raise StorageError if it may not be written."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise StorageError(f"cannot write {path}: there is no folder {target.parent}; create it first")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise StorageError(f"cannot write {path}: permission denied; choose another place")
    if target.exists():
        if not target.is_file():
            raise StorageError(f"cannot write {path}: it is not a plain file; choose another name")
        if was_read(target) or any(target.samefile(file) for name in inputs for file in matching_files(name)):
            raise StorageError(f"{path} is an input, and is never overwritten; choose another name")
    return target


def names_read(relation: duckdb.DuckDBPyRelation) -> Iterator[str]:
    """Yield each word in the relation's query, and in the views it names, that could be a table or a file."""
    con, _ = open_source(relation)
    views = dict(con.sql("select lower(view_name), sql from duckdb_views() where not internal").fetchall())
    queries = [relation.sql_query()]
    while queries:
        for text, quoted, bare in _WORDS.findall(queries.pop()):
            word = text.replace("''", "'") or quoted.replace('""', '"') or bare
            yield word
            if view := views.pop(word.rpartition(".")[2].lower(), None):
                queries.append(view)


@contextmanager
def storage_errors(path: object) -> Iterator[None]:
    """Report a failure of the disk as a StorageError that names the user's file, not the scratch one."""
    try:
        yield
    except (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        cause = re.sub(r'[^"]*\.rulesql-[^"]*', lambda _: str(path), cause)
        raise StorageError(f"cannot write {path}, which is left as it was: {cause}") from error
