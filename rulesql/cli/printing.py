"""Everything that goes to standard output: a table for a person, CSV for a program."""

import math
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from rulesql.cli.messages import note, printable
from rulesql.errors import counted

if TYPE_CHECKING:
    import duckdb

_GAP = 2
_NARROWEST_TEXT = 16
_WIDEST_PARAGRAPH = 110

Value = TypeVar("Value")


def print_relation(
    relation: "duckdb.DuckDBPyRelation",
    rows: int | None = None,
    *,
    decimals: int = 6,
    spare: Sequence[str] = (),
    total: int | None = None,
) -> None:
    """Print a table on a terminal, or all of the relation as CSV in a pipe.

    Args:
        relation: What to print.
        rows: The most rows that a terminal shows.
        decimals: The most decimals that a terminal shows.
        spare: The columns to hide first when the terminal is too narrow. Then the last ones go.
        total: The number of rows, if it is known. Counting a sorted relation would sort all of it.
    """
    if not sys.stdout.isatty():
        _print_csv(relation)
        return
    shown = (relation if rows is None else relation.limit(rows)).fetchall()
    columns = [
        _column(name, [row[at] for row in shown], decimals) for at, name in enumerate(relation.columns)
    ]
    fitting = _fitting(columns, spare, shutil.get_terminal_size().columns)
    _print_table(fitting)
    left_out = [column.name for column in columns if column not in fitting]
    if len(shown) == rows and (more := (total or len(relation)) - len(shown)):
        left_out.insert(0, counted(more, "more row"))
    if left_out:
        note(f"Not shown: {', '.join(left_out)}. A pipe or a file gets everything.")


def print_findings(findings: "duckdb.DuckDBPyRelation", rows: int, total: int, noun: str) -> None:
    """Print the first findings on a terminal, each as a numbered paragraph."""
    from rulesql.findings.wording import describe

    width = min(shutil.get_terminal_size().columns, _WIDEST_PARAGRAPH)
    shown = [_printable_texts(row) for row in findings.limit(rows).to_dicts()]
    for number, paragraph in enumerate(describe(shown, noun), 1):
        title, *sentences = paragraph.splitlines()
        print(f"\n{number:2}. {title}")
        for sentence in sentences:
            print(textwrap.fill(sentence, width, initial_indent="    ", subsequent_indent="    "))
    if total > rows:
        note(
            f"Not shown: {counted(total - rows, 'more finding')}. Raise --show, or write them with --output."
        )


def _printable_texts(value: Value) -> Value:
    """A row, list or item in which all text is `printable`."""
    if isinstance(value, dict):
        return cast(Value, {printable(key): _printable_texts(each) for key, each in value.items()})
    if isinstance(value, list):
        return cast(Value, [_printable_texts(each) for each in value])
    return cast(Value, printable(value)) if isinstance(value, str) else value


def _print_csv(relation: "duckdb.DuckDBPyRelation") -> None:
    from rulesql.outputs.spreadsheet import write_csv

    # By way of a file, so that a query that fails midway prints nothing.
    with tempfile.TemporaryDirectory(prefix="rulesql-") as folder:
        path = Path(folder, "result.csv")
        write_csv(relation, path)
        sys.stdout.flush()
        with path.open("rb") as stream:
            shutil.copyfileobj(stream, sys.stdout.buffer)


@dataclass(eq=False)
class _Column:
    name: str
    cells: list[str]
    is_numeric: bool

    @property
    def least_width(self) -> int:
        """Text can wrap; a number or a name cannot."""
        widest = max(map(len, self.cells), default=0)
        return max(len(self.name), widest if self.is_numeric else min(widest, _NARROWEST_TEXT))


def _column(name: str, values: list[object], decimals: int) -> _Column:
    floats = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    exact = (places for places in range(decimals) if all(round(value, places) == value for value in floats))
    needed = next(exact, decimals)
    cells = [_number(value, needed) if isinstance(value, float) else _text(value) for value in values]
    is_numeric = all(value is None or type(value) in (int, float, Decimal) for value in values)
    return _Column(printable(name), [printable(cell) for cell in cells], is_numeric)


def _number(value: float, decimals: int) -> str:
    too_small_or_large = 0 < abs(value) < 10**-decimals or abs(value) >= 1e15
    return f"{value:.2g}" if too_small_or_large else f"{value:.{decimals}f}"


def _text(value: object) -> str:
    if isinstance(value, list):
        from rulesql.ruletable.items import side_text

        # An item with a comma must not pass for two.
        items = (side_text([item]) for item in value)
        return ", ".join(f'"{item}"' if "," in item else item for item in items)
    return "NULL" if value is None else str(value)


def _fitting(columns: list[_Column], spare: Sequence[str], width: int) -> list[_Column]:
    kept = list(columns)
    dispensable = [column for name in spare for column in columns if column.name == name]
    last_to_second = list(reversed(columns[1:]))
    for column in dict.fromkeys(dispensable + last_to_second):
        if sum(each.least_width + _GAP for each in kept) - _GAP > width:
            kept.remove(column)
    return kept


def _print_table(columns: list[_Column]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, _GAP - 1, 0, 0), pad_edge=False)
    for column in columns:
        # Text objects, because rich reads markup in plain strings.
        table.add_column(
            Text(column.name),
            justify="right" if column.is_numeric else "left",
            no_wrap=column.is_numeric,
            overflow="fold",
        )
    for cells in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(Text, cells))
    Console().print(table)
