"""Gather batches of rules into a rule table, keeping those that pass `where` and are among the `top`."""

import re
from typing import NamedTuple, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.errors import InputError, first_line
from rulesql.measures import COUNTS, DEFAULT_MEASURES, REGISTRY, Measure, find_measure
from rulesql.mining.coded_rules import NO_RULES, SEGMENT, CodedRules, concatenate, rule_relation
from rulesql.options.checks import as_list
from rulesql.options.mining import Selection
from rulesql.ruletable.columns import SIDES, check_segment_names
from rulesql.ruletable.ranking import MERIT, ascending, merits, ranking
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import nullable

_ROW = "rulesql_row"
_ROUNDING = 1e-8  # ten times the error that a measure may have
_CANDIDATE_BYTES = 250  # its codes, their copies, and its keys while it is sorted
_CANDIDATES = 50_000  # gathered before the best of them are picked again

# What a worker thread hands over: decoded rules if they are sure to stay, and otherwise their codes.
Batch: TypeAlias = pa.RecordBatch | CodedRules


class Bars(NamedTuple):
    """For each segment, what the last rule in its top has; -inf while that is not full. Higher is better."""

    score: np.ndarray
    merit: np.ndarray
    lift: np.ndarray


def shown_measures(selection: Selection) -> list[Measure]:
    """The score columns, each once. An unknown measure, here or in `order_by`, is refused."""
    if selection.order_by is not None:
        find_measure(selection.order_by)
    names = DEFAULT_MEASURES if selection.measures is None else as_list(selection.measures)
    return list(dict.fromkeys(map(find_measure, names)))


class Collector:
    """The rules kept so far.

    Attributes:
        n_rules: How many they are.
        n_bytes: The memory that they take.
        bars: With `top`, what a rule needs in order to enter it.
    """

    def __init__(self, con: duckdb.DuckDBPyConnection, baskets: Baskets, selection: Selection) -> None:
        self._con = con
        self._baskets = baskets
        self._selection = selection
        self._shown = shown_measures(selection)
        self._order = None if selection.order_by is None else find_measure(selection.order_by)
        check_segment_names(list(baskets.segments), [*SIDES, *COUNTS, *(each.name for each in self._shown)])
        words = set(re.findall(r"\w+", (selection.where or "").lower()))
        words -= {name.lower() for name in baskets.segments}
        self._tested = [measure for name, measure in REGISTRY.items() if name in words]

        self._decoded: list[tuple[int, pa.RecordBatch]] = []
        self._candidates: list[CodedRules] = []
        self._next_trim = _CANDIDATES
        self.bars = Bars(*np.full((3, len(baskets.sizes)), -np.inf))
        self.n_rules = 0
        self.n_bytes = 0
        if selection.where is not None:
            self._passing(NO_RULES)  # a faulty condition is refused before any work

    def prepare(self, rules: CodedRules) -> Batch:
        """Do the part of `add` that can run on any thread."""
        if self._selection.top:
            return self._contenders(rules)
        return rules if self._selection.where is not None else self._decode(rules)

    def add(self, position: int, batch: Batch) -> None:
        """Take one prepared batch. Batches end up in the order of `position`."""
        if isinstance(batch, CodedRules):
            batch = self._passing(batch)
            if self._selection.top:
                self._add_candidates(batch)
                return
            batch = self._decode(batch)
        self._decoded.append((position, batch))
        self.n_rules += len(batch)
        self.n_bytes += batch.get_total_buffer_size()

    def trim(self) -> None:
        """Drop all but the top of each segment."""
        top = self._selection.top
        if not (top and self.n_rules):
            return
        rules = concatenate(self._candidates)
        rule_merits = self._merits(rules)
        near = _top_with_ties(rule_merits, rules.facts[SEGMENT], top)  # the whole ranking costs far more
        rules = rules.take(near)
        order = ranked_rows(rules, rule_merits[near], rules.counts())
        best = rules.take(top_of_each(order, rules.facts[SEGMENT], top))
        self._candidates = [best]
        self.n_rules = best.size
        self.n_bytes = _CANDIDATE_BYTES * best.size
        self._next_trim = 2 * best.size + _CANDIDATES

        # The rows come by segment, best first, so a full segment ends in its bar.
        sizes = np.bincount(best.facts[SEGMENT], minlength=len(self.bars.merit))
        full = np.flatnonzero(sizes == top)
        last = best.take(sizes.cumsum()[full] - 1)
        bars = Bars(*np.array(self.bars))  # a copy: the workers are reading the old ones
        bars.score[full] = self._scores(last)
        bars.merit[full], bars.lift[full] = self._leading_keys(last)
        self.bars = bars

    def table(self) -> duckdb.DuckDBPyRelation:
        """The rule table."""
        self.trim()
        self._decoded.sort(key=lambda pair: pair[0])
        batches = [batch for _, batch in self._decoded] or [self._decode(concatenate(self._candidates))]
        decoded = pa.Table.from_batches(batches)
        if self._order is None:
            return rule_relation(self._con, self._baskets, decoded, self._shown)

        rules = rule_relation(self._con, self._baskets, decoded, self._shown, [MERIT])
        keys = [ranking()]
        if self._baskets.segments:
            keys.insert(0 if self._selection.top else 1, ascending(list(self._baskets.segments)))
        shown = ", ".join(map(identifier, rules.columns[:-1]))
        return rules.order(", ".join(keys)).select(shown)

    def _add_candidates(self, rules: CodedRules) -> None:
        self._candidates.append(rules)
        self.n_rules += rules.size
        self.n_bytes += _CANDIDATE_BYTES * rules.size
        if self.n_rules > self._next_trim:
            self.trim()

    def _contenders(self, rules: CodedRules) -> CodedRules:
        """The rules that can still enter the top of their segment."""
        bars = self.bars
        if self._order is not None and self._order.rank_key is not self._order:
            # The merit costs several times the score, which is enough to turn most rules away.
            least = bars.score * (1 - _ROUNDING * np.sign(bars.score)) - _ROUNDING
            rules = rules.take(np.flatnonzero(self._scores(rules) >= least[rules.facts[SEGMENT]]))
        segment = rules.facts[SEGMENT]
        merit, lift = self._leading_keys(rules)
        wins_a_tie = (merit == bars.merit[segment]) & (lift >= bars.lift[segment])
        return rules.take(np.flatnonzero((merit > bars.merit[segment]) | wins_a_tie))

    def _leading_keys(self, rules: CodedRules) -> tuple[np.ndarray, np.ndarray]:
        """The first two keys of the ranking, with -inf for NULL."""
        return np.fmax(self._merits(rules), -np.inf), np.fmax(rules.scores(REGISTRY["lift"]), -np.inf)

    def _scores(self, rules: CodedRules) -> np.ndarray:
        assert self._order is not None
        scores = rules.scores(self._order)
        return np.fmax(scores if self._order.higher_is_better else -scores, -np.inf)

    def _merits(self, rules: CodedRules) -> np.ndarray:
        assert self._order is not None
        return merits(self._order, rules.counts())

    def _decode(self, rules: CodedRules) -> pa.RecordBatch:
        batch = rules.decode(self._baskets, self._shown)
        if self._order is None:
            return batch
        return batch.append_column(MERIT, nullable(self._merits(rules)))

    def _passing(self, rules: CodedRules) -> CodedRules:
        """The rules that pass `where`."""
        if self._selection.where is None:
            return rules
        decoded = pa.table(rules.decode(self._baskets, self._tested))
        decoded = decoded.append_column(_ROW, arrow.from_numpy(np.arange(rules.size)))
        relation = rule_relation(self._con, self._baskets, decoded, self._tested, [_ROW])
        try:
            passing = relation.filter(self._selection.where).select(_ROW).to_arrow_table()
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            raise InputError(
                f"where is a SQL condition on counts and measures, such as 'lift > 2': {first_line(error)}"
            ) from error
        return rules.take(np.sort(arrow.to_numpy(passing[_ROW])))


