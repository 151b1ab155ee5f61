"""What a paper needs beside the tests: seeds, classes, timings, indices, tables, the diagram and the page."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import stats
from sklearn import metrics

from rulesql import cascade, plots, report
from rulesql.learners import C45
from tests.cascade.support import blobs, evaluate, one
from tests.cascade.test_protocol import FEATURES, FOLDS, is_test, labels
from tests.cascade.test_views import store

STEPS = np.linspace(0, 0.009, 10)


@pytest.fixture
def study(con):
    """Ten data sets, on which two clusterers help alike and one harms."""
    store(con, {"a_1 & <b>": 0.0502 + STEPS, "b|c": 0.0503 + STEPS[::-1], "bad": -0.0202 - STEPS})
    con.execute("insert into cascade_runs (run, protocol) values ('r', 2)")
    return con


def test_the_spread_over_seeds(con):
    options = {"clusterers": ["random", "kmeans"]}
    summary = evaluate(con, seed=range(3), run="s", **options).df()
    evaluate(con, seed=1, run="the same seed again", **options)
    evaluate(con, {"blobs": blobs(seed=1)}, seed=5, run="other data", **options)
    assert sorted(set(summary["run"])) == ["s/0", "s/1", "s/2"]
    by_clusterer = summary.groupby("clusterer")
    expected = by_clusterer["mean_balanced_error"].agg(["count", "mean", "std"])
    expected["first"] = by_clusterer["rank"].agg(lambda ranks: (ranks == 1).sum())
    found = con.sql("""
        select n_seeds, mean_balanced_error, sd_balanced_error, times_first
        from cascade_seeds where list_contains(runs, 's/0') order by clusterer
    """)
    np.testing.assert_allclose(found.fetchall(), expected, rtol=1e-9)


def test_errors_by_class_and_timings(con):
    evaluate(con)
    x, truth, recalls = blobs()[FEATURES], blobs()["class"], []
    for fold in FOLDS:
        test = is_test(con, *fold)
        predicted = C45().fit(x[~test], truth[~test]).predict(x[test])
        recalls.append(metrics.recall_score(truth[test], predicted, average=None))
    found = con.sql("from cascade_class_errors order by class").df()
    assert found["class"].tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(found["error_alone"], 1 - np.mean(recalls, axis=0), rtol=1e-9)
    assert found["error"].mean() == pytest.approx(one(con, "select balanced_error from cascade_comparisons"))
    timed = "select clusterer, n_folds, learning_seconds > 0, clustering_seconds > 0 from cascade_timings"
    assert sorted(con.sql(timed).fetchall()) == [("kmeans", 10, True, True), ("none", 10, True, None)]


def test_indices_are_scikit_learns(con):
    evaluate(con)
    assert len(con.table("cascade_indices")) == 0
    expected = []
    for fold in FOLDS:
        test, table = is_test(con, *fold), blobs()
        x = stats.zmap(table.loc[test, FEATURES].to_numpy(), table.loc[~test, FEATURES].to_numpy())
        for _, label in labels(con, *fold)[test].items():
            agreement = [metrics.adjusted_rand_score, metrics.normalized_mutual_info_score]
            scores = [each(table.loc[test, "class"], label) for each in agreement]
            expected.append([*scores, metrics.silhouette_score(x, label)])
    for _ in range(2):
        found = cascade.indices(con).select("adjusted_rand, mutual_information, silhouette").fetchall()
        np.testing.assert_allclose(found, [pd.DataFrame(expected).mean()], rtol=1e-9)
    assert len(con.table("cascade_fold_indices")) == 20


def test_markdown(study):
    assert cascade.to_markdown(study).splitlines()[2:6] == [
        "| c45 | labels | (alone) | 50.0 |  |  |  |  |  |",
        r"|  |  | b\|c | 44.5 | +5.5\*\* | 10/0 | 0.002 | 0.006 | 1 (1 to 2) |",
        r"|  |  | a\_1 \& \<b\> | 44.5 | +5.5\*\* | 10/0 | 0.002 | 0.006 | 2 (1 to 2) |",
        r"|  |  | bad | 52.5 | -2.5\*\* | 0/10 | 0.002 | 0.006 | 3 |",
    ]


def test_latex(study):
    lines = cascade.to_latex(study).splitlines()
    assert r" &  & bad & 52.5 & $-$2.5\rlap{$^{**}$} & 0/10 & 0.002 & 0.006 & 3 \\" in lines
    assert any(r"a\_1 \& \textless{}b\textgreater{}" in line for line in lines)
    assert {line.replace(r"\&", "").count("&") for line in lines if line.endswith(r"\\")} == {8}


def test_the_page_has_the_verdict_and_the_learners_own_error(study, tmp_path):
    [paragraph] = cascade.verdict(study)
    assert "50.0% for the learner alone" in paragraph
    assert (
        "Shown to help: b|c, a_1 & <b>. Shown to harm: bad. The data cannot tell which is best" in paragraph
    )
    page = report(study, tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Shown to harm: bad" in page
    assert "50.00%" in page
    assert "a_1 & <b>" not in page


def test_one_data_set_is_judged_by_its_f_test(con):
    store(con, {"good": [[0.1, 0.11]], "idle": [[0.02, -0.01]]})
    con.execute("insert into cascade_runs (run, protocol) values ('r', 2)")
    assert "Shown to help: good on d0. There are too few" in cascade.verdict(con)[0]


def test_the_diagram_joins_the_ranks_that_cannot_be_told_apart(study):
    figure = plots.cascade_critical_difference(study)
    bars = [tuple(line.get_xdata()) for line in figure.axes[0].lines if line.get_linewidth() > 2]
    assert bars == [(1.5, 1.5)]
    texts = {text.get_text().strip() for text in figure.findobj(Text)}
    assert {"3.00  bad", "critical difference 1.05"} <= texts
