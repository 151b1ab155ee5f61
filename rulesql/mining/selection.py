"""Keep the rules that pass `where` and are among the `top`, batch by batch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.errors import InputError, first_line
from rulesql.functions.macros import ranking
from rulesql.measures import DEFAULT_MEASURES, REGISTRY, Measure, find_measure
from rulesql.mining.coded_rules import NO_RULES, SEGMENT, CodedRules, rule_table
from rulesql.options.checks import as_list, check_whole
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import identifier

_ROW = "rulesql_row"
_SEGMENT = "rulesql_segment"
_MERIT = ("rulesql_score", "rulesql_lift")
_WORST = complex(-np.inf, -np.inf)
_SLACK = 200_000  # candidates gathered before the best of them are picked again


@dataclass(frozen=True)
class Wanted:
    """Which columns and rows the caller wants. `rulesql.mine` describes the fields."""

    measures: Sequence[str] | str | None = None
    where: str | None = None
    order_by: str | None = None
    top: int | None = None

    def __post_init__(self) -> None:
        self.scored  # noqa: B018 - an unknown name is refused before any work
        if self.top is not None:
            check_whole("top", self.top, 1)
            if self.order_by is None:
                raise InputError(
                    "top keeps the best rules by a measure; name one with order_by, such as lift"
                )

    @property
    def shown(self) -> list[Measure]:
        names = DEFAULT_MEASURES if self.measures is None else as_list(self.measures)
        return list(dict.fromkeys(map(find_measure, names)))

    @property
    def scored(self) -> list[Measure]:
        """The measures shown, and the one that ranks."""
        return list(dict.fromkeys([*self.shown, *map(find_measure, as_list(self.order_by))]))


class Selection:
    """Gathers decoded batches of rules into the rule table."""

    def __init__(
        self, con: duckdb.DuckDBPyConnection, baskets: Baskets, labels: Baskets, wanted: Wanted
    ) -> None:
        """`where` sees the items and segments of `baskets`, and the table shows those of `labels`."""
        self._con, self.baskets, self._labels, self._wanted = con, baskets, labels, wanted
        self._scored = wanted.scored
        self._order = find_measure(wanted.order_by) if wanted.order_by else None
        words = set(re.findall(r"\w+", (wanted.where or "").lower()))
        self._tested = [measure for name, measure in REGISTRY.items() if name in words]
        self._batches: list[tuple[int, pa.RecordBatch]] = []
        # Only a rule at least this good can still enter the top of its segment.
        self._bars = np.full(len(baskets.sizes), _WORST)
        self._next_trim = _SLACK
        self.rules = self.size = 0
        if wanted.where is not None:
            self._filter(NO_RULES.decode(baskets, self._tested))

    def prepare(self, rules: CodedRules) -> tuple[CodedRules | None, pa.RecordBatch]:
        """Do the part of `add` that can run on any thread."""
        if self._wanted.top:
            rules = rules.take(np.flatnonzero(self._merits(rules) >= self._bars[rules.facts[SEGMENT]]))
        if self._wanted.where is not None:
            return rules, rules.decode(self.baskets, self._tested)
        return None, self._decode(rules)

    def add(self, position: int, prepared: tuple[CodedRules | None, pa.RecordBatch]) -> None:
        """Take one batch. Batches end up in the order of `position`."""
        untested, batch = prepared
        if untested is not None:
            batch = self._decode(untested.take(self._filter(batch)))
        self._batches.append((position, batch))
        self.rules, self.size = self.rules + len(batch), self.size + batch.get_total_buffer_size()
        if self._wanted.top and self.rules > self._next_trim:
            self.trim()

    def trim(self) -> None:
        """Drop all but the top of each segment."""
        if not (self._order and self._wanted.top and self.rules):
            return
        table = pa.Table.from_batches(batch for _, batch in self._batches)
        table = table.append_column(_ROW, arrow.from_numpy(np.arange(len(table))))
        rules = rule_table(self._con, self._labels, table.to_batches(), [self._order], [_ROW, _SEGMENT])
        order, top = ranking(self._order.name, self._order), self._wanted.top
        if self._labels.segments:
            place = f"row_number() over (partition by {_SEGMENT} order by {order})"
            best = rules.select(f"{_ROW}, {place} as place").filter(f"place <= {top}")
        else:
            best = rules.order(order).limit(top)
        table = table.take(best.select(_ROW).to_arrow_table()[_ROW]).drop_columns(_ROW)
        self._batches = [(0, batch) for batch in table.to_batches()]
        self.rules, self.size = len(table), table.nbytes
        self._next_trim = 2 * self.rules + _SLACK

        segment, bars = arrow.to_numpy(table[_SEGMENT]), np.full(len(self._bars), -_WORST)
        merits = np.column_stack([arrow.to_numpy(table[name]) for name in _MERIT]).view(complex).ravel()
        np.minimum.at(bars, segment, merits)
        self._bars = np.where(np.bincount(segment, minlength=len(bars)) == top, bars, _WORST)

    def table(self) -> duckdb.DuckDBPyRelation:
        """The rules kept."""
        self._batches.sort(key=lambda pair: pair[0])
        rules = rule_table(self._con, self._labels, [batch for _, batch in self._batches], self._scored)
        if self._order is None:
            return rules
        order, by = [ranking(self._order.name, self._order)], list(map(identifier, self._labels.segments))
        rules = rules.order(", ".join(by + order if self._wanted.top else order + by))
        return rules if self._order in self._wanted.shown else rules.select(f"* exclude ({self._order.name})")

    def _merits(self, rules: CodedRules) -> np.ndarray:
        """The first two keys of the ranking, turned so that higher is better and NULL is worst.

        They are the two parts of a complex number, which NumPy compares one after the other.
        """
        assert self._order is not None
        scores, lifts = (rules.scores(measure)[0] for measure in (self._order, REGISTRY["lift"]))
        keys = np.column_stack([scores if self._order.higher_is_better else -scores, lifts])
        return np.fmax(keys, -np.inf).view(complex).ravel()

    def _decode(self, rules: CodedRules) -> pa.RecordBatch:
        batch = rules.decode(self._labels, self._scored)
        if not self._wanted.top:
            return batch
        merits = self._merits(rules)
        for name, values in zip(
            (_SEGMENT, *_MERIT), (rules.facts[SEGMENT], merits.real, merits.imag), strict=True
        ):
            batch = batch.append_column(name, arrow.from_numpy(values))
        return batch

    def _filter(self, batch: pa.RecordBatch) -> np.ndarray:
        """The rows of `batch` that pass `where`."""
        batch = batch.append_column(_ROW, arrow.from_numpy(np.arange(len(batch))))
        rules = rule_table(self._con, self.baskets, [batch], self._tested, [_ROW])
        try:
            passing = rules.filter(self._wanted.where or "").select(_ROW).to_arrow_table()
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            raise InputError(
                f"where is a SQL condition on counts and measures, such as 'lift > 2': {first_line(error)}"
            ) from error
        return np.sort(arrow.to_numpy(passing[_ROW]))