def top_of_each(order: np.ndarray, segments: np.ndarray, top: int) -> np.ndarray:
    """Of some rows in order, the first `top` of each segment, one segment after another."""
    order = order[np.argsort(segments[order], kind="stable")]
    place = np.arange(len(order)) - np.searchsorted(segments[order], segments[order])
    return order[place < top]


def _top_with_ties(rule_merits: np.ndarray, segments: np.ndarray, top: int) -> np.ndarray:
    """The rows whose merit is among the `top` highest of their segment."""
    rule_merits = np.fmax(rule_merits, -np.inf)
    best = top_of_each(np.argsort(-rule_merits), segments, top)
    least = np.full(segments.max() + 1, np.inf)
    np.minimum.at(least, segments[best], rule_merits[best])
    return np.flatnonzero(rule_merits >= least[segments])


def ranked_rows(rules: CodedRules, rule_merits: np.ndarray, counts: list[np.ndarray] | None) -> np.ndarray:
    """The rows of `rules`, best first. Codes are in the order of their items, so ties break alike."""
    columns = {name: rules.side(side) for side, name in enumerate(SIDES)}
    if counts is not None:
        columns |= {name: nullable(count) for name, count in zip(COUNTS, counts, strict=True)}
    columns[MERIT] = nullable(rule_merits)
    columns[_ROW] = arrow.from_numpy(np.arange(rules.size))
    table = pa.Table.from_arrays(list(columns.values()), list(columns))
    ranked = plain_connection().from_arrow(table).order(ranking(has_counts=counts is not None)).select(_ROW)
    return arrow.to_numpy(ranked.to_arrow_table()[_ROW])
