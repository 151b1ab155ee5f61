import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rulesql import InputError, StorageError, connect
from rulesql.sources import find_column, is_index_column, open_database, open_source

COLUMNS = {"basket": [1, 1, 2], "item": ["a", "b", None]}
ROWS = [(1, "a"), (1, "b"), (2, None)]


@pytest.fixture
def con():
    with duckdb.connect() as con:
        yield con


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        lambda columns: pa.table(columns).to_reader(),
        lambda columns: duckdb.connect().from_arrow(pa.table(columns)),
    ],
)
def test_frames_and_foreign_relations_can_be_read_twice(con, make):
    used, relation = open_source(make(COLUMNS), con)
    assert used is con
    assert relation.fetchall() == relation.union(con.sql("select 1, 'a' where false")).fetchall() == ROWS


def test_without_con_a_relation_keeps_its_connection_and_a_frame_takes_the_default(con):
    assert open_source(con.sql("select 1"))[0] is con
    assert open_source(pd.DataFrame(COLUMNS))[0] is duckdb.default_connection()


@pytest.mark.parametrize(
    ("created", "name"),
    [
        ("sales", "SALES"),
        ("raw.sales", "raw.sales"),
        ("raw.sales", "memory.raw.sales"),
        ("raw.json", "raw.json"),
        ('"a.b"', "a.b"),
        ('"order lines"', '"order lines"'),
        ('"select"', "select"),
        ('"12"" pans; --"', '12" pans; --'),
    ],
)
def test_table_names(con, created, name):
    con.execute(f"create schema raw; create table {created} as select 42")
    assert open_source(name, con)[1].fetchall() == [(42,)]


def test_a_table_wins_over_a_file_without_a_suffix(con, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales").write_text("a\n1\n")
    assert open_source("sales", con)[1].fetchall() == [(1,)]
    con.execute("create table sales as select 2")
    assert open_source("sales", con)[1].fetchall() == [(2,)]


def test_failures_leave_the_transaction_alive(con, tmp_path):
    (tmp_path / "bad.csv").write_bytes(b"a,b\r\n1,2\n1,2,3\n")
    (tmp_path / "bad.parquet").write_text("not parquet")
    con.execute("begin; create table sales as select 1")
    mistakes = {
        "sale": "the tables are sales",
        "name": "no table, view or file",
        "gone.csv": "no file",
        tmp_path: "is a folder",
        tmp_path / "bad.csv": "line 3",
        tmp_path / "bad.parquet": "cannot read",
    }
    for source, message in mistakes.items():
        with pytest.raises(InputError, match=message):
            open_source(source, con)
    assert con.execute("from sales").fetchall() == [(1,)]


def test_a_broken_view_and_a_thing_that_is_no_table_are_named(con):
    con.execute("create table t (a int); create view v as from t; drop table t")
    with pytest.raises(InputError, match="the view v cannot be read"):
        open_source("v", con)
    with pytest.raises(InputError, match="a list is not a table"):
        open_source([["a", "b"]], con)


def test_pandas_columns_are_typed_from_all_rows_and_the_frame_is_untouched(con):
    ones = [1] * 5000
    frame = pd.DataFrame({"text": [*ones, "x", None], "real": [*ones, 2.5, None]}, dtype=object)
    frame["sparse"] = pd.arrays.SparseArray([False] * 5001 + [True])
    before = frame.copy()
    assert open_source(frame, con)[1].fetchall()[-2:] == [("x", 2.5, False), (None, None, True)]
    pd.testing.assert_frame_equal(frame, before)


def test_tables_and_files_import_neither_pandas_nor_sqlglot(tmp_path):
    (tmp_path / "a.csv").write_text("a;b;c\n1;NA;é\n2;2,5; x\n", encoding="utf-8")
    script = """
import sys
from rulesql.sources import open_source, read_baskets
open_source("a.csv"), read_baskets("a.csv"), open_source("duckdb_tables")
print({"pandas", "sqlglot"} & set(sys.modules))
"""
    environment = {"PYTHONPATH": ":".join(sys.path)}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert done.stdout == b"set()\n"


def test_find_column_forgives_only_what_is_unambiguous(con):
    relation = con.sql('select 1 as " Order ID", 2 as "a b", 3 as a_b')
    assert find_column(relation, "order_id", "basket") == " Order ID"
    assert find_column(relation, "a b", "item") == "a b"
    with pytest.raises(InputError, match="item: 'A B' could mean a b, a_b"):
        find_column(relation, "A B", "item")
    with pytest.raises(InputError, match="by: no column 'x'; the columns are  Order ID, a b, a_b"):
        find_column(relation, "x", "by")


def test_index_columns():
    assert all(map(is_index_column, ["", "Unnamed: 0", "Unnamed: 0.1", "column00", "__index_level_0__"]))
    assert not any(map(is_index_column, ["id", "0", "Unnamed: 3", "column1"]))
    assert not is_index_column("column0", ["column0", "column1"])


def test_a_new_database_has_the_format_of_duckdb_1(tmp_path):
    with open_database(tmp_path / "new.duckdb") as con:
        con.execute("create table t as select 1")
    with duckdb.connect(tmp_path / "new.duckdb") as con:
        tags = con.sql("select tags from duckdb_databases() where database_name = 'new'").fetchall()[0][0]
    assert tags["storage_version"].startswith("v1.4")


def test_what_is_not_a_database_is_refused(tmp_path):
    (tmp_path / "sales.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match="not a DuckDB database"):
        open_database(tmp_path / "sales.csv")
    with pytest.raises(InputError, match="no database"):
        open_database(tmp_path / "gone.duckdb", read_only=True)
    assert not (tmp_path / "gone.duckdb").exists()


def test_a_locked_database_is_named(tmp_path):
    path = tmp_path / "busy.duckdb"
    script = "import duckdb, sys; con = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(StorageError, match=f"is locked by .*PID {holder.pid}"):
            open_database(path)


def test_the_tables_that_an_error_lists_are_the_users():
    with connect() as con, pytest.raises(InputError, match="the database has no tables"):
        open_source("sales", con)
