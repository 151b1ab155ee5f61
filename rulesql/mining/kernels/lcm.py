"""The search for closed or maximal itemsets, which passes over most of the frequent ones.

It goes depth first. An itemset has a list of candidates: the items that it is frequent with. It grows by
each in turn, and a child may then grow only by the later ones. An item that all the child's baskets hold
joins it at once, or, if it is an earlier one, shows that the child's sets were found before. This is the
prefix-preserving closure of LCM (Uno, Kiyomi and Arimura 2004).

Take the baskets {a, b}, {a, b, c} and {b, c}, and the candidates a, b and c in that order. {a} takes b at
once, since both its baskets hold it, and {a, b} then grows to {a, b, c}. {b} is closed, and grows to {b, c}.
{c} is dropped, because all its baskets hold the earlier b.
"""

from typing import NamedTuple

import numpy as np

from rulesql.mining.kernels.eclat import Conflicts, Job, Roots, in_conflict
from rulesql.mining.kernels.frequent_items import Scratch, find_frequent_items
from rulesql.mining.kernels.projection import END, START, WORD_BITS, Occurrences
from rulesql.mining.kernels.rules import insert_sorted
from rulesql.runtime.jit import inlined, int64, kernel, popcount, step, subroutine

# What is told of each itemset found.
SET_SIZE, SET_COUNT, SET_ROOT = range(3)
SET_FIELDS = 3
# The fields of `Goal.limits` and of `Goal.spent`: the itemsets examined, those kept, and their items.
EXAMINED, KEPT_SETS, KEPT_ITEMS = range(3)

# The columns of `_Stack.levels`. A level's candidates lie from _FIRST up to _END in `_Stack.candidates`,
# and it has yet to grow by those from _NEXT on. Its itemset has _SIZE items.
_FIRST, _NEXT, _END, _SIZE = range(4)
_LEVEL_COLUMNS = 4
# A candidate is `count << 32 | column`, so that candidates sort by count.
_COUNT_SHIFT = 32
_COLUMN_MASK = (1 << _COUNT_SHIFT) - 1
_ALL_BITS = -1
_BATCH = 1 << 20  # items kept or itemsets examined, after which a call takes no further root
_REPORT_EVERY = 1 << 12  # itemsets examined


class Goal(NamedTuple):
    """What to find.

    Attributes:
        codes: Shape (ranks,). The item of each rank.
        maximal: Whether to keep the maximal itemsets, and not the closed ones.
        takes_closure: Whether an item may always join a set, as it may not with conflicts or a limit on size.
        limits: Shape (3,). Past any of these the search gives up, and its caller refuses the result.
        spent: Shape (3,). What all threads have used. They add to it without a lock, so it may be too low.
    """

    codes: np.ndarray
    maximal: bool
    takes_closure: bool
    limits: np.ndarray
    spent: np.ndarray


class _Columns(NamedTuple):
    """The baskets of one root, as a sparse bitset for each item that is frequent with it: its column.

    Attributes:
        ranks: Shape (columns,). The rank of each column, the rarest first.
        spans: Shape (columns, 2). Where each column's words are in `words`.
        words: The words that are not 0.
        positions: The position of each of those in a whole bitset.
        n_words: The length of a whole bitset.
    """

    ranks: np.ndarray
    spans: np.ndarray
    words: np.ndarray
    positions: np.ndarray
    n_words: int


class _Stack(NamedTuple):
    """The way down to the present itemset. Level 0 is the empty set, in the baskets of the root.

    Attributes:
        levels: Shape (ranks + 2, 4).
        candidates: Those of each level, end to end.
        bitsets: The baskets of each level, end to end, in `n_words` words each.
        path: Shape (ranks,). The ranks of the itemset, in the order in which they joined it.
    """

    levels: np.ndarray
    candidates: np.ndarray
    bitsets: np.ndarray
    path: np.ndarray


