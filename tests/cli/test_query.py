import io
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest

from rulesql.measures import REGISTRY


def test_a_pipe_gets_csv_at_full_precision(run):
    out = run("query", "select 1 / 3 as a, ['x,y'] as a, '=1+1' as b, lift(100, 20, 50, 18) as c").out
    assert out.splitlines()[1] == '0.3333333333333333,"[""x,y""]",\'=1+1,1.8'


def test_a_terminal_gets_a_table_in_which_text_stays_text(run):
    sql = "select range as n, ['[bold]a,b', chr(27) || '[2J :smile:'] as \"[i]\" from range(1234)"
    shown = run("query", sql, "--show", 2, terminal=80)
    header, _, *rows = (line.strip() for line in shown.out.splitlines())
    assert header.split() == ["n", "[i]"]
    assert rows == [f'{n}  "[bold]a,b", \\x1b[2J :smile:' for n in (0, 1)]
    assert "1,232 more rows" in shown.err


def test_a_narrow_terminal_hides_whole_columns_and_cuts_no_number(run):
    shown = run("query", "select 123456789012 as a, 1e-9::double as b, 123456789012 as c", terminal=24)
    assert shown.out.splitlines()[2].split() == ["123456789012", "1e-09"]
    assert "Not shown: c." in shown.err


def test_measures(run):
    assert [row["name"] for row in run("measures").rows] == list(REGISTRY)
    assert all(name in run("measures", terminal=80).out for name in ("ip3e", "0 to 1"))


def test_sql_from_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeffselect 'é' as a;".encode())))
    assert run("query", "-").rows == [{"a": "é"}]


def test_a_database_is_written_only_by_statements_that_write(run):
    assert "no database shop.duckdb" in run("query", "select 1", "--db", "shop.duckdb").error
    assert run("query", "create table t as select 7 as a", "--db", "shop.duckdb").status == 0
    before = Path("shop.duckdb").read_bytes()
    with duckdb.connect("shop.duckdb", read_only=True):
        assert run("query", "from t", "--db", "shop.duckdb").rows == [{"a": "7"}]
    assert Path("shop.duckdb").read_bytes() == before


def test_output(run):
    Path("sales.csv").write_text("a\n1\n")
    assert run("query", "select a + 1 from 'sales.csv'", "-o", "out.parquet").out == ""
    assert duckdb.read_parquet("out.parquet").fetchall() == [(2,)]
    assert "is an input" in run("query", "select a + 1 from sales.csv", "-o", "sales.csv").error
    assert Path("sales.csv").read_text() == "a\n1\n"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["query", "selec 1"], "syntax error"),
        (["query", "from nowhere"], "nowhere does not exist"),
        (["query", " "], "the query is empty"),
        (["query", "select error('a' || chr(27) || 'b')"], r"a\x1bb"),
        (["query", "select ip3e(10, 20, 5, 5)"], "n_a"),
        (["query"], "Missing argument"),
        (["qury"], "Did you mean 'query'"),
    ],
)
def test_a_mistake_gets_one_line(run, args, message):
    outcome = run(*args)
    assert message in outcome.error
    assert outcome.err.count("\n") == 1


def start(*args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "rulesql", *args], text=True, **pipes)


def test_a_reader_that_stops_early_gets_no_complaint():
    with start("query", "from range(500000)") as process:
        assert process.stdout.readline() == "range\n"
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c(tmp_path):
    flag = tmp_path / "started.csv"
    sql = f"copy (select 1) to '{flag}'; select sum(hash(range)) from range(1000000000000)"
    with start("query", sql) as process:
        while not flag.exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)  # for the second statement to get going
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=20) == ("", "error: interrupted\n")
        finally:
            process.kill()
        assert process.returncode == 130


@pytest.mark.parametrize(
    "sql",
    [
        "create temp table copied as from 'sales.csv'; select count(*) from copied",
        "summarize 'sales.csv'",
        "set variable path = 'sales.csv'; select count(*) from read_csv(getvariable('path'))",
        "describe sales.csv",
        "select count(*) from query('from ''sales.csv''')",
    ],
)
def test_no_file_that_a_statement_reads_is_the_output(run, sql):
    Path("sales.csv").write_text("a\n1\n")
    assert "is an input" in run("query", sql, "-o", "sales.csv").error
    assert Path("sales.csv").read_text() == "a\n1\n"


def test_no_table_is_written_into_a_transaction_that_is_left_open(run):
    output = ["--db", "shop.duckdb", "-o", "shop.duckdb"]
    assert "commit it first" in run("query", "begin; select 7 as a", *output).error
    assert run("query", "begin; create table t as select 7 as a; commit; from t", *output).status == 0
    with duckdb.connect("shop.duckdb") as con:
        assert con.table("result").fetchall() == [(7,)]
