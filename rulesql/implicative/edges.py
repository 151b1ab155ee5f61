"""Which rules become the arrows of an implicative graph."""

import math
from collections import defaultdict
from enum import Enum
from itertools import groupby
from numbers import Real
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.errors import InputError, LimitError
from rulesql.options.checks import Names, check_whole
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import as_item
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow

Node = tuple[str, bool]
Pair = tuple[Node, Node]

MAX_ITEMS = 200
_MOST_RULES = MAX_ITEMS**2  # any more join too many items
_USUAL_THRESHOLD = 0.95
_INDEX = "implication_index"


class Fate(Enum):
    """Whether a rule is drawn, and else why not, in the words of the caption."""

    DRAWN = "drawn"
    TRANSITIVE = "transitive"
    CIRCULAR = "converse or circular"
    CONTRAPOSITIVE = "contrapositive"


class Arrows(NamedTuple):
    """The rules that a graph shows, best first, and how many it leaves out for each reason."""

    rules: pa.Table
    score: Score
    scores: list[float]
    threshold: float | None
    left_out: dict[str, int]


def implicative_edges(
    rules: Rules,
    measure: str = "implication_intensity",
    *,
    threshold: float | None = None,
    top: int | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
) -> duckdb.DuckDBPyRelation:
    """Return the rules that `implicative_graph` draws with the same arguments, as a rule table."""
    table = RuleTable(rules, con, by)
    return table.relation(choose_arrows(table, measure, threshold, top).rules)


def choose_arrows(table: RuleTable, measure: str, threshold: float | None, top: int | None) -> Arrows:
    """Keep the rules between single items that pass, less those that better ones already say."""
    if top is not None:
        check_whole("top", top, 1)
    table.require_one_segment()
    table = table.take(np.flatnonzero(_joins_two_items(table)))
    score = table.score(measure)
    if threshold is None and score.is_probability:
        threshold = _USUAL_THRESHOLD
    rows, levels = _passing(table, score, threshold)

    # A rule's fate hangs on the rules at its level or above, so the best arrows need only the best rules.
    wanted = _MOST_RULES if top is None else min(8 * top, _MOST_RULES)
    while True:
        count = _whole_levels(levels, wanted)
        pairs = _pairs(table, rows[:count])
        if top is None:
            _require_few_items(pairs)
        fates = _fates(pairs, score.values[rows[:count]].tolist(), levels[:count].tolist())
        kept = [position for position, fate in enumerate(fates) if fate is Fate.DRAWN]
        if top is None or len(kept) > top or count in (len(rows), _MOST_RULES):
            break
        wanted = min(8 * wanted, _MOST_RULES)
    if top is not None and len(kept) > top:
        kept = kept[:top]
        fates = fates[: kept[-1] + 1]
    _require_few_items([pairs[position] for position in kept])

    left_out = {fate.value: fates.count(fate) for fate in Fate if fate is not Fate.DRAWN}
    left_out["weaker"] = len(rows) - len(fates)
    drawn = rows[kept]
    rules = table.table.take(arrow.from_numpy(drawn))
    return Arrows(rules, score, score.values[drawn].tolist(), threshold, left_out)


def node_key(side: list[object]) -> Node:
    """The one item of a side, and whether it is present rather than negated."""
    item = as_item(side[0])
    return repr(item.value), item.present


def _joins_two_items(table: RuleTable) -> np.ndarray:
    lengths = [arrow.to_numpy(compute.list_value_length(table.table[side])) for side in SIDES]
    return (lengths[0] == 1) & (lengths[1] == 1)


