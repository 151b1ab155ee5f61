"""A rule table as a page sees it: coded, split into segments, and in order."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulesql.baskets.numbering import number_pairs
from rulesql.measures import REGISTRY
from rulesql.measures.kernels import score
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, CodedRules
from rulesql.operations.encoded import encode
from rulesql.reporting.rules.segments import Segments, find_segments
from rulesql.ruletable.ranking import MERIT, ranking
from rulesql.ruletable.scores import EVIDENCE, Score
from rulesql.ruletable.table import RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed

EXPECTED = "expected"
CHANGE = "change"
_FEWEST_EXAMPLES = 10
_ALPHA = 0.05


@dataclass(frozen=True)
class Ranked:
    """Every array has an entry for each row of `table`.

    Attributes:
        coded: The sides, as positions in `vocabulary`.
        slots: The sides again, with a code for each item of each segment.
        counts: The four counts, as doubles.
        expected: The examples that chance would give, if the rules are the findings of `discover`.
        evidence: Each point makes it ten times less likely that chance alone gave the rule or, in a
            comparison, its change.
        score: What `order_by` named.
        order: The rows, the best first.
    """

    table: RuleTable
    vocabulary: Typed
    coded: CodedRules
    slots: CodedRules
    segments: Segments
    counts: list[np.ndarray]
    expected: np.ndarray | None
    evidence: np.ndarray
    score: Score | None
    order: np.ndarray

    @property
    def is_tested(self) -> bool:
        return self.expected is not None

    @property
    def is_comparison(self) -> bool:
        return is_comparison(self.table)

    @property
    def noun(self) -> str:
        return "finding" if self.is_tested else "rule"

    @property
    def n_slots(self) -> int:
        return int(max(self.slots.antecedents.max(), self.slots.consequents.max())) + 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of items in each rule."""
        return np.diff(self.coded.offsets[ANTECEDENT]) + np.diff(self.coded.offsets[CONSEQUENT])

    @cached_property
    def may_be_chance(self) -> np.ndarray:
        """Whether each rule has few examples, or fails Bonferroni's level for all the rules of its length."""
        if self.is_tested or self.is_comparison:
            return np.zeros(len(self.order), bool)
        _, _, _, n_ab = self.counts
        needed = self.lengths * math.log10(len(self.vocabulary.values)) - math.log10(_ALPHA)
        return ~((n_ab >= _FEWEST_EXAMPLES) & (np.abs(self.evidence) >= needed))


def is_comparison(table: RuleTable) -> bool:
    """Whether the rules come from `compare`, whose test is of the change between two groups."""
    return {CHANGE, EVIDENCE} <= set(table.columns) and EXPECTED not in table.columns


def rank(table: RuleTable, order_by: str | None) -> Ranked:
    """Put some rules with counts in order: by `order_by`, or else by their evidence."""
    assert table.counts is not None
    chosen = None if order_by is None else table.score(order_by)
    if {EXPECTED, EVIDENCE} <= set(table.columns):
        expected = table.score(EXPECTED).values
        evidence = -table.score(EVIDENCE).values
    elif is_comparison(table):
        expected = None
        evidence = -table.score(EVIDENCE).values
    else:
        expected = None
        evidence = untested_evidence(table.counts)
    vocabulary, coded = encode(table)
    segments = find_segments(table)
    if chosen is None and is_comparison(table):
        order = np.argsort(-evidence, kind="stable")  # a rule's two rows stay neighbours
    else:
        order = _order(table, evidence if chosen is None else chosen.merits(), segments)
    slots = _slots(coded, segments)
    return Ranked(table, vocabulary, coded, slots, segments, table.counts, expected, evidence, chosen, order)


def untested_evidence(counts: list[np.ndarray]) -> np.ndarray:
    """Minus the base-10 logarithm of Chernoff's bound on the binomial tail. Negative for a lift below 1.

    The bound is `exp(-n_a * KL(confidence, n_b / n))`, and that exponent is `n` times the J-measure. It grows
    with both the strength of a rule and its examples, so a fluke comes late, and so does a rule with an
    idle item, which has fewer examples than the rule without it.
    """
    n, n_a, n_b, n_ab = counts
    j_measure, _ = score(REGISTRY["j_measure"], counts)
    return np.sign(n * n_ab - n_a * n_b) * n * j_measure / math.log(10)


def _order(table: RuleTable, merits: np.ndarray, segments: Segments) -> np.ndarray:
    numbers = {
        MERIT: merits,
        "rulesql_segment": segments.codes.astype(np.float64),
        "rulesql_row": np.arange(len(table), dtype=np.float64),
    }
    rows = table.query(**numbers).order(f"{ranking()}, rulesql_segment").select("rulesql_row")
    return arrow.to_numpy(rows.to_arrow_table().column(0), np.int64)


def _slots(coded: CodedRules, segments: Segments) -> CodedRules:
    if len(segments.names) == 1:
        return coded
    owners = [np.repeat(segments.codes, np.diff(coded.offsets[side])) for side in (ANTECEDENT, CONSEQUENT)]
    items = [coded.antecedents, coded.consequents]
    slots = number_pairs(np.concatenate(owners), np.concatenate(items)).codes
    antecedents, consequents = np.split(slots, [len(coded.antecedents)])
    return coded._replace(antecedents=antecedents, consequents=consequents)
