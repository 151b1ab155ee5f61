"""Every measure in plain SQL, on each engine, against exact arithmetic."""

import random
from functools import cache

import numpy as np
import pytest

from rulesql import InputError
from rulesql.measures import COUNTS, REGISTRY, tails
from rulesql.measures.plain import plain_measures
from rulesql.measures.tails import plain as plain_tails
from rulesql.warehouse import function_ddl, translate
from rulesql.warehouse.dialects import HOSTS
from tests.measures import exact
from tests.warehouse.engines import table_of

TOLERANCE = 1e-9
TABLES = exact.small_tables(4) + exact.hard_tables(150, seed=5)
OMEGAS = (1, 1.5, 7, 1000)
NAMES = [measure.name for measure in plain_measures()]
WEIGHTED = [measure.name for measure in plain_measures() if measure.takes_omega]
WITH_NULLS = [(*counts[:i], None, *counts[i + 1 :]) for counts in exact.small_tables(2) for i in range(4)]
FOUR = ", ".join(COUNTS)


def omega_of(row):
    return float(OMEGAS[row % len(OMEGAS)])


@cache
def expected(name, weighted):
    known = [exact.value(name, counts, omega_of(i) if weighted else 2) for i, counts in enumerate(TABLES)]
    return np.array(known + [np.nan] * len(WITH_NULLS))


@pytest.fixture(scope="session")
def prepared():
    """Gives an engine the grid, and the functions if it can hold them, once."""
    done = set()

    def prepare(engine):
        if engine.dialect not in done:
            rows = [(i, *counts, omega_of(i)) for i, counts in enumerate(TABLES + WITH_NULLS)]
            engine.load("grid", table_of(["id", *COUNTS, "omega"], rows))
            engine.load("not_a_number", table_of(["x"], [(np.nan,)]))
            for statement in function_ddl(engine.dialect) if engine.dialect in HOSTS else []:
                engine.rows(statement)
            done.add(engine.dialect)
        return engine

    return prepare


@pytest.fixture(
    params=[
        *((name, "functions") for name in HOSTS),
        *((name, "translated") for name in (*HOSTS, "trino", "googlesql")),
    ],
    ids="-".join,
)
def ask(request, prepared):
    name, way = request.param
    engine = prepared(request.getfixturevalue(f"{name}_engine"))
    return lambda sql: engine.rows(translate(sql, engine.dialect) if way == "translated" else sql)


@pytest.mark.parametrize("weighted", [False, True])
def test_every_measure_is_accurate(ask, weighted):
    names = WEIGHTED if weighted else NAMES
    calls = ", ".join(f"{name}({FOUR}{', omega' * weighted})" for name in names)
    rows = sorted(ask(f"select id, {calls} from grid"))
    for name, column in zip(names, list(zip(*rows, strict=True))[1:], strict=True):
        assert all(value is None or (isinstance(value, float) and value == value) for value in column), name
        found, wanted = np.array(column, dtype=float), expected(name, weighted)
        scale = np.maximum(1, np.abs(np.nan_to_num(wanted, posinf=1, neginf=1)))
        np.testing.assert_allclose(found / scale, wanted / scale, rtol=0, atol=TOLERANCE, err_msg=name)


def test_constants_and_named_arguments(ask):
    [row] = ask(
        """select ip3e(100, n_b => 50, n_a => 20, n_ab => 18), odds_ratio(10, 5, 3, 3), ipee(0, 0, 0, 0)"""
    )
    assert row == pytest.approx((0.981145, np.inf, 0), abs=1e-6)


def test_nan_gives_null(ask):
    assert ask("select lift(100, 20, 50, x), inclusion(100, 20, 50, 18, x) from not_a_number") == [
        (None, None)
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ipee(20, 100, 50, 18)", r"ipee: no table has the counts n=(20|2.0E1)[.0]*, n_a=(100|1.0E2)"),
        ("phi(n, n_a, n_b, n_ab - 1)", "phi: no table has the counts"),
        ("lift(100, 20.5, 50, 18)", "n_a=(20.5|2.05E1)"),
        ("inclusion(100, 20, 50, 18, 0.5)", "omega must be finite and at least 1, not (0.5|5.0E-1)"),
    ],
)
def test_impossible_arguments_are_shown(ask, call, message):
    with pytest.raises(Exception, match=message):
        ask(f"select {call} from grid")


def test_functions_take_rows_and_the_short_form(prepared, host):
    if host.dialect == "spark":  # which has no overloads
        call = "ip3e(n, n_a, n_b, n_ab, omega => 3), ipee(n, n_a, n_b, n_ab)"
    else:
        call = "ip3e(g, 3), ipee(n_a, n_ab)"
    [row] = prepared(host).rows(f"select {call} from grid as g where id = 100")
    assert row == pytest.approx(
        (exact.value("ip3e", TABLES[100], 3), exact.value("ipee", TABLES[100])), abs=1e-9
    )


def test_only_hypergeometric_measures_are_refused():
    refused = REGISTRY.keys() - NAMES
    assert refused == {"fisher_p", "hyper_confidence", "hyper_lift"}
    for name in refused:
        with pytest.raises(InputError, match=f"{name} has no plain SQL form"):
            function_ddl("postgres", measures=[name])
        with pytest.raises(InputError, match=f"{name} has no plain SQL form"):
            translate(f"select {name}(r) from rules as r", "spark")


def test_plain_tails_and_their_roots_match_the_compiled_ones():
    rng = random.Random(0)
    cases = [(size, k) for size in range(130) for k in range(size + 1)]
    for size in (round(10 ** rng.uniform(2, 12)) for _ in range(10_000)):
        cases.append(
            (size, min(max(round(size / 2 + rng.gauss(0, rng.choice([0.5, 3, 30])) * size**0.5), 0), size))
        )
    for size, k in cases:
        mean = abs(size + rng.gauss(0, rng.choice([1, 5])) * size**0.5) * rng.choice(
            [1, 1, rng.random() ** 9]
        )
        for name, second in (("binomial_below", k), ("poisson_from", mean), ("poisson_below", mean)):
            plain, compiled = (getattr(module, name)(size, second) for module in (plain_tails, tails))
            assert abs(plain**0.5 - compiled**0.5) < TOLERANCE / 2, (name, size, second)
        logarithm = tails.log_binomial_below(size, k + 1)
        assert plain_tails.log_binomial_below(size, k + 1) == pytest.approx(logarithm, rel=5e-10, abs=1e-9)
