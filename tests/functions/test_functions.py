"""The measures in SQL. Each test runs on the registered connection and on a bare cursor."""

import math

import duckdb
import pytest

import rulesql

IP3E = pytest.approx(0.981145, abs=1e-6)


@pytest.fixture(scope="module")
def registered():
    con = rulesql.connect()
    con.execute("create table counts as select 'x' as label, 18 as n_ab, 100 as n, 20 as n_a, 50 as n_b")
    return con


@pytest.fixture(params=["connection", "cursor"])
def value(request, registered):
    con = registered if request.param == "connection" else registered.cursor()
    return lambda query: con.execute(f"select {query}").fetchall()[0][0]


@pytest.mark.parametrize(
    "kind", ["utinyint", "integer", "bigint", "hugeint", "float", "double", "decimal(9, 2)"]
)
def test_any_numeric_type(value, kind):
    counts = f"from (select columns(* exclude label)::{kind} from counts) as r"
    assert value(f"ip3e(n, n_a, n_b, n_ab) {counts}") == value(f"ip3e(r) {counts}") == IP3E
    assert value(f"lift(n, n_a, n_b, n_ab) {counts}") == value(f"lift(r) {counts}") == 1.8


def test_rows_structs_aggregates_and_omega(value):
    assert value("ip3e(r) from counts r") == IP3E
    assert value("ip3e({n_ab: 18, N: 100, n_a: 20, n_b: 50})") == IP3E
    assert value("ip3e(sum(n), sum(n_a), sum(n_b), sum(n_ab)) from counts") == IP3E
    assert value("ipee(20, 18)") == value("ipee(r) from counts r") == pytest.approx(0.999799, abs=1e-6)
    expected = rulesql.ip3e(100, 20, 50, 18, omega=1.5)
    assert value("ip3e(100, 20, 50, 18, 1.5)") == value("ip3e(r, 1.5) from counts r") == expected


def test_named_arguments_bind_by_name_or_are_refused(registered):
    query = "select ip3e(100, n_b := 50, n_a := 20, n_ab := 18)"
    assert registered.sql(query).fetchall() == [(IP3E,)]
    assert registered.sql("select inclusion(r, omega := 1) from counts r").fetchall() == [
        (rulesql.inclusion(100, 20, 50, 18, 1),)
    ]
    with pytest.raises(duckdb.BinderException):
        registered.cursor().sql(query)


@pytest.mark.parametrize("name", ["ip3e", "support", "fisher_p"])
@pytest.mark.parametrize("counts", ["null", "100, 20, null, 18", "100, 'nan'::double, 50, 18"])
def test_null_gives_null(value, name, counts):
    assert value(f"{name}({counts})") is None


def test_edges(value):
    assert value("lift(100000::int, 50000::int, 50000::int, 40000::int)") == 1.6
    assert value("odds_ratio(10, 5, 3, 3)") == math.inf
    assert value("example_rate(10, 5, 3, 0)") == -math.inf
    assert value("loevinger(10, 5, 10, 5)") is None
    assert value("[ipee(9, 0, 3, 0), inclusion(9, 0, 3, 0), ip3e(9, 0, 3, 0)]") == [0, 0, 0]
    assert value("n_b from (values (10), (6)) t(n_b) order by loevinger(10, 5, n_b, 5) desc") == 6


@pytest.mark.parametrize("name", ["ip3e", "support"])
@pytest.mark.parametrize(
    "counts", ["-1, 0, 0, 0", "100, 20.5, 50, 18", "100, 17, 50, 18", "100, 20, 17, 18", "100, 70, 50, 18"]
)
def test_impossible_counts_are_shown(value, name, counts):
    shown = "n={}.*n_a={}.*n_b={}.*n_ab={}".format(*counts.split(", "))
    with pytest.raises(duckdb.InvalidInputException, match=f"{name}: no table has the counts {shown}"):
        value(f"{name}({counts})")


def test_other_mistakes(value):
    with pytest.raises(duckdb.InvalidInputException, match="the counts n_a=5, n_ab=7;"):
        value("ipee(5, 7)")
    with pytest.raises(duckdb.InvalidInputException, match=r"omega.*0\.5"):
        value("ip3e(100, 20, 50, 18, 0.5)")
    with pytest.raises(duckdb.Error, match="n_b"):
        value("ip3e({n: 100, n_a: 20})")


def test_contingency_skips_rows_with_a_null(value):
    rows = "from unnest([true, false, null]) x(a), unnest([true, false, null]) y(b)"
    assert value(f"rulesql.contingency(a, b) {rows}") == {"n": 4, "n_a": 2, "n_b": 2, "n_ab": 1}
    assert value(f"lift(rulesql.contingency(a, b or a)) {rows}") == pytest.approx(1.25)


def test_the_registry_is_a_table(value):
    assert value("list(name) from rulesql.rulesql_measures()") == list(rulesql.measures.REGISTRY)
    assert value("[lowest, highest] from rulesql.rulesql_measures() where name = 'lift'") == [0, math.inf]
