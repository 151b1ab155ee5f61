"""Read delimited text and worksheets with DuckDB's read_csv, as text first, so that no value is changed."""

import re
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rulesql.errors import InputError, counted, warn
from rulesql.options.files import FileOptions, file_option
from rulesql.runtime.sqltext import fill
from rulesql.sources.columns import UNNAMED, find_name, listed, matching_names
from rulesql.sources.filesets import FileSet
from rulesql.sources.layout import table_layout
from rulesql.sources.plain_text import plain_text
from rulesql.sources.scanning import Scanner
from rulesql.sources.values import Text

_TOTAL = re.compile(r" *(grand )?(totals?|sum|summe|gesamt):? *", re.IGNORECASE)


def read_text(
    scanner: Scanner, found: FileSet, options: FileOptions, columns: Sequence[str] | None = None
) -> Text:
    """Read files that have a header as one table of strings."""
    parts: list[pa.Table] = []
    delimiters = set()
    for file in found.files:
        scanner.require_for(file)
        rows, delimiter = _rows(scanner, file, options, columns, found.added_names)
        parts.append(_aligned(rows, file, parts[0].column_names) if parts else rows)
        delimiters.add(delimiter)
    decimal = options.decimal
    if decimal is None and delimiters == {","}:
        decimal = "."
    return Text(
        rows=pa.concat_tables(parts),
        lengths=[len(part) for part in parts],
        file=found.files[0],
        decimal=decimal,
        has_semicolons=";" in delimiters,
        threads=scanner.threads,
    )


def _rows(
    scanner: Scanner, file: Path, options: FileOptions, wanted: Sequence[str] | None, added: Sequence[str]
) -> tuple[pa.Table, str]:
    """The rows of one file, and its delimiter."""
    with plain_text(file, options) as text:
        layout = table_layout(file, text, options)
        names = {f"c{position}": name or f"{UNNAMED}{position}" for position, name in enumerate(layout.names)}
        kept = _selection(file, dict(list(names.items())[options.skip_columns :]), wanted, added)
        parameters = {
            "columns": dict.fromkeys(names, "varchar"),
            "skip": layout.data_start,
            "delimiter": layout.delimiter,
        }
        rows = scanner.read_csv(fill("read_table", selected=", ".join(kept)), file, text, parameters)
    if blank := pc.sum(rows["blank"]).as_py():
        rows = rows.filter(pc.invert(rows["blank"]))
        warn(f"{file}: left out {counted(blank, 'blank row')}")
    rows = rows.drop_columns("blank").rename_columns(list(kept.values()))
    _warn_of_totals(file, rows)
    return rows, layout.delimiter


def _selection(
    file: Path, names: dict[str, str], wanted: Sequence[str] | None, added: Sequence[str]
) -> dict[str, str]:
    """Those of `names` that are `wanted`. One that is `added` to the table need not be in the file."""
    header = list(names.values())
    if not header:
        raise InputError(f"{file} has no column left; lower {file_option('skip_columns')}")
    needed = set(header)
    if wanted is not None:
        own = [name for name in wanted if matching_names(header, name) or not matching_names(added, name)]
        needed = {find_name(header, name, str(file)) for name in own}
        needed = needed or {header[0]}  # to count the rows by
    kept = {column: name for column, name in names.items() if name in needed}
    if len(kept) > len(needed):
        twice = next(name for name in kept.values() if header.count(name) > 1)
        raise InputError(
            f"{file}: the header names two columns {twice!r}; rename one, "
            f"or pass over the lines above the real header with {file_option('skip')}"
        )
    return kept


def _aligned(rows: pa.Table, file: Path, names: list[str]) -> pa.Table:
    """Put the columns of one of several files in the order, and under the names, of the first."""
    if rows.column_names == names:
        return rows
    matches = [match for name in names for match in matching_names(rows.column_names, name)[:1]]
    if sorted(matches) != sorted(rows.column_names) or len(matches) != len(names):
        raise InputError(
            f"{file} has the columns {listed(rows.column_names)}, but the first file has {listed(names)}; "
            "narrow the pattern"
        )
    return rows.select(matches).rename_columns(names)


def _warn_of_totals(file: Path, rows: pa.Table) -> None:
    if not len(rows):
        return
    [last_row] = rows[-1:].to_pylist()
    for name, value in last_row.items():
        if value and _TOTAL.fullmatch(value):
            warn(
                f"{file}: the last row, with {value!r} under {name}, is read as data; "
                "remove it if it is a total"
            )
            return
