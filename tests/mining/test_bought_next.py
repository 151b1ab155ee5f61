"""What is bought next, against a reference that looks at every pair of trips."""

import random
from collections import Counter
from datetime import date, datetime, timedelta
from itertools import combinations

import pandas as pd
import pytest

import rulesql
from tests.mining.naive import counts_of

NEXT = {"item": "item", "customer": "customer", "time": "day"}
START = date(2024, 1, 20)


def random_trips(seed):
    """Tuples of a customer, a day, a shop and items. A customer may come twice in a day."""
    rng = random.Random(seed)
    return [
        (rng.randrange(5), rng.randrange(40), rng.choice("xy"), set(rng.sample("abcdef", rng.randint(1, 3))))
        for _ in range(rng.choice([15, 80]))
    ]


def lines(trips, written=lambda day: START + timedelta(days=day)):
    rows = [
        (number, customer, written(day), shop, item)
        for number, (customer, day, shop, items) in enumerate(trips)
        for item in items
    ]
    frame = pd.DataFrame(rows, columns=["trip", "customer", "day", "shop", "item"])
    return frame.sample(frac=1, random_state=0)


def naive(trips, days, max_len=3, max_consequent=1, repeats=False):
    last = max(day for _, day, _, _ in trips)
    rows = []
    for customer, day, _, items in trips:
        later = [other for who, when, _, other in trips if who == customer and day < when <= day + days]
        if day + days <= last:
            rows.append((items, set().union(*later)))

    def subsets(items, most):
        return [each for size in range(1, most + 1) for each in combinations(sorted(items), size)]

    n_a = Counter(a for now, _ in rows for a in subsets(now, max_len))
    n_b = Counter(b for _, later in rows for b in subsets(later, max_consequent))
    n_ab = Counter(
        (a, b) for now, later in rows for a in subsets(now, max_len) for b in subsets(later, max_consequent)
    )
    return {
        (a, b): (len(rows), n_a[a], n_b[b], count)
        for (a, b), count in n_ab.items()
        if len(a + b) <= max_len and (repeats or not set(a) & set(b))
    }


@pytest.mark.parametrize("seed", range(12))
def test_mine_and_rescore_equal_the_reference(con, seed):
    rng, trips = random.Random(seed), random_trips(seed)
    days, repeats = rng.choice([1, 7, 20]), seed % 2 == 0
    sizes = {"max_len": rng.choice([2, 3, 4]), "max_consequent": rng.choice([1, 2])}
    shape = {"con": con, "basket": "trip", "repeats": repeats, **NEXT}
    rules = rulesql.mine(lines(trips), within=f"{days} days", min_count=1, **sizes, **shape)
    assert counts_of(rules) == naive(trips, days, repeats=repeats, **sizes)
    if len(rules):
        assert rules.select("within").distinct().fetchall() == [(f"{days} days",)]
        assert rulesql.rescore(rules, lines(trips), **shape).fetchall() == rules.fetchall()


def test_each_segment_is_followed_as_if_it_stood_alone(con):
    trips = random_trips(5) + random_trips(7)
    rules = rulesql.mine(
        lines(trips), con=con, basket="trip", by="shop", within="9 days", min_count=1, **NEXT
    )
    assert counts_of(rules) == {
        (shop, *rule): counts
        for shop in "xy"
        for rule, counts in naive([trip for trip in trips if trip[2] == shop], 9).items()
    }


def test_constraints_keep_to_their_sides(con):
    trips = random_trips(5)
    options = {"antecedent_has": "a", "consequent_in": ["a", "b"], "exclude": "c", "repeats": True}
    rules = rulesql.mine(
        lines(trips), con=con, basket="trip", within="9 days", min_count=1, **options, **NEXT
    )
    assert counts_of(rules) == {
        (a, b): counts
        for (a, b), counts in naive(trips, 9, repeats=True).items()
        if "a" in a and "c" not in a and b[0] in "ab"
    }


def test_without_basket_a_customers_day_is_a_trip(con):
    frame, options = lines(random_trips(5)), {"con": con, "within": timedelta(days=7), **NEXT}
    keyed = rulesql.mine(frame, basket=["customer", "day"], **options)
    assert counts_of(rulesql.mine(frame, **options)) == counts_of(keyed) != {}


