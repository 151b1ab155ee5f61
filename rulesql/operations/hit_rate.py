"""`rulesql.hit_rate`."""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.baskets.numbering import number_rows
from rulesql.errors import InputError, counted, note
from rulesql.mining.kernels.projection import sort_baskets_in_place
from rulesql.operations.matching import load_for, misspelt, positions, warn_of_lacking
from rulesql.operations.recommender import Popularity, Recommender, unconditional
from rulesql.operations.segments import SharedSegments, split_like
from rulesql.operations.suggestions import FEWER_SUGGESTIONS, Suggestions, suggest
from rulesql.options.checks import Items, Names, as_list
from rulesql.options.operations import HIT_RATE, Hiding, Recommending
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.ruletable.columns import check_segment_names
from rulesql.ruletable.display import displayable
from rulesql.ruletable.items import unsigned
from rulesql.ruletable.ranking import ascending
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.connections import connection_for, plain_connection
from rulesql.runtime.limits import Allowance, allowance, within_memory
from rulesql.runtime.typed import Typed, nullable, to_relation
from rulesql.sources import Source
from rulesql.sources.columns import find_name

_Z = NormalDist().inv_cdf(0.975)


@HIT_RATE.document
def hit_rate(
    rules: Rules,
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
    top: int = 5,
    order_by: str = "confidence",
    fill: bool = False,
    seed: int = 0,
) -> duckdb.DuckDBPyRelation:
    """Hide one item of each basket, recommend from the rest, and count how often it is suggested.

    Use baskets that the rules were not mined from. Those with fewer than two items are left out.

    Args:
        rules: As for `recommend`.
        source: The baskets, as for `mine`.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        For each value of the `by` columns, two rows. Their `model` is 'rules', and 'popular' for the
        commonest items that were not hidden. Then come `baskets`, `hits`, `hit_rate` with its 95% interval
        (`hit_rate_low`, `hit_rate_high`), `mean_reciprocal_rank`, and `served`: the share of baskets
        that got any suggestion.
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
    wanted = Recommending(top=top, order_by=order_by, fill=fill)
    hiding = Hiding(seed=seed)
    shown = as_list(shape.by)

    with within_memory(FEWER_SUGGESTIONS):
        recommender = Recommender(RuleTable(rules, connection_for(con, source, rules)), wanted)
        table, vocabulary = recommender.table, recommender.vocabulary
        table.require_unordered("hit_rate")
        source, shape, segment_columns = split_like(table, source, shape)
        whole = load_for(table.con, vocabulary, source, shape)
        hidden = _choose_hidden(whole, bool(as_list(shape.hierarchy)), hiding.seed)
        if not (hidden >= 0).any():
            raise InputError("no basket holds two items, so there is none to hide; check the source")
        note(f"Hid an item in each of {counted(int((hidden >= 0).sum()), 'basket')} that hold two or more.")

        visible = _without(whole, hidden)
        matched = recommender.match(visible)
        warn_of_lacking(matched, misspelt(matched))
        by_rules = recommender.suggest(matched.coded, segment_columns, shape)
        own_codes = positions(unsigned(matched.coded.vocabulary), whole.vocabulary)
        outcomes = {
            "rules": _outcome(by_rules._replace(items=own_codes[by_rules.items]), hidden),
            "popular": _outcome(_most_popular(visible, wanted.top, allowance(table.con), shape), hidden),
        }
        return displayable(_summary(table.con, whole, shown, hidden >= 0, outcomes))


class _Outcome(NamedTuple):
    """For each basket, the rank of its hidden item or else 0, and whether it got any suggestion."""

    rank: np.ndarray
    is_served: np.ndarray


def _is_product(baskets: Baskets, has_hierarchy: bool) -> np.ndarray:
    """For each item, whether it is no category."""
    is_product = np.ones(baskets.n_items, bool)
    if has_hierarchy:
        is_product[baskets.conflicts[:, 1]] = False
    return is_product


def _choose_hidden(baskets: Baskets, has_hierarchy: bool, seed: int) -> np.ndarray:
    """The code to hide in each basket, or -1. The order of the source's rows plays no part."""
    sort_baskets_in_place(baskets)
    is_product = _is_product(baskets, has_hierarchy)[baskets.items]
    products = baskets.items[is_product]
    offsets = np.append(0, is_product.cumsum())[baskets.starts]
    sizes = np.diff(offsets)
    draws = np.empty(len(baskets))
    draws[_in_order_of_keys(baskets)] = np.random.default_rng(seed).random(len(baskets))

    hidden = np.full(len(baskets), -1, np.int32)
    rows = np.flatnonzero(sizes >= 2)
    hidden[rows] = products[offsets[rows] + (draws[rows] * sizes[rows]).astype(np.int64)]
    return hidden


