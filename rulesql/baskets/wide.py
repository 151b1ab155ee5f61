"""Baskets from a table with a row for each basket and a column for each question."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple, cast

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.bins import quantile_labels, within
from rulesql.baskets.encoding import group, in_order, number_rows
from rulesql.baskets.model import Baskets, Unknowns
from rulesql.baskets.rows import Rows
from rulesql.errors import InputError, LimitError
from rulesql.options.shape import Shape
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed

MAX_COLUMNS = 50_000
MAX_VALUES = 1_000_000
_WHOLE = {sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")}
_NO_ROWS = np.empty(0, np.int32)


class _Answers(NamedTuple):
    """What one column says: `rows[i]` holds the item `labels[codes[i]]`."""

    labels: list[str]
    rows: np.ndarray
    codes: np.ndarray
    unknown: np.ndarray


def read_wide(
    con: duckdb.DuckDBPyConnection,
    relation: duckdb.DuckDBPyRelation,
    columns: list[str],
    basket: list[str],
    by: list[str],
    shape: Shape,
    known_items: Collection[str] | None,
    attributes: list[str],
    unbinned: bool,
) -> Baskets:
    """Read `columns` as items. With `known_items`, numbers fall in those ranges instead of new ones."""
    if len(columns) > MAX_COLUMNS:
        raise LimitError(f"{len(columns):,} columns are past the limit of {MAX_COLUMNS:,}; use a long table")
    types = dict(zip(relation.columns, relation.types, strict=True))
    expressions = {name: _expression(name, types[name]) for name in columns}
    rows = Rows(con, relation, {name: identifier(name) for name in basket + attributes} | expressions, by)
    answers = [_answers(con, name, rows.table[name], cast(int, shape.bins), known_items) for name in columns]
    numbers = {}
    for position, name in enumerate(columns):
        if unbinned and pa.types.is_primitive(rows.table[name].type) and answers[position].labels != [name]:
            numbers[name] = arrow.to_numpy(rows.table[name], np.float64, np.nan)
            answers[position] = _Answers([], _NO_ROWS, _NO_ROWS, answers[position].unknown)

    labels = [label for answer in answers for label in answer.labels]
    if len(set(labels)) < len(labels):
        raise InputError(
            f"two columns both give the item {Counter(labels).most_common(1)[0][0]!r}; rename one"
        )
    vocabulary, codes = in_order(con, Typed(arrow.from_texts(labels), "VARCHAR"))
    sizes = [len(answer.labels) for answer in answers]
    offsets = np.cumsum([0, *sizes])
    entries = np.concatenate([answer.rows for answer in answers])
    items = np.concatenate(
        [np.int32(start) + answer.codes for start, answer in zip(offsets, answers, strict=False)]
    )
    n = rows.table.num_rows
    baskets = Baskets(*group(entries, items, n, codes), vocabulary, *rows.segments(con, np.arange(n)))
    if basket and len(number_rows(con, [rows.table[name] for name in (*by, *basket)]).first_rows) < n:
        raise InputError(f"with columns each row is a basket, but rows share a value of {', '.join(basket)}")
    baskets.keys = rows.values(basket, np.arange(n))
    baskets.attributes = rows.values(attributes, np.arange(n))
    baskets.numbers = numbers

    column_of_item = np.empty(len(labels), np.int32)
    column_of_item[codes] = np.repeat(np.arange(len(columns)), sizes)
    unknown = [answer.unknown if shape.missing != "absent" else _NO_ROWS for answer in answers]
    owners = np.repeat(np.arange(len(columns)), [len(each) for each in unknown])
    baskets.unknowns = Unknowns(column_of_item, np.concatenate(unknown), owners, columns)
    if len(owners):
        baskets.notes.append(f"Empty cells count as unknown, not as absent: {len(owners):,}.")
    return baskets


def _expression(name: str, sql_type: Any) -> str:
    column = identifier(name)
    if sql_type.id in ("list", "array", "struct", "map"):
        raise InputError(f"columns: {name} holds {sql_type}; mine a column of lists with item alone")
    if sql_type.id in ("boolean", "double", *_WHOLE):
        return column
    if sql_type.id == "float":  # through text, so that 0.1 stays 0.1
        return f"{column}::varchar::double"
    return f"{column}::double" if sql_type.id in ("decimal", "hugeint", "uhugeint") else f"{column}::varchar"


def _answers(
    con: duckdb.DuckDBPyConnection,
    name: str,
    column: pa.ChunkedArray,
    bins: int,
    known: Collection[str] | None,
) -> _Answers:
    if not pa.types.is_primitive(column.type):
        return _categories(con, name, column)
    if pa.types.is_boolean(column.type) and not column.null_count:
        return _flag(name, _rows(arrow.to_numpy(column)), _NO_ROWS)
    values = arrow.to_numpy(column, np.float64, np.nan)
    unknown, ones, zeros = np.isnan(values), values == 1, values == 0
    prefix = f"{name}="
    ranges = [item.removeprefix(prefix) for item in known or () if item.startswith(prefix)]
    if not ranges and (unknown | ones | zeros).all():
        # A pivot leaves NULL, not 0, where an item is absent.
        return _flag(name, _rows(ones), _rows(unknown) if zeros.any() or not ones.any() else _NO_ROWS)
    if known is None:
        ranges = quantile_labels(values[~unknown], bins)
    members = {prefix + label: _rows(mask) for label in ranges if (mask := within(values, label)) is not None}
    codes = np.repeat(np.arange(len(members)), [len(each) for each in members.values()])
    return _Answers(list(members), np.concatenate([_NO_ROWS, *members.values()]), codes, _rows(unknown))


def _flag(name: str, rows: np.ndarray, unknown: np.ndarray) -> _Answers:
    return _Answers([name], rows, np.zeros(len(rows), np.int8), unknown)


def _categories(con: duckdb.DuckDBPyConnection, name: str, column: pa.ChunkedArray) -> _Answers:
    known = column.drop_null()
    codes, first_rows = number_rows(con, [known])
    if len(first_rows) > MAX_VALUES:
        raise LimitError(
            f"{name} has {len(first_rows):,} different values, past the limit of {MAX_VALUES:,}; "
            "leave it out of columns"
        )
    unknown = arrow.to_numpy(column.is_null())
    labels = [f"{name}={value}" for value in arrow.take(known, first_rows).to_pylist()]
    return _Answers(labels, _rows(~unknown), codes, _rows(unknown))


def _rows(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(mask).astype(np.int32)
