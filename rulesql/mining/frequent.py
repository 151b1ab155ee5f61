"""`rulesql.itemsets`."""

from typing import Any, Literal

import duckdb
import numpy as np
import pyarrow as pa

from rulesql import arrow
from rulesql.baskets import Baskets, Shape, load_baskets
from rulesql.baskets.rules import casts
from rulesql.errors import InputError
from rulesql.mining.listing import list_closed, list_frequent
from rulesql.mining.plan import Constraints, Roles, make_plan
from rulesql.mining.search import MAX_RULES, Budget, within_memory
from rulesql.mining.splitting import BASKETS, MAX_SIZE, SEGMENT_OF
from rulesql.sources import Source
from rulesql.thresholds import Thresholds, check_whole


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
        Thresholds(min_count, min_support),
        Constraints(max_len or MAX_SIZE, exclude=exclude),
    )
    con, baskets = load_baskets(source, con, Shape(**shape))
    plan = make_plan(baskets, Roles.of(con, baskets, constraints), thresholds, 0)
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
