"""The estimators other than C4.5, beside scikit-learn's nearest ones, on 200 or 20,000 rows of letter."""

import fim
import pandas as pd
from jobs.tables import labelled
from sklearn.cluster import KMeans
from sklearn.ensemble import AdaBoostClassifier
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import rulesql
from rulesql import cascade, clusterers, learners


def jobs(tiny):
    x, y = labelled("letter", tiny)

    def fit(estimator):
        return lambda: estimator.fit(x, y)

    def scaled(estimator):
        return fit(make_pipeline(StandardScaler(), estimator))

    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    yield (
        "`BoostedC45.fit`",
        "AdaBoost",
        fit(learners.BoostedC45()),
        fit(AdaBoostClassifier(tree, n_estimators=10)),
    )
    ours, theirs = learners.C45().fit(x, y), tree.fit(x, y)
    yield "`C45.predict`", "a tree", lambda: ours.predict(x), lambda: theirs.predict(x)
    same = {"n_init": 10, "max_iter": 100, "random_state": 0}
    for each in (clusterers.KMeans, clusterers.LAC):
        yield f"`{each.__name__}.fit`", "k-means", fit(each(8, **same)), scaled(KMeans(8, **same))
    mixture = GaussianMixture(8, covariance_type="diag", **same)
    for each in (clusterers.SSC, clusterers.SuSE):
        yield f"`{each.__name__}.fit`", "a Gaussian mixture", fit(each(8, **same)), scaled(mixture)

    con = rulesql.connect()
    cascade.evaluate(con, {"letter": x.assign(letter=y)}, target="letter", clusterers="kmeans", k=4)
    labels = "select label from cascade_labels where repetition = 0 and test_half = 0 order by row_id"

    def describe():
        ranges = x.apply(lambda column: column.name + pd.qcut(column, 4, duplicates="drop").astype(str))
        baskets = ranges.assign(label=con.sql(labels).df()["label"]).to_numpy().tolist()
        sides = {None: "a"} | dict.fromkeys(range(4), "c")
        return fim.fpgrowth(baskets, "r", supp=0.1, conf=0, zmin=2, zmax=3, report="cl", appear=sides)

    yield "`cascade.explain`", "pandas and pyfim, unranked", lambda: cascade.explain(con), describe
