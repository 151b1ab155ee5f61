"""Resuming, extending and refusing runs, and keeping what is stored."""

import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from rulesql import DataWarning, InputError, StorageError, cascade
from tests.cascade.support import CALLS, RESULTS, Watched, blobs, contents, evaluate, one

ALL = (*RESULTS, "runs", "estimators", "datasets", "columns", "rows")
ROOT = Path(__file__).parents[2]
TWO = {"blobs": blobs(), "narrow": blobs(seed=1).drop(columns="z")}


def in_one_go(*args, **options):
    with duckdb.connect() as other:
        evaluate(other, *args, **options)
        return contents(other)


def test_a_finished_run_computes_and_changes_nothing(con):
    first = evaluate(con, clusterers=[Watched("spy")]).fetchall()
    before = contents(con, ALL)
    assert evaluate(con, clusterers=[Watched("spy")]).fetchall() == first
    assert (len(CALLS["spy"]), contents(con, ALL)) == (20, before)


def test_extending_computes_only_what_is_new_and_ends_the_same(con):
    evaluate(con, clusterers=[Watched("spy"), "lac"], learners=[Watched("learner")])
    CALLS.clear()
    more = {"clusterers": ["ssc", "lac", Watched("spy")], "learners": ["c45", Watched("learner")]}
    evaluate(con, TWO, **more)
    assert [x.shape[1] for x, _, _ in CALLS["spy"]] == [2] * 20
    assert len(CALLS["learner"]) == 10 + 40
    evaluate(con, TWO, enrichments=["centres", "split"], **more)
    assert len(CALLS["spy"]) == 20
    assert contents(con) == in_one_go(TWO, enrichments=["labels", "centres", "split"], **more)


def test_an_interrupted_run_keeps_its_finished_units(con, monkeypatch):
    class Interrupting(list):
        def append(self, call):
            if len(self) == 9:
                raise KeyboardInterrupt
            super().append(call)

    with monkeypatch.context() as patch:
        patch.setitem(CALLS, "spy", Interrupting())
        with pytest.raises(KeyboardInterrupt):
            evaluate(con, clusterers=[Watched("spy")])
    assert one(con, "select status from cascade_runs") == "running"
    assert len(cascade.summary(con)) == 0
    evaluate(con, clusterers=[Watched("spy")])
    assert len(CALLS["spy"]) == 20 - 8
    assert one(con, "select status from cascade_runs") == "complete"
    assert contents(con) == in_one_go(clusterers=[Watched("spy")])


