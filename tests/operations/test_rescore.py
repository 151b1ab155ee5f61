import random
from datetime import date
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import rulesql
from tests.operations import naive
from tests.operations.support import COUNTS, LONG, absent, arrows, long_table, random_baskets, records

SMALL = long_table(["ab", "a", "c"])


def counts(rules, source=SMALL, **options):
    return rulesql.rescore(rules, source, **options or LONG).select(COUNTS).fetchall()


def random_rules(rng, items, size=60):
    sides = {
        (tuple(sorted(drawn[:cut])), tuple(sorted(drawn[cut:])))
        for drawn in (rng.sample(items, rng.randint(2, 5)) for _ in range(size))
        for cut in [rng.randint(1, len(drawn) - 1)]
    }
    return sorted(sides)


def test_a_rule_that_vanishes_stays_with_zero_counts():
    rules = rulesql.rescore([("a", "b"), ("z", "b")], SMALL, **LONG)
    assert rules.select(f"antecedent, {COUNTS}, confidence").fetchall() == [
        (["a"], 3, 2, 1, 1, 0.5),
        (["z"], 3, 0, 1, 0, None),
    ]


@pytest.mark.parametrize("seed", range(12))
def test_counts_equal_the_naive_ones_in_every_segment(seed, con):
    rng, baskets = random.Random(seed), random_baskets(seed)
    periods = [rng.choice(["spring", "summer", None]) for _ in baskets]
    rules = random_rules(rng, range(9))
    con.execute(f"set threads = {1 + seed % 3}")
    found = rulesql.rescore(rules, long_table(baskets, period=periods), con=con, by="period", **LONG)
    expected = [
        (
            period,
            list(a),
            list(b),
            *naive.counts([x for x, p in zip(baskets, periods, strict=True) if p == period], a, b),
        )
        for period in dict.fromkeys(periods)
        for a, b in rules
    ]
    assert found.select(f"period, antecedent, consequent, {COUNTS}").fetchall() == expected


@pytest.mark.parametrize("seed", range(4))
def test_absences_equal_the_naive_ones_even_of_items_that_the_data_lacks(seed):
    rng, baskets = random.Random(seed), random_baskets(seed)
    rules = random_rules(rng, [(item, present) for item in range(10) for present in (False, True)])
    typed = [
        tuple([item if present else absent(item) for item, present in side] for side in rule)
        for rule in rules
    ]
    assert counts(typed, long_table(baskets)) == [naive.counts(baskets, *rule) for rule in rules]


def survey(seed=0, size=150):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, size).astype(float),
            "colour": rng.choice(["red", "blue", "x=1"], size),
            "smokes": rng.integers(0, 2, size).astype(float),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1).assign(wave=rng.integers(2, size=size))


SHOP = long_table(random_baskets(1, 80))
SHAPES = {
    "long": (SHOP, LONG),
    "negated": (SHOP, LONG | {"negate": [1, 2]}),
    "hierarchy": (
        SHOP.append_column("kind", [[i and i % 3 for i in SHOP["item"].to_pylist()]]),
        LONG | {"hierarchy": "kind"},
    ),
    "lists": (pa.table({"items": [sorted(each) for each in random_baskets(2, 50)]}), {"item": "items"}),
    "wide": (survey(), {"columns": "*", "bins": 3}),
    "wide absent": (survey(), {"columns": "*", "missing": "absent"}),
    "wide negated": (survey(), {"columns": ["age", "colour", "smokes"], "negate": True}),
}


@pytest.mark.parametrize(("source", "shape"), SHAPES.values(), ids=SHAPES)
def test_rescoring_on_the_same_data_gives_the_mined_table(source, shape, con):
    mined = rulesql.mine(source, con=con, min_count=2, max_consequent=2, **shape)
    again = rulesql.rescore(mined, source, **shape)
    assert len(mined) > 50
    assert (again.columns, again.types, again.fetchall()) == (mined.columns, mined.types, mined.fetchall())


def test_each_distinct_rule_of_a_segmented_table_is_counted_in_every_segment(con):
    shape = {"columns": "*", "by": "wave"}
    mined = rulesql.mine(survey(), con=con, min_count=5, **shape)
    again = rulesql.rescore(mined, survey(), **shape)
    assert len(again) == 2 * len(mined.select("antecedent, consequent").distinct()) > len(mined)
    assert mined.except_(again).fetchall() == []


