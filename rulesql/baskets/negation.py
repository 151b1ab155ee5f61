"""Add the absence of items as items of their own."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulesql.baskets.encoding import group, sum_by_entry
from rulesql.baskets.model import Baskets
from rulesql.errors import LimitError
from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed

MAX_CELLS = 200_000_000


def with_negations(baskets: Baskets, negated: np.ndarray) -> Baskets:
    """Turn each item x into `{item: x, present: true}`, and add its absence where `negated[x]`.

    No real item can be taken for a negation, because every item becomes such a pair.
    """
    n, chosen = len(baskets), np.flatnonzero(negated)
    if n * len(chosen) > MAX_CELLS:
        raise LimitError(
            f"negating {len(chosen):,} items in {n:,} baskets is past the limit of {MAX_CELLS:,} cells; "
            "give negate a list of the items whose absence matters"
        )
    # Sorted, an item's absence comes just before its presence.
    origin = np.repeat(np.arange(baskets.n_items), 1 + negated)
    presence = (np.cumsum(1 + negated) - 1).astype(np.int32)
    present = np.zeros(len(origin), np.int8)
    present[presence] = 1
    fields = [arrow.take(baskets.vocabulary.values, origin), arrow.from_numpy(present).cast(pa.bool_())]
    vocabulary = Typed(
        pa.StructArray.from_arrays(fields, ["item", "present"]),
        f"STRUCT(item {baskets.vocabulary.sql_type}, present BOOLEAN)",
    )

    owners = baskets.spread(np.arange(n, dtype=np.int32))
    absent = np.ones((len(chosen), n), bool)
    line_of_item = np.cumsum(negated) - 1
    entries = negated[baskets.items]
    absent[line_of_item[baskets.items[entries]], owners[entries]] = False
    conflicts, unknowns = [baskets.conflicts], baskets.unknowns
    if unknowns:
        for column in np.unique(unknowns.column_of_item[chosen]):
            answers = np.flatnonzero(unknowns.column_of_item == column)
            denied = answers[negated[answers]]
            absent[np.ix_(line_of_item[denied], unknowns.baskets[unknowns.columns == column])] = False
            # That an answer is red, and so not blue, is no finding.
            conflicts.append(np.stack(np.meshgrid(denied, answers), axis=-1).reshape(-1, 2))
        unknowns = unknowns._replace(column_of_item=unknowns.column_of_item[origin])

    lacking = [np.flatnonzero(line).astype(np.int32) for line in absent]
    denials = np.repeat(presence[chosen] - 1, [len(rows) for rows in lacking])
    items = np.concatenate([presence[baskets.items], denials])
    starts, items = group(np.concatenate([owners, *lacking]), items, n, np.arange(len(origin)))
    one, other = np.concatenate(conflicts).T
    forms = (presence, presence - negated)
    pairs = np.concatenate([np.column_stack([left[one], right[other]]) for left in forms for right in forms])
    values = baskets.values
    if values is not None:
        values = sum_by_entry(starts, items, owners, presence[baskets.items], values)
    return replace(
        baskets,
        values=values,
        starts=starts,
        items=items,
        vocabulary=vocabulary,
        conflicts=pairs,
        unknowns=unknowns,
    )
