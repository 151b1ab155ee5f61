"""Read a source in the shape that the caller names."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import advice
from rulesql.baskets.cells import has_an_item_a_row, holds_lists, warn_of_spellings
from rulesql.baskets.layout import Layout, names_in
from rulesql.baskets.long import blank_placeholder_ids, read_long
from rulesql.baskets.lookup import item_mask
from rulesql.baskets.model import Baskets
from rulesql.baskets.negation import with_negations
from rulesql.baskets.rows import READ_LESS, Rows, read_rows
from rulesql.baskets.wide import read_wide
from rulesql.errors import InputError, counted, note
from rulesql.options.checks import as_list
from rulesql.options.shape import EVERY_COLUMN, Shape
from rulesql.runtime.limits import Allowance, allowance, within_memory
from rulesql.sources import File, Source, open_source, warn_of_baskets_in_several_files
from rulesql.sources.files import matching_files
from rulesql.sources.frames import as_table_of_baskets, category_columns, is_frame, plain_table


def load_baskets(
    source: Source,
    con: duckdb.DuckDBPyConnection | None,
    shape: Shape,
    known_items: Collection[str] | None = None,
    *,
    attributes: Sequence[str] = (),
    value: str | None = None,
    unbinned: bool = False,
    limits: Allowance | None = None,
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
        limits: The allowance of `con`, if the caller has it already.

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
        rows = _read(source, con, shape, attributes, value, limits)
        if rows.layout.item:
            if _names_files(source):
                blank_placeholder_ids(rows)
            baskets = read_long(rows, shape.split)
            _check_items(source, rows, shape, baskets, known_items)
        else:
            baskets = read_wide(rows, shape, known_items, category_columns(source), unbinned)
        _describe(baskets)
        if isinstance(shape.negate, bool | np.bool_ | None):
            if shape.negate:
                baskets = with_negations(baskets, np.ones(baskets.n_items, bool), rows.limits)
        else:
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
    limits: Allowance | None,
) -> Rows:
    needed = _needed_columns(source, shape, [*attributes, *as_list(value)])
    codes = _code_columns(shape)
    in_memory = None if shape.filter is not None else plain_table(source, needed, [*codes, *attributes])
    # A relation is read on its own connection, since a copy for `con` would know no limit.
    reader = None if isinstance(source, duckdb.DuckDBPyRelation) else con
    opened = source if in_memory is None else in_memory
    reader, relation = open_source(opened, reader, codes=codes, columns=needed)
    con = con or reader
    types = dict(zip(relation.columns, relation.types, strict=True))
    if not as_list(shape.item) and not as_list(shape.columns):
        shape = replace(shape, item=_only_column_of_baskets(relation, shape), columns=None)
    layout = Layout.of(relation.columns, shape, attributes, value)

    if len(layout.item) == 1 and not (layout.basket or shape.split or holds_lists(types[layout.item[0]])):
        whole = open_source(source, con)[1] if is_frame(source) else relation
        raise advice.item_without_basket(whole, layout.item[0], types[layout.item[0]])
    if EVERY_COLUMN in codes and _is_regular_file(source):
        codes += layout.item + layout.columns
        if any(types[name].id in ("double", "boolean") for name in layout.item + layout.columns):
            relation = open_source(source, con, codes=codes)[1]  # only now are the codes known by name
    if layout.basket:
        warn_of_baskets_in_several_files(relation, layout.basket + layout.by)
    if shape.filter is not None and layout.item:
        in_memory = plain_table(source, layout.needed, layout.needed)
        if in_memory is not None and set(in_memory.column_names) != set(layout.needed):
            in_memory = None
    elif in_memory is not None:
        in_memory = in_memory.rename_columns(relation.columns)
    rows = read_rows(reader, limits or allowance(con), relation, layout, shape.filter, in_memory)
    return replace(rows, con=con)


def _needed_columns(source: Source, shape: Shape, others: list[str]) -> list[str] | None:
    """The only columns to open, or None for all. Advice on a wrong call draws on all."""
    if shape.item is None or shape.named_columns is None:
        return None
    if not (as_list(shape.basket) or shape.split or is_frame(source)):
        return None
    return shape.named_columns + others


def _only_column_of_baskets(relation: duckdb.DuckDBPyRelation, shape: Shape) -> str:
    """The `item` of a table that can be read in no other way."""
    taken = names_in(shape.basket) + names_in(shape.by)
    types = dict(zip(relation.columns, relation.types, strict=True))
    others = [name for name in relation.columns if name not in taken]
    if len(others) == 1 and (holds_lists(types[others[0]]) or shape.split):
        return others[0]
    raise advice.no_shape_named(relation, shape)


def _names_files(source: Source) -> bool:
    if isinstance(source, str):
        return bool(matching_files(source))
    return isinstance(source, File | os.PathLike)


def _is_regular_file(source: Source) -> bool:
    """Whether the source is a file that can be read twice, as a pipe cannot."""
    path = source.path if isinstance(source, File) else source
    return isinstance(path, str | os.PathLike) and os.path.isfile(path)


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
    is_long = has_an_item_a_row(rows, shape.split)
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
