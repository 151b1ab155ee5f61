"""`rulesql.mine`."""

from typing import Literal

import duckdb

from rulesql.baskets import load_baskets
from rulesql.baskets.trips import trip_columns, trip_shape, with_windows
from rulesql.functions.connection import working_connection
from rulesql.mining.bought_next import over_windows, refuse_alpha
from rulesql.mining.budget import FEWER_RULES, Budget
from rulesql.mining.collector import shown_measures
from rulesql.mining.miner import Miner
from rulesql.mining.plan import Roles
from rulesql.options.checks import Items, Names
from rulesql.options.mining import (
    MAX_RULES,
    MINE,
    Consequents,
    Constraints,
    Limit,
    Selection,
    Significance,
    Thresholds,
)
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.options.window import BoughtNext, Within
from rulesql.ruletable.columns import with_span
from rulesql.ruletable.display import displayable
from rulesql.runtime.limits import within_memory
from rulesql.sources import Source


@MINE.document
def mine(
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
    customer: str | None = None,
    time: str | None = None,
    within: Within = None,
    repeats: bool = False,
    time_format: str | None = None,
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    max_len: int = 3,
    max_consequent: int = 1,
    consequent_in: Items = None,
    antecedent_in: Items = None,
    antecedent_has: Items = None,
    exclude: Items = None,
    measures: Names = None,
    where: str | None = None,
    order_by: str | None = None,
    top: int | None = None,
    alpha: float | None = None,
    correction: str = "holm",
    test: Literal["fisher", "ipee"] = "fisher",
    max_rules: int = MAX_RULES,
) -> duckdb.DuckDBPyRelation:
    """Find the association rules of a source, with their four counts and their scores.

    Name the shape of the source with `basket` and `item`, with `item` alone, or with `columns`.

    >>> rules = mine("examples/shop.csv", basket="order_id", item="product", order_by="ip3e", top=1)
    >>> rules.select("antecedent, consequent, n_a, n_ab").fetchall()
    [(['gin', 'sugar'], ['tonic'], 20, 20)]

    Args:
        source: A table or view name, a relation, a pandas, Polars or Arrow table, or a file path or glob.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A relation with the `by` columns, `antecedent`, `consequent`, `n`, `n_a`, `n_b`, `n_ab`, and the
        measures. Its rows are held in memory.

    Raises:
        InputError: An option or a column cannot be used.
        LimitError: There are too many rules, or the search would not fit in memory.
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
    bought_next = BoughtNext(
        customer=customer, time=time, within=within, repeats=repeats, time_format=time_format
    )
    thresholds = Thresholds(min_count=min_count, min_support=min_support, min_confidence=min_confidence)
    constraints = Constraints(
        max_len=max_len,
        consequent_in=consequent_in,
        antecedent_in=antecedent_in,
        antecedent_has=antecedent_has,
        exclude=exclude,
    )
    consequents = Consequents(max_consequent=max_consequent)
    selection = Selection(measures=measures, where=where, order_by=order_by, top=top)
    significance = Significance(alpha=alpha, correction=correction, test=test)
    limit = Limit(max_rules=max_rules)
    shown_measures(selection)  # a misspelt measure is refused before any work
    if bought_next.is_asked:
        bought_next.check_complete()
        refuse_alpha(significance)
        shape = trip_shape(shape, bought_next)

    with within_memory(FEWER_RULES):
        con = working_connection(con, source)
        budget = Budget.of(con, limit)
        trips = trip_columns(bought_next)
        _, baskets = load_baskets(source, con, shape, attributes=trips, limits=budget.allowance)
        roles = Roles.of(con, baskets, constraints, consequents.max_consequent)
        if bought_next.is_asked:
            baskets, roles = with_windows(con, baskets, bought_next), over_windows(roles)
        miner = Miner(con, baskets, roles, thresholds, selection, significance, budget)
        return displayable(with_span(miner.rules(), bought_next.span))
