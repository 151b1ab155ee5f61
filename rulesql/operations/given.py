"""The rules that a caller hands in, with their items as codes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.encoding import check_entries, in_order, number_rows, typed
from rulesql.errors import InputError
from rulesql.measures import COUNTS, REGISTRY, Measure, find_measure
from rulesql.measures.kernels import score
from rulesql.mining.coded_rules import CodedRules
from rulesql.ruletable.columns import SIDES, segment_columns
from rulesql.ruletable.table import find_rules
from rulesql.ruletable.typed_rules import as_source
from rulesql.runtime import arrow
from rulesql.runtime.jit import lean_kernel
from rulesql.runtime.limits import allowance
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed
from rulesql.sources import Source
from rulesql.sources.columns import matching_names


class Merits(NamedTuple):
    """A score for each rule, with NaN for NULL. `measure` is None if the scores were read from a column."""

    scores: np.ndarray
    higher_is_better: bool
    measure: Measure | None

    @property
    def rising(self) -> np.ndarray:
        """The scores, turned so that higher is better."""
        return self.scores if self.higher_is_better else -self.scores


class GivenRules:
    """A rule table, read once.

    Attributes:
        con: The connection to work on.
        table: The columns read, with both sides as lists of one type.
        types: Their DuckDB types.
        by: The table's own `by` columns.
        vocabulary: The items of the rules, in order.
        coded: The rules over that vocabulary, each side sorted and without repeats. Their facts are zeros.
    """

    def __init__(
        self,
        rules: Any,
        con: duckdb.DuckDBPyConnection | None,
        source: Source = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        """Read the sides, the `by` columns, and those of `columns` (by default, all) that the table has."""
        if con is None and isinstance(source, duckdb.DuckDBPyRelation):
            con = source._con
        if isinstance(rules, duckdb.DuckDBPyRelation):  # it is read where it is, and not copied whole
            own, relation = find_rules(rules)
        else:
            own, relation = find_rules(as_source(rules), con)
        self.con = con or own
        self.by = segment_columns(relation.columns)
        relation = _with_lists(relation)
        if columns is not None:
            found = (match for name in columns for match in matching_names(relation.columns, name))
            relation = relation.select(", ".join(map(identifier, dict.fromkeys([*self.by, *SIDES, *found]))))
        self.table = relation.to_arrow_table()
        self.types = dict(zip(relation.columns, relation.types, strict=True))
        self.vocabulary, self.coded = self._encode()

    def __len__(self) -> int:
        return self.coded.size

    @property
    def threads(self) -> int:
        """How many threads the connection may use."""
        return allowance(self.con).threads

    @cached_property
    def counts(self) -> list[np.ndarray] | None:
        """The four counts as doubles, if the table has them."""
        return [self._numbers(name) for name in COUNTS] if set(COUNTS) <= set(self.types) else None

    def merits(self, name: str) -> Merits:
        """Score by a measure, from the counts if there are any, or by a column of the caller's own."""
        column = next(iter(matching_names(list(self.types), name)), None)
        if column is not None and str(name).strip().lower() not in REGISTRY:
            return Merits(self._numbers(column), True, None)
        measure = find_measure(name)
        if (counts := self.counts) is not None:
            return Merits(score(measure, counts)[0], measure.higher_is_better, measure)
        if column is None and len(self):
            raise InputError(
                f"the rules have neither the four counts nor a column {measure.name}; rescore them first"
            )
        return Merits(self._numbers(column) if column else np.empty(0), measure.higher_is_better, None)

    def _numbers(self, name: str) -> np.ndarray:
        column = self.table[name]
        if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
            try:
                column = column.cast(pa.float64())
            except pa.ArrowException:
                raise InputError(f"the rules' column {name} holds {self.types[name]}, not numbers") from None
        return arrow.to_numpy(column, np.float64, np.nan)

    def _encode(self) -> tuple[Typed, CodedRules]:
        sides = [self.table[side].combine_chunks() for side in SIDES]
        parts = [side.flatten() for side in sides]
        items = pa.chunked_array(parts)
        check_entries(len(items))
        # Structs are slow to number whole, and their fields are not.
        codes, first_rows = number_rows(self.con, items.flatten())
        vocabulary, place = in_order(self.con, typed(items, first_rows, item_type(self.types[SIDES[0]])))
        ends = np.array([arrow.to_numpy(side.value_lengths()) for side in sides], np.int32)
        ends = np.pad(ends, [(0, 0), (1, 0)]).cumsum(axis=1, dtype=np.int32)
        tidied = []
        for name, side_ends, side in zip(SIDES, ends, np.split(place[codes], [len(parts[0])]), strict=True):
            if (faulty := _tidy(side_ends, side)) >= 0:
                raise InputError(
                    f"the {name} of rule {faulty + 1} is empty or holds NULL; give it items only"
                )
            tidied.append(side[: side_ends[-1]])
        return vocabulary, CodedRules(ends, tidied[0], tidied[1], np.zeros((5, len(self.table)), np.int32))


def item_type(sql_type: Any) -> Any:
    """The type of a list's elements, or of a single item."""
    return sql_type.children[0][1] if sql_type.id in ("list", "array") else sql_type


def _with_lists(rules: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Make both sides lists of one type."""
    types = dict(zip(rules.columns, rules.types, strict=True))
    kinds = {side: item_type(types[side]) for side in SIDES}
    sides = {side: side if types[side].id in ("list", "array") else f"[{side}]" for side in SIDES}
    if any(kind.id == "struct" for kind in kinds.values()):
        for side in (side for side in SIDES if kinds[side].id != "struct"):
            sides[side] = f"list_transform({sides[side]}, lambda x: {{item: x, present: true}})"
    [common] = rules.select(sides[SIDES[0]]).union(rules.select(sides[SIDES[1]])).types
    items = "VARCHAR" if item_type(common).id in ("enum", "null") else item_type(common)
    return rules.select(f"* replace ({', '.join(f'{sides[side]}::{items}[] as {side}' for side in SIDES)})")


@lean_kernel
def _tidy(ends: np.ndarray, codes: np.ndarray) -> int:
    """Sort each side in place and drop repeats. Return the first side that is empty or holds -1, or -1."""
    entry = kept = 0
    for side in range(len(ends) - 1):
        first = kept
        while entry < ends[side + 1]:
            code, place = codes[entry], kept
            entry += 1
            while place > first and codes[place - 1] > code:
                place -= 1
            if place == first or codes[place - 1] != code:
                for later in range(kept, place, -1):
                    codes[later] = codes[later - 1]
                codes[place] = code
                kept += 1
        if kept == first or codes[first] < 0:
            return side
        ends[side + 1] = kept
    return -1
