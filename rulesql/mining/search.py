"""Drive the kernels: count the frequent itemsets, then stream their rules."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import NamedTuple, TypeVar

import numpy as np

from rulesql.mining.budget import FEWER_RULES, Budget
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_FACTS, CodedRules
from rulesql.mining.kernels.eclat import Job, prefers_bitsets, search_roots
from rulesql.mining.kernels.frequent_items import SCRATCH_BYTES, new_scratch
from rulesql.mining.kernels.projection import (
    OCCURRENCE_BYTES,
    WORD_BITS,
    Occurrences,
    deliver_on_threads,
    to_bitsets,
)
from rulesql.mining.kernels.rules import NEXT_PARENT, Counted, new_cursor, split_itemsets
from rulesql.mining.kernels.tree import (
    DEEPEST,
    LEAF_COLUMNS,
    LEAVES_OVERFLOW,
    N_LEAVES,
    N_NODES,
    NODE_COLUMNS,
    NODES_OVERFLOW,
    OVERFLOW,
    STATE_FIELDS,
    TO_PARENT,
    TOTAL_SIZE,
    WIDEST,
    Tree,
)
from rulesql.mining.plan import Plan
from rulesql.runtime.arrow import pooled_copy, pooled_empty
from rulesql.runtime.threads import stream

_BATCH = 1 << 16  # rules
_ROOM = 1 << 20  # the nodes, and the leaves, of a thread's tree; more is taken only for a root that needs it
_LEAVES_KEPT = 1 << 23  # past this, leaves are counted again when their rules are wanted
_FEW_BASKETS = 2048  # above this, the deeper levels gain more from each root's own baskets than from bitsets

_NODE_BYTES = 4 * NODE_COLUMNS
_LEAF_BYTES = 4 * LEAF_COLUMNS
_RULE_BYTES = 100  # about, with its items and scores
_BUFFERS_PER_THREAD = 4  # the one that it writes, its copy, and two that wait for the caller
_BUFFER_SHARE = 4  # the threads' buffers take at most a quarter of the allowance, and so do the leaves kept

Result = TypeVar("Result")


class _Piece(NamedTuple):
    """The tree under the roots from `first` up to `last`, which may have been counted without its leaves."""

    first: int
    last: int
    tree: Tree
    has_leaves: bool


class Search:
    """The frequent itemsets of a plan.

    Those that can be a side of a rule are held in memory. The longest, which are most of them, are
    held only while they are few, so memory does not follow the number of rules examined.

    Attributes:
        counted: All the itemsets but the leaves.
    """

    def __init__(
        self, plan: Plan, budget: Budget, *, every_rule_kept: bool = False, leaves: bool = True
    ) -> None:
        """Count the itemsets.

        Args:
            plan: What to search. Its baskets are used up.
            budget: The limits.
            every_rule_kept: Whether the itemsets alone tell that there will be too many rules.
            leaves: Without this, the longest itemsets are nodes like the others.
        """
        self._plan = plan
        self._budget = budget
        self._occurrences, self._words = _database(plan, budget)
        self._leaf_size = plan.max_size if leaves else 0
        self._totals = np.zeros(STATE_FIELDS, np.int64)

        share = budget.allowance.memory // _BUFFER_SHARE
        buffer_bytes = share // (budget.threads * _BUFFERS_PER_THREAD)
        self._room = min(_ROOM, 1 + buffer_bytes // (_NODE_BYTES + _LEAF_BYTES))
        self._batch = min(_BATCH, 1 + buffer_bytes // _RULE_BYTES)
        self._leaves_kept = min(_LEAVES_KEPT, share // _LEAF_BYTES)

        pieces = self._count(every_rule_kept)
        nodes = np.concatenate([np.empty((0, NODE_COLUMNS), np.int32), *(each.tree.nodes for each in pieces)])
        root_nodes = np.flatnonzero(nodes[:, TO_PARENT] == 0)
        self.counted = Counted(nodes, root_nodes)

        # From here on the pieces point into the joined nodes, which frees their own.
        offsets = np.append(root_nodes, len(nodes))
        self._pieces = []
        for piece in pieces:
            own_nodes = nodes[offsets[piece.first] : offsets[piece.last]]
            self._pieces.append(piece._replace(tree=piece.tree._replace(nodes=own_nodes)))

    @property
    def found_any(self) -> bool:
        """Whether any itemset of two items or more was found."""
        return bool(self._totals[TOTAL_SIZE])

    def rules(self, then: Callable[[CodedRules], Result]) -> Generator[tuple[int, Result], None, None]:
        """Yield `then(batch)` for each batch of rules, computed on the worker threads.

        Sorting stably by the number that comes with each gives one order at any thread count.
        """

        def work(pieces: list[_Piece], stop: np.ndarray) -> Iterator[Result]:
            if pieces[0].has_leaves:
                yield from map(then, self._split([piece.tree for piece in pieces]))
                return
            [piece] = pieces
            for part in self._grow(piece.first, piece.last, stop, needs_leaves=True):
                yield from map(then, self._split([part.tree]))

        return stream(work, _gathered(self._pieces), self._budget.threads, "Making rules")

    def _count(self, every_rule_kept: bool) -> list[_Piece]:
        """The pieces of the whole tree, in order."""

        def work(roots: tuple[int, int], stop: np.ndarray) -> Iterator[_Piece]:
            return self._grow(*roots, stop)

        threads = self._budget.threads
        pieces = []
        with closing(stream(work, self._plan.ranges(threads), threads, "Counting")) as found:
            for _, piece in found:
                pieces.append(piece)
                self._totals += piece.tree.state
                self._budget.check_itemsets(self._totals[N_NODES])
                if every_rule_kept and self._plan.keeps_every_split:
                    self._budget.check_rules(self._totals[TOTAL_SIZE])
        return sorted(pieces, key=lambda piece: piece.first)

    def _grow(self, first: int, last: int, stop: np.ndarray, needs_leaves: bool = False) -> Iterator[_Piece]:
        """Search below the roots from `first` up to `last`, and yield a piece whenever the tree fills."""
        plan = self._plan
        scratch = new_scratch(len(plan.roots.counts))
        node_room = leaf_room = self._room
        while first < last and not stop[0]:
            has_leaves = needs_leaves or bool(self._totals[N_LEAVES] < self._leaves_kept)
            max_size = plan.max_size if has_leaves else plan.max_size - 1
            nodes = pooled_empty(node_room, NODE_COLUMNS)
            leaves = pooled_empty(leaf_room, LEAF_COLUMNS)
            state = np.zeros(STATE_FIELDS, np.int64)
            tree = Tree(nodes, leaves, self._leaf_size, state)
            job = Job(first, last, max_size, stop)
            done = search_roots(self._occurrences, self._words, plan.roots, job, tree, scratch)
            if done > first:
                used_nodes = pooled_copy(nodes[: state[N_NODES]])
                used_leaves = pooled_copy(leaves[: state[N_LEAVES]])
                yield _Piece(first, done, tree._replace(nodes=used_nodes, leaves=used_leaves), has_leaves)
                first = done
            if state[OVERFLOW] == NODES_OVERFLOW:
                node_room = self._more_room(node_room, _NODE_BYTES)
            elif state[OVERFLOW] == LEAVES_OVERFLOW:
                leaf_room = self._more_room(leaf_room, _LEAF_BYTES)

    def _more_room(self, room: int, row_bytes: int) -> int:
        """The rows for the next try at a root that did not fit. Every thread may come to need as many."""
        self._budget.check_itemsets(room)
        affordable = self._budget.allowance.memory // (self._budget.threads * row_bytes)
        larger = max(2 * room, min(4 * room, affordable))
        self._budget.allowance.require(self._budget.threads * larger * row_bytes, FEWER_RULES)
        return larger

    def _split(self, trees: list[Tree]) -> Iterator[CodedRules]:
        """The rules of some trees, in batches."""
        ranks = self._plan.ranks
        room = self._batch + 2 * max(tree.state[WIDEST] for tree in trees)
        longest = max(tree.state[DEEPEST] for tree in trees) + len(ranks.required)
        out = CodedRules(
            offsets=pooled_empty(2, room + 1),
            antecedents=pooled_empty(room * longest),
            consequents=pooled_empty(room * (min(longest, ranks.max_consequent) + 1)),
            facts=pooled_empty(N_FACTS, room),
        )
        n_rules = 0
        for tree in trees:
            cursor = new_cursor(ranks)
            while True:
                n_rules = split_itemsets(tree, self.counted, ranks, cursor, out, n_rules)
                if cursor.position[NEXT_PARENT] == len(tree.nodes):
                    break
                yield _copy_first(out, n_rules)
                n_rules = 0
        if n_rules:
            yield _copy_first(out, n_rules)


def _gathered(pieces: list[_Piece]) -> list[list[_Piece]]:
    """Runs of pieces that fill about a batch, since a batch has its price however few its rules are.

    A piece whose leaves are still to be counted stands alone.
    """
    runs: list[list[_Piece]] = []
    room = 0.0
    for piece in pieces:
        size = piece.tree.state[TOTAL_SIZE] if piece.has_leaves else math.inf
        if not runs or size > room:
            runs.append([])
            room = _BATCH
        runs[-1].append(piece)
        room -= size
    return runs


def _copy_first(rules: CodedRules, n_rules: int) -> CodedRules:
    return CodedRules(
        offsets=pooled_copy(rules.offsets[:, : n_rules + 1]),
        antecedents=pooled_copy(rules.antecedents[: rules.offsets[ANTECEDENT, n_rules]]),
        consequents=pooled_copy(rules.consequents[: rules.offsets[CONSEQUENT, n_rules]]),
        facts=pooled_copy(rules.facts[:, :n_rules]),
    )


def _database(plan: Plan, budget: Budget) -> tuple[Occurrences | None, np.ndarray | None]:
    """The plan's baskets for `search_roots`, in the form that is quicker to search."""
    entries, spans, n_pairs = plan.rows
    n_ranks = len(plan.roots.counts)
    scratch_bytes = budget.threads * n_ranks * SCRATCH_BYTES
    bitset_bytes = 2 * n_ranks * (len(spans) + WORD_BITS) // 8  # as made, and transposed

    is_shallow = plan.max_size == 2 or len(spans) <= _FEW_BASKETS
    bitsets_fit = scratch_bytes + bitset_bytes <= budget.allowance.memory
    if is_shallow and bitsets_fit and prefers_bitsets(n_ranks, len(spans), len(entries), n_pairs):
        return None, np.ascontiguousarray(to_bitsets(entries, spans, n_ranks).T)

    budget.allowance.require(scratch_bytes + OCCURRENCE_BYTES * len(entries), FEWER_RULES)
    return deliver_on_threads(entries, spans, n_ranks, plan.roots.n_extending, budget.threads), None
