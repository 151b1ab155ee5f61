"""The compiled search for frequent itemsets. It goes depth first, and writes a tree.

Items are ranks, the most frequent first. An itemset grows by lower ranks only, so its root is its
rarest item, and the search below a root sees only the few baskets that hold it. At each step the
baskets are either walked into a counter array, or turned into bitsets, whichever costs less.
"""

from typing import NamedTuple

import numpy as np

from rulesql.mining.kernels.projection import invert, project, to_bits
from rulesql.runtime.jit import AHEAD, inlined, int64, kernel, popcount, prefetch, step, subroutine

# The columns of a node. UP and DOWN are distances to its parent and to its first child, so a tree
# can be moved. A leaf has the first two columns only, and its parent's DOWN is its index.
ITEM, COUNT, UP, DOWN, CHILDREN = range(5)
# The fields of `Tree.state`.
NODES, LEAVES, TOTAL_SIZE, DEEPEST, WIDEST, FULL = range(6)


class Index(NamedTuple):
    """The baskets, over ranks: `bits` if it has rows, or else the result of `invert`."""

    entries: np.ndarray
    starts: np.ndarray
    spans: np.ndarray
    bits: np.ndarray


class Roots(NamedTuple):
    """What to search. The arrays are by rank.

    Attributes:
        least: The count that an itemset under this root needs.
        depth: The size of the largest itemset wanted under this root.
        n_extending: Only ranks below this can join an itemset.
        conflicts: Sorted `higher << 32 | lower` of the pairs of ranks that no itemset may hold.
    """

    counts: np.ndarray
    least: np.ndarray
    depth: np.ndarray
    n_extending: int
    conflicts: np.ndarray


class Tree(NamedTuple):
    """Room for the search to write in. Itemsets of `leaf_size` go to `leaves`, the others to `nodes`."""

    nodes: np.ndarray
    leaves: np.ndarray
    leaf_size: int
    state: np.ndarray
    stop: np.ndarray


class Scratch(NamedTuple):
    """The working memory of one thread. `ranks` names each rank as itself."""

    ranks: np.ndarray
    counter: np.ndarray
    floor: np.ndarray
    found: np.ndarray
    counts: np.ndarray
    local: np.ndarray
    marks: np.ndarray


