"""`RuleTable`, the one way in for everything that takes rules."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from rulesql.errors import InputError
from rulesql.functions.macros import trusted_call
from rulesql.measures import COUNTS, REGISTRY, find_measure
from rulesql.measures.kernels import score
from rulesql.options.checks import Names, as_list
from rulesql.ruletable.columns import SIDES, WITHIN
from rulesql.ruletable.items import is_signed_type, item_type
from rulesql.ruletable.ranking import MERIT, ascending, merits, ranking
from rulesql.ruletable.read_rules import read_rules
from rulesql.ruletable.scores import EVIDENCE, Score
from rulesql.ruletable.segments import Segmentation
from rulesql.ruletable.typed_rules import as_table
from rulesql.runtime import arrow
from rulesql.runtime.connections import connection_for, plain_connection
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import casts, fetch, fetch_within, nullable
from rulesql.sources import Source, open_source
from rulesql.sources.columns import find_name, listed, matching_names
from rulesql.sources.tables import find_table

# A table or a file of rules, one rule as a pair or a mapping, or a list of those.
Rules: TypeAlias = "Source | RuleTable | Sequence[object] | Mapping[str, object]"

FEWER_RULES_IN = "hand in fewer rules"
_COPIES = 3  # of a table that an operation holds at once: as read, as codes, and as a result


class RuleTable:
    """Rules in any form, with their sides, counts, segments and further columns told apart.

    The rows are read once, when they are first needed.

    Attributes:
        con: The connection that results belong to.
        types: The type of each column. Both sides are lists of one type.
    """

    def __init__(self, rules: Rules, con: duckdb.DuckDBPyConnection | None = None, by: Names = None) -> None:
        """Open `rules`. Without `by`, the segments are told from the table."""
        self.con = connection_for(con, rules)
        self._relation = _with_lists(_with_text_read(_open(rules, self.con), self.con))
        self.types: dict[str, DuckDBPyType] = dict(
            zip(self._relation.columns, self._relation.types, strict=True)
        )
        self._by = None if by is None else [find_name(self.columns, name, "by") for name in as_list(by)]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def columns(self) -> list[str]:
        return list(self.types)

    @property
    def has_counts(self) -> bool:
        return set(COUNTS) <= set(self.types)

    @property
    def further(self) -> list[str]:
        """The columns that are no side, count or measure: the segments, and the user's own."""
        return [
            name
            for name in self.types
            if name not in (*SIDES, *COUNTS, WITHIN) and not self._is_measure(name)
        ]

    @cached_property
    def table(self) -> pa.Table:
        return _fetched(self._relation, self.con)

    @cached_property
    def counts(self) -> list[np.ndarray] | None:
        """The four counts as doubles, if the table has them."""
        return [self._numbers(name) for name in COUNTS] if self.has_counts else None

    @cached_property
    def span(self) -> str | None:
        """How long after the antecedent the consequent may come, if the rules are ordered in time."""
        if WITHIN not in self.types:
            return None
        spans = self.table[WITHIN].unique().to_pylist()
        if len(spans) > 1:
            raise InputError(f"these rules differ in within ({spans[0]}, {spans[1]}); keep those of one span")
        return None if spans in ([], [None]) else str(spans[0])

    @cached_property
    def segmentation(self) -> Segmentation:
        return Segmentation(self.table, self.further)

    @cached_property
    def segments(self) -> list[str]:
        """The columns that split the rules into segments."""
        if self._by is not None:
            return self._by
        return self.segmentation.segments() if self.further else []

    @cached_property
    def varying_segments(self) -> list[str]:
        """Those of `segments` that have more than one value."""
        return [name for name in self.segments if len(self.query().select(identifier(name)).distinct()) > 1]

    def only(self, columns: Sequence[str]) -> "RuleTable":
        """The sides, the span, and those of `columns` that the table has. No other is computed."""
        wanted = {
            *SIDES,
            WITHIN,
            *(match for name in columns for match in matching_names(self.columns, name)),
        }
        kept = ", ".join(identifier(name) for name in self.columns if name in wanted)
        return RuleTable(self._relation.select(kept), self.con, self._by)

    def take(self, rows: np.ndarray) -> "RuleTable":
        """Some of the rules, under the same segment columns."""
        taken = self.relation(self.table.take(arrow.from_numpy(rows)))
        return RuleTable(taken, self.con, self.segments)

    def require_counts(self) -> None:
        if not self.has_counts:
            raise InputError(
                "these rules lack n, n_a, n_b or n_ab; keep those columns, or count them with rescore"
            )

    def require_unordered(self, operation: str) -> None:
        if self.span is not None:
            raise InputError(
                f"these rules are about what is bought within {self.span}, which {operation} cannot take"
            )

    def require_one_segment(self) -> None:
        """Refuse a table that may score a rule more than once."""
        if self.varying_segments:
            raise InputError(
                f"these rules are split by {', '.join(self.varying_segments)}; "
                "choose one segment first, with rules.filter(...)"
            )

    def score(self, name: str) -> Score:
        """Score each rule by a measure, which need not be a column, or by a column of the user's own."""
        own = matching_names([column for column in self.columns if not self._is_measure(column)], name)
        if own and (str(name).strip().lower() not in REGISTRY or not self.has_counts):
            measure = REGISTRY.get(own[0].lower())
            return Score(own[0], self._numbers(own[0]), measure)
        measure = find_measure(name)
        if self._is_measure(measure.name):
            values = self._numbers(measure.name)
        elif self.counts:
            values, _ = score(measure, self.counts)
        elif len(self) == 0:
            values = np.empty(0)
        else:
            raise InputError(
                f"the rules have neither the four counts nor a column {measure.name}; rescore them first"
            )
        return Score(measure.name, values, measure, self.counts)

    def ranked(self, order_by: str | None = None) -> duckdb.DuckDBPyRelation:
        """The rules, best first by a score, or else in the order that `best_first` describes."""
        if order_by is None and EVIDENCE in self.types:
            order_by = EVIDENCE
        if order_by is not None:
            rule_merits = self.score(order_by).merits()
            order = ranking(has_counts=self.has_counts)
        else:
            rule_merits = self._usual_merits()
            index = trusted_call(REGISTRY["implication_index"])
            order = f"{MERIT} desc nulls last, {ranking(f'0 - {index}')}"
        if self.further:  # the same rule may stand in several segments
            order += f", {ascending(self.segmentation.proven or self.further)}"
        table = self.table.append_column(MERIT, nullable(rule_merits))
        return self.con.from_arrow(table).order(order).select(casts(self.types))

    def relation(self, table: pa.Table | None = None) -> duckdb.DuckDBPyRelation:
        """The rules, or some rows of `self.table`, as a relation for the user."""
        return self.con.from_arrow(self.table if table is None else table).select(casts(self.types))

    def query(self, **scores: np.ndarray) -> duckdb.DuckDBPyRelation:
        """The rules for a query of our own, with further columns of doubles, whose names start `rulesql_`."""
        table = self.table
        for name, values in scores.items():
            table = table.append_column(name, nullable(values))
        return plain_connection().from_arrow(table)

    def _usual_merits(self) -> np.ndarray:
        """IP3E, for the rules that it speaks for: those with lift above 1 and confidence above one half."""
        self.require_counts()
        assert self.counts is not None
        n, n_a, n_b, n_ab = self.counts
        rows = np.flatnonzero((n * n_ab > n_a * n_b) & (2 * n_ab > n_a))
        usual = np.full(len(self), np.nan)
        usual[rows] = merits(REGISTRY["ip3e"], [count[rows] for count in self.counts])
        return usual

    def _is_measure(self, name: str) -> bool:
        """Whether a column holds the measure of its name. A segment may have such a name too."""
        is_segment = self._by is not None and name in self._by
        return name in REGISTRY and name in self.types and self.types[name].id == "double" and not is_segment

    def _numbers(self, name: str) -> np.ndarray:
        column = self.table[name]
        if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            try:
                column = column.cast(pa.string()).cast(pa.float64())  # Arrow rounds a decimal's direct cast
            except pa.ArrowException:
                raise InputError(f"the rules' column {name} holds {self.types[name]}, not numbers") from None
        return arrow.to_numpy(column, np.float64, np.nan)