@pytest.mark.parametrize(
    "form",
    [
        *(
            "%Y-%m-%d",
            "%Y-%m-%dT10:30:00+02:00",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d/%m/%Y",
            "%m/%d/%Y 8:26",
            "%d.%m.%Y",
        ),
        *("%d-%b-%y", "%B %d, %Y", "%m/%d/%Y 01:15:00 PM", "%d %b %Y"),
    ],
)
def test_dates_as_people_save_them(con, form):
    trips = random_trips(5)
    frame = lines(trips, lambda day: (START + timedelta(days=day)).strftime(form))
    rules = rulesql.mine(frame, con=con, basket="trip", within="1 week", min_count=1, **NEXT)
    assert counts_of(rules) == naive(trips, 7)


@pytest.mark.parametrize(
    ("written", "within"),
    [
        (int, 7),
        (lambda day: day / 10, 0.7),
        (lambda day: datetime(2024, 1, 1, tzinfo=None) + timedelta(hours=day), "7 hours"),
    ],
)
def test_numbers_and_clock_times(con, written, within):
    trips = random_trips(5)
    rules = rulesql.mine(lines(trips, written), con=con, basket="trip", within=within, min_count=1, **NEXT)
    assert counts_of(rules) == naive(trips, 7)


@pytest.mark.parametrize(("time_format", "per_day"), [("unix", 86_400), ("unix_ms", 86_400_000.0)])
def test_unix_time_is_asked_for_and_then_read(con, time_format, per_day):
    trips = random_trips(5)
    frame = lines(trips, lambda day: (19_000 + day) * per_day)
    options = {"con": con, "basket": "trip", "within": "7 days", "min_count": 1, **NEXT}
    with pytest.raises(rulesql.InputError, match="time_format as unix"):
        rulesql.mine(frame, **options)
    assert counts_of(rulesql.mine(frame, time_format=time_format, **options)) == naive(trips, 7)


def test_an_ambiguous_day_and_month_is_an_error_that_names_the_option(con):
    trips = [(customer, day % 12, shop, items) for customer, day, shop, items in random_trips(5)]
    frame = lines(trips, lambda day: f"{day + 1:02}/03/2024")
    options = {"con": con, "basket": "trip", "within": "2 days", "min_count": 1, **NEXT}
    with pytest.raises(rulesql.InputError, match=r"%d/%m/%Y or as %m/%d/%Y.*time_format"):
        rulesql.mine(frame, **options)
    assert counts_of(rulesql.mine(frame, time_format="%d/%m/%Y", **options)) == naive(trips, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": None}, "give within"),
        ({"customer": None}, "give customer"),
        ({"within": 30}, "needs a unit"),
        ({"within": "soon"}, "a span such as"),
        ({"within": "0 days"}, "above zero"),
        ({"time": "shop"}, "cannot be read as a date"),
        ({"alpha": 0.05}, "discover tests"),
        ({"negate": True}, "negate cannot"),
    ],
)
def test_a_mistake_names_its_cause(con, options, message):
    with pytest.raises(rulesql.InputError, match=message):
        rulesql.mine(lines(random_trips(5)), con=con, basket="trip", **NEXT | {"within": "7 days"} | options)


def test_ordered_rules_are_never_counted_as_unordered(con, tmp_path):
    frame, shape = lines(random_trips(5)), {"con": con, "basket": "trip", "item": "item"}
    rules = rulesql.mine(frame, con=con, basket="trip", within="7 days", **NEXT)
    rulesql.save(rulesql.prune(rules), tmp_path / "next.csv")
    with pytest.raises(rulesql.InputError, match="give customer and time"):
        rulesql.rescore(tmp_path / "next.csv", frame, **shape)
    for operation in (rulesql.counter_examples, rulesql.hit_rate):
        with pytest.raises(rulesql.InputError, match="bought within 7 days"):
            operation(rules.limit(1), frame, **shape)
    with pytest.raises(rulesql.InputError, match="rescore them with this within"):
        rulesql.recommend(rules, frame, con=con, basket="trip", within="30 days", **NEXT)


def test_with_repeats_an_item_of_the_basket_may_be_suggested(con):
    rules = [{"antecedent": "a", "consequent": item, "confidence": 0.5, "within": "7 days"} for item in "ab"]
    cart = lines([(1, 0, "x", {"a"})])
    options = {"con": con, "basket": "trip", **NEXT}
    assert rulesql.recommend(rules, cart, **options).select("item").fetchall() == [("b",)]
    assert rulesql.recommend(rules, cart, repeats=True, **options).select("item").fetchall() == [
        ("a",),
        ("b",),
    ]
