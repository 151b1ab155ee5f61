"""The compiled search for closed or maximal itemsets, which passes over most of the frequent ones.

It goes depth first. An itemset has a list of the live items: those that it is frequent with. It grows by
each in turn, and a child may then grow only by the later ones. An item that all the child's baskets hold
joins it at once, or, if it is an earlier one, shows that the child's sets were found before. This is the
prefix-preserving closure of LCM (Uno, Kiyomi and Arimura 2004).
"""

from typing import NamedTuple

import numpy as np

from rulesql.mining.kernels.eclat import Index, Roots, Scratch, count_items, in_conflict
from rulesql.mining.kernels.rules import insert_sorted
from rulesql.runtime.jit import inlined, int64, kernel, popcount, step, subroutine

# The fields of a level: its live items lie in a stack from FIRST to END, and NEXT is the one to take next.
FIRST, NEXT, END, SIZE = range(4)
_FIELDS = 4
_ENOUGH = 1 << 20  # items or itemsets, after which the caller gets to check its limits
_REPORTED = 1 << 12
_LOW = (1 << 32) - 1  # a live item is `count << 32 | column`


class Goal(NamedTuple):
    """What to find.

    Attributes:
        codes: The item of each rank.
        joins: Whether an item may always join a set, as it may not with conflicts or a limit on size.
        most: The itemsets examined, the itemsets kept and their items, past any of which to give up.
        spent: The itemsets that all threads have examined. It runs late, and never too high.
    """

    codes: np.ndarray
    maximal: bool
    max_size: int
    joins: bool
    most: tuple[int, int, int]
    spent: np.ndarray


class _Columns(NamedTuple):
    """The baskets of one root, as bits. Column `x` has the words from `starts[x]` to `ends[x]`, none 0."""

    ranks: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    places: np.ndarray
    words: np.ndarray
    width: int


class _Stacks(NamedTuple):
    """The way down to the present itemset: each level's fields, live items and baskets, and the ranks."""

    levels: np.ndarray
    live: np.ndarray
    held: np.ndarray
    path: np.ndarray


