"""`rulesql.itemsets`."""

from dataclasses import replace
from typing import Literal

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets, load_baskets
from rulesql.errors import counted, note, warn
from rulesql.functions.connection import working_connection
from rulesql.mining.budget import Budget
from rulesql.mining.floors import threshold_floors
from rulesql.mining.kernels.rules import BASKETS, MAX_SIZE, SEGMENT_OF
from rulesql.mining.listing import Itemsets, list_closed, list_frequent
from rulesql.mining.plan import Plan, Roles, make_plan
from rulesql.options.checks import Items, Names
from rulesql.options.mining import ITEMSETS, MAX_RULES, Constraints, ItemsetKind, Limit, Support
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.ruletable.columns import check_segment_names
from rulesql.runtime import arrow
from rulesql.runtime.limits import within_memory
from rulesql.runtime.typed import Typed, to_relation
from rulesql.sources import Source

_COLUMNS = ("items", "count", "support")


@ITEMSETS.document
def itemsets(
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
    kind: Literal["all", "closed", "maximal"] = "all",
    min_count: int | None = None,
    min_support: float | None = None,
    max_len: int | None = None,
    exclude: Items = None,
    max_rules: int = MAX_RULES,
) -> duckdb.DuckDBPyRelation:
    """Find the sets of items that many baskets hold.

    Args:
        source: As for `mine`.
        con: As for `mine`.

    Returns:
        A relation with the `by` columns, `items` (a sorted list), `count`, and `support`.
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
    wanted = ItemsetKind(kind=kind, max_len=max_len)
    support = Support(min_count=min_count, min_support=min_support)
    limit = Limit(max_rules=max_rules)

    with within_memory("raise min_count or min_support, or lower max_len"):
        con, baskets = load_baskets(source, working_connection(con, source), shape)
        check_segment_names(list(baskets.segments), _COLUMNS)
        roles = Roles.of(con, baskets, Constraints(exclude=exclude))
        roles = replace(roles, max_len=wanted.max_len or MAX_SIZE)
        floors = threshold_floors(baskets, roles, support)
        budget = Budget.of(con, limit)
        plan = make_plan(baskets, roles, floors, min_confidence=0, allowance=budget.allowance)
        if wanted.kind == "all":
            found = list_frequent(plan, budget)
        else:
            found = list_closed(plan, budget, wanted.max_len, maximal=wanted.kind == "maximal")

        least = counted(int(floors.min() if len(floors) else support.count), "basket")
        note(f"Searched the sets that at least {least} hold.")
        if not len(found.counts):
            warn(f"no itemsets: no item is in {least}; lower min_count or min_support")
        return _relation(con, baskets, plan, found)


def _relation(
    con: duckdb.DuckDBPyConnection, baskets: Baskets, plan: Plan, found: Itemsets
) -> duckdb.DuckDBPyRelation:
    roots = plan.ranks.table[found.roots]
    offsets = arrow.from_numpy(np.append(0, found.sizes.cumsum()))
    items = pa.LargeListArray.from_arrays(offsets, arrow.take(baskets.vocabulary.values, found.codes))
    columns = {name: column.take(roots[:, SEGMENT_OF]) for name, column in baskets.segments.items()}
    columns["items"] = Typed(items, f"{baskets.vocabulary.sql_type}[]")
    columns["count"] = Typed(arrow.from_numpy(found.counts), "BIGINT")
    columns["support"] = Typed(arrow.from_numpy(found.counts / roots[:, BASKETS]), "DOUBLE")
    return to_relation(con, columns)
