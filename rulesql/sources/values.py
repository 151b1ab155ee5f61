"""Give columns of text their types, judged on every row.

The work is done on each column's distinct values, unless few repeat. No Python constant is handed to Arrow
as a value, because converting one imports pandas, which takes longer than reading most files.
"""

import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from rulesql.errors import InputError, warn
from rulesql.options.files import file_option
from rulesql.runtime.arrow import from_texts
from rulesql.runtime.connections import plain_connection
from rulesql.sources.columns import UNNAMED, listed, matching_names
from rulesql.sources.layout import PADDING

# Only what reads back as it was typed, and fits a BIGINT.
_INTEGER = r"0|-?[1-9]\d{0,17}"
_TRUE, _FALSE = "true|vrai|wahr|verdadero", "false|faux|falsch|falso"
_MISSING = r"(?i:n/?a|<na>|nan|null|none|[?.-]|#n/a|#(div/0|value|num|ref|null)!|#name\?)"
# With more kinds of text than this among its numbers, a column is one of codes.
_MOST_STRAY = 10
# With more different values than this, a column is one of ids, which may well differ only in case.
_MOST_NAMES = 20_000
_SAMPLE = 4096  # rows that tell whether values repeat enough to be worth numbering
_MAY_COMPOSE = r"[^\x00-\x{2ff}]"  # NFC changes no text that is all below the combining accents
# How a spreadsheet shows a number of 12 digits or more, and saves it as text.
_SHORTENED = r"\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)"
_GROUPING = {".": "[,' \u00a0\u202f]", ",": "[.' \u00a0\u202f]"}


def _number(mark: str) -> str:
    """A number that a DOUBLE holds: no leading zero, no long id, and no telephone number after a plus."""
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({_GROUPING[mark]}\d{{3}}){{1,4}}"
    signed = rf"[-\x{{2212}}]?({whole})|\+(0|[1-9]\d{{0,5}})"
    return rf"(({signed})([{mark}]\d*)?|[-+]?[{mark}]\d+)([eE][-+]?\d+)?|(?i:[-+]?inf(inity)?)"


@dataclass(frozen=True)
class Text:
    """A file's columns as strings, and what its form says about the numbers in them."""

    rows: pa.Table
    lengths: list[int]  # the number of rows from each file
    file: Path
    decimal: str | None  # the decimal mark, if it is known
    has_semicolons: bool  # the delimiter of countries that write 1.234 for a thousand and more
    threads: int


@dataclass
class _Column:
    name: str
    values: pa.Array  # the distinct ones, or without `positions` those of all rows
    positions: pa.Array | None  # of each row's value
    marks: list[str] = field(default_factory=list)  # the decimal marks that make every value a number
    gaps: list[str] = field(default_factory=list)  # values such as NA that were read as missing

    def rows(self) -> pa.Array:
        return self.values if self.positions is None else self.values.take(self.positions)


def with_types(text: Text, codes: Sequence[str], *, spellings: bool = True) -> pa.Table:
    """Make booleans, integers and other numbers of the columns that allow it. `codes` stay as typed.

    With `spellings`, two values that look like one get a warning.
    """
    names = text.rows.column_names
    code_names = {match for code in codes for match in matching_names(names, code)}
    marks = [text.decimal] if text.decimal else [".", ","]

    def read(name: str) -> _Column:
        column = _tidy_column(name, text.rows[name])
        if name in code_names:
            _read_as_code(column, text.file)
        else:
            _read_as_measurement(column, marks)
        return column

    def finished(column: _Column) -> pa.Array:
        if column.marks:
            column.values = _as_doubles(column.values, _mark(column, text, proven))
        return column.rows()

    with ThreadPoolExecutor(text.threads) as pool:
        columns = [column for column in pool.map(read, names) if not _is_leftover(column)]
        proven = {column.marks[0] for column in columns if len(column.marks) == 1}
        for column in columns:
            if not column.marks and pa.types.is_string(column.values.type):
                if column.name not in code_names:
                    _warn_of_stray_text(column, text.file, marks)
                if spellings:
                    _warn_of_spellings(column, text.file)
        table = pa.Table.from_arrays(list(pool.map(finished, columns)), [column.name for column in columns])
    if gaps := [f"{column.name} ({', '.join(column.gaps)})" for column in columns if column.gaps]:
        warn(f"{text.file}: placeholders are read as missing in {listed(gaps)}{_kept_gaps(columns)}")
    return table


def _kept_gaps(columns: list[_Column]) -> str:
    """Point out the columns of text that hold what stands for a missing number elsewhere in the file."""
    gaps = from_texts(sorted({gap for column in columns for gap in column.gaps})).cast(pa.string())
    texts = [column for column in columns if pa.types.is_string(column.values.type)]
    holders = [column.name for column in texts if pc.is_in(column.values, gaps).true_count]
    if not holders:
        return ""
    return f". They may be real values in the text of {listed(holders)}; if not, empty those cells"


def as_codes(text: pa.ChunkedArray, file: Path) -> pa.Array:
    """Return `text` as integers if that changes no value, and otherwise as text."""
    column = _tidy_column("the items", text)
    _read_as_code(column, file)
    _warn_of_spellings(column, file)
    return column.rows()


def _tidy_column(name: str, text: pa.ChunkedArray) -> _Column:
    few_repeat = len(text[:_SAMPLE].unique()) > 0.9 * _SAMPLE
    if few_repeat and text.nbytes < 2**31:  # the most that one array holds
        return _Column(name, _tidy(text.combine_chunks()), None)
    encoded = text.dictionary_encode().combine_chunks()
    return _Column(name, _tidy(encoded.dictionary), encoded.indices)


