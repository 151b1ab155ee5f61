"""The prefix tree of the frequent itemsets, as rows of an array.

An itemset grows by lower ranks only, so its root is its rarest item. The children of a node are a run of
rows, in order of rank. The baskets {0, 2}, {1, 2} and {0, 1, 2} give these rows under the root 2:

    itemset     ITEM  COUNT  TO_PARENT  TO_CHILDREN  N_CHILDREN
    {2}         2     3      0          1            2
    {2, 0}      0     2      1          -            0
    {2, 1}      1     2      2          1            1
    {2, 1, 0}   0     1      1          -            0

The links are distances between rows, so that the trees of several threads can be joined by copying.
The longest itemsets, which are most of them, need no links. They are leaves, in an array of the first two
columns alone, and their parent's TO_CHILDREN is the row of the first one there.
"""

from typing import NamedTuple

import numpy as np

from rulesql.runtime.jit import step

ITEM, COUNT, TO_PARENT, TO_CHILDREN, N_CHILDREN = range(5)
NODE_COLUMNS = 5
LEAF_COLUMNS = 2

# The fields of `Tree.state`: the rows in use, the items of all the itemsets below the roots, the size of the
# longest itemset, the most children of a node, and the array that had no room, if any.
N_NODES, N_LEAVES, TOTAL_SIZE, DEEPEST, WIDEST, OVERFLOW = range(6)
STATE_FIELDS = 6
NO_OVERFLOW, NODES_OVERFLOW, LEAVES_OVERFLOW = range(3)


class Tree(NamedTuple):
    """Room for a search to write in.

    Attributes:
        nodes: Shape (room, 5), in int32.
        leaves: Shape (room, 2), in int32.
        leaf_size: The size of the itemsets that are leaves, or 0 if none are.
        state: Shape (6,), in int64.
    """

    nodes: np.ndarray
    leaves: np.ndarray
    leaf_size: int
    state: np.ndarray


@step
def add_children(tree: Tree, parent: int, size: int, n_children: int) -> int:
    """Take rows for the children of `parent`, which have `size` items, and link them.

    Returns the first row, among the leaves or the nodes, or -1 if there is no room.
    """
    nodes = tree.nodes
    state = tree.state
    if size == tree.leaf_size:
        first = state[N_LEAVES]
        if first + n_children > len(tree.leaves):
            state[OVERFLOW] = LEAVES_OVERFLOW
            return -1
        state[N_LEAVES] += n_children
        nodes[parent, TO_CHILDREN] = first
    else:
        first = state[N_NODES]
        if first + n_children > len(nodes):
            state[OVERFLOW] = NODES_OVERFLOW
            return -1
        state[N_NODES] += n_children
        nodes[parent, TO_CHILDREN] = first - parent
        for child in range(first, first + n_children):
            nodes[np.uint64(child), TO_PARENT] = child - parent
            nodes[np.uint64(child), N_CHILDREN] = 0
    nodes[parent, N_CHILDREN] = n_children
    state[TOTAL_SIZE] += n_children * size
    state[DEEPEST] = max(state[DEEPEST], size)
    state[WIDEST] = max(state[WIDEST], n_children)
    return first


@step
def find_sibling(nodes: np.ndarray, first: int, end: int, item: int) -> int:
    """The node of `item` among the siblings from `first` up to `end`, by bisection. It must be there."""
    width = min(end - first, item - nodes[np.uint64(first), ITEM] + 1)  # siblings are distinct and rise
    while width > 1:
        half = width >> 1
        # Branch-free, since each comparison is a toss-up.
        first += half * (nodes[np.uint64(first + half), ITEM] <= item)
        width -= half
    return first
