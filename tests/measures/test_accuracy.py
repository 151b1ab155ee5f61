"""Every measure against exact arithmetic, and the properties that the paper states."""

import subprocess
import sys
from itertools import accumulate
from math import comb

import numpy as np
import pytest

import rulesql
from rulesql import measures
from rulesql.measures import kernels, tails
from rulesql.measures.calls import functions_in
from tests.measures import exact

PAPER = ("ipee", "inclusion", "ip3e")


def is_summed(measure):
    """The reference for a hypergeometric tail adds up its terms, which takes long on huge counts."""
    return any("hypergeometric" in function.__name__ for function in functions_in(measure.formula))


def assert_accurate(name, tables, computed, omega=2):
    expected = np.array([exact.value(name, counts, omega) for counts in tables])
    tolerance = {"abs": 1e-12, "rel": 0} if name in PAPER else {"abs": 1e-9, "rel": 1e-9}
    assert computed == pytest.approx(expected, nan_ok=True, **tolerance)
    if name == "ipee":
        assert computed == pytest.approx(expected, rel=1e-9, abs=1e-300)


@pytest.fixture(scope="module")
def con():
    return rulesql.connect()


@pytest.mark.parametrize("measure", measures.REGISTRY.values(), ids=measures.REGISTRY)
def test_every_form_is_exact_and_in_range(con, measure):
    name = measure.name
    tables = exact.small_tables() + exact.hard_tables(
        150, seed=len(name), digits=8 if is_summed(measure) else 12
    )
    columns = np.array(tables, dtype=float).T.copy()
    computed = getattr(measures, name)(*columns)
    assert_accurate(name, tables, computed)
    known = computed[~np.isnan(computed)]
    assert measure.range[0] - 1e-15 <= known.min() <= known.max() <= measure.range[1] + 1e-15

    uncompiled = np.empty(len(tables))
    with np.errstate(all="ignore"):
        kernels.plain_loop(measure)(*columns, np.array([2.0]), uncompiled)
    assert uncompiled == pytest.approx(computed, rel=1e-12, abs=1e-15, nan_ok=True)

    values = f"from (values {', '.join(map(str, tables))}) as t(n, n_a, n_b, n_ab)"
    expected = [None if np.isnan(score) else pytest.approx(score, rel=1e-13, abs=1e-15) for score in computed]
    for connection in (con, con.cursor()):
        assert [score for (score,) in connection.sql(f"select {name}(t) {values}").fetchall()] == expected


@pytest.mark.parametrize("omega", [1, 1.5, 7.25, 300])
def test_any_omega(omega):
    tables = exact.small_tables() + exact.hard_tables(400, seed=7)
    assert_accurate("inclusion", tables, rulesql.inclusion(*np.array(tables).T, omega=omega), omega)


@pytest.mark.parametrize("size", [1, 2, 255, 256, 257, 300, 611, 1500, 4000])
def test_ipee_at_every_count_equals_integer_arithmetic(size):
    expected = np.array(
        [total / 2**size for total in accumulate((comb(size, k) for k in range(size)), initial=0)]
    )
    computed = rulesql.ipee(size, np.arange(size + 1))
    assert computed == pytest.approx(expected, rel=1e-9, abs=1e-300)
    assert np.sqrt(computed) == pytest.approx(np.sqrt(expected), rel=0, abs=1e-12)


def test_fishers_tail_on_a_trillion_baskets():
    counts = (10**12, 4 * 10**11, 5 * 10**11, 2 * 10**11 + 400_000)
    assert_accurate("fisher_p", [counts], np.array([measures.fisher_p(*counts)]))


def test_the_fitted_correction_comes_from_its_script(request):
    script = request.config.rootpath / "examples" / "fit_binomial_tail.py"
    printed = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    fitted = {}
    exec(f"def correction(w, r):\n{printed}", fitted)
    assert tails.binomial.normal_correction(0.2, 1 / 300) == pytest.approx(
        fitted["correction"](0.2, 1 / 300), rel=1e-13
    )


def test_a_rule_without_counter_examples():
    n_a = np.arange(1, 60)
    assert rulesql.ip3e(200, n_a, 80, n_a) == pytest.approx(np.sqrt(1 - 0.5**n_a), abs=1e-15)


@pytest.mark.parametrize("scale", [1, 5, 40, 1000])
@pytest.mark.parametrize("name", PAPER)
def test_counter_examples_never_raise_a_score(name, scale):
    scores = getattr(rulesql, name)(100 * scale, 20 * scale, 50 * scale, np.arange(20 * scale, -1, -1))
    assert (np.diff(scores) <= 0).all()


def test_ip3e_still_discriminates_at_a_thousand_times_the_size():
    counts = (100_000, 20_000, 50_000, np.array([19_000, 16_000, 12_000]))
    assert (rulesql.ipee(*counts) == 1).all()
    assert (np.diff(rulesql.ip3e(*counts)) < -0.04).all()
    assert (np.diff(measures.ipee_log10_p(*counts)) > 100).all()


def test_equilibrium_is_one_half_only_in_the_limit():
    assert rulesql.ip3e(100, 20, 50, 10) == pytest.approx(0.453818, abs=1e-6)
    assert rulesql.ip3e(10**12, 2 * 10**11, 5 * 10**11, 10**11) == pytest.approx(0.5, abs=1e-6)
