"""Turn floors and constraints into an order of items, and a depth to search under each.

A constraint makes the search smaller through that order. The items that a rule must hold become
the last roots, and under the other roots only the sides of rules are counted.
"""

from dataclasses import dataclass
from itertools import pairwise

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.baskets.kernels import tally
from rulesql.baskets.lookup import find_items, item_mask
from rulesql.baskets.numbering import number
from rulesql.errors import InputError
from rulesql.mining.kernels.eclat import Conflicts, Roots
from rulesql.mining.kernels.projection import project, whole_spans
from rulesql.mining.kernels.rules import MAX_SIZE, Ranks
from rulesql.options.checks import Items, as_list
from rulesql.options.mining import Constraints
from rulesql.runtime.limits import Allowance

_JOBS_PER_THREAD = 12
# The fewest entries that are worth starting a job for. Longer itemsets take far more work for each.
_ENTRIES_PER_JOB = 2000
_ENTRIES_PER_JOB_OF_PAIRS = 15_000
_SEGMENTED_ENTRY_BYTES = 24  # its segment, its key and its copy
_COPY_BYTES = 80  # its share of a hash table, and then its facts as a copy and as a rank


@dataclass(frozen=True)
class Roles:
    """Constraints over item codes.

    Attributes:
        antecedes: For each code, whether an antecedent may hold it.
        concludes: The same for a consequent.
        required: The codes that every antecedent holds, with -1 for an item that no basket has.
        narrowed_sides: Those of `antecedes` and `concludes` for which the caller listed the items.
    """

    antecedes: np.ndarray
    concludes: np.ndarray
    required: np.ndarray
    max_len: int
    max_consequent: int
    narrowed_sides: tuple[np.ndarray, ...] = ()

    @classmethod
    def of(
        cls,
        con: duckdb.DuckDBPyConnection,
        baskets: Baskets,
        constraints: Constraints,
        max_consequent: int = 1,
    ) -> "Roles":
        allowed = np.ones(baskets.n_items, bool)
        if constraints.exclude is not None:
            allowed = ~item_mask(con, baskets.vocabulary, constraints.exclude, "exclude")
        narrowed = []

        def side(items: Items, option: str) -> np.ndarray:
            if items is None:
                return allowed
            narrowed.append(item_mask(con, baskets.vocabulary, items, option) & allowed)
            return narrowed[-1]

        antecedes = side(constraints.antecedent_in, "antecedent_in")
        concludes = side(constraints.consequent_in, "consequent_in")
        required = _required_codes(con, baskets, as_list(constraints.antecedent_has))
        if len(required) >= constraints.max_len:
            raise InputError(
                f"antecedent_has leaves no room for a consequent; raise max_len above {len(required)}"
            )
        if not antecedes[required[required >= 0]].all():
            raise InputError("antecedent_has names an item that exclude or antecedent_in rules out")
        return cls(antecedes, concludes, required, constraints.max_len, max_consequent, tuple(narrowed))


def _required_codes(con: duckdb.DuckDBPyConnection, baskets: Baskets, items: list[object]) -> np.ndarray:
    if not items:
        return np.empty(0, np.int32)
    found = find_items(con, baskets.vocabulary, items, "antecedent_has", plain=True)
    for item, codes in zip(items, found, strict=True):
        if len(codes) > 1:
            example = baskets.vocabulary.values[codes[0]].as_py()
            raise InputError(
                f"antecedent_has: {item!r} stands for several items; name one, as in {example!r}"
            )
    return np.unique([codes[0] if codes else -1 for codes in found]).astype(np.int32)


