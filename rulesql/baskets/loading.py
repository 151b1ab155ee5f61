"""Read a source in the shape that the caller names."""

from collections.abc import Collection, Sequence

import duckdb
import numpy as np

from rulesql.baskets.long import read_long
from rulesql.baskets.lookup import item_mask
from rulesql.baskets.model import Baskets
from rulesql.baskets.negation import with_negations
from rulesql.baskets.rows import Rows
from rulesql.baskets.wide import read_wide
from rulesql.errors import InputError
from rulesql.options.checks import as_list
from rulesql.options.shape import Shape
from rulesql.ruletable.columns import check_segment_names
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source, find_column, is_index_column, open_source
from rulesql.sources.columns import listed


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
        source: As for `open_source`.
        con: As for `open_source`.
        shape: How the columns make baskets.
        known_items: Items found earlier in a wide table, whose numeric ranges this one must share.
        attributes: Columns with one value a basket, for `Baskets.attributes`. They give no items.
        value: A numeric column of a long table, for `Baskets.values`.
        unbinned: Return the numeric columns of a wide table as `Baskets.numbers`, not as ranges.
    """
    named = [
        name for names in (shape.basket, shape.item, shape.hierarchy, shape.by) for name in as_list(names)
    ]
    needed = [*named, *attributes, *as_list(value)] if shape.item else None
    con, relation = open_source(source, con, codes=named, columns=needed)
    held = {name: find_column(relation, name, name) for name in attributes}
    extra = list(held.values())
    if value is not None:
        value = find_column(relation, value, "value")
        if not (shape.item and shape.basket):
            raise InputError("value needs a row for each item, so name basket and item")

    def columns_of(option: str) -> list[str]:
        return list(
            dict.fromkeys(find_column(relation, name, option) for name in as_list(getattr(shape, option)))
        )

    by = columns_of("by")
    check_segment_names(by)
    basket = columns_of("basket")
    if shape.item is not None:
        levels = list(dict.fromkeys(columns_of("item") + columns_of("hierarchy")))
        if levels[0] in basket:
            raise InputError(f"basket and item both name {levels[0]}, which leaves one item in each basket")
        rows = Rows(
            con, relation, {name: identifier(name) for name in basket + levels + extra + as_list(value)}, by
        )
        baskets = read_long(con, rows, basket, levels, extra, value)
    elif as_list(shape.columns):
        everything = as_list(shape.columns) == ["*"]
        index = [name for name in relation.columns if everything and is_index_column(name, relation.columns)]
        chosen = relation.columns if everything else columns_of("columns")
        if not (columns := [name for name in chosen if name not in (*index, *by, *basket, *extra)]):
            raise InputError("columns: none is left once the index, basket and by columns are set aside")
        baskets = read_wide(con, relation, columns, basket, by, shape, known_items, extra, unbinned)
        baskets.notes += [f"Left out the unnamed index column ({name})." for name in index]
    else:
        raise InputError(
            "name the shape of the source: basket and item (a row for each item), item alone (a column of "
            f"lists), or columns (a row for each basket); the columns are {listed(relation.columns)}"
        )

    baskets.attributes = {given: baskets.attributes[name] for given, name in held.items()}
    if shape.negate is True:
        baskets = with_negations(baskets, np.ones(baskets.n_items, bool))
    elif shape.negate is not False and shape.negate is not None:
        baskets = with_negations(baskets, item_mask(con, baskets.vocabulary, shape.negate, "negate"))
    return con, baskets
