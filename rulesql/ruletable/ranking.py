"""The one order in which rules are ranked."""

from collections.abc import Sequence

import numpy as np

from rulesql.functions.macros import trusted_call
from rulesql.measures import REGISTRY, Measure
from rulesql.measures.kernels import score
from rulesql.ruletable.columns import SIDES
from rulesql.runtime.sqltext import identifier

MERIT = "rulesql_merit"  # the column that holds `merits` while rules are sorted


def merits(measure: Measure, counts: Sequence[np.ndarray]) -> np.ndarray:
    """Numbers in the order of a measure, the higher the better, with NaN for NULL.

    They still differ where the measure has rounded to 0 or 1.
    """
    key = measure.rank_key
    values, _ = score(key, counts)
    return values if key.higher_is_better else -values


def ranking(merit: str = MERIT, *, has_counts: bool = True) -> str:
    """An ORDER BY list: the highest `merit` first and NULL last, then by lift, `n_ab` and the items."""
    keys = [merit]
    if has_counts:
        keys += [trusted_call(REGISTRY["lift"]), "n_ab"]
    return ", ".join([*(f"{key} desc nulls last" for key in keys), ascending(SIDES)])


def ascending(columns: Sequence[str]) -> str:
    """An ORDER BY item for some columns, on which the connection's collation has no effect."""
    arguments = ", ".join(f"{identifier(name)}, 'asc nulls last'" for name in columns)
    return f"create_sort_key({arguments}) asc"