@dataclass(frozen=True)
class Plan:
    """Everything that the kernels need.

    Attributes:
        rows: The baskets that hold two ranks or more, as `project` gives them. A search uses them up.
        max_size: The most ranks in an itemset. All required items together are one rank.
        keeps_every_split: Whether each item of each itemset is the consequent of a rule.
    """

    rows: tuple[np.ndarray, np.ndarray, int]
    roots: Roots
    ranks: Ranks
    max_size: int
    keeps_every_split: bool

    def ranges(self, threads: int) -> list[tuple[int, int]]:
        """Runs of roots with about equal numbers of baskets, enough to even out the threads."""
        work = self.roots.counts.cumsum(dtype=np.int64)
        if not len(work):
            return []
        per_job = _ENTRIES_PER_JOB_OF_PAIRS if self.max_size == 2 else _ENTRIES_PER_JOB
        parts = min(_JOBS_PER_THREAD * threads, 1 + work[-1] // per_job)
        cuts = np.searchsorted(work, work[-1] * np.arange(1, parts) / parts)
        return list(pairwise(sorted({0, *cuts.tolist(), len(work)})))


@dataclass
class _Copies:
    """Each segment's own copy of each item, while they are being chosen. The arrays are by copy.

    Attributes:
        entries: The baskets' entries, as copies. An entry that plays no part is one past the last copy.
        usable: Whether it can be in a rule.
        gives_rules: Whether a rule can have it as its root, the last of its items in the order of ranks.
    """

    entries: np.ndarray
    code: np.ndarray
    segment: np.ndarray
    count: np.ndarray
    floor: np.ndarray
    antecedes: np.ndarray
    concludes: np.ndarray
    usable: np.ndarray
    gives_rules: np.ndarray

    def __len__(self) -> int:
        return len(self.code)


def make_plan(
    baskets: Baskets, roles: Roles, floors: np.ndarray, min_confidence: float, allowance: Allowance
) -> Plan:
    """Rank the items that reach their segment's floor, and rewrite the baskets over those ranks."""
    if baskets.segments:
        most_copies = min(len(baskets.items), baskets.n_items * len(floors))
        needed = _SEGMENTED_ENTRY_BYTES * len(baskets.items) + _COPY_BYTES * most_copies
        allowance.require(needed, "use a coarser by, or fewer rows")
    copies = _copies(baskets, roles, floors)
    if len(roles.required):
        _merge_required(copies, baskets, roles.required)
    if not copies.gives_rules[copies.usable].all():
        _drop_bystanders(copies, baskets)

    chosen = np.flatnonzero(copies.usable & (copies.count >= copies.floor))
    keys = (copies.code, -copies.count, copies.segment, ~copies.antecedes, copies.gives_rules)
    chosen = chosen[np.lexsort([key[chosen] for key in keys])]  # by the last key first
    max_size = min(roles.max_len - max(len(roles.required) - 1, 0), MAX_SIZE)
    roots = _roots(copies, chosen, baskets, roles, max_size)
    if max_size == 2:
        # A pair gives a rule only if it is in enough of the baskets of its rarer item. This rounds down.
        confident = (min_confidence * np.minimum.accumulate(roots.counts)).astype(np.int32)
        roots = roots._replace(min_counts=np.maximum(roots.min_counts, confident))

    sizes = baskets.sizes[copies.segment]
    facts = (copies.code, copies.segment, sizes, copies.antecedes, copies.concludes, copies.gives_rules)
    table = np.column_stack([fact[chosen].astype(np.int32) for fact in facts])
    ranks = Ranks(table, roles.required[:-1].copy(), int(roles.max_consequent), float(min_confidence))

    new_names = np.zeros(len(copies) + 1, np.uint32)
    new_names[chosen] = np.arange(1, len(chosen) + 1)
    entries = copies.entries.view(np.uint32)
    rows = project(entries, whole_spans(baskets), new_names, int(roots.counts.sum()), 2)
    keeps_every_split = min_confidence == 0 and bool((copies.antecedes & copies.concludes)[chosen].all())
    return Plan(rows, roots, ranks, max_size, keeps_every_split)


def items_by_segment(baskets: Baskets) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each segment its own copy of each item, so that one search serves them all.

    Returns the baskets' entries over those copies, and each copy's code and segment.
    """
    if not baskets.segments:
        return baskets.items, np.arange(baskets.n_items), np.zeros(baskets.n_items, np.int32)
    segment = baskets.spread(baskets.segment)
    entries, firsts = number(segment.astype(np.int64) << 32 | baskets.items)
    return entries, baskets.items[firsts], segment[firsts]


def baskets_holding(baskets: Baskets, marked: np.ndarray, least: int) -> np.ndarray:
    """For each basket, whether `least` of its entries are marked."""
    owners = np.searchsorted(baskets.starts, np.flatnonzero(marked).astype(np.int32), side="right") - 1
    return np.bincount(owners, minlength=len(baskets)) >= least


def _copies(baskets: Baskets, roles: Roles, floors: np.ndarray) -> _Copies:
    entries, code, segment = items_by_segment(baskets)
    antecedes, concludes = roles.antecedes[code], roles.concludes[code]
    return _Copies(
        entries=entries,
        code=code,
        segment=segment,
        count=_tally(entries, len(code)),
        floor=floors[segment],
        antecedes=antecedes,
        concludes=concludes,
        usable=antecedes | concludes,
        gives_rules=concludes,
    )


def _merge_required(copies: _Copies, baskets: Baskets, required: np.ndarray) -> None:
    """Let the last required item stand for them all. It leaves the baskets that lack another."""
    is_required = np.isin(copies.code, required)
    stands_for_all = copies.code == required[-1]
    has_all = baskets.spread(baskets_holding(baskets, is_required[copies.entries], len(required)))
    involves_required = np.isin(baskets.conflicts, required)
    is_pair = baskets.conflicts[:, 0] != baskets.conflicts[:, 1]
    if (involves_required.all(axis=1) & is_pair).any():  # two of them are never in one rule
        has_all[:] = False
    copies.count = np.where(stands_for_all, _tally(copies.entries[has_all], len(copies)), copies.count)
    stays = has_all | ~stands_for_all[copies.entries]
    copies.entries = np.where(stays, copies.entries, len(copies)).astype(np.int32)

    rivals = baskets.conflicts[involves_required.any(axis=1)]
    copies.usable = stands_for_all | (copies.usable & ~is_required & ~np.isin(copies.code, rivals))
    copies.concludes = copies.concludes & ~stands_for_all
    copies.gives_rules = stands_for_all


def _drop_bystanders(copies: _Copies, baskets: Baskets) -> None:
    """An item is of no use unless it is frequent in the baskets that can give a rule."""
    can_give = baskets_holding(baskets, np.append(copies.gives_rules, False)[copies.entries], 1)
    counts = _tally(copies.entries[baskets.spread(can_give)], len(copies) + 1)
    copies.usable &= counts[:-1] >= copies.floor


def _roots(copies: _Copies, chosen: np.ndarray, baskets: Baskets, roles: Roles, max_size: int) -> Roots:
    side_size = max_size - 1
    n_extending = len(chosen)
    if len(roles.required):  # the other roots are needed as consequents only
        side_size = min(roles.max_consequent, side_size)
    elif roles.max_consequent == 1:  # an item that can only conclude is always the root
        n_extending = int(copies.antecedes[chosen].sum())
    return Roots(
        counts=copies.count[chosen].astype(np.int32),
        min_counts=copies.floor[chosen].astype(np.int32),
        max_sizes=np.where(copies.gives_rules[chosen], max_size, side_size).astype(np.int32),
        n_extending=n_extending,
        conflicts=_conflicts(baskets.conflicts, copies.code[chosen], baskets.n_items),
    )


def _tally(entries: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size, np.int32)
    tally(entries, counts)
    return counts


def _conflicts(pairs: np.ndarray, codes: np.ndarray, n_items: int) -> Conflicts:
    """Those `pairs` of codes that the search can meet, given the code of each rank."""
    has_rank = np.zeros(n_items, bool)
    has_rank[codes] = True
    one, other = pairs[has_rank[pairs].all(axis=1)].astype(np.int64).T
    keys = np.maximum(one, other) << 32 | np.minimum(one, other)
    return Conflicts(np.unique(keys), codes.astype(np.int64))
