"""The keys that rank rules after their measures have rounded to 0 or 1."""

from itertools import pairwise
from math import comb

import mpmath as mp
import numpy as np
import pytest

from rulesql.measures import REGISTRY, kernels, tails
from rulesql.measures.calls import functions_in
from rulesql.measures.plain import trusted_sql
from tests.measures import exact

KEYED = [name for name, measure in REGISTRY.items() if measure.rank_key is not measure]


def merits(name, tables, omega=2.0):
    """The keys, turned so that higher is better. They are left uncompiled, which is quicker for so few."""
    key = REGISTRY[name].rank_key
    scores = np.empty(len(tables))
    with np.errstate(all="ignore"):
        kernels.plain_loop(key)(*np.array(tables, float).T, np.array([omega]), scores)
    return scores if key.higher_is_better else -scores


def binomial_sides(rule):
    return exact.binomial_below(rule.n_a, rule.n_ab), exact.binomial_below(rule.n_a, rule.c + 1)


def inclusion_sides(rule):
    with mp.workdps(400):
        return rule.inclusion(), 1 - rule.inclusion()


def intensity_sides(rule):
    return exact.poisson_tails(rule.c + 1, mp.mpf(rule.expected_against))[::-1]


def product_sides(one, other):
    return one[0] * other[0], one[1] + one[0] * other[1]


def ip3e_sides(rule):
    value, rest = inclusion_sides(rule)
    return product_sides(binomial_sides(rule), ((1 + value) / 2, rest / 2))


def implifiance_sides(rule):
    tempering = mp.root(rule.confidence() * exact.divide(rule.d, rule.m), 4)
    return product_sides(intensity_sides(rule), (tempering, 1 - tempering))


def fisher_sides(rule):
    fewer = exact.hypergeometric_from(rule.n, rule.n_a, rule.m, rule.c + 1) if rule.c < rule.m else 0
    return fewer, rule.fisher_p()


# For each key of log-odds: p and 1 - p, both with all their digits.
SIDES = {
    "ipee": binomial_sides,
    "inclusion": inclusion_sides,
    "ip3e": ip3e_sides,
    "fisher_p": fisher_sides,
    "implication_intensity": intensity_sides,
    "entropic_intensity": lambda rule: product_sides(intensity_sides(rule), inclusion_sides(rule)),
    "implifiance": implifiance_sides,
    "likelihood_of_link": lambda rule: exact.poisson_tails(rule.n_ab, mp.mpf(rule.expected)),
}


def exact_log_odds(name, counts, omega=2):
    p, rest = SIDES[name](exact.Rule(*counts, omega))
    return float(mp.log(p) - mp.log(rest))


@pytest.mark.parametrize("name", KEYED)
def test_a_key_has_the_order_and_the_nulls_of_its_measure(name):
    tables = exact.small_tables(7)
    sign = 1 if REGISTRY[name].higher_is_better else -1
    values = np.array([sign * exact.value(name, counts) for counts in tables])
    keys = merits(name, tables)
    assert (np.isnan(keys) == np.isnan(values)).all()
    known = ~np.isnan(values)
    for (value, key), (next_value, next_key) in pairwise(
        sorted(zip(values[known], keys[known], strict=True))
    ):
        if next_value == pytest.approx(value, rel=1e-13):
            assert next_key == pytest.approx(key, rel=1e-11, abs=1e-13)
        else:
            assert next_key > key


@pytest.mark.parametrize("name", SIDES)
def test_log_odds_are_exact_far_into_both_tails(name):
    tables = exact.hard_tables(50, seed=len(name), digits=7 if name == "fisher_p" else 12)
    tables = [counts for counts in tables if not np.isnan(exact.value(name, counts))]
    tables += [(10**6, 10**5, 10**5, n_ab) for n_ab in (1, 4000, 9000, 13_000, 30_000, 99_999, 10**5)]
    expected = [exact_log_odds(name, counts) for counts in tables]
    assert merits(name, tables) == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_the_key_of_inclusion_takes_any_omega():
    tables = [(10**9, 10**8, 10**8, 10**8 - against) for against in (1, 1000, 10**6, 4 * 10**7)]
    for omega in (1, 7.5, 40):
        expected = [exact_log_odds("inclusion", counts, omega) for counts in tables]
        assert merits("inclusion", tables, omega) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("name", KEYED)
def test_a_key_tells_apart_the_best_rules_of_large_data(name):
    size = 10**11
    keys = merits(name, [(4 * size, size, size, size - against) for against in (3, 2, 1)])
    assert (np.diff(keys) > 0).all()


def test_ip3e_orders_rules_at_one_at_zero_and_without_inclusion():
    hopeless = [(10**6, 10**5, 10**5, n_ab) for n_ab in (1, 2, 10**4)]
    without_inclusion = [(10**6, n_a, 10**6, n_a) for n_a in (100, 101, 1000)]
    flawless = [(10**6, n_a, 10**5, n_a) for n_a in (100, 101, 5000, 5001)]
    assert (np.diff(merits("ip3e", hopeless + without_inclusion + flawless)) > 0).all()


def test_a_compiled_key_equals_integer_arithmetic_and_ties_a_rule_with_its_converse():
    counts = np.array([(8124, 3916, 4000, 3916), (8124, 4000, 3916, 3916)]).T.copy()
    loop = kernels.compiled_loop(REGISTRY["fisher_p"].rank_key, counts.dtype)
    keys = np.empty(2)
    loop(*counts, np.array([2.0]), keys)
    assert keys[0] == keys[1] == pytest.approx(float(mp.log(comb(8124, 3916) // comb(4000, 3916))), rel=1e-13)


@pytest.mark.parametrize("measure", REGISTRY.values(), ids=REGISTRY)
def test_the_declared_flags_agree_with_the_formula(measure):
    steps = functions_in(measure.formula)
    assert measure.has_plain_form == (tails.hypergeometric_from not in steps)
    assert measure.is_costly == (
        not measure.has_plain_form
        or any(call in trusted_sql(measure, ["n", "n_a", "n_b", "n_ab"]) for call in ("ln(", "exp("))
    )
    if measure.has_short_form:
        assert measure.formula(100, 20, 50, 18) == measure.formula(20, 20, 18, 18)
