"""Present a compressed file, a pipe, a worksheet or text in any encoding as a plain UTF-8 file."""

import bz2
import csv
import gzip
import lzma
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from rulesql.errors import InputError, warn
from rulesql.options.files import FileOptions, file_option
from rulesql.sources.columns import find_name, listed

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def is_workbook(file: Path) -> bool:
    return file.suffix.lower() in WORKBOOKS


@contextmanager
def plain_text(file: Path, options: FileOptions, *, one_line_end: bool = False) -> Iterator[Path]:
    """Yield `file` itself if DuckDB can read it, or else a copy. `one_line_end` makes every line end LF."""
    opener = OPENERS.get(file.suffix.lower())
    try:
        if not (one_line_end or opener or options.encoding or is_workbook(file)) and file.is_file():
            yield file
            return
        with tempfile.TemporaryDirectory(prefix="rulesql-") as folder:
            path = Path(folder, "copy.csv")
            with path.open("w", encoding="utf-8", newline="") as target:
                if is_workbook(file):
                    csv.writer(target).writerows(_cells(file, options.sheet))
                else:
                    encoding, newline = options.encoding or "utf-8", None if one_line_end else ""
                    with (opener or open)(file, "rt", encoding=encoding, newline=newline) as source:
                        shutil.copyfileobj(source, target, 1 << 20)
            yield path
    except UnicodeError as error:
        raise InputError(
            f"{file} is not {options.encoding or 'UTF-8'} text; name its encoding, "
            f"such as cp1252 or utf-16, with {file_option('encoding')}"
        ) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, csv.Error) as error:
        raise InputError(f"cannot read {file}: {getattr(error, 'strerror', None) or error}") from error


def _cells(file: Path, sheet: str | None) -> Iterator[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(file) as book:
            rows = _sheet(file, book, sheet).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"{file} is not a readable workbook ({error}); save it again as .xlsx or .csv"
        ) from error
    return ([_cell_text(cell) for cell in row] for row in rows)


def _sheet(file: Path, book: "CalamineWorkbook", name: str | None) -> "CalamineSheet":
    load, names = partial(book.get_sheet_by_name, load_merged_cells=False), book.sheet_names
    if name is not None:
        return load(find_name(names, name, str(file), "sheet"))
    sheet = next((sheet for sheet in map(load, names) if sheet.height), None) or load(names[0])
    if any(load(other).height for other in names[names.index(sheet.name) + 1 :]):
        warn(
            f"{file} has the sheets {listed(names)}; read {sheet.name!r}, "
            f"choose another with {file_option('sheet')}"
        )
    return sheet


def _cell_text(cell: object) -> str:
    # A workbook holds 7 as 7.0.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return str(int(cell))
    return str(cell)
