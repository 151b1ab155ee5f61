"""Join classes of variables two at a time, and find the levels at which that is significant.

Variables are numbered from 0. A class keeps the number of its first variable, and its row and column in each
matrix. A join changes one row and one column and searches the matrix once, so m variables take m ** 3 steps.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np


class Join(NamedTuple):
    """One level of a tree: two classes, and the loss (see `indices.from_loss`) of the two together."""

    left: list[int]
    right: list[int]
    loss: float


class Linkage(ABC):
    """How the loss of joining two classes follows from the losses of pairs.

    Attributes:
        between: Shape (m, m). What is kept of the pairs from each class to each other one.
        sizes: Shape (m,). The number of variables in each class.
    """

    def __init__(self, pair_losses: np.ndarray) -> None:
        self.between = pair_losses.copy()
        self.sizes = np.ones(len(pair_losses))

    @abstractmethod
    def merge(self, left: int, right: int) -> None:
        """Put the class `right` into the class `left`."""

    @abstractmethod
    def losses(self, left: int | slice, right: int | slice) -> np.ndarray:
        """The losses of joining one class to each of the others, on either side."""


class Cohesion(Linkage):
    """The geometric mean over a class's ordered pairs: a mean of `-ln(cohesion)`, added up in logarithms."""

    def __init__(self, pair_losses: np.ndarray) -> None:
        super().__init__(pair_losses)
        self.within = np.full(len(pair_losses), -np.inf)  # the same sum as `between`, inside each class

    def merge(self, left: int, right: int) -> None:
        self.within[left] = self._total(left, right)
        self.between[left] = np.logaddexp(self.between[left], self.between[right])
        self.between[:, left] = np.logaddexp(self.between[:, left], self.between[:, right])
        self.sizes[left] += self.sizes[right]

    def losses(self, left: int | slice, right: int | slice) -> np.ndarray:
        size = self.sizes[left] + self.sizes[right]
        return self._total(left, right) - np.log(size * (size - 1) / 2)

    def _total(self, left: int | slice, right: int | slice) -> np.ndarray:
        return np.logaddexp(np.logaddexp(self.within[left], self.within[right]), self.between[left, right])


class Similarity(Linkage):
    """The highest similarity between two classes, to the power of the product of their sizes."""

    def merge(self, left: int, right: int) -> None:
        self.between[left] = np.minimum(self.between[left], self.between[right])
        self.between[:, left] = self.between[left]
        self.sizes[left] += self.sizes[right]

    def losses(self, left: int | slice, right: int | slice) -> np.ndarray:
        return self.between[left, right] + np.log(self.sizes[left] * self.sizes[right])


def join_classes(linkage: Linkage) -> list[Join]:
    """Make the best join until each that is left has an infinite loss. Ties go to the lowest numbers."""
    losses = linkage.between.copy()
    np.fill_diagonal(losses, np.inf)
    members = [[variable] for variable in range(len(losses))]
    is_open = np.ones(len(losses), bool)
    joins: list[Join] = []
    while True:
        left, right = divmod(int(losses.argmin()), len(losses))
        if losses[left, right] == np.inf:
            return joins
        joins.append(Join(members[left], members[right], float(losses[left, right])))
        members[left] = members[left] + members[right]
        linkage.merge(left, right)
        is_open[right] = False
        losses[right] = np.inf
        losses[:, right] = np.inf
        losses[left] = np.where(is_open, linkage.losses(left, slice(None)), np.inf)
        losses[:, left] = np.where(is_open, linkage.losses(slice(None), left), np.inf)
        losses[left, left] = np.inf


def significant_levels(joins: list[Join], strengths: np.ndarray) -> np.ndarray:
    """Whether at each level the agreement of the classes with the pairs' order rises more than next to it.

    The agreement is the standardised number of couples of pairs, one joined and one not, in which the joined
    one is the stronger. That is all the couples that a joined pair wins, less those among the joined.

    Args:
        joins: The levels.
        strengths: Shape (m, m), without NaN. Any numbers in the order of the pairs.
    """
    ranked = np.sort(strengths[~np.eye(len(strengths), dtype=bool)])
    n_pairs = len(ranked)
    weaker = np.searchsorted(ranked, strengths)  # pairs that tie have the same number
    joined_by_rank = np.zeros(n_pairs, np.int64)
    n_joined = wins = ties = 0
    agreements = [0.0]
    for join in joins:
        new = weaker[np.ix_(join.left, join.right)]
        n_joined += new.size
        wins += int(new.sum())
        ranks, counts = np.unique(new, return_counts=True)
        ties += int(np.sum(counts * joined_by_rank[ranks] + counts * (counts - 1) // 2))
        joined_by_rank[ranks] += counts
        wins_among_joined = n_joined * (n_joined - 1) // 2 - ties
        couples = n_joined * (n_pairs - n_joined)
        agreements.append((wins - wins_among_joined - couples / 2) / (couples * (n_pairs + 1) / 12) ** 0.5)
    rises = np.pad(np.diff(agreements), 1, constant_values=-np.inf)
    return (rises[1:-1] > rises[:-2]) & (rises[1:-1] > rises[2:])
