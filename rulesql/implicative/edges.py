"""Which rules become the arrows of an implicative graph."""

import math
from numbers import Real
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.errors import InputError, LimitError
from rulesql.measures import REGISTRY
from rulesql.options.checks import Names, check_whole
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import as_item
from rulesql.ruletable.ranking import merits
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow

Node = tuple[str, bool]

MAX_ITEMS = 200
_USUAL_THRESHOLD = 0.95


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
    """Keep the rules between single items that pass, less those that the others already say."""
    if top is not None:
        check_whole("top", top, 1)
    table.require_counts()
    table.require_one_segment()
    table = table.take(np.flatnonzero(_joins_two_items(table)))
    score = table.score(measure)
    if threshold is None and score.is_probability:
        threshold = _USUAL_THRESHOLD
    best = _passing(table, score, threshold)[: min(top or MAX_ITEMS**2, MAX_ITEMS**2)]
    passing, scores = table.table.take(arrow.from_numpy(best)), score.values[best].tolist()
    sides = [[node_key(items) for items in passing[side].to_pylist()] for side in SIDES]
    pairs = list(zip(*sides, strict=True))
    if len({*sides[0], *sides[1]}) > MAX_ITEMS:
        raise LimitError(
            f"the rules that pass join more than {MAX_ITEMS} items, which no graph could show; "
            "raise threshold, or keep the best rules with top="
        )
    twins = _contrapositives(pairs, scores)
    # A rule and its twin are taken together, so that ties between converses break the same way for both.
    turns = [min(i, twins.get(i, i)) for i in range(len(pairs))]
    acyclic, direct = _reduce(pairs, sorted(range(len(pairs)), key=turns.__getitem__))
    kept = sorted(i for i in direct if not (twins.get(i) in direct and _is_second_choice(*pairs[i])))
    left_out = {
        "transitive": len(acyclic) - len(direct),
        "converse or circular": len(pairs) - len(acyclic),
        "contrapositive": len(direct) - len(kept),
    }
    rows = arrow.from_numpy(np.array(kept, np.int64))
    return Arrows(passing.take(rows), score, [scores[i] for i in kept], threshold, left_out)


def node_key(side: list[Any]) -> Node:
    """The one item of a side, and whether it is present rather than negated."""
    item = as_item(side[0])
    return repr(item.value), item.present


def _joins_two_items(table: RuleTable) -> np.ndarray:
    antecedents, consequents = (
        arrow.to_numpy(compute.list_value_length(table.table[side])) for side in SIDES
    )
    return (antecedents == 1) & (consequents == 1)


def _passing(table: RuleTable, score: Score, threshold: float | None) -> np.ndarray:
    """The rows of the rules that reach the threshold, best first."""
    lowest, highest = score.range
    if threshold is None:
        passes = ~np.isnan(score.values)
    elif isinstance(threshold, Real) and lowest <= threshold <= highest:
        passes = score.values >= threshold if score.higher_is_better else score.values <= threshold
    else:
        raise InputError(f"threshold must lie in {score.name}'s range {score.range}, not {threshold!r}")
    assert table.counts is not None
    # A symmetric measure leaves the direction open, and the index tells which is stronger.
    ranked = table.query(
        rulesql_row=np.where(passes, np.arange(len(table)), np.nan),
        rulesql_score=score.values if score.higher_is_better else -score.values,
        rulesql_merit=score.merits(),
        rulesql_index=merits(REGISTRY["implication_index"], table.counts),
    )
    ranked = ranked.filter("rulesql_row is not null")
    ranked = ranked.order(
        "rulesql_score desc, rulesql_merit desc, rulesql_index desc, antecedent, consequent"
    )
    return arrow.to_numpy(ranked.select("rulesql_row").to_arrow_table().column(0), np.int64)


def _reduce(pairs: list[tuple[Node, Node]], order: list[int]) -> tuple[set[int], set[int]]:
    """The positions of the pairs that close no cycle with earlier ones, and of those that no path repeats."""
    number = {node: i for i, node in enumerate(dict.fromkeys(node for pair in pairs for node in pair))}
    reaches = np.eye(len(number), dtype=bool)
    acyclic: dict[tuple[int, int], int] = {}
    for position in order:
        source, target = (number[node] for node in pairs[position])
        if not reaches[target, source]:
            acyclic.setdefault((source, target), position)
            reaches[reaches[:, source]] |= reaches[target]
    # An edge's own two ends always lie on a path between them.
    direct = {
        i for (source, target), i in acyclic.items() if np.sum(reaches[source] & reaches[:, target]) == 2
    }
    return set(acyclic.values()), direct


def _contrapositives(pairs: list[tuple[Node, Node]], scores: list[float]) -> dict[int, int]:
    """For the position of `a -> b`, that of `not b -> not a` if it is there with the same score."""
    position_of = {pair: i for i, pair in enumerate(pairs)}
    found = (position_of.get(((b, not has_b), (a, not has_a))) for (a, has_a), (b, has_b) in pairs)
    return {
        i: twin for i, twin in enumerate(found) if twin is not None and math.isclose(scores[twin], scores[i])
    }


def _is_second_choice(source: Node, target: Node) -> bool:
    """Whether a rule has more negations than its contrapositive, or as many and the later first item."""
    (a, has_a), (b, has_b) = source, target
    return not has_a if has_a == has_b else a > b
