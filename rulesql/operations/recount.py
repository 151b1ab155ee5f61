"""Given rules, counted in every segment of some baskets."""

from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from rulesql.baskets import Baskets
from rulesql.errors import LimitError, counted
from rulesql.mining.budget import Budget
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_A, N_FACTS, SEGMENT, CodedRules, N
from rulesql.mining.unknowns import incomplete_rows
from rulesql.operations.counting import count_rules
from rulesql.operations.trie import Trie
from rulesql.runtime.threads import stream

Result = TypeVar("Result")

FEWER_ROWS = "hand in fewer rules, or use a coarser by"
ROW_BYTES = 20  # three counts, and the row's number
_BATCH = 1 << 16


class Distinct(NamedTuple):
    """The first of each set of rules with the same sides, and for each rule the place of its set."""

    rules: CodedRules
    places: np.ndarray


def distinct(rules: CodedRules) -> Distinct:
    antecedents = Trie.of(rules.offsets[ANTECEDENT], rules.antecedents, np.zeros(rules.size), 1)
    both = Trie.of(rules.offsets[CONSEQUENT], rules.consequents, antecedents.nodes, antecedents.size)
    rows = np.arange(rules.size, dtype=np.int32)
    first_at_node = np.full(both.size, rules.size, np.int32)
    np.minimum.at(first_at_node, both.nodes, rows)
    first_equal = first_at_node[both.nodes]
    is_first = first_equal == rows
    places = is_first.cumsum(dtype=np.int32)[first_equal] - 1
    return Distinct(rules if is_first.all() else rules.take(rows[is_first]), places)


class Recount:
    """A row for every rule in every segment, with its counts."""

    def __init__(self, baskets: Baskets, rules: CodedRules, budget: Budget) -> None:
        self._rules = rules
        self._sizes = baskets.sizes
        self._threads = budget.threads
        self.size = rules.size * len(self._sizes)
        if self.size > budget.max_rules:
            raise LimitError(
                f"{counted(rules.size, 'rule')} in {counted(len(self._sizes), 'segment')} are more than "
                f"max_rules={budget.max_rules:,}; {FEWER_ROWS}, or raise max_rules"
            )
        budget.allowance.require(ROW_BYTES * self.size, FEWER_ROWS)
        self._counts = count_rules(baskets, rules, budget.allowance).reshape(-1, 3)
        self._incomplete = incomplete_rows(baskets, np.arange(baskets.n_items), budget.allowance)

    def at(self, rows: np.ndarray) -> CodedRules:
        """The rules of some rows, with their counts. Row `s * n_rules + r` is rule r in segment s."""
        batch = self._rules.take(rows % max(self._rules.size, 1))
        batch = batch._replace(facts=self._plain_facts(rows))
        if self._incomplete:
            self._incomplete.discount(batch)
        return batch

    def facts_at(self, rows: np.ndarray) -> np.ndarray:
        """`at(rows).facts`, which needs the rules' items only where cells are unknown."""
        return self.at(rows).facts if self._incomplete else self._plain_facts(rows)

    def _plain_facts(self, rows: np.ndarray) -> np.ndarray:
        facts = np.empty((N_FACTS, len(rows)), np.int32)
        facts[SEGMENT] = rows // max(self._rules.size, 1)
        facts[N] = self._sizes[facts[SEGMENT]]
        facts[N_A:SEGMENT] = self._counts.take(rows, axis=0).T
        return facts

    def batches(
        self, chosen: np.ndarray, finish: Callable[[CodedRules], Result]
    ) -> Generator[tuple[int, Result], None, None]:
        """What `finish` makes of each batch of the rows `chosen`, with the batch's position."""

        def work(first: int, stop: np.ndarray) -> Iterator[Result]:
            yield finish(self.at(chosen[first : first + _BATCH]))

        return stream(work, range(0, len(chosen), _BATCH), self._threads, "Scoring")
