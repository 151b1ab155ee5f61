"""Our measures against the numbers of arules and mlxtend, under the names that docs/switching.md gives."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rulesql
from rulesql import measures
from rulesql.measures import COUNTS, REGISTRY
from rulesql.operations.to_mlxtend import MLXTEND_NAMES, to_mlxtend
from tests.measures import exact

PAGE = (Path(__file__).parents[2] / "docs" / "switching.md").read_text(encoding="utf-8")
ROWS = [
    [re.findall(r"`([^`]+)`", cell) for cell in line.split("|")[1:4]]
    for line in PAGE.partition("## Measures")[2].partition("\n#")[0].splitlines()
    if line.startswith("| `")
]
FROM_ARULES = {theirs: ours for (ours,), names, _ in ROWS for theirs in names}
FROM_MLXTEND = {theirs: ours for (ours,), _, names in ROWS for theirs in names}


@pytest.fixture(scope="module")
def arules(data):
    return pd.read_csv(data / "reference" / "arules_measures.csv").rename(
        columns={"chiSquared_pvalue": "chiSquared, significance = TRUE"}
    )


def test_the_page_names_every_measure_of_arules(arules):
    assert set(arules.columns) - set(COUNTS) <= set(FROM_ARULES)


def test_the_page_agrees_with_the_export():
    assert FROM_MLXTEND == MLXTEND_NAMES
    assert set(FROM_ARULES.values()) <= set(REGISTRY)


@pytest.mark.parametrize("theirs", sorted(set(FROM_ARULES) - {"collectiveStrength", "stdLift"}))
def test_a_measure_equals_that_of_arules(arules, theirs):
    ours = getattr(measures, FROM_ARULES[theirs])(arules)
    known = arules[theirs].notna()
    assert known.mean() > 0.8
    np.testing.assert_allclose(ours[known], arules[theirs][known], rtol=1e-9, atol=1e-11)
    assert ours.notna().all()


def test_collective_strength_is_1_under_independence():
    assert measures.collective_strength(100, 20, 50, 10) == 1


def test_hyper_lift_divides_by_the_quantile_of_scipy():
    n, n_a, n_b, n_ab = np.transpose([t for t in exact.hard_tables(300, seed=0, digits=4) if t[3]])
    with np.errstate(divide="ignore"):
        expected = n_ab / stats.hypergeom.ppf(0.99 - 1e-13, n, n_a, n_b)
    np.testing.assert_allclose(measures.hyper_lift(n, n_a, n_b, n_ab), expected)


def test_hyper_lift_counts_a_tail_of_exactly_one_percent_as_within_the_level():
    assert measures.hyper_lift(100, 1, 1, 1) == np.inf
    assert measures.hyper_lift(99, 1, 1, 1) == 1


def test_no_two_measures_are_one_formula():
    tables = exact.hard_tables(20, seed=0, digits=3)
    scores = {tuple(f"{exact.value(name, table):.9g}" for table in tables) for name in REGISTRY}
    assert len(scores) == len(REGISTRY)


def test_the_export_equals_the_frame_of_mlxtend():
    patterns = pytest.importorskip("mlxtend.frequent_patterns")
    rng = np.random.default_rng(0)
    baskets = pd.DataFrame(rng.random((200, 6)) < np.linspace(0.2, 0.7, 6), columns=list("abcdef"))
    baskets["b"] |= baskets["a"]
    itemsets = patterns.fpgrowth(baskets, min_support=0.05, use_colnames=True, max_len=4)
    theirs = patterns.association_rules(itemsets, len(baskets), min_threshold=0)
    con = rulesql.connect()
    ours = to_mlxtend(rulesql.mine(baskets, columns="*", min_count=10, max_len=4, max_consequent=3, con=con))

    def in_order(frame):
        sides = ["antecedents", "consequents"]
        return frame.sort_values(sides, key=lambda side: side.map(sorted).map(str), ignore_index=True)

    assert len(theirs) > 100
    pd.testing.assert_frame_equal(in_order(ours), in_order(theirs), rtol=1e-9, atol=1e-12)


def test_the_export_keeps_order_segments_and_negations():
    rules = rulesql.connect().sql("""
        select
            region, [{item: 'a', present: false}] as antecedent, [{item: 'b', present: true}] as consequent,
            n, 4 as n_a, 5 as n_b, 2 as n_ab
        from (values ('west', 10), (null, 20), ('west', 11)) as t(region, n)
    """)
    frame = to_mlxtend(rules)
    assert frame["antecedents"][0] == {("a", False)}
    assert frame["support"].tolist() == [2 / 10, 2 / 20, 2 / 11]
    assert frame["representativity"].isna().tolist() == [True, False, True]
    assert frame.columns[-1] == "region"
    assert list(to_mlxtend(rules.limit(0)).columns) == list(frame.columns)