@kernel
def close_roots(
    baskets: Occurrences, roots: Roots, job: Job, goal: Goal, scratch: Scratch
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Search below the roots of `job`. The spans of `baskets` are whole, and do not stop at their item.

    Returns:
        The sorted codes of the itemsets, end to end; the three fields of each, end to end; the number of
        itemsets examined; and the first root not done.
    """
    codes = np.empty(0, np.int32)
    fields = np.empty(0, np.int32)
    levels = np.empty((len(roots.counts) + 2, _LEVEL_COLUMNS), np.int64)
    candidates = np.empty(0, np.int64)
    bitsets = np.empty(0, np.int64)
    path = np.empty(len(roots.counts), np.int64)
    n_codes = n_fields = n_examined = int64(0)
    reported_codes = reported_fields = int64(0)

    for root in range(job.first, job.last):
        min_count = int64(roots.min_counts[root])
        columns, root_column = _columns_of(baskets, root, min_count, scratch)
        candidates = _with_room(candidates, len(columns.ranks))
        for column in range(len(columns.ranks)):
            candidates[column] = int64(roots.counts[root]) << _COUNT_SHIFT | column
        bitsets = _with_room(bitsets, columns.n_words)
        for word in range(columns.n_words):
            bitsets[word] = _ALL_BITS
        levels[0, _FIRST] = 0
        levels[0, _NEXT] = root_column
        levels[0, _END] = len(columns.ranks)
        levels[0, _SIZE] = 0

        depth = int64(0)
        while depth > 0 or levels[0, _NEXT] == root_column:  # the empty set grows by the root alone
            if levels[depth, _NEXT] == levels[depth, _END]:
                depth -= 1
                continue
            n_examined += 1
            if n_examined % _REPORT_EVERY == 0 or n_codes - reported_codes > _BATCH:
                new_sets = (n_fields - reported_fields) // SET_FIELDS
                is_too_much = _report(goal, n_examined, new_sets, n_codes - reported_codes)
                reported_fields = n_fields
                reported_codes = n_codes
                if is_too_much or job.stop[0]:
                    return codes[:n_codes], fields[:n_fields], n_examined, job.last

            n_candidates = 2 * levels[depth, _END]
            n_words = (depth + 2) * columns.n_words
            if n_candidates > len(candidates) or n_words > len(bitsets):
                candidates = _with_room(candidates, n_candidates)
                bitsets = _with_room(bitsets, n_words)
            count = candidates[levels[depth, _NEXT]] >> _COUNT_SHIFT
            stack = _Stack(levels, candidates, bitsets, path)
            is_kept = _extend(stack, depth, columns, min_count, job.max_size, roots.conflicts, goal)

            size = levels[depth + 1, _SIZE]
            if is_kept:
                codes = _with_room(codes, n_codes + size)
                for i in range(size):
                    insert_sorted(codes, n_codes, n_codes + i, goal.codes[path[i]])
                n_codes += size
                fields = _with_room(fields, n_fields + SET_FIELDS)
                fields[n_fields + SET_SIZE] = size
                fields[n_fields + SET_COUNT] = count
                fields[n_fields + SET_ROOT] = root
                n_fields += SET_FIELDS
            if goal.maximal:
                _skip_subsets(levels, depth, size)
            depth += 1

        if n_codes > _BATCH or n_examined > _BATCH or job.stop[0]:
            return codes[:n_codes], fields[:n_fields], n_examined, root + 1
    return codes[:n_codes], fields[:n_fields], n_examined, job.last


@step
def _report(goal: Goal, n_examined: int, new_sets: int, new_items: int) -> bool:
    """Tell the other threads what this one has used since it last did. Return whether a limit is passed."""
    if n_examined % _REPORT_EVERY == 0:
        goal.spent[EXAMINED] += _REPORT_EVERY
    goal.spent[KEPT_SETS] += new_sets
    goal.spent[KEPT_ITEMS] += new_items
    for field in range(len(goal.limits)):  # noqa: SIM110, numba compiles no generator here
        if goal.spent[field] > goal.limits[field]:
            return True
    return False


@step
def _extend(
    stack: _Stack,
    depth: int,
    columns: _Columns,
    min_count: int,
    max_size: int,
    conflicts: Conflicts,
    goal: Goal,
) -> bool:
    """Grow the itemset at `depth` by its next candidate, into the level below. Return whether to keep it."""
    levels, candidates, bitsets, path = stack
    child = depth + 1
    chosen = levels[depth, _NEXT]
    levels[depth, _NEXT] += 1
    count = candidates[chosen] >> _COUNT_SHIFT
    chosen_column = candidates[chosen] & _COLUMN_MASK
    rank = columns.ranks[chosen_column]
    size = levels[depth, _SIZE]
    path[size] = rank
    size += 1
    _intersect(columns, chosen_column, bitsets, child)

    # The child's candidates follow its parent's: first the earlier ones, and from `later` on the others.
    first = later = end = levels[depth, _END]
    is_closed = True
    last_tried = first if size < max_size else 0
    for place in range(levels[depth, _FIRST], last_tried):
        column = candidates[place] & _COLUMN_MASK
        if place == chosen or in_conflict(conflicts, rank, columns.ranks[column]):
            continue
        shared = _count_shared(columns, column, bitsets, child)
        if shared == count and goal.takes_closure:
            if place < chosen:  # the closure does not preserve the prefix
                levels[child, _NEXT] = levels[child, _END] = levels[child, _SIZE] = 0
                return False
            path[size] = columns.ranks[column]
            size += 1
        elif shared >= min_count:
            # The later candidates go rarest first, which makes the fewest levels.
            insert_sorted(candidates, later, end, shared << _COUNT_SHIFT | column)
            end += 1
            if place < chosen:
                later += 1
            if shared == count:
                is_closed = False

    levels[child, _FIRST] = first
    levels[child, _NEXT] = later
    levels[child, _END] = end
    levels[child, _SIZE] = size
    return end == first if goal.maximal else is_closed


@step
def _skip_subsets(levels: np.ndarray, depth: int, size: int) -> None:
    """End each level whose remaining candidates are all in the new set of `size` items: none is maximal."""
    while depth > 0 and size > levels[depth, _SIZE] + levels[depth, _END] - levels[depth, _NEXT]:
        levels[depth, _NEXT] = levels[depth, _END]
        depth -= 1


@inlined
def _columns_of(baskets: Occurrences, root: int, min_count: int, scratch: Scratch) -> tuple[_Columns, int]:
    """The columns of the root and of the items that are frequent with it, and which of them is the root's."""
    entries = baskets.entries
    rows = baskets.spans[baskets.offsets[root] : baskets.offsets[root + 1]]
    n_columns = find_frequent_items(entries, rows, len(baskets.offsets) - 1, min_count, scratch)
    if n_columns == 0:  # the baskets of one item are not listed
        scratch.items[0] = root
        scratch.counts[0] = len(rows)
        n_columns = 1

    n_words = (len(rows) + WORD_BITS - 1) // WORD_BITS
    ranks = np.empty(n_columns, np.int64)
    spans = np.empty((n_columns, 2), np.int64)
    capacity = 0
    root_column = 0
    for column in range(n_columns):
        found = n_columns - 1 - column
        rank = scratch.items[found]
        ranks[column] = rank
        scratch.new_names[rank] = column + 1
        spans[column, START] = spans[column, END] = capacity
        capacity += min(int64(scratch.counts[found]), n_words)
        if rank == root:
            root_column = column

    words = np.empty(capacity, np.int64)
    positions = np.empty(capacity, np.int64)
    pending = np.zeros(n_columns + 1, np.int64)  # by new name, so the first word takes all other items
    for position in range(n_words):
        for row in range(position * WORD_BITS, min((position + 1) * WORD_BITS, len(rows))):
            bit = 1 << (row % WORD_BITS)
            for entry in range(rows[row, START], rows[row, END]):
                pending[scratch.new_names[entries[np.uint64(entry)]]] |= bit
        for column in range(n_columns):
            if pending[column + 1]:
                words[spans[column, END]] = pending[column + 1]
                positions[spans[column, END]] = position
                spans[column, END] += 1
                pending[column + 1] = 0

    for column in range(n_columns):
        scratch.new_names[ranks[column]] = 0
    return _Columns(ranks, spans, words, positions, n_words), root_column


@step
def _intersect(columns: _Columns, column: int, bitsets: np.ndarray, depth: int) -> None:
    """Write the baskets of the level `depth`: those of the level above that are in a column too."""
    start = depth * columns.n_words
    for word in range(columns.n_words):
        bitsets[np.uint64(start + word)] = 0
    for i in range(columns.spans[column, START], columns.spans[column, END]):
        word = start + columns.positions[np.uint64(i)]
        bitsets[np.uint64(word)] = bitsets[np.uint64(word - columns.n_words)] & columns.words[np.uint64(i)]


@step
def _count_shared(columns: _Columns, column: int, bitsets: np.ndarray, depth: int) -> int:
    """How many baskets of the level `depth` are in a column."""
    start = depth * columns.n_words
    count = 0
    for i in range(columns.spans[column, START], columns.spans[column, END]):
        word = bitsets[np.uint64(start + columns.positions[np.uint64(i)])]
        count += popcount(np.uint64(word & columns.words[np.uint64(i)]))
    return count


@subroutine
def _with_room(values: np.ndarray, size: int) -> np.ndarray:
    """`values` if it has `size` places, or else a longer copy."""
    if size <= len(values):
        return values
    larger = np.empty(2 * size, values.dtype)
    for i in range(len(values)):  # assigning to a slice takes seconds to compile
        larger[i] = values[i]
    return larger
