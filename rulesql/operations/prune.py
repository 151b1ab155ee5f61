"""`rulesql.prune`."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import duckdb
import numpy as np

from rulesql.baskets.numbering import number_rows
from rulesql.errors import counted, note
from rulesql.functions.connection import working_connection
from rulesql.measures import Measure
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, CodedRules
from rulesql.operations.encoded import encode
from rulesql.operations.trie import Trie, bucket, subsets
from rulesql.options.checks import Names
from rulesql.options.operations import PRUNE
from rulesql.ruletable.display import displayable
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import FEWER_RULES_IN, Rules, RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.jit import kernel, lean_kernel
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.threads import stream

_RULES_PER_JOB = 1 << 15
_ROUNDING = 1e-13  # scores this close may be equal
_FAITHFUL = 2**26  # different ratios of smaller counts are different doubles


@PRUNE.document
def prune(
    rules: Rules,
    measure: str = "confidence",
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
) -> duckdb.DuckDBPyRelation:
    """Drop each rule that a more general one matches or beats.

    A rule is more general if it has the same consequent, the same segment, and only part of the
    antecedent. A rule whose score is NULL stays, and removes no other.

    >>> rules = [
    ...     {"antecedent": ["gin"], "consequent": "tonic", "confidence": 0.9},
    ...     {"antecedent": ["gin", "tea"], "consequent": "tonic", "confidence": 0.8},
    ... ]
    >>> prune(rules).fetchall()
    [(['gin'], ['tonic'], 0.9)]

    Args:
        rules: A rule table, a file that holds one, or a list of rules.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        The other rules, in their order and with all their columns.
    """
    with within_memory(FEWER_RULES_IN):
        table = RuleTable(rules, working_connection(con, rules), by)
        score = table.score(measure)
        merits = score.merits()
        coded = encode(table).rules
        segments = np.zeros(len(table), np.int32)
        if table.segments:
            segments = number_rows([table.table[name] for name in table.segments]).codes
        rivals = general_rivals(coded, segments, merits, allowance(table.con).threads)
        stays = ~_is_beaten(score, merits, rivals)
        note(f"Kept {stays.sum():,} of {counted(len(table), 'rule')}.")
        kept = table.table.filter(arrow.from_numpy(stays.view(np.int8)).cast("bool"))
        return displayable(table.relation(kept))


class _Best(NamedTuple):
    """For each node of a trie, the best rule that ends there and its merit, or else -1 and NaN."""

    rules: np.ndarray
    merits: np.ndarray


def general_rivals(rules: CodedRules, segments: np.ndarray, merits: np.ndarray, threads: int) -> np.ndarray:
    """For each rule, the best of the more general ones, or -1."""
    # The antecedents of each consequent of each segment make a tree of their own.
    consequents = Trie.of(rules.offsets[CONSEQUENT], rules.consequents, segments, segments.max(initial=0) + 1)
    antecedents = Trie.of(rules.offsets[ANTECEDENT], rules.antecedents, consequents.nodes, consequents.size)
    best = _Best(*_best_at_nodes(antecedents.nodes, merits, antecedents.size))
    _, by_tree = bucket(consequents.nodes, consequents.size)  # one tree at a time stays in the cache
    rivals = np.empty(rules.size, np.int32)

    def work(first: int, stop: np.ndarray) -> Iterator[None]:
        chosen = by_tree[first : first + _RULES_PER_JOB]
        found = np.empty((antecedents.size, 2), np.int32)
        _find_rivals(rules, chosen, antecedents, consequents.nodes, best, found, rivals)
        yield

    list(stream(work, range(0, rules.size, _RULES_PER_JOB), threads, "Pruning"))
    return rivals


def _is_beaten(score: Score, merits: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Whether each rule's rival scores at least as well. The counts decide where rounding could."""
    theirs = np.where(rivals >= 0, merits[rivals], np.nan)
    beaten = theirs >= merits
    measure, counts = score.measure, score.counts
    if measure is None or counts is None or measure.is_costly:
        return beaten

    with np.errstate(invalid="ignore"):
        gap = np.abs(theirs - merits)
    # A small score may be the difference of two shares, and carry their rounding.
    is_close = gap < _ROUNDING * np.maximum(np.abs(merits), 1)
    may_be_rounded = (theirs != merits) | (counts[0] >= _FAITHFUL)

    @cache
    def exact(*four_counts: float) -> Fraction | None:
        return _exact_merit(measure, four_counts)

    for rule in np.flatnonzero(is_close & may_be_rounded):
        own = exact(*(count[rule] for count in counts))
        other = exact(*(count[rivals[rule]] for count in counts))
        if own is None or other is None:
            beaten[rule] |= gap[rule] < _ROUNDING * abs(merits[rule])
        else:
            beaten[rule] = other >= own
    return beaten


def _exact_merit(measure: Measure, counts: tuple[float, ...]) -> Fraction | None:
    """The score as a fraction, higher being better. None if the formula takes a root."""
    value: object = measure.formula(*map(Fraction, counts))
    if not isinstance(value, Fraction):
        return None
    return value if measure.higher_is_better else -value


@kernel
def _best_at_nodes(nodes: np.ndarray, merits: np.ndarray, n_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The fields of `_Best`, from the node and the merit of each rule."""
    best_rules = np.full(n_nodes, -1, np.int32)
    best_merits = np.full(n_nodes, np.nan)
    for rule, node in enumerate(nodes):
        if np.isnan(best_merits[node]) or merits[rule] > best_merits[node]:
            best_rules[node] = rule
            best_merits[node] = merits[rule]
    return best_rules, best_merits


@lean_kernel
def _find_rivals(
    rules: CodedRules,
    chosen: np.ndarray,
    trie: Trie,
    roots: np.ndarray,
    best: _Best,
    found: np.ndarray,
    rivals: np.ndarray,
) -> None:
    """Fill `rivals` for the `chosen` rules. `found` is room for `subsets`."""
    for rule in chosen:
        antecedent = rules.antecedents[rules.offsets[ANTECEDENT, rule] : rules.offsets[ANTECEDENT, rule + 1]]
        n_found = subsets(trie.children, trie.labels, roots[rule], antecedent, found)
        winner = found[0, 0]
        for row in range(1, n_found - 1):  # between the root and the antecedent itself
            node = found[row, 0]
            if np.isnan(best.merits[winner]) or best.merits[node] > best.merits[winner]:
                winner = node
        rivals[rule] = best.rules[winner]
