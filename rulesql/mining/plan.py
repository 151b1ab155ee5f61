"""Turn thresholds and constraints into an order of items, and a depth to search under each.

A constraint makes the search smaller through that order. The items that a rule must hold become
the last roots, and under the other roots only the sides of rules are counted.
"""

from dataclasses import dataclass
from itertools import pairwise

import duckdb
import numpy as np

from rulesql.baskets import Baskets
from rulesql.baskets.encoding import number
from rulesql.baskets.kernels import tally
from rulesql.baskets.lookup import find_items, item_mask
from rulesql.errors import InputError
from rulesql.mining.kernels.eclat import Roots
from rulesql.mining.kernels.projection import project, whole_spans
from rulesql.mining.kernels.rules import MAX_SIZE, Ranks
from rulesql.options.checks import as_list
from rulesql.options.mining import Constraints, Support


@dataclass(frozen=True)
class Roles:
    """Constraints over item codes. `required` holds -1 for an item that no basket has."""

    antecedes: np.ndarray
    concludes: np.ndarray
    required: np.ndarray
    max_len: int
    max_consequent: int

    @classmethod
    def of(
        cls,
        con: duckdb.DuckDBPyConnection,
        baskets: Baskets,
        constraints: Constraints,
        max_consequent: int = 1,
    ) -> "Roles":
        def mask(option: str, default: bool) -> np.ndarray:
            if (items := getattr(constraints, option)) is None:
                return np.full(baskets.n_items, default)
            return item_mask(con, baskets.vocabulary, items, option)

        allowed = ~mask("exclude", False)
        antecedes, concludes = mask("antecedent_in", True) & allowed, mask("consequent_in", True) & allowed
        required = np.empty(0, np.int32)
        if items := as_list(constraints.antecedent_has):
            found = find_items(con, baskets.vocabulary, items, "antecedent_has", plain=True)
            required = np.unique([codes[0] if codes else -1 for codes in found]).astype(np.int32)
        if len(required) >= constraints.max_len:
            raise InputError(
                f"antecedent_has leaves no room for a consequent; raise max_len above {len(required)}"
            )
        if not antecedes[required[required >= 0]].all():
            raise InputError("antecedent_has names an item that exclude or antecedent_in rules out")
        return cls(antecedes, concludes, required, constraints.max_len, max_consequent)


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
        parts = min(12 * threads, 1 + work[-1] // 2000)
        cuts = np.searchsorted(work, work[-1] * np.arange(1, parts) / parts)
        return list(pairwise(sorted({0, *cuts.tolist(), len(work)})))


def make_plan(baskets: Baskets, roles: Roles, thresholds: Support, min_confidence: float) -> Plan:
    """Rank the frequent items of each segment, and rewrite the baskets over those ranks."""
    entries, code, segment = items_by_segment(baskets)
    sizes = baskets.sizes
    least = np.array([min(thresholds.least_count(int(n)), int(n) + 1) for n in sizes], np.int32)[segment]
    antecedes, concludes = roles.antecedes[code], roles.concludes[code]
    max_size = min(roles.max_len - max(len(roles.required) - 1, 0), MAX_SIZE)
    count = _tally(entries, len(code))

    has_rules, is_required = concludes, np.zeros(len(code), bool)
    usable = antecedes | concludes
    if len(roles.required):
        # The last required item stands for them all, and leaves the baskets that lack another.
        is_required = code == roles.required[-1]
        wanted = _holding(baskets, np.isin(code, roles.required)[entries], len(roles.required))
        wanted &= ~np.isin(baskets.conflicts, roles.required).all(axis=1).any()
        count = np.where(is_required, _tally(entries[wanted], len(code)), count)
        entries = np.where(wanted | ~is_required[entries], entries, len(code)).astype(np.int32)
        rivals = baskets.conflicts[np.isin(baskets.conflicts, roles.required).any(axis=1)]
        usable = is_required | (usable & ~np.isin(code, roles.required) & ~np.isin(code, rivals))
        has_rules, concludes = is_required, concludes & ~is_required
    if not has_rules[usable].all():
        # An item is of no use unless it is frequent in the baskets that can give a rule.
        near = _holding(baskets, np.append(has_rules, False)[entries], 1)
        usable &= _tally(entries[near], len(code) + 1)[:-1] >= least

    chosen = np.flatnonzero(usable & (count >= least))
    keys = (code, -count, segment, ~antecedes, has_rules)
    chosen = chosen[np.lexsort([key[chosen] for key in keys])]
    local = np.zeros(len(code) + 1, np.uint32)
    local[chosen] = np.arange(1, len(chosen) + 1)

    side_size = min(roles.max_consequent, max_size - 1) if len(roles.required) else max_size - 1
    # With one consequent, an item that can only conclude is always the root.
    only_roots = roles.max_consequent == 1 and not len(roles.required)
    roots = Roots(
        count[chosen].astype(np.int32),
        least[chosen],
        np.where(has_rules[chosen], max_size, side_size).astype(np.int32),
        int(antecedes[chosen].sum()) if only_roots else len(chosen),
        _conflicts(baskets.conflicts, code[chosen], segment[chosen]),
    )
    columns = (code, segment, sizes[segment], antecedes, concludes, has_rules)
    table = np.column_stack([column[chosen].astype(np.int32) for column in columns])
    ranks = Ranks(table, roles.required[:-1].copy(), int(roles.max_consequent), float(min_confidence))
    free = min_confidence == 0 and bool((antecedes & concludes)[chosen].all())
    rows = project(entries.view(np.uint32), whole_spans(baskets), local, int(roots.counts.sum()), 2)
    return Plan(rows, roots, ranks, max_size, free)


def items_by_segment(baskets: Baskets) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each segment its own copy of each item, so that one search serves them all.

    Returns the baskets' entries over those copies, and each copy's code and segment.
    """
    if not baskets.segments:
        return baskets.items, np.arange(baskets.n_items), np.zeros(baskets.n_items, np.int32)
    segment = baskets.spread(baskets.segment)
    entries, firsts = number(segment.astype(np.int64) << 32 | baskets.items)
    return entries, baskets.items[firsts], segment[firsts]


def _tally(entries: np.ndarray, size: int) -> np.ndarray:
    counts = np.zeros(size, np.int32)
    tally(entries, counts)
    return counts


def _holding(baskets: Baskets, marked: np.ndarray, least: int) -> np.ndarray:
    """For each entry, whether its basket has `least` marked entries."""
    owners = np.searchsorted(baskets.starts, np.flatnonzero(marked).astype(np.int32), side="right") - 1
    return baskets.spread(np.bincount(owners, minlength=len(baskets)) >= least)


def _conflicts(pairs: np.ndarray, code: np.ndarray, segment: np.ndarray) -> np.ndarray:
    """Pairs of codes as the `conflicts` of `Roots`, given each rank's code and segment."""
    if not len(pairs) or not len(code):
        return np.empty(0, np.int64)
    keys = code.astype(np.int64) << 32 | segment
    by_key = np.argsort(keys)
    keys, pairs = keys[by_key], pairs.astype(np.int64)
    # Take each rank of a pair's first item, then look for the second item in the same segment.
    first, end = (np.searchsorted(keys, (pairs[:, 0] + step) << 32) for step in (0, 1))
    owner = np.repeat(np.arange(len(pairs)), end - first)
    one = by_key[np.arange(len(owner)) + (end - np.cumsum(end - first))[owner]]
    wanted = pairs[owner, 1] << 32 | segment[one]
    place = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    one, other = one[keys[place] == wanted], by_key[place[keys[place] == wanted]]
    return np.unique(np.maximum(one, other) << 32 | np.minimum(one, other))
