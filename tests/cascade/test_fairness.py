"""Nothing may lower an error but what a clusterer finds. benchmarks/cascade.py has many trials."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_diabetes

from rulesql import DataWarning, InputError, cascade
from rulesql.cascade.folds import draw_halves
from tests.cascade.support import blobs, evaluate, one


class EachAlone(BaseEstimator):
    def fit(self, X):
        self.labels_ = np.arange(len(X))
        return self


class ByPosition(BaseEstimator):
    def fit(self, X):
        self.labels_ = np.arange(len(X)) * 2 // len(X)
        return self


class PredictsByPosition(ByPosition):
    def predict(self, X):
        return np.arange(len(X)) * 2 // len(X)


def noise(n_rows=120, seed=0):
    """Sorted by class, which nothing else tells."""
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4))).add_prefix("x")
    return table.assign(**{"class": np.repeat(["a", "b"], n_rows // 2)})


def least_error(con):
    return one(con, "select least(min(balanced_error), min(balanced_error_alone)) from cascade_comparisons")


def features(con):
    return [name for (name,) in con.sql("select name from cascade_columns order by ordinal").fetchall()]


def n_split(con, key):
    """How often the rows with one value of `key` are in both halves."""
    groups = f"select 1 from cascade_folds join cascade_rows using (row_id) group by repetition, {key}"
    return len(con.sql(f"{groups} having min(half) < max(half)"))


def test_a_clusterer_that_puts_each_row_alone_gains_nothing(con, data):
    with pytest.warns(DataWarning, match="found nothing in 10 folds"):
        summary = evaluate(con, data / "uci" / "vowel.csv", clusterers=[EachAlone()], learners="dlg")
    assert summary.select("wins, trivial_folds").fetchall() == [(0, 10)]


def test_the_order_of_rows_tells_a_clusterer_nothing(con):
    evaluate(con, noise(), clusterers=[ByPosition(), PredictsByPosition()])
    assert least_error(con) > 0.4


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Id", np.arange(1, 121)),
        ("v", np.arange(120, 0, -1) * 10),
        ("v", np.arange(120) ** 2),
        ("v", np.arange(120) / 7),
        ("v", pd.date_range("2024-01-01", periods=120)),
        ("v", pd.array([None, *range(119)], "Int64")),
        ("v", np.r_[np.random.default_rng(0).permutation(60), 60 + np.random.default_rng(1).permutation(60)]),
        ("patientId", np.repeat(np.arange(40) ** 2, 3)),
        ("v", [f"row {i}" for i in range(120)]),
    ],
)
def test_row_numbers_are_no_feature(con, name, values):
    with pytest.warns(DataWarning, match=f"left out '{name}'.*keep"):
        evaluate(con, noise().assign(**{name: values}))
    assert features(con) == ["x0", "x1", "x2", "x3"]


def test_row_numbers_can_be_asked_for_and_measurements_stay(con):
    table = noise().assign(Id=range(120), age=np.arange(120) // 3, dose=np.sort(noise(seed=1)["x0"]))
    evaluate(con, table, keep="id")
    assert features(con)[4:] == ["Id", "age", "dose"]
    assert least_error(con) < 0.05


@pytest.mark.parametrize("extra", [{}, {"Id": range(600)}, {"name": [f"r{i}" for i in range(600)]}])
@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
def test_equal_rows_share_a_half(con, extra):
    table = noise()
    table.loc[::9, "x1"] = np.nan
    evaluate(con, pd.concat([table] * 5, ignore_index=True).assign(**extra), enrichments=["labels", "split"])
    assert n_split(con, "row_id % 120") == 0
    assert least_error(con) > 0.4


def test_rows_that_are_equal_by_chance_are_learnt(con):
    bits = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 3))).add_prefix("x")
    table = bits.assign(**{"class": bits["x0"] & bits["x1"]})
    with pytest.warns(DataWarning, match="common cases"):
        evaluate(con, table)
    assert one(con, "select max(error) from cascade_errors") == 0
    with pytest.raises(InputError, match="another equal_rows"):
        evaluate(con, table, equal_rows="together")


def test_a_group_stays_in_one_half(con):
    visits = noise(60).loc[np.repeat(range(60), 6)].assign(patient=lambda t: [f"p{i}" for i in t.index])
    visits.iloc[:, :4] += np.random.default_rng(1).normal(0, 0.05, (360, 4))
    evaluate(con, visits.reset_index(drop=True), groups="patient", enrichments=["labels", "split"])
    assert n_split(con, "group_name") == 0
    assert least_error(con) > 0.35
    assert cascade.dataset(con, "data").columns == ["row_id", "patient", "x0", "x1", "x2", "x3", "class"]
    with pytest.raises(InputError, match="'patient' is missing in 6 rows"):
        evaluate(con, visits.replace("p3", None), groups="patient", run="other")


@pytest.mark.parametrize("seed", range(20))
def test_groups_are_dealt_evenly_with_every_class_in_both_halves(seed):
    random = np.random.default_rng(seed)
    ties = np.repeat(np.arange(60), random.integers(1, 7, 60))
    classes = np.where(random.random(len(ties)) < 0.8, ties % 3, 0)
    classes[[0, -1]] = 3
    halves = draw_halves(classes, ties, seed)
    for half in halves:
        assert (pd.Series(half).groupby(ties).nunique() == 1).all()
        assert (pd.crosstab(classes, half, normalize="index").to_numpy() > 0.33).all()
    assert len({half.tobytes() for half in halves}) == 5


def test_a_class_that_cannot_be_in_both_halves_is_set_aside(con):
    stray = pd.DataFrame({"x": [9.0, 9.0], "y": 9.0, "z": 9.0, "class": "unknown"})
    with pytest.warns(DataWarning, match="left out 2 rows whose class cannot be in both halves: 'unknown'"):
        evaluate(con, {"clean": blobs(), "stray": pd.concat([stray, blobs()], ignore_index=True)})
    assert one(con, "select count(distinct (balanced_error, gain)) from cascade_comparisons") == 1
    assert one(con, "select min(row_id) from cascade_labels where dataset = 'stray'") == 2


def test_a_measurement_is_no_target(con):
    diabetes = load_diabetes(as_frame=True).frame
    ages = blobs(900).assign(target=20 + np.arange(900) % 45)
    for table in (diabetes, diabetes.assign(target=diabetes["target"] / 7), ages):
        with pytest.raises(InputError, match="a measurement rather than classes"):
            evaluate(con, table, target="target")
    assert len(evaluate(con, ages, target="target", categorical="target")) == 1
    assert len(evaluate(con, ages.assign(target=ages["target"] - 20), target="target", run="codes")) == 1


class WithK(BaseEstimator):
    def __init__(self, k=5):
        self.k = k

    def fit(self, X):
        self.labels_ = np.argsort(np.argsort(X[:, 0])) * self.k // len(X)
        return self


def test_a_clusterer_is_stored_as_it_was_run(con):
    with pytest.warns(DataWarning, match="n_clusters=11, but runs at k = 2, 3"):
        evaluate(con, clusterers={"eleven": KMeans(11, n_init=1), "k": WithK()})
    assert one(con, "select definition from cascade_estimators where name = 'eleven'") == (
        "sklearn.KMeans(n_clusters=k, n_init=1)"
    )
    found = con.sql("select k, count(distinct label) from cascade_labels where clusterer = 'k' group by k")
    assert sorted(found.fetchall()) == [(2, 2), (3, 3)]


def test_a_clusterer_that_finds_only_noise_is_flagged(con):
    with pytest.warns(DataWarning, match="'dbscan' found nothing in 10 folds of blobs"):
        summary = evaluate(con, clusterers={"dbscan": DBSCAN(eps=1e-6), "kmeans": "kmeans"})
    assert dict(summary.select("clusterer, trivial_folds").fetchall()) == {"dbscan": 10, "kmeans": 0}
    assert "dbscan found nothing in 10 folds" in cascade.verdict(con)[0]
