"""The arrays that k-means, LAC, SSC and SuSE share.

In all four, the cost of a row in a cluster is a sum over the attributes: a weighted square for a number,
and a looked-up penalty for a category. A missing value costs nothing. They alternate between giving rows
to clusters by cost and summarising each cluster, and differ only in the costs drawn from the summaries.

Attributes are numbered with the numeric ones first. The categories of all attributes are numbered in one
series, and the number after the last stands for a missing one. So the table

    size  colour
    -1.0  red        has  numbers = [[-1, 0, 1]],  incomplete = [0],  is_missing = [[0, 1, 0]],
    NaN   blue            codes = [[1, 0, 2]],  starts = [0, 2],  frequencies = [0.5, 0.5]
    1.0   missing

before `numbers` and `is_missing` are padded with zeros.
"""

import math
from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import inlined

# Arrays are padded to these multiples, so that the processor's vector instructions leave no remainder.
ROW_MULTIPLE = 16
ATTRIBUTE_MULTIPLE = 4
ALL_ATTRIBUTES = 1 << 30


class Points(NamedTuple):
    """Rows to cluster."""

    n_rows: int
    n_numeric: int
    numbers: np.ndarray  # (padded n_numeric, padded n_rows): standardised; 0 if missing
    incomplete: np.ndarray  # (n_incomplete,): the numeric attributes that have a missing value
    is_missing: np.ndarray  # (n_incomplete, padded n_rows): 1.0 or 0.0
    codes: np.ndarray  # (n_categorical, n_rows)
    starts: np.ndarray  # (n_categorical + 1,): the first category of each attribute, as CSR offsets
    frequencies: np.ndarray  # (n_categories,): each category's share of its attribute, in the training rows


class Model(NamedTuple):
    """A row per cluster. A point costs bias + sum(precision * (x - mean)^2 + offset) + sum(penalty[code])."""

    size: np.ndarray  # (n_clusters,)
    known: np.ndarray  # (n_clusters, n_attributes): the rows in which each attribute is known
    weights: np.ndarray  # (n_clusters, n_attributes): how much each attribute matters
    mean: np.ndarray  # (n_clusters, padded n_numeric), as are the next three
    variance: np.ndarray
    precision: np.ndarray
    offset: np.ndarray
    shares: np.ndarray  # (n_clusters, n_categories + 1): of each category, in its attribute
    penalty: np.ndarray  # (n_clusters, n_categories + 1)
    bias: np.ndarray  # (n_clusters,)


class Method(NamedTuple):
    """Which of the four algorithms to run, and when to stop."""

    max_iter: int
    tolerance: float  # of the objective, for each row
    soft: bool  # EM on likelihoods; otherwise a row belongs to its nearest centre alone
    h: float = math.inf  # hard: LAC's bandwidth; at infinity the weights are equal, which is k-means
    min_kept: int = ALL_ATTRIBUTES  # soft: BIC chooses between these numbers of attributes for a cluster
    max_kept: int = ALL_ATTRIBUTES


def padded(count: int, multiple: int) -> int:
    """The least multiple that is at least `count`.

    >>> padded(17, 16), padded(16, 16)
    (32, 16)
    """
    return math.ceil(count / multiple) * multiple


def empty_model(points: Points, n_clusters: int) -> Model:
    by_attribute = (n_clusters, points.n_numeric + len(points.codes))
    by_number = (n_clusters, len(points.numbers))
    by_category = (n_clusters, len(points.frequencies) + 1)
    return Model(
        size=np.zeros(n_clusters),
        known=np.zeros(by_attribute),
        weights=np.zeros(by_attribute),
        mean=np.zeros(by_number),
        variance=np.zeros(by_number),
        precision=np.zeros(by_number),
        offset=np.zeros(by_number),
        shares=np.zeros(by_category),
        penalty=np.zeros(by_category),
        bias=np.zeros(n_clusters),
    )


@inlined
def part_of(model: Model, first: int, end: int) -> Model:
    """A view of some consecutive clusters."""
    return Model(
        model.size[first:end],
        model.known[first:end],
        model.weights[first:end],
        model.mean[first:end],
        model.variance[first:end],
        model.precision[first:end],
        model.offset[first:end],
        model.shares[first:end],
        model.penalty[first:end],
        model.bias[first:end],
    )
