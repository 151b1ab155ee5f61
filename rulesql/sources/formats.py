"""Tell a file's format from its name, and unpack it."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from rulesql.errors import InputError
from rulesql.sources.columns import listed

DATABASES = {".duckdb", ".ddb", ".db"}
PARQUET = {".parquet", ".pq"}
JSON = {".json", ".jsonl", ".ndjson"}
FEATHER = {".feather", ".arrow", ".ipc"}
ARFF = {".arff"}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TYPED_FORMATS = PARQUET | JSON | FEATHER | ARFF
_DATA = {".csv", ".tsv", ".txt", ".dat"} | TYPED_FORMATS | WORKBOOKS

# What the path "-" stands for. It is told from a file of this name by identity.
STDIN = Path("standard input")


def data_suffix(path: str | os.PathLike[str]) -> str:
    """The suffix that names the format of a file or a folder.

    >>> data_suffix("sales.CSV.gz"), data_suffix("sales.parquet/")
    ('.csv', '.parquet')
    """
    stem, suffix = os.path.splitext(os.path.normpath(path).lower())
    return os.path.splitext(stem)[1] if suffix in _OPENERS else suffix


def has_data_suffix(name: str) -> bool:
    """Whether a name looks like that of a data file, rather than of a table."""
    return name == "-" or data_suffix(name) in _DATA or name.lower().endswith(".zip")


def format_of(file: Path) -> str:
    """As `data_suffix`, for a file that exists. That of a zip archive is its member's."""
    if not is_zip(file):
        return data_suffix(file)
    with reading(file), zipfile.ZipFile(file) as archive:
        return data_suffix(_only_member(file, archive))


def is_zip(file: Path) -> bool:
    return file.suffix.lower() == ".zip"


def is_hidden(inner_path: os.PathLike[str]) -> bool:
    """Whether a file within a folder or an archive is a tool's own, such as _SUCCESS or __MACOSX/._a.csv."""
    return any(part.startswith((".", "_")) and "=" not in part for part in Path(inner_path).parts)


@contextmanager
def unpacked(file: Path) -> Iterator[Path]:
    """Yield `file` itself, or a plain copy if it is compressed or a pipe. Failures become InputError."""
    opener = _OPENERS.get(file.suffix.lower())
    with reading(file):
        if file is not STDIN and opener is None and file.is_file():
            yield file
            return
        with scratch_file(format_of(file)) as copy:
            with copy.open("wb") as target:
                if file is STDIN:
                    shutil.copyfileobj(_standard_input(), target)
                else:
                    source: IO[bytes] = opener(file) if opener else file.open("rb")
                    with source:
                        shutil.copyfileobj(source, target)
            yield copy


@contextmanager
def scratch_file(suffix: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="rulesql-") as folder:
        yield Path(folder, "copy" + suffix)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Report a file that is damaged or out of reach as an InputError."""
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {file}: {getattr(error, 'strerror', None) or error}") from error


def _standard_input() -> IO[bytes]:
    if isinstance(sys.stdin, io.StringIO):
        return io.BytesIO(sys.stdin.read().encode())
    return sys.stdin.buffer


def _only_member(file: Path, archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if name[-1] != "/" and not is_hidden(PurePosixPath(name))]
    if not names:
        raise InputError(f"{file} holds no file; check how it was saved")
    if len(names) > 1:
        raise InputError(f"{file} holds several files ({listed(names)}); unpack it and name the ones to read")
    return names[0]


def _open_zip(file: Path) -> IO[bytes]:
    with zipfile.ZipFile(file) as archive:
        try:
            return archive.open(_only_member(file, archive))
        except RuntimeError as error:  # of a password, or a method of compression that Python lacks
            raise InputError(f"cannot read {file}: {error}; unpack it first") from error


def _open_zstd(file: Path) -> IO[bytes]:
    import pyarrow as pa

    return pa.input_stream(str(file), compression="zstd")


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
    ".zip": _open_zip,
}
