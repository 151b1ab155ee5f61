"""`warehouse.mine` never writes over what its source reads, and a failure leaves `into` as it was."""

import os
import warnings

import duckdb
import pyarrow as pa
import pytest

import rulesql
from rulesql import warehouse
from rulesql.warehouse.engines import engine_of

SALES = "select 1 as basket, 'a' as item union all select 1, 'b'"
OPTIONS = {"basket": "basket", "item": "item", "min_count": 1, "max_len": 2, "measures": ["lift"]}


def assert_refused(con, source, into):
    with pytest.raises(rulesql.InputError, match="would be lost"):
        warehouse.mine(con, source, into=into, replace=True, **OPTIONS)


def test_views_of_any_depth_and_any_case(host):
    host.rows(f"create table till as {SALES}")
    host.rows("create view near as select * from till")
    host.rows("create view far as select 1 as basket, (select max(item) from near where basket > 9) as item")
    for source, into in [("near", "till"), ("far", "till"), ("TILL", "till")]:
        assert_refused(host.con, source, into)
    with pytest.raises(rulesql.Error):
        warehouse.mine(host.con, "far", into="near", replace=True, **OPTIONS)
    assert sorted(host.rows("select * from near")) == [(1, "a"), (1, "b")]


@pytest.mark.parametrize(
    ("setup", "source", "into"),
    [
        ("set search_path = 'main,shop'", "sales", "shop.sales"),
        ("set search_path = 'main,shop'", "sales", "MEMORY.Shop.SALES"),
        ("set search_path = 'main,other.main'", "sales", "other.sales"),
        ("set search_path = 'main,shop'", "sales", "sales"),
        ("create view v as from other.sales", "v", "other.main.sales"),
        ("create view v as from shop.sales where false", "v", "shop.sales"),
        ("create macro m() as table from shop.sales; create view v as from m()", "v", "shop.sales"),
        ("create view v as from query_table('shop.sales') union all from frame", "v", "shop.sales"),
        (
            f"create table t as {SALES}; create view v as from t",
            "v",
            "main.t",
        ),
    ],
)
def test_every_way_to_a_duckdb_table(setup, source, into):
    con = duckdb.connect()
    con.register("frame", pa.table({"basket": [2], "item": ["c"]}))
    con.execute("create schema shop; attach ':memory:' as other")
    con.execute(f"create table shop.sales as {SALES}; create table other.sales as {SALES}; {setup}")
    assert_refused(con, source, into)
    assert con.sql("select current_setting('explain_output')").fetchall() == [("PHYSICAL_ONLY",)]


def test_a_table_of_the_same_name_elsewhere_may_be_replaced():
    con = duckdb.connect()
    con.execute(f"attach ':memory:' as other; create table other.sales as {SALES}")
    con.execute("create view v as from other.sales; create table sales as select 1 as old")
    assert warehouse.mine(con, "v", into="main.sales", replace=True, **OPTIONS) == 2


def test_every_way_to_a_postgres_table(postgres_engine):
    con = postgres_engine.con
    with con.transaction(force_rollback=True):
        con.execute(f"""
            create schema behind;
            create table behind.found as {SALES};
            select set_config('search_path', current_schema() || ',behind', true);
            create table whole (basket int, item text) partition by list (basket);
            create table part partition of whole default;
            create materialized view frozen as select * from found;
            create function hidden() returns table (basket int, item text) language plpgsql
                as 'begin return query select * from found; end';
            create view called as select * from hidden();
            create table unrelated as select 1 as old;
        """)
        for source in ("found", "frozen", "called"):
            assert_refused(con, source, "behind.found")
        assert_refused(con, "whole", "part")
        assert_refused(con, "part", "whole")
        assert warehouse.mine(con, "called", into="unrelated", replace=True, **OPTIONS) == 2


def test_postgres_keeps_the_views_over_a_replaced_table(postgres_engine):
    con = postgres_engine.con
    con.execute(f"create table nightly as {SALES}")
    warehouse.mine(con, "nightly", into="viewed", **OPTIONS)
    con.execute("create view dashboard as select * from viewed; insert into nightly values (1, 'c')")
    assert warehouse.mine(con, "nightly", into="viewed", replace=True, **OPTIONS) == 6
    with pytest.raises(rulesql.StorageError, match="read by dashboard"):
        warehouse.mine(con, "nightly", into="viewed", replace=True, **OPTIONS | {"measures": ["phi"]})
    assert postgres_engine.rows("select count(lift) from dashboard") == [(6,)]


def test_sqlalchemy(postgres_engine):
    import psycopg
    import sqlalchemy

    postgres_engine.rows(f"create table alchemy as {SALES}")
    [(schema,)] = postgres_engine.rows("select current_schema()")
    address = os.environ["RULESQL_POSTGRES"]
    pool = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(address, options=f"-c search_path={schema}")
    )
    warehouse.mine(pool, "alchemy", into="by_engine", **OPTIONS)
    with pool.connect() as con:
        warehouse.mine(con, "alchemy", into="by_connection", **OPTIONS)
        con.begin()
        warehouse.mine(con, "alchemy", into="rolled_back", **OPTIONS)
        con.rollback()
    pool.dispose()
    assert postgres_engine.tables() & {"by_engine", "by_connection", "rolled_back"} == {
        "by_engine",
        "by_connection",
    }


def test_a_warning_that_is_an_error_leaves_the_old_table(quick_host):
    quick_host.rows(f"create table unnamed as {SALES} union all select null, 'a'")
    quick_host.rows("create table earlier as select 1 as old")
    with warnings.catch_warnings(action="error"), pytest.raises(rulesql.DataWarning):
        warehouse.mine(quick_host.con, "unnamed", into="earlier", replace=True, **OPTIONS)
    assert quick_host.rows("select * from earlier") == [(1,)]


def test_spark_replaces_under_a_full_name_or_puts_the_old_table_back(spark_engine, monkeypatch):
    spark_engine.rows("create table swapped as select 1 as old")
    before = spark_engine.tables()
    into = ("spark_catalog", "default", "swapped")
    with engine_of(spark_engine.con) as engine:
        engine.replace(into, "select 2 as new", "rulesql_spare")
        run = engine.run

        def failing(statement):
            if statement.startswith("alter table `spark_catalog`.`default`.`rulesql_spare_new`"):
                raise KeyboardInterrupt
            return run(statement)

        monkeypatch.setattr(engine, "run", failing)
        with pytest.raises(KeyboardInterrupt):
            engine.replace(into, "select 3 as newer", "rulesql_spare")
    assert spark_engine.rows("select * from swapped") == [(2,)]
    assert spark_engine.tables() == before


def test_spark_knows_a_table_by_its_files(spark_engine):
    spark = spark_engine.con
    spark_engine.rows(f"create table filed as {SALES}")
    spark.read.parquet(*spark.table("filed").inputFiles()).createTempView("by_path")
    assert_refused(spark, "by_path", "spark_catalog.default.filed")
