"""`rulesql.recommend`."""

import duckdb
import numpy as np

from rulesql.baskets.trips import trip_shape
from rulesql.errors import InputError, warn
from rulesql.mining.coded_rules import ANTECEDENT
from rulesql.operations.basket_rows import basket_relation, item_lists
from rulesql.operations.matching import load_for, misspelt, warn_of_lacking
from rulesql.operations.recommender import Recommender
from rulesql.operations.segments import split_like
from rulesql.operations.suggestions import FEWER_SUGGESTIONS
from rulesql.options.checks import Items, Names
from rulesql.options.operations import RECOMMEND, Recommending
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.options.window import BoughtNext, Within
from rulesql.ruletable.display import displayable
from rulesql.ruletable.items import unsigned
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.connections import connection_for
from rulesql.runtime.limits import within_memory
from rulesql.runtime.typed import Typed, nullable
from rulesql.sources import Source


@RECOMMEND.document
def recommend(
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
    top: int = 5,
    order_by: str = "confidence",
    fill: bool = False,
) -> duckdb.DuckDBPyRelation:
    """Suggest for each basket the items that it lacks and that the best rules about it lead to.

    Args:
        rules: A rule table, or a file that holds one. Rules with `by` columns apply to the baskets
            that have the same values in those columns.
        source: The baskets, as for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A relation with the `by` columns, `basket`, `item`, `rank` (from 1), and the `score` and the
        `antecedent` of the best rule for that item. A basket to which no rule applies has no rows.
        With `fill`, the column `popular` marks the items that no rule suggested.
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
    wanted = Recommending(top=top, order_by=order_by, fill=fill)

    with within_memory(FEWER_SUGGESTIONS):
        recommender = Recommender(RuleTable(rules, connection_for(con, source, rules)), wanted)
        table, vocabulary = recommender.table, recommender.vocabulary
        if bought_next.is_asked:
            _check_span(table, bought_next)
            shape = trip_shape(shape, bought_next)
        source, shape, segment_columns = split_like(table, source, shape)
        matched = recommender.match(load_for(table.con, vocabulary, source, shape))
        suggestions = recommender.suggest(matched.coded, segment_columns, shape, again=bought_next.repeats)
        # A few carts lack most items, which is no cause for a warning while some rule applies.
        if len(suggestions.baskets):
            warn_of_lacking(matched, misspelt(matched))
        else:
            warn_of_lacking(matched)
            warn("no suggestions: no basket holds the antecedent of a rule and lacks its consequent")

        best, coded = suggestions.rules, recommender.rules
        # After the last rule stands that of the popular items, with no score and no antecedent.
        scores = np.append(recommender.scores, np.nan)
        offsets = np.append(coded.offsets[ANTECEDENT], coded.offsets[ANTECEDENT, -1])
        facts = {
            "item": unsigned(matched.coded.vocabulary).take(suggestions.items),
            "rank": Typed(arrow.from_numpy(suggestions.ranks), "BIGINT"),
            "score": Typed(nullable(scores[best]), "DOUBLE"),
            "antecedent": item_lists(offsets, coded.antecedents, vocabulary, best),
        }
        if wanted.fill:
            facts["popular"] = Typed(arrow.from_numpy((best >= len(table)).view(np.int8)), "BOOLEAN")
        return displayable(basket_relation(table.con, matched.whole, suggestions.baskets, facts))


def _check_span(table: RuleTable, bought_next: BoughtNext) -> None:
    """The scores hold for the span that the rules were counted with, and for no other."""
    if len(table) and (table.span is None or bought_next.span not in (None, table.span)):
        counted_for = "within one basket" if table.span is None else f"within {table.span}"
        raise InputError(f"these rules were counted {counted_for}; rescore them with this within first")
