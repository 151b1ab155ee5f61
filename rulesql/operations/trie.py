"""Sorted sets of codes in a prefix tree, which tells equal sets and finds the subsets of any set."""

from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import kernel, lean_kernel, step


class Trie(NamedTuple):
    """A forest. Its nodes are numbered level by level, so that the children of a node are a run.

    Attributes:
        children: Node `x` has the children from `children[x]` up to `children[x + 1]`, in order of label.
        labels: The code that leads to each node.
        nodes: The node at which each set ends.
    """

    children: np.ndarray
    labels: np.ndarray
    nodes: np.ndarray

    @classmethod
    def of(cls, ends: np.ndarray, codes: np.ndarray, roots: np.ndarray, n_roots: int) -> "Trie":
        """Hang each set `codes[ends[i] : ends[i + 1]]` under the node `roots[i]`."""
        nodes, size = roots.astype(np.int32), int(n_roots)
        children, labels = np.zeros((2, size + len(codes) + 1), np.int32)
        moves = np.empty((2, len(nodes), 2), np.uint32)
        first, n_codes = 0, codes.max(initial=0) + 1
        for depth in range(np.diff(ends).max(initial=0)):
            by_label, by_parent = np.zeros(n_codes + 1, np.uint32), np.zeros(size - first + 1, np.uint32)
            _sort_moves(ends, codes, nodes, depth, first, by_label, by_parent, *moves)
            first, size = size, _descend(by_parent, moves[1], first, size, children, labels, nodes)
        children[0] = n_roots
        return cls(children[: size + 1].cumsum(dtype=np.int32), labels[:size], nodes)

    @property
    def size(self) -> int:
        return len(self.labels)


@lean_kernel
def _sort_moves(
    ends: np.ndarray,
    codes: np.ndarray,
    nodes: np.ndarray,
    depth: int,
    first: int,
    by_label: np.ndarray,
    by_parent: np.ndarray,
    spare: np.ndarray,
    moves: np.ndarray,
) -> None:
    """List the label and the row of each set that goes past `depth`, by node and then by label.

    These are two counting sorts. The moves out of the node `first + i` end at `by_parent[i]`.
    """
    for row in range(len(nodes)):
        if ends[row] + depth < ends[row + 1]:
            by_label[codes[ends[row] + depth] + 1] += 1
            by_parent[nodes[row] - first + 1] += 1
    _accumulate(by_label)
    _accumulate(by_parent)
    for row in range(len(nodes)):
        if ends[row] + depth < ends[row + 1]:
            _file(spare, by_label, codes[ends[row] + depth], nodes[row] - first, row)
    place = 0
    for label in range(len(by_label) - 1):
        while place < by_label[label]:
            _file(moves, by_parent, spare[place, 0], label, spare[place, 1])
            place += 1


@step
def _file(pairs: np.ndarray, next_place: np.ndarray, key: int, one: int, other: int) -> None:
    place = next_place[key]
    pairs[place, 0], pairs[place, 1], next_place[key] = one, other, place + 1


@step
def _accumulate(counts: np.ndarray) -> None:
    for place in range(1, len(counts)):
        counts[place] += counts[place - 1]


@lean_kernel
def _descend(
    by_parent: np.ndarray,
    moves: np.ndarray,
    first: int,
    size: int,
    children: np.ndarray,
    labels: np.ndarray,
    nodes: np.ndarray,
) -> int:
    """Make a node for each distinct move, and move the sets there. Return the new number of nodes."""
    place = 0
    for parent in range(len(by_parent) - 1):
        eldest = size
        while place < by_parent[parent]:
            if size == eldest or labels[size - 1] != moves[place, 0]:
                labels[size] = moves[place, 0]
                size += 1
            nodes[moves[place, 1]] = size - 1
            place += 1
        children[first + parent + 1] = size - eldest
    return size


@step
def subsets(children: np.ndarray, labels: np.ndarray, root: int, codes: np.ndarray, found: np.ndarray) -> int:
    """Find the nodes under `root` whose whole path is among the sorted `codes`, and return how many.

    A row of `found` gets the node, and the position in `codes` after its label. Row 0 is the root.
    """
    found[0, 0], found[0, 1] = root, 0
    done, size = 0, 1
    while done < size:
        node, position = found[done, 0], int(found[done, 1])
        child, end = int(children[node]), children[node + 1]
        done += 1
        while child < end and position < len(codes):
            if labels[child] < codes[position]:
                child = _first_from(labels, child + 1, end, codes[position])
            elif labels[child] > codes[position]:
                position += 1
            else:
                found[size, 0], found[size, 1] = child, position + 1
                size, child, position = size + 1, child + 1, position + 1
    return size


@step
def _first_from(labels: np.ndarray, low: int, high: int, code: int) -> int:
    """The first place in a sorted run whose label is at least `code`."""
    span = high - low
    while span > 1:
        half = span >> 1
        low += half * (labels[np.uint64(low + half - 1)] < code)
        span -= half
    return low + (span == 1 and labels[low] < code)


@kernel
def bucket(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: the key `x` is at the positions `order[starts[x] : starts[x + 1]]`, which rise."""
    starts, order = np.zeros(n_keys + 2, np.uint32), np.empty(len(keys), np.uint32)
    for key in keys:
        starts[key + 2] += 1
    _accumulate(starts)
    for position, key in enumerate(keys):
        order[starts[key + 1]] = position
        starts[key + 1] += 1
    return starts, order