KILLED_IN_MID_WRITE = """
import os, signal, sys, duckdb
from rulesql.cascade import database, evaluation, planning
from tests.cascade.support import evaluate

insert, written = database.RunTables.insert, []

def insert_then_die(self, table, rows):
    insert(self, table, rows)
    written.append(table)
    if written.count("cascade_clusterings") == 4:
        os.kill(os.getpid(), signal.SIGKILL)

database.RunTables.insert, evaluation._UNSAVED_SECONDS = insert_then_die, 0
planning._SMALL_TASK = 0
evaluate(duckdb.connect(sys.argv[1]))
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_run_killed_in_mid_write_resumes_to_the_same_numbers(tmp_path):
    expected, path = in_one_go(), tmp_path / "cascade.duckdb"
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_MID_WRITE, path], cwd=ROOT, check=False)
    assert killed.returncode == -signal.SIGKILL
    with duckdb.connect(path) as con:
        assert [len(contents(con)[table]) for table in ("errors", "labels")] == [7, 3 * 2 * 60]
        evaluate(con)
        assert contents(con) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed = 0, not 1"),
        ({"k": [2]}, r"k = \[2, 3\], not \[2\]"),
        ({"datasets": {"new": blobs(), "blobs": blobs(seed=1)}}, "data set 'blobs'"),
        ({"datasets": {"blobs": blobs()[::-1]}}, "data set 'blobs'"),
        ({"exclude": "z"}, "data set 'blobs'"),
        ({"categorical": "z"}, "data set 'blobs'"),
        (
            {"clusterers": {"lac": "lac", "kmeans": KMeans(n_init=3)}},
            r"not sklearn.KMeans\(n_clusters=k, n_init=3\)",
        ),
        ({"learners": {"c45": "dlg"}}, "learner 'c45'"),
    ],
)
def test_other_data_or_settings_are_refused(con, change, cause):
    evaluate(con)
    before = contents(con, ALL)
    with pytest.raises(InputError, match=f"{cause}.*another name"):
        evaluate(con, **change)
    assert contents(con, ALL) == before


def test_a_difference_deep_in_a_pipeline_is_noticed(con):
    def pipeline(function, n_components):
        return [make_pipeline(FunctionTransformer(function), PCA(n_components), Watched())]

    evaluate(con, clusterers=pipeline(lambda x: x + 1, 1))
    evaluate(con, clusterers=pipeline(lambda x: x + 1, 1))
    for other in (pipeline(lambda x: x + 2, 1), pipeline(lambda x: x + 1, 2)):
        with pytest.raises(InputError, match="clusterer 'Pipeline'"):
            evaluate(con, clusterers=other)


def test_runs_keep_apart(con):
    first = evaluate(con, run="it's").fetchall()
    second = evaluate(con, run="second", seed=1).fetchall()
    assert cascade.summary(con, "it's").fetchall() == first
    assert first[0][1:] != second[0][1:]
    with pytest.raises(InputError, match="name a run; the runs are it's, second"):
        cascade.summary(con)


@pytest.mark.parametrize(
    ("role", "others", "n_failures"), [("clusterer", ["kmeans"], 10), ("learner", ["c45"], 10)]
)
def test_a_failure_is_recorded_and_the_rest_goes_on(con, role, others, n_failures):
    options = {f"{role}s": [Watched(failing_width=3), *others]}
    for _ in range(2):
        with pytest.warns(DataWarning, match=f"on blobs, the {role} Watched raised RuntimeError: too wide"):
            summary = evaluate(con, TWO, **options)
        assert con.sql("select dataset, count(*) from cascade_failures group by all").fetchall() == [
            ("blobs", n_failures)
        ]
    assert sorted(summary.select("n_datasets").fetchall()) == [(1,), (2,)]
    assert one(con, "select status from cascade_runs") == "partial"


def test_a_failure_is_forgotten_once_it_is_made_good(con, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Watched, "predict", lambda self, X: X)
        with pytest.warns(DataWarning, match="one whole number for each row"):
            evaluate(con, clusterers=[Watched()])
    evaluate(con, clusterers=[Watched()])
    assert contents(con) == in_one_go(clusterers=[Watched()])


@pytest.mark.parametrize(
    "theirs",
    ["table cascade_errors", "table Cascade_Runs", "view cascade_summary", "temp table cascade_labels"],
)
def test_a_users_table_of_the_same_name_is_not_touched(con, theirs):
    con.execute(f"create {theirs} as select 42 as run")
    name = theirs.split()[-1]
    with pytest.raises(StorageError, match=f"{name.lower()} was not made by rulesql"):
        evaluate(con)
    assert con.sql(f"from {name}").fetchall() == [(42,)]
    assert con.sql("show tables").fetchall() == [(name,)]


def test_results_go_to_the_current_schema_and_may_be_extended(con):
    con.execute("create table cascade_errors (mine int); create schema study; use study")
    evaluate(con)
    con.execute("alter table cascade_errors add column note varchar; drop view cascade_summary")
    assert len(evaluate(con, clusterers=["ssc"])) == 2
    assert one(con, "select count(*) from main.cascade_errors") == 0


def test_a_newer_format_is_refused(con):
    evaluate(con)
    con.execute("update cascade_runs set format_version = 3, rulesql_version = '9.0'")
    for call in (lambda: evaluate(con, run="other"), lambda: cascade.summary(con)):
        with pytest.raises(StorageError, match=r"format version 3, written by rulesql 9\.0.*upgrade"):
            call()


def test_a_read_only_database_is_read_but_not_written(tmp_path):
    with duckdb.connect(tmp_path / "r.duckdb") as con:
        summary = evaluate(con).fetchall()
    with duckdb.connect(tmp_path / "r.duckdb", read_only=True) as con:
        with pytest.raises(StorageError, match=r"read-only.*intact"):
            evaluate(con, clusterers=["ssc"])
        assert cascade.summary(con).fetchall() == summary


def test_an_open_transaction_is_left_alone(con):
    con.execute("begin; create table mine as select 1")
    with pytest.raises(InputError, match="open transaction"):
        evaluate(con)
    con.execute("commit")
    assert con.sql("show tables").fetchall() == [("mine",)]
