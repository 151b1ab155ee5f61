"""`rulesql.rescore`."""

from contextlib import closing
from dataclasses import replace
from typing import Literal

import duckdb
import numpy as np

from rulesql.baskets.trips import trip_columns, trip_shape, with_windows
from rulesql.errors import counted, warn
from rulesql.functions.connection import working_connection
from rulesql.mining.bought_next import refuse_alpha
from rulesql.mining.budget import Budget
from rulesql.mining.collector import Collector, shown_measures
from rulesql.mining.significance import cutoff, p_values_of
from rulesql.operations.encoded import encode
from rulesql.operations.matching import match, warn_of_lacking
from rulesql.operations.recount import FEWER_ROWS, ROW_BYTES, Recount, distinct
from rulesql.options.checks import Items, Names
from rulesql.options.mining import MAX_RULES, Limit, Selection, Significance
from rulesql.options.operations import RESCORE
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.options.window import BoughtNext, Within
from rulesql.ruletable.columns import with_span
from rulesql.ruletable.display import displayable
from rulesql.ruletable.items import is_signed
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime.limits import within_memory
from rulesql.sources import Source

_P_VALUE_BYTES = 32  # each is copied, sorted and compared


@RESCORE.document
def rescore(
    rules: Rules,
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
    measures: Names = None,
    where: str | None = None,
    order_by: str | None = None,
    top: int | None = None,
    alpha: float | None = None,
    correction: str = "holm",
    test: Literal["fisher", "ipee"] = "fisher",
    max_rules: int = MAX_RULES,
) -> duckdb.DuckDBPyRelation:
    """Count and score given rules on a source. A rule that never occurs there stays, with zero counts.

    >>> rules = rescore(("gin", "tonic"), "examples/shop.csv", basket="order_id", item="product")
    >>> rules.select("n_a, n_ab").fetchall()
    [(122, 116)]

    Args:
        rules: A rule table, a file that holds one, or a list of `(antecedent, consequent)` pairs. Only
            the sides are read, and each distinct rule is counted once in every segment of the source.
        source: As for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A rule table, as `mine` gives, whose items have the type that they had in `rules`.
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
    selection = Selection(measures=measures, where=where, order_by=order_by, top=top)
    significance = Significance(alpha=alpha, correction=correction, test=test)
    limit = Limit(max_rules=max_rules)
    shown_measures(selection)  # a misspelt measure is refused before any work

    with within_memory(FEWER_ROWS):
        con = working_connection(con, source, rules)
        table = RuleTable(rules, con).only([])
        vocabulary, coded = encode(table)
        if bought_next.within is None and table.span is not None:
            bought_next = replace(bought_next, within=table.span)
        if bought_next.is_asked:
            bought_next.check_complete()
            refuse_alpha(significance)
            shape = trip_shape(replace(shape, negate=is_signed(vocabulary)), bought_next)
        matched = match(con, vocabulary, source, shape, trip_columns(bought_next))
        warn_of_lacking(matched)
        baskets = matched.coded
        if bought_next.is_asked:
            coded = coded._replace(consequents=coded.consequents + baskets.n_items)
            baskets = with_windows(con, baskets, bought_next)
        collector = Collector(con, baskets, selection)
        budget = Budget.of(con, limit)
        recount = Recount(baskets, distinct(coded).rules, budget)

        rows = np.arange(recount.size)
        if significance.alpha is not None:
            budget.allowance.require((ROW_BYTES + _P_VALUE_BYTES) * recount.size, FEWER_ROWS)
            rows = _significant_rows(recount, significance)
        with closing(recount.batches(rows, collector.prepare)) as batches:
            for position, batch in batches:
                collector.add(position, batch)
                budget.allowance.require(ROW_BYTES * recount.size + collector.n_bytes, FEWER_ROWS)
        if recount.size and not collector.n_rules:
            failed = "alpha" if not len(rows) else "where"
            warn(f"no rules: none of the {counted(recount.size, 'rule')} counted passes {failed}")
        return displayable(with_span(collector.table(), bought_next.span))


def _significant_rows(recount: Recount, significance: Significance) -> np.ndarray:
    parts = dict(recount.batches(np.arange(recount.size), lambda batch: p_values_of(batch, significance)))
    p_values = np.concatenate([np.empty(0), *(parts[position] for position in sorted(parts))])
    return np.flatnonzero(p_values <= cutoff(p_values, recount.size, significance))
