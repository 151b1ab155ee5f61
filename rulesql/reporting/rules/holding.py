"""Decide which rules a page holds, when it cannot hold them all."""

from typing import NamedTuple

import numpy as np

from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, CodedRules
from rulesql.reporting.rules.ranked import Ranked
from rulesql.runtime.jit import kernel

_ROOMY = 50_000  # rules that any page has room for
_MOST = 600_000
_WANTED_DEPTH = 5
_ESSENTIAL = -1


class Held(NamedTuple):
    """The rules of a page.

    Attributes:
        rows: Their rows, the best first.
        depth: Each item's best `depth` rules on each side, in each segment, are among them.
            None if no rule is left out.
    """

    rows: np.ndarray
    depth: int | None


class Queue:
    """The rules in the order in which they get room: each item's best, then each item's second, and so on."""

    def __init__(self, rules: Ranked, top: int, leads: list[int]) -> None:
        """The `top` best of the whole table, and the rows `leads`, go before them all."""
        self._order = rules.order
        places = _best_places(rules.slots, rules.n_slots, rules.order)
        places[rules.order[:top]] = _ESSENTIAL
        places[leads] = _ESSENTIAL
        self._places = places[rules.order]
        self._sorted_places = np.sort(self._places)

    @property
    def wanted_size(self) -> int:
        """How many rules to hold if there is room."""
        deep_enough = int(np.searchsorted(self._sorted_places, _WANTED_DEPTH))
        return min(max(deep_enough, _ROOMY), _MOST)

    def first(self, size: int) -> Held:
        if size >= len(self._order):
            return Held(self._order, None)
        depth = int(self._sorted_places[size])
        is_held = self._places < depth
        spare = size - np.count_nonzero(is_held)
        is_held[np.flatnonzero(self._places == depth)[:spare]] = True
        return Held(self._order[is_held], max(depth, 0))


@kernel
def _best_places(slots: CodedRules, n_slots: int, order: np.ndarray) -> np.ndarray:
    """For each rule, the best place from 0 that it has among the rules with one of its items on that side.

    In the order `a -> x`, `a -> y`, `b -> y`, `b -> x`, the places are 0, 0, 0 and 1.
    """
    n_seen = np.zeros((2, n_slots), np.int32)
    places = np.empty(len(order), np.int32)
    for row in order:
        best = len(order)
        for side, codes in ((ANTECEDENT, slots.antecedents), (CONSEQUENT, slots.consequents)):
            for entry in range(slots.offsets[side, row], slots.offsets[side, row + 1]):
                best = min(best, n_seen[side, codes[entry]])
                n_seen[side, codes[entry]] += 1
        places[row] = best
    return places
