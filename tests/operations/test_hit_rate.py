import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import rulesql
from tests.operations import naive
from tests.operations.support import LONG, long_table, random_baskets, records


def summary(lists, hidden):
    ranks = [items.index(item) + 1 if item in items else 0 for items, item in zip(lists, hidden, strict=True)]
    hits = sum(rank > 0 for rank in ranks)
    interval = stats.binomtest(hits, len(ranks)).proportion_ci(method="wilson")
    return {
        "baskets": len(ranks),
        "hits": hits,
        "hit_rate": hits / len(ranks),
        "hit_rate_low": interval.low,
        "hit_rate_high": interval.high,
        "mean_reciprocal_rank": sum(1 / rank for rank in ranks if rank) / len(ranks),
        "served": sum(map(bool, lists)) / len(ranks),
    }


@pytest.mark.parametrize("seed", range(6))
def test_equals_a_reference_that_hides_the_same_items(seed):
    past, later = random_baskets(seed, 80), random_baskets(seed, 140)[80:]
    rules = rulesql.mine(long_table(past), min_confidence=0.4, **LONG)
    draws = np.random.default_rng(seed).random(len(later))
    hidden = [
        sorted(items)[int(draw * len(items))] if len(items) > 1 else None
        for items, draw in zip(later, draws, strict=True)
    ]
    visible = [items - {item} for items, item in zip(later, hidden, strict=True)]
    counts = Counter(item for items in visible for item in items)
    commonest = sorted(counts, key=lambda item: (-counts[item], item))
    tried = [(items, item) for items, item in zip(visible, hidden, strict=True) if item is not None]
    lists = {
        "rules": [
            [row[0] for row in naive.recommend(records(rules), items, 2, "confidence")] for items, _ in tried
        ],
        "popular": [[item for item in commonest if item not in items][:2] for items, _ in tried],
    }

    source = long_table(later).to_pandas().astype("Int64").sample(frac=1, random_state=seed)
    found = {
        row.pop("model"): row for row in records(rulesql.hit_rate(rules, source, top=2, seed=seed, **LONG))
    }
    assert list(found) == ["rules", "popular"]
    for model in found:
        assert found[model] == pytest.approx(summary(lists[model], [item for _, item in tried]))


def test_a_category_does_not_give_the_hidden_product_away():
    rng = random.Random(0)
    baskets = [rng.sample(range(20), 2) for _ in range(3000)]
    source = long_table(baskets).to_pandas().eval("shelf = item // 2")
    rules = [
        {"antecedent": f"shelf={item // 2}", "consequent": f"item={item}", "lift": 2.0} for item in range(20)
    ]
    found = rulesql.hit_rate(rules, source, hierarchy="shelf", order_by="lift", top=4, **LONG)
    assert records(found)[0]["hit_rate"] == pytest.approx(1 / 19, abs=0.02)


def test_by_gives_two_rows_for_each_segment_and_the_rules_own_segments_do_not():
    source = long_table(random_baskets(1, 90), shop=list("xyz") * 30)
    rules = rulesql.mine(source, by="shop", **LONG)
    whole, parts = rulesql.hit_rate(rules, source, **LONG), rulesql.hit_rate(rules, source, by="shop", **LONG)
    assert parts.select("shop, model").fetchall() == [
        (shop, model) for shop in "xyz" for model in ("rules", "popular")
    ]
    summed = parts.aggregate("model, sum(baskets), sum(hits)").order("model desc")
    assert summed.fetchall() == whole.select("model, baskets, hits").fetchall()


def test_baskets_of_one_item_are_refused():
    with pytest.raises(rulesql.InputError, match="no basket holds two items"):
        rulesql.hit_rate(
            [{"antecedent": "a", "consequent": "b", "confidence": 1.0}], long_table("ab"), **LONG
        )
