"""`discover` over the trips that follow a trip."""

import numpy as np
import pandas as pd
import pytest

import rulesql
from rulesql.findings.wording import describe

NEXT = {"item": "item", "customer": "customer", "time": "day", "within": 14}


def trips(seed, follow_up=0.0):
    """Customers differ in pace, basket size and habits. Only `ink` may depend on an earlier trip."""
    rng = np.random.default_rng(seed)
    items = np.array(["printer", "ink", *(f"item{number}" for number in range(28))])
    rows = []
    for customer in range(300):
        size = rng.integers(1, 7)
        days = np.sort(rng.choice(200, rng.integers(3, 40), replace=False))
        for day in days.tolist():
            basket = rng.choice(items, size, replace=False).tolist()
            rows += [(customer, day, item) for item in [*basket, f"habit{customer}", f"pet{customer}"]]
            soon = days[(days > day) & (days <= day + 14)]
            if "printer" in basket and len(soon) and rng.random() < follow_up:
                rows.append((customer, int(soon[0]), "ink"))
    return pd.DataFrame(rows, columns=["customer", "day", "item"])


def test_a_planted_follow_up_is_the_one_finding_and_has_the_counts_of_mine():
    sales = trips(0, follow_up=0.6)
    findings = rulesql.discover(sales, **NEXT)
    columns = 'antecedent, consequent, n, n_a, n_b, n_ab, "within"'
    mined = rulesql.mine(sales, max_len=2, antecedent_in="printer", consequent_in="ink", **NEXT)
    assert findings.select(columns).fetchall() == mined.select(columns).fetchall()
    assert "trips with printer are followed by ink within 14" in describe(findings.to_dicts())[0]


def test_sql_finds_the_same():
    con = rulesql.connect()
    con.register("sales", trips(0, follow_up=0.6))
    call = "discover_rules(sales, item := item, customer := 'customer', time := 'day', within := 14)"
    assert con.sql(f"from {call}").fetchall() == rulesql.discover("sales", con=con, **NEXT).fetchall()


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
def test_trips_of_random_contents_give_nothing():
    assert sum(len(rulesql.discover(trips(seed), **NEXT)) > 0 for seed in range(10)) <= 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"customer": None}, "give customer"), ({"value": "day"}, "cannot be combined with target or value")],
)
def test_options_that_do_not_fit_a_window_are_refused(options, cause):
    with pytest.raises(rulesql.InputError, match=cause):
        rulesql.discover(trips(0), **NEXT | options)
