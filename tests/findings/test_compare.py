"""`compare`, against exact fractions."""

import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rulesql
from tests.mining import naive
from tests.operations.support import LONG, long_table, records

pytestmark = pytest.mark.filterwarnings("ignore:no differences")


def till(rng, size, chances, links=()):
    baskets = [{item for item, chance in chances.items() if rng.random() < chance} for _ in range(size)]
    for basket in baskets:
        basket |= {then for cause, then, chance in links if cause in basket and rng.random() < chance}
    return baskets


def two_halves(first, second, **columns):
    return long_table(first + second, half=[1] * len(first) + [2] * len(second), **columns)


def counts(baskets, a, b):
    return tuple(sum(basket >= set(side) for basket in baskets) for side in ((), a, b, a + b))


def exact_p(first, second, on):
    """Twice the smaller tail of the first group's examples, given those of both groups together."""

    def ways(n, n_a, n_b, examples):
        if not 0 <= examples <= n_b and on == "odds_ratio":
            return 0
        if on == "confidence":
            return math.comb(n_a, examples)
        return math.comb(n_a, examples) * math.comb(n - n_a, n_b - examples)

    total = first[3] + second[3]
    weights = [ways(*first[:3], x) * ways(*second[:3], total - x) for x in range(total + 1)]
    return min(1, 2 * Fraction(min(sum(weights[: first[3] + 1]), sum(weights[first[3] :])), sum(weights)))


@pytest.mark.parametrize("on", ["odds_ratio", "confidence"])
@pytest.mark.parametrize("seed", range(4))
def test_equals_the_reference(seed, on):
    rng = random.Random(seed)
    chances = dict.fromkeys("abcde", 0.3)
    first = till(rng, rng.choice([60, 300]), chances, [("a", "b", 0.9)])
    second = till(rng, 250, chances, [("c", "d", 0.8)])
    rules = {*naive.mine(first, min_count=4), *naive.mine(second, min_count=4)}
    p = {rule: exact_p(counts(first, *rule), counts(second, *rule), on) for rule in rules}
    standing = []
    for place, rule in enumerate(sorted(p, key=p.get)):
        if p[rule] > Fraction(1, 20) / (len(p) - place):
            break
        standing.append(rule)
    expected = {
        (a, b)
        for a, b in standing
        if not any(b == d and set(c) < set(a) and p[c, d] <= p[a, b] for c, d in standing)
    }

    rows = records(rulesql.compare(two_halves(first, second), between="half", on=on, min_count=4, **LONG))
    assert [row["half"] for row in rows] == [1, 2] * len(expected) != []
    assert [row["log10_p"] for row in rows] == pytest.approx(sorted(row["log10_p"] for row in rows))
    for row in rows:
        rule = tuple(row["antecedent"]), tuple(row["consequent"])
        assert rule in expected
        assert (row["n"], row["n_a"], row["n_b"], row["n_ab"]) == counts(
            (first, second)[row["half"] - 1], *rule
        )
        assert row["log10_p"] == pytest.approx(math.log10(p[rule]), abs=1e-9)
        assert row["change_low"] < row["change"] < row["change_high"]


def test_a_planted_change_is_found_and_an_item_that_became_popular_is_not():
    rng = random.Random(1)
    chances = dict.fromkeys("abcdefgh", 0.15)
    first = till(rng, 4000, chances)
    second = till(rng, 4000, chances | {"h": 0.5}, [("a", "b", 0.5)])
    source = two_halves(first, second)
    found = records(rulesql.compare(source, between="half", **LONG))
    assert {"".join(row["antecedent"] + row["consequent"]) for row in found} == {"ab", "ba"}
    assert found[0]["change_low"] < (0.575 / 0.425) / (0.15 / 0.85) < found[0]["change_high"]

    by_confidence = records(rulesql.compare(source, between="half", on="confidence", max_len=2, **LONG))
    [before, after] = [
        row for row in by_confidence if (row["antecedent"], row["consequent"]) == (["c"], ["h"])
    ]
    assert before["change"] == pytest.approx(after["confidence"] - before["confidence"])
    table = [[row["n_ab"], row["n_a"] - row["n_ab"]] for row in (before, after)]
    assert before["log10_p"] == pytest.approx(math.log10(2 * stats.fisher_exact(table, "less").pvalue))


def test_a_difference_too_sure_for_a_double_keeps_its_logarithm():
    first, second = [{"a", "b"}, {"c"}] * 3000, [{"a"}, {"b"}] * 3000
    [row, _] = records(
        rulesql.compare(two_halves(first, second), between="half", on="confidence", top=1, **LONG)
    )
    assert row["log10_p"] == pytest.approx(math.log10(2) - math.log10(math.comb(6000, 3000)))


def test_random_halves_of_real_baskets_give_nothing(data):
    sales = pd.read_parquet(data / "baskets" / "groceries.parquet", columns=["basket", "item"])
    alarms = 0
    for seed in range(20):
        is_second = np.random.default_rng(seed).random(sales["basket"].max() + 1) < (
            0.5 if seed % 2 else 0.05
        )
        alarms += (
            len(rulesql.compare(sales.assign(half=is_second[sales["basket"]]), between="half", **LONG)) > 0
        )
    assert alarms <= 1


def test_each_segment_is_compared_on_its_own_and_groups_chooses_the_values():
    rng, chances = random.Random(1), dict.fromkeys("abc", 0.3)
    parts = {
        (store, month): till(rng, 500, chances, [("a", "b", 0.9)] if (store, month) == ("y", "jan") else [])
        for store in "xy"
        for month in ("jan", "feb", "mar")
    }
    source = long_table(
        [basket for baskets in parts.values() for basket in baskets],
        store=[store for store, _ in parts for _ in range(500)],
        month=[month for _, month in parts for _ in range(500)],
    )
    found = rulesql.compare(source, by="store", between="month", groups=["jan", "feb"], top=1, **LONG)
    assert found.select("store, month, change < 1").fetchall() == [("y", "jan", True), ("y", "feb", True)]
    with pytest.raises(rulesql.InputError, match="month has feb, jan, mar; name two with groups"):
        rulesql.compare(source, between="month", **LONG)
    with pytest.raises(rulesql.InputError, match="between names the column"):
        rulesql.compare(source, **LONG)
