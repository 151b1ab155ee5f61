"""The best rules with no floor, and the default floor under constraints."""

import logging
import random

import numpy as np
import pandas as pd
import pytest

import rulesql
from rulesql.measures import REGISTRY
from rulesql.mining.floors import BOUNDED_MEASURES
from rulesql.ruletable.ranking import merits
from tests.mining import naive
from tests.mining.naive import counts_of, long_table, random_baskets, spelled


@pytest.mark.parametrize("name", BOUNDED_MEASURES)
@pytest.mark.parametrize("n", [7, 40])
def test_no_rule_beats_the_bound_of_its_examples(name, n):
    n_a, n_b, n_ab = np.indices((n + 1,) * 3).reshape(3, -1).astype(float)
    possible = (n_ab >= 1) & (n_ab <= np.minimum(n_a, n_b)) & (n_a + n_b - n_ab <= n)
    n_a, n_b, n_ab = n_a[possible], n_b[possible], n_ab[possible]
    examples = np.arange(1.0, n + 1)
    bounds = np.fmax.accumulate(merits(REGISTRY[name], [np.full(n, float(n)), examples, examples, examples]))
    found = merits(REGISTRY[name], [np.full(len(n_a), float(n)), n_a, n_b, n_ab])
    assert not (found > bounds[n_ab.astype(int) - 1] + 1e-9).any()


@pytest.mark.parametrize("seed", range(3 * len(BOUNDED_MEASURES)))
def test_the_best_rules_are_the_head_of_all_rules(mine, seed):
    rng = random.Random(seed)
    baskets = random_baskets(seed)
    frame = long_table(baskets).to_pandas().eval("part = basket % 2")
    options = naive.random_options(seed, set().union(*baskets))
    del options["min_count"], options["min_support"]
    options |= {"order_by": BOUNDED_MEASURES[seed // 3], "by": rng.choice([None, "part"])}
    top = rng.choice([1, 5, 50])
    everything = mine(frame, min_count=1, **options).df()
    segments = everything["part"] if options["by"] else np.zeros(len(everything))
    expected = everything.groupby(segments).head(top)
    found = mine(frame, top=top, **options).df()
    if options["by"]:
        expected = expected.sort_values("part", kind="stable")
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))


@pytest.mark.parametrize("name", ["leverage", "support", "fisher_p", "implication_index"])
@pytest.mark.parametrize("seed", range(3))
def test_the_best_rules_over_unknown_cells(con, name, seed):
    rng = random.Random(seed)
    answers = pd.DataFrame(
        {column: rng.choices(["x", "y", None], [2, 1, rng.choice([0, 1, 20])], k=150) for column in "abcde"}
    )
    options = {"con": con, "columns": "*", "order_by": name}
    everything = rulesql.mine(answers, min_count=1, **options).fetchall()
    assert rulesql.mine(answers, top=4, **options).fetchall() == everything[:4]


def test_a_rare_rule_is_found_by_a_bounded_measure_and_the_search_says_so(mine, caplog):
    baskets = spelled(("ab", 9), ("c", 10_000), ("d", 10_000), ("cd", 100))
    with caplog.at_level(logging.INFO, "rulesql"):
        assert list(counts_of(mine(baskets, order_by="ip3e", top=1))) == [(("a",), ("b",))]
        assert "up to 3 items, however few baskets hold them" in caplog.text
        assert list(counts_of(mine(baskets, order_by="lift", top=1))) == [(("c",), ("d",))]
        assert "up to 3 items that at least 21 baskets hold (the default" in caplog.text


@pytest.mark.parametrize("option", ["antecedent_has", "antecedent_in", "consequent_in"])
def test_the_default_floor_follows_the_baskets_that_a_constraint_leaves(mine, option):
    baskets = spelled(("ab", 3), "ac", ("cd", 10_000))
    expected = naive.mine(baskets, min_count=2, **{option: ["a"]})
    assert counts_of(mine(baskets, **{option: "a"})) == expected != {}


def test_an_empty_result_says_why(mine):
    with pytest.warns(rulesql.DataWarning, match=r"lower min_count or min_support \(a rule now needs 5"):
        assert len(mine(spelled(("ab", 2)), min_count=5)) == 0
