"""Drive the kernels: count the frequent itemsets, then stream their rules."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple, TypeVar

import numpy as np

from rulesql.mining.budget import Budget
from rulesql.mining.coded_rules import CodedRules
from rulesql.mining.kernels import eclat
from rulesql.mining.kernels.eclat import DEEPEST, FULL, LEAVES, NODES, TOTAL_SIZE, UP, WIDEST
from rulesql.mining.kernels.projection import invert, to_bits
from rulesql.mining.kernels.rules import Counted, new_cursor, split_itemsets
from rulesql.mining.plan import Plan
from rulesql.runtime.arrow import pooled_copy
from rulesql.runtime.threads import stream

_BATCH = 1 << 16
_ROOM = 1 << 20  # nodes; more is taken only for a root that needs it
_LEAVES_KEPT = 1 << 23  # past this, leaves are counted again when their rules are wanted
_FEW_ROWS = 2048  # above this, the deeper levels gain more from each root's own baskets than from bitsets

Result = TypeVar("Result")


class _Piece(NamedTuple):
    """The tree under the roots from `first` to `last`. Its leaves are None if they were not counted."""

    first: int
    last: int
    nodes: np.ndarray
    leaves: np.ndarray | None
    state: np.ndarray


class Search:
    """The frequent itemsets of a plan.

    Those that can be a side of a rule are held in memory. The longest, which are most of them, are
    held only while they are few, so memory does not follow the number of rules examined.
    """

    def __init__(
        self, plan: Plan, budget: Budget, *, every_rule_kept: bool = False, leaves: bool = True
    ) -> None:
        """Count. Without `leaves`, the longest itemsets are nodes like the others."""
        self.plan, self.budget = plan, budget
        self._index = _index(plan)
        self._leaf_size = plan.max_size if leaves else 0
        self._totals = np.zeros(FULL + 1, np.int64)
        found = []
        with closing(stream(self._count, plan.ranges(budget.threads), budget.threads, "Counting")) as pieces:
            for _, piece in pieces:
                found.append(piece)
                self._totals += piece.state
                budget.check_itemsets(self._totals[NODES])
                if every_rule_kept and plan.keeps_every_split:
                    budget.check_rules(self._totals[TOTAL_SIZE])
        found.sort(key=lambda piece: piece.first)
        nodes = np.concatenate([np.empty((0, 5), np.int32), *(piece.nodes for piece in found)])
        self.counted = Counted(nodes, np.flatnonzero(nodes[:, UP] == 0))
        bounds = np.append(self.counted.root_nodes, len(nodes))
        self._pieces = [
            piece._replace(nodes=nodes[bounds[piece.first] : bounds[piece.last]]) for piece in found
        ]

    @property
    def found_any(self) -> bool:
        """Whether any two items are frequent together."""
        return bool(self._totals[TOTAL_SIZE])

    def rules(self, then: Callable[[CodedRules], Result]) -> Generator[tuple[int, Result], None, None]:
        """Yield `then(batch)` for each batch of rules, computed on the worker threads.

        Sorting stably by the number that comes with each gives one order at any thread count.
        """

        def work(piece: _Piece, stop: np.ndarray) -> Iterator[Result]:
            whole = (
                [piece]
                if piece.leaves is not None
                else self._grow(piece.first, piece.last, stop, lambda: True)
            )
            for part in whole:
                yield from map(then, self._split(part))

        return stream(work, self._pieces, self.budget.threads, "Making rules")

    def _count(self, roots: tuple[int, int], stop: np.ndarray) -> Iterator[_Piece]:
        return self._grow(*roots, stop, lambda: self._totals[LEAVES] < _LEAVES_KEPT)

    def _grow(
        self, first: int, last: int, stop: np.ndarray, with_leaves: Callable[[], bool]
    ) -> Iterator[_Piece]:
        plan, room, scratch = self.plan, [_ROOM, _ROOM], eclat.new_scratch(self.plan.roots)
        while first < last and not stop[0]:
            depth = plan.max_size if with_leaves() else plan.max_size - 1
            state = np.zeros(FULL + 1, np.int64)
            nodes, leaves = np.empty((room[NODES], 5), np.int32), np.empty((room[LEAVES], 2), np.int32)
            tree = eclat.Tree(nodes, leaves, self._leaf_size, state, stop)
            done = eclat.search_roots(self._index, plan.roots, tree, scratch, first, last, depth)
            if done > first:
                kept = pooled_copy(leaves[: state[LEAVES]]) if depth == plan.max_size else None
                yield _Piece(first, done, pooled_copy(nodes[: state[NODES]]), kept, state)
                first = done
            if state[FULL]:
                self.budget.check_itemsets(room[state[FULL] - 1])
                room[state[FULL] - 1] *= 4

    def _split(self, piece: _Piece) -> Iterator[CodedRules]:
        assert piece.leaves is not None
        ranks = self.plan.ranks
        room, longest = _BATCH + 2 * piece.state[WIDEST], piece.state[DEEPEST] + len(ranks.required)
        out = CodedRules(
            np.empty((2, room + 1), np.int32),
            np.empty(room * longest, np.int32),
            np.empty(room * (min(longest, ranks.max_consequent) + 1), np.int32),
            np.empty((5, room), np.int32),
        )
        cursor = new_cursor(ranks)
        while cursor.place[0] < len(piece.nodes):
            size = split_itemsets(
                piece.nodes, piece.leaves, self._leaf_size, self.counted, ranks, cursor, out
            )
            if size:
                sides = out.antecedents[: out.offsets[0, size]], out.consequents[: out.offsets[1, size]]
                yield CodedRules(*map(pooled_copy, (out.offsets[:, : size + 1], *sides, out.facts[:, :size])))


def _index(plan: Plan) -> eclat.Index:
    (entries, rows, pairs), size = plan.rows, len(plan.roots.counts)
    shallow = plan.max_size == 2 or len(rows) <= _FEW_ROWS
    if shallow and eclat.prefers_bits(size, len(rows), len(entries), pairs):
        bits = to_bits(entries, rows, size)
        return eclat.Index(entries[:0].copy(), entries[:0].copy(), rows[:0].copy(), bits)
    starts, spans = invert(entries, rows, size, plan.roots.n_extending)
    return eclat.Index(entries, starts, spans, np.empty((0, 0), np.uint64))
