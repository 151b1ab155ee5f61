"""`rulesql.recommend`."""

from collections.abc import Iterator
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.functions.macros import ranking
from rulesql.measures import COUNTS, REGISTRY
from rulesql.mining.coded_rules import CodedRules
from rulesql.mining.kernels.projection import invert, whole_spans
from rulesql.operations.given import GivenRules, Merits
from rulesql.operations.matching import (
    basket_table,
    item_lists,
    match,
    picked,
    plain_items,
    presence,
    shared_segments,
    with_own_segments,
)
from rulesql.operations.trie import Trie, bucket, subsets
from rulesql.options.checks import check_whole
from rulesql.options.shape import Shape
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow
from rulesql.runtime.jit import kernel, step
from rulesql.runtime.threads import stream
from rulesql.runtime.typed import Typed
from rulesql.sources import Source

_BASKETS_PER_JOB = 2048
_ROWS_PER_JOB = 1 << 20


def recommend(
    rules: Any,
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    top: int = 5,
    order_by: str = "confidence",
    **shape: Any,
) -> duckdb.DuckDBPyRelation:
    """Suggest for each basket the items that it lacks and that the best rules about it lead to.

        rulesql.recommend(rules, "carts", basket="cart_id", item="product", top=3)

    Args:
        rules: A rule table, or a file that holds one. Rules with `by` columns apply to the baskets
            that have the same values in those columns.
        source: The baskets, as for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.
        top: The most items for one basket.
        order_by: The measure that ranks the rules, or a column of yours in which higher is better.
        **shape: `basket`, `item`, `columns`, `missing`, `hierarchy` and `by`, as for `mine`.

    Returns:
        A relation with the `by` columns, `basket`, `item`, `rank` (from 1), and the `score` and the
        `antecedent` of the best rule for that item. A basket to which no rule applies has no rows.
    """
    check_whole("top", top, 1)
    given = GivenRules(rules, con, source, columns=[*COUNTS, order_by])
    merits = given.merits(order_by)
    whole, baskets = match(given, source, with_own_segments(given, Shape(**shape)))
    rule_segments, basket_segments = shared_segments(given, baskets)

    order = _best_first(given, merits)
    suggestions = _suggestions(
        given.coded.take(order), rule_segments[order], baskets, basket_segments, top, given.threads
    )
    rows, items, ranks, places = suggestions.T
    winners = order[places]
    scores = merits.scores[winners]
    facts = {
        "item": picked(plain_items(given.vocabulary), items),
        "rank": Typed(arrow.from_numpy(ranks), "BIGINT"),
        "score": Typed(arrow.from_scores(scores, int(np.isnan(scores).sum())), "DOUBLE"),
        "antecedent": item_lists(given.coded.ends[0], given.coded.antecedents, given.vocabulary, winners),
    }
    return basket_table(given.con, whole, rows, facts)


def _best_first(given: GivenRules, merits: Merits) -> np.ndarray:
    """The rows of the rules, ranked as `mine` ranks them."""
    ends, antecedents, consequents, _ = given.coded
    counts = given.counts or [np.zeros(len(given))] * len(COUNTS)
    columns = {"row": arrow.from_numpy(np.arange(len(given), dtype=np.int32))}
    for name, values in zip(("merit", *COUNTS), (merits.rising, *counts), strict=True):
        columns[name] = arrow.from_scores(values, int(np.isnan(values).sum()))
    for name, side_ends, codes in zip(SIDES, ends, (antecedents, consequents), strict=True):
        columns[name] = pa.ListArray.from_arrays(arrow.from_numpy(side_ends), arrow.from_numpy(codes))
    rules = given.con.from_arrow(pa.Table.from_arrays(list(columns.values()), list(columns)))
    return arrow.to_numpy(
        rules.order(ranking("merit", REGISTRY["lift"])).select("row").to_arrow_table()["row"]
    )


def _suggestions(
    rules: CodedRules, rule_roots: np.ndarray, baskets: Baskets, roots: np.ndarray, top: int, threads: int
) -> np.ndarray:
    """Rows of a basket, an item, its rank and its rule, for rules that come best first."""
    trie = Trie.of(
        rules.ends[0], rules.antecedents, rule_roots, np.append(rule_roots, roots).max(initial=0) + 1
    )
    # An offer is one item of a consequent. An absence is nothing to offer.
    offered = presence(baskets.vocabulary)[rules.consequents]
    offer_rules = np.repeat(np.arange(rules.size, dtype=np.int32), np.diff(rules.ends[1]))[offered]
    offer_items = rules.consequents[offered]
    firsts, offers = bucket(trie.nodes[offer_rules], trie.size)
    shelves = (trie.children, trie.labels, firsts, offers, offer_items[offers], baskets.n_items)
    invert(
        baskets.items.view(np.uint32), whole_spans(baskets), baskets.n_items, baskets.n_items
    )  # sorts them

    top = max(1, min(int(top), baskets.n_items))
    chunk = max(1, min(_BASKETS_PER_JOB, _ROWS_PER_JOB // top))

    def work(first: int, stop: np.ndarray) -> Iterator[np.ndarray]:
        rows = _suggest(
            *shelves, baskets.starts, baskets.items, roots, first, min(first + chunk, len(baskets)), top, stop
        )
        yield np.column_stack([rows[:, :3], offer_rules[rows[:, 3]]])

    parts = dict(stream(work, range(0, len(baskets), chunk), threads, "Recommending"))
    return np.concatenate([np.empty((0, 4), np.int32), *(parts[job] for job in range(len(parts)))])


@kernel
def _suggest(
    children: np.ndarray,
    labels: np.ndarray,
    firsts: np.ndarray,
    offers: np.ndarray,
    offer_items: np.ndarray,
    n_items: int,
    starts: np.ndarray,
    items: np.ndarray,
    roots: np.ndarray,
    first: int,
    last: int,
    top: int,
    stop: np.ndarray,
) -> np.ndarray:
    """Rows of a basket, an item, its rank and its offer. A lower offer is a better one.

    Node `x` makes `offers[firsts[x] : firsts[x + 1]]`, which rise, of the items at the same places.
    """
    rows, size = np.empty(((last - first) * top + 1, 4), np.int32), 0
    found = np.empty((len(labels), 2), np.int32)
    holder = np.full(n_items, -1, np.int32)
    for basket in range(first, last):
        if stop[0]:
            break
        held, start = items[starts[basket] : starts[basket + 1]], size
        for item in held:
            holder[item] = basket
        for row in range(subsets(children, labels, roots[basket], held, found)):
            for place in range(firsts[found[row, 0]], firsts[found[row, 0] + 1]):
                if size - start == top and offers[place] > rows[size - 1, 3]:
                    break
                if holder[offer_items[place]] != basket:
                    size = min(_enter(rows, start, size, offer_items[place], offers[place]), start + top)
        for row in range(start, size):
            rows[row, 0], rows[row, 2] = basket, row - start + 1
    return rows[:size]


@step
def _enter(rows: np.ndarray, start: int, end: int, item: int, offer: int) -> int:
    """Put an offer in its place among `rows[start:end]`, which hold an item once. Return the new end."""
    row = start
    while row < end and rows[row, 1] != item:
        row += 1
    if row < end and rows[row, 3] < offer:
        return end
    end = max(end, row + 1)
    while row > start and rows[row - 1, 3] > offer:
        rows[row, 1], rows[row, 3] = rows[row - 1, 1], rows[row - 1, 3]
        row -= 1
    rows[row, 1], rows[row, 3] = item, offer
    return end