def _passing(table: RuleTable, score: Score, threshold: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the rules that reach the threshold, best first, and a level for each distinct score."""
    lowest, highest = score.range
    if threshold is None:
        passes = ~np.isnan(score.values)
    elif isinstance(threshold, Real) and lowest <= threshold <= highest:
        passes = score.values >= threshold if score.higher_is_better else score.values <= threshold
    else:
        raise InputError(f"threshold must lie in {score.name}'s range {score.range}, not {threshold!r}")
    values = score.values if score.higher_is_better else -score.values
    merits = score.merits()
    # A symmetric measure leaves the direction open, and the index tells which is stronger.
    has_index = table.has_counts or _INDEX in table.columns
    ranked = table.query(
        rulesql_row=np.where(passes, np.arange(len(table)), np.nan),
        rulesql_score=values,
        rulesql_merit=merits,
        rulesql_index=table.score(_INDEX).merits() if has_index else np.zeros(len(table)),
    )
    ranked = ranked.filter("rulesql_row is not null")
    ranked = ranked.order(
        "rulesql_score desc, rulesql_merit desc, rulesql_index desc, antecedent, consequent"
    )
    rows = arrow.to_numpy(ranked.select("rulesql_row").to_arrow_table().column(0), np.int64)
    keys = np.nan_to_num(np.column_stack([values[rows], merits[rows]]))
    is_worse = np.zeros(len(rows), bool)
    is_worse[1:] = (keys[1:] != keys[:-1]).any(axis=1)
    return rows, np.cumsum(is_worse)


def _whole_levels(levels: np.ndarray, wanted: int) -> int:
    """How many rules to take for `wanted`, so that no level is split, short of `_MOST_RULES`."""
    if wanted >= len(levels):
        return len(levels)
    return min(int(np.searchsorted(levels, levels[wanted - 1], side="right")), _MOST_RULES)


def _pairs(table: RuleTable, rows: np.ndarray) -> list[Pair]:
    antecedents = arrow.take(table.table["antecedent"], rows).to_pylist()
    consequents = arrow.take(table.table["consequent"], rows).to_pylist()
    return [(node_key(a), node_key(b)) for a, b in zip(antecedents, consequents, strict=True)]


def _require_few_items(pairs: list[Pair]) -> None:
    if len({node for pair in pairs for node in pair}) > MAX_ITEMS:
        raise LimitError(
            f"the rules that pass join more than {MAX_ITEMS} items, which no graph could show; "
            "raise threshold, or keep the best arrows with top="
        )


def _fates(pairs: list[Pair], scores: list[float], levels: list[int]) -> list[Fate]:
    """What becomes of each rule, given them best first."""
    twins = _contrapositives(pairs, scores)

    def turn(position: int) -> int:
        """A rule and its twin are taken together, so that rounding treats both alike."""
        return min(position, twins.get(position, position))

    fates = [Fate.DRAWN] * len(pairs)
    paths = _Paths()
    for _, group in groupby(sorted(range(len(pairs)), key=turn), lambda position: levels[turn(position)]):
        added = []
        for position in group:
            source, target = pairs[position]
            if paths.leads(target, source):
                fates[position] = Fate.CIRCULAR
            elif paths.leads(source, target):
                fates[position] = Fate.TRANSITIVE
            else:
                paths.add(source, target)
                added.append(position)
        for position in added:  # the rest of its level may have opened a way round it
            if paths.has_detour(*pairs[position]):
                fates[position] = Fate.TRANSITIVE
    for position, twin in twins.items():
        if fates[position] is fates[twin] is Fate.DRAWN and _is_second_choice(*pairs[position]):
            fates[position] = Fate.CONTRAPOSITIVE
    return fates


class _Paths:
    """The transitive closure of a graph without cycles, as arrows are added to it."""

    def __init__(self) -> None:
        self._after: defaultdict[Node, set[Node]] = defaultdict(set)
        self._before: defaultdict[Node, set[Node]] = defaultdict(set)

    def leads(self, source: Node, target: Node) -> bool:
        return source == target or target in self._after[source]

    def has_detour(self, source: Node, target: Node) -> bool:
        return not self._after[source].isdisjoint(self._before[target])

    def add(self, source: Node, target: Node) -> None:
        sources = self._before[source] | {source}
        targets = self._after[target] | {target}
        for node in sources - self._before[target]:
            self._after[node] |= targets
        for node in targets:
            self._before[node] |= sources


def _contrapositives(pairs: list[Pair], scores: list[float]) -> dict[int, int]:
    """For the position of `a -> b`, that of `not b -> not a` if it is there with the same score."""
    position_of = {pair: position for position, pair in enumerate(pairs)}
    twins = {}
    for position, ((a, has_a), (b, has_b)) in enumerate(pairs):
        twin = position_of.get(((b, not has_b), (a, not has_a)))
        if twin is not None and math.isclose(scores[twin], scores[position]):
            twins[position] = twin
    return twins


def _is_second_choice(source: Node, target: Node) -> bool:
    """Whether a rule has more negations than its contrapositive, or as many and the later first item."""
    a, has_a = source
    b, has_b = target
    return not has_a if has_a == has_b else a > b
