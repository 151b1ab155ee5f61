"""The depth-first search for frequent itemsets: Eclat (Zaki 2000), with LCM's occurrence deliver.

The search below an itemset sees only its conditional database: the baskets that hold it, over the items
of its children, which are numbered again from 0. A database takes one of two forms, whichever costs less.
Sparse baskets are occurrence lists, which are walked with a counter for each item. Dense ones are
bitsets, which are intersected. Both searches keep their own stack, with a row for each size of itemset.
"""

from typing import NamedTuple

import numpy as np

from rulesql.mining.kernels.frequent_items import Scratch, find_frequent_items, keep_frequent
from rulesql.mining.kernels.projection import Occurrences, deliver_occurrences, project, to_bitsets
from rulesql.mining.kernels.tree import (
    COUNT,
    ITEM,
    N_CHILDREN,
    N_LEAVES,
    N_NODES,
    OVERFLOW,
    TO_CHILDREN,
    TO_PARENT,
    TOTAL_SIZE,
    Tree,
    add_children,
)
from rulesql.runtime.jit import inlined, int64, kernel, popcount, step, subroutine

# The columns of a stack. The item `x` of a database stands for the node `FIRST_NODE + x`, and the items
# from NEXT_ITEM up to END_ITEM are still to be extended. The item 0 never is: no item is below it.
_FIRST_NODE, _NEXT_ITEM, _END_ITEM = range(3)
_STACK_COLUMNS = 3


class Conflicts(NamedTuple):
    """The pairs of items that no itemset may hold. They go by code, and so serve every segment.

    Attributes:
        pairs: Each as `higher << 32 | lower`, sorted.
        codes: Shape (ranks,). The code of each rank.
    """

    pairs: np.ndarray
    codes: np.ndarray


class Roots(NamedTuple):
    """What to search.

    Attributes:
        counts: Shape (ranks,). How many baskets hold each rank.
        min_counts: Shape (ranks,). The count that an itemset under this root needs.
        max_sizes: Shape (ranks,). The size of the largest itemset wanted under this root.
        n_extending: Only the ranks below this can join an itemset.
    """

    counts: np.ndarray
    min_counts: np.ndarray
    max_sizes: np.ndarray
    n_extending: int
    conflicts: Conflicts


class Job(NamedTuple):
    """The roots from `first` up to `last`, to search for sets of up to `max_size`, until `stop[0]` is set."""

    first: int
    last: int
    max_size: int
    stop: np.ndarray


class _Bounds(NamedTuple):
    """What ends the search below one root."""

    min_count: int
    max_size: int
    conflicts: Conflicts
    stop: np.ndarray


@kernel
def prefers_bitsets(n_items: int, n_baskets: int, n_entries: int, n_pairs: int) -> bool:
    """Whether intersecting every two bitsets costs less than walking, in rough processor cycles."""
    intersecting = n_items * (n_items / 2) * (n_baskets / 100 + 8)
    walking = 3.0 * n_pairs + 30.0 * n_entries
    return intersecting < walking


@kernel
def search_roots(
    occurrences: Occurrences | None,
    words: np.ndarray | None,
    roots: Roots,
    job: Job,
    tree: Tree,
    scratch: Scratch,
) -> int:
    """Write the frequent itemsets under the roots of `job` to `tree`, and return the first root not done.

    That is `job.last`, unless the tree is half full, a root overflows it, or the job is stopped.

    The baskets come in one of two forms, and numba compiles only the search that is not None. `words`, of
    shape (words, ranks), is the bitsets transposed, so that one vector instruction serves many ranks.
    """
    state = tree.state
    for root in range(job.first, job.last):
        node = state[N_NODES]
        n_leaves = state[N_LEAVES]
        total_size = state[TOTAL_SIZE]
        if 2 * node > len(tree.nodes) or 2 * n_leaves > len(tree.leaves):
            return root
        tree.nodes[node, ITEM] = root
        tree.nodes[node, COUNT] = roots.counts[root]
        tree.nodes[node, TO_PARENT] = 0
        tree.nodes[node, N_CHILDREN] = 0
        state[N_NODES] += 1

        max_size = min(int64(roots.max_sizes[root]), job.max_size)
        if max_size == 1:
            continue
        bounds = _Bounds(int64(roots.min_counts[root]), max_size, roots.conflicts, job.stop)
        if words is not None:
            _search_words(words, roots.n_extending, node, bounds, tree, scratch)
        if occurrences is not None:
            _search_occurrences(occurrences, node, bounds, tree, scratch)

        if state[OVERFLOW] or job.stop[0]:  # take the unfinished root back
            state[N_NODES] = node
            state[N_LEAVES] = n_leaves
            state[TOTAL_SIZE] = total_size
            return root
    return job.last


