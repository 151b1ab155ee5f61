"""`rulesql.prune`."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any

import duckdb
import numpy as np

from rulesql.baskets.encoding import number_rows
from rulesql.measures import Measure
from rulesql.measures.calls import is_costly
from rulesql.mining.coded_rules import casts
from rulesql.operations.given import GivenRules, Merits
from rulesql.operations.trie import Trie, bucket, subsets
from rulesql.runtime import arrow
from rulesql.runtime.jit import kernel, lean_kernel
from rulesql.runtime.threads import stream

_RULES_PER_JOB = 1 << 15
_ROUNDING = 1e-13  # scores this close may be equal
_FAITHFUL = 2**26  # different ratios of smaller counts are different doubles


def prune(
    rules: Any, measure: str = "confidence", *, con: duckdb.DuckDBPyConnection | None = None
) -> duckdb.DuckDBPyRelation:
    """Drop each rule that a more general one matches or beats.

    A rule is more general if it has the same consequent, the same values in the `by` columns, and only
    part of the antecedent. A rule whose score is NULL stays, and removes no other.

    Args:
        rules: A rule table, a file that holds one, or a list of rules.
        measure: Any measure, taken in its own direction, or a column of yours in which higher is better.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        The other rules, in their order and with all their columns.
    """
    given = GivenRules(rules, con)
    merits = given.merits(measure)
    stays = ~_beaten(given, merits, _rivals(given, merits.rising))
    kept = given.table.filter(arrow.from_numpy(stays.view(np.int8)).cast("bool"))
    types = {name: str(kind) for name, kind in given.types.items()}
    return given.con.from_arrow(kept).select(", ".join(casts(types)))


def _rivals(given: GivenRules, merits: np.ndarray) -> np.ndarray:
    """For each rule, the best of the more general ones, or -1."""
    ends, antecedents, consequents, _ = given.coded
    segments = np.zeros(len(given), np.int32)
    if given.by:
        segments = number_rows(given.con, [given.table[name] for name in given.by]).codes
    goals = Trie.of(ends[1], consequents, segments, segments.max(initial=0) + 1)
    trie = Trie.of(ends[0], antecedents, goals.nodes, goals.size)
    best, order = _best_at(trie.nodes, merits, trie.size), bucket(goals.nodes, goals.size)[1]
    rivals = np.empty(len(given), np.int32)

    def work(first: int, stop: np.ndarray) -> Iterator[None]:
        rules = order[first : first + _RULES_PER_JOB]  # one tree at a time stays in the cache
        found = np.empty((trie.size, 2), np.int32)
        _find_rivals(
            trie.children, trie.labels, goals.nodes, ends[0], antecedents, *best, rules, found, rivals
        )
        yield

    list(stream(work, range(0, len(given), _RULES_PER_JOB), given.threads, "Pruning"))
    return rivals


def _beaten(given: GivenRules, merits: Merits, rivals: np.ndarray) -> np.ndarray:
    """Whether each rule's rival scores at least as well. The counts decide where rounding could."""
    own = merits.rising
    theirs = np.where(rivals >= 0, own[rivals], np.nan)
    beaten = theirs >= own
    if (measure := merits.measure) is None or is_costly(measure.formula):
        return beaten
    counts = given.counts or []
    with np.errstate(invalid="ignore"):
        gap = np.abs(theirs - own)
    # A small score may be the difference of two shares, and carry their rounding.
    close = gap < _ROUNDING * np.maximum(np.abs(own), 1)
    doubtful = np.flatnonzero(close & ((theirs != own) | (counts[0] >= _FAITHFUL)))
    exact = cache(lambda *four: _exact(measure, four))
    for rule in doubtful:
        mine, other = (exact(*(count[row] for count in counts)) for row in (rule, rivals[rule]))
        if mine is None or other is None:
            beaten[rule] |= gap[rule] < _ROUNDING * abs(own[rule])
        else:
            beaten[rule] = other >= mine
    return beaten


def _exact(measure: Measure, counts: tuple[float, ...]) -> Fraction | None:
    """The score as a fraction, higher being better. None if the formula takes a root."""
    value: Any = measure.formula(*map(Fraction, counts))
    if not isinstance(value, Fraction):
        return None
    return value if measure.higher_is_better else -value


@kernel
def _best_at(nodes: np.ndarray, merits: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The best rule at each node and its merit. A node without a rule has -1 and NaN."""
    rules, best = np.full(size, -1, np.int32), np.full(size, np.nan)
    for rule, node in enumerate(nodes):
        if np.isnan(best[node]) or merits[rule] > best[node]:
            rules[node], best[node] = rule, merits[rule]
    return rules, best


@lean_kernel
def _find_rivals(
    children: np.ndarray,
    labels: np.ndarray,
    roots: np.ndarray,
    ends: np.ndarray,
    antecedents: np.ndarray,
    best_rules: np.ndarray,
    best_merits: np.ndarray,
    rules: np.ndarray,
    found: np.ndarray,
    rivals: np.ndarray,
) -> None:
    for rule in rules:
        size = subsets(children, labels, roots[rule], antecedents[ends[rule] : ends[rule + 1]], found)
        winner = found[0, 0]
        for row in range(1, size - 1):  # between the root and the antecedent itself
            if np.isnan(best_merits[winner]) or best_merits[found[row, 0]] > best_merits[winner]:
                winner = found[row, 0]
        rivals[rule] = best_rules[winner]
