"""From baskets to their rule table."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.errors import counted, note, warn
from rulesql.measures import find_measure
from rulesql.mining.budget import Budget
from rulesql.mining.coded_rules import N_A, N_AB, CodedRules
from rulesql.mining.collector import Collector
from rulesql.mining.floors import BOUNDED_MEASURES, bounded_floors, threshold_floors
from rulesql.mining.kernels.rules import CODE
from rulesql.mining.plan import Roles, make_plan
from rulesql.mining.search import Search
from rulesql.mining.significance import cutoff, is_stepwise, p_values_of
from rulesql.mining.space import possible_rules
from rulesql.mining.unknowns import incomplete_rows
from rulesql.options.mining import MAX_RULES, Selection, Significance, Thresholds

# A step between the search and the collector, which corrects or drops rules.
Sieve = Callable[[CodedRules], CodedRules]

_DESCENT = 3  # each pass of a search without a floor divides the floor by this, at most
_P_VALUE_BYTES = 32  # each is copied, sorted and compared


@dataclass(frozen=True)
class Miner:
    """One call of `mine`, once its source has been read."""

    con: duckdb.DuckDBPyConnection
    baskets: Baskets
    roles: Roles
    thresholds: Thresholds
    selection: Selection
    significance: Significance
    budget: Budget

    def rules(self) -> duckdb.DuckDBPyRelation:
        """Search, and say what was searched."""
        if self._needs_no_floor():
            floors = np.ones(1, np.int32)
            collector, found_any = self._collect_best()
        else:
            floors = threshold_floors(self.baskets, self.roles, self.thresholds)
            collector, found_any = self._collect(floors)
        note(self._scope(floors))
        if collector.n_rules == 0:
            warn(f"no rules: {self._advice(floors, found_any)}")
        return collector.table()

    def _needs_no_floor(self) -> bool:
        """Whether the caller asks for the best rules and nothing else, by a measure that has a bound."""
        if self.selection.top is None or self.selection.order_by is None:
            return False
        is_bounded = find_measure(self.selection.order_by).name in BOUNDED_MEASURES
        return is_bounded and self.thresholds.is_default and self.significance.alpha is None

    def _collect_best(self) -> tuple[Collector, bool]:
        """Search under ever lower floors, until no rule below them could enter the top."""
        assert self.selection.order_by is not None
        measure = find_measure(self.selection.order_by)
        floors = np.maximum(self.baskets.sizes // 2, 1).astype(np.int32)
        while True:
            collector, found_any = self._collect(floors)
            needed = bounded_floors(self.baskets, measure, collector.bars.merit, floors)
            if (needed == floors).all():
                return collector, found_any
            floors = np.maximum(needed, floors // _DESCENT)

    def _collect(self, floors: np.ndarray) -> tuple[Collector, bool]:
        """Gather the rules that reach the floors. Also say whether the search found any itemset."""
        collector = Collector(self.con, self.baskets, self.selection)
        keeps_all = self.selection.where is None and self.selection.top is None
        search, sieve = start_search(
            self.baskets,
            self.roles,
            floors,
            self.thresholds.min_confidence,
            self.budget,
            keeps_all and self.significance.alpha is None,
        )
        if self.significance.alpha is not None:
            sieve = self._with_significance(search, sieve)

        census_from = max(self.budget.max_rules, MAX_RULES) // 10 if keeps_all else None
        with closing(search.rules(lambda rules: collector.prepare(sieve(rules)))) as batches:
            for position, batch in batches:
                collector.add(position, batch)
                if collector.n_rules > self.budget.max_rules:
                    collector.trim()
                self.budget.check_rules(collector.n_rules, collector.n_bytes)
                if census_from is not None and collector.n_rules > census_from:
                    self._take_census(search, sieve)
                    census_from = None
        collector.trim()
        return collector, search.found_any

    def _with_significance(self, search: Search, sieve: Sieve) -> Sieve:
        """Extend `sieve` to drop the rules that chance could explain. Stepwise, that takes a first pass."""
        significance = self.significance

        def promising(rules: CodedRules) -> np.ndarray:
            p_values = p_values_of(sieve(rules), significance)
            return p_values[p_values <= significance.alpha]

        parts = [np.empty(0)]
        if is_stepwise(significance):
            n_held = 0
            with closing(search.rules(promising)) as batches:
                for _, p_values in batches:
                    parts.append(p_values)
                    n_held += len(p_values)
                    self.budget.check_rules(0, _P_VALUE_BYTES * n_held)
        largest = cutoff(np.concatenate(parts), possible_rules(self.baskets, self.roles), significance)

        def significant(rules: CodedRules) -> CodedRules:
            rules = sieve(rules)
            return rules.take(np.flatnonzero(p_values_of(rules, significance) <= largest))

        return significant

    def _take_census(self, search: Search, sieve: Sieve) -> None:
        """Count the rules without keeping them, so that too many are refused before they fill the memory."""
        total = 0
        with closing(search.rules(lambda rules: sieve(rules).size)) as sizes:
            for _, size in sizes:
                total += size
                self.budget.check_rules(total)

    def _scope(self, floors: np.ndarray) -> str:
        """The length and the thresholds in force."""
        scope = f"Searched the rules of up to {self.roles.max_len} items"
        if floors.max(initial=1) == 1:
            scope += ", however few baskets hold them"
        else:
            scope += f" that at least {_span(floors)} baskets hold"
            if self.thresholds.is_default:
                scope += " (the default: 0.1%, and 2)"
        if self.thresholds.min_confidence > 0:
            scope += f", with a confidence of at least {self.thresholds.min_confidence:g}"
        return scope + "."

    def _advice(self, floors: np.ndarray, found_any: bool) -> str:
        if len(self.baskets) == 0:
            return "there is no basket to count"
        if np.diff(self.baskets.starts).max(initial=0) < 2:
            return "no basket holds two items, so no min_count is low enough; check the source"
        changes = []
        if found_any and self.significance.alpha is not None:
            changes.append("raise alpha")
        if found_any and self.selection.where is not None:
            changes.append("loosen where")
        if self.thresholds.min_confidence > 0:
            changes.append("lower min_confidence")
        if (floor := int(floors.max())) > 1:
            changes.append(f"lower min_count or min_support (a rule now needs {counted(floor, 'basket')})")
        return ", or ".join(changes) or "allow more items on the sides of a rule"


def start_search(
    baskets: Baskets, roles: Roles, floors: np.ndarray, min_confidence: float, budget: Budget, keeps_all: bool
) -> tuple[Search, Sieve]:
    """Count the frequent itemsets, and return the sieve that allows for unknown cells.

    If the caller `keeps_all` that pass the thresholds, too many are refused before any is made.
    """
    # Leaving out unknown rows raises a confidence, so that threshold has to wait for it.
    plan = make_plan(baskets, roles, floors, 0 if baskets.has_unknowns else min_confidence, budget.allowance)
    required = roles.required[roles.required >= 0]
    incomplete = incomplete_rows(baskets, np.append(plan.ranks.table[:, CODE], required), budget.allowance)

    def sieve(rules: CodedRules) -> CodedRules:
        if incomplete is None:
            return rules
        incomplete.discount(rules)
        return rules.take(np.flatnonzero(rules.facts[N_AB] / rules.facts[N_A] >= min_confidence))

    return Search(plan, budget, every_rule_kept=keeps_all and min_confidence == 0), sieve


def _span(floors: np.ndarray) -> str:
    if floors.min() == floors.max():
        return f"{floors.max():,}"
    return f"{floors.min():,} to {floors.max():,}"
