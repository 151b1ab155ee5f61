"""Rules in the layout of other tools, for code that was written against them."""

from typing import TYPE_CHECKING, Any

import duckdb

from rulesql.measures import COUNTS
from rulesql.ruletable.columns import SIDES, segment_columns
from rulesql.ruletable.table import open_rules
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source, find_column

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


def to_mlxtend(rules: Source, *, con: duckdb.DuckDBPyConnection | None = None) -> "pd.DataFrame":
    """Return a rule table as the data frame that mlxtend's `association_rules` gives.

    The sides are frozensets, in which an item mined with `negate` is a pair `(item, present)`. Any
    `by` columns come last. A score of 0/0 is NaN. So is `representativity`, where unknown cells make
    `n` differ between the rules of a segment.

    Args:
        rules: A rule table.
        con: The connection that holds the table.
    """
    import pandas as pd

    _, rules = open_rules(rules, con)
    for count in COUNTS:
        find_column(rules, count, "to_mlxtend needs the four counts")
    segments = segment_columns(rules.columns)
    scores = [
        f"{ours}({', '.join(COUNTS)}) as {identifier(theirs)}" for theirs, ours in MLXTEND_NAMES.items()
    ]
    table = rules.select(", ".join(["antecedent, consequent, n", *scores, *map(identifier, segments)]))
    table = table.to_arrow_table()
    frame = table.drop_columns(list(SIDES)).to_pandas()
    for place, side in enumerate(SIDES):
        sets = [frozenset(map(_hashable, items)) for items in table[side].to_pylist()]
        frame.insert(place, f"{side}s", pd.Series(sets, dtype=object))
    sizes = frame.groupby(segments or (lambda _: 0), dropna=False)["n"].transform("nunique")
    del frame["n"]
    frame.insert(frame.columns.get_loc("leverage"), "representativity", sizes.where(sizes == 1).astype(float))
    return frame


def _hashable(item: Any) -> Any:
    return tuple(item.values()) if isinstance(item, dict) else item
