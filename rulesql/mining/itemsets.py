"""`rulesql.itemsets`."""

from dataclasses import replace
from typing import Any, Literal

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets, load_baskets
from rulesql.errors import InputError
from rulesql.mining.coded_rules import casts
from rulesql.mining.kernels.rules import BASKETS, MAX_SIZE, SEGMENT_OF
from rulesql.mining.listing import list_closed, list_frequent
from rulesql.mining.plan import Roles, make_plan
from rulesql.mining.search import Budget, within_memory
from rulesql.options.checks import check_whole
from rulesql.options.mining import MAX_RULES, Constraints, Thresholds
from rulesql.options.shape import Shape
from rulesql.runtime import arrow
from rulesql.sources import Source


@within_memory()
def itemsets(
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    kind: Literal["all", "closed", "maximal"] = "all",
    min_count: int | None = None,
    min_support: float | None = None,
    max_len: int | None = None,
    exclude: Any = None,
    max_rules: int = MAX_RULES,
    **shape: Any,
) -> duckdb.DuckDBPyRelation:
    """Find the sets of items that many baskets hold.

    Args:
        source: As for `mine`.
        con: As for `mine`.
        kind: "closed" keeps the sets that have no superset in the same baskets, and "maximal" those
            that have no frequent superset. Supersets longer than `max_len` do not count.
        min_count: As for `mine`.
        min_support: As for `mine`.
        max_len: The most items in a set. By default, any number.
        exclude: As for `mine`.
        max_rules: Past this many sets, an error and no result.
        **shape: The options of `mine` that describe the source, from `basket` to `negate`.

    Returns:
        A relation with the `by` columns, `items` (a sorted list), `count`, and `support`.
    """
    if kind not in ("all", "closed", "maximal"):
        raise InputError(f"kind is 'all', 'closed' or 'maximal', not {kind!r}")
    check_whole("max_len", MAX_SIZE if max_len is None else max_len, 1)
    check_whole("max_rules", max_rules, 1)
    thresholds, constraints = (
        Thresholds(min_count=min_count, min_support=min_support),
        Constraints(exclude=exclude),
    )
    con, baskets = load_baskets(source, con, Shape(**shape))
    plan = make_plan(
        baskets, replace(Roles.of(con, baskets, constraints), max_len=max_len or MAX_SIZE), thresholds, 0
    )
    budget = Budget.of(con, max_rules)
    found = (
        list_frequent(plan, budget)
        if kind == "all"
        else list_closed(plan, budget, max_len, maximal=kind == "maximal")
    )
    ends = arrow.from_numpy(np.append(0, found.sizes.cumsum()))
    items = pa.LargeListArray.from_arrays(ends, arrow.take(baskets.vocabulary.values, found.codes))
    return _table(con, baskets, items, found.counts, plan.ranks.table[found.roots])


def _table(
    con: duckdb.DuckDBPyConnection, baskets: Baskets, items: pa.Array, counts: np.ndarray, roots: np.ndarray
) -> duckdb.DuckDBPyRelation:
    if taken := {"items", "count"} & {name.lower() for name in baskets.segments}:
        raise InputError(f"by: the result has its own column called {taken.pop()}; rename yours")
    columns = {
        name: arrow.take(column.values, roots[:, SEGMENT_OF]) for name, column in baskets.segments.items()
    }
    columns |= {
        "items": items,
        "count": arrow.from_numpy(counts),
        "support": arrow.from_numpy(counts / roots[:, BASKETS]),
    }
    types = {name: column.sql_type for name, column in baskets.segments.items()}
    types |= {"items": f"{baskets.vocabulary.sql_type}[]", "count": "BIGINT", "support": "DOUBLE"}
    return con.from_arrow(pa.Table.from_arrays(list(columns.values()), list(columns))).select(
        ", ".join(casts(types))
    )
