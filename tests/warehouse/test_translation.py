"""A construct gives DuckDB's answer on every engine, or is refused by name."""

import datetime
import random
import re
from decimal import Decimal

import pyarrow as pa
import pytest
import sqlglot

import rulesql
from rulesql.measures.plain import guarded_sql, plain_measures
from rulesql.warehouse import translate
from rulesql.warehouse.dialects import SYNTAX
from rulesql.warehouse.translation import portable
from tests.warehouse.engines import table_of

rng = random.Random(2)
PRICES = [2.5, 3.5, -2.5, 2.675, 1.115, 0.125, 1.005, 0.49999999999999994, 0.0, 1234.5]
ORDERS = table_of(
    ["id", "basket", "item", "qty", "price", "paid", "sold"],
    [
        (
            i,
            rng.randint(1, 12),
            rng.choice(["tea", "O'Neil", "a\\b", "café", "\xa0 jam\t "]),
            rng.choice([1, 2, 7, None]),
            PRICES[i] if i < len(PRICES) else rng.uniform(1, 99),
            rng.choice([True, False, None]),
            datetime.date(2024, 1, 31) + datetime.timedelta(i * 9),
        )
        for i in range(40)
    ],
).append_column(
    "cost", pa.array([Decimal(str(round(PRICES[i % 10], 3))) for i in range(40)], pa.decimal128(9, 3))
)

