"""Split the frequent itemsets of a tree into rules.

The rule's `n_ab` is the count of its itemset. Its sides are frequent too, so their counts are looked up in
the tree. Siblings differ in their last item alone, and share most of that work: each way of splitting their
parent is looked up once, and then each sibling joins one side or the other. For the parent {5, 3} split
into {5} and {3}, the child {5, 3, 1} gives {5, 1} -> {3}, and {5} -> {3, 1} if a consequent may be that long.
"""

from typing import NamedTuple

import numpy as np

from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_A, N_AB, N_B, SEGMENT, CodedRules, N
from rulesql.mining.kernels.tree import COUNT, ITEM, N_CHILDREN, TO_CHILDREN, TO_PARENT, Tree, find_sibling
from rulesql.runtime.jit import int64, lean_kernel, popcount, step

# The columns of `Ranks.table`. The last three are 0 or 1.
CODE, SEGMENT_OF, BASKETS, ANTECEDES, CONCLUDES, HAS_RULES = range(6)
MAX_SIZE = 62  # the items of a rule are the bits of one integer

_LENGTH, _NODE = range(2)  # the columns of `Cursor.sides`
_NO_NODE = -1
NEXT_PARENT, _NEXT_MASK = range(2)  # the fields of `Cursor.position`
_ABOVE_ALL_CODES = np.int32(2**31 - 1)


class Ranks(NamedTuple):
    """What rules to make.

    Attributes:
        table: Shape (ranks, 6). For each rank, its item, its segment and that segment's size, the sides
            that it may be on, and whether the itemsets under it give rules.
        required: Further codes that every antecedent holds, in order.
    """

    table: np.ndarray
    required: np.ndarray
    max_consequent: int
    min_confidence: float


class Counted(NamedTuple):
    """Every frequent itemset that can be one side of a rule.

    Attributes:
        nodes: Shape (nodes, 5). The whole tree, without its leaves.
        root_nodes: Shape (ranks,). The row of each root.
    """

    nodes: np.ndarray
    root_nodes: np.ndarray


class Cursor(NamedTuple):
    """Where `split_itemsets` is.

    Attributes:
        path: The ranks of the present parent, from its last item back to its root.
        codes: Shape (2, longest side). For each side, the sorted codes that the parent gives it.
        sides: Shape (2, 2). For each side, how many those codes are, and their node in `Counted`.
        position: Shape (2,). The parent and the mask from which the next call goes on.
    """

    path: np.ndarray
    codes: np.ndarray
    sides: np.ndarray
    position: np.ndarray


def new_cursor(ranks: Ranks) -> Cursor:
    return Cursor(
        path=np.empty(MAX_SIZE, np.int64),
        codes=np.empty((2, MAX_SIZE + len(ranks.required)), np.int32),
        sides=np.zeros((2, 2), np.int64),
        position=np.zeros(2, np.int64),
    )


@lean_kernel
def split_itemsets(
    tree: Tree, counted: Counted, ranks: Ranks, cursor: Cursor, out: CodedRules, n_rules: int
) -> int:
    """Add the rules of `tree` to the `n_rules` in `out`, until it is full. Return the new `n_rules`.

    A split of a parent is a mask, whose bit `i` is the side of `cursor.path[i]`.
    """
    nodes = tree.nodes
    out.offsets[ANTECEDENT, 0] = 0
    out.offsets[CONSEQUENT, 0] = 0
    for parent in range(cursor.position[NEXT_PARENT], len(nodes)):
        n_children = nodes[parent, N_CHILDREN]
        if n_children == 0:
            continue
        size = _trace_path(nodes, parent, cursor.path)
        root = cursor.path[size - 1]
        if not ranks.table[root, HAS_RULES]:
            continue
        first = nodes[parent, TO_CHILDREN]
        if size + 1 == tree.leaf_size:
            children = tree.leaves[first : first + n_children]
        else:
            children = nodes[parent + first : parent + first + n_children]

        mask = cursor.position[_NEXT_MASK]
        cursor.position[_NEXT_MASK] = 0
        while mask < 1 << size:
            if n_rules + 2 * n_children > out.facts.shape[1]:
                cursor.position[NEXT_PARENT] = parent
                cursor.position[_NEXT_MASK] = mask
                return n_rules
            if _split_parent(size, mask, counted, ranks, cursor):
                for side in range(2):
                    n_rules = _join_children(children, side, counted, ranks, cursor, out, n_rules)
            mask += 1
            while popcount(np.uint64(mask)) > ranks.max_consequent:
                mask += mask & -mask  # adding its lowest bit skips only masks with more bits still
    cursor.position[NEXT_PARENT] = len(nodes)
    return n_rules


