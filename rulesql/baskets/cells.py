"""The items in a row's cells: one, a list, several in one text, or one in each of several slots."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from duckdb import sqltypes
from duckdb.sqltypes import DuckDBPyType
from pyarrow import compute

from rulesql.baskets.encoding import Column, chunks_of, evaluate, in_slices, is_string, rows_where, typed
from rulesql.baskets.numbering import number_rows
from rulesql.baskets.rows import READ_LESS, WORKING_BYTES, Rows
from rulesql.errors import InputError, warn
from rulesql.ruletable.items import item_type
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import fill
from rulesql.runtime.typed import Typed

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
# With more items than this they are ids, which may well differ only in case.
_MOST_NAMES = 20_000
_QUOTES = "['\u2018\u2019\u201c\u201d]"
# What stands between two commas of a printed list, if it is a quoted text without escapes, or a number.
_WHOLE_ITEM = r"""^ *\[?(?:'([^'\\]*)'|"([^"\\]*)"|(\d*))\]? *$"""
# A quoted text, a whole number or an ellipsis, as a pattern within a string of SQL.
_PRINTED_ITEM = r"""''(?:[^''\\]|\\.)*''|"(?:[^"\\]|\\.)*"|-?\d+|\.\.\."""
# What is left of a printed list that has lost its middle, or that could not be parsed.
_BROKEN_LIST = r"""^\s*\.\.\.($|\n)|^\[['"]"""

# Makes a list of items of each text.
_Splitter: TypeAlias = Callable[[pa.ChunkedArray], pa.ChunkedArray]


class Entries(NamedTuple):
    """Row `rows[i]` holds the item at `codes[items[i]]` in `vocabulary`, whose values are distinct.

    With one entry for each row, `rows` is None.
    """

    rows: np.ndarray | None
    items: np.ndarray
    codes: np.ndarray
    vocabulary: Typed


class _Cells(NamedTuple):
    """The items of one column, and the row of each."""

    rows: np.ndarray
    values: Column
    sql_type: DuckDBPyType


def holds_lists(sql_type: DuckDBPyType) -> bool:
    return sql_type.id in ("list", "array")


def has_an_item_a_row(rows: Rows, split: str | None) -> bool:
    """Whether this is a long table: it has no slots, no lists and no text to split."""
    names = rows.layout.item
    return len(names) == 1 and split is None and not holds_lists(rows.types[names[0]])


def read_entries(rows: Rows, split: str | None) -> Entries:
    """The items of all the `item` columns."""
    name = rows.layout.item[0]
    threads = rows.limits.threads
    if has_an_item_a_row(rows, split):
        return _numbered(None, rows.table[name], rows.types[name], threads)
    if split is None:
        entries = _entries(rows, None)
        return _tidied(entries, entries.vocabulary.values) if len(rows.layout.item) > 1 else entries
    separator = _SEPARATORS.get(split, split)
    entries = _entries(rows, lambda texts: _split(texts, separator, threads))
    pieces = entries.vocabulary.values
    if separator.strip() != "," or entries.vocabulary.sql_type != "VARCHAR" or not _opens_a_list(pieces):
        return _tidied(entries, pieces)
    # Most printed lists need only their distinct pieces unwrapped, which is much quicker than parsing each.
    if not compute.match_substring_regex(pieces, _WHOLE_ITEM).false_count:
        return _tidied(entries, compute.replace_substring_regex(pieces, _WHOLE_ITEM, r"\1\2\3"))
    entries = _entries(rows, _printed_lists)
    pieces = entries.vocabulary.values
    if broken := pieces.filter(compute.match_substring_regex(pieces, _BROKEN_LIST)):
        raise InputError(
            f"{name} holds a printed list that is cut short or badly quoted, at {broken[0].as_py()!r}; "
            "save the lists as Parquet"
        )
    return _tidied(entries, pieces)


def _entries(rows: Rows, splitter: _Splitter | None) -> Entries:
    every_row = np.arange(rows.table.num_rows, dtype=np.int32)
    parts = [_cells(rows, name, every_row, splitter) for name in rows.layout.item]
    cells = parts[0] if len(parts) == 1 else _joined(parts)
    return _numbered(cells.rows, cells.values, cells.sql_type, rows.limits.threads)


def _numbered(rows: np.ndarray | None, values: Column, sql_type: DuckDBPyType, threads: int) -> Entries:
    items, first_items = number_rows([values], threads)
    codes = np.arange(len(first_items), dtype=np.int32)
    return Entries(rows, items, codes, typed(values, first_items, sql_type))


