"""Rules over item codes, and their way back to a rule table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.model import Baskets
from rulesql.functions.macros import trusted_call
from rulesql.measures import COUNTS, Measure
from rulesql.measures.calls import is_costly
from rulesql.measures.kernels import score
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import identifier

N, N_A, N_B, N_AB, SEGMENT = range(5)


class CodedRules(NamedTuple):
    """A batch of rules, all in contiguous int32.

    Attributes:
        ends: Rule `i` has the codes `antecedents[ends[0, i] : ends[0, i + 1]]`; row 1 is for `consequents`.
        facts: A row for each of the four counts, then one for the segment.
    """

    ends: np.ndarray
    antecedents: np.ndarray
    consequents: np.ndarray
    facts: np.ndarray

    @property
    def size(self) -> int:
        return self.facts.shape[1]

    def take(self, rows: np.ndarray) -> "CodedRules":
        """The rules at `rows`."""
        a, b = (arrow.take(self._lists(side), rows) for side in range(2))
        ends = np.array([arrow.to_numpy(a.offsets), arrow.to_numpy(b.offsets)])
        return CodedRules(
            ends, arrow.to_numpy(a.values), arrow.to_numpy(b.values), self.facts.take(rows, axis=1)
        )

    def scores(self, measure: Measure) -> tuple[np.ndarray, int]:
        """The scores, with NaN for NULL, and the number of NaN."""
        return score(measure, self._counts())

    def decode(self, baskets: Baskets, measures: Sequence[Measure]) -> pa.RecordBatch:
        """The rules with their items and segments. Only the measures that SQL is slow at are stored."""
        segments = self.facts[SEGMENT]
        columns = {name: arrow.take(column.values, segments) for name, column in baskets.segments.items()}
        columns |= {name: self._lists(side, baskets.vocabulary.values) for side, name in enumerate(SIDES)}
        columns |= {name: arrow.from_numpy(self.facts[row]) for row, name in enumerate(COUNTS)}
        if costly := [each for each in measures if is_costly(each.formula)]:
            counts = self._counts()
            columns |= {each.name: arrow.from_scores(*score(each, counts)) for each in costly}
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _counts(self) -> list[np.ndarray]:
        return list(self.facts[:SEGMENT].astype(np.float64))

    def _lists(self, side: int, vocabulary: pa.Array | None = None) -> pa.ListArray:
        codes = self.consequents if side else self.antecedents
        values = arrow.from_numpy(codes) if vocabulary is None else arrow.take(vocabulary, codes)
        return pa.ListArray.from_arrays(arrow.from_numpy(self.ends[side]), values)


_NO_CODES = np.empty(0, np.int32)
NO_RULES = CodedRules(np.zeros((2, 1), np.int32), _NO_CODES, _NO_CODES, np.empty((5, 0), np.int32))


def rule_table(
    con: duckdb.DuckDBPyConnection,
    baskets: Baskets,
    batches: Sequence[pa.RecordBatch],
    measures: Sequence[Measure],
    extra: Sequence[str] = (),
) -> duckdb.DuckDBPyRelation:
    """The rule table over decoded batches. `extra` names columns of theirs to keep at the end."""
    table = pa.Table.from_batches(batches or [NO_RULES.decode(baskets, measures)])
    occurs = all(arrow.to_numpy(chunk).all() for chunk in table["n_ab"].chunks)
    types = {name: column.sql_type for name, column in baskets.segments.items()}
    types |= dict.fromkeys(SIDES, f"{baskets.vocabulary.sql_type}[]") | dict.fromkeys(COUNTS, "BIGINT")
    scores = (
        each.name if is_costly(each.formula) else f"{trusted_call(each, occurs=occurs)} as {each.name}"
        for each in measures
    )
    return con.from_arrow(table).select(", ".join([*casts(types), *scores, *extra]))


def casts(types: Mapping[str, str]) -> list[str]:
    """Select items that give columns their DuckDB types back."""
    return [f"{identifier(name)}::{sql_type} as {identifier(name)}" for name, sql_type in types.items()]