@step
def _trace_path(nodes: np.ndarray, node: int, path: np.ndarray) -> int:
    """Write the ranks from `node` back to its root, and return how many they are."""
    path[0] = nodes[node, ITEM]
    size = 1
    while nodes[node, TO_PARENT]:
        node -= nodes[node, TO_PARENT]
        path[size] = nodes[node, ITEM]
        size += 1
    return size


@step
def _split_parent(size: int, mask: int, counted: Counted, ranks: Ranks, cursor: Cursor) -> bool:
    """Put each item of the path on its side in `cursor`. Return False if one may not be on that side."""
    for i in range(size):
        column = CONCLUDES if mask >> i & 1 else ANTECEDES
        if not ranks.table[cursor.path[i], column]:
            return False

    nodes = counted.nodes
    sides = cursor.sides
    sides[ANTECEDENT, _NODE] = _NO_NODE
    sides[CONSEQUENT, _NODE] = _NO_NODE
    sides[ANTECEDENT, _LENGTH] = len(ranks.required)
    sides[CONSEQUENT, _LENGTH] = 0
    for i in range(len(ranks.required)):
        cursor.codes[ANTECEDENT, i] = ranks.required[i]
    for i in range(size - 1, -1, -1):  # from the root down, as the tree goes
        side = mask >> i & 1
        rank = cursor.path[i]
        node = sides[side, _NODE]
        if node == _NO_NODE:
            sides[side, _NODE] = counted.root_nodes[rank]
        else:
            first = node + nodes[node, TO_CHILDREN]
            sides[side, _NODE] = find_sibling(nodes, first, first + nodes[node, N_CHILDREN], rank)
        insert_sorted(cursor.codes[side], int64(0), sides[side, _LENGTH], ranks.table[rank, CODE])
        sides[side, _LENGTH] += 1
    return True


@step
def _join_children(
    children: np.ndarray,
    side: int,
    counted: Counted,
    ranks: Ranks,
    cursor: Cursor,
    out: CodedRules,
    n_rules: int,
) -> int:
    """Write a rule for each of `children` joined to `side` of the split parent. Return the new `n_rules`."""
    nodes = counted.nodes
    own_node = cursor.sides[side, _NODE]
    other_node = cursor.sides[1 - side, _NODE]
    concludes = side == CONSEQUENT
    if other_node == _NO_NODE or (concludes and cursor.sides[side, _LENGTH] == ranks.max_consequent):
        return n_rules
    other_count = nodes[other_node, COUNT]
    may_join = CONCLUDES if concludes else ANTECEDES

    # With a child, the side is a child of `own_node`. Both runs rise, so each search starts at the last find.
    joined = 0
    end = 0
    if own_node != _NO_NODE:
        joined = own_node + nodes[own_node, TO_CHILDREN]
        end = joined + nodes[own_node, N_CHILDREN]
    for child in range(len(children)):
        rank = int64(children[child, ITEM])
        n_ab = children[child, COUNT]
        if not ranks.table[rank, may_join] or (concludes and n_ab / other_count < ranks.min_confidence):
            continue
        joined = counted.root_nodes[rank] if own_node == _NO_NODE else find_sibling(nodes, joined, end, rank)
        own_count = nodes[joined, COUNT]
        if not concludes and n_ab / own_count < ranks.min_confidence:
            continue
        rule = np.uint64(n_rules)
        out.facts[N, rule] = ranks.table[rank, BASKETS]
        out.facts[N_A, rule] = other_count if concludes else own_count
        out.facts[N_B, rule] = own_count if concludes else other_count
        out.facts[N_AB, rule] = n_ab
        out.facts[SEGMENT, rule] = ranks.table[rank, SEGMENT_OF]
        _write_sides(out, rule, cursor, side, ranks.table[rank, CODE])
        n_rules += 1
    return n_rules


@step
def _write_sides(out: CodedRules, rule: np.uint64, cursor: Cursor, joined_side: int, code: np.int32) -> None:
    """Write the parent's codes to both sides of a rule, with `code` in its place on `joined_side`."""
    for side in range(2):
        codes = out.consequents if side == CONSEQUENT else out.antecedents
        start = np.uint64(out.offsets[side, rule])
        length = np.uint64(cursor.sides[side, _LENGTH])
        # A branch-free insertion: each place takes the lower of two codes, and the higher is carried on.
        # On the other side nothing is inserted, and what is carried out falls past the side's end.
        carried = code if side == joined_side else _ABOVE_ALL_CODES
        for i in range(length):
            codes[start + i] = min(cursor.codes[side, i], carried)
            carried = max(cursor.codes[side, i], carried)
        codes[start + length] = carried
        if side == joined_side:
            length += np.uint64(1)
        out.offsets[side, rule + np.uint64(1)] = start + length


@step
def insert_sorted(values: np.ndarray, start: int, end: int, value: int) -> None:
    """Add `value` to the sorted `values[start:end]`, which grows by one place."""
    while end > start and values[end - 1] > value:
        values[end] = values[end - 1]
        end -= 1
    values[end] = value
