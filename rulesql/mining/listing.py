"""Drive the kernels that list itemsets: all the frequent ones, or the closed or the maximal ones."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from rulesql.mining.budget import Budget
from rulesql.mining.kernels.eclat import COUNT, ITEM, UP, Index, new_scratch
from rulesql.mining.kernels.lcm import Goal, close_roots
from rulesql.mining.kernels.projection import invert
from rulesql.mining.kernels.rules import CODE, insert_sorted
from rulesql.mining.plan import Plan
from rulesql.mining.search import Search
from rulesql.runtime.jit import lean_kernel
from rulesql.runtime.threads import stream

_ITEM_BYTES = 16  # as a code, and then as a value


class Itemsets(NamedTuple):
    """The sorted codes of some itemsets end to end, and each one's size, count and root."""

    codes: np.ndarray
    sizes: np.ndarray
    counts: np.ndarray
    roots: np.ndarray


def list_frequent(plan: Plan, budget: Budget) -> Itemsets:
    nodes = Search(plan, budget, leaves=False).counted.nodes
    sizes, roots = np.zeros((2, len(nodes)), np.int32)
    _survey(nodes, sizes, roots)
    budget.check_rules(len(nodes), _ITEM_BYTES * sizes.sum())
    codes = np.empty(sizes.sum(), np.int32)
    _list_items(nodes, sizes, plan.ranks.table, codes)
    return Itemsets(codes, sizes, nodes[:, COUNT], roots)


def list_closed(plan: Plan, budget: Budget, max_len: int | None, *, maximal: bool) -> Itemsets:
    entries, rows, _ = plan.rows
    longest = int((rows[:, 1] - rows[:, 0]).max(initial=1))
    max_size = min(int(max_len or longest), longest)
    joins = max_size == longest and not len(plan.roots.conflicts)
    most = budget.most_itemsets, budget.max_rules, budget.allowance.memory // _ITEM_BYTES
    goal = Goal(plan.ranks.table[:, CODE].copy(), maximal, max_size, joins, most, np.zeros(1, np.int64))
    index = _whole_baskets(entries, rows, len(goal.codes))

    def work(job: tuple[int, int], stop: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        (first, last), scratch = job, new_scratch(plan.roots)
        while first < last and not stop[0]:
            codes, facts, examined, first = close_roots(index, plan.roots, goal, scratch, first, last, stop)
            yield codes.copy(), facts.reshape(-1, 3).copy(), examined

    parts = [(-1, np.empty(0, np.int32), np.empty((0, 3), np.int32))]
    n_examined = n_sets = n_items = 0
    with closing(stream(work, plan.ranges(budget.threads), budget.threads, "Counting")) as found:
        for job, (codes, facts, examined) in found:
            parts.append((job, codes, facts))
            n_examined, n_sets, n_items = n_examined + examined, n_sets + len(facts), n_items + len(codes)
            budget.check_itemsets(n_examined, held=False)
            budget.check_rules(n_sets, _ITEM_BYTES * n_items)
    _, all_codes, all_facts = zip(*sorted(parts, key=lambda part: part[0]), strict=True)
    return Itemsets(np.concatenate(all_codes), *np.concatenate(all_facts).T)


def _whole_baskets(entries: np.ndarray, rows: np.ndarray, n_ranks: int) -> Index:
    """An index whose spans do not stop at their item."""
    end_of = np.empty(len(entries), np.uint32)
    end_of[rows[:, 0]] = rows[:, 1]
    starts, spans = invert(entries, rows, n_ranks, n_ranks)
    spans[:, 1] = end_of[spans[:, 0]]
    return Index(entries, starts, spans, np.empty((0, 0), np.uint64))


@lean_kernel
def _survey(nodes: np.ndarray, sizes: np.ndarray, roots: np.ndarray) -> None:
    """Write each itemset's size and root."""
    for node in range(len(nodes)):
        parent = node - nodes[node, UP]
        sizes[node] = sizes[parent] + 1
        roots[node] = roots[parent] if parent < node else nodes[node, ITEM]


@lean_kernel
def _list_items(nodes: np.ndarray, sizes: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    """Write the sorted codes of each node."""
    start = 0
    for node in range(len(nodes)):
        above = node
        for filled in range(start, start + sizes[node]):
            insert_sorted(codes, start, filled, table[nodes[above, ITEM], CODE])
            above -= nodes[above, UP]
        start += sizes[node]
