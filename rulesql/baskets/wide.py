"""Baskets from a table with a row for each basket and a column for each item or question."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulesql.baskets import advice, words
from rulesql.baskets.bins import cut_labels, is_number, quantile_labels, within
from rulesql.baskets.columns import (
    BYTES_PER_CELL,
    NO_ROWS,
    READ_LESS,
    Answers,
    Numbers,
    WideColumn,
    holds_numbers,
    parsed,
    read_columns,
)
from rulesql.baskets.encoding import group, in_order, is_string, rows_where
from rulesql.baskets.flags import Flag, find_flags, unknown_when_applied, unknown_when_mined
from rulesql.baskets.known import Known, check_strays, numbers_in_ranges, ranges_of
from rulesql.baskets.layout import find_columns, names_in
from rulesql.baskets.model import Baskets, Unknowns
from rulesql.baskets.numbering import number_rows
from rulesql.baskets.rows import Rows
from rulesql.baskets.totals import without_totals
from rulesql.errors import InputError, note
from rulesql.options.checks import as_list
from rulesql.options.shape import DEFAULT_BINS, EVERY_COLUMN, Shape
from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed
from rulesql.sources.columns import find_name

_LEAST_ROW_NUMBERS = 5
_LEAST_DISTINCT_IDS = 0.95


class _Items(NamedTuple):
    """What one column gives: row `rows[i]` holds the item `labels[codes[i]]`."""

    labels: list[str]
    rows: np.ndarray
    codes: np.ndarray


_NO_ITEMS = _Items([], NO_ROWS, NO_ROWS)


def read_wide(
    rows: Rows, shape: Shape, known_items: Collection[str] | None, declared: Collection[str], unbinned: bool
) -> Baskets:
    """Read the layout's `columns` as items.

    Args:
        rows: The table.
        shape: How to read its columns.
        known_items: As for `load_baskets`.
        declared: The columns that a data frame declares as categories.
        unbinned: As for `load_baskets`.
    """
    _check_one_row_each(rows)
    names = rows.layout.columns
    known = Known.of(known_items or (), names)
    categorical = _categorical(names, shape)
    bins = _bins_by_column(names, shape)
    # The columns whose reading is settled, by the caller or by the rules.
    settled = {*categorical, *bins, *known.answers}
    rows = _without_ids(rows, shape, settled | known.flags)
    if shape.quantities:
        rows = without_totals(rows)
    names = rows.layout.columns

    codes = categorical | {name for name in declared if _has_codes(rows, name, shape) and name not in bins}
    columns = read_columns(rows, codes, set(known_items or ()))
    columns = [numbers_in_ranges(column, known.answers.get(column.name, [])) for column in columns]
    if shape.quantities:
        columns = [column if column.name in settled else _as_quantities(column) for column in columns]
    lacked = {each.name for each in columns if known.may_lack(each)} - categorical - set(bins)
    unsettled = [column for column in columns if column.name not in settled - lacked]
    flags = find_flags(unsettled, shape, None if known_items is None else known.flags)
    others = [column for column in unsettled if column.name not in flags]
    if known_items is None:
        advice.check_wide(rows, shape, others, flags)
        if not unbinned:  # or else a cut above 0 is found, if that is what matters
            advice.check_quantities(rows, shape, others, has_flags=bool(flags))
    else:
        check_strays(known, names, is_pivot=not settled and all(column.is_empty for column in others))
        advice.check_known_flags(rows, [column for column in columns if column.name not in flags], known)

    unknown = _unknown_when_blank(rows, shape, columns, flags, None if known_items is None else known)
    numbers = {}
    items = []
    for column in columns:
        if column.name in flags and column.name in lacked:
            items.append(_flag_and_zero(flags[column.name], blank_is_unknown=column.name in unknown))
        elif column.name in flags:
            items.append(_flag_item(flags[column.name]))
        elif isinstance(column, Answers):
            items.append(_answer_items(column, is_binned=column.name in bins))
        elif column.is_empty:
            items.append(_NO_ITEMS)
        elif known_items is not None:
            items.append(_range_items(column, ranges_of(column, known.answers.get(column.name, []))))
        elif unbinned and column.name not in bins:
            numbers[column.name] = column.doubles()
            items.append(_NO_ITEMS)
        else:
            items.append(_range_items(column, _new_ranges(column, bins.get(column.name, _usual_bins(shape)))))
    return replace(_assembled(rows, columns, items, unknown), numbers=numbers)


def _unknown_when_blank(
    rows: Rows, shape: Shape, columns: list[WideColumn], flags: dict[str, Flag], known: Known | None
) -> set[str]:
    """The columns in which a blank means unknown. In the others it means absent."""
    if shape.missing == "absent":
        return set()
    # An empty column can be only in rules that were found elsewhere.
    others = {
        each.name for each in columns if each.name not in flags and (known is not None or not each.is_empty)
    }
    if shape.missing == "unknown":
        return others | set(flags)
    if known is None:
        return others | unknown_when_mined(flags)
    return others | unknown_when_applied(flags, known.flags, advice.call_of(rows.layout, shape))


def _check_one_row_each(rows: Rows) -> None:
    layout = rows.layout
    if not layout.basket:
        return
    first_rows = number_rows([rows.table[name] for name in layout.by + layout.basket]).first_rows
    if len(first_rows) < rows.table.num_rows:
        raise advice.shared_basket_ids(rows)


def _categorical(names: list[str], shape: Shape) -> set[str]:
    if names_in(shape.categorical) == [EVERY_COLUMN]:
        return set(names) - set(_bins_by_column(names, shape))
    return set(find_columns(names, shape.categorical, "categorical"))


def _bins_by_column(names: list[str], shape: Shape) -> dict[str, int | Sequence[float]]:
    if not isinstance(shape.bins, Mapping):
        return {}
    named = {name: bins for name, bins in shape.bins.items() if name != EVERY_COLUMN}
    return {find_name(names, str(name), "bins"): bins for name, bins in named.items()}


def _usual_bins(shape: Shape) -> int | Sequence[float]:
    return shape.bins.get(EVERY_COLUMN, DEFAULT_BINS) if isinstance(shape.bins, Mapping) else shape.bins


def _has_codes(rows: Rows, name: str, shape: Shape) -> bool:
    """Whether a column that is declared as categories is to be read so. True and false stay a flag."""
    return name in rows.types and rows.types[name].id != "boolean" and not shape.quantities


def _without_ids(rows: Rows, shape: Shape, kept: Collection[str]) -> Rows:
    """Under "*", leave out the columns that only name or number the rows."""
    layout = rows.layout
    if not layout.takes_every_column:
        return rows
    columns = []
    for name in layout.columns:
        is_first_quantity = shape.quantities and not layout.basket and name == layout.columns[0]
        if name not in kept and (words.names_an_id(name) or is_first_quantity) and _is_an_id(rows, name):
            note(f"Left out {name}, which names the rows.")
        else:
            columns.append(name)
    if not columns:
        raise InputError("columns: none is left once the ids are set aside")
    return replace(rows, layout=replace(layout, columns=columns))


def _is_an_id(rows: Rows, name: str) -> bool:
    """Whether values hardly repeat. Where the name is no help, they must also be text or rising numbers."""
    column = rows.table[name]
    if rows.types[name].id == "boolean" or len(column) < 3:
        return False
    # A HUGEINT, which DuckDB's pivot makes of sums, comes as an Arrow string.
    is_text = is_string(column.type) and not holds_numbers(column, rows.types[name])
    if words.names_an_id(name) or (is_text and len(column) >= _LEAST_ROW_NUMBERS):
        return len(number_rows([column]).first_rows) >= _LEAST_DISTINCT_IDS * len(column)
    return len(column) >= _LEAST_ROW_NUMBERS and advice.is_rising(column)


def _as_quantities(column: WideColumn) -> WideColumn:
    """A column of text as numbers, if most of its values are. One slip must not turn them into categories."""
    if isinstance(column, Answers) and 2 * sum(is_number(value.strip()) for value in column.values) > len(
        column.values
    ):
        return parsed(column, "quantities are numbers")
    return column


def _flag_item(flag: Flag) -> _Items:
    return _Items([flag.column.name], flag.rows, np.zeros(len(flag.rows), np.int8))


def _flag_and_zero(flag: Flag, blank_is_unknown: bool) -> _Items:
    """A flag, and the item `name=0` in the rows that are known to lack it."""
    column = flag.column
    is_zero = np.ones(column.n_rows, bool)
    is_zero[flag.rows] = False
    if blank_is_unknown:
        is_zero[column.blank_rows()] = False
    zeros = rows_where(is_zero)
    codes = np.repeat(np.array([0, 1], np.int8), [len(flag.rows), len(zeros)])
    return _Items([column.name, f"{column.name}=0"], np.concatenate([flag.rows, zeros]), codes)


def _answer_items(column: Answers, is_binned: bool) -> _Items:
    if is_binned and column.values:
        raise InputError(
            f"bins: {column.name} is read as categories, such as {column.values[0]!r}, not numbers"
        )
    return _Items([f"{column.name}={value}" for value in column.values], column.rows, column.codes)


def _new_ranges(column: Numbers, bins: int | Sequence[float]) -> dict[str, str]:
    if isinstance(bins, int | np.integer):
        values = column.doubles()
        labels = quantile_labels(values[~np.isnan(values)] if column.n_blank else values, int(bins))
    else:
        labels = cut_labels(as_list(bins))
    return dict(zip(labels, labels, strict=True))


def _range_items(column: Numbers, ranges: dict[str, str]) -> _Items:
    values = column.doubles()
    members = [rows_where(within(values, each)) for each in ranges.values()]
    codes = np.repeat(np.arange(len(members), dtype=np.int32), [len(each) for each in members])
    return _Items([f"{column.name}={label}" for label in ranges], np.concatenate([NO_ROWS, *members]), codes)


def _assembled(rows: Rows, columns: list[WideColumn], items: list[_Items], unknown: set[str]) -> Baskets:
    """The baskets of the columns' items. A blank is unknown in the columns `unknown`, and else absent."""
    n_unknown = sum(column.n_blank for column in columns if column.name in unknown)
    n_entries = sum(len(each.rows) for each in items)
    rows.limits.require(BYTES_PER_CELL * (n_entries + n_unknown), READ_LESS)
    labels = [label for each in items for label in each.labels]
    if len(set(labels)) < len(labels):
        [(label, _)] = Counter(labels).most_common(1)
        raise InputError(f"two columns both give the item {label!r}; rename one")
    texts = arrow.from_texts(labels)
    vocabulary, codes = in_order(Typed(texts.cast("string"), "VARCHAR"))

    sizes = [len(each.labels) for each in items]
    offsets = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    entry_rows = np.concatenate([each.rows for each in items], out=arrow.pooled_empty(n_entries))
    entry_items = np.concatenate([each.codes for each in items], out=arrow.pooled_empty(n_entries))
    column_ends = np.cumsum([len(each.rows) for each in items])
    for offset, column_items in zip(offsets, np.split(entry_items, column_ends[:-1]), strict=True):
        column_items += offset
    every_row = np.arange(rows.table.num_rows)
    starts, grouped = group(entry_rows, entry_items, len(every_row), codes)

    positions = np.arange(len(columns), dtype=np.int32)
    column_of_item = np.empty(len(labels), np.int32)
    column_of_item[codes] = np.repeat(positions, sizes)
    blanks = [column.blank_rows() if column.name in unknown else NO_ROWS for column in columns]
    unknowns = Unknowns(
        column_of_item,
        baskets=np.concatenate(blanks),
        columns=np.repeat(positions, [len(each) for each in blanks]),
        names=[column.name for column in columns],
    )
    segment, segments = rows.segments(every_row)
    return Baskets(
        starts,
        grouped,
        vocabulary,
        segment,
        segments,
        keys=rows.keys(every_row),
        unknowns=unknowns,
        attributes=rows.attributes(every_row),
    )