def _tidied(entries: Entries, names: pa.Array) -> Entries:
    """Give the items `names`, without the spaces around them. An empty name is no item."""
    if entries.vocabulary.sql_type != "VARCHAR":
        return entries
    names = compute.utf8_trim_whitespace(names)
    is_filled = compute.binary_length(names).cast(pa.bool_())
    names = compute.if_else(is_filled, names, pa.nulls(len(names), names.type))
    codes, first_items = number_rows([names])
    return entries._replace(codes=codes, vocabulary=Typed(arrow.take(names, first_items), "VARCHAR"))


def _cells(rows: Rows, name: str, every_row: np.ndarray, splitter: _Splitter | None) -> _Cells:
    column = rows.table[name]
    sql_type = rows.types[name]
    if holds_lists(sql_type):
        return _flattened(rows, column, every_row, item_type(sql_type))
    if splitter is not None:
        if pa.types.is_nested(column.type):
            raise InputError(f"split divides text, but {name} holds {sql_type}")
        rows.limits.require(3 * column.nbytes, READ_LESS)
        return _flattened(rows, splitter(_as_text(column)), every_row, sqltypes.VARCHAR)
    if pa.types.is_floating(column.type):  # pandas pads a slot of numbers with NaN
        column = evaluate("if(isnan(value), null, value)", column)
    if column.null_count:
        return _Cells(rows_where(arrow.to_numpy(column.is_valid())), column.drop_null(), sql_type)
    return _Cells(every_row, column, sql_type)


def _flattened(rows: Rows, lists: pa.ChunkedArray, every_row: np.ndarray, sql_type: DuckDBPyType) -> _Cells:
    elements = pa.chunked_array([chunk.flatten() for chunk in lists.chunks], lists.type.value_type)
    rows.limits.require(WORKING_BYTES * len(elements), READ_LESS)
    lengths = arrow.to_numpy(compute.list_value_length(lists))
    return _Cells(np.repeat(every_row, lengths), elements, sql_type)


def _split(texts: pa.ChunkedArray, separator: str, threads: int) -> pa.ChunkedArray:
    parts = in_slices(lambda part: compute.split_pattern(part, separator), texts, threads)
    return pa.chunked_array([chunk for part in parts for chunk in chunks_of(part)], pa.list_(texts.type))


def _printed_lists(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    return evaluate(fill("printed_list"), evaluate(fill("printed_array", item=_PRINTED_ITEM), texts))


def _opens_a_list(pieces: pa.Array) -> bool:
    return compute.match_substring_regex(pieces, r"^([\[({]|frozenset\(|<\w+Array>)").true_count > 0


def _as_text(column: Column) -> Column:
    """Text as it is, and a whole number without ".0", which pandas adds to one beside a gap."""
    if is_string(column.type):
        return column
    if pa.types.is_floating(column.type):
        return evaluate(r"regexp_replace(nullif(value::varchar, 'nan'), '\.0$', '')", column)
    return evaluate("value::varchar", column)


def _joined(slots: list[_Cells]) -> _Cells:
    """Slots end to end, in one type. An empty slot has no say in it."""
    slots = [slot for slot in slots if len(slot.values)] or slots[:1]
    columns = [slot.values for slot in slots]
    sql_type = slots[0].sql_type
    if all(map(_holds_whole_numbers, columns)) and any(slot.sql_type != sql_type for slot in slots):
        columns = [column.cast(pa.int64()) for column in columns]
        sql_type = sqltypes.BIGINT
    elif any(slot.sql_type != sql_type or slot.values.type != columns[0].type for slot in slots):
        columns = [_as_text(column).cast(pa.large_string()) for column in columns]
        sql_type = sqltypes.VARCHAR
    values = pa.chunked_array([chunk for column in columns for chunk in chunks_of(column)], columns[0].type)
    return _Cells(np.concatenate([slot.rows for slot in slots]), values, sql_type)


def _holds_whole_numbers(column: Column) -> bool:
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return False
    try:
        column.cast(pa.int64())
    except pa.ArrowInvalid:
        return False
    return True


def warn_of_spellings(vocabulary: Typed, *, with_case: bool) -> None:
    """Point out two items that differ only in the spaces around them, or `with_case` in case or quotes."""
    if vocabulary.sql_type != "VARCHAR":
        return
    items = vocabulary.values
    plain = compute.utf8_trim_whitespace(items)
    if with_case and len(items) <= _MOST_NAMES:
        plain = compute.replace_substring(compute.utf8_lower(plain), "\u00a0", " ")
        plain = compute.replace_substring_regex(plain, _QUOTES, "")
    if plain.equals(items) or len(plain.unique()) == len(items):
        return
    spellings: dict[str, str] = {}
    for item, key in zip(items.to_pylist(), plain.to_pylist(), strict=True):
        first = spellings.setdefault(key, item)
        if first != item:
            warn(f"the items {first!r} and {item!r} stay apart; if they are one, correct it")
            return