def new_scratch(roots: Roots) -> Scratch:
    size = len(roots.counts) + 1
    counter, found, counts, local = np.zeros((4, size), np.uint32)
    marks = np.zeros(size // 64 + size // 4096 + 2, np.uint64)
    return Scratch(
        np.arange(size, dtype=np.uint32), counter, np.zeros(1, np.int64), found, counts, local, marks
    )


@kernel
def prefers_bits(n_items: int, n_rows: int, n_entries: int, pairs: int) -> bool:
    """Whether intersecting every pair of bitsets costs less than walking, in rough processor cycles."""
    return n_items * (n_items / 2) * (n_rows / 100 + 8) < 3.0 * pairs + 30.0 * n_entries


@kernel
def search_roots(
    index: Index, roots: Roots, tree: Tree, scratch: Scratch, first: int, last: int, deepest: int
) -> int:
    """Search below each root from `first`, and return the first root not done.

    That is `last`, unless the tree is half full, the next root does not fit, or `stop` is set.
    """
    state = tree.state
    for root in range(first, last):
        node, leaf, total = state[NODES], state[LEAVES], state[TOTAL_SIZE]
        if 2 * node > len(tree.nodes) or 2 * leaf > len(tree.leaves):
            return root
        tree.nodes[node, ITEM], tree.nodes[node, COUNT] = root, roots.counts[root]
        tree.nodes[node, UP] = tree.nodes[node, CHILDREN] = 0
        state[NODES] += 1
        least, depth = int64(roots.least[root]), min(int64(roots.depth[root]), deepest)
        if depth > 1 and len(index.bits):
            _intersect(
                index.bits,
                scratch.ranks,
                root,
                root + 1,
                node - root,
                int64(1),
                least,
                depth,
                roots,
                tree,
                scratch,
            )
        elif depth > 1:
            _walk(index, root, node, least, depth, roots, tree, scratch)
        if state[FULL] or tree.stop[0]:
            state[NODES], state[LEAVES], state[TOTAL_SIZE] = node, leaf, total
            return root
    return last


@inlined
def _walk(
    index: Index,
    root: int,
    root_node: int,
    least: int,
    depth: int,
    roots: Roots,
    tree: Tree,
    scratch: Scratch,
) -> None:
    """Search below one root. A frame holds the baskets of one itemset, over the items that can join it."""
    frames = [(index.entries, index.starts, index.spans, scratch.ranks)]
    places = np.empty((depth, 3), np.int64)  # of each frame: its next item, its last, and its first node
    places[0, 0], places[0, 1], places[0, 2] = root, root + 1, root_node - root
    while frames and not (tree.state[FULL] or tree.stop[0]):
        size = len(frames)
        item = places[size - 1, 0]
        if item == places[size - 1, 1]:
            frames.pop()
            continue
        places[size - 1, 0] += 1
        entries, starts, spans, names = frames[size - 1]
        spans = spans[starts[item] : starts[item + 1]]
        if len(spans) < least:
            continue
        node = places[size - 1, 2] + item
        found = _attach(
            node, size + 1, count_items(entries, spans, least, scratch), names, roots, tree, scratch
        )
        if found < 2 or size + 1 == depth:
            continue

        inner_names, capacity = np.empty(found, np.uint32), 0
        for i in range(found):
            inner_names[i] = names[scratch.found[i]]
            scratch.local[scratch.found[i]] = i + 1
            capacity += scratch.counts[i]
        entries, rows, pairs = project(entries, spans, scratch.local, int64(capacity), int64(2))
        for i in range(found):
            scratch.local[scratch.found[i]] = 0
        block = node + tree.nodes[node, DOWN]
        if prefers_bits(found, len(rows), len(entries), pairs):
            bits = to_bits(entries, rows, found)
            _intersect(
                bits, inner_names, int64(1), found, block, size + 1, least, depth, roots, tree, scratch
            )
        else:
            starts, spans = invert(entries, rows, found, found)
            frames.append((entries, starts, spans, inner_names))
            places[size, 0], places[size, 1], places[size, 2] = 1, found, block


@step
def count_items(entries: np.ndarray, spans: np.ndarray, least: int, scratch: Scratch) -> int:
    """List the items that occur `least` times in `spans`, in order, with their counts.

    Counters are never cleared: each call counts up from a floor above all earlier values.
    """
    counter, found, marks = scratch.counter, scratch.found, scratch.marks
    if scratch.floor[0] + len(spans) >= 2**32:
        scratch.floor[0] = 0
        for item in range(len(counter)):
            counter[item] = 0
    floor = np.uint32(scratch.floor[0])
    scratch.floor[0] += len(spans)
    goal, n_found = np.uint32(floor + least), np.uint64(0)
    for span in range(len(spans)):
        prefetch(entries, spans[min(span + AHEAD, len(spans) - 1), 0])
        for entry in range(spans[span, 0], spans[span, 1]):
            item = entries[np.uint64(entry)]
            count = np.uint32(max(counter[item], floor) + 1)
            counter[item] = count
            found[n_found] = item
            n_found += np.uint64(count == goal)

    # Sort by marking bits, with a second level of bits to skip the empty words.
    summary, one = len(counter) // 64 + 1, np.uint64(1)
    for i in range(n_found):
        marks[found[i] >> 6] |= one << np.uint64(found[i] & 63)
        marks[summary + (found[i] >> 12)] |= one << np.uint64((found[i] >> 6) & 63)
    done, group = 0, summary
    while done < n_found:
        while marks[group]:
            word = (group - summary) * 64 + popcount(~marks[group] & (marks[group] - one))
            marks[group] &= marks[group] - one
            bits, marks[word] = marks[word], 0
            while bits:
                found[done] = word * 64 + popcount(~bits & (bits - one))
                scratch.counts[done] = counter[found[done]] - floor
                bits &= bits - one
                done += 1
        group += 1
    return done


@subroutine
def _intersect(
    bits: np.ndarray,
    names: np.ndarray,
    first: int,
    last: int,
    block: int,
    size: int,
    least: int,
    depth: int,
    roots: Roots,
    tree: Tree,
    scratch: Scratch,
) -> None:
    """Search below the itemsets `first` to `last` of `bits`, of `size` items, with nodes from `block`."""
    words, levels = bits.shape[1], min(depth - size, last)
    inner_bits = np.empty((max(levels - 1, 0), last, words), np.uint64)
    inner_names = np.empty((len(inner_bits), last), np.uint32)
    places = np.empty((levels + 1, 3), np.int64)
    places[0, 0], places[0, 1], places[0, 2] = first, last, block
    level = 0
    while level >= 0 and not (tree.state[FULL] or tree.stop[0]):
        item = places[level, 0]
        if item == places[level, 1]:
            level -= 1
            continue
        places[level, 0] += 1
        own = inner_bits[level - 1] if level else bits
        own_names = inner_names[level - 1] if level else names
        found = int64(0)
        for other in range(item if size + level > 1 else min(item, roots.n_extending)):
            count = 0
            for word in range(words):
                count += popcount(own[np.uint64(item), word] & own[other, word])
            scratch.found[found], scratch.counts[found] = other, count
            found += count >= least
        node = places[level, 2] + item
        found = _attach(node, size + level + 1, found, own_names, roots, tree, scratch)
        if found >= 2 and size + level + 1 < depth:
            for i in range(found):
                other = scratch.found[i]
                inner_names[level, i] = own_names[other]
                for word in range(words):
                    inner_bits[np.uint64(level), i, word] = own[np.uint64(item), word] & own[other, word]
            level += 1
            places[level, 0], places[level, 1], places[level, 2] = 1, found, node + tree.nodes[node, DOWN]


@step
def _attach(
    parent: int, size: int, found: int, names: np.ndarray, roots: Roots, tree: Tree, scratch: Scratch
) -> int:
    """Write the items found as the children of `parent`, less those in conflict with it. Return how many."""
    nodes, state, conflicts = tree.nodes, tree.state, roots.conflicts
    if len(conflicts):
        kept = 0
        for i in range(found):
            rank = int64(names[scratch.found[i]])
            scratch.found[kept], scratch.counts[kept] = scratch.found[i], scratch.counts[i]
            kept += not in_conflict(conflicts, int64(nodes[parent, ITEM]), rank)
        found = kept
    if found == 0:
        return 0

    is_leaf = size == tree.leaf_size
    children, used = (tree.leaves, LEAVES) if is_leaf else (nodes, NODES)
    first = state[used]
    if first + found > len(children):
        state[FULL] = 1 + used
        return 0
    for i in range(found):
        children[first + i, ITEM], children[first + i, COUNT] = names[scratch.found[i]], scratch.counts[i]
        if not is_leaf:
            children[first + i, UP], children[first + i, CHILDREN] = first + i - parent, 0
    nodes[parent, DOWN], nodes[parent, CHILDREN] = first if is_leaf else first - parent, found
    state[used] += found
    state[TOTAL_SIZE] += found * size
    state[DEEPEST], state[WIDEST] = max(state[DEEPEST], size), max(state[WIDEST], found)
    return found


@step
def in_conflict(conflicts: np.ndarray, one: int, other: int) -> bool:
    """Whether no itemset may hold both ranks."""
    pair, low, high = max(one, other) << 32 | min(one, other), 0, len(conflicts) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if conflicts[middle] < pair else (low, middle)
    return low == high and conflicts[low] == pair
