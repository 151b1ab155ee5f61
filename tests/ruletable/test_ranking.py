"""Rules whose scores have rounded to 0 or 1 still rank by their exact values."""

import pytest
from scipy import stats

import rulesql
from tests.operations.support import LONG, arrows, long_table

SATURATING = ["fisher_p", "ipee", "ip3e", "implication_intensity", "hyper_confidence", "chi_squared_p"]


def rule(antecedent, consequent, n_a, n_b, n_ab):
    counts = {"n": 100_000, "n_a": n_a, "n_b": n_b, "n_ab": n_ab}
    return {"antecedent": list(antecedent), "consequent": consequent, **counts}


@pytest.mark.parametrize("measure", SATURATING)
def test_more_evidence_wins_although_lift_is_lower(measure):
    rules = [rule("a", "x", 2000, 2000, 2000), rule("a", "y", 9000, 9001, 9000)]
    if measure == "chi_squared_p":
        rules[0]["n_b"] = 2100
    score = getattr(rulesql.measures, measure)
    assert score(rules[0]) == score(rules[1])
    assert arrows(rulesql.best_first(rules, measure)) == ["a>y", "a>x"]
    found = rulesql.recommend(rules, long_table(["a"]), order_by=measure, top=1, **LONG)
    assert found.select("item").fetchall() == [("y",)]


def test_a_longer_rule_with_more_evidence_is_not_pruned():
    rules = [rule("a", "z", 9000, 5000, 4000), rule("ab", "z", 4000, 5000, 4000)]
    assert rulesql.measures.fisher_p(rules[0]) == rulesql.measures.fisher_p(rules[1]) == 0
    assert arrows(rulesql.prune(rules, "fisher_p")) == ["a>z", "ab>z"]


def test_the_best_rules_of_mushroom_by_fishers_test(data):
    source = data / "baskets" / "mushroom.parquet"
    best = rulesql.mine(source, min_count=1, max_len=4, order_by="fisher_p", top=100, **LONG)
    n, n_a, n_b, n_ab = best.select("n, n_a, n_b, n_ab").fetchall()[0]
    assert stats.hypergeom.logsf(n_ab - 1, n, n_a, n_b) == pytest.approx(-4200, abs=50)
