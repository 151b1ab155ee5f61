"""Take a rule's counts over only the rows where all its columns are known.

Say that `colour=red -> size=big` was counted in 10 rows, of which 3 lack a colour or a size. Its `n` falls
to 7. If one of the 3 is red, `n_a` falls by 1, and likewise `n_b`. None of them can be in `n_ab`.
"""

from typing import NamedTuple

import numpy as np

from rulesql.baskets.model import Baskets, Unknowns
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_A, N_B, SEGMENT, CodedRules, N
from rulesql.mining.kernels.projection import END, START, WORD_BITS, project, to_bitsets, whole_spans
from rulesql.runtime.jit import kernel, popcount
from rulesql.runtime.limits import Allowance

_FEWER_BITS = "leave out the columns with many distinct values, or fill the empty cells"
_ALL_BITS = ~np.uint64(0)
_CELLS_AT_ONCE = 1 << 18


class IncompleteRows(NamedTuple):
    """The rows with an empty cell, as bitsets. A rule's counts change on these rows alone.

    Attributes:
        offsets: Shape (segments + 1,). The CSR offsets of each segment's bits.
        holding: Shape (items in use, words). The rows that hold each item.
        lacking: Shape (columns, words). The rows in which each column is empty.
        bitset_of_item: Shape (items,). An item's row in `holding`.
        column_of_item: Shape (items,). Its row in `lacking`.
    """

    offsets: np.ndarray
    holding: np.ndarray
    lacking: np.ndarray
    bitset_of_item: np.ndarray
    column_of_item: np.ndarray

    def discount(self, rules: CodedRules) -> None:
        """Lower `n`, `n_a` and `n_b` of rules that were counted as if an empty cell meant absent."""
        _discount(self, rules)


def incomplete_rows(baskets: Baskets, codes: np.ndarray, allowance: Allowance) -> IncompleteRows | None:
    """Prepare for rules whose items are all among `codes`. Return None if every cell is known."""
    unknowns = baskets.unknowns
    if unknowns is None or not baskets.has_unknowns:
        return None
    is_incomplete = np.zeros(len(baskets), bool)
    is_incomplete[unknowns.baskets] = True
    rows = np.flatnonzero(is_incomplete)
    rows = rows[np.argsort(baskets.segment[rows], kind="stable")]
    sizes = np.bincount(baskets.segment[rows], minlength=len(baskets.sizes))

    codes = np.unique(codes)
    n_columns = 1 + int(max(unknowns.column_of_item.max(initial=0), unknowns.columns.max()))
    allowance.require((len(codes) + n_columns) * (len(rows) + WORD_BITS) / 8, _FEWER_BITS)

    new_names = np.zeros(baskets.n_items, np.uint32)
    new_names[codes] = np.arange(1, len(codes) + 1)
    spans = whole_spans(baskets)[rows]
    capacity = int((spans[:, END] - spans[:, START]).sum())
    entries, spans, _ = project(baskets.items.view(np.uint32), spans, new_names, capacity, 0)
    holding = to_bitsets(entries, spans, len(codes))

    bit_of_row = np.empty(len(baskets), np.int64)
    bit_of_row[rows] = np.arange(len(rows))
    return IncompleteRows(
        offsets=np.append(0, sizes.cumsum()),
        holding=holding,
        lacking=_lacking(unknowns, bit_of_row, (n_columns, holding.shape[1])),
        bitset_of_item=new_names.astype(np.int64) - 1,
        column_of_item=unknowns.column_of_item.astype(np.int64),
    )


def _lacking(unknowns: Unknowns, bit_of_row: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    bitsets = np.zeros(shape, np.int64)
    for start in range(0, len(unknowns.baskets), _CELLS_AT_ONCE):
        cells = slice(start, start + _CELLS_AT_ONCE)
        words, bits = np.divmod(bit_of_row[unknowns.baskets[cells]], WORD_BITS)
        np.bitwise_or.at(bitsets, (unknowns.columns[cells], words), 1 << bits)
    return bitsets.view(np.uint64)


@kernel
def _discount(incomplete: IncompleteRows, rules: CodedRules) -> None:
    # For one rule, within its segment: the rows that hold each side, and those with an empty cell of its own.
    holds = np.empty((2, incomplete.holding.shape[1]), np.uint64)
    lacks = np.empty(incomplete.holding.shape[1], np.uint64)
    for rule in range(rules.facts.shape[1]):
        segment = rules.facts[SEGMENT, rule]
        start = incomplete.offsets[segment]
        end = incomplete.offsets[segment + 1]
        if start == end:
            continue
        first_word = start // WORD_BITS
        n_words = (end - 1) // WORD_BITS + 1 - first_word
        for word in range(n_words):
            holds[ANTECEDENT, word] = _ALL_BITS
            holds[CONSEQUENT, word] = _ALL_BITS
            lacks[word] = 0

        for side in range(2):
            codes = rules.consequents if side == CONSEQUENT else rules.antecedents
            for entry in range(rules.offsets[side, rule], rules.offsets[side, rule + 1]):
                holding = incomplete.holding[incomplete.bitset_of_item[codes[entry]], first_word:]
                lacking = incomplete.lacking[incomplete.column_of_item[codes[entry]], first_word:]
                for word in range(n_words):
                    holds[side, word] &= holding[word]
                    lacks[word] |= lacking[word]
        # The first and the last word may also have rows of other segments.
        lacks[0] &= _ALL_BITS << np.uint64(start % WORD_BITS)
        lacks[n_words - 1] &= _ALL_BITS >> np.uint64(-end % WORD_BITS)

        n = n_a = n_b = 0
        for word in range(n_words):
            n += popcount(lacks[word])
            n_a += popcount(lacks[word] & holds[ANTECEDENT, word])
            n_b += popcount(lacks[word] & holds[CONSEQUENT, word])
        rules.facts[N, rule] -= n
        rules.facts[N_A, rule] -= n_a
        rules.facts[N_B, rule] -= n_b
