import os

import duckdb
import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_info

from rulesql.cascade import workers
from tests.cascade.support import contents, evaluate

pytestmark = pytest.mark.slow

GRID = {
    "clusterers": ["random", "suse", GaussianMixture()],
    "learners": ["c45", LinearSVC(dual=True, tol=1)],  # its random numbers are shared by the whole process
    "enrichments": ["labels", "split"],
}


@pytest.fixture(scope="module")
def serial():
    with duckdb.connect() as con:
        evaluate(con, n_jobs=1, **GRID)
        return contents(con)


def test_threads_give_the_same_results(con, serial):
    evaluate(con, n_jobs=3, clusterers=["random", "suse"], enrichments=GRID["enrichments"])
    with joblib.parallel_config(backend="threading"):
        evaluate(con, n_jobs=3, **GRID)
    assert contents(con) == serial


def test_a_long_run_moves_to_processes_with_the_same_results_and_one_core_each(con, serial, monkeypatch):
    class Reporter(BaseEstimator):
        def __init__(self, report):
            self.report = report

        def fit_predict(self, X):
            return np.full(len(X), self.report())

        fit = fit_predict

    def cores():
        return max(joblib.effective_n_jobs(-1), *(pool["num_threads"] for pool in threadpool_info()))

    monkeypatch.setattr(workers, "_PATIENCE_SECONDS", 0)
    evaluate(con, n_jobs=2, **GRID)
    assert contents(con) == serial
    evaluate(con, n_jobs=2, clusterers={"pid": Reporter(os.getpid), "cores": Reporter(cores)})
    reported = dict(
        con.sql("select clusterer, list(distinct label) from cascade_labels group by all").fetchall()
    )
    assert len(reported["pid"]) > 1
    assert reported["cores"] == [1]


def test_a_dask_cluster_gives_the_same_results(con, serial):
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**local) as cluster,
        distributed.Client(cluster),
        distributed.get_task_stream() as stream,
        joblib.parallel_config(backend="dask"),
    ):
        evaluate(con, n_jobs=-1, **GRID)
    assert len(stream.data) >= 40
    assert contents(con) == serial
