"""`connect` and `register`."""

import gc
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

import rulesql

SCORE = "select round(ip3e(100, 20, 50, 18), 6), lift(100, 20, 50, 18)"
PAIRS = "select count(*) from {}(sales, basket, item)"
SALES = "create table sales as select range // 2 as basket, range % 2 as item from range(4)"


def assert_works(con, macros=("pair_rules", "mine_rules")):
    assert con.execute(SCORE).fetchall() == [(0.981145, 1.8)]
    for macro in macros:
        assert con.execute(PAIRS.format(macro)).fetchall() == [(2,)]


def database(path):
    with duckdb.connect(path) as con:
        con.execute(SALES)
    return path


def test_a_closed_cursor_leaves_its_functions_behind():
    con = duckdb.connect()
    con.execute(SALES)
    rulesql.register(con.cursor()).close()
    gc.collect()
    assert_works(con, ["rulesql.pair_rules", "rulesql.mine_rules"])


@pytest.mark.parametrize("read_only", [True, False])
def test_registering_again_leaves_the_file_unchanged(tmp_path, read_only):
    path = database(tmp_path / "shop.duckdb")
    before = path.read_bytes()
    with (
        rulesql.connect(path, read_only=read_only) as first,
        rulesql.connect(path, read_only=read_only) as second,
    ):
        assert_works(rulesql.register(first))
        assert_works(second)
    assert path.read_bytes() == before


@pytest.mark.parametrize("ending", ["commit", "rollback"])
def test_inside_a_transaction(ending):
    con = duckdb.connect()
    con.execute(SALES)
    con.execute("begin; insert into sales values (abs(9), 9)")
    assert_works(rulesql.register(con))
    con.execute(ending)
    assert_works(con.cursor(), ["rulesql.pair_rules"])
    assert_works(rulesql.register(con))
    assert len(con.table("sales")) == 4 + (ending == "commit")


@pytest.mark.parametrize("name", ["rulesql", "cascade"])
def test_any_file_name(tmp_path, name):
    with rulesql.connect(database(tmp_path / f"{name}.duckdb")) as con:
        assert_works(con)


def test_a_users_schema_called_rulesql_stays_in_reach():
    con = duckdb.connect()
    con.execute(f"{SALES}; create schema rulesql; create table rulesql.mine as select 1")
    assert_works(rulesql.register(con))
    assert con.sql("from rulesql.mine").fetchall() == [(1,)]


def test_a_users_functions_are_left_alone_and_play_no_part():
    def own(a, b, c, d):
        return -2.0

    con = duckdb.connect()
    con.execute(f"{SALES}; create macro lift(a, b, c, d) as -1; create temp macro support(x) as -3")
    con.create_function("ipee", own, ["BIGINT"] * 4, "DOUBLE")
    rulesql.register(con)
    assert con.sql("select lift(4, 2, 2, 1), ipee(4, 2, 2, 1), support(0)").fetchall() == [(-1, -2, -3)]
    assert con.sql("select distinct lift, ipee, support from pair_rules(sales, basket, item)").fetchall() == [
        (1, 0.75, 1)
    ]


def test_no_name_is_a_built_in_or_a_reserved_word():
    query = """select function_name from duckdb_functions()
        union select keyword_name from duckdb_keywords() where keyword_category <> 'unreserved'"""
    taken = {name for (name,) in duckdb.connect().sql(query).fetchall()}
    assert not taken & {*rulesql.measures.REGISTRY, "contingency", "pair_rules", "mine_rules"}


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_through_pandas():
    assert pd.read_sql(SCORE, rulesql.connect()).to_numpy().tolist() == [[0.981145, 1.8]]


def test_pair_rules_reads_a_table_whatever_its_names():
    con = rulesql.connect()
    con.execute("create table items as select range // 2 as item, range % 2 as basket, 0 as n from range(4)")
    assert con.sql("select n_ab from pair_rules(items, item, basket)").fetchall() == [(2,), (2,)]


def test_pair_rules_spills_to_disk(tmp_path):
    con = rulesql.connect(config={"memory_limit": "120MB", "threads": 1, "temp_directory": str(tmp_path)})
    con.execute("create view sales as select range // 2 as basket, range % 1000 as item from range(6000000)")
    assert con.sql("select count(*), sum(n_ab) from pair_rules(sales, basket, item)").fetchall() == [
        (1000, 6_000_000)
    ]


def test_one_score_on_the_default_connection_loads_no_heavy_library():
    script = f"""import sys, duckdb, rulesql
rulesql.register()
print(duckdb.sql({SCORE!r}).fetchall(), {{"numba", "pandas", "sklearn", "sqlglot"}} & set(sys.modules))"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.strip() == "[(0.981145, 1.8)] set()"
