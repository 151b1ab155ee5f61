"""`rulesql.compare`."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Literal, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets, load_baskets
from rulesql.baskets.encoding import in_order
from rulesql.baskets.lookup import find_items
from rulesql.baskets.numbering import number_rows
from rulesql.errors import InputError, counted, note, warn
from rulesql.findings.difference import cells_of, change_of, log_p_values
from rulesql.functions.connection import working_connection
from rulesql.measures import REGISTRY
from rulesql.mining.budget import FEWER_RULES, Budget
from rulesql.mining.coded_rules import SEGMENT, concatenate, rule_relation
from rulesql.mining.collector import ranked_rows, top_of_each
from rulesql.mining.floors import threshold_floors
from rulesql.mining.miner import start_search
from rulesql.mining.plan import Roles
from rulesql.mining.significance import cutoff
from rulesql.operations.prune import general_rivals
from rulesql.operations.recount import Recount, distinct
from rulesql.options.checks import Items, Names, as_list
from rulesql.options.comparison import COMPARE, Comparison
from rulesql.options.mining import MAX_RULES, Constraints, Limit, Significance, Thresholds
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.ruletable.columns import check_segment_names
from rulesql.ruletable.display import displayable
from rulesql.runtime import arrow
from rulesql.runtime.limits import within_memory
from rulesql.runtime.threads import stream
from rulesql.sources import Source
from rulesql.sources.columns import find_name, listed

_MEASURES = ("confidence", "lift", "odds_ratio")
_OWN_COLUMNS = ("change", "change_low", "change_high", "log10_p")
_BATCH = 1 << 15
_CANDIDATE_BYTES = 200  # as it was found, in a trie, and with its counts in both groups


@COMPARE.document
def compare(
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    basket: Names = None,
    item: Names = None,
    split: str | None = None,
    columns: Names = None,
    present: Items = None,
    quantities: bool = False,
    categorical: Names = None,
    bins: Bins = 4,
    missing: Missing = None,
    filter: str | None = None,
    by: Names = None,
    hierarchy: Names = None,
    negate: Items = False,
    between: str | None = None,
    groups: Items = None,
    on: Literal["odds_ratio", "confidence"] = "odds_ratio",
    alpha: float = 0.05,
    top: int | None = None,
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    max_len: int = 3,
    consequent_in: Items = None,
    antecedent_in: Items = None,
    antecedent_has: Items = None,
    exclude: Items = None,
    max_rules: int = MAX_RULES,
) -> duckdb.DuckDBPyRelation:
    """Find the rules whose strength differs between two groups of baskets, such as two periods.

    Each rule that passes the thresholds in either group is counted in both, and tested exactly.

    Args:
        source: As for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A rule table, the surest first, with a row for each group. Both rows have `change`, from the first
        group to the second; its interval, `change_low` to `change_high`; and `log10_p`. The change is the
        ratio of the odds ratios, or the difference of the confidences.
    """
    shape = Shape(
        basket=basket,
        item=item,
        split=split,
        columns=columns,
        present=present,
        quantities=quantities,
        categorical=categorical,
        bins=bins,
        missing=missing,
        filter=filter,
        by=by,
        hierarchy=hierarchy,
        negate=negate,
    )
    comparison = Comparison(between=between, groups=groups, on=on, alpha=alpha, top=top)
    thresholds = Thresholds(min_count=min_count, min_support=min_support, min_confidence=min_confidence)
    constraints = Constraints(
        max_len=max_len,
        consequent_in=consequent_in,
        antecedent_in=antecedent_in,
        antecedent_has=antecedent_has,
        exclude=exclude,
    )
    limit = Limit(max_rules=max_rules)

    with within_memory(FEWER_RULES):
        con = working_connection(con, source)
        _, baskets = load_baskets(source, con, replace(shape, by=[*as_list(by), str(between)]))
        check_segment_names(list(baskets.segments), [*_MEASURES, *_OWN_COLUMNS])
        budget = Budget.of(con, limit)
        pairs = _pair_segments(con, baskets, comparison)
        candidates = _candidates(baskets, Roles.of(con, baskets, constraints), thresholds, pairs, budget)
        log_p = _test(candidates, comparison.on, budget.threads)
        chosen = _choose(candidates, log_p, comparison, budget.threads)
        note(f"Compared {counted(len(log_p), 'rule')} of up to {max_len} items on {on}, at {alpha:g}.")
        if not len(chosen):
            warn(f"no differences: chance could explain those of all {counted(len(log_p), 'rule')} compared")
        return displayable(_relation(con, baskets, candidates, chosen, log_p[chosen], comparison))


class _Candidates(NamedTuple):
    """The rules to compare, each within one pair of segments.

    Attributes:
        pair: (candidates,) The pair.
        rows: (2, candidates) The rule's row of `recount` in the first segment, and in the second.
    """

    recount: Recount
    pair: np.ndarray
    rows: np.ndarray


def _pair_segments(con: duckdb.DuckDBPyConnection, baskets: Baskets, comparison: Comparison) -> np.ndarray:
    """(pairs, 2): the segments of the first and the second group, for each value of `by` that has both."""
    between = find_name(list(baskets.segments), str(comparison.between), "between")
    column = baskets.segments[between]
    value_of_segment, firsts = number_rows([column.values])
    values, rank = in_order(column.take(firsts))  # without NULL, which is no group
    texts = [str(value) for value in values.values.to_pylist()]
    if comparison.groups is None:
        if len(texts) != 2:
            remedy = "; name two with groups" if len(texts) > 2 else ""
            raise InputError(f"between needs two values, and {between} has {listed(texts) or 'none'}{remedy}")
        wanted = [0, 1]
    else:
        found = find_items(con, values, comparison.groups, "groups")
        wanted = [codes[0] if codes else -1 for codes in found]
        if -1 in wanted or wanted[0] == wanted[1]:
            raise InputError(f"groups is two of the values of {between}, which are {listed(texts)}")
    note(f"The change is from {between} = {texts[wanted[0]]} to {between} = {texts[wanted[1]]}.")

    others = [each.values for name, each in baskets.segments.items() if name != between]
    pair_of_segment = number_rows(others).codes if others else np.zeros(len(value_of_segment), np.int32)
    pairs = np.full((pair_of_segment.max() + 1, 2), -1)
    for group, value in enumerate(wanted):
        segments = np.flatnonzero(rank[value_of_segment] == value)
        pairs[pair_of_segment[segments], group] = segments
    return pairs[(pairs >= 0).all(axis=1)]


def _candidates(
    baskets: Baskets, roles: Roles, thresholds: Thresholds, pairs: np.ndarray, budget: Budget
) -> _Candidates:
    """Search both segments of each pair, and count in both whatever passes in one."""
    pair_of_segment = np.full(len(baskets.sizes), -1, np.int32)
    pair_of_segment[pairs] = np.arange(len(pairs))[:, np.newaxis]
    floors = threshold_floors(baskets, roles, thresholds)
    floors[pair_of_segment < 0] = len(baskets) + 1
    search, sieve = start_search(baskets, roles, floors, thresholds.min_confidence, budget, keeps_all=True)

    batches = []
    n_found = 0
    with closing(search.rules(sieve)) as found:
        for _, batch in found:
            batches.append(batch)
            n_found += batch.size
            budget.check_rules(n_found, _CANDIDATE_BYTES * n_found)
    mined = concatenate(batches)
    rules, places = distinct(mined)
    recount = Recount(baskets, rules, budget)
    passes = np.zeros((len(pairs), rules.size), bool)
    passes[pair_of_segment[mined.facts[SEGMENT]], places] = True
    pair, rule = np.nonzero(passes)
    return _Candidates(recount, pair, pairs.T[:, pair] * rules.size + rule)


def _test(candidates: _Candidates, on: str, threads: int) -> np.ndarray:
    """The logarithm of each candidate's p-value."""
    log_p = np.empty(len(candidates.pair))

    def work(start: int, stop: np.ndarray) -> Iterator[None]:
        first, second = (
            candidates.recount.facts_at(rows[start : start + _BATCH]) for rows in candidates.rows
        )
        log_p[start : start + _BATCH] = log_p_values(cells_of(first, second, on))
        yield

    list(stream(work, range(0, len(log_p), _BATCH), threads, "Comparing"))
    return log_p


