"""`rulesql.rescore`."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Literal, TypeVar

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.errors import LimitError, counted, warn
from rulesql.functions.connection import working_connection
from rulesql.mining.budget import Budget
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_A, SEGMENT, CodedRules, N
from rulesql.mining.collector import Collector, shown_measures
from rulesql.mining.significance import cutoff, p_values_of
from rulesql.mining.unknowns import incomplete_rows
from rulesql.operations.counting import count_rules
from rulesql.operations.encoded import encode
from rulesql.operations.matching import match, warn_of_lacking
from rulesql.operations.trie import Trie
from rulesql.options.checks import Items, Names
from rulesql.options.mining import MAX_RULES, Limit, Selection, Significance
from rulesql.options.operations import RESCORE
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime.limits import within_memory
from rulesql.runtime.threads import stream
from rulesql.sources import Source

Result = TypeVar("Result")

_FEWER_ROWS = "hand in fewer rules, or use a coarser by"
_BATCH = 1 << 16
_ROW_BYTES = 20  # three counts, and the row's number
_P_VALUE_BYTES = 32  # each is copied, sorted and compared


@RESCORE.document
def rescore(
    rules: Rules,
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    basket: Names = None,
    item: Names = None,
    split: str | None = None,
    columns: Names = None,
    present: Items = None,
    quantities: bool = False,
    categorical: Names = None,
    bins: Bins = 4,
    missing: Missing = None,
    filter: str | None = None,
    by: Names = None,
    hierarchy: Names = None,
    negate: Items = False,
    measures: Names = None,
    where: str | None = None,
    order_by: str | None = None,
    top: int | None = None,
    alpha: float | None = None,
    correction: str = "holm",
    test: Literal["fisher", "ipee"] = "fisher",
    max_rules: int = MAX_RULES,
) -> duckdb.DuckDBPyRelation:
    """Count and score given rules on a source. A rule that never occurs there stays, with zero counts.

    >>> rules = rescore(("gin", "tonic"), "examples/shop.csv", basket="order_id", item="product")
    >>> rules.select("n_a, n_ab").fetchall()
    [(124, 119)]

    Args:
        rules: A rule table, a file that holds one, or a list of `(antecedent, consequent)` pairs. Only
            the sides are read, and each distinct rule is counted once in every segment of the source.
        source: As for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A rule table, as `mine` gives, whose items have the type that they had in `rules`.
    """
    shape = Shape(
        basket=basket,
        item=item,
        split=split,
        columns=columns,
        present=present,
        quantities=quantities,
        categorical=categorical,
        bins=bins,
        missing=missing,
        filter=filter,
        by=by,
        hierarchy=hierarchy,
        negate=negate,
    )
    selection = Selection(measures=measures, where=where, order_by=order_by, top=top)
    significance = Significance(alpha=alpha, correction=correction, test=test)
    limit = Limit(max_rules=max_rules)
    shown_measures(selection)  # a misspelt measure is refused before any work

    with within_memory(_FEWER_ROWS):
        con = working_connection(con, source, rules)
        vocabulary, coded = encode(RuleTable(rules, con).only([]))
        matched = match(con, vocabulary, source, shape)
        warn_of_lacking(matched)
        collector = Collector(con, matched.coded, selection)
        budget = Budget.of(con, limit)
        recount = _Recount(matched.coded, _distinct(coded), budget)

        rows = np.arange(recount.size)
        if significance.alpha is not None:
            budget.allowance.require((_ROW_BYTES + _P_VALUE_BYTES) * recount.size, _FEWER_ROWS)
            rows = _significant_rows(recount, significance)
        with closing(recount.batches(rows, collector.prepare)) as batches:
            for position, batch in batches:
                collector.add(position, batch)
                budget.allowance.require(_ROW_BYTES * recount.size + collector.n_bytes, _FEWER_ROWS)
        if recount.size and not collector.n_rules:
            failed = "alpha" if not len(rows) else "where"
            warn(f"no rules: none of the {counted(recount.size, 'rule')} counted passes {failed}")
        return collector.table()


def _distinct(rules: CodedRules) -> CodedRules:
    """The first of each set of rules with the same sides."""
    antecedents = Trie.of(rules.offsets[ANTECEDENT], rules.antecedents, np.zeros(rules.size), 1)
    nodes = Trie.of(rules.offsets[CONSEQUENT], rules.consequents, antecedents.nodes, antecedents.size).nodes
    if np.bincount(nodes).max(initial=0) < 2:
        return rules
    _, firsts = np.unique(nodes, return_index=True)
    return rules.take(np.sort(firsts))


class _Recount:
    """A row for every rule in every segment, with its counts."""

    def __init__(self, baskets: Baskets, rules: CodedRules, budget: Budget) -> None:
        self._rules = rules
        self._sizes = baskets.sizes
        self._threads = budget.threads
        self.size = rules.size * len(self._sizes)
        if self.size > budget.max_rules:
            raise LimitError(
                f"{counted(rules.size, 'rule')} in {counted(len(self._sizes), 'segment')} are more than "
                f"max_rules={budget.max_rules:,}; {_FEWER_ROWS}, or raise max_rules"
            )
        budget.allowance.require(_ROW_BYTES * self.size, _FEWER_ROWS)
        self._counts = count_rules(baskets, rules, budget.allowance).reshape(-1, 3)
        self._incomplete = incomplete_rows(baskets, np.arange(baskets.n_items), budget.allowance)

    def batches(
        self, chosen: np.ndarray, finish: Callable[[CodedRules], Result]
    ) -> Generator[tuple[int, Result], None, None]:
        """What `finish` makes of each batch of the rows `chosen`, with the batch's position."""

        def work(first: int, stop: np.ndarray) -> Iterator[Result]:
            rows = chosen[first : first + _BATCH]
            segments = rows // self._rules.size
            batch = self._rules.take(rows - segments * self._rules.size)
            batch.facts[N] = self._sizes[segments]
            batch.facts[N_A:SEGMENT] = self._counts.take(rows, axis=0).T
            batch.facts[SEGMENT] = segments
            if self._incomplete:
                self._incomplete.discount(batch)
            yield finish(batch)

        return stream(work, range(0, len(chosen), _BATCH), self._threads, "Scoring")


def _significant_rows(recount: _Recount, significance: Significance) -> np.ndarray:
    parts = dict(recount.batches(np.arange(recount.size), lambda batch: p_values_of(batch, significance)))
    p_values = np.concatenate([np.empty(0), *(parts[position] for position in sorted(parts))])
    return np.flatnonzero(p_values <= cutoff(p_values, recount.size, significance))
