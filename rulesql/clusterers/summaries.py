"""Summarise each cluster from its rows: the first half of the M step."""

from typing import NamedTuple

import numpy as np

from rulesql.clusterers.model import Model, Points
from rulesql.runtime.jit import step


class Sums(NamedTuple):
    """What the summaries are drawn from.

    A row's terms are its numbers, their squares, `is_missing` of each incomplete attribute, and a 1.
    """

    terms: np.ndarray  # (n_rows, padded n_terms)
    of_terms: np.ndarray  # (most clusters, padded n_terms)
    of_categories: np.ndarray  # (most clusters, n_categories + 1)


@step
def clear(sums: Sums) -> None:
    for c in range(len(sums.of_terms)):
        for term in range(sums.of_terms.shape[1]):
            sums.of_terms[c, term] = 0.0
        for code in range(sums.of_categories.shape[1]):
            sums.of_categories[c, code] = 0.0


@step
def _add_row(points: Points, sums: Sums, c: int, row: int, share: float) -> None:
    totals, terms = sums.of_terms[c], sums.terms[row]
    for term in range(len(totals)):
        totals[term] += share * terms[term]
    for j in range(len(points.codes)):
        sums.of_categories[c, points.codes[j, row]] += share


@step
def move_rows(points: Points, sums: Sums, labels: np.ndarray, counted: np.ndarray) -> None:
    """Update the sums for the rows whose label has changed. `counted` holds their last one, or -1."""
    for row in range(points.n_rows):
        if labels[row] != counted[row]:
            if counted[row] >= 0:
                _add_row(points, sums, counted[row], row, -1.0)
            _add_row(points, sums, labels[row], row, 1.0)
            counted[row] = labels[row]


@step
def add_shares(points: Points, sums: Sums, memberships: np.ndarray, members: np.ndarray) -> None:
    """Add each row to every cluster by its share there. `members` is room for a number for each row."""
    for c in range(len(memberships)):
        shares, totals = memberships[c], sums.of_terms[c]
        n_members = 0
        for row in range(points.n_rows):
            members[np.uint64(n_members)] = row
            n_members += shares[row] > 0
        # Four rows at a time, so that each total is loaded and stored a quarter as often.
        n_in_fours = n_members - n_members % 4
        for at in range(0, n_in_fours, 4):
            share0, terms0 = shares[members[at]], sums.terms[members[at]]
            share1, terms1 = shares[members[at + 1]], sums.terms[members[at + 1]]
            share2, terms2 = shares[members[at + 2]], sums.terms[members[at + 2]]
            share3, terms3 = shares[members[at + 3]], sums.terms[members[at + 3]]
            for term in range(len(totals)):
                pair = share0 * terms0[term] + share1 * terms1[term]
                totals[term] += pair + (share2 * terms2[term] + share3 * terms3[term])
        for j in range(len(points.codes)):
            for at in range(n_in_fours):
                sums.of_categories[c, points.codes[j, members[at]]] += shares[members[at]]
        for at in range(n_in_fours, n_members):
            _add_row(points, sums, c, members[at], shares[members[at]])


@step
def summarise(points: Points, sums: Sums, model: Model) -> None:
    """Fill each cluster's size, means, variances and category shares. What it lacks is the table's."""
    n_numeric = points.n_numeric
    for c in range(len(model.size)):
        totals, known = sums.of_terms[c], model.known[c]
        model.size[c] = totals[2 * n_numeric + len(points.incomplete)]
        for j in range(n_numeric):
            known[j] = model.size[c]
        for at in range(len(points.incomplete)):
            known[points.incomplete[at]] -= totals[2 * n_numeric + at]
        for j in range(n_numeric):
            if known[j] > 0:
                mean = totals[j] / known[j]
                model.mean[c, j] = mean
                model.variance[c, j] = max(totals[n_numeric + j] / known[j] - mean * mean, 0.0)
            else:
                model.mean[c, j] = 0.0
                model.variance[c, j] = 1.0
        for j in range(len(points.codes)):
            count = 0.0
            for code in range(points.starts[j], points.starts[j + 1]):
                count += sums.of_categories[c, code]
            known[n_numeric + j] = count
            for code in range(points.starts[j], points.starts[j + 1]):
                share = sums.of_categories[c, code] / count if count else points.frequencies[code]
                model.shares[c, code] = share
