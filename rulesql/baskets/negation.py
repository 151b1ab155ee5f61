"""Add the absence of items as items of their own."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulesql.baskets.encoding import check_entries, check_lengths
from rulesql.baskets.model import Baskets, Unknowns
from rulesql.errors import LimitError
from rulesql.ruletable.items import SIGNED_FIELDS
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.limits import Allowance, allowance
from rulesql.runtime.typed import Typed

MAX_CELLS = 200_000_000
# The most that is held, here or while a search is planned, for each absence and each pair of conflicts.
_BYTES_PER_CELL = 12
_BYTES_PER_CONFLICT = 100
_NEGATE_FEWER = "give negate a list of the items whose absence matters"


def with_negations(baskets: Baskets, negated: np.ndarray, limits: Allowance | None = None) -> Baskets:
    """Turn each item x into `{item: x, present: true}`, and add its absence where `negated[x]`.

    No real item can be taken for a negation, because every item becomes such a pair. An item's absence has
    the code just before its presence. Without `limits`, those of a default connection hold.
    """
    limits = limits or allowance(plain_connection())
    n_negated = int(negated.sum())
    cells = len(baskets) * n_negated
    if cells > MAX_CELLS:
        raise LimitError(
            f"negating {n_negated:,} items in {len(baskets):,} baskets is past the limit of "
            f"{MAX_CELLS:,} cells; {_NEGATE_FEWER}"
        )
    limits.require(_BYTES_PER_CELL * (cells + len(baskets.items)), _NEGATE_FEWER)

    forms = 1 + negated
    item_of_code = np.repeat(np.arange(baskets.n_items), forms)
    presence = (np.cumsum(forms) - 1).astype(np.int32)
    conflicts = _in_all_forms(baskets.conflicts, presence, negated)
    unknowns = baskets.unknowns
    if unknowns is not None:
        conflicts += _within_columns(unknowns, presence, negated, limits)
        unknowns = unknowns._replace(column_of_item=unknowns.column_of_item[item_of_code])

    absent = _absences(baskets, negated)
    # Each basket is its own entries, followed by its absences.
    lengths = np.column_stack([np.diff(baskets.starts), absent.sum(axis=1)])
    check_entries(int(lengths.sum()))
    starts = np.append(0, lengths.sum(axis=1).cumsum()).astype(np.int32)
    check_lengths(starts)
    is_held = np.repeat(np.tile([True, False], len(baskets)), lengths.ravel())
    items = np.empty(len(is_held), np.int32)
    items[is_held] = presence[baskets.items]
    items[~is_held] = np.broadcast_to(presence[negated] - 1, absent.shape)[absent]
    values = None
    if baskets.values is not None:
        values = np.zeros(len(items))
        values[is_held] = baskets.values
    return replace(
        baskets,
        starts=starts,
        items=items,
        values=values,
        vocabulary=_signed(baskets.vocabulary, item_of_code, presence),
        conflicts=np.concatenate(conflicts),
        unknowns=unknowns,
    )


def _signed(vocabulary: Typed, item_of_code: np.ndarray, presence: np.ndarray) -> Typed:
    present = np.zeros(len(item_of_code), np.int8)
    present[presence] = 1
    fields = [arrow.take(vocabulary.values, item_of_code), arrow.from_numpy(present).cast(pa.bool_())]
    return Typed(
        pa.StructArray.from_arrays(fields, SIGNED_FIELDS),
        f"STRUCT(item {vocabulary.sql_type}, present BOOLEAN)",
    )


def _absences(baskets: Baskets, negated: np.ndarray) -> np.ndarray:
    """(baskets, negated items): whether the basket is known to lack the item."""
    absent = np.ones((len(baskets), int(negated.sum())), bool)
    place_of_item = np.cumsum(negated, dtype=np.int32) - 1
    is_negated = negated[baskets.items]
    owners = baskets.spread(np.arange(len(baskets), dtype=np.int32))
    absent[owners[is_negated], place_of_item[baskets.items[is_negated]]] = False
    unknowns = baskets.unknowns
    if unknowns is not None:
        column_of_place = unknowns.column_of_item[negated]
        for column in np.intersect1d(column_of_place, unknowns.columns):
            unknown_rows = unknowns.baskets[unknowns.columns == column]
            absent[np.ix_(unknown_rows, column_of_place == column)] = False
    return absent


def _in_all_forms(pairs: np.ndarray, presence: np.ndarray, negated: np.ndarray) -> list[np.ndarray]:
    """Pairs of items as pairs of codes, each item present or absent."""
    one, other = pairs.T
    forms = (presence, presence - negated)
    return [np.column_stack([left[one], right[other]]) for left in forms for right in forms]


def _within_columns(
    unknowns: Unknowns, presence: np.ndarray, negated: np.ndarray, limits: Allowance
) -> list[np.ndarray]:
    """Pair each absence with the other codes of its column. That red is not blue is no finding."""
    pairs = []
    n_pairs = 0
    for column in np.unique(unknowns.column_of_item[negated]):
        if column >= len(unknowns.names):  # items of given rules that no column has
            continue
        answers = np.flatnonzero(unknowns.column_of_item == column)
        absences = presence[answers[negated[answers]]] - 1
        codes = np.concatenate([presence[answers], absences])
        n_pairs += len(absences) * len(codes)
        remedy = f"{_NEGATE_FEWER}, leave out {unknowns.names[column]} with its {len(answers):,} values"
        limits.require(_BYTES_PER_CONFLICT * n_pairs, remedy)
        one = np.repeat(absences, len(codes))
        other = np.tile(codes, len(absences))
        pairs.append(np.column_stack([one, other])[one != other])
    return pairs
