"""Sorted sets of codes in a prefix tree, which tells equal sets and finds the subsets of any set."""

from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import kernel, lean_kernel, step

FOUND_NODE, _NEXT_CODE = range(2)  # the columns of what `subsets` finds
_KEY, _SET = range(2)  # the columns of a list of moves


class Trie(NamedTuple):
    """A forest. Its nodes are numbered level by level, so that the children of a node are a run.

    >>> offsets, codes = np.array([0, 1, 3, 4], np.int32), np.array([4, 4, 7, 2], np.int32)
    >>> trie = Trie.of(offsets, codes, np.zeros(3), 1)  # {4}, {4, 7} and {2} under one root
    >>> trie.children.tolist(), trie.labels.tolist(), trie.nodes.tolist()
    ([1, 3, 3, 4, 4], [0, 2, 4, 7], [2, 3, 1])

    Attributes:
        children: Shape (nodes + 1,). The CSR offsets of each node's children, which are in order of label.
        labels: Shape (nodes,). The code that leads to each node.
        nodes: Shape (sets,). The node at which each set ends.
    """

    children: np.ndarray
    labels: np.ndarray
    nodes: np.ndarray

    @classmethod
    def of(cls, offsets: np.ndarray, codes: np.ndarray, roots: np.ndarray, n_roots: int) -> "Trie":
        """Hang each set `codes[offsets[i] : offsets[i + 1]]` under the node `roots[i]`.

        All sets move down a level at a time, each along its next code.
        """
        n_nodes = int(n_roots)
        room = n_nodes + len(codes) + 1
        # Until the end, `children[x + 1]` is the number of children of `x`.
        trie = cls(np.zeros(room, np.int32), np.zeros(room, np.int32), roots.astype(np.int32))
        by_label = np.empty((len(roots), 2), np.uint32)
        by_parent = np.empty((len(roots), 2), np.uint32)
        n_labels = codes.max(initial=0) + 1

        first_parent = 0
        for depth in range(np.diff(offsets).max(initial=0)):
            label_moves = _Moves(np.zeros(n_labels + 1, np.uint32), by_label)
            parent_moves = _Moves(np.zeros(n_nodes - first_parent + 1, np.uint32), by_parent)
            _sort_moves(offsets, codes, depth, trie.nodes, first_parent, label_moves, parent_moves)
            first_child = n_nodes
            n_nodes = _descend(parent_moves, first_parent, first_child, trie)
            first_parent = first_child

        trie.children[0] = n_roots
        return cls(trie.children[: n_nodes + 1].cumsum(dtype=np.int32), trie.labels[:n_nodes], trie.nodes)

    @property
    def size(self) -> int:
        return len(self.labels)


class _Moves(NamedTuple):
    """The sets that move down from one level, grouped by their label or by their parent.

    Attributes:
        ends: Shape (groups + 1,). Where each group ends in `moves`.
        moves: Shape (sets, 2). The one of those two keys that is not the group's, and the set.
    """

    ends: np.ndarray
    moves: np.ndarray


@lean_kernel
def _sort_moves(
    offsets: np.ndarray,
    codes: np.ndarray,
    depth: int,
    nodes: np.ndarray,
    first_parent: int,
    by_label: _Moves,
    by_parent: _Moves,
) -> None:
    """Sort the sets that go past `depth` by parent, and then by label. This is a radix sort in two passes.

    Parents are numbered from `first_parent`. The `ends` come as zeros.
    """
    for row in range(len(nodes)):
        if offsets[row] + depth < offsets[row + 1]:
            by_label.ends[codes[offsets[row] + depth] + 1] += 1
            by_parent.ends[nodes[row] - first_parent + 1] += 1
    _accumulate(by_label.ends)
    _accumulate(by_parent.ends)

    for row in range(len(nodes)):
        if offsets[row] + depth < offsets[row + 1]:
            _append(by_label, codes[offsets[row] + depth], nodes[row] - first_parent, row)
    move = 0
    for label in range(len(by_label.ends) - 1):
        while move < by_label.ends[label]:
            _append(by_parent, by_label.moves[move, _KEY], label, by_label.moves[move, _SET])
            move += 1


@step
def _append(grouped: _Moves, group: int, key: int, row: int) -> None:
    end = grouped.ends[group]
    grouped.moves[end, _KEY] = key
    grouped.moves[end, _SET] = row
    grouped.ends[group] = end + 1


@step
def _accumulate(counts: np.ndarray) -> None:
    """Turn `counts` into their running sums."""
    for place in range(1, len(counts)):
        counts[place] += counts[place - 1]


@lean_kernel
def _descend(by_parent: _Moves, first_parent: int, n_nodes: int, trie: Trie) -> int:
    """Make a node for each distinct move, and move the sets there. Return the new number of nodes."""
    move = 0
    for parent in range(len(by_parent.ends) - 1):
        first_child = n_nodes
        while move < by_parent.ends[parent]:
            label = by_parent.moves[move, _KEY]
            if n_nodes == first_child or trie.labels[n_nodes - 1] != label:
                trie.labels[n_nodes] = label
                n_nodes += 1
            trie.nodes[by_parent.moves[move, _SET]] = n_nodes - 1
            move += 1
        trie.children[first_parent + parent + 1] = n_nodes - first_child
    return n_nodes


@step
def subsets(children: np.ndarray, labels: np.ndarray, root: int, codes: np.ndarray, found: np.ndarray) -> int:
    """Find the nodes under `root` whose whole path is among the sorted `codes`, and return how many.

    `found`, of shape (nodes, 2), is the queue of a breadth-first search. A row gets a node, and the
    position in `codes` after its label. Row 0 is the root.
    """
    found[0, FOUND_NODE] = root
    found[0, _NEXT_CODE] = 0
    n_found = 1
    n_visited = 0
    while n_visited < n_found:
        node = found[n_visited, FOUND_NODE]
        position = int(found[n_visited, _NEXT_CODE])
        n_visited += 1
        # Merge the node's children with the remaining codes.
        child = int(children[node])
        end = children[node + 1]
        while child < end and position < len(codes):
            if labels[child] < codes[position]:
                child = _first_at_least(labels, child + 1, end, codes[position])
            elif labels[child] > codes[position]:
                position += 1
            else:
                found[n_found, FOUND_NODE] = child
                found[n_found, _NEXT_CODE] = position + 1
                n_found += 1
                child += 1
                position += 1
    return n_found


@step
def _first_at_least(labels: np.ndarray, start: int, end: int, code: int) -> int:
    """The first place in the sorted `labels[start:end]` whose label is at least `code`, or else `end`."""
    width = end - start
    while width > 1:
        half = width >> 1
        # Branch-free, since each comparison is a toss-up.
        start += half * (labels[np.uint64(start + half - 1)] < code)
        width -= half
    if width == 1 and labels[start] < code:
        return start + 1
    return start


@kernel
def bucket(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort. The key `x` is at the positions `order[offsets[x] : offsets[x + 1]]`.

    >>> offsets, order = bucket(np.array([2, 0, 2], np.int32), 3)
    >>> offsets.tolist(), order.tolist()
    ([0, 1, 1, 3], [1, 0, 2])
    """
    # `cursors[key + 1]` moves from the start of the key's run to its end, so `cursors` ends as the offsets.
    cursors = np.zeros(n_keys + 2, np.uint32)
    for key in keys:
        cursors[key + 2] += 1
    _accumulate(cursors)
    order = np.empty(len(keys), np.uint32)
    for position, key in enumerate(keys):
        order[cursors[key + 1]] = position
        cursors[key + 1] += 1
    return cursors[: n_keys + 1], order
