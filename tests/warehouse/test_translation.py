import datetime
import random
import re

import pytest
import sqlglot
from sqlglot import exp

import rulesql
from rulesql.measures.plain import guarded_sql, plain_measures
from rulesql.warehouse import portable, translate
from rulesql.warehouse.dialects import SYNTAX
from tests.warehouse.engines import table_of

rng = random.Random(2)
ORDERS = table_of(
    ["id", "basket", "item", "Odd Name", "price", "paid", "sold"],
    [
        (
            i,
            rng.randint(1, 30),
            rng.choice(["tea", "O'Neil", "back\\slash", "é"]),
            rng.choice([1, 2, 7, None]),
            rng.uniform(1, 99),
            rng.choice([True, False, None]),
            datetime.date(2024, 1, 1) + datetime.timedelta(i * 9),
        )
        for i in range(80)
    ],
)
QUERIES = {
    "contingency": """select item, lift(rulesql.contingency(price > 40, paid)),
        ipee(contingency(paid, b := "Odd Name" = 1)) from orders group by all order by 2 desc, 1""",
    "pair_rules": """select * from pair_rules(orders, basket, item, min_count := 6, min_confidence := 0.4)
        order by n_ab, n_a, n_b, antecedent, consequent""",
    "rows and subqueries": """with c as (select id, 100 as n, id + 2 as n_a, 90 as n_b,
        id + 1 as n_ab from orders)
        select round(lift(r), 3), ipee(n_a, n_ab), phi({n: n, n_a: n_a, n_b: n_b, n_ab: n_ab}),
        confidence((select count(*) + 20 from orders), n_a, n_b, n_ab) from c as r order by id""",
    "aggregates and windows": """select item, lift(sum(count(*)) over (), count(*), 80, count(*)),
        row_number() over (order by min(id))
        from orders group by item order by 3""",
    "arithmetic": """select id / 8, price / ("Odd Name" - 1), log(price), log2(price), ln(price), sqrt(id),
        abs(-id),
        exp(-price), price ** 2, sign(id)::double, floor(price), ceil(price), price::int, id % 7,
        round(price),
        greatest("Odd Name", 2), least("Odd Name", 2), coalesce(nullif(id, 3), 0), if(paid, 1, 2)
        from orders order by "Odd Name" desc, id limit 70 offset 2""",
    "text and dates": """select upper(item) || '!', lower(trim(item)), length(item), substring(item, 2, 2),
        replace(item, '\\', '/'), item ilike 'T%', year(sold), month(sold), extract(day from sold),
        date_trunc('month', sold)::date, sold < current_date, [id, id], paid is not distinct from null
        from orders where item in ('O''Neil', 'back\\slash', 'tea') order by id""",
    "summaries": """select basket, count(*) filter (where paid), count_if(price > 50), avg(price), max(price),
        bool_and(paid), bool_or(paid), stddev_pop(price), stddev_samp(price), rank() over w,
        dense_rank() over w,
        lag(basket) over w, lead(basket) over w, ntile(3) over w, first_value(basket) over w,
        last_value(basket) over w
        from orders group by basket window w as (order by basket) order by basket""",
}
# The functions that the reference pages of Snowflake, BigQuery and Trino all list.
DOCUMENTED = {"ABS", "CAST", "CONCAT", "EXP", "FLOOR", "GREATEST", "LEAST", "LN", "NULLIF", "POWER", "SQRT"}
KEYWORDS = {"AND", "ELSE", "NOT", "OR", "SELECT", "THEN", "WHEN"}


def functions_called(sql):
    return set(re.findall(r"(\w+) ?\(", re.sub("'[^']*'", "", sql).upper())) - KEYWORDS


@pytest.fixture(scope="session")
def loaded(engine):
    engine.load("orders", ORDERS)
    return engine


@pytest.fixture(scope="session")
def reference():
    con = rulesql.connect()
    con.from_arrow(ORDERS).create("orders")
    return con


@pytest.mark.parametrize("name", QUERIES)
def test_the_engine_gives_duckdbs_answer(loaded, reference, name):
    wanted = reference.sql(QUERIES[name]).fetchall()
    found = loaded.rows(translate(QUERIES[name], loaded.dialect))
    assert len(found) == len(wanted) > 1
    for row, expected in zip(found, wanted, strict=True):
        for value, other in zip(row, expected, strict=True):
            assert value == (
                pytest.approx(other, rel=1e-9, abs=1e-9) if isinstance(other, float) else other
            ), row


def test_no_formula_uses_another_function():
    for measure in plain_measures():
        sql = guarded_sql(measure, measure.parameters, SYNTAX["snowflake"])
        assert functions_called(sql) <= DOCUMENTED, measure.name


def test_every_portable_function_is_run_above():
    used = {
        type(node).__name__ for sql in QUERIES.values() for node in sqlglot.parse_one(sql, "duckdb").walk()
    }
    assert set(portable.FUNCTIONS.split()) <= used


@pytest.mark.parametrize("dialect", ["snowflake"])
def test_generated_dialects_use_only_documented_functions(dialect):
    sql = translate("select ip3e(r), implication_intensity(r), chi_squared_p(r) from rules as r", dialect)
    assert functions_called(sql) <= DOCUMENTED | ({"ERROR"} if dialect == "bigquery" else set())


@pytest.mark.parametrize("dialect", ["snowflake"])
def test_generated_dialects_read_back_to_the_same_numbers(reference, dialect):
    sql = translate("select ip3e(100, 20, 50, 18), implication_intensity(100, 20, 50, 14)", dialect)
    back = sqlglot.parse_one(sql, dialect)
    assert not any(call.name.lower() != "error" for call in back.find_all(exp.Anonymous))
    assert reference.sql(back.sql("duckdb")).fetchall() == [pytest.approx((0.981145, 0.869859), abs=1e-6)]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("select lgamma(x) from t", "lgamma"),
        ("select isnan(x) from t", "(?i)isnan"),
        ("select x // 2 from t", "x // 2"),
        ("select list_reduce(x, lambda a, b: a + b) from t", "(?i)list_reduce"),
        ("from mine_rules(sales, basket, item)", "mine_rules"),
        ("select contingency(a, b) from t", "contingency"),
        ("from 'sales.csv'", "load the file"),
        ("from a asof join b on a.t >= b.t", "ASOF"),
        ("select * exclude (x) from t", "EXCLUDE"),
        ("select x from t order by all", "ORDER BY ALL"),
        ("select extract(dow from d) from t", "DAYOFWEEK"),
        ("create macro f(x) as x", "(?i)create"),
        ("select lift(1, 2) from t", r"lift takes \(n, n_a, n_b, n_ab\)"),
        ("select ip3e(100, 20, 50, n := 18)", "ip3e takes"),
        ("from pair_rules('sales', 'basket', 'item')", "double quotes"),
        ("from t qualify rank() over (order by x) = 1 limit 1", "QUALIFY"),
        ("select (", "cannot read"),
        ("-- nothing", "no query"),
    ],
)
def test_what_would_differ_is_refused_by_name(sql, message):
    with pytest.raises(rulesql.InputError, match=message):
        translate(sql, "postgres")


def test_unknown_dialects_are_refused():
    with pytest.raises(rulesql.InputError, match="one of duckdb, postgres, spark, snowflake"):
        translate("select 1", "oracle")
    with pytest.raises(rulesql.InputError, match="`translate` writes"):
        rulesql.warehouse.function_ddl("snowflake")
