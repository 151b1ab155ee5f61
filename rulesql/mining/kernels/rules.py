"""The compiled step from a tree of frequent itemsets to rules."""

from typing import NamedTuple

import numpy as np

from rulesql.mining.coded_rules import CodedRules
from rulesql.mining.kernels.eclat import CHILDREN, COUNT, DOWN, ITEM, UP
from rulesql.runtime.jit import int64, lean_kernel, popcount, step

# The columns of `Ranks.table`. The last three are 0 or 1.
CODE, SEGMENT_OF, BASKETS, ANTECEDES, CONCLUDES, HAS_RULES = range(6)
MAX_SIZE = 62  # the items of a rule are the bits of one integer
_EMPTY = -1


class Ranks(NamedTuple):
    """What rules to make.

    Attributes:
        table: For each rank, its item, its segment and that segment's size, the sides that it may be
            on, and whether the itemsets under it give rules.
        required: Further codes that every antecedent holds, in order.
    """

    table: np.ndarray
    required: np.ndarray
    max_consequent: int
    min_confidence: float


class Counted(NamedTuple):
    """Every frequent itemset that can be one side of a rule, and the node of each root."""

    nodes: np.ndarray
    root_nodes: np.ndarray


class Cursor(NamedTuple):
    """Where `split_itemsets` is.

    Attributes:
        path: The ranks of the present parent, from itself to its root.
        shared: For each side, the sorted codes that the parent gives it; `lengths` counts them.
        sides: For each side, the node of those items.
        place: The next node and mask, from which another call goes on.
    """

    path: np.ndarray
    shared: np.ndarray
    lengths: np.ndarray
    sides: np.ndarray
    place: np.ndarray


def new_cursor(ranks: Ranks) -> Cursor:
    shared = np.empty((2, MAX_SIZE + len(ranks.required)), np.int32)
    return Cursor(np.empty(MAX_SIZE, np.int64), shared, *np.zeros((3, 2), np.int64))


@lean_kernel
def split_itemsets(
    nodes: np.ndarray,
    leaves: np.ndarray,
    leaf_size: int,
    counted: Counted,
    ranks: Ranks,
    cursor: Cursor,
    out: CodedRules,
) -> int:
    """Write the rules of the itemsets under `nodes` to `out` until it is full, and return how many.

    Siblings differ in their last item alone, so they share the search for the counts of their sides.
    A mask picks the items of their parent that go to the consequent.
    """
    table, known, most = ranks.table, counted.nodes, ranks.max_consequent
    path, _, lengths, sides, place = cursor
    n_rules = int64(0)
    out.offsets[0, 0] = out.offsets[1, 0] = 0
    for parent in range(place[0], len(nodes)):
        n_children = nodes[parent, CHILDREN]
        if n_children == 0:
            continue
        node, size = parent, 1
        path[0] = nodes[node, ITEM]
        while nodes[node, UP]:
            node -= nodes[node, UP]
            path[size] = nodes[node, ITEM]
            size += 1
        root = path[size - 1]
        if not table[root, HAS_RULES]:
            continue
        children = leaves if size + 1 == leaf_size else nodes
        first = nodes[parent, DOWN] + (0 if size + 1 == leaf_size else parent)

        mask, place[1] = place[1], 0
        while mask < 1 << size:
            if n_rules + 2 * n_children > out.facts.shape[1]:
                place[0], place[1] = parent, mask
                return n_rules
            allowed = _find_sides(size, mask, counted, ranks, cursor)
            for side in range(2 if allowed else 0):  # the side that the last item joins
                if sides[1 - side] == _EMPTY or (side == 1 and lengths[1] == most):
                    continue
                other_count = known[sides[1 - side], COUNT]
                low = end = 0
                if sides[side] != _EMPTY:
                    low = sides[side] + known[sides[side], DOWN]
                    end = low + known[sides[side], CHILDREN]
                for child in range(first, first + n_children):
                    item, n_ab = int64(children[child, ITEM]), children[child, COUNT]
                    if not table[item, ANTECEDES + side] or (
                        side and n_ab / other_count < ranks.min_confidence
                    ):
                        continue
                    low = counted.root_nodes[item] if sides[side] == _EMPTY else seek(known, low, end, item)
                    n_a, n_b = (other_count, known[low, COUNT]) if side else (known[low, COUNT], other_count)
                    if n_ab / n_a < ranks.min_confidence:
                        continue
                    facts = (table[root, BASKETS], n_a, n_b, n_ab, table[root, SEGMENT_OF])
                    _write_rule(out, n_rules, facts, cursor, side, table[item, CODE])
                    n_rules += 1
            mask += 1
            while popcount(np.uint64(mask)) > most:
                mask += mask & -mask
    place[0] = len(nodes)
    return n_rules


@step
def _find_sides(size: int, mask: int, counted: Counted, ranks: Ranks, cursor: Cursor) -> bool:
    """Deal the path to the two sides. False if the constraints forbid that."""
    known, (path, shared, lengths, sides, _) = counted.nodes, cursor
    for i in range(size):
        if not ranks.table[path[i], ANTECEDES + (mask >> i & 1)]:
            return False
    sides[0] = sides[1] = _EMPTY
    lengths[0], lengths[1] = len(ranks.required), 0
    for i in range(len(ranks.required)):
        shared[0, i] = ranks.required[i]
    for i in range(size - 1, -1, -1):
        side, item = mask >> i & 1, path[i]
        if sides[side] == _EMPTY:
            sides[side] = counted.root_nodes[item]
        else:
            low = sides[side] + known[sides[side], DOWN]
            sides[side] = seek(known, low, low + known[sides[side], CHILDREN], item)
        insert_sorted(shared[side], 0, lengths[side], ranks.table[item, CODE])
        lengths[side] += 1
    return True


@step
def insert_sorted(codes: np.ndarray, start: int, end: int, code: int) -> None:
    """Add `code` to the sorted `codes[start:end]`."""
    while end > start and codes[end - 1] > code:
        codes[end] = codes[end - 1]
        end -= 1
    codes[end] = code


@step
def seek(nodes: np.ndarray, low: int, end: int, item: int) -> int:
    """The node of `item` among the siblings from `low` to `end`. It is there: subsets are frequent too."""
    width = min(end - low, item - nodes[np.uint64(low), ITEM] + 1)
    while width > 1:
        half = width >> 1
        low += half * (nodes[np.uint64(low + half), ITEM] <= item)
        width -= half
    return low


@step
def _write_rule(
    out: CodedRules, index: int, facts: tuple[int, ...], cursor: Cursor, side: int, code: int
) -> None:
    """Write the shared codes of both sides, with `code` in its place on `side`."""
    rule = np.uint64(index)
    for row in range(len(facts)):
        out.facts[row, rule] = facts[row]
    for each in range(2):
        codes = out.consequents if each else out.antecedents
        end, length = np.uint64(out.offsets[each, rule]), np.uint64(cursor.lengths[each])
        carried = code if each == side else np.int32(2**31 - 1)
        for i in range(length):
            codes[end + i] = min(cursor.shared[each, i], carried)
            carried = max(cursor.shared[each, i], carried)
        codes[end + length] = carried
        out.offsets[each, rule + np.uint64(1)] = end + length + np.uint64(each == side)
