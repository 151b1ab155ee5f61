"""What is planted is found, and what is not there is not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.findings.tills import tills

SHOP = {"basket": "order_id", "item": "product"}
SHOP_FILE = Path(__file__).parents[2] / "examples" / "shop.csv"


def sets_of(rows):
    return {frozenset(row["antecedent"] + row["consequent"]) for row in rows}


def as_lines(holds):
    baskets, items = np.nonzero(holds)
    return pd.DataFrame({"basket": baskets, "item": items})


def background(rng, n=6000, n_items=30, rate=0.1):
    return rng.random((n, n_items)) < rate


def test_the_shop_gives_its_seven_planted_sets(rows_of):
    planted = "gin,tonic burgers,burger_buns pasta,tomato_sauce pasta,basil,parmesan flour,sugar,eggs"
    planted += " croissant,jam charcoal,sausages"
    rows = rows_of(SHOP_FILE, **SHOP)
    assert len(rows) == 7
    assert sets_of(rows) == {frozenset(each.replace("_", " ").split(",")) for each in planted.split()}


@pytest.mark.parametrize("seed", range(3))
def test_tills_with_unequal_baskets_and_habits_give_what_was_planted(rows_of, seed):
    lines, planted = tills(seed)
    assert sets_of(rows_of(lines, customer="customer")) == planted
    assert sets_of(rows_of(lines)) - planted  # the habits


@pytest.mark.parametrize("direction", ["together", "apart"])
def test_shuffled_lines_give_nothing(rows_of, direction):
    lines, _ = tills(0)
    lines["item"] = np.random.default_rng(0).permutation(lines["item"])
    assert rows_of(lines, direction=direction) == []


def test_big_baskets_are_no_finding_unless_size_is_ignored(rows_of):
    rng = np.random.default_rng(0)
    lines = as_lines(background(rng, rate=0.1 * rng.lognormal(0, 0.8, (6000, 1))))
    assert rows_of(lines) == []
    assert rows_of(lines, adjust=None)


def test_a_pattern_of_the_store_goes_when_the_store_is_held_fixed(rows_of):
    rng = np.random.default_rng(0)
    holds, store = background(rng), rng.integers(4, size=6000)
    holds[:, :2] = rng.random((6000, 2)) < np.where(store == 0, 0.5, 0.01)[:, np.newaxis]
    lines = as_lines(holds).assign(store=lambda table: store[table["basket"]])
    assert sets_of(rows_of(lines)) == {frozenset([0, 1])}
    assert rows_of(lines, adjust="store") == rows_of(lines, adjust=["size", "store"]) == []


def test_one_regular_does_not_drown_what_many_customers_agree_on(rows_of):
    rng = np.random.default_rng(0)
    holds, customer = background(rng, rate=0.05), np.arange(6000)
    holds[:, 1] |= holds[:, 0] & (rng.random(6000) < 0.5)
    customer[:500], holds[:500, :2] = 0, True
    [row] = rows_of(as_lines(holds).assign(who=lambda table: customer[table["basket"]]), customer="who")
    assert row["n_customers"] == row["n_ab"] - 499


def test_a_family_of_variants_is_one_finding_that_names_the_rest(rows_of):
    rng = np.random.default_rng(0)
    holds = background(rng, rate=np.where(np.arange(30) < 6, 0.005, 0.1))
    holds[:, :6] |= (rng.random((6000, 1)) < 0.05) & (rng.random((6000, 6)) < 0.75)
    [row] = rows_of(as_lines(holds))
    assert sorted(row["antecedent"] + row["consequent"] + row["family"]) == list(range(6))


@pytest.mark.parametrize("links", [[(0, 1), (0, 2)], [(0, 1), (1, 2)], [(0, 2), (1, 2)]])
def test_rules_that_share_an_item_are_both_found_without_their_shadow(rows_of, links):
    rng = np.random.default_rng(0)
    holds = background(rng, rate=0.06)
    for one, other in links:
        holds[:, other] |= holds[:, one] & (rng.random(6000) < 0.8)
    assert sets_of(rows_of(as_lines(holds))) == set(map(frozenset, links))


def test_a_longer_rule_that_adds_much_is_listed_beside_the_shorter(rows_of):
    rng = np.random.default_rng(0)
    holds = background(rng, n=20_000)
    holds[:, 2] |= holds[:, 0] & (rng.random(20_000) < np.where(holds[:, 1], 0.95, 0.4))
    assert sets_of(rows_of(as_lines(holds))) == {frozenset([0, 2]), frozenset([0, 1, 2])}


def test_substitutes_are_found_and_a_lack_of_room_is_none(rows_of):
    rng = np.random.default_rng(0)
    holds = background(rng, n=60_000)
    holds[:, 1] &= ~holds[:, 0]
    holds[:, [3, 5]] = holds[:, [2, 4]] | (rng.random((60_000, 2)) < 0.01)
    [row] = rows_of(as_lines(holds), direction="apart")
    assert (sets_of([row]), row["n_ab"], row["excess"]) == ({frozenset([0, 1])}, 0, -row["expected"])


def test_baskets_that_all_have_one_size_still_give_findings(rows_of):
    answers = np.random.default_rng(0).integers(3, size=(2000, 6))
    answers[answers[:, 0] == 0, 1] = 0
    lines = pd.DataFrame({"basket": np.arange(2000).repeat(6), "item": (answers + 3 * np.arange(6)).ravel()})
    assert sets_of(rows_of(lines)[:1]) == {frozenset([0, 3])}


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (8000, 3)), columns=["age", "spend", "noise"])
    return table.assign(
        plan=rng.choice(list("abc"), 8000), autopay=rng.random(8000) < 0.5, luck=rng.random(8000)
    )


def churn_findings(rows_of, people, is_at_risk, **options):
    table = people.drop(columns="luck").assign(churn=people["luck"] < np.where(is_at_risk, 0.9, 0.1))
    return rows_of(table, **{"columns": "*", "target": "churn"} | options)


def bounds(label):
    return [float(number) for number in label.partition("=[")[2][:-1].split(",")]


def test_a_cut_is_found_far_out_in_a_tail(rows_of, people):
    [row] = churn_findings(rows_of, people, people["spend"] >= 71.3)
    assert row["consequent"] == ["churn"]
    assert bounds(*row["antecedent"]) == pytest.approx([71.3, np.inf], abs=0.1)


def test_two_cuts_of_a_column_are_one_item(rows_of, people):
    [row] = churn_findings(rows_of, people, people["age"].between(41, 44))
    assert bounds(*row["antecedent"]) == pytest.approx([41, 44], abs=0.1)


def test_the_absence_of_a_flag_can_explain_a_target(rows_of, people):
    [row] = churn_findings(rows_of, people, ~people["autopay"] & (people["plan"] == "b"))
    assert row["antecedent"] == ["autopay=0", "plan=b"]


def test_noise_does_not_explain_a_target(rows_of, people):
    assert churn_findings(rows_of, people, False, max_len=4) == []


def test_constraints_and_columns_go_by_a_numeric_columns_name(rows_of, people):
    is_at_risk = people["spend"] >= 60
    assert churn_findings(rows_of, people, is_at_risk, exclude="spend") == []
    assert churn_findings(rows_of, people, is_at_risk, columns=["age", "plan"]) == []
    assert len(churn_findings(rows_of, people, is_at_risk, antecedent_in="spend")) == 1


def test_a_numeric_target_has_its_values_or_its_ranges_as_consequents(rows_of, people):
    table = people[["age", "plan"]]
    grades = rows_of(table.assign(y=np.where(people["plan"] == "a", 7, 3)), columns="*", target="y")
    assert (grades[0]["antecedent"], grades[0]["consequent"]) == (["plan=a"], ["y=7"])
    ranges = rows_of(table.assign(y=people["age"] * 2), columns="*", target="y", bins=2)
    assert ranges[0]["confidence"] > 0.99
    assert ranges[0]["consequent"][0].startswith("y=[")


def test_adult_has_capital_gain_among_its_first_five(rows_of, data):
    rows = rows_of(data / "uci" / "adult.csv", columns="*", target="class", top=5)
    assert (["capital-gain=[7000, inf]"], 2055, 2027) in [
        (r["antecedent"], r["n_a"], r["n_ab"]) for r in rows
    ]


def test_a_short_list_is_the_head_of_a_long_one(rows_of, data):
    path = data / "baskets" / "mushroom.parquet"
    assert rows_of(path, top=20) == rows_of(path, top=100)[:20]
