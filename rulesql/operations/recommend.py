"""`rulesql.recommend`."""

import duckdb
import numpy as np

from rulesql.errors import warn
from rulesql.measures import COUNTS
from rulesql.mining.coded_rules import ANTECEDENT
from rulesql.mining.collector import ranked_rows
from rulesql.operations.basket_rows import basket_relation, item_lists
from rulesql.operations.encoded import encode
from rulesql.operations.matching import match, misspelt, warn_of_lacking
from rulesql.operations.segments import shared_segments, split_like, warn_of_unmatched
from rulesql.operations.suggestions import FEWER_SUGGESTIONS, suggest
from rulesql.options.checks import Items, Names, as_list
from rulesql.options.operations import RECOMMEND, Recommending
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.ruletable.items import presence, unsigned
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.connections import connection_for
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.typed import Typed, nullable
from rulesql.sources import Source
from rulesql.sources.columns import matching_names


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
    top: int = 5,
    order_by: str = "confidence",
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
    wanted = Recommending(top=top, order_by=order_by)

    with within_memory(FEWER_SUGGESTIONS):
        table = RuleTable(rules, connection_for(con, source, rules))
        table = table.only([*COUNTS, *table.further, wanted.order_by])
        score = table.score(wanted.order_by)
        vocabulary, coded = encode(table)
        source, shape, segment_columns = split_like(table, source, shape)
        matched = match(table.con, vocabulary, source, shape)
        shared = shared_segments(table, segment_columns, matched.coded)
        warn_of_unmatched(table, segment_columns, matched.coded, shared)

        order = ranked_rows(coded, score.merits(), table.counts)
        suggestions = suggest(
            coded.take(order),
            shared._replace(of_rules=shared.of_rules[order]),
            matched.coded,
            _can_be_suggested(vocabulary, shape),
            wanted.top,
            allowance(table.con),
        )
        # A few carts lack most items, which is no cause for a warning while some rule applies.
        if len(suggestions.baskets):
            warn_of_lacking(matched, misspelt(matched))
        else:
            warn_of_lacking(matched)
            warn("no suggestions: no basket holds the antecedent of a rule and lacks its consequent")

        best_rules = order[suggestions.rules]
        facts = {
            "item": unsigned(vocabulary).take(suggestions.items),
            "rank": Typed(arrow.from_numpy(suggestions.ranks), "BIGINT"),
            "score": Typed(nullable(score.values[best_rules]), "DOUBLE"),
            "antecedent": item_lists(coded.offsets[ANTECEDENT], coded.antecedents, vocabulary, best_rules),
        }
        return basket_relation(table.con, matched.whole, suggestions.baskets, facts)


def _can_be_suggested(vocabulary: Typed, shape: Shape) -> np.ndarray:
    """An absence, or a category above the items, can be a condition, but is nothing to offer."""
    offered = presence(vocabulary)
    if levels := as_list(shape.hierarchy):
        columns = [str(label).partition("=")[0] for label in unsigned(vocabulary).values.to_pylist()]
        categories = {match for level in levels for match in matching_names(list(set(columns)), level)}
        offered &= np.array([column not in categories for column in columns], bool)
    return offered
