"""Frequent, closed and maximal itemsets, against brute force."""

import random
from itertools import combinations

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import rulesql
from rulesql.mining import budget
from tests.mining import naive
from tests.mining.naive import long_table, random_baskets

LONG = {"basket": "basket", "item": "item"}
KINDS = ["all", "closed", "maximal"]


def expected(baskets, kind, min_count, max_len=None, clash=lambda one, other: False):
    frequent = {
        frozenset(items): count
        for items, count in naive.subsets(baskets, max_len or 99).items()
        if count >= min_count and not any(clash(*pair) for pair in combinations(items, 2))
    }
    everything = set().union(*baskets)

    def stays(items, count):
        above = [frequent[more] for item in everything - items if (more := items | {item}) in frequent]
        return {"all": True, "closed": count not in above, "maximal": not above}[kind]

    return sorted((sorted(items), n, n / len(baskets)) for items, n in frequent.items() if stays(items, n))


def correlated_baskets(seed):
    """Unions of a few patterns, so that many items imply others."""
    rng = random.Random(seed)
    patterns = [set(rng.sample(range(11), rng.randint(1, 5))) for _ in range(rng.randint(2, 9))]
    return [set().union(*rng.choices(patterns, k=rng.randint(0, 4))) for _ in range(rng.choice([5, 64, 150]))]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(40))
def test_itemsets_equal_brute_force(con, kind, seed):
    baskets = correlated_baskets(seed) if seed % 2 else random_baskets(seed)[:200]
    options = {"kind": kind, "min_count": 1 + seed % 3, "max_len": [None, None, 1, 3, 5][seed % 5]}
    found = rulesql.itemsets(long_table(baskets), con=con, **LONG, **options)
    assert found.columns == ["items", "count", "support"]
    assert sorted(found.fetchall()) == expected(baskets, **options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_each_segment_has_its_own_itemsets_and_no_item_meets_its_category(con, kind, seed):
    segments = [correlated_baskets(10 * seed + each) for each in range(2)]
    rows = [
        {"shop": shop, "basket": number, "item": item, "aisle": item // 4}
        for shop, baskets in enumerate(segments)
        for number, basket in enumerate(baskets)
        for item in basket
    ]
    found = rulesql.itemsets(
        pa.Table.from_pylist(rows), con=con, **LONG, hierarchy="aisle", by="shop", kind=kind, min_count=2
    ).fetchall()

    def clash(one, other):
        return one[0] == "a" and other[0] == "i" and int(other[5:]) // 4 == int(one[6:])

    for shop, baskets in enumerate(segments):
        labelled = [{f"item={i}" for i in basket} | {f"aisle={i // 4}" for i in basket} for basket in baskets]
        mine = sorted(row[1:] for row in found if row[0] == shop)
        assert mine == expected([basket for basket in labelled if basket], kind, 2, clash=clash)


def test_closed_and_maximal_itemsets_of_a_small_case():
    table = long_table(naive.spelled(("ab", 2), "a"))
    for kind, expected in {"maximal": [["a", "b"]], "closed": [["a"], ["a", "b"]]}.items():
        found = rulesql.itemsets(table, basket="basket", item="item", min_count=2, kind=kind)
        assert sorted(items for items, _, _ in found.fetchall()) == expected


def test_long_closed_sets_are_found_without_their_subsets(con):
    table = long_table([set(range(size)) for size in range(1, 301)])
    closed = rulesql.itemsets(table, con=con, **LONG, kind="closed", min_count=1)
    assert sorted(closed.select("items, count").fetchall()) == [
        (list(range(n)), 301 - n) for n in range(1, 301)
    ]


def test_a_maximal_set_is_found_without_its_closed_subsets(con):
    table = long_table([set(range(80)) - {lacking} for lacking in range(81)])
    maximal = rulesql.itemsets(table, con=con, **LONG, kind="maximal", min_count=1)
    assert maximal.select("items, count").fetchall() == [(list(range(80)), 1)]


@pytest.mark.parametrize(
    ("config", "options", "named"),
    [({}, {"max_rules": 1000}, "max_rules=1,000"), ({"memory_limit": "100MB"}, {}, "memory_limit")],
)
def test_too_many_closed_sets_are_refused(config, options, named):
    table = long_table([set(range(80)) - {lacking} for lacking in range(81)])
    with duckdb.connect(config=config) as con, pytest.raises(rulesql.LimitError, match=named):
        rulesql.itemsets(table, con=con, **LONG, kind="closed", min_count=1, **options)


def test_a_search_that_examines_too_many_sets_is_refused(con, monkeypatch):
    monkeypatch.setattr(budget, "MAX_RULES", 100_000)
    basket, item = np.nonzero(np.random.default_rng(0).random((500, 60)) < 0.6)
    with pytest.raises(rulesql.LimitError, match="examine more than 100,000"):
        rulesql.itemsets(
            pa.table({"basket": basket, "item": item}), con=con, **LONG, kind="maximal", max_rules=100_000
        )


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_is_the_same_at_any_thread_count(kind):
    basket, item = np.nonzero(np.random.default_rng(0).random((3000, 30)) < 0.3)
    results = []
    for threads in (1, 4):
        with duckdb.connect(config={"threads": threads}) as con:
            table = pa.table({"basket": basket, "item": item})
            results.append(rulesql.itemsets(table, con=con, **LONG, kind=kind, min_count=30).fetchall())
    assert len(results[0]) > 1000
    assert results[0] == results[1]


@pytest.mark.parametrize("kind", KINDS)
def test_no_frequent_item_gives_an_empty_table(con, kind):
    assert rulesql.itemsets(long_table([{1}, {2}]), con=con, **LONG, kind=kind, min_count=2).fetchall() == []
