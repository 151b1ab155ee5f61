"""Run DuckDB's file readers apart from the user's connection, but within its limits."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from rulesql.errors import InputError, first_line
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.limits import allowance, within_memory
from rulesql.sources.layout import PADDING
from rulesql.sources.plain_text import is_workbook, recoded

_REMEDY = "load the file into a table, or pass a relation such as con.read_csv(path)"
# Bytes in memory for each byte of a file, at most: of text whose fields are one digit, and of a workbook.
_TEXT_GROWTH, _WORKBOOK_GROWTH = 8, 20
_BATCH_ROWS = 16_384

_FIRST_REJECT = """
    select line, error_type::varchar, error_message, trim(csv_line, $padding)
    from reject_errors
    where trim(csv_line, $padding || $delimiter) <> ''
    order by line
    limit 1
"""


class Scanner:
    """Reads files into memory, and counts what they take of the user's `memory_limit`.

    Attributes:
        con: A connection that has none of the user's settings, tables or macros, nor their transaction.
    """

    def __init__(self, users: duckdb.DuckDBPyConnection) -> None:
        self._allowed = allowance(users)
        self._held = 0
        self.threads = self._allowed.threads
        if self.threads == allowance(plain_connection()).threads:
            self.con = plain_connection().cursor()
        else:
            self.con = duckdb.connect(config={"threads": self.threads, "temp_directory": ""})

    def require(self, size: int) -> None:
        """Refuse to take `size` bytes more. Giving values their types holds them twice."""
        self._allowed.require(2 * self._held + size, _REMEDY)

    def require_for(self, file: Path) -> None:
        """Refuse a workbook that would not fit, since one is loaded whole."""
        if is_workbook(file):
            size = 2 * self._held + _WORKBOOK_GROWTH * file.stat().st_size
            self._allowed.require(size, "save the sheet as CSV")

    def rows(self, relation: duckdb.DuckDBPyRelation, text: Path) -> pa.Table:
        """Fetch what was read from `text`: at once if it is sure to fit, or else a batch at a time."""
        if 2 * self._held + _TEXT_GROWTH * text.stat().st_size <= self._allowed.memory:
            table = relation.to_arrow_table()
            self._held += table.get_total_buffer_size()
            return table
        with relation.to_arrow_reader(_BATCH_ROWS) as reader:
            return self.gathered(reader, reader.schema)

    def gathered(self, batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
        kept = []
        for batch in batches:
            self._held += batch.nbytes
            self.require(0)
            kept.append(batch)
        return pa.Table.from_batches(kept, schema)

    def read_csv(self, query: str, file: Path, text: Path, parameters: Mapping[str, object]) -> pa.Table:
        """Run a query over `text`, the plain form of `file`. A line that does not fit refuses the file."""
        with suppress(InputError):
            return self._every_line(query, file, text, parameters)
        # Two kinds of line end in one file are enough to stop DuckDB, so try again on a copy with one.
        with recoded(text, "utf-8", one_line_end=True) as copy:
            return self._every_line(query, file, copy, parameters)

    def _every_line(self, query: str, file: Path, text: Path, parameters: Mapping[str, object]) -> pa.Table:
        held = self._held
        with self.con.cursor() as cursor:  # which has a table of rejects of its own
            try:
                table = self.rows(cursor.sql(query, params={"path": exact_path(text), **parameters}), text)
            except (duckdb.InvalidInputException, duckdb.IOException, OSError) as error:
                self._held = held
                raise InputError(f"cannot read {file}: {first_line(error)}") from error
            blanks = {"padding": PADDING, "delimiter": parameters["delimiter"]}
            rejects = cursor.execute(_FIRST_REJECT, blanks).fetchall()
        if rejects:
            self._held = held
            raise _bad_line(file, *rejects[0])
        return table


@contextmanager
def scanning(con: duckdb.DuckDBPyConnection) -> Iterator[Scanner]:
    """Yield a scanner with the threads and the memory that `con` allows."""
    scanner = Scanner(con)
    with scanner.con, within_memory(_REMEDY):
        yield scanner


def exact_path(file: Path) -> str:
    """The path that DuckDB, which takes every path for a glob, reads as this file alone."""
    return glob.escape(str(file.absolute()))


def _bad_line(file: Path, line: int, kind: str, message: str, content: str) -> InputError:
    shown = f"{file}, {'row' if is_workbook(file) else 'line'} {line:,} ({content[:60]!r})"
    if kind in ("MISSING COLUMNS", "TOO MANY COLUMNS"):
        return InputError(
            f"{shown} has {'fewer' if kind == 'MISSING COLUMNS' else 'more'} fields than the header; correct "
            "the line, give --delimiter or --skip, or use --lines (read_baskets) if each line is a basket"
        )
    return InputError(f"{shown}: {message.rstrip('.')}; correct the line")
