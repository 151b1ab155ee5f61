import random
from collections import defaultdict
from itertools import combinations, product

import pandas as pd
import pytest

import rulesql
from tests.operations import naive
from tests.operations.support import LONG, absent, arrows, long_table, random_baskets, records


def rule(antecedent, *counts, **more):
    sides = {"antecedent": list(antecedent), "consequent": "z"}
    return sides | dict(zip(("n", "n_a", "n_b", "n_ab"), counts, strict=False)) | more


def test_a_rule_that_only_ties_a_more_general_one_goes():
    rules = rulesql.mine(long_table(["abc", "abc", "ac", "ac", "b"]), **LONG)
    kept = arrows(rulesql.prune(rules))
    assert "ab>c" in arrows(rules)
    assert "ab>c" not in kept
    assert "a>c" in kept


@pytest.mark.parametrize("measure", naive.MERITS)
@pytest.mark.parametrize("seed", range(3))
def test_equals_the_naive_pruning_of_a_table_with_gaps(seed, measure, con):
    rng, baskets = random.Random(seed), random_baskets(seed, 50, 6)
    source = long_table(baskets, shop=[rng.choice(["x", None]) for _ in baskets])
    mined = records(
        rulesql.mine(source, con=con, by="shop", min_count=1, max_len=5, max_consequent=2, **LONG)
    )
    rules = rng.sample(mined, min(400, len(mined) * 2 // 3))
    expected = naive.prune(rules, measure, by=["shop"])
    assert 0 < len(expected) < len(rules)
    assert records(rulesql.prune(rules, measure, con=con)) == expected


def test_the_more_general_rule_may_be_much_shorter():
    many = [f"{number:02}" for number in range(60)]
    rules = [rule(many, 100, 5, 50, 4), rule(many[30:31], 100, 10, 50, 8), rule(many[:59], 100, 9, 50, 9)]
    assert [len(each["antecedent"]) for each in records(rulesql.prune(rules))] == [1, 59]


@pytest.mark.parametrize("measure", ["kulczynski", "confidence_difference", "cosine"])
def test_a_tie_that_rounding_breaks_is_still_a_tie(measure):
    score, ties = getattr(rulesql.measures, measure), defaultdict(list)
    for n_a, n_b, n_ab in product(range(1, 30), repeat=3):
        if n_ab <= min(n_a, n_b):
            ties[n_b, naive.MERITS[measure](99, n_a, n_b, n_ab)].append((99, n_a, n_b, n_ab))
    pairs = [
        pair for tie in ties.values() for pair in combinations(tie, 2) if score(*pair[0]) > score(*pair[1])
    ]
    rules = [
        {"case": case} | each
        for case, (special, general) in enumerate(pairs)
        for each in (rule("a", *general), rule("ab", *special))
    ]
    assert set(arrows(rulesql.prune(rules, measure))) == {"a>z"}


def test_a_gain_too_small_for_a_double_is_still_a_gain():
    big = 10**9
    rules = [
        rule("a", 4 * big, 2 * big - 1, 3 * big, 2 * big - 3),
        rule("ab", 4 * big, big, 3 * big, big - 1),
    ]
    assert rules[0]["n_ab"] / rules[0]["n_a"] == rules[1]["n_ab"] / rules[1]["n_a"]
    assert arrows(rulesql.prune(rules)) == ["a>z", "ab>z"]


def test_a_rule_without_a_score_stays_and_removes_none():
    rules = [rule("a", confidence=None), rule("ab", confidence=0.1), rule("abc", confidence=None)]
    assert len(rulesql.prune(rules)) == 3


def test_a_column_may_stand_for_the_counts_or_be_the_measure():
    rules = [rule("a", fisher_p=0.01, Margin=1), rule("ba", fisher_p=0.02, Margin=2)]
    assert arrows(rulesql.prune(rules, "fisher_p")) == ["a>z"]
    assert arrows(rulesql.prune(rules, "margin")) == ["a>z", "ba>z"]
    with pytest.raises(rulesql.InputError, match="rescore them"):
        rulesql.prune(rules)
    with pytest.raises(rulesql.InputError, match="did you mean lift"):
        rulesql.prune(rules, "lyft")
    with pytest.raises(rulesql.InputError, match="not numbers"):
        rulesql.prune(rules, "consequent")


def test_an_absence_is_not_the_item():
    rules = [
        rule(["a"], confidence=1),
        rule([absent("a"), "b"], confidence=1),
        rule(["a", absent("b")], confidence=1),
    ]
    assert [each["antecedent"][0]["present"] for each in records(rulesql.prune(rules))] == [True, False]


def test_columns_types_and_order_are_kept(con):
    mined = rulesql.mine(long_table(random_baskets(0, 60)), con=con, order_by="lift", **LONG)
    rules = mined.select("*, uuid() as \"an \"\"id\"\"\", 'x'::enum('x', 'y') as kind, n::hugeint as big")
    pruned = rulesql.prune(rules)
    assert (pruned.columns, pruned.types) == (rules.columns, rules.types)
    assert records(pruned.select(", ".join(mined.columns))) == naive.prune(records(mined))
    none = rulesql.prune(rules.limit(0))
    assert (none.types, none.fetchall()) == (rules.types, [])


def test_a_saved_index_is_no_segment():
    rules = pd.DataFrame([rule("a", 9, 4, 4, 4), rule("ab", 9, 2, 4, 2)]).reset_index(names="Unnamed: 0")
    assert arrows(rulesql.prune(rules)) == ["a>z"]
