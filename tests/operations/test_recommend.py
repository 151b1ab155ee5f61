import random

import pandas as pd
import pyarrow as pa
import pytest

import rulesql
from tests.operations import naive
from tests.operations.support import LONG, absent, long_table, random_baskets, records

RULES = [
    {"antecedent": "a", "consequent": "c", "confidence": 0.5, "margin": 9},
    {"antecedent": "b", "consequent": "c", "confidence": 0.75, "margin": 1},
]


def test_an_item_comes_once_with_its_best_rule_and_never_to_a_basket_that_has_it():
    found = rulesql.recommend(RULES, long_table(["ab", "abc"]), **LONG)
    assert records(found) == [{"basket": 0, "item": "c", "rank": 1, "score": 0.75, "antecedent": ["b"]}]


@pytest.mark.parametrize("measure", ["confidence", "lift"])
@pytest.mark.parametrize(("seed", "top"), list(enumerate([1, 2, 3, 5, 10**12])))
def test_equals_the_naive_suggestions(seed, top, measure, con):
    rng, past, carts = random.Random(seed), random_baskets(seed, 60), random_baskets(seed + 50, 40, 10)
    source = long_table(past, shop=[rng.choice([1, 2, None]) for _ in past])
    mined = rulesql.mine(source, con=con, by="shop", max_len=4, max_consequent=2, **LONG)
    rules = rng.sample(records(mined), len(mined) // 3)
    shops = [rng.choice([1, 2, 3, None]) for _ in carts]
    found = rulesql.recommend(
        rules, long_table(carts, shop=shops), con=con, top=top, order_by=measure, **LONG
    )
    expected = [
        (shop, number, *suggestion)
        for number, (cart, shop) in enumerate(zip(carts, shops, strict=True))
        for suggestion in naive.recommend(
            [rule for rule in rules if rule["shop"] == shop], cart, top, measure
        )
    ]
    assert expected
    assert found.select("* exclude (score)").fetchall() == expected


def test_many_baskets_keep_their_order():
    found = rulesql.recommend(RULES, long_table(["a", "c", "ba"] * 3000), **LONG)
    assert found.select("basket, score").fetchall() == [
        (n, 0.75 if n % 3 else 0.5) for n in range(9000) if n % 3 != 1
    ]


def test_a_measure_ranks_in_its_own_direction_and_null_comes_last():
    scores = {"x": None, "y": 0.2, "z": 0.1}
    rules = [{"antecedent": "a", "consequent": item, "fisher_p": p} for item, p in scores.items()]
    found = rulesql.recommend(rules, long_table(["a"]), order_by="fisher_p", **LONG)
    assert found.select("item, score").fetchall() == [("z", 0.1), ("y", 0.2), ("x", None)]


def test_a_column_of_ones_own_may_rank():
    found = rulesql.recommend(RULES, long_table(["ab"]), order_by="margin", **LONG)
    assert found.select("score, antecedent").fetchall() == [(9, ["a"])]


def test_an_absence_may_be_a_condition_but_is_never_suggested():
    sides = [(absent("a"), "c"), ("b", absent("d")), (absent("unseen"), "e")]
    rules = [{"antecedent": a, "consequent": b, "confidence": 1} for a, b in sides]
    found = rulesql.recommend(rules, long_table(["abd", "b"]), **LONG)
    assert found.select("basket, item").fetchall() == [(0, "e"), (1, "c"), (1, "e")]


def test_a_basket_is_its_key_its_keys_or_its_row_number():
    def baskets(source, **shape):
        return rulesql.recommend(RULES, source, **shape).select("basket").fetchall()

    tills = pd.DataFrame({"the store": ["x", "y"], "receipt": [1, 1], "item": ["c", "a"]})
    assert baskets(tills, basket=["the store", "receipt"], item="item") == [
        ({"the store": "y", "receipt": 1},)
    ]
    lists = pa.table({"id": ["p", "q"], "items": [[], ["a"]]})
    assert baskets(lists, item="items") == [(1,)]
    assert baskets(lists, basket="id", item="items") == [("q",)]
    assert baskets(pd.DataFrame({"a": [0, 0, 1], "c": [0, 1, 0]}), columns="*") == [(2,)]


def test_empty_tables():
    source = long_table(["ab"])
    usual = rulesql.recommend(RULES, source, **LONG)
    for none in (rulesql.recommend([], source, **LONG), rulesql.recommend(RULES, source.slice(0, 0), **LONG)):
        assert (none.columns, none.types, none.fetchall()) == (usual.columns, usual.types, [])


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        ([("a", "c")], {}, "rescore them"),
        (RULES, {"top": 0}, "top must be"),
        (RULES, {"by": "rank"}, "its own column called rank"),
        ([{"region": region} | RULES[0] for region in "ns"], {}, "no column 'region'"),
    ],
)
def test_mistakes_are_named(rules, options, message):
    with pytest.raises(rulesql.InputError, match=message):
        rulesql.recommend(rules, long_table(["ab"], rank=[1]), **LONG, **options)