@inlined
def _search_words(
    words: np.ndarray, n_extending: int, root_node: int, bounds: _Bounds, tree: Tree, scratch: Scratch
) -> None:
    """Search below a root, in the transposed bitsets of all the baskets."""
    root = int64(tree.nodes[root_node, ITEM])
    n_found = _find_partners(words, root, min(root, n_extending), bounds.min_count, scratch)
    n_found = _record_children(root_node, int64(1), n_found, bounds.conflicts, tree, scratch)
    if n_found >= 2 and bounds.max_size > 2:
        bitsets = np.empty((n_found, len(words)), np.uint64)
        for i in range(n_found):
            for word in range(len(words)):
                bitsets[i, word] = words[word, root] & words[word, scratch.items[i]]
        _search_bitsets(bitsets, root_node, int64(2), bounds, tree, scratch)


@step
def _find_partners(words: np.ndarray, root: int, n_candidates: int, min_count: int, scratch: Scratch) -> int:
    """Write the ranks below `n_candidates` that are frequent with `root` to `scratch`. Return how many."""
    counts = scratch.counts
    for rank in range(n_candidates):
        counts[rank] = 0
    for word in range(len(words)):
        root_bits = words[word, root]
        if root_bits:
            for rank in range(n_candidates):
                counts[rank] += popcount(root_bits & words[word, rank])
    return keep_frequent(n_candidates, min_count, scratch)


@inlined
def _search_occurrences(
    occurrences: Occurrences, root_node: int, bounds: _Bounds, tree: Tree, scratch: Scratch
) -> None:
    """Search below a root, in occurrence lists, and turn to bitsets where the baskets become dense."""
    root = tree.nodes[root_node, ITEM]
    databases = [occurrences]
    stack = np.empty((bounds.max_size, _STACK_COLUMNS), np.int64)
    stack[1, _FIRST_NODE] = root_node - root
    stack[1, _NEXT_ITEM] = root
    stack[1, _END_ITEM] = root + 1
    while databases and not (tree.state[OVERFLOW] or bounds.stop[0]):
        size = len(databases)
        item = stack[size, _NEXT_ITEM]
        if item == stack[size, _END_ITEM]:
            databases.pop()
            continue
        stack[size, _NEXT_ITEM] += 1

        entries, offsets, all_spans = databases[size - 1]
        spans = all_spans[offsets[item] : offsets[item + 1]]
        if len(spans) < bounds.min_count:
            continue
        node = stack[size, _FIRST_NODE] + item
        n_found = find_frequent_items(entries, spans, item, bounds.min_count, scratch)
        n_found = _record_children(node, size, n_found, bounds.conflicts, tree, scratch)
        if n_found < 2 or size + 1 == bounds.max_size:
            continue

        # Project the node's baskets on its children.
        capacity = int64(0)
        for i in range(n_found):
            scratch.new_names[scratch.items[i]] = i + 1
            capacity += scratch.counts[i]
        entries, spans, n_pairs = project(entries, spans, scratch.new_names, capacity, int64(2))
        for i in range(n_found):
            scratch.new_names[scratch.items[i]] = 0

        if prefers_bitsets(n_found, len(spans), len(entries), n_pairs):
            _search_bitsets(to_bitsets(entries, spans, n_found), node, size + 1, bounds, tree, scratch)
        else:
            databases.append(deliver_occurrences(entries, spans, n_found, n_found))
            stack[size + 1, _FIRST_NODE] = node + tree.nodes[node, TO_CHILDREN]
            stack[size + 1, _NEXT_ITEM] = 1
            stack[size + 1, _END_ITEM] = n_found


