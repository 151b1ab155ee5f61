"""Segments are told from the counts, so a column that is none changes nothing, wherever it stands."""

import random

import duckdb
import pandas as pd
import pytest

import rulesql
from rulesql import plots
from rulesql.ruletable.table import RuleTable
from tests.operations.support import LONG, long_table, random_baskets

SHOP = {"basket": "order_id", "item": "product"}
# Columns that people add. None is a segment.
ADDED = {
    "row number": "row_number() over ()",
    "text id": "'rule ' || row_number() over ()",
    "comment": "'checked'",
    "kind": "if(len(antecedent) = 1, 'short', 'long')",
    "own score": "confidence * n_ab",
    "whole score": "n_ab * 3",
    "side as text": "consequent::varchar",
}


@pytest.fixture(scope="module")
def con(pytestconfig):
    con = duckdb.connect()
    con.read_csv(str(pytestconfig.rootpath / "examples" / "shop.csv")).create("sales")
    return con


def sides(rules):
    return rules.select("antecedent, consequent, n, n_ab").fetchall()


@pytest.mark.parametrize("by", [None, "region"])
@pytest.mark.parametrize("added", ADDED)
def test_a_further_column_changes_nothing(con, by, added):
    rules = rulesql.mine("sales", con=con, by=by, min_count=8, **SHOP)
    carts = con.sql("from sales where order_id < 60")
    pruned, suggested = sides(rulesql.prune(rules)), rulesql.recommend(rules, carts, **SHOP).fetchall()
    assert len(pruned) < len(rules)
    for layout in (f"{ADDED[added]} as mine, *", f"*, {ADDED[added]} as mine"):
        wider = rules.select(layout)
        assert sides(rulesql.prune(wider)) == pruned
        assert rulesql.recommend(wider, carts, **SHOP).fetchall() == suggested
        assert sides(rulesql.best_first(wider)) == sides(rulesql.best_first(rules))


@pytest.mark.parametrize("by", [[], ["region"], ["region", "half"]])
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_columns_and_an_index_change_nothing(con, by, seed):
    sales = con.sql("select *, month(order_date) > 6 as half from sales")
    rules = rulesql.mine(sales, by=by, min_count=6, **SHOP)
    frame = rules.df().reset_index()
    frame = frame[random.Random(seed).sample(list(frame.columns), len(frame.columns))]
    assert sorted(RuleTable(frame).segments) == sorted(by)
    assert sides(rulesql.prune(frame)) == sides(rulesql.prune(rules))


def test_a_column_of_the_source_that_was_joined_to_the_rules_is_no_segment(con):
    rules = rulesql.mine("sales", con=con, min_count=20, **SHOP)
    joined = con.sql("""
        select category, rules.*
        from rules join (select distinct product, category from sales) on product = consequent[1]
    """)
    expected = rulesql.recommend(rules, "sales", con=con, **SHOP).fetchall()
    assert rulesql.recommend(joined, "sales", con=con, **SHOP).fetchall() == expected


@pytest.mark.parametrize("by", [[], ["part"]])
def test_unknown_cells_are_not_taken_for_segments(by):
    rng = random.Random(0)
    answers = pd.DataFrame({name: rng.choices(["x", "y", None], [6, 3, 1], k=200) for name in "abcde"})
    rules = rulesql.mine(answers.assign(part=[0, 1] * 100), columns=list("abcde"), by=by)
    wider = rules.select("antecedent::varchar as a, consequent::varchar as b, row_number() over () as id, *")
    assert RuleTable(wider).segmentation.proven == by


def test_one_rule_in_each_period_and_the_best_rule_of_each_segment_keep_their_segments(con):
    sales = con.sql("select *, quarter(order_date) as quarter from sales")
    quarterly = rulesql.rescore(("gin", "tonic"), sales, by="quarter", **SHOP).df().reset_index()
    assert RuleTable(quarterly).segments == ["quarter"]
    best = rulesql.mine(sales, by="region", order_by="lift", top=1, **SHOP)
    assert RuleTable(best.select("* exclude (region), region")).segments == ["region"]


def test_the_rules_of_one_segment_apply_to_that_segment_alone(con):
    north = rulesql.mine("sales", con=con, by="region", min_count=20, **SHOP).filter("region = 'north'")
    found = rulesql.recommend(north, "sales", con=con, **SHOP)
    assert found.select("region").distinct().fetchall() == [("north",)]
    with pytest.raises(rulesql.InputError, match=r"give by=\['region'\], and otherwise by=\[\]"):
        rulesql.recommend(north.select("* exclude (region), region"), "sales", con=con, **SHOP)
    everywhere = rulesql.recommend(north, "sales", con=con, by=[], **SHOP)
    assert len(everywhere) > 2 * len(found)


def test_where_the_counts_cannot_tell_the_error_asks_for_by():
    rules = [
        {"shop": "x", "antecedent": ["a"], "consequent": "z", "confidence": 0.9},
        {"shop": "y", "antecedent": ["a", "b"], "consequent": "z", "confidence": 0.8},
    ]
    with pytest.raises(rulesql.InputError, match="whether their column shop splits them"):
        rulesql.prune(rules)
    assert (len(rulesql.prune(rules, by="shop")), len(rulesql.prune(rules, by=[]))) == (2, 1)


@pytest.mark.parametrize("name", ["coverage", "recall", "importance"])
def test_a_segment_may_have_the_name_of_a_measure(name):
    baskets = random_baskets(1, 60)
    values = [number % 2 for number in range(60)]
    usual = rulesql.mine(long_table(baskets, part=values), by="part", **LONG)
    named = rulesql.mine(long_table(baskets, **{name: values}), by=name, **LONG)
    assert rulesql.prune(named).fetchall() == rulesql.prune(usual).fetchall()
    assert rulesql.prune(named, name).fetchall() == rulesql.prune(usual, name).fetchall()
    with pytest.raises(rulesql.InputError, match=f"its own column called {name}"):
        rulesql.mine(long_table(baskets, **{name: values}), by=name, measures=[name], **LONG)


def test_a_column_of_ones_own_serves_wherever_a_measure_does(con, tmp_path):
    rules = rulesql.mine("sales", con=con, min_count=20, **SHOP)
    own = rules.select("lift as margin, * exclude (lift)")
    assert sides(rulesql.best_first(own, "margin")) == sides(rulesql.best_first(rules, "lift"))
    assert sides(rulesql.prune(own, "margin")) == sides(rulesql.prune(rules, "lift"))
    assert plots.scatter(own, color="margin").axes[1].get_ylabel() == "margin"
    assert plots.matrix(own, "margin").axes[1].get_ylabel() == "margin"
    assert len(plots.implicative_edges(own, "margin", threshold=3)) > 0
    assert "margin" in rulesql.report(own, tmp_path / "own.html", order_by="margin").read_text()


def test_a_symmetric_score_is_no_segment_where_cells_are_unknown():
    rng = random.Random(0)
    answers = pd.DataFrame({name: rng.choices([1, 0, None], [6, 3, 1], k=300) for name in "abcdefghijklmnop"})
    rules = rulesql.mine(answers, columns="*", max_len=2).select("lift * 2 as doubled, *")
    assert RuleTable(rules).segments == []
