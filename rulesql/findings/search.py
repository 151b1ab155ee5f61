"""A branch-and-bound search for the rules that pass every test and score within a band.

Each consequent has its own depth-first search over antecedents. Three sieves follow each other, each dearer
and finer than the last: the weight of a rule's examples, which also bounds all its longer forms; an upper
bound of its own evidence; and the tests themselves.
"""

from typing import NamedTuple

import numpy as np

from rulesql.findings.bitsets import copy_bits, count_bits, item_overlap, keep_holders, overlap
from rulesql.findings.catch import Catch, keep
from rulesql.findings.confirmation import is_compound, is_confirmed
from rulesql.findings.evidence import evidence, evidence_ceiling
from rulesql.findings.expected import Scratch, count_in_scope, load_rule
from rulesql.findings.goal import BY_EXCESS, BY_VALUE, ROUNDING, Demand, Goal, demand_for
from rulesql.findings.novelty import Listed, is_explained, may_join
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
from rulesql.runtime.jit import inlined, kernel, lean_subroutine, step, subroutine


class Job(NamedTuple):
    """Some consequents, and those of their rules whose first chosen item is `part` modulo `n_parts`."""

    consequents: np.ndarray
    part: int
    n_parts: int


class _Path(NamedTuple):
    """The rule at hand. Row k of each table describes its first k items.

    Attributes:
        rule: (max_len,) Its items.
        examples: (max_len + 1, n_words) The hits that hold those items.
        counter_examples: (max_len + 1, n_words) The misses that hold them.
    """

    rule: np.ndarray
    examples: np.ndarray
    counter_examples: np.ndarray
    rates: Rates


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
    room_for_items = np.empty(n_items + 1, np.int32)

    for consequent in job.consequents:
        if stop[0]:
            break
        root[0] = consequent
        demand = demand_for(segment, goal, catch.bar[0], consequent, 2)
        if not _start_path(segment, listed, root, demand, path, scratch):
            continue
        if len(root) > 1 and job.part == 0:
            _test(segment, listed, goal, root, catch, scratch)
        if len(root) == goal.max_len:
            continue

        n_kept = _first_items(segment, listed, goal, path, demand, weights, room_for_items)
        items = room_for_items[:n_kept]
        if job.part == 0:
            _try_each(segment, listed, goal, path, len(root), items, catch, scratch)
        if n_kept < 2 or len(root) + 1 == goal.max_len:
            continue

        words_per_item = count_bits(examples) // 64 + 1 if goal.reads_rows else n_words
        if n_kept * words_per_item > goal.max_words:
            return False
        if goal.reads_rows:
            projection = project_rows(
                segment, consequent, examples, path.rates, items, goal.ranking == BY_VALUE
            )
        else:
            projection = project_columns(segment, examples, path.rates, items)
        _descend(segment, listed, goal, job, path, items, projection, catch, scratch, stop)
    return True


@lean_subroutine
def _start_path(
    segment: Segment, listed: Listed, root: np.ndarray, demand: Demand, path: _Path, scratch: Scratch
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


@subroutine
def _first_items(
    segment: Segment,
    listed: Listed,
    goal: Goal,
    path: _Path,
    demand: Demand,
    weights: np.ndarray,
    items: np.ndarray,
) -> int:
    """List the items that may extend the root in `items`, and return their number. `weights` stays zeros."""
    root = path.rule[: 1 + len(goal.required)]
    examples = path.examples[len(root)]
    if goal.reads_rows:
        n_met = weigh_by_rows(segment, examples, path.rates, weights, items)
    else:
        n_met = weigh_by_columns(segment, examples, path.rates, demand.weight, weights, items)
    n_kept = 0
    for item in items[:n_met]:
        is_heavy = weights[item] >= demand.weight
        if is_heavy and segment.items.antecedes[item] and may_join(segment, listed, root, item):
            items[n_kept] = item
            n_kept += 1
        weights[item] = 0.0
    return n_kept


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

    length = shortest
    while length >= shortest and not stop[0]:
        place = taken[length]
        if place >= sizes[length] - 1:
            length -= 1
            continue
        taken[length] += 1
        row = frames[length, place]
        # By item and not by row: another part may have started at another bar, and so have other rows.
        if length == shortest and items[row] % job.n_parts != job.part:
            continue
        path.rule[length] = items[row]
        rule = path.rule[: length + 1]
        examples = projected[length + 1]
        for word in range(len(examples)):
            examples[word] = projected[length, word] & projection.bits[row, word]

        demand = demand_for(segment, goal, catch.bar[0], rule[0], length + 2)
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
def _may_reach(projection: Projection, examples: np.ndarray, row: int, demand: Demand, bar: float) -> bool:
    """Whether those of the `examples` that hold the item in `row` are enough for any rule."""
    count, weight = overlap(examples, projection.bits[row], projection.weights)
    if count < demand.examples or weight < demand.weight:
        return False
    if len(projection.values) == 0:
        return True
    _, value = overlap(examples, projection.bits[row], projection.values)
    return value >= ROUNDING * bar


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
        demand = demand_for(segment, goal, catch.bar[0], path.rule[0], length + 1)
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
        keep(catch, rule, score)
