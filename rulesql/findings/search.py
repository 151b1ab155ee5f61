"""A branch-and-bound search for the rules that pass every test and score within a band.

Each consequent has its own depth-first search over antecedents. Three sieves follow each other, each dearer
and finer than the last: the weight of a rule's examples, which also bounds all its longer forms; an upper
bound of its own evidence; and the tests themselves.
"""

from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import copy_bits, count_bits, item_overlap, keep_holders, overlap
from rulesql.findings.confirmation import is_compound, is_confirmed
from rulesql.findings.evidence import evidence, evidence_ceiling
from rulesql.findings.expected import Scratch, count_in_scope, load_rule
from rulesql.findings.levels import Levels
from rulesql.findings.novelty import NO_ITEM, Listed, is_explained, may_join
from rulesql.findings.projection import (
    SLACK,
    Projection,
    Rates,
    bound_rates,
    heaviest_weight,
    project_columns,
    project_rows,
    weigh_by_columns,
    weigh_by_rows,
)
from rulesql.findings.segment import Segment
from rulesql.findings.worth import mean_value
from rulesql.runtime.jit import inlined, kernel, step
from rulesql.runtime.jit.variants import lean_subroutine

BY_EVIDENCE, BY_EXCESS, BY_VALUE = range(3)
# The sieves add in another order than the tests do, so they ask for this much less.
_ROUNDING = 1 - 1e-7


class Goal(NamedTuple):
    """Which rules are wanted.

    Attributes:
        required: The items that every antecedent holds.
        ranking: What a rule's score is: `BY_EVIDENCE`, `BY_EXCESS` or `BY_VALUE`.
        keeps_compounds: Whether a rule may be one that `is_compound`.
        ceiling: The rules that score this much are known already.
        reads_rows: Whether to project by rows, and not by columns.
        max_words: The largest projection that one thread may hold.
    """

    levels: Levels
    required: np.ndarray
    max_len: int
    ranking: int
    keeps_compounds: bool
    ceiling: float
    reads_rows: bool
    max_words: int


class Catch(NamedTuple):
    """The rules that one thread has kept. When it is full the bar rises, and it drops those below.

    Attributes:
        rules: (capacity, max_len) The rules, each padded with `NO_ITEM`.
        scores: (capacity,) Their scores.
        size: (1,) How many there are.
        bar: (1,) The lowest score that is still wanted.
    """

    rules: np.ndarray
    scores: np.ndarray
    size: np.ndarray
    bar: np.ndarray

    @classmethod
    def empty(cls, capacity: int, max_len: int, bar: float) -> "Catch":
        rules = np.empty((capacity, max_len), np.int32)
        return cls(rules, np.empty(capacity), np.zeros(1, np.int64), np.full(1, bar))


class Job(NamedTuple):
    """Some consequents, and of the first items of their antecedents, every `n_parts`-th from `part` on."""

    consequents: np.ndarray
    part: int
    n_parts: int


class _Path(NamedTuple):
    """The rule at hand. Row k of each table describes its first k items.

    Attributes:
        rule: (max_len,) Its items.
        examples: (max_len, n_words) The hits that hold those items.
        counter_examples: (max_len, n_words) The misses that hold them.
    """

    rule: np.ndarray
    examples: np.ndarray
    counter_examples: np.ndarray
    rates: Rates


class _Demand(NamedTuple):
    """What a rule needs, at the least, to pass the tests and to reach the bar."""

    evidence: float
    excess: float
    weight: float
    examples: float


