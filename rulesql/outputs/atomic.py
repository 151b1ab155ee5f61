"""Replace a file in one step."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from rulesql.errors import StorageError, first_line
from rulesql.outputs.overwriting import record_result, writable_file
from rulesql.sources.formats import DATABASES, data_suffix

# DuckDB reports a failed commit with the error behind it in JSON.
_INNER_MESSAGE = re.compile(r'"exception_message":\s*("(?:[^"\\]|\\.)*")')
_SCRATCH_PATH = re.compile(r'[^"]*\.rulesql-[^"]*')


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
    inputs = list(inputs)
    target = writable_file(path, inputs)
    with storage_errors(path), tempfile.TemporaryDirectory(prefix=".rulesql-", dir=target.parent) as folder:
        scratch = Path(folder, "partial" + Path(path).suffix.lower())
        yield scratch
        if data_suffix(path) not in DATABASES:  # which DuckDB syncs, and alone may open
            with scratch.open("r+b") as stream:
                os.fsync(stream.fileno())
        if target.exists():
            writable_file(path, inputs)  # which the block may have read meanwhile
            shutil.copymode(target, scratch)
        scratch.replace(target)
    record_result(target)


@contextmanager
def storage_errors(path: object) -> Iterator[None]:
    """Report a failure of the disk as a StorageError that names the user's file, not the scratch one."""
    try:
        yield
    except (
        OSError,
        duckdb.IOException,
        duckdb.TransactionException,
        duckdb.FatalException,
        duckdb.PermissionException,
    ) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        while inner := _INNER_MESSAGE.search(cause):
            cause = json.loads(inner[1]).partition("\n")[0]
        cause = _SCRATCH_PATH.sub(lambda _: str(path), cause)
        raise StorageError(f"cannot write {path}, which is left as it was: {cause}") from error
