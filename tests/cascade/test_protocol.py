import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from rulesql import DataWarning, cascade, clusterers
from rulesql.cascade.halves import Halves
from rulesql.estimators.features import encode
from rulesql.learners import C45
from tests.cascade.support import CALLS, Watched, blobs, contents, evaluate, one

FOLDS = [(repetition, test_half) for repetition in range(5) for test_half in (0, 1)]
FEATURES = ["x", "y", "z"]


def is_test(con, repetition, test_half):
    halves = con.sql(f"select half from cascade_folds where repetition = {repetition} order by row_id")
    return halves.fetchnumpy()["half"] == test_half


def of_fold(con, table, repetition, test_half):
    return con.sql(f"from cascade_{table} where repetition = {repetition} and test_half = {test_half}").df()


def labels(con, *fold):
    return of_fold(con, "labels", *fold).pivot(index="row_id", columns="k", values="label")


def test_folds_are_stratified_and_differ(con):
    table = blobs(61).assign(**{"class": ["a"] * 39 + ["b"] * 19 + ["rare"] * 3})
    evaluate(con, {"t": table})
    halves = [is_test(con, repetition, 1) for repetition in range(5)]
    for half in halves:
        assert half.sum() in (30, 31)
        assert (pd.Series(2 * half - 1).groupby(table["class"]).sum().abs() == 1).all()
    assert len({half.tobytes() for half in halves}) == 5


def test_a_clusterer_is_fitted_on_the_features_of_the_training_half_alone(con):
    table = blobs()
    evaluate(
        con, clusterers=[Watched("spy")], learners=["c45", "dlg"], enrichments=["labels", "centres", "split"]
    )
    assert len(CALLS["spy"]) == 10 * 2  # once for each fold and k, whatever the learners and enrichments
    for fold, (given, args, kwargs) in zip(np.repeat(FOLDS, 2, axis=0), CALLS["spy"], strict=True):
        np.testing.assert_allclose(given, stats.zscore(table.loc[~is_test(con, *fold), FEATURES]))
        assert (args, kwargs) == ((), {})


def test_test_rows_do_not_move_the_clusters_of_the_training_half(con):
    table = blobs().assign(word=lambda t: np.where(t["x"] > 1, "high", "low"))
    models = ["kmeans", "lac", "ssc", "suse", GaussianMixture()]
    evaluate(con, {"t": table}, clusterers=models, run="plain")
    test = con.sql("from cascade_folds where repetition = 0 order by row_id").fetchnumpy()["half"] == 0
    table.loc[test, ["x", "y", "word"]] = [1000.0, np.nan, "aardvark"]
    evaluate(con, {"t": table}, clusterers=models, run="changed")
    agreements = """
        select count(*) = 2 and min(label) = max(label)
        from cascade_labels join cascade_folds using (run, repetition, row_id)
        where repetition = 0 and test_half = 0 and half = 1 group by clusterer, k, row_id
    """
    assert con.sql(agreements).fetchall() == [(True,)] * (5 * 2 * 30)


def test_errors_can_be_recomputed_from_the_tables(con):
    table = blobs(80).assign(**{"class": lambda t: t["class"].replace("c", "b")})
    evaluate(con, {"t": table}, clusterers=["ssc"])
    for fold in FOLDS:
        test, truth = is_test(con, *fold), table["class"]
        errors = of_fold(con, "errors", *fold).set_index("enrichment")
        added = labels(con, *fold).astype(str).add_prefix("k")
        for enrichment, x in {"none": table[FEATURES], "labels": table[FEATURES].join(added)}.items():
            predicted = C45().fit(x[~test], truth[~test]).predict(x[test])
            expected = [
                np.mean(predicted != truth[test]),
                1 - balanced_accuracy_score(truth[test], predicted),
            ]
            assert list(errors.loc[enrichment, ["error", "balanced_error"]]) == pytest.approx(expected)


def test_centres_adds_the_means_and_weights_of_each_cluster(con):
    evaluate(con, clusterers=["lac"], learners=[Watched("learner")], enrichments=["centres"], k=3)
    train, label = ~is_test(con, 0, 0), labels(con, 0, 0)[3]
    x, label = blobs().loc[train, FEATURES], label[train]
    weights = np.stack(of_fold(con, "weights", 0, 0).sort_values("label")["weights"])[label]
    numbers = stats.zscore(np.hstack([x, x.groupby(label).transform("mean"), weights]))
    np.testing.assert_allclose(CALLS["learner"][1][0], np.hstack([numbers, np.eye(3)[label]]), atol=1e-9)


