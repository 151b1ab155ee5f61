import random
from collections import Counter

import pandas as pd
import pyarrow as pa
import pytest

import rulesql
from tests.operations import naive
from tests.operations.support import LONG, absent, long_table, random_baskets, records

SIDES = ("antecedent", "consequent")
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


@pytest.mark.parametrize("seed", range(3))
def test_a_short_list_is_filled_with_the_commonest_items_of_its_segment(seed):
    past, carts = random_baskets(seed, 80), random_baskets(seed + 9, 20)
    rules = rulesql.mine(long_table(past, shop=[1, 2] * 40), by="shop", min_confidence=0.7, **LONG)
    source = long_table(carts, shop=[1, 2] * 10)
    plain = records(rulesql.recommend(rules, source, top=4, **LONG))
    filled = records(rulesql.recommend(rules, source, top=4, fill=True, **LONG))
    assert [row for row in filled if not row["popular"]] == [row | {"popular": False} for row in plain]
    for number, cart in enumerate(carts):
        shop = number % 2 + 1
        sides = [rule[side] for rule in records(rules) if rule["shop"] == shop for side in SIDES]
        shares = Counter()
        for side in sides:
            if len(side) == 1:
                shares[side[0]] = sum(side[0] in basket for basket in past[shop - 1 :: 2]) / 40
        for item, count in Counter(item for basket in carts[shop - 1 :: 2] for item in basket).items():
            shares[item] = max(shares[item], count / 110)
        known = sorted(shares, key=lambda item: (-shares[item], item))
        expected = [row["item"] for row in plain if row["basket"] == number]
        expected += [item for item in known if item not in cart and item not in expected]
        assert [row["item"] for row in filled if row["basket"] == number] == expected[:4]


@pytest.mark.parametrize("negate", [False, ["gin"]])
def test_best_sellers_fill_a_list_though_no_rule_holds_them(pytestconfig, negate):
    shop = {
        "source": pytestconfig.rootpath / "examples" / "shop.csv",
        "basket": "order_id",
        "item": "product",
    }
    rules = rulesql.mine(**shop, negate=negate, max_len=2, consequent_in="tonic", min_confidence=0.5)
    fillers = rulesql.recommend(rules, **shop, fill=True).filter("popular and rank = 1")
    assert fillers.aggregate("mode(item)").fetchall() == [("milk",)]
    (by_rules,), (by_popularity,) = rulesql.hit_rate(rules, **shop, fill=True).select("hit_rate").fetchall()
    assert by_rules > by_popularity


def test_with_a_hierarchy_only_products_are_suggested(pytestconfig):
    shop = {
        "source": pytestconfig.rootpath / "examples" / "shop.csv",
        "basket": "order_id",
        "item": "product",
    }
    rules = rulesql.mine(**shop, hierarchy="category", min_count=20)
    found = rulesql.recommend(rules, **shop, hierarchy="category")
    assert found.select("split_part(item, '=', 1)").distinct().fetchall() == [("product",)]


def test_a_misspelt_item_or_segment_gets_a_warning_that_counts_them():
    rules = [{"shop": "WEST", "antecedent": "Bread", "consequent": "jam", "confidence": 1.0}]
    with pytest.warns(rulesql.DataWarning) as caught:
        rulesql.recommend(rules, long_table([["bread"], ["jam"]], shop=["west"] * 2), **LONG)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "1 segment of the rules, such as 'WEST'" in messages
    assert "1 item of the rules: 'Bread' (the source has 'bread')" in messages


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
