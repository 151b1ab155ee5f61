"""Present a compressed file, a pipe, a worksheet or text in any encoding as a plain UTF-8 file."""

import csv
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rulesql.errors import InputError
from rulesql.options.files import FileOptions, file_option
from rulesql.sources.formats import WORKBOOKS, format_of, scratch_file, unpacked


def is_workbook(file: Path) -> bool:
    return format_of(file) in WORKBOOKS


@contextmanager
def plain_text(file: Path, options: FileOptions) -> Iterator[Path]:
    """Yield `file` itself if DuckDB can read it, or else a copy."""
    try:
        with unpacked(file) as plain:
            if is_workbook(file):
                from rulesql.sources.workbooks import shown_rows

                with scratch_file(".csv") as copy:
                    with copy.open("w", encoding="utf-8", newline="") as target:
                        csv.writer(target).writerows(shown_rows(file, plain, options))
                    yield copy
            elif options.encoding:
                with recoded(plain, options.encoding) as copy:
                    yield copy
            else:
                yield plain
    except UnicodeError as error:
        raise InputError(
            f"{file} is not {options.encoding or 'UTF-8'} text; name its encoding, "
            f"such as cp1252 or utf-16, with {file_option('encoding')}"
        ) from error
    except csv.Error as error:
        raise InputError(f"cannot read {file}: {error}") from error


@contextmanager
def recoded(text: Path, encoding: str, *, one_line_end: bool = False) -> Iterator[Path]:
    """Yield a copy of `text` in UTF-8. `one_line_end` makes every line end in LF."""
    with scratch_file(".txt") as copy:
        with (
            text.open(encoding=encoding, newline=None if one_line_end else "") as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target, 1 << 20)
        yield copy
