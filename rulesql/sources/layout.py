"""Where the table lies in a text file: its delimiter, its header and the title above it.

DuckDB's sniffer is not asked. It settles a ragged file by passing over rows without a word, and can take
decimal commas for the delimiter and the header for a title.
"""

import csv
import re
import statistics
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rulesql.errors import InputError, warn
from rulesql.options.files import FileOptions, file_option
from rulesql.sources.plain_text import is_workbook

# What is dropped around a value: spaces of several widths, and what fixed-width and DOS exports leave.
PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\ufeff\x00\x1a"
# The comma comes last and loses ties: it is the one that also turns up inside values.
_DELIMITERS = "\t;|,"
# The layout is judged on this many lines, and as many more as fill this many characters.
_LINES_SEEN, _CHARACTERS_SEEN = 30, 16_000

Row = list[str]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]  # "" where the header has none
    data_start: int  # rows up to and including the header


def table_layout(file: Path, text: Path, options: FileOptions) -> Layout:
    """Find the layout of `file` from the first lines of `text`, its plain form."""
    skip = options.skip or 0
    lines = _first_lines(text, skip)
    given = _given_delimiter(file, options)
    present = [each for each in _DELIMITERS if each == "," or any(each in line for line in lines)]
    delimiter = given or max(present, key=lambda each: _regularity(lines, each, skip))
    rows = {
        number: row for number, row in enumerate(_rows(lines, delimiter), 1) if number > skip and any(row)
    }
    if not rows:
        raise InputError(f"{file} is empty{f' after line {skip}' if skip else ''}; check how it was saved")
    numbers, table = list(rows), list(rows.values())
    title = _title_length(table) if options.skip is None else 0
    header, data = table[title], table[title + 1 :]
    if options.skip is None and 2 * _filled(header) < statistics.median_high(map(_filled, table)):
        raise InputError(
            f"{file}: line {numbers[title]} names too few columns to be the header; "
            f"give the number of lines above the header with {file_option('skip')}, "
            "or use --lines (read_baskets) if each line is a basket"
        )
    if title:
        warn(f"{file}: line {numbers[title]} is taken as the header, and what is above it as a title")
    if _looks_like_data(header, data):
        warn(
            f"{file}: line {numbers[title]} is taken as the header but looks like data; add a line of "
            "column names, or use --lines (read_baskets) if each line is a basket"
        )
    # A header may end in delimiters that the rows do without.
    width = max(_extent(header), min(len(header), _usual_width(table)))
    return Layout(delimiter, header[:width], numbers[title])


def basket_layout(file: Path, text: Path, options: FileOptions) -> tuple[str, int]:
    """The delimiter of a file with a basket a line, and the number of lines above the first basket."""
    skip, given = options.skip or 0, _given_delimiter(file, options)
    lines = _first_lines(text, skip)[skip:]
    if declared := lines and re.fullmatch(r"sep=(.)\s*", lines[0]):  # a line meant for Excel
        return given or declared[1], skip + 1
    return given or _basket_delimiter(lines), skip


def _basket_delimiter(lines: list[str]) -> str:
    """The delimiter that splits the most lines, or the space in a file of nothing but numbers."""
    if all(re.fullmatch(r"[\d \r\n]*", line) for line in lines):
        return " "
    split = {each: sum(len(row) > 1 for row in _rows(lines, each)) for each in _DELIMITERS}
    return max(split, key=split.__getitem__) if any(split.values()) else ","


def _given_delimiter(file: Path, options: FileOptions) -> str | None:
    return "," if is_workbook(file) else options.delimiter


def _first_lines(text: Path, skip: int) -> list[str]:
    with text.open(encoding="utf-8-sig", newline="") as stream:
        return [*islice(stream, skip + _LINES_SEEN), *stream.readlines(_CHARACTERS_SEEN)]


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    return [[unicodedata.normalize("NFC", field.strip(PADDING)) for field in row] for row in reader]


def _regularity(lines: list[str], delimiter: str, skip: int) -> tuple[int, bool]:
    """How many rows have the usual number of fields. When no delimiter splits them, the comma wins."""
    rows = [row for row in _rows(lines, delimiter)[skip:] if any(row)]
    width = _usual_width(rows)
    return (sum(len(row) == width for row in rows), True) if width > 1 else (0, delimiter == ",")


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _extent(row: Row) -> int:
    return max(position for position, field in enumerate(row, 1) if field)


def _title_length(rows: list[Row]) -> int:
    """Count the leading rows that are much emptier than the table, if a row of names follows them."""
    filled = [_filled(row) for row in rows]
    most = min(statistics.median_high(filled) - 1, max(2, max(filled) // 2))
    length = next(position for position, count in enumerate(filled) if count > most)
    names_all_but_an_index = len(rows[0]) == _usual_width(rows) > 1 and all(rows[0][1:])
    has_number = any(field.isdigit() for field in rows[length])
    if names_all_but_an_index or has_number or _looks_like_data(rows[length], rows[length + 1 :]):
        return 0
    return length


def _looks_like_data(row: Row, below: list[Row]) -> bool:
    """Whether the row holds a fraction, or half of its fields come again further down."""
    if any(re.fullmatch(r"-?\d+[.,]\d+", field) for field in row):
        return True
    names, seen = [field for field in row if field], set().union(*below)
    numbered = names == [str(number) for number in range(len(names))]  # as pandas names columns
    return 2 * sum(name in seen for name in names) >= len(names) and not numbered