def test_numbers_fall_in_the_ranges_of_the_rules_and_unknown_cells_are_left_out():
    people = pd.DataFrame({"age": [20, 24, 25, None, 22], "pet": ["cat", "dog", "cat", "cat", None]})
    rules = [("age=[18, 25)", "pet=cat"), ("age=[18, 25)", "pet=eel"), (absent("pet=eel"), "age=25")]
    assert counts(rules, people, columns="*") == [(3, 2, 2, 1), (3, 2, 0, 0), (3, 3, 1, 1)]


def test_a_column_that_is_no_longer_true_or_false_is_refused():
    with pytest.raises(rulesql.InputError, match="column a as true or false"):
        counts(("a", "b"), pd.DataFrame({"a": ["yes", "no"], "b": [1, 0]}), columns="*")
    assert counts(("a", "b"), pd.DataFrame({"a": [None, None], "b": [1, 0]}), columns="*") == [(0, 0, 0, 0)]


FORMS = {
    "pairs": [(["b", "a", "b"], "c"), ("a", ["c"])],
    "dicts": [{"antecedent": {"a", "b"}, "consequent": "c"}, {"consequent": "c", "antecedent": "a"}],
    "repeats": [(["b", "a"], "c"), ("a", "c"), (["a", "b"], ["c"])],
    "mixed cells": pd.DataFrame({"antecedent": [["b", "a"], "a"], "consequent": ["c", "c"]}, index=[7, 3]),
    "mlxtend": pd.DataFrame(
        {"antecedents": [frozenset("ab"), frozenset("a")], "consequents": [frozenset("c")] * 2}
    ),
    "polars": pl.DataFrame({"consequent": ["c", "c"], "antecedent": [["b", "a"], ["a"]]}),
    "categories": pl.DataFrame(
        {"antecedent": [["b", "a"], ["a"]], "consequent": pl.Series(["c", "c"], dtype=pl.Categorical)}
    ),
}


@pytest.mark.parametrize("rules", FORMS.values(), ids=FORMS)
def test_rules_may_be_typed_in(rules):
    found = rulesql.rescore(rules, long_table(["abc", "ab", "ac"]), **LONG)
    assert arrows(found) == ["ab>c", "a>c"]
    assert found.select(COUNTS).fetchall() == [(3, 2, 2, 1), (3, 3, 2, 2)]


def test_rules_may_come_from_a_table_a_frame_or_a_file(con, tmp_path):
    mined = rulesql.mine(SHOP, con=con, negate=[0], **LONG)
    mined.create("rules")
    rulesql.save(mined, tmp_path / "rules.csv")
    for rules in ("rules", mined.df(), mined.pl(), tmp_path / "rules.csv", records(mined), mined.fetchall()):
        assert rulesql.rescore(rules, SHOP, con=con, **LONG).fetchall() == mined.fetchall()


def test_rules_and_source_may_be_on_different_connections(con):
    with duckdb.connect() as other:
        rules = other.sql("select 'a' as antecedent, {item: 'b', present: false} as consequent")
        assert counts(rules, con.from_arrow(SMALL)) == [(3, 2, 2, 1)]


@pytest.mark.parametrize(
    ("rule", "items", "expected"),
    [
        ((7, 8), ["7", "8", "007"], (1, 1, 1, 1)),
        ((7, 8), ["007", "8"], (1, 0, 1, 0)),
        (("007", "8"), [7, 8], (1, 0, 1, 0)),
        (("7", "8"), [7.0, 8.0], (1, 1, 1, 1)),
        ((7, "x"), ["7", "x"], (1, 1, 1, 1)),
        ((7.4, 8), [7, 8], (1, 0, 1, 0)),
        ((2**40, 8), pa.array([0, 8], pa.int8()), (1, 0, 1, 0)),
        (("2024-01-02", "x"), [date(2024, 1, 2)], (1, 1, 0, 0)),
    ],
)
def test_items_of_another_type_match_only_the_same_value(rule, items, expected):
    assert counts(rule, pa.table({"basket": [1] * len(items), "item": items})) == [expected]


def test_types_that_arrow_lacks_come_back(con):
    source = con.sql(f"select 1 as basket, unnest(['{UUID(int=1)}', '{UUID(int=2)}'])::uuid as item")
    mined = rulesql.mine(source, min_count=1, **LONG)
    assert rulesql.rescore(mined, source, **LONG).fetchall() == mined.fetchall()


