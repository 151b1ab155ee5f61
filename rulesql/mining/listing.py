"""Drive the kernels that list itemsets: all the frequent ones, or the closed or the maximal ones."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from rulesql.mining.budget import FEWER_RULES, Budget
from rulesql.mining.kernels.eclat import Job
from rulesql.mining.kernels.frequent_items import SCRATCH_BYTES, new_scratch
from rulesql.mining.kernels.lcm import SET_COUNT, SET_FIELDS, SET_ROOT, SET_SIZE, Goal, close_roots
from rulesql.mining.kernels.projection import END, OCCURRENCE_BYTES, START, Occurrences, deliver_occurrences
from rulesql.mining.kernels.rules import CODE, insert_sorted
from rulesql.mining.kernels.tree import COUNT, ITEM, TO_PARENT
from rulesql.mining.plan import Plan
from rulesql.mining.search import Search
from rulesql.runtime.jit import lean_kernel
from rulesql.runtime.threads import stream

_ITEM_BYTES = 16  # as a code, and then as a value


class Itemsets(NamedTuple):
    """Some itemsets.

    Attributes:
        codes: The sorted codes of each itemset, end to end.
        sizes: Shape (itemsets,). How many items each has.
        counts: Shape (itemsets,). How many baskets hold it.
        roots: Shape (itemsets,). The rank of its rarest item, which tells its segment.
    """

    codes: np.ndarray
    sizes: np.ndarray
    counts: np.ndarray
    roots: np.ndarray


class _Batch(NamedTuple):
    """What one call of `close_roots` found. `fields` has the shape (itemsets, 3)."""

    codes: np.ndarray
    fields: np.ndarray
    n_examined: int


def list_frequent(plan: Plan, budget: Budget) -> Itemsets:
    """All the frequent itemsets."""
    nodes = Search(plan, budget, leaves=False).counted.nodes
    sizes = np.zeros(len(nodes), np.int32)
    roots = np.zeros(len(nodes), np.int32)
    _find_sizes_and_roots(nodes, sizes, roots)
    budget.check_rules(len(nodes), _ITEM_BYTES * sizes.sum())
    codes = np.empty(sizes.sum(), np.int32)
    _list_codes(nodes, sizes, plan.ranks.table, codes)
    return Itemsets(codes, sizes, nodes[:, COUNT], roots)


def list_closed(plan: Plan, budget: Budget, max_len: int | None, *, maximal: bool) -> Itemsets:
    """The closed itemsets, or the maximal ones, among those of up to `max_len` items."""
    _, spans, _ = plan.rows
    longest = int((spans[:, END] - spans[:, START]).max(initial=1))
    max_size = min(int(max_len or longest), longest)
    limits = np.array([budget.most_itemsets, budget.max_rules, budget.allowance.memory // _ITEM_BYTES])
    goal = Goal(
        codes=plan.ranks.table[:, CODE].copy(),
        maximal=maximal,
        takes_closure=max_size == longest and not len(plan.roots.conflicts.pairs),
        limits=limits,
        spent=np.zeros_like(limits),
    )
    baskets = _whole_baskets(plan, budget)

    def work(roots: tuple[int, int], stop: np.ndarray) -> Iterator[_Batch]:
        first, last = roots
        scratch = new_scratch(len(goal.codes))
        while first < last and not stop[0]:
            job = Job(first, last, max_size, stop)
            codes, fields, n_examined, first = close_roots(baskets, plan.roots, job, goal, scratch)
            yield _Batch(
                codes.copy(), fields.reshape(-1, SET_FIELDS).copy(), n_examined
            )  # without spare room

    found = []
    n_examined = n_sets = n_items = 0
    with closing(stream(work, plan.ranges(budget.threads), budget.threads, "Counting")) as batches:
        for position, batch in batches:
            found.append((position, batch))
            n_examined += batch.n_examined
            n_sets += len(batch.fields)
            n_items += len(batch.codes)
            budget.check_itemsets(n_examined, held=False)
            budget.check_rules(n_sets, _ITEM_BYTES * n_items)

    found.sort(key=lambda pair: pair[0])
    codes = np.concatenate([np.empty(0, np.int32), *(batch.codes for _, batch in found)])
    fields = np.concatenate([np.empty((0, SET_FIELDS), np.int32), *(batch.fields for _, batch in found)])
    return Itemsets(codes, fields[:, SET_SIZE], fields[:, SET_COUNT], fields[:, SET_ROOT])


def _whole_baskets(plan: Plan, budget: Budget) -> Occurrences:
    """Occurrence lists whose spans go on past their item, to the end of the basket."""
    entries, spans, _ = plan.rows
    n_ranks = len(plan.roots.counts)
    entry_bytes = OCCURRENCE_BYTES + 2 * entries.itemsize  # with `end_of`, and what is looked up in it
    budget.allowance.require(
        budget.threads * n_ranks * SCRATCH_BYTES + entry_bytes * len(entries), FEWER_RULES
    )

    end_of = np.empty(len(entries), np.uint32)  # at the start of each basket
    end_of[spans[:, START]] = spans[:, END]
    occurrences = deliver_occurrences(entries, spans, n_ranks, n_ranks)
    occurrences.spans[:, END] = end_of[occurrences.spans[:, START]]
    return occurrences


@lean_kernel
def _find_sizes_and_roots(nodes: np.ndarray, sizes: np.ndarray, roots: np.ndarray) -> None:
    """Write each node's size and root. A parent comes before its children."""
    for node in range(len(nodes)):
        parent = node - nodes[node, TO_PARENT]
        if parent == node:
            sizes[node] = 1
            roots[node] = nodes[node, ITEM]
        else:
            sizes[node] = sizes[parent] + 1
            roots[node] = roots[parent]


@lean_kernel
def _list_codes(nodes: np.ndarray, sizes: np.ndarray, rank_table: np.ndarray, codes: np.ndarray) -> None:
    """Write the sorted codes of each node's itemset, end to end."""
    start = 0
    for node in range(len(nodes)):
        ancestor = node
        for end in range(start, start + sizes[node]):
            insert_sorted(codes, start, end, rank_table[nodes[ancestor, ITEM], CODE])
            ancestor -= nodes[ancestor, TO_PARENT]
        start += sizes[node]
