"""No write destroys a source, or takes the lock off a database that is open."""

import json
import os
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

import rulesql
from rulesql import InputError, StorageError, read_rules, read_table, save
from rulesql.outputs.atomic import storage_errors
from rulesql.sources import open_database, open_source
from rulesql.sources.databases import explained
from rulesql.sources.inputs import SOURCE_COLUMNS

SALES = "receipt,goods\n1,tea\n1,jam\n2,tea\n2,jam\n"
RULES = "select ['tea'] as antecedent, ['jam'] as consequent, 4 as n, 2 as n_a, 2 as n_b, 2 as n_ab"


@pytest.fixture
def con(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text(SALES)
    with duckdb.connect() as con:
        con.execute("copy (from 's.csv') to 's.parquet'")
        yield con


@pytest.mark.parametrize(
    ("setup", "query", "name"),
    [
        ("", "from read_csv('s.csv')", "s.csv"),
        ("", "from s.csv", "s.csv"),
        ("", "select * -- it's all\nfrom range(1), read_parquet(['./*.parquet'])", "s.parquet"),
        ("create view a as from 's*.csv'; create view \"b c\" as from a", 'from "b c"', "s.csv"),
        ("create view a as from 's.csv'", "from query_table('a')", "s.csv"),
        ("create macro a() as table from 's.parquet'", "from a()", "s.parquet"),
        ("create table t as select 1; create temp view t as from 's.csv'", "from t", "s.csv"),
    ],
)
def test_a_file_behind_a_relation(con, tmp_path, monkeypatch, setup, query, name):
    if setup:
        con.execute(setup)
    open_source(con.sql(query))
    SOURCE_COLUMNS.clear()
    before = (tmp_path / name).read_bytes()
    (tmp_path / "other").mkdir()
    monkeypatch.chdir("other")
    os.symlink(tmp_path / name, f"soft-{name}")
    os.link(tmp_path / name, f"hard-{name}")
    for path in (f"../{name}", f"soft-{name}", f"hard-{name}"):
        with pytest.raises(StorageError, match="is an input"):
            save(con.sql(RULES), path, replace=True)
    save(con.sql(RULES), name)
    save(con.sql(RULES), name)
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize(
    "read",
    [
        lambda con: con.read_csv("s.csv"),
        lambda con: con.sql("from read_csv(?)", params=["s.csv"]),
        lambda con: pd.read_csv("s.csv"),
        lambda con: "s.csv",
    ],
)
def test_mined_rules_never_replace_the_sales(con, tmp_path, read):
    SOURCE_COLUMNS.clear()
    rules = rulesql.mine(read(con), basket="receipt", item="goods")
    with pytest.raises(StorageError, match="is an input"):
        save(rules, "s.csv")
    assert (tmp_path / "s.csv").read_text() == SALES


def test_a_file_whose_name_the_query_does_not_show(con):
    sales = con.read_csv("s.csv")  # noqa: F841
    con.execute("set variable file = 's.csv'")
    for table in ("sales", "read_csv(getvariable('file'))"):
        SOURCE_COLUMNS.clear()
        open_source(con.sql(f"select receipt as basket, goods as item from {table}"))
        with pytest.raises(StorageError, match="is an input"):
            save(con.sql(RULES), "s.csv")


def test_a_source_that_has_grown_or_moved_is_still_one(con, tmp_path):
    read_table("s.csv"), read_table("s.parquet")
    (tmp_path / "s.csv").write_text(SALES + "3,tea\n")
    os.rename("s.parquet", "moved.parquet")
    for name in ("s.csv", "moved.parquet"):
        with pytest.raises(StorageError, match="is an input"):
            save(con.sql(RULES), name)
    os.remove("s.csv")
    save(con.sql(RULES), "s.csv")
    save(con.sql(RULES), "s.csv")


def test_a_file_written_after_a_source_with_its_columns_is_no_input(con):
    save(pd.read_csv("s.csv"), "out.csv")
    save(con.sql(RULES), "out.csv")
    assert len(read_rules("out.csv")) == 1


def test_a_string_that_names_no_source_protects_nothing(con):
    save(con.sql(RULES), "rules.csv")
    open_source(con.sql("select 'rules.csv' as a, '*' as b from range(1) where a <> '*.csv'"))
    save(con.sql(RULES), "rules.csv")
    assert len(read_rules("rules.csv")) == 1


@pytest.mark.parametrize("name", ["rules.parquet", "rules.duckdb"])
def test_newer_rules_replace_rules_that_were_read(con, name):
    save(con.sql(RULES), name)
    open_source(read_rules(name))
    save(con.sql(RULES).limit(0), name, replace=True)
    assert len(read_rules(name)) == 0


@pytest.mark.parametrize("source", ["shop.sales", "shop.recent", "mine"])
def test_a_table_that_was_a_source(con, source):
    con.execute("""
        attach 'shop.duckdb' as shop; create table shop.Sales as from 's.csv';
        create table shop.goods as select 1; use shop; create view recent as select goods from sales;
        use memory; create view mine as from shop.recent
    """)
    open_source(source, con)
    SOURCE_COLUMNS.clear()
    for _ in range(2):  # while it is attached, and after
        with pytest.raises(StorageError, match="is an input"):
            save(duckdb.sql(RULES), "shop.duckdb", table="SALES", replace=True)
        save(duckdb.sql(RULES), "shop.duckdb", table="goods", replace=True)
        con.execute("detach database if exists shop")
    with duckdb.connect("shop.duckdb") as shop:
        assert len(shop.table("sales")) == 4


def is_locked(path):
    attempt = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+b'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return subprocess.run([sys.executable, "-S", "-c", attempt, path], capture_output=True).returncode != 0


def attached(path, options=""):
    holder = duckdb.connect()
    holder.execute(f"attach '{path}' as held {options}")
    return holder


posix = pytest.mark.skipif(os.name != "posix", reason="looks at a POSIX lock")


@posix
@pytest.mark.parametrize(
    "hold", [duckdb.connect, lambda path: duckdb.connect(path, config={"threads": 1}), attached]
)
def test_a_database_that_is_open_here_keeps_its_lock(con, hold):
    save(con.sql(RULES), "held.duckdb")
    with hold("held.duckdb"):
        os.link("held.duckdb", "link.duckdb")
        for path in ("held.duckdb", "link.duckdb"):
            save(con.sql(RULES), path, table="more", replace=True)
            assert read_rules(path, table="more").fetchall() == con.sql(RULES).fetchall()
            with open_database(path) as database:
                database.execute("create or replace macro one() as 1")
        assert is_locked("held.duckdb")
    assert not is_locked("held.duckdb")


@posix
@pytest.mark.parametrize(
    "hold", [lambda path: duckdb.connect(path, read_only=True), lambda path: attached(path, "(read_only)")]
)
def test_a_database_that_is_read_only_here(con, hold):
    save(con.sql(RULES), "held.duckdb")
    with hold("held.duckdb") as holder:
        assert len(read_rules("held.duckdb")) == 1
        for rules in (con.sql(RULES), holder.sql(RULES)):
            with pytest.raises(StorageError, match="open read-only in this program"):
                save(rules, "held.duckdb", table="more")
        assert is_locked("held.duckdb")


@posix
@pytest.mark.parametrize("name", ["held", "held.csv", "held.parquet"])
def test_a_database_under_another_suffix(con, name):
    def attempts():
        for read in (read_table, rulesql.read_baskets):
            with pytest.raises(InputError, match="is a database"):
                read(name)
        with pytest.raises((StorageError, InputError), match=r"is a database|cannot tell the format"):
            save(con.sql(RULES), name)

    with attached(name, "(type duckdb)") as holder:
        holder.execute(f"create table held.rules as {RULES}")
        attempts()
        assert len(read_rules(name)) == 1
        assert is_locked(name)
    attempts()


def test_the_lock_message_of_windows():
    error = duckdb.IOException(
        'IO Error: Cannot open file "c:\\a.duckdb": Der Prozess kann nicht auf die Datei zugreifen.\r\n\n'
        "File is already open in \nC:\\Python\\python.exe (PID 77)"
    )
    assert explained("a.duckdb", error).startswith("a.duckdb is locked by C:\\Python\\python.exe (PID 77);")


def test_a_failed_commit_is_told_in_one_plain_line():
    inner = json.dumps({"exception_type": "IO", "exception_message": 'Could not write "a.wal": Disk full'})
    plain = r'as it was: Could not write "a\.wal": Disk full$'
    with pytest.raises(StorageError, match=plain), storage_errors("a.duckdb"):
        raise duckdb.TransactionException(f"TransactionContext Error: Failed to commit: {inner}")


@pytest.mark.parametrize("name", ["r.csv", "r.parquet"])
def test_rules_that_were_read_give_way_to_rules_alone(con, name):
    save(con.sql(RULES), name)
    exceptions = rulesql.counter_examples(name, "s.csv", basket="receipt", item="goods")
    with pytest.raises(StorageError, match="is an input"):
        save(exceptions, name)
    save(rulesql.prune(name), name)
    assert read_rules(name).fetchall() == con.sql(RULES).fetchall()