def _is_leftover(column: _Column) -> bool:
    """Delimiters at the ends of lines leave a column with neither a name nor a value."""
    return column.name.startswith(UNNAMED) and column.values.null_count == len(column.values)


def _read_as_code(column: _Column, file: Path) -> None:
    if _all_match(column.values, _INTEGER):
        column.values = column.values.cast(pa.int64())
        return
    seen = column.values[:_MOST_NAMES]
    shortened = seen.filter(_matches(seen, _SHORTENED))
    if len(shortened):
        raise InputError(
            f"{file}: {shortened[0].as_py()} in {column.name} is a long number whose last digits a "
            "spreadsheet has dropped, so ids may look alike; export it again with that column as text"
        )


def _read_as_measurement(column: _Column, marks: list[str]) -> None:
    if _read_known(column, column.values, marks):
        return
    missing = _matches(column.values, _MISSING)
    gaps = column.values.filter(missing).unique().to_pylist()
    if gaps and _read_known(column, _without(column.values, missing), marks):
        column.gaps = gaps


def _read_known(column: _Column, known: pa.Array, marks: list[str]) -> bool:
    """Give the column the values `known` if they are all of one type, and return whether they are."""
    if _all_match(known, _INTEGER):
        known = known.cast(pa.int64())
    elif _all_match(known, f"(?i:{_TRUE}|{_FALSE})"):
        known = _matches(known, f"(?i:{_TRUE})")
    else:
        column.marks = [mark for mark in marks if _all_match(known, _number(mark))]
        if not column.marks:
            return False
    column.values = known
    return True


def _mark(column: _Column, text: Text, proven: set[str]) -> str:
    """Settle a column such as 1.234, which is a number under both marks, by the rest of the file."""
    if len(column.marks) == 1:
        return column.marks[0]
    if len(proven) == 1:
        return next(iter(proven))
    marked = column.values.filter(pc.match_substring_regex(column.values, "[.,]"))
    if not len(marked) or (not text.has_semicolons and not _matches(marked, ".*,.*").true_count):
        return "."
    raise InputError(
        f"{text.file}: {marked[0].as_py()} in the column {column.name} may hold a decimal mark "
        f"or a thousands separator; name the decimal mark with {file_option('decimal')}"
    )


def _as_doubles(values: pa.Array, mark: str) -> pa.Array:
    if mark == ".":
        with suppress(pa.ArrowInvalid):  # of a thousands separator or a typographic minus
            return values.cast(pa.float64())
    values = pc.replace_substring_regex(values, _GROUPING[mark], "")
    return pc.replace_substring(pc.replace_substring(values, ",", "."), "\u2212", "-").cast(pa.float64())


def _warn_of_stray_text(column: _Column, file: Path, marks: list[str]) -> None:
    """Say why a column of numbers came out as text: its values would pass for categories."""
    plain = "|".join([r"[-+]?\d+", _MISSING, *map(_number, marks)])
    stray = column.values.filter(pc.invert(_matches(column.values, plain))).unique()
    if not len(stray):
        return
    # Numbers with a unit, a currency sign, a bound or the other decimal mark
    dressed = r"[$€£(<>]? ?-?\d[\d,]*([.]\d+(,\d+)?)?( ?[$€£%)-]| ?(?i:k?g|[cmk]?m|m?l|s|eur|usd))?"
    numbers = len(column.values.drop_null().unique()) - len(stray)
    if len(stray) < min(numbers, _MOST_STRAY) or _all_match(stray, dressed):
        remedy = (
            f"name the decimal mark with {file_option('decimal')}"
            if _all_match(stray, _number(","))
            else "correct it"
        )
        warn(
            f"{file}: {column.name} is read as text because of {stray[0].as_py()!r}; "
            f"if it holds numbers, {remedy}"
        )


def _warn_of_spellings(column: _Column, file: Path) -> None:
    """Point out two values that differ only in case, in width, in an apostrophe or in a final full stop."""
    if not pa.types.is_string(column.values.type) or len(column.values) > _MOST_NAMES:
        return
    spellings: dict[str, str] = {}
    for value in column.values.drop_null().to_pylist():
        plain = unicodedata.normalize("NFKC", value).casefold().replace("\u2019", "'").removesuffix(".")
        first = spellings.setdefault(plain, value)
        if first != value:
            warn(f"{file}: {first!r} and {value!r} in {column.name} stay apart; if they are one, correct it")
            return


def _tidy(values: pa.Array) -> pa.Array:
    """Drop the padding, give accents one spelling, and make what is left empty NULL."""
    values = pc.utf8_trim(values, PADDING)
    if pc.string_is_ascii(values).false_count:
        values = _composed(values)
    is_filled = pc.binary_length(values).cast(pa.bool_())
    return _without(values, pc.invert(is_filled))


def _composed(values: pa.Array) -> pa.Array:
    """The values in Unicode's form NFC. Before pyarrow 26, `utf8_normalize` decomposes when asked for it."""
    if not pc.match_substring_regex(values, _MAY_COMPOSE).true_count:
        return values
    table = plain_connection().from_arrow(pa.Table.from_arrays([values], ["value"]))
    return table.select("nfc_normalize(value)").to_arrow_table().column(0).combine_chunks()


def _without(values: pa.Array, unwanted: pa.Array) -> pa.Array:
    return pc.if_else(unwanted, pa.nulls(len(values), values.type), values) if unwanted.true_count else values


def _matches(values: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(values, f"^(?:{pattern})$")


def _all_match(values: pa.Array, pattern: str) -> bool:
    """Whether there is a value, and all match. A look at the first few settles most columns of text."""
    if values.null_count == len(values) or _matches(values[:16], pattern).false_count:
        return False
    return len(values) <= 16 or not _matches(values, pattern).false_count
