"""Take a rule's counts over only the rows where all its columns are known."""

import numpy as np

from rulesql.baskets.model import Baskets, Unknowns
from rulesql.mining.coded_rules import CodedRules
from rulesql.runtime.jit import kernel, popcount


class IncompleteRows:
    """The rows with an empty cell, as bits: a rule's counts change on these rows alone.

    Each segment starts on a word of its own.
    """

    def __init__(self, baskets: Baskets, unknowns: Unknowns, codes: np.ndarray) -> None:
        """Prepare for rules whose items are all among `codes`."""
        rows = np.unique(unknowns.baskets)
        rows = rows[np.argsort(baskets.segment[rows], kind="stable")]
        segment = baskets.segment[rows]
        sizes = np.bincount(segment, minlength=len(baskets.sizes))
        self._words = np.cumsum([0, *(sizes + 63) // 64])
        bit_of_row = np.full(len(baskets), -1)
        bit_of_row[rows] = np.arange(len(rows)) + (64 * self._words[:-1] - sizes.cumsum() + sizes)[segment]

        codes = np.unique(codes)
        line_of_item = np.full(baskets.n_items, -1)
        line_of_item[codes] = np.arange(len(codes))
        self._lines = np.column_stack([line_of_item, unknowns.column_of_item])
        self._held = self._bits(line_of_item[baskets.items], baskets.spread(bit_of_row), len(codes))
        n_columns = 1 + max(unknowns.column_of_item.max(initial=0), unknowns.columns.max())
        self._unknown = self._bits(unknowns.columns, bit_of_row[unknowns.baskets], n_columns)

    def _bits(self, lines: np.ndarray, positions: np.ndarray, n_lines: int) -> np.ndarray:
        kept = (lines >= 0) & (positions >= 0)
        lines, positions = lines[kept], positions[kept]
        bits = np.zeros((n_lines, self._words[-1]), np.int64)
        np.bitwise_or.at(bits, (lines, positions >> 6), 1 << (positions & 63))
        return bits.view(np.uint64)

    def discount(self, rules: CodedRules) -> None:
        """Lower `n`, `n_a` and `n_b` of rules that were counted as if an empty cell meant absent."""
        _discount(*rules, self._words, self._lines, self._held, self._unknown)


def incomplete_rows(baskets: Baskets, codes: np.ndarray) -> IncompleteRows | None:
    """None if every cell is known."""
    unknowns = baskets.unknowns
    return IncompleteRows(baskets, unknowns, codes) if unknowns and baskets.has_unknowns else None


@kernel
def _discount(
    ends: np.ndarray,
    antecedents: np.ndarray,
    consequents: np.ndarray,
    facts: np.ndarray,
    words: np.ndarray,
    lines: np.ndarray,
    held: np.ndarray,
    unknown: np.ndarray,
) -> None:
    holds = np.empty((2, held.shape[1]), np.uint64)
    lacks = np.empty(held.shape[1], np.uint64)
    for rule in range(facts.shape[1]):
        first, width = words[facts[4, rule]], words[facts[4, rule] + 1] - words[facts[4, rule]]
        for word in range(width):
            lacks[word] = 0
            holds[0, word] = holds[1, word] = ~np.uint64(0)
        for side in range(2):
            codes = consequents if side else antecedents
            for entry in range(ends[side, rule], ends[side, rule + 1]):
                has, empty = held[lines[codes[entry], 0], first:], unknown[lines[codes[entry], 1], first:]
                for word in range(width):
                    holds[side, word] &= has[word]
                    lacks[word] |= empty[word]
        rows = with_a = with_b = 0
        for word in range(width):
            rows += popcount(lacks[word])
            with_a += popcount(lacks[word] & holds[0, word])
            with_b += popcount(lacks[word] & holds[1, word])
        facts[0, rule] -= rows
        facts[1, rule] -= with_a
        facts[2, rule] -= with_b