def _open(rules: Rules, con: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
    if isinstance(rules, RuleTable):
        return rules.relation()
    if isinstance(rules, str) and (table := find_table(con, rules)) is not None:
        rules = table
    if isinstance(rules, str | os.PathLike):
        return read_rules(rules, con=con)
    if isinstance(rules, duckdb.DuckDBPyRelation):  # it is read where it is, and not copied whole
        relation = rules
    else:
        _, relation = open_source(as_table(rules), con)
    if not set(SIDES) <= set(relation.columns):
        raise InputError(
            f"a rule table has the columns antecedent and consequent; this has {listed(relation.columns)}"
        )
    return relation


def _fetched(rules: duckdb.DuckDBPyRelation, con: duckdb.DuckDBPyConnection) -> pa.Table:
    limits = allowance(con)
    with within_memory(FEWER_RULES_IN):
        return fetch_within(rules, lambda _, size: limits.require(_COPIES * size, FEWER_RULES_IN))


def _with_text_read(
    rules: duckdb.DuckDBPyRelation, con: duckdb.DuckDBPyConnection
) -> duckdb.DuckDBPyRelation:
    """Sides of text are single items, or else the lists of a saved table. Only their rows can tell."""
    types = dict(zip(rules.columns, rules.types, strict=True))
    if any(types[side].id != "varchar" for side in SIDES):
        return rules
    from rulesql.ruletable.saved_text import sides_as_lists

    rows = _fetched(rules, con)
    if (sides := sides_as_lists(rows)) is not None:
        for side, kind, lists in zip(SIDES, sides.types, fetch(sides).columns, strict=True):
            rows = rows.set_column(rows.column_names.index(side), side, lists)
            types[side] = kind
    return con.from_arrow(rows).select(casts(types))


def _with_lists(rules: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Make both sides lists of one type."""
    types = dict(zip(rules.columns, rules.types, strict=True))
    items = {side: item_type(types[side]) for side in SIDES}
    is_plain = items["antecedent"].id not in ("enum", "null")
    if types["antecedent"].id == "list" and types["antecedent"] == types["consequent"] and is_plain:
        return rules

    lists = {}
    for side in SIDES:
        lists[side] = side if types[side].id in ("list", "array") else f"[{side}]"
        if any(map(is_signed_type, items.values())) and not is_signed_type(items[side]):
            lists[side] = f"list_transform({lists[side]}, lambda item: {{item: item, present: true}})"
    [common] = rules.select(lists["antecedent"]).union(rules.select(lists["consequent"])).types
    item = "VARCHAR" if item_type(common).id in ("enum", "null") else item_type(common)
    replaced = ", ".join(f"{lists[side]}::{item}[] as {side}" for side in SIDES)
    return rules.select(f"* replace ({replaced})")
