"""The further tests of a rule that has enough evidence: is there a simpler reason for its excess?"""

import numpy as np

from rulesql.findings.bitsets import copy_bits, keep_holders
from rulesql.findings.customers import customer_z
from rulesql.findings.evidence import evidence
from rulesql.findings.expected import Scratch, count_in_scope
from rulesql.findings.levels import Levels
from rulesql.findings.segment import Segment
from rulesql.runtime.jit import lean_kernel

# The share of a rule's excess that each item of its antecedent must add to the others.
ITEM_SHARE = 0.2


@lean_kernel
def is_confirmed(segment: Segment, rule: np.ndarray, excess: float, levels: Levels, scratch: Scratch) -> bool:
    """Whether the loaded rule, just counted, rests on many customers and needs each of its items."""
    if levels.z > 0 and customer_z(segment, rule[0], scratch) < levels.z:
        return False
    if len(rule) == 2:
        return True
    for tested in range(len(rule) - 1, 0, -1):
        copy_bits(scratch.known, scratch.scope)
        for place in range(1, len(rule)):
            if place != tested:
                keep_holders(segment.columns, rule[place], scratch.scope)
        holders, examples, expected = count_in_scope(segment, rule[0], scratch)
        if (
            examples - expected < ITEM_SHARE * excess
            or evidence(holders, examples, expected) < levels.further
        ):
            return False
        if levels.z > 0 and customer_z(segment, rule[0], scratch) < levels.z:
            return False
    return True