@kernel
def search(
    segment: Segment, listed: Listed, goal: Goal, job: Job, catch: Catch, scratch: Scratch, stop: np.ndarray
) -> bool:
    """Add the job's rules to `catch`. Returns False if a projection would not fit in memory."""
    n_items, n_words = len(segment.items.counts), len(scratch.hits)
    path = _Path(
        np.empty(goal.max_len, np.int32),
        np.empty((goal.max_len + 1, n_words), np.uint64),
        np.empty((goal.max_len + 1, n_words), np.uint64),
        Rates(np.empty(n_words), np.empty(n_words), np.empty(n_words)),
    )
    root = path.rule[: 1 + len(goal.required)]
    for place in range(len(goal.required)):
        root[1 + place] = goal.required[place]
    examples = path.examples[len(root)]
    weights = np.zeros(n_items)
    met = np.empty(n_items + 1, np.int32)

    for consequent in job.consequents:
        if stop[0]:
            break
        root[0] = consequent
        demand = _demand(segment, goal, catch, consequent, 2)
        if not _start_path(segment, listed, root, demand, path, scratch):
            continue
        if len(root) > 1 and job.part == 0:
            _test(segment, listed, goal, root, catch, scratch)
        if len(root) == goal.max_len:
            continue

        if goal.reads_rows:
            n_met = weigh_by_rows(segment, examples, path.rates, weights, met)
        else:
            n_met = weigh_by_columns(segment, examples, path.rates, demand.weight, weights, met)
        n_kept = 0
        for item in met[:n_met]:
            is_heavy = weights[item] >= demand.weight
            if is_heavy and segment.items.antecedes[item] and may_join(segment, listed, root, item):
                met[n_kept] = item
                n_kept += 1
            weights[item] = 0.0
        items = met[:n_kept]
        if job.part == 0:
            _try_each(segment, listed, goal, path, len(root), items, catch, scratch)
        if n_kept < 2 or len(root) + 1 == goal.max_len:
            continue

        if n_kept * (count_bits(examples) // 64 + 1 if goal.reads_rows else n_words) > goal.max_words:
            return False
        if goal.reads_rows:
            projection = project_rows(
                segment, consequent, examples, path.rates, items, goal.ranking == BY_VALUE
            )
        else:
            projection = project_columns(segment, examples, path.rates, items)
        _descend(segment, listed, goal, job, path, items, projection, catch, scratch, stop)
    return True


@step
def _demand(segment: Segment, goal: Goal, catch: Catch, consequent: int, length: int) -> _Demand:
    """For the rules of `length` items or more."""
    least_evidence = goal.levels.critical[length]
    least_excess = 0.0
    if goal.ranking == BY_EVIDENCE:
        least_evidence = max(least_evidence, catch.bar[0])
    elif goal.ranking == BY_EXCESS:
        least_excess = max(least_excess, catch.bar[0])
    elif catch.bar[0] > 0:
        least_excess = catch.bar[0] / max(segment.items.top_values[consequent], 0.0)
    return _Demand(
        _ROUNDING * least_evidence,
        _ROUNDING * least_excess,
        _ROUNDING * max(least_evidence - SLACK, least_excess),
        _ROUNDING * max(goal.levels.z**2, least_excess, 1.0),
    )


@lean_subroutine
def _start_path(
    segment: Segment, listed: Listed, root: np.ndarray, demand: _Demand, path: _Path, scratch: Scratch
) -> bool:
    """Start `path` at the consequent and the required items. Returns whether any rule can come of them."""
    for place in range(1, len(root)):
        if not may_join(segment, listed, root[:place], root[place]):
            return False
    if not segment.is_apart:
        most_examples = segment.items.counts[root[0]]
        if most_examples < demand.examples or most_examples * heaviest_weight(segment) < demand.weight:
            return False
    bound_rates(segment, root, path.rates, scratch)
    examples, counter_examples = path.examples[len(root)], path.counter_examples[len(root)]
    for word in range(len(examples)):
        examples[word] = scratch.holders[word] & scratch.hits[word]
        counter_examples[word] = scratch.holders[word] & ~scratch.hits[word]
    count, weight = overlap(examples, examples, path.rates.weights)
    return count >= demand.examples and weight >= demand.weight


@inlined
def _descend(
    segment: Segment,
    listed: Listed,
    goal: Goal,
    job: Job,
    path: _Path,
    items: np.ndarray,
    projection: Projection,
    catch: Catch,
    scratch: Scratch,
    stop: np.ndarray,
) -> None:
    """Try the rules that add two or more of `items` to the root.

    The stack has a frame for each length of the path. A frame lists the rows of the projection that may
    extend the path, and takes them in turn; each can be followed only by those after it.
    """
    shortest = 1 + len(goal.required)
    frames = np.empty((goal.max_len + 1, len(items)), np.int32)
    sizes = np.zeros(goal.max_len + 1, np.int64)
    taken = np.zeros(goal.max_len + 1, np.int64)
    projected = np.full((goal.max_len + 1, len(projection.weights)), ~np.uint64(0))
    extensions = np.empty(len(items), np.int32)
    for row in range(len(items)):
        frames[shortest, row] = row
    sizes[shortest] = len(items)
    taken[shortest] = job.part

    length = shortest
    while length >= shortest and not stop[0]:
        place = taken[length]
        if place >= sizes[length] - 1:
            length -= 1
            continue
        taken[length] += job.n_parts if length == shortest else 1
        row = frames[length, place]
        path.rule[length] = items[row]
        rule = path.rule[: length + 1]
        examples = projected[length + 1]
        for word in range(len(examples)):
            examples[word] = projected[length, word] & projection.bits[row, word]

        demand = _demand(segment, goal, catch, rule[0], length + 2)
        if not _may_reach(projection, examples, row, demand, catch.bar[0]):
            continue
        if not _extend_path(segment, path, length):
            continue
        n_kept = 0
        for later in frames[length, place + 1 : sizes[length]]:
            may_reach = _may_reach(projection, examples, later, demand, catch.bar[0])
            if may_reach and may_join(segment, listed, rule, items[later]):
                frames[length + 1, n_kept] = later
                extensions[n_kept] = items[later]
                n_kept += 1
        if n_kept == 0:
            continue
        _try_each(segment, listed, goal, path, length + 1, extensions[:n_kept], catch, scratch)
        if length + 2 < goal.max_len:
            length += 1
            sizes[length] = n_kept
            taken[length] = 0


@step
def _may_reach(projection: Projection, examples: np.ndarray, row: int, demand: _Demand, bar: float) -> bool:
    """Whether those of the `examples` that hold the item in `row` are enough for any rule."""
    count, weight = overlap(examples, projection.bits[row], projection.weights)
    if count < demand.examples or weight < demand.weight:
        return False
    if len(projection.values) == 0:
        return True
    _, value = overlap(examples, projection.bits[row], projection.values)
    return value >= _ROUNDING * bar


@step
def _extend_path(segment: Segment, path: _Path, length: int) -> bool:
    """Take in `path.rule[length]`. Returns whether a further item has a counter-example to remove."""
    for baskets in (path.examples, path.counter_examples):
        copy_bits(baskets[length], baskets[length + 1])
        keep_holders(segment.columns, path.rule[length], baskets[length + 1])
    return count_bits(path.counter_examples[length + 1]) > 0


@lean_subroutine
def _try_each(
    segment: Segment,
    listed: Listed,
    goal: Goal,
    path: _Path,
    length: int,
    items: np.ndarray,
    catch: Catch,
    scratch: Scratch,
) -> None:
    """Add each of `items` in turn to the first `length` of the path, and test the promising rules."""
    columns, rates = segment.columns, path.rates
    for item in items:
        demand = _demand(segment, goal, catch, path.rule[0], length + 1)
        examples, expected = item_overlap(columns, item, path.examples[length], rates.of_hits)
        if (
            examples < demand.examples
            or evidence_ceiling(examples, examples, expected) + SLACK < demand.evidence
        ):
            continue
        others, also_expected = item_overlap(columns, item, path.counter_examples[length], rates.of_misses)
        expected += also_expected
        if examples - expected < demand.excess:
            continue
        if evidence_ceiling(examples + others, examples, expected) >= demand.evidence:
            path.rule[length] = item
            _test(segment, listed, goal, path.rule[: length + 1], catch, scratch)


@lean_subroutine
def _test(
    segment: Segment, listed: Listed, goal: Goal, rule: np.ndarray, catch: Catch, scratch: Scratch
) -> None:
    """Keep `rule` if it scores within the band and passes every test."""
    load_rule(segment, rule, scratch)
    counts = count_in_scope(segment, rule[0], scratch)
    excess = counts.examples - counts.expected
    score = evidence(counts.holders, counts.examples, counts.expected)
    if score < goal.levels.critical[len(rule)]:
        return
    if goal.ranking == BY_EXCESS:
        score = excess
    elif goal.ranking == BY_VALUE:
        score = excess * mean_value(segment, rule[0], scratch)
    if not catch.bar[0] <= score < goal.ceiling:
        return
    if not is_confirmed(segment, rule, counts, goal.levels, scratch):
        return
    if is_explained(segment, listed, rule, excess, goal.levels, scratch):
        return
    if goal.keeps_compounds or not is_compound(segment, rule, goal.levels, scratch):
        _keep(catch, rule, score)


@step
def _keep(catch: Catch, rule: np.ndarray, score: float) -> None:
    row = catch.size[0]
    catch.rules[row] = NO_ITEM
    for place in range(len(rule)):
        catch.rules[row, place] = rule[place]
    catch.scores[row] = score
    catch.size[0] += 1
    if catch.size[0] == len(catch.scores):
        _raise_bar(catch)


@step
def _raise_bar(catch: Catch) -> None:
    """Make room by dropping the rules that score no more than the mean."""
    total = 0.0
    lowest = np.inf
    for score in catch.scores:
        total += score
        lowest = min(lowest, score)
    catch.bar[0] = max(catch.bar[0], np.nextafter(max(total / len(catch.scores), lowest), np.inf))
    n_kept = 0
    for row in range(len(catch.scores)):
        if catch.scores[row] >= catch.bar[0]:
            catch.scores[n_kept] = catch.scores[row]
            for place in range(catch.rules.shape[1]):
                catch.rules[n_kept, place] = catch.rules[row, place]
            n_kept += 1
    catch.size[0] = n_kept
