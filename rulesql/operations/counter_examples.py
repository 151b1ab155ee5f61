"""`rulesql.counter_examples`."""

from typing import Any

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.errors import InputError
from rulesql.operations.given import GivenRules
from rulesql.operations.matching import basket_table, item_lists, match, shared_segments, with_own_segments
from rulesql.options.shape import Shape
from rulesql.sources import Source


def counter_examples(
    rule: Any, source: Source, *, con: duckdb.DuckDBPyConnection | None = None, **shape: Any
) -> duckdb.DuckDBPyRelation:
    """Find the `n_a - n_ab` baskets that hold a rule's antecedent and not its whole consequent.

        rulesql.counter_examples(("bread", "butter"), "sales", basket="order_id", item="product")

    Args:
        rule: An `(antecedent, consequent)` pair, or one row of a rule table. A row with `by` columns
            is looked for in its own segment.
        source: As for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.
        **shape: `basket`, `item`, `columns`, `missing`, `hierarchy` and `by`, as for `mine`.

    Returns:
        A relation with the `by` columns, `basket`, and `items`: all that the basket holds.
    """
    given = GivenRules(rule, con, source, columns=())
    if len(given) != 1:
        raise InputError(
            f"counter_examples takes one rule, not {len(given):,}; pass a tuple, or a table with one row"
        )
    whole, baskets = match(given, source, with_own_segments(given, Shape(**shape)))
    own_segment, segments = shared_segments(given, baskets)
    against = _hold(baskets, given.coded.antecedents) & ~_hold(baskets, given.coded.consequents)
    if unknowns := baskets.unknowns:
        against[unknowns.baskets[np.isin(unknowns.columns, unknowns.column_of_item)]] = False
    rows = np.flatnonzero(against & (segments == own_segment))
    items = item_lists(whole.starts, whole.items, whole.vocabulary, rows)
    return basket_table(given.con, whole, rows, {"items": items}).select(
        "* replace (list_sort(items) as items)"
    )


def _hold(baskets: Baskets, codes: np.ndarray) -> np.ndarray:
    """Whether each basket holds all of `codes`."""
    owners = baskets.spread(np.arange(len(baskets)))[np.isin(baskets.items, codes)]
    return np.bincount(owners, minlength=len(baskets)) == len(codes)