def _in_order_of_keys(baskets: Baskets) -> np.ndarray:
    rows = np.arange(len(baskets))
    if not baskets.keys:
        return rows
    keys = [*baskets.keys.values(), *(column.take(baskets.segment) for column in baskets.segments.values())]
    names = [f"key_{number}" for number in range(len(keys))]
    table = pa.Table.from_arrays([*(key.values for key in keys), arrow.from_numpy(rows)], [*names, "row"])
    ordered = plain_connection().from_arrow(table).order(ascending(names))
    return arrow.to_numpy(ordered.select("row").to_arrow_table()["row"])


def _without(baskets: Baskets, hidden: np.ndarray) -> Baskets:
    """The baskets without their hidden items, or any category that only those were in."""
    owners = baskets.spread(np.arange(len(baskets)))
    stays = baskets.items != hidden[owners]
    if len(baskets.conflicts):
        stays &= _has_grounds(baskets, owners, stays)
    starts = np.append(0, stays.cumsum())[baskets.starts].astype(np.int32)
    return replace(baskets, starts=starts, items=baskets.items[stays])


def _has_grounds(baskets: Baskets, owners: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """For each entry, whether it is a product, or the category of a product that stays."""
    is_product = _is_product(baskets, True)[baskets.items]
    con = plain_connection()
    columns = [arrow.from_numpy(each[is_product & stays]) for each in (owners, baskets.items)]
    products = con.from_arrow(pa.Table.from_arrays(columns, ["basket", "product"]))
    columns = [arrow.from_numpy(each) for each in baskets.conflicts.T]
    categories = con.from_arrow(pa.Table.from_arrays(columns, ["product", "category"]))
    held = products.join(categories, "product").select("(basket << 32) + category").to_arrow_table()
    return is_product | np.isin(owners << 32 | baskets.items, arrow.to_numpy(held.column(0)))


def _most_popular(baskets: Baskets, top: int, limits: Allowance, shape: Shape) -> Suggestions:
    """For each basket, the commonest items of its segment that it lacks."""
    popular = Popularity.among(baskets, baskets.segment).commonest_first()
    segments = SharedSegments(popular.segments, baskets.segment)
    is_product = _is_product(baskets, bool(as_list(shape.hierarchy)))
    return suggest(unconditional(popular.items), segments, baskets, is_product, top, limits)


def _outcome(suggestions: Suggestions, hidden: np.ndarray) -> _Outcome:
    outcome = _Outcome(np.zeros(len(hidden), np.int64), np.zeros(len(hidden), bool))
    outcome.is_served[suggestions.baskets] = True
    is_hit = suggestions.items == hidden[suggestions.baskets]
    outcome.rank[suggestions.baskets[is_hit]] = suggestions.ranks[is_hit]
    return outcome


def _summary(
    con: duckdb.DuckDBPyConnection,
    baskets: Baskets,
    shown: list[str],
    is_tried: np.ndarray,
    outcomes: dict[str, _Outcome],
) -> duckdb.DuckDBPyRelation:
    """A row for each model and each value of the `shown` columns, which may be fewer than the segments'."""
    names = [find_name(list(baskets.segments), name, "by") for name in shown]
    group_of_segment, first_segments = np.zeros(len(baskets.sizes), np.int32), np.zeros(1, np.int32)
    if names:
        group_of_segment, first_segments = number_rows([baskets.segments[name].values for name in names])
    group = group_of_segment[baskets.segment[is_tried]]

    def totals(values: list[np.ndarray]) -> np.ndarray:
        """Sum a value of each basket for each model, in the order of the result's rows."""
        sums = [np.bincount(group, each[is_tried], len(first_segments)) for each in values]
        return np.column_stack(sums).ravel()

    ranks = [outcome.rank for outcome in outcomes.values()]
    tried = totals([is_tried] * len(outcomes))
    hits = totals([rank > 0 for rank in ranks])
    with np.errstate(invalid="ignore", divide="ignore"):  # a group may have no basket of two items
        low, high = _wilson_interval(hits, tried)
        shares = {
            "hit_rate": hits / tried,
            "hit_rate_low": low,
            "hit_rate_high": high,
            "mean_reciprocal_rank": totals([np.where(rank > 0, 1 / rank, 0) for rank in ranks]) / tried,
            "served": totals([outcome.is_served for outcome in outcomes.values()]) / tried,
        }
    columns = {
        "model": Typed(arrow.from_texts(list(outcomes) * len(first_segments)), "VARCHAR"),
        "baskets": Typed(arrow.from_numpy(tried), "BIGINT"),
        "hits": Typed(arrow.from_numpy(hits), "BIGINT"),
        **{name: Typed(nullable(values), "DOUBLE") for name, values in shares.items()},
    }
    check_segment_names(names, columns)
    rows = first_segments.repeat(len(outcomes))
    return to_relation(con, {**{name: baskets.segments[name].take(rows) for name in names}, **columns})


def _wilson_interval(hits: np.ndarray, tried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (hits + _Z**2 / 2) / (tried + _Z**2)
    half_width = _Z * np.sqrt(hits * (tried - hits) / tried + _Z**2 / 4) / (tried + _Z**2)
    return np.maximum(centre - half_width, 0), np.minimum(centre + half_width, 1)
