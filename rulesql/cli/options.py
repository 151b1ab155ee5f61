"""Options that several commands share, and what their values mean."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rulesql.runtime.interrupts import interruptible

if TYPE_CHECKING:
    import duckdb

Encoding = Annotated[
    str | None,
    Option(metavar="NAME", help="Encoding of a text file, such as cp1252 or utf-16. Default: utf-8."),
]
Delimiter = Annotated[
    str | None, Option(metavar="CHAR", help="What separates the fields: a character, 'tab' or 'space'.")
]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark of numbers: '.' or ','.")]
Skip = Annotated[int | None, Option(metavar="N", min=0, help="Lines to pass over at the top of the file.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet to read from a workbook.")]

Table = Annotated[str, Option(metavar="NAME", help="The table to write when --output is a .duckdb file.")]
Replace = Annotated[bool, Option("--replace", help="Replace that table if it exists.")]
Database = Annotated[
    Path | None, Option("--db", metavar="FILE", help="The DuckDB file that holds the tables.")
]
Show = Annotated[
    int, Option(metavar="N", min=1, help="Rows to show on a terminal. A pipe or a file gets all.")
]


@contextmanager
def database(
    db: Path | None, output: Path | None, *, writes: bool = False
) -> Iterator["duckdb.DuckDBPyConnection"]:
    """Open --db, or else an empty database. It is read-only unless `writes` or it is the output."""
    from rulesql.sources import open_database

    is_output = db is not None and output is not None and db.exists() and output.resolve() == db.resolve()
    with open_database(db or ":memory:", read_only=not (writes or is_output)) as con, interruptible(con):
        yield con


def column_names(values: list[str] | None) -> list[str] | None:
    """Gather names that were given one by one, or with commas between. Double quotes protect a comma."""
    return [name for row in csv.reader(values, skipinitialspace=True) for name in row] if values else None
