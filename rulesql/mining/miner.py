"""From a source to its rule table."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, TypeVar

import duckdb
import numpy as np

from rulesql.baskets import Baskets, load_baskets
from rulesql.mining.coded_rules import N_A, N_AB, CodedRules
from rulesql.mining.kernels.rules import CODE
from rulesql.mining.plan import Roles, make_plan
from rulesql.mining.search import Budget, Search, within_memory
from rulesql.mining.selection import Selection, Wanted
from rulesql.mining.significance import cutoff, is_stepwise, p_values_of
from rulesql.mining.space import possible_rules
from rulesql.mining.unknowns import incomplete_rows
from rulesql.options.checks import check_whole
from rulesql.options.mining import MAX_RULES, Consequents, Constraints, Significance, Thresholds
from rulesql.options.shape import Shape
from rulesql.sources import Source

Options = TypeVar("Options", Shape, Thresholds, Constraints, Consequents, Wanted, Significance)
Sieve = Callable[[CodedRules], CodedRules]


@dataclass(frozen=True)
class Outcome:
    """The rules kept, what was read, and what to change if there are no rules."""

    selection: Selection
    summary: list[str]
    advice: str

    @cached_property
    def rules(self) -> duckdb.DuckDBPyRelation:
        return self.selection.table()


def run(
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    max_rules: int = MAX_RULES,
    relabel: Callable[[Baskets], Baskets] = lambda baskets: baskets,
    **options: Any,
) -> Outcome:
    """Mine as `rulesql.mine` does, and also say what happened.

    The rule table takes its items and segments from `relabel(baskets)`.
    """

    def group(kind: type[Options]) -> Options:
        return kind(**{each.name: options.pop(each.name) for each in fields(kind) if each.name in options})

    shape, thresholds, constraints = group(Shape), group(Thresholds), group(Constraints)
    consequents = group(Consequents)
    wanted, significance = group(Wanted), group(Significance)
    if options:
        raise TypeError(f"unknown options: {', '.join(options)}")
    check_whole("max_len", constraints.max_len, 2)
    check_whole("max_rules", max_rules, 1)
    with within_memory():
        con, baskets = load_baskets(source, con, shape)
        roles, budget = (
            Roles.of(con, baskets, constraints, consequents.max_consequent),
            Budget.of(con, max_rules),
        )
        selection = Selection(con, baskets, relabel(baskets), wanted)
        unselected = wanted.where is None and wanted.top is None
        search, sieve = _search(baskets, roles, thresholds, budget, unselected and significance.alpha is None)
        if significance.alpha is not None:
            sieve = _significant(search, sieve, significance, possible_rules(baskets, roles))
        _gather(search, sieve, selection, unselected)
    return Outcome(selection, _summary(baskets), _advice(baskets, search, thresholds, wanted, significance))


def _search(
    baskets: Baskets, roles: Roles, thresholds: Thresholds, budget: Budget, every_rule_kept: bool
) -> tuple[Search, Sieve]:
    """Count, and return the step that finishes a batch of rules."""
    # Leaving out unknown rows raises a confidence, so that threshold has to wait for it.
    plan = make_plan(baskets, roles, thresholds, 0 if baskets.has_unknowns else thresholds.min_confidence)
    incomplete = incomplete_rows(
        baskets, np.append(plan.ranks.table[:, CODE], roles.required[roles.required >= 0])
    )
    every_rule_kept &= thresholds.min_confidence == 0

    def sieve(rules: CodedRules) -> CodedRules:
        if incomplete is None:
            return rules
        incomplete.discount(rules)
        return rules.take(np.flatnonzero(rules.facts[N_AB] / rules.facts[N_A] >= thresholds.min_confidence))

    return Search(plan, budget, every_rule_kept=every_rule_kept), sieve


def _significant(search: Search, sieve: Sieve, significance: Significance, tests: int) -> Sieve:
    """Extend `sieve` to drop the rules that chance could explain. Stepwise, that takes a first pass."""

    def promising(rules: CodedRules) -> np.ndarray:
        p_values = p_values_of(sieve(rules), significance)
        return p_values[p_values <= significance.alpha]

    p_values, size = [np.empty(0)], 0
    if is_stepwise(significance):
        with closing(search.rules(promising)) as batches:
            for _, batch in batches:
                p_values.append(batch)
                size += 4 * batch.nbytes  # they are copied, sorted and compared
                search.budget.check_rules(0, size)
    largest = cutoff(np.concatenate(p_values), tests, significance)

    def significant(rules: CodedRules) -> CodedRules:
        rules = sieve(rules)
        return rules.take(np.flatnonzero(p_values_of(rules, significance) <= largest))

    return significant


def _gather(search: Search, sieve: Sieve, selection: Selection, unselected: bool) -> None:
    budget = search.budget
    with closing(search.rules(lambda rules: selection.prepare(sieve(rules)))) as batches:
        for position, batch in batches:
            selection.add(position, batch)
            if selection.rules > budget.max_rules:
                selection.trim()
            budget.check_rules(selection.rules, selection.size)
            if unselected and selection.rules > max(budget.max_rules, MAX_RULES) // 10:
                _take_census(search, sieve)
                unselected = False
    selection.trim()


def _take_census(search: Search, sieve: Sieve) -> None:
    """Count the rules without keeping them, so that too many are refused before they fill the memory."""
    total = 0
    with closing(search.rules(lambda rules: sieve(rules).size)) as sizes:
        for _, size in sizes:
            total += size
            search.budget.check_rules(total)


def _summary(baskets: Baskets) -> list[str]:
    segments = f" in {len(baskets.sizes):,} segments" if baskets.segments else ""
    return [
        f"Read {len(baskets):,} baskets of {baskets.n_items:,} different items{segments}.",
        *baskets.notes,
    ]


def _advice(
    baskets: Baskets, search: Search, thresholds: Thresholds, wanted: Wanted, significance: Significance
) -> str:
    if np.diff(baskets.starts).max(initial=0) < 2:
        return "No rules: no basket holds two items, so no min_count is low enough; check the source."
    least = thresholds.least_count(int(baskets.sizes.max()))
    changes = [f"lower min_count or min_support (a rule now needs {least:,} baskets)"] * (least > 1)
    if search.found_any:
        changes += ["lower min_confidence"] * (thresholds.min_confidence > 0)
        changes += ["loosen where"] * (wanted.where is not None) + ["raise alpha"] * (
            significance.alpha is not None
        )
    return f"No rules: {', or '.join(reversed(changes)) or 'allow more items on the sides of a rule'}."
