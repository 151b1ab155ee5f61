"""The column of a wide table that the findings are to explain."""

from dataclasses import replace

import numpy as np

from rulesql.baskets import Baskets
from rulesql.baskets.bins import quantile_labels, within
from rulesql.errors import InputError
from rulesql.findings.cuts import FEW_VALUES, with_items
from rulesql.options.shape import DEFAULT_BINS, Shape
from rulesql.runtime.limits import Allowance
from rulesql.sources.columns import find_name

# The absence of a rarer flag is true of nearly every row, and a table may have thousands of those.
LEAST_FLAG_SHARE = 0.05


def with_target(baskets: Baskets, target: str, shape: Shape) -> tuple[Baskets, int]:
    """The baskets with items for the target's values, and the target's position among the columns."""
    if baskets.unknowns is None or shape.columns is None:
        raise InputError("target names one of columns; to explain an item of a basket, use consequent_in")
    name = find_name(baskets.unknowns.names, target, "target")
    column = baskets.unknowns.names.index(name)
    if name not in baskets.numbers:
        return baskets, column

    numbers = dict(baskets.numbers)
    values = numbers.pop(name)
    known = values[~np.isnan(values)]
    n_ranges = shape.bins if isinstance(shape.bins, int) else DEFAULT_BINS
    labels = quantile_labels(known, FEW_VALUES if len(np.unique(known)) <= FEW_VALUES else n_ranges)
    codes = np.full(len(baskets), -1, np.int32)
    for position, label in enumerate(labels):
        codes[within(values, label)] = baskets.n_items + position
    has_value = codes >= 0
    items = np.insert(baskets.items, baskets.starts[1:][has_value], codes[has_value])
    starts = baskets.starts + np.concatenate([[0], has_value.cumsum()]).astype(np.int32)
    baskets = with_items(baskets, [f"{name}={label}" for label in labels], [name] * len(labels))
    return replace(baskets, starts=starts, items=items, numbers=numbers), column


def common_flags(baskets: Baskets, target: int, shape: Shape, allowance: Allowance) -> dict[str, np.ndarray]:
    """The flags whose absence may explain the column `target`, as 0, 1, or NaN where they are unknown.

    There are none if the caller has said which answers count.
    """
    unknowns = baskets.unknowns
    assert unknowns is not None
    if shape.negate or shape.quantities or shape.present is not None:
        return {}
    counts = np.bincount(baskets.items, minlength=baskets.n_items)
    flags: dict[str, np.ndarray] = {}
    for code in np.flatnonzero(counts >= LEAST_FLAG_SHARE * len(baskets)):
        column = unknowns.column_of_item[code]
        if column != target and baskets.vocabulary.values[code].as_py() == unknowns.names[column]:
            allowance.require(4 * len(baskets) * (len(flags) + 1), "name fewer columns")
            values = np.zeros(len(baskets), np.float32)
            values[_owners(baskets, np.flatnonzero(baskets.items == code))] = 1
            values[unknowns.baskets[unknowns.columns == column]] = np.nan
            flags[unknowns.names[column]] = values
    return flags


def classes_of(baskets: Baskets, is_value: np.ndarray, column: int) -> np.ndarray:
    """For each basket, a number from 0 for its value of the target, or -1 where that is unknown.

    `is_value` marks the items that are the target's values. A flag has one, so lacking all is a class too.
    """
    assert baskets.unknowns is not None
    entries = np.flatnonzero(is_value[baskets.items])
    classes = np.full(len(baskets), is_value.sum())
    classes[_owners(baskets, entries)] = (is_value.cumsum() - 1)[baskets.items[entries]]
    classes[baskets.unknowns.baskets[baskets.unknowns.columns == column]] = -1
    return classes


def _owners(baskets: Baskets, entries: np.ndarray) -> np.ndarray:
    """The basket of each of these entries of `Baskets.items`."""
    return np.searchsorted(baskets.starts, entries, side="right") - 1
