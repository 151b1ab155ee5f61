"""The further tests of a rule that has enough evidence: is there a simpler reason for its excess?"""

from math import log

import numpy as np

from rulesql.findings.bitsets import copy_bits, invert_within, keep_holders
from rulesql.findings.customers import customer_z
from rulesql.findings.evidence import evidence
from rulesql.findings.expected import Counts, Scratch, count_in_scope, expected_with_less_room
from rulesql.findings.levels import Levels
from rulesql.findings.segment import Segment
from rulesql.runtime.jit import lean_subroutine

# The share of a rule's excess that each item of its antecedent must add to the others.
ITEM_SHARE = 0.25
# An item takes its own place in a basket, and may bring a companion.
ROOM_PER_ITEM = 2
# That is the worst case, so the test of it asks for little.
ROOM_EVIDENCE = -log(0.01)


@lean_subroutine
def is_confirmed(
    segment: Segment, rule: np.ndarray, counts: Counts, levels: Levels, scratch: Scratch
) -> bool:
    """Whether the loaded rule, whose `counts` were just taken, holds up as a whole and needs each item."""
    consequent, antecedent = rule[0], rule[1:]
    if not _holds_up(segment, consequent, antecedent, counts, levels, scratch):
        return False
    if len(antecedent) == 1:
        return True
    for tested in range(len(antecedent) - 1, -1, -1):
        copy_bits(scratch.known, scratch.scope)
        for place in range(len(antecedent)):
            if place != tested:
                keep_holders(segment.columns, antecedent[place], scratch.scope)
        within = count_in_scope(segment, consequent, scratch)
        if within.examples - within.expected < ITEM_SHARE * (counts.examples - counts.expected):
            return False
        if evidence(within.holders, within.examples, within.expected) < levels.further:
            return False
        if not _holds_up(segment, consequent, antecedent[tested : tested + 1], within, levels, scratch):
            return False
    return True


@lean_subroutine
def _holds_up(
    segment: Segment, consequent: int, items: np.ndarray, counts: Counts, levels: Levels, scratch: Scratch
) -> bool:
    """Whether the excess that `items` bring is due neither to a few customers nor to a lack of room."""
    if levels.z > 0 and customer_z(segment, consequent, scratch) < levels.z:
        return False
    size_effects = segment.items.size_effect
    hits_lack_an_item = size_effects[consequent] == (1 if segment.is_apart else -1)
    room_taken = 0
    for item in items:
        if size_effects[item] > 0:
            room_taken += ROOM_PER_ITEM
    if hits_lack_an_item and room_taken > 0:
        expected = expected_with_less_room(segment, room_taken, scratch)
        return evidence(counts.holders, counts.examples, expected) >= ROOM_EVIDENCE
    return True


@lean_subroutine
def is_compound(segment: Segment, rule: np.ndarray, levels: Levels, scratch: Scratch) -> bool:
    """Whether the loaded rule stands out where any one of its items is lacking. This changes `holders`.

    If gin brings tonic and gin brings lemons, then tonic + lemons -> gin is stronger than either. But those
    are two findings, not one.
    """
    if len(rule) == 2:
        return False
    for lacking in range(1, len(rule)):
        copy_bits(scratch.known, scratch.scope)
        copy_bits(scratch.known, scratch.holders)
        for place in range(1, len(rule)):
            keep_holders(segment.columns, rule[place], scratch.scope if place == lacking else scratch.holders)
        invert_within(scratch.known, scratch.scope)
        holders, examples, expected = count_in_scope(segment, rule[0], scratch)
        if evidence(holders, examples, expected) < levels.critical[len(rule) - 1]:
            return False
    return True