@kernel
def close_roots(
    index: Index, roots: Roots, goal: Goal, scratch: Scratch, first: int, last: int, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Search below the roots from `first`. The spans of `index` are whole baskets.

    Returns the sorted codes of the itemsets end to end, then each one's size, count and root, the number
    of itemsets examined, and the first root not done.
    """
    codes, facts, path = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(len(roots.counts), np.int64)
    levels, live, held = np.empty(_FIELDS, np.int64), np.empty(0, np.int64), np.empty(0, np.int64)
    n_codes = n_facts = examined = int64(0)
    for root in range(first, last):
        spans, least = index.spans[index.starts[root] : index.starts[root + 1]], int64(roots.least[root])
        columns, own = _columns(index.entries, spans, root, least, scratch)
        live, held = _with_room(live, len(columns.ranks)), _with_room(held, columns.width)
        for column in range(len(columns.ranks)):
            live[column] = int64(roots.counts[root]) << 32 | column
        for word in range(columns.width):
            held[word] = -1
        levels[FIRST], levels[NEXT], levels[END], levels[SIZE] = 0, own, len(columns.ranks), 0

        at = int64(0)  # where the fields of the deepest level start
        while at or levels[NEXT] == own:
            if (
                stop[0]
                or goal.spent[0] > goal.most[0]
                or n_facts > 3 * goal.most[1]
                or n_codes > goal.most[2]
            ):
                return codes[:n_codes], facts[:n_facts], examined, last
            if levels[at + NEXT] == levels[at + END]:
                at -= _FIELDS
                continue
            end, baskets = levels[at + END], (at // _FIELDS + 1) * columns.width
            if 2 * end > len(live) or baskets + columns.width > len(held) or at + 2 * _FIELDS > len(levels):
                live, held = _with_room(live, 2 * end), _with_room(held, baskets + columns.width)
                levels = _with_room(levels, at + 2 * _FIELDS)
            count, examined = live[levels[at + NEXT]] >> 32, examined + 1
            if examined % _REPORTED == 0:
                goal.spent[0] += _REPORTED
            wanted = _grow(
                _Stacks(levels, live, held, path), at, baskets, columns, least, roots.conflicts, goal
            )
            child = at + _FIELDS
            size = levels[child + SIZE]
            if wanted:
                codes, facts = _with_room(codes, n_codes + size), _with_room(facts, n_facts + 3)
                for i in range(size):
                    insert_sorted(codes, n_codes, n_codes + i, goal.codes[path[i]])
                facts[n_facts], facts[n_facts + 1], facts[n_facts + 2] = size, count, root
                n_codes, n_facts = n_codes + size, n_facts + 3
            # If this set took all the later items of a level, the rest of that level lies within it.
            while goal.maximal and at and size > levels[at + SIZE] + levels[at + END] - levels[at + NEXT]:
                levels[at + NEXT], at = levels[at + END], at - _FIELDS
            at = child
        if n_codes > _ENOUGH or examined > _ENOUGH:
            return codes[:n_codes], facts[:n_facts], examined, root + 1
    return codes[:n_codes], facts[:n_facts], examined, last


@step
def _grow(
    stacks: _Stacks, at: int, baskets: int, columns: _Columns, least: int, conflicts: np.ndarray, goal: Goal
) -> bool:
    """Add the next item of the level `at`, and write the level below. Return whether to keep the set."""
    levels, live, held, path = stacks
    chosen, end, size, child = levels[at + NEXT], levels[at + END], levels[at + SIZE], at + _FIELDS
    levels[at + NEXT] += 1
    count, rank = live[chosen] >> 32, columns.ranks[live[chosen] & _LOW]
    path[size], size = rank, size + 1
    _narrow(columns, live[chosen] & _LOW, held, baskets)

    top, later, closed = end, end, True
    for place in range(levels[at + FIRST], end if size < goal.max_size else 0):
        column = live[place] & _LOW
        if place == chosen or in_conflict(conflicts, rank, columns.ranks[column]):
            continue
        together = _shared(columns, column, held, baskets)
        if together == count and goal.joins and place < chosen:
            levels[child + NEXT] = levels[child + END] = levels[child + SIZE] = 0
            return False
        if together == count and goal.joins:
            path[size], size = columns.ranks[column], size + 1
        elif together >= least:  # the later items go rarest first, which makes the fewest levels
            insert_sorted(live, later, top, together << 32 | column)
            top, later, closed = top + 1, later + (place < chosen), closed and together < count
    levels[child + FIRST], levels[child + NEXT], levels[child + END], levels[child + SIZE] = (
        end,
        later,
        top,
        size,
    )
    return top == end if goal.maximal else closed


@inlined
def _columns(
    entries: np.ndarray, spans: np.ndarray, root: int, least: int, scratch: Scratch
) -> tuple[_Columns, int]:
    """The root and the items that are frequent with it, the rarest first, and the root's place among them."""
    n_found = count_items(entries, spans, least, scratch)
    if n_found == 0:  # baskets of one item are not indexed
        scratch.found[0], scratch.counts[0], n_found = root, len(spans), 1
    ranks, starts, ends = (
        np.empty(n_found, np.int64),
        np.empty(n_found, np.int64),
        np.empty(n_found, np.int64),
    )
    size, own, width = 0, 0, (len(spans) + 63) // 64
    for column in range(n_found):
        rank = scratch.found[n_found - 1 - column]
        ranks[column], starts[column], ends[column], scratch.local[rank] = rank, size, size, column + 1
        size += min(int64(scratch.counts[n_found - 1 - column]), width)
        own += rank > root
    places, words = np.empty(size, np.int64), np.empty(size, np.int64)
    pending = np.zeros(n_found + 1, np.int64)  # a word for all other items, then one for each column
    for row in range(len(spans)):
        for entry in range(spans[row, 0], spans[row, 1]):
            pending[scratch.local[entries[np.uint64(entry)]]] |= 1 << (row & 63)
        for column in range(n_found if row & 63 == 63 or row == len(spans) - 1 else 0):
            if pending[column + 1]:
                places[ends[column]], words[ends[column]] = row >> 6, pending[column + 1]
                ends[column], pending[column + 1] = ends[column] + 1, 0
    for column in range(n_found):
        scratch.local[ranks[column]] = 0
    return _Columns(ranks, starts, ends, places, words, width), own


@step
def _narrow(columns: _Columns, column: int, held: np.ndarray, baskets: int) -> None:
    """Write at `baskets` the bits that the words before it share with a column."""
    width = columns.width
    for word in range(width):
        held[np.uint64(baskets + word)] = 0
    for i in range(columns.starts[column], columns.ends[column]):
        word = baskets + columns.places[np.uint64(i)]
        held[np.uint64(word)] = held[np.uint64(word - width)] & columns.words[np.uint64(i)]


@step
def _shared(columns: _Columns, column: int, held: np.ndarray, baskets: int) -> int:
    """How many of the bits from `held[baskets]` on a column has too."""
    count = 0
    for i in range(columns.starts[column], columns.ends[column]):
        word = held[np.uint64(baskets + columns.places[np.uint64(i)])] & columns.words[np.uint64(i)]
        count += popcount(np.uint64(word))
    return count


@subroutine
def _with_room(values: np.ndarray, size: int) -> np.ndarray:
    if size <= len(values):
        return values
    larger = np.empty(2 * size, values.dtype)
    for i in range(len(values)):
        larger[i] = values[i]
    return larger
