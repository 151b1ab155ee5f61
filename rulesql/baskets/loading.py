"""Read a source in the shape that the caller names."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import advice
from rulesql.baskets.cells import holds_lists, warn_of_spellings
from rulesql.baskets.layout import Layout, names_in
from rulesql.baskets.long import read_long
from rulesql.baskets.lookup import item_mask
from rulesql.baskets.model import Baskets
from rulesql.baskets.negation import with_negations
from rulesql.baskets.rows import READ_LESS, Rows, read_rows
from rulesql.baskets.wide import read_wide
from rulesql.errors import InputError, LimitError, counted, note
from rulesql.options.checks import as_list
from rulesql.options.shape import EVERY_COLUMN, Shape
from rulesql.runtime.limits import within_memory
from rulesql.sources import File, Source, open_source
from rulesql.sources.frames import as_table_of_baskets, category_columns, plain_table

MAX_COLUMNS = 50_000


def load_baskets(
    source: Source,
    con: duckdb.DuckDBPyConnection | None,
    shape: Shape,
    known_items: Collection[str] | None = None,
    *,
    attributes: Sequence[str] = (),
    value: str | None = None,
    unbinned: bool = False,
) -> tuple[duckdb.DuckDBPyConnection, Baskets]:
    """Return the connection to work on, and the baskets of `source`.

    Args:
        source: As for `open_source`, or else an iterable or a series of baskets, or a sparse matrix.
        con: As for `open_source`.
        shape: How the columns make baskets.
        known_items: The items of rules found earlier, which say how to read the columns of a wide table.
        attributes: Columns with one value a basket, for `Baskets.attributes`. "*" makes no items of them.
        value: A numeric column of a long table, for `Baskets.values`.
        unbinned: Return the numeric columns of a wide table as `Baskets.numbers`, not as ranges.

    Raises:
        ShapeError: The call does not fit the data.
        LimitError: The rows would not fit in memory.

    Example:
        >>> _, baskets = load_baskets([["tea", "jam"], ["tea"]], None, Shape())
        >>> baskets.vocabulary.values.to_pylist(), baskets.starts.tolist(), baskets.items.tolist()
        (['jam', 'tea'], [0, 2, 3], [1, 0, 1])
    """
    with within_memory(READ_LESS):
        source, shape = _as_table(source, shape)
        rows = _read(source, con, shape, attributes, value)
        if rows.layout.item:
            baskets = read_long(rows, shape.split)
            _check_items(source, rows, shape, baskets, known_items)
        else:
            baskets = read_wide(rows, shape, known_items, category_columns(source), unbinned)
        _describe(baskets)
        if shape.negate is True:
            baskets = with_negations(baskets, np.ones(baskets.n_items, bool), rows.limits)
        elif shape.negate is not False and shape.negate is not None:
            negated = item_mask(rows.con, baskets.vocabulary, shape.negate, "negate")
            baskets = with_negations(baskets, negated, rows.limits)
    return rows.con, baskets


def _as_table(source: Source, shape: Shape) -> tuple[Source, Shape]:
    """A collection of baskets as a table, with the shape that it then has."""
    table = as_table_of_baskets(source, is_matrix=shape.quantities)
    if table is None:
        return source, shape
    if names_in(shape.item) or names_in(shape.basket) or names_in(shape.columns) not in ([], [EVERY_COLUMN]):
        raise InputError(
            f"a {type(source).__name__} of baskets has no columns to name; leave out basket, item and columns"
        )
    *keys, item = table.column_names
    if shape.split is None and not pa.types.is_nested(table[item].type):
        raise advice.unsplit_baskets(table)
    return table, replace(shape, basket=keys, item=item, columns=None, quantities=False)


def _read(
    source: Source,
    con: duckdb.DuckDBPyConnection | None,
    shape: Shape,
    attributes: Sequence[str],
    value: str | None,
) -> Rows:
    needed = None
    if shape.item is not None and shape.named_columns is not None:
        needed = [*shape.named_columns, *attributes, *as_list(value)]
    codes = _code_columns(shape)
    in_memory = None if shape.filter is not None else plain_table(source, needed, [*codes, *attributes])
    con, relation = open_source(source if in_memory is None else in_memory, con, codes=codes, columns=needed)

    if not as_list(shape.item) and not as_list(shape.columns):
        others = [
            name for name in relation.columns if name not in names_in(shape.basket) + names_in(shape.by)
        ]
        if len(others) != 1 or not (
            holds_lists(relation.types[relation.columns.index(others[0])]) or shape.split
        ):
            raise advice.no_shape_named(relation, shape)
        shape = replace(shape, item=others[0], columns=None)
    layout = Layout.of(relation.columns, shape, attributes, value)
    if len(layout.columns) > MAX_COLUMNS:
        raise LimitError(
            f"{len(layout.columns):,} columns are past the limit of {MAX_COLUMNS:,}; use a long table"
        )
    if value is not None and not (layout.item and layout.basket):
        raise InputError("value needs a row for each item, so name basket and item")
    if len(layout.item) == 1 and not layout.basket and shape.split is None:
        item_type = relation.types[relation.columns.index(layout.item[0])]
        if not holds_lists(item_type):
            # The advice draws on the columns that were left unread.
            whole = relation if needed is None else open_source(source, con)[1]
            raise advice.item_without_basket(whole, layout.item[0], item_type)
    return read_rows(con, relation, layout, shape.filter, in_memory)


def _code_columns(shape: Shape) -> list[str]:
    """The columns that name things, whose text a file's reader must keep as it is typed."""
    items = names_in(shape.item)
    items += [part for name in items if "," in name for part in name.split(",")]
    others = [names_in(names) for names in (shape.basket, shape.hierarchy, shape.by, shape.categorical)]
    return items + [name for names in others for name in names]


def _check_items(
    source: Source, rows: Rows, shape: Shape, baskets: Baskets, known_items: Collection[str] | None
) -> None:
    layout = rows.layout
    is_long = len(layout.item) == 1 and shape.split is None and not holds_lists(rows.types[layout.item[0]])
    if is_long:
        advice.check_single_items(layout, baskets, known_items)
    # The reader of a file has compared its values already, but not the pieces of a cell.
    may_be_a_file = isinstance(source, str | os.PathLike | File | duckdb.DuckDBPyRelation)
    warn_of_spellings(baskets.vocabulary, with_case=shape.split is not None or not (is_long or may_be_a_file))


def _describe(baskets: Baskets) -> None:
    read = f"Read {counted(len(baskets), 'basket')} of {counted(baskets.n_items, 'different item')}"
    if baskets.numbers:
        read += f" and {counted(len(baskets.numbers), 'numeric column')}"
    if baskets.segments:
        read += f" in {counted(len(baskets.sizes), 'segment')}"
    note(f"{read}.")
    if baskets.unknowns is not None and baskets.has_unknowns:
        note(f"Empty cells count as unknown, not as absent: {len(baskets.unknowns.baskets):,}.")
