"""Choose the few rules that a page opens with."""

import math
from typing import NamedTuple

import numpy as np

from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, CodedRules
from rulesql.reporting.rules.ranked import Ranked
from rulesql.runtime.jit import kernel

_MOST_FINDINGS = 50
_MOST_UNTESTED = 6
_MOST_IN_ALL = 1200  # over all segments, since each is in the page as text


class _Limits(NamedTuple):
    per_segment: int
    per_consequent: int


def choose_leads(rules: Ranked) -> dict[int, list[int]]:
    """The rows to put in words, best first, for each segment. Of very many segments, the largest."""
    segments = rules.segments.largest_first[:_MOST_IN_ALL]
    most = min(_MOST_FINDINGS if rules.is_tested else _MOST_UNTESTED, _MOST_IN_ALL // len(segments))
    rows = rules.order if rules.is_tested else _distinct_rules(rules, most)
    leads: dict[int, list[int]] = {segment: [] for segment in segments}
    for row, segment in zip(rows.tolist(), rules.segments.codes[rows].tolist(), strict=True):
        if segment in leads and len(leads[segment]) < most:
            leads[segment].append(row)
    return leads


def _distinct_rules(rules: Ranked, most: int) -> np.ndarray:
    is_candidate = ~rules.may_be_chance & (rules.evidence > 0)
    candidates = rules.order[is_candidate[rules.order]]
    # Where all rules end in a few items, such as the classes of a target, those may recur.
    n_consequents = np.count_nonzero(np.bincount(rules.coded.consequents))
    limits = _Limits(per_segment=most, per_consequent=math.ceil(most / n_consequents))
    return candidates[_is_new(rules.slots, rules.n_slots, rules.segments.codes, candidates, limits)]


@kernel
def _is_new(
    slots: CodedRules, n_slots: int, segments: np.ndarray, candidates: np.ndarray, limits: _Limits
) -> np.ndarray:
    """Walk the candidates, and take each that does not repeat the items of those taken in its segment.

    After `gin -> tonic`, neither `tonic -> gin` nor `gin, lime -> tonic` is taken.

    Args:
        segments: Shape (rules,). The segment of each rule.
        candidates: Rows, the best first. The result has a flag for each.
    """
    uses = np.zeros(n_slots, np.int32)
    n_taken = np.zeros(segments.max() + 1, np.int32)
    is_taken = np.zeros(len(candidates), np.bool_)
    starts = slots.offsets
    for position, row in enumerate(candidates):
        if n_taken[segments[row]] == limits.per_segment:
            continue
        antecedent = slots.antecedents[starts[ANTECEDENT, row] : starts[ANTECEDENT, row + 1]]
        consequent = slots.consequents[starts[CONSEQUENT, row] : starts[CONSEQUENT, row + 1]]
        is_new = True
        for slot in antecedent:
            if uses[slot] > 0:
                is_new = False
        for slot in consequent:
            if uses[slot] >= limits.per_consequent:
                is_new = False
        if is_new:
            is_taken[position] = True
            n_taken[segments[row]] += 1
            for slot in antecedent:
                uses[slot] += 1
            for slot in consequent:
                uses[slot] += 1
    return is_taken
