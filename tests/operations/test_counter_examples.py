import random

import pandas as pd
import pytest

import rulesql
from tests.operations import naive
from tests.operations.support import LONG, absent, long_table, random_baskets, records


@pytest.mark.parametrize("seed", range(6))
def test_equals_the_naive_baskets(seed):
    baskets, items = random_baskets(seed, 200), random.Random(seed).sample(range(8), 4)
    antecedent, consequent = items[: 1 + seed % 2], items[2 : 3 + seed // 3]
    expected = [
        (number, sorted(basket))
        for number, basket in enumerate(baskets)
        if naive.holds(basket, antecedent) and not naive.holds(basket, consequent)
    ]
    assert expected
    assert (
        rulesql.counter_examples((antecedent, consequent), long_table(baskets), **LONG).fetchall() == expected
    )


def test_a_row_of_a_rule_table_is_looked_for_in_its_own_segment(con):
    source = long_table(["ab", "ab", "ca", "a"], shop=["x", "x", "x", "y"])
    rules = rulesql.mine(source, con=con, by="shop", **LONG).filter("antecedent = ['a']")
    for rule in (rules, records(rules)[0], rules.df().iloc[0], next(rules.df().itertuples(index=False))):
        found = rulesql.counter_examples(rule, source, **LONG)
        assert records(found) == [{"shop": "x", "basket": 2, "items": ["a", "c"]}]


def test_an_unknown_cell_contradicts_nothing():
    answers = pd.DataFrame({"a": [1, 1, 1, 0, None], "b": [1, None, 0, 0, 0], "c": [0, 1, None, 1, 1]})

    def rows(rule, **options):
        return [row for row, _ in rulesql.counter_examples(rule, answers, columns="*", **options).fetchall()]

    assert rows(("a", "b")) == [2]
    assert rows(("a", "b"), missing="absent") == [1, 2]
    assert rows((absent("a"), "b")) == [3]
    assert rows(("a", absent("b"))) == [0]


def test_items_that_the_data_lacks():
    source = long_table(["ab", "b"])
    assert rulesql.counter_examples(("z", "b"), source, **LONG).fetchall() == []
    assert rulesql.counter_examples(("a", "z"), source, **LONG).fetchall() == [(0, ["a", "b"])]


def test_one_rule_is_needed():
    with pytest.raises(rulesql.InputError, match="one rule, not 2"):
        rulesql.counter_examples([("a", "b"), ("b", "a")], long_table(["ab"]), **LONG)


def test_basket_names_the_rows_of_a_wide_table():
    answers = pd.DataFrame({"pupil": ["p1", "p2"], "a": [1, 1], "b": [1, 0]})
    found = rulesql.counter_examples(("a", "b"), answers, columns="*", basket="pupil")
    assert records(found) == [{"basket": "p2", "items": ["a"]}]