def test_split_fits_a_learner_in_each_cluster_at_the_best_k(con):
    random = np.random.default_rng(0)
    group, x = np.arange(240) % 3, random.normal(size=240)
    # The sign of x means the opposite in the middle group, which three copies of `place` mark out.
    table = pd.DataFrame({f"place{i}": random.normal(group * 10) for i in range(3)})
    table = table.assign(x=x, **{"class": (x > 0) ^ (group == 1)})
    evaluate(con, {"t": table}, clusterers=[KMeans(n_init=5)], enrichments=["split"], k=[1, 3])
    for fold in FOLDS:
        test, label = is_test(con, *fold), labels(con, *fold)[3].to_numpy()
        wrong = 0
        for c in range(3):
            seen, asked = table[~test & (label == c)], table[test & (label == c)]
            tree = C45().fit(seen.drop(columns="class"), seen["class"])
            wrong += (tree.predict(asked.drop(columns="class")) != asked["class"]).sum()
        stored = of_fold(con, "errors", *fold).set_index("enrichment").loc["split"]
        assert (stored["chosen_k"], stored["error"]) == (3, pytest.approx(wrong / test.sum()))


def test_the_global_model_serves_clusters_too_small_for_the_learner(con):
    evaluate(con, learners=[KNeighborsClassifier(25)], clusterers=["random"], enrichments=["split"], k=2)
    assert con.sql("select gain, p_value from cascade_comparisons").fetchall() == [(0, 1)]


def test_a_learner_that_refuses_negative_numbers_gets_none(con):
    evaluate(con, learners=[MultinomialNB()])
    assert one(con, "select balanced_error from cascade_comparisons") < 0.5


def test_without_predict_both_halves_are_clustered_at_once(con):
    evaluate(con, clusterers=[AgglomerativeClustering(), "kmeans"])
    assert con.sql("select name, labelling from cascade_estimators order by all").fetchall() == [
        ("AgglomerativeClustering", "both halves"),
        ("c45", None),
        ("kmeans", "predict"),
    ]
    cascade.drop(con, "default", "kmeans")
    for fold in FOLDS:
        test, x, label = is_test(con, *fold), blobs()[FEATURES].to_numpy(), labels(con, *fold)[3].to_numpy()
        expected = AgglomerativeClustering(3).fit_predict(x / x[~test].std(axis=0))
        assert adjusted_rand_score(label, expected) == 1


@pytest.mark.parametrize("model", [clusterers.KMeans, clusterers.LAC, clusterers.SSC, clusterers.SuSE])
def test_all_k_at_once_are_a_fit_for_each(model):
    table = blobs(40).assign(word=["u", "v", None, "u"] * 10).drop(columns="class")
    table.loc[::7, "x"] = np.nan
    halves = Halves.of(encode(pd.concat([table[:8]] * 3 + [table[8:]])), np.arange(56) >= 24)
    together = model(n_init=1).label_each_size(*halves.placed, [2, 5, 12], [7, 8, 9])
    for k, seed, found in zip([2, 5, 12], [7, 8, 9], together, strict=True):
        fitted = model(k, n_init=1, random_state=seed).fit(halves.train)
        np.testing.assert_equal(found, (fitted.labels_, fitted.predict(halves.test), fitted.feature_weights_))


def test_k_goes_to_whatever_sets_the_number_of_clusters(con):
    models = {
        "hdbscan": HDBSCAN(copy=True),
        "mixture": GaussianMixture(),
        "pipeline": make_pipeline(PCA(1), KMeans()),
        "threshold": AgglomerativeClustering(None, distance_threshold=1000),
    }
    with pytest.warns(DataWarning, match="found nothing"):
        summary = evaluate(con, clusterers=models, enrichments=["centres", "split"], k=4)
    found = con.sql(
        "select clusterer, k, max(label) from cascade_labels group by all order by all"
    ).fetchall()
    assert found[0][:2] == ("hdbscan", None)
    assert found[1:] == [("mixture", 4, 3), ("pipeline", 4, 3), ("threshold", None, 0)]
    assert len(summary) == 4 * 2


def test_the_whole_grid_takes_an_untidy_table(con):
    random = np.random.default_rng(0)
    table = blobs(45).assign(
        word=random.choice(["u", "v", "w"], 45),
        name=[f"row {i}" for i in range(45)],
        flag=pd.array(random.random(45) < 0.5, "boolean"),
        day=pd.date_range("2024-01-01", periods=45),
    )
    table = table.mask(random.random(table.shape) < 0.1).assign(
        constant=1, empty=None, once=["x"] + [None] * 44
    )
    summary = evaluate(
        con,
        {"untidy": table.assign(**{"class": ["rare", "rare", *blobs(45)["class"][2:]]})},
        keep=["name", "day"],
        clusterers=["random", "kmeans", "lac", "ssc", "suse"],
        learners=["c45", "boosted_c45", "dlg", "svm"],
        enrichments=["labels", "centres", "split"],
    )
    assert len(summary) == 5 * 4 * 3
    assert contents(con)["failures"] == []
    assert one(con, "select max(balanced_error_alone) from cascade_comparisons") < 0.6