def _choose(candidates: _Candidates, log_p: np.ndarray, comparison: Comparison, threads: int) -> np.ndarray:
    """The candidates that stand after Holm's correction, and that no more general one matches; best first."""
    p_values = np.exp(log_p)
    largest = cutoff(p_values, len(p_values), Significance(alpha=comparison.alpha))
    standing = np.flatnonzero(p_values <= largest)
    rules = candidates.recount.at(candidates.rows[0, standing])
    # A rule and its converse have one odds ratio, and must tie whatever the rounding.
    evidence = -log_p[standing].astype(np.float32).astype(np.float64)
    rivals = general_rivals(rules, candidates.pair[standing], evidence, threads)
    order = ranked_rows(rules, evidence, None)
    order = order[(rivals[order] < 0) | (evidence[rivals[order]] < evidence[order])]
    return standing[top_of_each(order, candidates.pair[standing], comparison.top or len(order))]


def _relation(
    con: duckdb.DuckDBPyConnection,
    baskets: Baskets,
    candidates: _Candidates,
    chosen: np.ndarray,
    log_p: np.ndarray,
    comparison: Comparison,
) -> duckdb.DuckDBPyRelation:
    rules = candidates.recount.at(candidates.rows[:, chosen].T.ravel())  # a rule's two rows are neighbours
    cells = cells_of(rules.facts[:, 0::2], rules.facts[:, 1::2], comparison.on)
    own = [*change_of(cells, comparison.on, comparison.alpha), log_p / np.log(10)]
    measures = [REGISTRY[name] for name in _MEASURES]
    table = pa.table(rules.decode(baskets, measures))
    for name, values in zip(_OWN_COLUMNS, own, strict=True):
        table = table.append_column(name, arrow.from_numpy(values.repeat(2)))
    return rule_relation(con, baskets, table, measures, _OWN_COLUMNS)
