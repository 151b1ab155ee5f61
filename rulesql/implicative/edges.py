"""Which rules become the arrows of an implicative graph."""

import math
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.errors import InputError, LimitError
from rulesql.measures import COUNTS, Measure, find_measure
from rulesql.plots.scores import open_counted, require_one_segment, require_positive, score_sql
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import literal
from rulesql.sources import Source

Node = tuple[str, bool]

MAX_ITEMS = 200
_USUAL_THRESHOLD = 0.95


class Arrows(NamedTuple):
    """The rules that a graph shows, best first, and how many it leaves out for each reason."""

    rules: pa.Table
    scores: list[float]
    threshold: float | None
    left_out: dict[str, int]


def implicative_edges(
    rules: Source,
    measure: str = "implication_intensity",
    *,
    threshold: float | None = None,
    top: int | None = None,
    con: duckdb.DuckDBPyConnection | None = None,
) -> duckdb.DuckDBPyRelation:
    """Return the rules that `implicative_graph` draws with the same arguments, as a rule table."""
    con, rules = open_counted(rules, con)
    return con.from_arrow(choose_arrows(rules, find_measure(measure), threshold, top).rules)


def is_probability(measure: Measure) -> bool:
    """Whether a measure is read against levels such as 0.95."""
    return measure.range == (0, 1) and measure.nature == "statistical" and measure.higher_is_better


def choose_arrows(
    rules: duckdb.DuckDBPyRelation, measure: Measure, threshold: float | None, top: int | None
) -> Arrows:
    """Keep the rules between single items that pass, less those that the others already say."""
    require_positive(top=top)
    require_one_segment(rules)
    if threshold is None and is_probability(measure):
        threshold = _USUAL_THRESHOLD
    passing = (
        _passing(rules, measure, threshold).limit(min(top or MAX_ITEMS**2, MAX_ITEMS**2)).to_arrow_table()
    )
    scores = passing.column(passing.num_columns - 1).to_pylist()
    passing = passing.remove_column(passing.num_columns - 1)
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
    return Arrows(passing.take(rows), [scores[i] for i in kept], threshold, left_out)


def node_key(side: list[Any]) -> Node:
    """The one item of a side, and whether it is present rather than negated."""
    [item] = side
    if isinstance(item, dict) and list(item) == ["item", "present"]:
        return repr(item["item"]), item["present"]
    return repr(item), True


def _passing(
    rules: duckdb.DuckDBPyRelation, measure: Measure, threshold: float | None
) -> duckdb.DuckDBPyRelation:
    """The rules between two items that reach the threshold, best first, with the score as a last column."""
    sign, direction = (">=", "desc") if measure.higher_is_better else ("<=", "asc")
    if threshold is not None and not (
        isinstance(threshold, int | float) and measure.range[0] <= threshold <= measure.range[1]
    ):
        raise InputError(f"threshold must lie in {measure.name}'s range {measure.range}, not {threshold!r}")
    pairs = rules.filter("len(antecedent) = 1 and len(consequent) = 1")
    scored = pairs.select(f"*, {score_sql(rules, measure)} as rulesql_score")
    passing = scored.filter(
        f"rulesql_score {'is not null' if threshold is None else sign + literal(threshold)}"
    )
    # On large data many intensities round to 1, and the index still tells which direction is stronger.
    return passing.order(
        f"rulesql_score {direction}, implication_index({', '.join(COUNTS)}), antecedent, consequent"
    )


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
