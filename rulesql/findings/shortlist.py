"""Walk one segment's rules from the best down, and list each that is novel.

How far the walk must go is not known beforehand, so the rules are fetched in bands of their score. The bands
decide only how long it takes: the list is that of a walk over all rules.
"""

import queue
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulesql.errors import LimitError
from rulesql.findings.catch import Catch
from rulesql.findings.expected import Scratch
from rulesql.findings.families import find_family
from rulesql.findings.goal import Goal
from rulesql.findings.novelty import NO_ITEM, Listed, next_novel
from rulesql.findings.search import Job, search
from rulesql.findings.segment import Segment
from rulesql.runtime.interrupts import ctrl_c
from rulesql.runtime.limits import Allowance
from rulesql.runtime.threads import stream

_RULES_PER_FINDING = 40  # the room in a first band
_PAIRS_PER_FINDING = 8  # the same in the walk over the shortest rules, whose bar must rise from nothing
_GROWTH_AFTER_A_TIE = 32
_BAND_RATIO = 0.7  # of a band's floor to that of the band before
_MOST_BANDS_WITH_FLOORS = 8
_JOBS_PER_THREAD = 32
_ENTRIES_PER_JOB = 2000
_MANY_ENTRIES = 250_000  # with fewer, starting a job is a fair part of its cost
_REMEDY = "lower top or max_len"


class Finding(NamedTuple):
    """A rule that was listed, its score, and the items of its family."""

    rule: np.ndarray
    score: float
    family: np.ndarray


class _Band(NamedTuple):
    """The rules that pass the tests, from the score `floor` up to the band before; padded, best first."""

    rules: np.ndarray
    scores: np.ndarray
    floor: float


@dataclass
class Shortlist:
    """The search for the `top` findings of one segment.

    Attributes:
        consequents: The items that may be consequents.
        kinds: (n_items,) Equal for the ranges that differ only in their cuts.
        has_families: Whether a finding stands for its family too.
    """

    segment: Segment
    consequents: np.ndarray
    kinds: np.ndarray
    has_families: bool
    top: int
    allowance: Allowance
    _families: dict[bytes, np.ndarray] = field(default_factory=dict)

    def find(self, goal: Goal) -> list[Finding]:
        """The findings, best first. A cheap walk over the shortest rules tells about where they will end."""
        shortest = max(2, 1 + len(goal.required))
        findings = self._walk(goal._replace(max_len=shortest), -np.inf, _PAIRS_PER_FINDING)
        if goal.max_len == shortest:
            return findings
        floor = findings[-1].score if len(findings) == self.top else -np.inf
        return self._walk(goal, floor, _RULES_PER_FINDING)

    def _walk(self, goal: Goal, floor: float, room_per_finding: int) -> list[Finding]:
        findings: list[Finding] = []
        listed = Listed.empty(self.segment.n_items, goal.max_len)
        seen: set[frozenset[int]] = set()
        scratch = Scratch.of(self.segment)
        capacity = room_per_finding * min(self.top, self.segment.n_items)
        n_bands = 0
        while len(findings) < self.top and goal.ceiling > -np.inf:
            band = self._fetch(goal, listed, floor, capacity)
            row = next_novel(self.segment, listed, band.rules, 0, goal.levels, scratch)
            while row < len(band.rules) and len(findings) < self.top:
                ctrl_c.check()
                rule = band.rules[row][band.rules[row] != NO_ITEM]
                kinds = frozenset(self.kinds[rule].tolist())
                if kinds not in seen:
                    seen.add(kinds)
                    findings.append(Finding(rule, band.scores[row], self._family(rule, goal, scratch)))
                    self.allowance.require(self.segment.n_items * len(findings) / 2, _REMEDY)
                    listed = listed.extended(rule, findings[-1].family)
                row = next_novel(self.segment, listed, band.rules, row + 1, goal.levels, scratch)

            n_bands += 1
            is_one_big_tie = len(band.rules) == 0 and band.floor > floor
            capacity *= _GROWTH_AFTER_A_TIE if is_one_big_tie else 2
            goal = goal._replace(ceiling=band.floor)
            if floor > 0 and n_bands < _MOST_BANDS_WITH_FLOORS:
                floor = min(floor, _BAND_RATIO * band.floor)
            else:
                floor = -np.inf
        return findings

    def _family(self, rule: np.ndarray, goal: Goal, scratch: Scratch) -> np.ndarray:
        if not self.has_families:
            return np.empty(0, np.int64)
        key = rule.tobytes()
        if key not in self._families:
            self._families[key] = np.flatnonzero(find_family(self.segment, rule, goal.levels, scratch))
        return self._families[key]

    def _fetch(self, goal: Goal, listed: Listed, floor: float, capacity: int) -> _Band:
        """The band down to `floor`, or less far if a thread finds more than `capacity` rules."""
        jobs = self._jobs()
        n_threads = min(self.allowance.threads, len(jobs))
        self.allowance.require(3 * n_threads * capacity * (4 * goal.max_len + 8), _REMEDY)
        catches = [Catch.empty(capacity, goal.max_len, floor) for _ in range(n_threads)]
        idle: queue.SimpleQueue[tuple[Catch, Scratch]] = queue.SimpleQueue()
        for catch in catches:
            idle.put((catch, Scratch.of(self.segment)))

        def highest_bar() -> float:
            return max(float(catch.bar[0]) for catch in catches)

        def work(job: Job, stop: np.ndarray) -> Iterator[bool]:
            catch, scratch = idle.get()
            try:
                catch.bar[0] = highest_bar()
                fits = search(self.segment, listed, goal, job, catch, scratch, stop)
            finally:
                idle.put((catch, scratch))
            yield fits

        with closing(stream(work, jobs, n_threads, "Searching")) as outcomes:
            if not all(fits for _, fits in outcomes):
                raise LimitError("the search needs more memory; set max_len to 2, or raise memory_limit")
        rules = np.concatenate([catch.rules[: catch.size[0]] for catch in catches])
        scores = np.concatenate([catch.scores[: catch.size[0]] for catch in catches])
        is_wanted = scores >= highest_bar()
        return _Band(*_best_first(rules[is_wanted], scores[is_wanted]), highest_bar())

    def _jobs(self) -> list[Job]:
        """Deal out the consequents, the commonest first. If they are few, several jobs share each."""
        counts = self.segment.items.counts
        consequents = self.consequents[np.argsort(-counts[self.consequents], kind="stable")]
        per_thread = _JOBS_PER_THREAD if counts.sum() > _MANY_ENTRIES else _JOBS_PER_THREAD // 4
        n_jobs = min(per_thread * self.allowance.threads, 1 + counts.sum() // _ENTRIES_PER_JOB)
        n_parts = min(2 * self.allowance.threads, max(1, n_jobs // (2 * len(consequents))))
        n_hands = min(n_jobs, len(consequents))
        hands = [consequents[first::n_hands].copy() for first in range(n_hands)]
        return [Job(hand, part, int(n_parts)) for hand in hands for part in range(n_parts)]


def _best_first(rules: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort each antecedent, and then the rules. In a tie the shorter goes first, and then the lower items."""
    rules[:, 1:].view(np.uint32).sort(axis=1)  # unsigned, `NO_ITEM` is the largest
    lengths = (rules != NO_ITEM).sum(axis=1)
    order = np.lexsort([rules[:, 0], *rules[:, :0:-1].T, lengths, -scores])
    return rules[order], scores[order]
