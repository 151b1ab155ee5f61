"""`rulesql.rescore`."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.errors import LimitError
from rulesql.mining.coded_rules import N_A, SEGMENT, CodedRules, N
from rulesql.mining.search import Budget
from rulesql.mining.selection import Selection, Wanted
from rulesql.mining.significance import cutoff, p_values_of
from rulesql.mining.unknowns import incomplete_rows
from rulesql.operations.counting import count_rules
from rulesql.operations.given import GivenRules
from rulesql.operations.matching import match
from rulesql.operations.trie import Trie
from rulesql.options.checks import Names, check_whole
from rulesql.options.mining import MAX_RULES, Significance
from rulesql.options.shape import Shape
from rulesql.runtime.threads import stream
from rulesql.sources import Source

Result = TypeVar("Result")

_BATCH = 1 << 16


def rescore(
    rules: Any,
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    measures: Names = None,
    where: str | None = None,
    order_by: str | None = None,
    top: int | None = None,
    alpha: float | None = None,
    correction: str = "holm",
    test: Literal["fisher", "ipee"] = "fisher",
    max_rules: int = MAX_RULES,
    **shape: Any,
) -> duckdb.DuckDBPyRelation:
    """Count and score given rules on a source. A rule that never occurs there stays, with zero counts.

        rulesql.rescore([("bread", "butter")], "sales", basket="order_id", item="product", by="month")

    Args:
        rules: A rule table, a file that holds one, or a list of `(antecedent, consequent)` pairs. Only
            the sides are read, and each distinct rule is counted once in every segment of the source.
        source: As for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.
        measures: The score columns, as for `mine`.
        where: A SQL condition on the counts and on any measures.
        order_by: A measure by which to rank the rules. Without one they keep their order in each segment.
        top: How many of the best to keep, in each segment.
        alpha: Keep the rules that are significant at this level, allowing for every rule in every segment.
        correction: "holm", "bonferroni", "bh" (Benjamini-Hochberg) or "none".
        test: "fisher" tests against independence, and "ipee" against a confidence of one half.
        max_rules: Past this many rules times segments, an error and no result.
        **shape: `basket`, `item`, `columns`, `missing`, `hierarchy` and `by`, as for `mine`.

    Returns:
        A rule table, as `mine` gives, whose items have the type that they had in `rules`.
    """
    wanted, significance = (
        Wanted(measures, where, order_by, top),
        Significance(alpha=alpha, correction=correction, test=test),
    )
    check_whole("max_rules", max_rules, 1)
    given = GivenRules(rules, con, source, columns=())
    baskets = match(given, source, Shape(**shape)).coded
    selection = Selection(given.con, baskets, baskets, wanted)
    counted = _Counted(baskets, _distinct(given.coded), Budget.of(given.con, max_rules))

    chosen = np.arange(counted.size)
    if alpha is not None:
        parts = dict(counted.batches(chosen, lambda batch: p_values_of(batch, significance)))
        p_values = np.concatenate([np.empty(0), *(parts[position] for position in sorted(parts))])
        chosen = chosen[p_values <= cutoff(p_values, counted.size, significance)]
    for position, batch in counted.batches(chosen, selection.prepare):
        selection.add(position, batch)
    selection.trim()
    return selection.table()


def _distinct(rules: CodedRules) -> CodedRules:
    """The first of each set of rules with the same sides."""
    starts = Trie.of(rules.ends[0], rules.antecedents, np.zeros(rules.size), 1)
    nodes = Trie.of(rules.ends[1], rules.consequents, starts.nodes, starts.size).nodes
    if np.bincount(nodes).max(initial=0) < 2:
        return rules
    return rules.take(np.sort(np.unique(nodes, return_index=True)[1]))


class _Counted:
    """A row for every rule in every segment, with its counts."""

    def __init__(self, baskets: Baskets, rules: CodedRules, budget: Budget) -> None:
        self._rules, self._sizes, self._threads = rules, baskets.sizes, budget.threads
        self.size = rules.size * len(self._sizes)
        if self.size > budget.max_rules:
            raise LimitError(
                f"{rules.size:,} rules in {len(self._sizes):,} segment(s) are more than "
                f"max_rules={budget.max_rules:,}; hand in fewer rules, use a coarser by, or raise max_rules"
            )
        self._counts = count_rules(baskets, rules, budget.threads).reshape(-1, 3)
        self._incomplete = incomplete_rows(baskets, np.arange(baskets.n_items))

    def batches(
        self, chosen: np.ndarray, finish: Callable[[CodedRules], Result]
    ) -> Iterator[tuple[int, Result]]:
        """What `finish` makes of each batch of the rows `chosen`, with the batch's position."""

        def work(first: int, stop: np.ndarray) -> Iterator[Result]:
            rows = chosen[first : first + _BATCH]
            segments = rows // self._rules.size
            batch = self._rules.take(rows - segments * self._rules.size)
            batch.facts[N], batch.facts[SEGMENT] = self._sizes[segments], segments
            batch.facts[N_A:SEGMENT] = self._counts.take(rows, axis=0).T
            if self._incomplete:
                self._incomplete.discount(batch)
            yield finish(batch)

        return stream(work, range(0, len(chosen), _BATCH), self._threads, "Scoring")