def test_a_source_without_any_item_of_the_rules_gets_a_warning():
    with pytest.warns(rulesql.DataWarning, match="no basket holds 2 items of the rules"):
        assert counts(("y", "z")) == [(3, 0, 0, 0)]


def test_empty_tables():
    usual = rulesql.rescore(("a", "b"), SMALL, **LONG)
    for rules in ([], usual.limit(0), pd.DataFrame({"antecedent": [], "consequent": []})):
        none = rulesql.rescore(rules, SMALL, alpha=0.05, **LONG)
        assert (none.columns, none.types, none.fetchall()) == (usual.columns, usual.types, [])
    assert counts([("a", "b"), (absent("a"), "b")], SMALL.slice(0, 0)) == [(0, 0, 0, 0)] * 2
    assert counts(("a", "b"), long_table(["ab"], day=[1]).slice(0, 0), by="day", **LONG) == []


@pytest.mark.parametrize("test", ["fisher", "ipee"])
@pytest.mark.parametrize("correction", ["holm", "bonferroni", "bh", "none"])
def test_alpha_corrects_for_the_rules_handed_in(correction, test):
    rng = random.Random(5)
    baskets = [
        {i for i in range(12) if rng.random() < (0.5 + (i - 3) / 30 if heads else 0.4)}
        for heads in [0, 1, 1] * 200
    ]
    source = long_table(baskets, half=[number % 2 for number in range(600)])
    rules = [(a, b) for a in range(13) for b in range(12) if a != b]
    every = records(rulesql.rescore(rules, source, by="half", **LONG))
    n, n_a, n_b, n_ab = (np.array([rule[name] for rule in every]) for name in COUNTS.split(", "))
    p_values = (
        stats.hypergeom.sf(n_ab - 1, n, n_a, n_b) if test == "fisher" else stats.binom.sf(n_ab - 1, n_a, 0.5)
    )
    standing = naive.significant(p_values, 0.2, correction)
    found = rulesql.rescore(rules, source, by="half", alpha=0.2, correction=correction, test=test, **LONG)
    assert 0 < len(standing) < len(every)
    assert records(found) == [every[row] for row in sorted(standing)]


def test_rules_are_selected_and_ranked_as_by_mine(con):
    options = LONG | {"where": "n_ab > 5", "order_by": "lift", "top": 4, "measures": ["phi"]}
    found = rulesql.rescore(rulesql.mine(SHOP, con=con, **LONG), SHOP, **options)
    assert found.fetchall() == rulesql.mine(SHOP, con=con, **options).fetchall()


@pytest.mark.parametrize(
    ("rules", "options", "message"),
    [
        (["a -> b"], {}, "a rule is a pair"),
        ([("a", "b"), ([], "b")], {}, "antecedent of rule 2 is empty"),
        ([("a", ["b", None])], {}, "consequent of rule 1 is empty or holds NULL"),
        (pa.table({"antecedent": [["a"], None], "consequent": ["b", "b"]}), {}, "rule 2 is empty"),
        ({"antecedent": [["a"], ["b"]], "consequent": [["c"], ["c"]]}, {}, "flat list"),
        (pd.DataFrame({"if": ["a"], "then": ["b"]}), {}, "antecedent and consequent"),
        ([("a", "b")], {"alpha": 5}, "between 0 and 1"),
        ([("a", "b"), ("b", "a")], {"max_rules": 1}, "max_rules=1"),
    ],
)
def test_mistakes_are_named(rules, options, message):
    with pytest.raises(rulesql.Error, match=message):
        rulesql.rescore(rules, SMALL, **LONG, **options)


def test_a_year_of_receipts(data, con):
    sales = con.read_parquet(str(data / "baskets" / "complete_journey.parquet"))
    mined = rulesql.mine(sales, min_count=8, min_confidence=0.1, measures=[], **LONG)
    assert rulesql.rescore(mined, sales, measures=[], **LONG).to_arrow_table() == mined.to_arrow_table()


@pytest.mark.parametrize(("basket", "item"), [(["7", "7.0", "8"], 7.0), ([2**53, 2**53 + 1, 8], 2.0**53)])
def test_two_items_of_the_source_are_never_counted_as_one(basket, item):
    source = pa.table({"items": [basket, basket, [], [], [], []]})
    with pytest.raises(rulesql.InputError, match=f"{basket[0]!r} and {basket[1]!r} are one item"):
        counts([(item, 8.0)], source, item="items")
