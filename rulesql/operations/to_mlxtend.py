"""Rules in the layout of other tools, for code that was written against them."""

from typing import TYPE_CHECKING

import duckdb
import numpy as np

from rulesql.measures import COUNTS
from rulesql.options.checks import Names
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.table import Rules, RuleTable

if TYPE_CHECKING:
    import pandas as pd

MLXTEND_NAMES = {
    "antecedent support": "coverage",
    "consequent support": "consequent_support",
    "support": "support",
    "confidence": "confidence",
    "lift": "lift",
    "leverage": "leverage",
    "conviction": "conviction",
    "zhangs_metric": "zhang",
    "jaccard": "jaccard_index",
    "certainty": "loevinger",
    "kulczynski": "kulczynski",
}


def to_mlxtend(
    rules: Rules, *, con: duckdb.DuckDBPyConnection | None = None, by: Names = None
) -> "pd.DataFrame":
    """Return a rule table as the data frame that mlxtend's `association_rules` gives.

    The sides are frozensets, in which an item mined with `negate` is a pair `(item, present)`. Any
    `by` columns come last. A score of 0/0 is NaN. So is `representativity`, where unknown cells make
    `n` differ between the rules of a segment.

    Args:
        rules: A rule table.
        con: The connection that holds the table.
        by: The columns that split the rules into segments. By default they are told from the table.
    """
    import pandas as pd

    table = RuleTable(rules, con, by)
    table.require_counts()
    table = table.only([*COUNTS, *table.further])
    frame = pd.DataFrame(index=pd.RangeIndex(len(table)))
    for side in SIDES:
        sets = [frozenset(map(_hashable, items)) for items in table.table[side].to_pylist()]
        frame[f"{side}s"] = pd.Series(sets, dtype=object)
    for theirs, ours in MLXTEND_NAMES.items():
        frame[theirs] = table.score(ours).values

    segments = table.table.select([*table.segments, "n"]).to_pandas()
    if table.segments:
        sizes = segments.groupby(table.segments, dropna=False, observed=True)["n"].transform("nunique")
    else:
        sizes = segments["n"].nunique()
    frame.insert(frame.columns.get_loc("leverage"), "representativity", np.where(sizes == 1, 1.0, np.nan))
    return pd.concat([frame, segments[table.segments]], axis="columns")


def _hashable(item: object) -> object:
    return tuple(item.values()) if isinstance(item, dict) else item
