"""Whether a rule says anything that the findings before it have not said."""

from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import copy_bits, invert_within, keep_holders
from rulesql.findings.evidence import evidence
from rulesql.findings.expected import Scratch, count_in_scope, load_rule
from rulesql.findings.levels import Levels
from rulesql.findings.segment import Segment, are_related
from rulesql.runtime.jit import lean_kernel, lean_subroutine, step

# The share of a rule's excess that must remain when an earlier finding is held fixed.
OWN_SHARE = 0.5
NO_ITEM = -1


class Listed(NamedTuple):
    """The findings so far.

    Attributes:
        rules: (n_findings, max_len) Their rules, each padded with `NO_ITEM`.
        in_rule: (n_items, words) For each item, a bit for each finding whose rule holds it.
        in_family: (n_items, words) The same for the findings whose families hold it.
    """

    rules: np.ndarray
    in_rule: np.ndarray
    in_family: np.ndarray

    @classmethod
    def empty(cls, n_items: int, max_len: int) -> "Listed":
        no_bits = np.zeros((n_items, 0), np.uint64)
        return cls(np.empty((0, max_len), np.int32), no_bits, no_bits)

    def extended(self, rule: np.ndarray, family: np.ndarray) -> "Listed":
        """The list with one more finding. This one may not be used afterwards."""
        word, bit = divmod(len(self.rules), 64)
        in_rule, in_family = self.in_rule, self.in_family
        if bit == 0:
            one_more_word = ((0, 0), (0, 1))
            in_rule, in_family = np.pad(in_rule, one_more_word), np.pad(in_family, one_more_word)
        in_rule[rule, word] |= np.uint64(1 << bit)
        in_family[family, word] |= np.uint64(1 << bit)
        padded = np.full((1, self.rules.shape[1]), NO_ITEM, np.int32)
        padded[0, : len(rule)] = rule
        return Listed(np.concatenate([self.rules, padded]), in_rule, in_family)


@step
def _length(padded_rule: np.ndarray) -> int:
    length = len(padded_rule)
    while padded_rule[length - 1] == NO_ITEM:
        length -= 1
    return length


@step
def may_join(segment: Segment, listed: Listed, rule: np.ndarray, item: int) -> bool:
    """Whether `item` is neither related to an item of `rule`, nor in the same family as one."""
    in_rule, in_family = listed.in_rule, listed.in_family
    for other in rule:
        if are_related(segment.items, item, other):
            return False
        for word in range(in_family.shape[1]):
            if in_family[item, word] & (in_family[other, word] | in_rule[other, word]):
                return False
            if in_rule[item, word] & in_family[other, word]:
                return False
    return True


@lean_subroutine
def is_explained(
    segment: Segment, listed: Listed, rule: np.ndarray, excess: float, levels: Levels, scratch: Scratch
) -> bool:
    """Whether an earlier finding about the same consequent accounts for the loaded rule.

    Each group is split by whether its baskets hold that finding's other items. So after gin -> tonic and
    gin -> lemons, nothing is left of tonic -> lemons, nor of tonic -> gin.
    """
    consequent, scope = rule[0], scratch.scope
    for finding in range(len(listed.rules)):
        earlier = listed.rules[finding, : _length(listed.rules[finding])]
        if not _could_explain(segment, earlier, rule):
            continue
        copy_bits(scratch.known, scope)
        for item in earlier:
            if not are_related(segment.items, item, consequent):
                keep_holders(segment.columns, item, scope)
        inside = count_in_scope(segment, consequent, scratch)
        invert_within(scratch.known, scope)
        outside = count_in_scope(segment, consequent, scratch)
        examples = inside.examples + outside.examples
        expected = inside.expected + outside.expected
        if examples - expected < OWN_SHARE * excess:
            return True
        if evidence(inside.holders + outside.holders, examples, expected) < levels.further:
            return True
    return False


@step
def _could_explain(segment: Segment, earlier: np.ndarray, rule: np.ndarray) -> bool:
    """Whether `earlier` is about the consequent of `rule`, and `rule` is more than a longer form of it.

    That a longer form adds enough is for `is_confirmed` to say.
    """
    n_others = 0
    n_shared = 0
    for item in earlier:
        if not are_related(segment.items, item, rule[0]):
            n_others += 1
            for own in rule[1:]:
                n_shared += item == own
    is_longer_form = n_shared == n_others and n_shared < len(rule) - 1
    return n_others < len(earlier) and not is_longer_form


@lean_kernel
def next_novel(
    segment: Segment, listed: Listed, rules: np.ndarray, first: int, levels: Levels, scratch: Scratch
) -> int:
    """The row of the first of the padded `rules`, from `first` on, that is novel; or else their number."""
    for row in range(first, len(rules)):
        rule = rules[row, : _length(rules[row])]
        is_distinct = True
        for place in range(1, len(rule)):
            is_distinct &= may_join(segment, listed, rule[:place], rule[place])
        if is_distinct:
            load_rule(segment, rule, scratch)
            counts = count_in_scope(segment, rule[0], scratch)
            if not is_explained(segment, listed, rule, counts.examples - counts.expected, levels, scratch):
                return row
    return len(rules)
