"""The ranges of numeric columns that may explain a target, with cuts chosen from the data."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.baskets.bins import range_label
from rulesql.ruletable.items import is_signed
from rulesql.runtime import arrow
from rulesql.runtime.limits import Allowance
from rulesql.runtime.typed import Typed

FEW_VALUES = 16  # a column with no more values than this is cut between them all
MAX_SPLITS = 8
QUANTILES = 10


class Range(NamedTuple):
    """The rows with `low <= x < high` in a numeric column. An infinite end is open."""

    column: str
    low: float
    high: float
    is_absence: bool = False  # of a flag

    @property
    def label(self) -> str:
        return f"{self.column}=0" if self.is_absence else range_label(self.column, self.low, self.high)

    def holds(self, values: np.ndarray) -> np.ndarray:
        if self.high == math.inf:
            return values >= self.low
        return (values >= self.low) & (values < self.high)


@dataclass(frozen=True)
class Ranges:
    """The items that stand for ranges. No basket lists them, as they would far outnumber the table's cells.

    Attributes:
        by_code: The range of each such item.
        codes: For each segment, the items that it searches.
        tried: For each segment and column, how many ranges those were chosen from.
    """

    by_code: dict[int, Range]
    codes: list[list[int]]
    tried: list[dict[str, int]]

    @classmethod
    def none(cls, n_segments: int) -> "Ranges":
        return cls({}, [[]] * n_segments, [{}] * n_segments)


def with_ranges(
    baskets: Baskets,
    flags: dict[str, np.ndarray],
    members: list[np.ndarray],
    classes: np.ndarray,
    allowance: Allowance,
) -> tuple[Baskets, Ranges]:
    """Add `x < cut` and `x >= cut` to the vocabulary, for the chosen cuts of each of `Baskets.numbers`.

    Args:
        baskets: Of a wide table.
        flags: Columns of 0 and 1, whose 1 is an item already. Their 0 becomes one too.
        members: The baskets of each segment, which has cuts of its own.
        classes: (n_baskets,) The target's value as a number from 0, or -1 where it is unknown.
        allowance: The memory at hand.
    """
    code_of: dict[Range, int] = {}
    codes = []
    tried = [dict.fromkeys(flags, 1) for _ in members]
    for segment, rows in enumerate(members):
        ranges = [Range(column, -math.inf, 1, is_absence=True) for column in flags]
        for column, values in baskets.numbers.items():
            known = rows[(classes[rows] >= 0) & ~np.isnan(values[rows])]
            cuts, n_possible = choose_cuts(values[known], classes[known], allowance)
            tried[segment][column] = 2 * n_possible
            ranges += [Range(column, -math.inf, cut) for cut in cuts]
            ranges += [Range(column, cut, math.inf) for cut in cuts]
        codes.append([code_of.setdefault(each, baskets.n_items + len(code_of)) for each in ranges])
    labels = [each.label for each in code_of]
    extended = with_items(baskets, labels, [each.column for each in code_of])
    extended.numbers = baskets.numbers | flags
    return extended, Ranges({code: each for each, code in code_of.items()}, codes, tried)


def with_items(baskets: Baskets, labels: list[str], columns: list[str]) -> Baskets:
    """Add items that belong to `columns` to the end of a wide table's vocabulary."""
    assert baskets.unknowns is not None
    positions = np.array([baskets.unknowns.names.index(name) for name in columns], np.int32)
    column_of_item = np.concatenate([baskets.unknowns.column_of_item, positions])
    added = arrow.from_texts(labels)
    if is_signed(baskets.vocabulary):
        present = arrow.from_numpy(np.ones(len(labels), np.int8)).cast(pa.bool_())
        added = pa.StructArray.from_arrays([added, present], ["item", "present"])
    old = baskets.vocabulary.values
    vocabulary = Typed(pa.concat_arrays([old, added.cast(old.type)]), baskets.vocabulary.sql_type)
    return replace(
        baskets, vocabulary=vocabulary, unknowns=baskets.unknowns._replace(column_of_item=column_of_item)
    )


def choose_cuts(values: np.ndarray, classes: np.ndarray, allowance: Allowance) -> tuple[list[float], int]:
    """The cuts to search in a column, and the number that there were to choose from.

    The splits of a decision tree find where the target changes, even far out in a tail. Deciles serve where a
    column matters only beside another.
    """
    distinct, ranks = np.unique(values, return_inverse=True)
    places = set(range(1, len(distinct)))
    if len(distinct) > FEW_VALUES:
        n_classes = int(classes.max()) + 1
        allowance.require(48 * len(distinct) * n_classes, "name a target with fewer values")
        counts = np.bincount(ranks * n_classes + classes, minlength=len(distinct) * n_classes)
        below = np.zeros((len(distinct) + 1, n_classes))
        np.cumsum(counts.reshape(-1, n_classes), axis=0, out=below[1:])
        deciles = np.searchsorted(below.sum(axis=1), len(values) * np.arange(1, QUANTILES) / QUANTILES)
        places = {*_tree_splits(below), *deciles.clip(1, len(distinct) - 1).tolist()}
    cuts = [round_number(distinct[place - 1], distinct[place]) for place in sorted(places)]
    return [cut for cut in cuts if math.isfinite(cut)], max(len(distinct) - 1, 0)


def _tree_splits(below: np.ndarray) -> list[int]:
    """Split where the classes' likelihood gains most, and again while a gain is more than noise would give.

    `below[i]` counts each class among the i lowest values, and a split at i parts those from the rest.
    """
    splits = [0, len(below) - 1]
    best_within: dict[tuple[int, int], tuple[float, int]] = {}
    while len(splits) - 2 < MAX_SPLITS:
        spans = [(first, end) for first, end in pairwise(splits) if end - first > 1]
        for first, end in spans:
            if (first, end) not in best_within:
                left, whole = below[first + 1 : end] - below[first], below[end] - below[first]
                gains = _log_likelihood(left) + _log_likelihood(whole - left) - _log_likelihood(whole)
                best_within[first, end] = (float(gains.max()), first + 1 + int(gains.argmax()))
        gain, place = max(best_within[span] for span in spans)
        if len(splits) > 2 and gain < below.shape[1] * math.log(len(below)) / 2:
            break
        splits = sorted([*splits, place])
    return splits[1:-1]


def _log_likelihood(counts: np.ndarray) -> np.ndarray:
    """Of the classes' counts, along the last axis, at their own shares."""
    totals = np.einsum("...c->...", counts)
    return np.einsum("...c,...c->...", counts, np.log(np.maximum(counts, 1))) - totals * np.log(totals)


def round_number(above: float, at_most: float) -> float:
    """The number with the fewest digits that is more than `above`, and no more than `at_most`.

    >>> round_number(6849, 7298), round_number(0.5, 0.52), round_number(12, 13)
    (7000.0, 0.52, 13.0)
    """
    above, at_most = float(above), float(at_most)
    if math.isfinite(at_most - above):
        middle = above + (at_most - above) / 2
        coarsest = -math.ceil(math.log10(max(abs(above), abs(at_most)))) - 1
        for decimals in range(coarsest, coarsest + 17):
            for candidate in (round(at_most, decimals), round(middle, decimals)):
                if above < candidate <= at_most:
                    return candidate + 0.0
    return at_most
