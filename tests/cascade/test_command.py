import io
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

from rulesql import cascade
from rulesql.cli import main
from tests.cascade.support import blobs, contents, evaluate


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blobs().to_csv("blobs.csv", index=False)

    def run(arguments):
        with pytest.raises(SystemExit) as stop:
            main(["cascade", *arguments.split()])
        return stop.value.code, *capsys.readouterr()

    return run


def test_stores_what_the_library_does(run, con):
    other = blobs(seed=1).rename(columns={"class": "espèce"})
    other.to_csv("other.csv", index=False, sep=";", decimal=",", encoding="cp1252")
    status, out, err = run(
        "blobs.csv other.csv --target CLASS --target espèce --encoding cp1252 --db cascade.duckdb "
        "--clusterers lac,ssc --k 2-3,5 --exclude z --seed 4"
    )
    options = {"clusterers": ["lac", "ssc"], "k": [2, 3, 5], "exclude": "z", "seed": 4}
    summary = evaluate(con, {"blobs": blobs(), "other": blobs(seed=1)}, **options)
    assert status == 0
    assert "other: 60 rows, 2 columns, 3 classes" in err
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), summary.df(), check_dtype=False)
    with duckdb.connect("cascade.duckdb") as stored:
        assert contents(stored) == contents(con)


def test_reads_a_table_of_the_database(run):
    with duckdb.connect("shop.duckdb") as con:
        con.from_df(blobs()).create("customers")
    assert (
        run("customers --target class --k 2 --db shop.duckdb")[1] == run("blobs.csv --target class --k 2")[1]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("blobs.csv --target kind", "no column 'kind'"),
        ("blobs.csv --target class --k two", "--k takes numbers and ranges"),
        ("blobs.csv --target class --target x", "give --target once"),
        ("blobs.csv --target class --db blobs.csv", "not a DuckDB database"),
        ("absent.csv --target class", "absent.csv"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, cause):
    status, out, err = run(arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


FULL_DISK = """
import resource, signal, sys
from rulesql.cli import main

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
main(["cascade", *sys.argv[1:]])
"""


def test_a_full_disk_is_named_and_the_run_resumes(run):
    pytest.importorskip("resource")
    blobs(600).to_csv("large.csv", index=False)
    options = "--target class --clusterers random --k 2-5"
    small, both = f"blobs.csv {options} --db results.duckdb", f"blobs.csv large.csv {options}"
    before = run(small)
    command = [sys.executable, "-c", FULL_DISK, *both.split(), "--db", "results.duckdb"]
    full = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (full.returncode, full.stderr.count("\n")) == (1, 1)
    assert "what was stored is intact" in full.stderr
    assert run(small)[1] == before[1]
    assert run(f"{both} --db results.duckdb")[1] == run(both)[1]


def test_a_locked_database_is_named_and_left_intact(run):
    command = "blobs.csv --target class --k 2 --db results.duckdb"
    before = run(command)
    hold = "import duckdb; con = duckdb.connect('results.duckdb'); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        status, _, err = run(f"{command} --clusterers lac")
        holder.communicate(b"\n")
    assert status == 1
    assert "results.duckdb is locked" in err
    assert run(command)[:2] == before[:2]


def test_groups_and_labels_from_outside(run, con):
    table = blobs().assign(patient=[f"{i // 2:03}" for i in range(60)], segment=["01", "1", "1"] * 20)
    table.to_csv("visits.csv", index=False)
    _, _, err = run(
        "visits.csv --target class --k 2 --groups patient --labels segment --labels-sql x>1 --db v.duckdb"
    )
    clusterers = {name: name for name in ("random", "kmeans", "ssc")}
    clusterers |= {"segment": cascade.Column("segment"), "x>1": cascade.Sql("x>1")}
    evaluate(con, {"visits": table}, k=2, groups="patient", clusterers=clusterers)
    with duckdb.connect("v.duckdb") as stored:
        assert contents(stored) == contents(con)
    assert "reused 0 of 60 results" in err
    assert "for the learner alone" in err


@pytest.mark.parametrize(
    ("option", "shown"),
    [("--seed 0-1", "sd_gain"), ("--indices", "silhouette"), ("--format latex", r"\toprule")],
)
def test_other_outputs(run, option, shown):
    assert shown in run(f"blobs.csv --target class --k 2 --clusterers kmeans {option}")[1]