ALL = "postgres spark trino bigquery"
# Each expression over a row of the orders, with the dialects that refuse it.
EXPRESSIONS = {
    "id / 8": "",
    'price / ("qty" - 1)': "",
    "cost / qty": "",
    "cost / 0": "",
    "id % 7": "",
    "price % 2": "",
    "-cost % 2": "",
    "price % 0.3": "postgres bigquery",
    "id % qty": "postgres bigquery",
    "id - qty * 2 + -basket": "",
    "abs(-id) * sign(price)": "",
    "ln(price)": "",
    "log(cost)": "",
    "log2(price)": "",
    "log(qty, id + 2)": "",
    "sqrt(price)": "",
    "exp(-price)": "",
    "cost ** 2": "",
    "floor(price) + ceil(cost)": "",
    "floor(id / 0)": "",
    "id * 0.1 + 0.2 = 0.3": "",
    "round(id / 0, 2)": "",
    "count_if(paid) filter (where id > 3) over (partition by basket)": "",
    "round(price)": "",
    "round(cost)": "",
    "round(price, 2)": "",
    "round(cost, 2)": "",
    "round(id * 5, -1)": "",
    "round(price / 1, 2)": "",
    "round(price::double, -1)": "",
    "round(2.675, 2)": "bigquery",
    "round(price, qty::int)": ALL,
    "price::int": "trino bigquery",
    "cost::bigint": "trino bigquery",
    "cast(2.5::double as int)": "trino bigquery",
    "round(price)::int": "",
    "(price > 2)::bigint": "",
    "(price > 2)::double": "",
    "cast('9007199254740993' as bigint)": "",
    "'2.5'::int": ALL,
    "price::decimal(10, 2)": "bigquery",
    "cost::decimal(10, 1)": "bigquery",
    "price::decimal": "bigquery",
    "id::uinteger": ALL,
    "id::text || paid || sold || item": "",
    "item::varchar(2)": "",
    "(id / 2)::text": ALL,
    "greatest(qty, 2) + least(qty, 2)": "trino bigquery",
    "coalesce(nullif(id, 3), 0) + if(paid, 1, 2)": "",
    "case qty when 1 then 'one' else item end": "",
    "paid is not distinct from null": "",
    "id between 3 and 7 or qty in (1, null)": "",
    "(id + 1) * 1e0 > '3'": ALL,
    "upper(substring(item, 1, 2)) || lower('AB')": "",
    "length(item)": "",
    "len([id, id])": "",
    "trim(item)": "",
    "ltrim(item, 'at')": "",
    "rtrim(item)": "",
    "substring(item, 4)": "",
    "substring('hello', -3)": ALL,
    "substring('hello', 0, 3)": ALL,
    "substring(item, qty)": ALL,
    "replace(item, '\\', '/')": "",
    "replace(item, '', '/')": "trino",
    "item like 'a\\b'": "",
    "item not like item": "",
    "item ilike 'T_A%'": "",
    "item || '%' like 'a\\b!%' escape '!'": "bigquery",
    "item in ('O''Neil', 'a\\b')": "",
    "[id, id]": "",
    "year(sold) * 100 + month(sold) + extract(day from sold) + extract(quarter from sold)": "",
    "date_trunc('month', sold)::date": "",
    "(sold + interval 1 month)::date": "",
    "extract(hour from sold::date - interval 5 hours)": "",
    "sold + interval 1 week": ALL,
    "sold < current_date": "",
    "sold > date '2024-03-01'": "",
    "sold > '2024-03-01'": "trino",
    "sold - date '2024-01-01'": "spark trino bigquery",
    "sold::date + 1": "trino",
}
# Each query, with the dialects that refuse it.
QUERIES = {
    "contingency": (
        """select item, lift(rulesql.contingency(price > 40, paid)), phi(contingency(paid, b := qty = 1)),
            support(contingency(paid and null, true))
        from orders group by all order by min(id)""",
        "",
    ),
    "rows and subqueries": (
        """with c as (select id, 100 as n, id + 2 as n_a, 90 as n_b, id + 1 as n_ab from orders)
        select round(lift(r), 3), ipee(n_a, n_ab), support({n: n, n_a: n_a, n_b: n_b, n_ab: n_ab}),
            confidence((select count(*) + 20 from orders), n_a, 50, n_ab)
        from c as r order by id""",
        "",
    ),
    "measures of windows": (
        """select item, lift(sum(count(*)) over (), count(*), 40, count(*)),
            row_number() over (order by min(id))
        from orders group by item order by 3""",
        "",
    ),
    "summaries": (
        """select basket, count(*) filter (where paid), sum(distinct qty) filter (where id > 9),
            count_if(paid),
            sum(qty > 1), avg(cost), avg(qty), max(price), bool_and(paid), bool_or(paid), stddev_pop(cost),
            stddev_samp(price), rank() over w, dense_rank() over w, lag(basket) over w, lead(basket) over w,
            ntile(3) over w, first_value(basket) over w, last_value(basket) over w
        from orders group by basket window w as (order by basket) order by basket""",
        "",
    ),
    "the place of NULL": (
        """select id, rank() over (order by qty),
            sum(id) over (order by qty desc, id nulls first rows 1 preceding)
        from (from orders) order by qty desc, id limit 30 offset 8""",
        "",
    ),
    "a running sum": ("select sum(id) over (order by qty) from orders order by id", "bigquery"),
    "aliases": (
        """select basket % 4 as part, sum(qty) as qty, count(*) as lines, 2 / lines from orders
        group by part having lines > 2 and part < 3 and sum(qty) > 1 order by -lines, sum(qty), part""",
        "",
    ),
    "a column under an alias": (
        "select basket % 2 as basket, count(*) from orders group by basket order by -basket",
        "",
    ),
    "an alias or a column": ("select id + 1 as next from orders where next > 3 order by id", ALL),
    "natural join": (
        "select id, twice from orders natural join (select id, 2 * id as twice from orders) t order by id",
        "trino bigquery",
    ),
    "using": (
        """select id, label
        from orders left join (values (1, 'one'), (2, 'two')) as t(id, label)
        using (id)
        where exists (select 1 from orders as o where o.basket = orders.qty) order by id""",
        "",
    ),
    "sets": (
        """(select qty from orders union select basket from orders except select 2) order by qty""",
        "bigquery",
    ),
    "rollup": ("select qty, count(*) from orders group by rollup (qty) order by 2, 1", ""),
    "distinct on": (
        "select distinct on (basket) basket, id from orders order by basket, id",
        "spark trino bigquery",
    ),
    "qualify": (
        "select id from orders qualify row_number() over (partition by basket order by id) = 1 order by id",
        "postgres spark trino",
    ),
}
# The functions that Snowflake's reference lists. No test runs that engine.
DOCUMENTED = {"ABS", "CAST", "CONCAT", "EXP", "FLOOR", "GREATEST", "LEAST", "LN", "NULLIF", "POWER", "SQRT"}
KEYWORDS = {"AND", "ELSE", "NOT", "OR", "SELECT", "THEN", "WHEN"}


