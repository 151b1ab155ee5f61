"""Rules over item codes, and their way back to a rule table."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.model import Baskets
from rulesql.functions.macros import trusted_call
from rulesql.measures import COUNTS, Measure
from rulesql.measures.kernels import score
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow
from rulesql.runtime.typed import casts

# The rows of `CodedRules.offsets`, and those of `CodedRules.facts`.
ANTECEDENT, CONSEQUENT = range(2)
N, N_A, N_B, N_AB, SEGMENT = range(5)
N_FACTS = 5


class CodedRules(NamedTuple):
    """A batch of rules, all in contiguous int32.

    The rules `[3, 5] -> [1]` and `[2] -> [4]` have the offsets `[[0, 2, 3], [0, 1, 2]]`, the antecedents
    `[3, 5, 2]` and the consequents `[1, 4]`.

    Attributes:
        offsets: Shape (2, rules + 1). The CSR offsets of each side.
        antecedents: The sorted codes of each antecedent, end to end.
        consequents: The same for the consequents.
        facts: Shape (5, rules). The four counts, and the segment.
    """

    offsets: np.ndarray
    antecedents: np.ndarray
    consequents: np.ndarray
    facts: np.ndarray

    @property
    def size(self) -> int:
        return self.facts.shape[1]

    def take(self, rows: np.ndarray) -> "CodedRules":
        """The rules at `rows`."""
        antecedents = arrow.take(self.side(ANTECEDENT), rows)
        consequents = arrow.take(self.side(CONSEQUENT), rows)
        return CodedRules(
            np.array([arrow.to_numpy(antecedents.offsets), arrow.to_numpy(consequents.offsets)]),
            arrow.to_numpy(antecedents.values),
            arrow.to_numpy(consequents.values),
            self.facts.take(rows, axis=1),
        )

    def counts(self) -> list[np.ndarray]:
        """The four counts, as doubles."""
        return list(self.facts[:SEGMENT].astype(np.float64))

    def scores(self, measure: Measure) -> np.ndarray:
        """The scores, with NaN for NULL."""
        values, _ = score(measure, self.counts())
        return values

    def side(self, side: int, vocabulary: pa.Array | None = None) -> pa.ListArray:
        """One side of each rule, as codes, or as the items of a vocabulary."""
        codes = self.antecedents if side == ANTECEDENT else self.consequents
        # A dictionary array would be quicker, but DuckDB 2.0's list_has_any and list_has_all misread one.
        values = arrow.from_numpy(codes) if vocabulary is None else arrow.take(vocabulary, codes)
        return pa.ListArray.from_arrays(arrow.from_numpy(self.offsets[side]), values)

    def decode(self, baskets: Baskets, measures: Sequence[Measure]) -> pa.RecordBatch:
        """The rules with their items and segments. Only the measures that SQL is slow at are stored."""
        segments = self.facts[SEGMENT]
        columns = {name: arrow.take(column.values, segments) for name, column in baskets.segments.items()}
        columns |= {name: self.side(side, baskets.vocabulary.values) for side, name in enumerate(SIDES)}
        columns |= {name: arrow.from_numpy(self.facts[row]) for row, name in enumerate(COUNTS)}
        if costly := [measure for measure in measures if measure.is_costly]:
            counts = self.counts()
            columns |= {measure.name: arrow.from_scores(*score(measure, counts)) for measure in costly}
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


NO_RULES = CodedRules(
    np.zeros((2, 1), np.int32), np.empty(0, np.int32), np.empty(0, np.int32), np.empty((N_FACTS, 0), np.int32)
)


def concatenate(batches: Sequence[CodedRules]) -> CodedRules:
    """One batch of all the rules."""
    batches = [NO_RULES, *batches]
    lengths = np.concatenate([np.diff(batch.offsets) for batch in batches], axis=1)
    offsets = np.zeros((2, lengths.shape[1] + 1), np.int32)
    np.cumsum(lengths, axis=1, out=offsets[:, 1:])
    return CodedRules(
        offsets,
        np.concatenate([batch.antecedents for batch in batches]),
        np.concatenate([batch.consequents for batch in batches]),
        np.concatenate([batch.facts for batch in batches], axis=1),
    )


def rule_relation(
    con: duckdb.DuckDBPyConnection,
    baskets: Baskets,
    decoded: pa.Table,
    measures: Sequence[Measure],
    extra: Sequence[str] = (),
) -> duckdb.DuckDBPyRelation:
    """The rule table over decoded rules. `extra` names columns of theirs to keep at the end."""
    types = {name: column.sql_type for name, column in baskets.segments.items()}
    types |= dict.fromkeys(SIDES, f"{baskets.vocabulary.sql_type}[]")
    types |= dict.fromkeys(COUNTS, "BIGINT")
    all_occur = all(arrow.to_numpy(chunk).all() for chunk in decoded["n_ab"].chunks)
    scores = [_score_column(measure, all_occur) for measure in measures]
    return con.from_arrow(decoded).select(", ".join([casts(types), *scores, *extra]))


@cache
def _score_column(measure: Measure, all_occur: bool) -> str:
    if measure.is_costly:
        return measure.name
    return f"{trusted_call(measure, occurs=all_occur)} as {measure.name}"