@subroutine
def _search_bitsets(
    bitsets: np.ndarray, parent: int, first_size: int, bounds: _Bounds, tree: Tree, scratch: Scratch
) -> None:
    """Search below the children of `parent`, which have `first_size` items and a row of `bitsets` each."""
    n_items, n_words = bitsets.shape
    n_levels = min(bounds.max_size - first_size, n_items)
    deeper = np.empty((n_levels - 1, n_items, n_words), np.uint64)  # the bitsets of the levels after 0
    stack = np.empty((n_levels + 1, _STACK_COLUMNS), np.int64)
    stack[0, _FIRST_NODE] = parent + tree.nodes[parent, TO_CHILDREN]
    stack[0, _NEXT_ITEM] = 1
    stack[0, _END_ITEM] = n_items
    level = 0
    while level >= 0 and not (tree.state[OVERFLOW] or bounds.stop[0]):
        item = stack[level, _NEXT_ITEM]
        if item == stack[level, _END_ITEM]:
            level -= 1
            continue
        stack[level, _NEXT_ITEM] += 1

        siblings = deeper[level - 1] if level else bitsets
        n_found = int64(0)
        for other in range(item):
            count = 0
            for word in range(n_words):
                count += popcount(siblings[np.uint64(item), word] & siblings[other, word])
            # Branch-free, as in `project`: write every item, and keep the frequent ones.
            scratch.items[n_found] = other
            scratch.counts[n_found] = count
            n_found += count >= bounds.min_count
        node = stack[level, _FIRST_NODE] + item
        size = first_size + level
        n_found = _record_children(node, size, n_found, bounds.conflicts, tree, scratch)
        if n_found < 2 or size + 1 == bounds.max_size:
            continue

        for i in range(n_found):
            other = scratch.items[i]
            for word in range(n_words):
                deeper[np.uint64(level), i, word] = siblings[np.uint64(item), word] & siblings[other, word]
        level += 1
        stack[level, _FIRST_NODE] = node + tree.nodes[node, TO_CHILDREN]
        stack[level, _NEXT_ITEM] = 1
        stack[level, _END_ITEM] = n_found


@step
def _record_children(
    node: int, size: int, n_found: int, conflicts: Conflicts, tree: Tree, scratch: Scratch
) -> int:
    """Make the items in `scratch` the children of `node`, which has `size` items. Return how many they are.

    The items in conflict with the node are left out, of `scratch` too.
    """
    nodes = tree.nodes
    # Under a root, an item is a rank. Further down, it is the number of one of the node's siblings.
    parent = node - nodes[node, TO_PARENT]
    first_sibling = parent + nodes[parent, TO_CHILDREN]
    if len(conflicts.pairs):
        n_kept = 0
        for i in range(n_found):
            item = scratch.items[i]
            rank = item if size == 1 else nodes[first_sibling + item, ITEM]
            if not in_conflict(conflicts, int64(nodes[node, ITEM]), rank):
                scratch.items[n_kept] = item
                scratch.counts[n_kept] = scratch.counts[i]
                n_kept += 1
        n_found = n_kept
    if n_found == 0:
        return 0

    first = add_children(tree, node, size + 1, n_found)
    if first < 0:
        return 0
    children = tree.leaves if size + 1 == tree.leaf_size else nodes
    for i in range(n_found):
        item = scratch.items[i]
        children[first + i, ITEM] = item if size == 1 else nodes[np.uint64(first_sibling + item), ITEM]
        children[first + i, COUNT] = scratch.counts[i]
    return n_found


@step
def in_conflict(conflicts: Conflicts, one: int, other: int) -> bool:
    """Whether no itemset may hold both ranks. `np.searchsorted` would take long to compile."""
    pairs, codes = conflicts
    if not len(pairs):
        return False
    pair = max(codes[one], codes[other]) << 32 | min(codes[one], codes[other])
    low = 0
    high = len(pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        if pairs[middle] < pair:
            low = middle + 1
        else:
            high = middle
    return pairs[low] == pair
