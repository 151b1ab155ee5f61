"""Greedy k-means++ (Arthur and Vassilvitskii 2007), from which all four methods start."""

import math
from collections.abc import Sequence

import numpy as np

from rulesql.clusterers.model import Points
from rulesql.runtime.jit import inlined, step

_UNSEEDED = 1e30  # every row's distance at first, so that the first seed is drawn uniformly
_NO_CANDIDATE = -1.0


def draw_candidates(sizes: Sequence[int], generators: Sequence[np.random.Generator]) -> np.ndarray:
    """Uniform numbers for several clusterings: a row for each cluster, a column for each candidate seed."""
    n_candidates = [2 + int(math.log(size)) for size in sizes]
    draws = np.full((sum(sizes), max(n_candidates)), _NO_CANDIDATE)
    first = 0
    for size, width, random in zip(sizes, n_candidates, generators, strict=True):
        draws[first : first + size, :width] = random.random((size, width))
        draws[first, 1:] = _NO_CANDIDATE
        first += size
    return draws


@inlined
def seed(points: Points, draws: np.ndarray, labels: np.ndarray) -> None:
    """Give each row to the nearest of some well-spread rows, one for each row of `draws`."""
    nearest = np.empty(len(labels))
    trial = np.empty(len(labels))
    best = np.empty(len(labels))
    for i in range(points.n_rows):
        nearest[i] = _UNSEEDED
    potential = _UNSEEDED * points.n_rows  # the sum of `nearest`
    for c in range(len(draws)):
        least = np.inf
        for attempt in range(draws.shape[1]):
            if draws[c, attempt] == _NO_CANDIDATE:
                break
            candidate = _row_at(nearest[: points.n_rows], draws[c, attempt] * potential)
            _fill_distances(points, candidate, trial)
            total = 0.0
            for i in range(points.n_rows):
                total += min(trial[i], nearest[i])
            if total < least:
                least = total
                best, trial = trial, best
        potential = least
        for i in range(points.n_rows):
            is_nearer = c == 0 or best[i] < nearest[i]
            labels[i] = c if is_nearer else labels[i]
            nearest[i] = best[i] if is_nearer else nearest[i]


@step
def _row_at(lengths: np.ndarray, position: float) -> int:
    """The row that lies at `position` when the rows are laid end to end."""
    for row in range(len(lengths)):
        if position < lengths[row]:
            return row
        position -= lengths[row]
    return len(lengths) - 1


@step
def _fill_distances(points: Points, centre: int, distances: np.ndarray) -> None:
    """The squared distance of each row from the row `centre`."""
    for i in range(len(distances)):
        distances[i] = 0.0
    for j in range(points.n_numeric):
        numbers, value = points.numbers[j], points.numbers[j, centre]
        for i in range(len(distances)):
            distances[i] += (numbers[i] - value) ** 2
    for at in range(len(points.incomplete)):  # a missing number was charged as a zero
        refund = points.numbers[points.incomplete[at], centre] ** 2
        for i in range(len(distances)):
            distances[i] -= refund * points.is_missing[at, i]
    missing_code = len(points.frequencies)
    for j in range(len(points.codes)):
        codes, code = points.codes[j], points.codes[j, centre]
        for i in range(len(codes)):
            distances[i] += 2.0 if codes[i] != code and codes[i] != missing_code else 0.0
