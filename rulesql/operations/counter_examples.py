"""`rulesql.counter_examples`."""

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.errors import InputError, note
from rulesql.mining.plan import baskets_holding
from rulesql.operations.basket_rows import basket_relation, item_lists
from rulesql.operations.encoded import encode
from rulesql.operations.matching import match, warn_of_lacking
from rulesql.operations.segments import shared_segments, split_like, warn_of_unmatched
from rulesql.options.checks import Items, Names
from rulesql.options.operations import COUNTER_EXAMPLES
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime.connections import connection_for
from rulesql.runtime.limits import within_memory
from rulesql.sources import Source


@COUNTER_EXAMPLES.document
def counter_examples(
    rule: Rules,
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    basket: Names = None,
    item: Names = None,
    split: str | None = None,
    columns: Names = None,
    present: Items = None,
    quantities: bool = False,
    categorical: Names = None,
    bins: Bins = 4,
    missing: Missing = None,
    filter: str | None = None,
    by: Names = None,
    hierarchy: Names = None,
    negate: Items = False,
) -> duckdb.DuckDBPyRelation:
    """Find the `n_a - n_ab` baskets that hold a rule's antecedent and not its whole consequent.

    >>> counter_examples(("gin", "tonic"), "examples/shop.csv", basket="order_id", item="product").columns
    ['basket', 'items']

    Args:
        rule: An `(antecedent, consequent)` pair, or one row of a rule table. A row with `by` columns
            is looked for in its own segment.
        source: As for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A relation with the `by` columns, `basket`, and `items`: all that the basket holds.
    """
    shape = Shape(
        basket=basket,
        item=item,
        split=split,
        columns=columns,
        present=present,
        quantities=quantities,
        categorical=categorical,
        bins=bins,
        missing=missing,
        filter=filter,
        by=by,
        hierarchy=hierarchy,
        negate=negate,
    )
    with within_memory("read fewer baskets"):
        table = RuleTable(rule, connection_for(con, source, rule))
        if len(table) != 1:
            raise InputError(
                f"counter_examples takes one rule, not {len(table):,}; pass a tuple, or a table with one row"
            )
        table.require_unordered("counter_examples")
        vocabulary, coded = encode(table)
        source, shape, segment_columns = split_like(table, source, shape)
        matched = match(table.con, vocabulary, source, shape)
        warn_of_lacking(matched)
        baskets = matched.coded
        shared = shared_segments(table, segment_columns, baskets)
        warn_of_unmatched(table, segment_columns, baskets, shared)

        applies = _hold(baskets, coded.antecedents) & (shared.of_baskets == shared.of_rules[0])
        if unknowns := baskets.unknowns:
            applies[unknowns.baskets[np.isin(unknowns.columns, unknowns.column_of_item)]] = False
        rows = np.flatnonzero(applies & ~_hold(baskets, coded.consequents))
        note(f"Of the {applies.sum():,} baskets that hold the antecedent, {len(rows):,} lack the consequent.")

        whole = matched.whole
        items = item_lists(whole.starts, _sorted_within(whole, rows), whole.vocabulary, rows)
        return basket_relation(table.con, whole, rows, {"items": items})


def _hold(baskets: Baskets, codes: np.ndarray) -> np.ndarray:
    """Whether each basket holds all of `codes`."""
    return baskets_holding(baskets, np.isin(baskets.items, codes), len(codes))


def _sorted_within(baskets: Baskets, rows: np.ndarray) -> np.ndarray:
    """The entries of all baskets, in which those of `rows` are in the order of their items."""
    chosen = np.zeros(len(baskets), bool)
    chosen[rows] = True
    places = np.flatnonzero(baskets.spread(chosen))
    owners = np.repeat(rows, np.diff(baskets.starts)[rows])
    entries = baskets.items.copy()
    entries[places] = entries[places][np.lexsort([entries[places], owners])]
    return entries
