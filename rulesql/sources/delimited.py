"""Read delimited text and worksheets with DuckDB's read_csv, as text first, so that no value is changed."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from rulesql.errors import InputError, first_line, warn
from rulesql.options.files import FileOptions, file_option
from rulesql.runtime.limits import allowance
from rulesql.runtime.sqltext import fill
from rulesql.sources import layout, values
from rulesql.sources.columns import UNNAMED, find_name, listed, matching_names
from rulesql.sources.plain_text import is_workbook, plain_text

_ITEMS_SEEN = 200_000
_ROWS = """
    select {selected}, case when c0 >= '!' then false else trim(concat(*columns(*))) = '' end as blank
    from read_csv(
        $path, auto_detect = false, header = false, skip = $skip, columns = $columns, delim = $delimiter,
        quote = '"', escape = '"', allow_quoted_nulls = false, hive_partitioning = false, store_rejects = true
    )
"""
_FIRST_REJECT = """
    select line, error_type::varchar, error_message, trim(csv_line, $padding)
    from reject_errors
    where trim(csv_line, $padding || $delimiter) <> ''
    order by line
    limit 1
"""


def read_text(
    con: duckdb.DuckDBPyConnection,
    files: list[Path],
    options: FileOptions,
    columns: Sequence[str] | None = None,
) -> values.Text:
    """Read files that have a header as one table of strings."""
    parts, delimiters = zip(*(_rows(con, file, options, columns) for file in files), strict=True)
    names = parts[0].column_names
    rows = pa.concat_tables(_aligned(part, file, names) for part, file in zip(parts, files, strict=True))
    decimal = options.decimal or ("." if set(delimiters) == {","} else None)
    threads = allowance(con).threads
    return values.Text(rows, files[0], "." if is_workbook(files[0]) else decimal, ";" in delimiters, threads)


def read_lines(con: duckdb.DuckDBPyConnection, files: list[Path], options: FileOptions) -> pa.Table:
    """Read files that have a basket a line as a table with one column of lists, `items`."""
    lines = pa.concat_tables(_lines(con, file, options) for file in files)["items"]
    items = values.as_codes(pc.list_flatten(lines), files[0])
    baskets = pa.ListArray.from_arrays(lines.combine_chunks().offsets, items)
    if items.null_count:  # empty fields, as a spreadsheet pads short lines with
        padded = con.from_arrow(pa.Table.from_arrays([baskets], ["items"]))
        kept = padded.select("list_filter(items, lambda item: item is not null) as items")
        baskets = kept.filter("len(items) > 0").to_arrow_table()["items"].combine_chunks()
    if options.skip is None and _starts_with_heading(baskets):
        warn(
            f"{files[0]}: the first line shares no item with the others; "
            f"if it is a heading, pass over it with {file_option('skip')}"
        )
    return pa.Table.from_arrays([baskets], ["items"])


def _rows(
    con: duckdb.DuckDBPyConnection, file: Path, options: FileOptions, wanted: Sequence[str] | None
) -> tuple[pa.Table, str]:
    with plain_text(file, options) as text:
        found = layout.table_layout(file, text, options)
        names = {f"c{at}": name or f"{UNNAMED}{at}" for at, name in enumerate(found.names)}
        kept = _selection(file, names, wanted)
        query, columns = _ROWS.format(selected=", ".join(kept)), dict.fromkeys(names, "varchar")
        rows = _scan(
            con, query, file, text, columns=columns, skip=found.data_start, delimiter=found.delimiter
        )
    if blank := pc.sum(rows["blank"]).as_py():
        rows = rows.filter(pc.invert(rows["blank"]))
        warn(f"{file}: left out {blank:,} blank row{'s' * (blank > 1)}")
    rows = rows.drop_columns("blank").rename_columns(list(kept.values()))
    _warn_of_totals(file, rows)
    return rows, found.delimiter


def _selection(file: Path, names: dict[str, str], wanted: Sequence[str] | None) -> dict[str, str]:
    header = list(names.values())
    needed = set(header if wanted is None else (find_name(header, name, str(file)) for name in wanted))
    kept = {column: name for column, name in names.items() if name in needed}
    if len(kept) > len(needed):
        twice = next(name for name in kept.values() if header.count(name) > 1)
        raise InputError(
            f"{file}: the header names two columns {twice!r}; rename one, "
            f"or pass over the lines above the real header with {file_option('skip')}"
        )
    return kept


def _lines(con: duckdb.DuckDBPyConnection, file: Path, options: FileOptions) -> pa.Table:
    with plain_text(file, options) as text:
        delimiter, skip = layout.basket_layout(file, text, options)
        spaces = "" if delimiter == " " else " *"
        quoted, bare = f'{spaces}"(?:[^"]|"")*"{spaces}', rf"[^\x{{{ord(delimiter):x}}}]"
        form = {"delimiter": delimiter, "quoted": quoted, "field": f"{quoted}{bare}*|{bare}+"}
        lines = _scan(con, fill("read_baskets"), file, text, skip=skip, **form)
    if pc.list_flatten(lines["items"]).null_count:
        raise InputError(f"{file} has a quote that does not close at the end of its item; close or remove it")
    return lines


def _scan(con: duckdb.DuckDBPyConnection, query: str, file: Path, text: Path, **parameters: Any) -> pa.Table:
    # Two kinds of line end in one file are enough to stop DuckDB, so a refusal is checked on a copy with one.
    with suppress(InputError):
        return _every_line(con, query, file, text, parameters)
    with plain_text(text, FileOptions(), one_line_end=True) as copy:
        return _every_line(con, query, file, copy, parameters)


def _every_line(
    con: duckdb.DuckDBPyConnection, query: str, file: Path, text: Path, parameters: dict[str, Any]
) -> pa.Table:
    """Run a query over read_csv, and refuse the file if a line that holds anything was rejected."""
    # On a cursor, neither the table of rejects nor a failure reaches the user's transaction.
    with con.cursor() as cursor:
        try:
            rows = cursor.sql(query, params={"path": glob.escape(str(text.absolute())), **parameters})
            table = rows.to_arrow_table()
        except duckdb.InvalidInputException as error:
            raise InputError(f"cannot read {file}: {first_line(error)}") from error
        nothing = {"padding": layout.PADDING, "delimiter": parameters["delimiter"]}
        if rejects := cursor.execute(_FIRST_REJECT, nothing).fetchall():
            raise _bad_line(file, *rejects[0])
    return table


def _bad_line(file: Path, line: int, kind: str, message: str, content: str) -> InputError:
    shown = f"{file}, {'row' if is_workbook(file) else 'line'} {line:,} ({content[:60]!r})"
    if kind in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
        return InputError(
            f"{shown} has {'fewer' if kind == 'MISSING COLUMNS' else 'more'} fields than the header; correct "
            "the line, give --delimiter or --skip, or use --lines (read_baskets) if each line is a basket"
        )
    return InputError(f"{shown}: {message.rstrip('.')}; correct the line")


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
    for name, value in next(iter(rows[-1:].to_pylist()), {}).items():
        if re.fullmatch(r" *(grand )?(totals?|sum|summe|gesamt):? *", value or "", re.IGNORECASE):
            warn(
                f"{file}: the last row, with {value!r} under {name}, is read as data; "
                "remove it if it is a total"
            )
            return


def _starts_with_heading(baskets: pa.ListArray) -> bool:
    """Whether no item of the first line comes again, in a file where items mostly do."""
    first, rest = baskets[:1].flatten(), baskets[1:].flatten()[:_ITEMS_SEEN]
    once = rest.value_counts().field("counts").to_pylist().count(1)
    return len(first) > 0 and not pc.is_in(rest, first).true_count and 5 * once < len(rest)
