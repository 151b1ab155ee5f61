"""Which rows must share a half: those of one group, and equal ones.

A learner that meets a row's copy in training seems to predict what it only remembers.
"""

import math
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rulesql.errors import warn

EqualRows: TypeAlias = Literal["auto", "together", "independent"]
EQUAL_ROWS = ("auto", "together", "independent")

_FEW_VALUES = 20  # in a column
_MANY_ROWS = 20  # equal to one another
_COMMON = 0.1  # as a share of the table


def tie_rows(name: str, values: np.ndarray, groups: pd.Series | None, equal_rows: EqualRows) -> np.ndarray:
    """Number the rows from 0, in order of first appearance. Those that must share a half get one number."""
    ties = np.arange(len(values)) if equal_rows == "independent" else _number_equal_rows(values)
    if equal_rows == "auto" and ties.max() + 1 < len(ties):
        ties = _without_coincidences(name, values, ties)
    if groups is not None:
        members = pd.factorize(groups)[0]
        ties = _joined(members, ties)
        if equal_rows == "auto" and np.bincount(ties).max() > max(len(ties) / 2, np.bincount(members).max()):
            warn(
                f"{name}: equal rows would chain most of the groups into one, so only groups share a half; "
                "equal_rows='independent' says so"
            )
            ties = members
    return pd.factorize(ties)[0]


def _number_equal_rows(values: np.ndarray) -> np.ndarray:
    canonical = np.ascontiguousarray(np.where(np.isnan(values), np.inf, values + 0.0))  # -0.0 + 0.0 is 0.0
    rows = canonical.view(np.dtype((np.void, canonical.shape[1] * canonical.itemsize))).ravel()
    return np.unique(rows, return_inverse=True)[1]


def _without_coincidences(name: str, values: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Untie the rows that are equal because they are common cases. Kept together, none would be learnt."""
    sizes = np.bincount(ties)
    is_common = (sizes > _MANY_ROWS) & (sizes > _COMMON * len(ties))
    if sizes.mean() > _MANY_ROWS:
        n_values = [len(np.unique(column)) for column in values.T]
        if max(n_values) <= _FEW_VALUES and 2 * len(sizes) >= math.prod(n_values):
            is_common[:] = True  # the columns allow so few different rows that repeats are bound to occur
    is_free = is_common[ties]
    if is_free.any():
        warn(
            f"{name}: {is_free.sum():,} rows repeat so often that they are taken as common cases, "
            "not copies, and fall in both halves; equal_rows='together' or 'independent' settles it"
        )
    return np.where(is_free, len(sizes) + np.arange(len(ties)), ties)


def _joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Tie the rows that either numbering ties, directly or through other rows."""
    n_first = first.max() + 1
    n_nodes = n_first + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, n_first + second)), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1][first]