@pytest.fixture(scope="session")
def loaded(engine):
    engine.load("orders", ORDERS)
    return engine


@pytest.fixture(scope="session")
def reference():
    con = rulesql.connect()
    con.from_arrow(ORDERS).create("orders")
    return con


def assert_same(found, wanted, names):
    assert len(found) == len(wanted) > 1
    for row, expected in zip(found, wanted, strict=True):
        for name, value, other in zip(names, row, expected, strict=True):
            if isinstance(other, float | Decimal):
                assert float(value) == pytest.approx(float(other), rel=1e-9, abs=1e-9, nan_ok=True), name
            else:
                assert value == other, name


def assert_refused(sql, dialect):
    with pytest.raises(rulesql.InputError, match=f"cannot translate .+ faithfully to {dialect}; "):
        translate(sql, dialect)


def test_expressions(loaded, reference):
    """All in one query, since each query costs Spark and Trino a second."""
    served = [sql for sql, refusing in EXPRESSIONS.items() if loaded.dialect not in refusing]
    for sql in EXPRESSIONS.keys() - served:
        assert_refused(f"select {sql} from orders", loaded.dialect)
    query = f"select {', '.join(served)} from orders order by id"
    assert_same(loaded.rows(translate(query, loaded.dialect)), reference.sql(query).fetchall(), served)


@pytest.mark.parametrize("name", QUERIES)
def test_queries(loaded, reference, name):
    query, refusing = QUERIES[name]
    if loaded.dialect in refusing:
        assert_refused(query, loaded.dialect)
    else:
        wanted = reference.sql(query)
        assert_same(loaded.rows(translate(query, loaded.dialect)), wanted.fetchall(), wanted.columns)


@pytest.mark.parametrize(
    ("sql", "refusing"),
    [("'at ' || price", ALL), ("sold - sold", "spark trino bigquery")],
    ids=["text", "dates"],
)
def test_what_only_a_columns_type_shows_is_refused_by_the_query(loaded, reference, sql, refusing):
    query = f"select {sql} from orders order by id"
    if loaded.dialect in refusing:
        with pytest.raises(
            Exception, match=r"rulesql cannot translate a [a-z ]+ faithfully for the type (d|f)"
        ):
            loaded.rows(translate(query, loaded.dialect))
    else:
        assert_same(loaded.rows(translate(query, loaded.dialect)), reference.sql(query).fetchall(), [sql])


def test_every_portable_function_is_run_above():
    texts = [*EXPRESSIONS, *(query for query, _ in QUERIES.values())]
    used = {type(node).__name__ for sql in texts for node in sqlglot.parse_one(sql, "duckdb").walk()}
    assert set(portable.FUNCTIONS.split()) <= used


def test_snowflakes_formulas_use_only_documented_functions():
    for measure in plain_measures():
        sql = re.sub("'[^']*'", "", guarded_sql(measure, measure.parameters, SYNTAX["snowflake"]))
        assert set(re.findall(r"(\w+) ?\(", sql.upper())) - KEYWORDS <= DOCUMENTED, measure.name


def test_snowflakes_sql_reads_back_to_the_same_numbers(reference):
    query = "select count(*), sum(ip3e), max(phi(r)) from pair_rules(orders, basket, item, by := 'paid') as r"
    back = sqlglot.transpile(translate(query, "snowflake"), "snowflake", "duckdb")[0]
    assert reference.sql(back).fetchall() == [pytest.approx(reference.sql(query).fetchall()[0], abs=1e-8)]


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
