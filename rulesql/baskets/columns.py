"""What each column of a wide table holds, before anything is made of it."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType
from pyarrow import compute

from rulesql.baskets import words
from rulesql.baskets.bins import is_number
from rulesql.baskets.encoding import Column, evaluate, in_one_piece, is_string, rows_where
from rulesql.baskets.rows import Rows
from rulesql.baskets.shape_error import Call, ShapeError
from rulesql.errors import InputError, LimitError
from rulesql.runtime import arrow

MAX_VALUES = 1_000_000
NO_ROWS = np.empty(0, np.int32)
READ_LESS = "name fewer columns, or read fewer rows with filter"
# What a filled cell takes as a row and a code, and then on its way into a basket.
_BYTES_PER_ANSWER = 8
BYTES_PER_CELL = 20
_CELLS_FOR_THREADS = 500_000


@dataclass(frozen=True)
class Answers:
    """A column of categories: row `rows[i]` holds `values[codes[i]]`, and the other rows are blank."""

    name: str
    n_rows: int
    rows: np.ndarray
    codes: np.ndarray
    values: list[str]

    @property
    def n_blank(self) -> int:
        return self.n_rows - len(self.rows)

    @property
    def is_empty(self) -> bool:
        return not self.values

    @property
    def words(self) -> set[str]:
        return set(map(words.folded, self.values))

    def blank_rows(self) -> np.ndarray:
        if not self.n_blank:
            return NO_ROWS
        is_blank = np.ones(self.n_rows, bool)
        is_blank[self.rows] = False
        return rows_where(is_blank)

    def rows_with(self, wanted: Collection[str]) -> np.ndarray:
        """The rows whose answer, once folded, is one of `wanted`."""
        is_wanted = np.zeros(len(self.codes), bool)
        for code, value in enumerate(self.values):
            if words.folded(value) in wanted:
                is_wanted |= self.codes == code
        return self.rows.compress(is_wanted) if self.n_blank else rows_where(is_wanted)


@dataclass(frozen=True)
class Numbers:
    """A column of numbers or booleans, in which NULL and NaN are blank.

    Attributes:
        rows: Those that hold a number above 0.
        is_binary: Whether it holds no number but 0 and 1.
    """

    name: str
    n_rows: int
    cells: Column
    rows: np.ndarray
    n_zero: int
    n_blank: int
    is_binary: bool

    @property
    def is_empty(self) -> bool:
        return self.n_blank == self.n_rows

    def doubles(self) -> np.ndarray:
        return arrow.to_numpy(self.cells, np.float64, np.nan)

    def blank_rows(self) -> np.ndarray:
        return rows_where(np.isnan(self.doubles())) if self.n_blank else NO_ROWS


WideColumn: TypeAlias = Answers | Numbers


def read_columns(rows: Rows, codes: Collection[str], answers: Collection[str]) -> list[WideColumn]:
    """Look through each of the layout's `columns`.

    Args:
        rows: The table.
        codes: Columns whose numbers are categories.
        answers: Items, such as `vote=?`, that are answers however much they look like blanks.
    """

    every_row = np.arange(rows.table.num_rows, dtype=np.int32)

    def read(name: str) -> WideColumn:
        cells = rows.table[name]
        sql_type = rows.types[name]
        if name not in codes and holds_numbers(cells, sql_type):
            return as_numbers(name, as_doubles(cells))
        return as_answers(name, cells, answers, every_row)

    names = rows.layout.columns
    for name in names:
        _refuse_nested(name, rows.types[name])
    is_large = rows.table.num_rows * len(names) >= _CELLS_FOR_THREADS
    columns = []
    filled = 0
    with ThreadPoolExecutor(rows.limits.threads if is_large else 1) as pool:
        for column in pool.map(read, names) if is_large else map(read, names):
            columns.append(column)
            filled += len(column.rows)
            rows.limits.require(_BYTES_PER_ANSWER * filled, READ_LESS)
    return columns


def _refuse_nested(name: str, sql_type: DuckDBPyType) -> None:
    if sql_type.id in ("list", "array"):
        call: Call = {"item": name}
        raise ShapeError(f"columns: {name} holds {sql_type}, which is a basket in each row", [call])
    if sql_type.id in ("struct", "map", "tuple"):
        raise InputError(
            f"columns: {name} holds {sql_type}; give each of its fields a column, or leave it out"
        )


def holds_numbers(cells: Column, sql_type: DuckDBPyType) -> bool:
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return True
    return sql_type.id in ("decimal", "hugeint", "uhugeint", "bignum")


def as_doubles(cells: Column) -> Column:
    """Integers, doubles and booleans as they are, and other numbers as doubles."""
    if pa.types.is_float32(cells.type):
        return evaluate("value::varchar::double", cells)  # through text, so that 0.1 stays 0.1
    return cells if pa.types.is_primitive(cells.type) else evaluate("value::double", cells)


def as_numbers(name: str, cells: Column) -> Numbers:
    values = arrow.to_numpy(cells)  # with 0 for NULL
    if values.dtype == np.bool_:
        rows = rows_where(values)
        return Numbers(
            name, len(values), cells, rows, len(values) - len(rows) - cells.null_count, cells.null_count, True
        )
    rows = rows_where(values > 0)
    n_zero = int(np.count_nonzero(values == 0)) - cells.null_count
    n_negative = int(np.count_nonzero(values < 0))
    n_blank = len(values) - len(rows) - n_zero - n_negative
    is_binary = n_negative == 0 and bool((values.take(rows) == 1).all())
    return Numbers(name, len(values), cells, rows, n_zero, n_blank, is_binary)


def parsed(column: Answers, reason: str) -> Numbers:
    """Numbers that came as text. `reason` says why the column must hold numbers, should it not."""
    if stray := [value for value in column.values if not is_number(value.strip())]:
        raise InputError(f"{reason}, but {column.name} holds {stray[0]!r}; make it a column of numbers")
    values = np.full(column.n_rows, np.nan)
    values[column.rows] = np.array([float(value) for value in column.values]).take(column.codes)
    return as_numbers(column.name, arrow.from_numpy(values))


def as_answers(
    name: str, cells: Column, answers: Collection[str] = (), every_row: np.ndarray | None = None
) -> Answers:
    """Each value as text, as DuckDB writes it, but a whole number without ".0".

    `answers` are those of `read_columns`. `every_row` is the row numbers, for all the full columns to share.
    """
    n_rows = len(cells)
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    elif pa.types.is_nested(cells.type):
        cells = evaluate("value::varchar", cells)
    if cells.null_count == n_rows:
        return Answers(name, n_rows, NO_ROWS, NO_ROWS, [])
    if cells.null_count:
        rows = rows_where(arrow.to_numpy(cells.is_valid()))
        cells = cells.drop_null()
    else:
        rows = np.arange(n_rows, dtype=np.int32) if every_row is None else every_row
    encoded = in_one_piece(compute.dictionary_encode(cells))
    if len(encoded.dictionary) > MAX_VALUES:
        raise LimitError(
            f"{name} has {len(encoded.dictionary):,} different values, past the limit of {MAX_VALUES:,}; "
            "leave it out of columns"
        )
    codes = arrow.to_numpy(encoded.indices, np.min_scalar_type(-len(encoded.dictionary)))
    texts = _texts(encoded.dictionary)
    blanks = {text for text in _blanks_among(texts) if f"{name}={text}" not in answers}
    values = [text for text in dict.fromkeys(texts) if text not in blanks]
    if len(values) < len(texts):
        code_of = {value: code for code, value in enumerate(values)}
        codes = np.array([code_of.get(text, -1) for text in texts], np.int32).take(codes)
        is_filled = codes >= 0
        rows = rows.compress(is_filled)
        codes = codes.compress(is_filled)
    return Answers(name, n_rows, rows, codes, values)


def _texts(values: pa.Array) -> list[str]:
    if is_string(values.type):
        return values.to_pylist()
    if pa.types.is_integer(values.type) or pa.types.is_boolean(values.type):
        return values.cast(pa.string()).to_pylist()
    if pa.types.is_floating(values.type):
        texts = evaluate("if(isnan(value), '', (value + 0)::varchar)", values).to_pylist()
        return [text.removesuffix(".0") for text in texts]
    return evaluate("value::varchar", values).to_pylist()


def _blanks_among(texts: list[str]) -> list[str]:
    blanks = words.BLANKS
    if not any(map(_is_a_name, texts)):
        blanks = blanks | words.PLACEHOLDERS
    return [text for text in texts if words.folded(text) in blanks]


def _is_a_name(text: str) -> bool:
    """Whether a text is neither a blank, a yes, a no nor a number."""
    word = words.folded(text)
    usual = (words.BLANKS, words.PLACEHOLDERS, words.TICKS, words.NOES)
    return not any(word in each for each in usual) and not is_number(word)
