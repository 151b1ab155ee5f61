"""A cascade evaluation beside a plain scikit-learn script, its growth with the rows, and its false alarms.

Usage: python benchmarks/cascade.py [ten] [others] [single] [growth] [alarms]
"""

import subprocess
import sys
import tempfile
import time
import warnings

import duckdb
import numpy as np
import pandas as pd
from harness import (
    best_time,
    data_folder,
    forget_peak,
    load_peers,
    peak_megabytes,
    print_header,
    print_row,
    verdict,
)
from sklearn.base import BaseEstimator
from sklearn.datasets import load_digits, make_blobs, make_classification

from rulesql import DataWarning, cascade
from rulesql.sources import open_database

TEN = ["ecoli", "glass", "segment", "ionosphere", "iris", "pima", "sonar", "vowel", "wdbc", "wine"]


def read(name):
    return pd.read_csv(data_folder() / "uci" / f"{name}.csv")


def synthetic(rows):
    x, y = make_classification(rows, 20, n_informative=8, n_classes=4, flip_y=0.05, random_state=0)
    return pd.DataFrame(x).add_prefix("x").assign(**{"class": y})


def evaluate(tables, **options):
    """The whole job: a new database file, every table written, the summary read, the file closed."""
    with tempfile.TemporaryDirectory() as folder, open_database(f"{folder}/results.duckdb") as con:
        return cascade.evaluate(con, tables, target="class", **options).fetchall()


def compare(title, tables, target=0):
    script = load_peers().sklearn_cascade
    arrays = [
        (table.drop(columns="class").to_numpy(float), table["class"].to_numpy()) for table in tables.values()
    ]
    with warnings.catch_warnings(action="ignore"):
        theirs = best_time(lambda: [script(x, y) for x, y in arrays], repeat=1)
    ours, one_core = (best_time(lambda n=n: evaluate(tables, n_jobs=n), repeat=3) for n in (-1, 1))
    print_row(title, ours, one_core, theirs, verdict(theirs / ours, at_least=target))


def compare_header():
    print_header("Data", "rulesql, s", "On one core, s", "Script, s", "Times faster")


def ten():
    compare_header()
    compare("the ten numeric sets", {name: read(name) for name in TEN}, target=7)


def digits():
    return load_digits(as_frame=True).frame.rename(columns={"target": "class"})


def others():
    """Ten sets that played no part in tuning the loops. The script needs numbers without gaps."""
    tables = {"digits": digits(), "letter": read("letter")[:2_000], "synthetic": synthetic(1_000)}
    for name in ("adult", "breast-cancer", "heart", "soybean", "vote"):
        table = read(name).dropna()[:1_000]
        tables[name] = pd.get_dummies(table.drop(columns="class"), dtype=float).assign(
            **{"class": table["class"]}
        )
    for name, n_columns in (("narrow blobs", 5), ("wide blobs", 40)):
        x, y = make_blobs(600, n_columns, centers=5, cluster_std=5, random_state=0)
        tables[name] = pd.DataFrame(x).add_prefix("x").assign(**{"class": y})
    compare_header()
    compare("ten other sets", tables, target=7)


def single():
    compare_header()
    for name, table in {
        "iris": read("iris"),
        "yeast": read("yeast"),
        "digits": digits(),
        "synthetic": synthetic(5_000),
    }.items():
        compare(f"{name}, {len(table):,} rows", {name: table})


def growth():
    print_header("Clusterers", "Learner", "Rows", "Processor time, s", "Added memory, MB")
    for clusterers, learner, rows in (
        ("random,kmeans,ssc", "c45", 5_000),
        ("kmeans", "dlg", 1_000),
        ("kmeans", "svm", 500),
    ):
        for size in (rows, 10 * rows):  # a process each, so that none reuses the memory of another
            subprocess.run([sys.executable, __file__, "measure", clusterers, learner, str(size)], check=True)


def measure(clusterers, learner, rows):
    options, table = (
        {"clusterers": clusterers.split(","), "learners": [learner], "n_jobs": 1},
        synthetic(int(rows)),
    )
    evaluate({"warm": table[:100]}, **options)
    before = forget_peak()
    start = time.process_time()
    evaluate({"synthetic": table}, **options)
    seconds = time.process_time() - start
    print_row(clusterers.replace(",", ", "), learner, f"{len(table):,}", seconds, peak_megabytes() - before)


class EachAlone(BaseEstimator):
    def fit(self, X):
        self.labels_ = np.arange(len(X))
        return self


class RandomWithoutPredict(BaseEstimator):
    def __init__(self, n_clusters=2, random_state=None):
        self.n_clusters = n_clusters
        self.random_state = random_state

    def fit(self, X):
        self.labels_ = np.random.default_rng(self.random_state).integers(self.n_clusters, size=len(X))
        return self


def noise(random, n_rows):
    """Sorted by class, which nothing else tells."""
    table = pd.DataFrame(random.normal(size=(n_rows, 5))).add_prefix("x")
    return table.assign(**{"class": np.arange(n_rows) * 2 // n_rows})


def patients(random):
    visits = noise(random, 100).assign(patient=range(100)).loc[np.repeat(range(100), 8)]
    visits.iloc[:, :5] += random.normal(0, 0.1, (800, 5))
    return visits.reset_index(drop=True)


def alarms(n_trials=100):
    """How often the F test calls a gain or a loss significant, on tables with nothing to find."""
    stray = pd.DataFrame({"x0": [0.0], "class": 2})
    lacking_predict = {"each row alone": EachAlone(), "random without predict": RandomWithoutPredict()}
    cases = {
        "noise": (lambda random: noise(random, 200), {}),
        "with row numbers": (lambda random: noise(random, 200).assign(Id=range(200)), {}),
        "each row five times": (lambda random: pd.concat([noise(random, 100)] * 5, ignore_index=True), {}),
        "8 rows a patient, with `groups`": (patients, {"groups": "patient"}),
        "with a class of one row": (
            lambda random: pd.concat([noise(random, 200), stray], ignore_index=True),
            {},
        ),
        "noise, with `dlg`": (
            lambda random: noise(random, 100),
            {"learners": "dlg", "k": [2, 5], "clusterers": {"random": "random", **lacking_predict}},
        ),
    }
    print_header("Table", "Error alone, %", "Significant, % of trials")
    for case, (title, (make, options)) in enumerate(cases.items()):
        with duckdb.connect() as con:
            for seed in range(n_trials // 20):  # twenty tables share the seed of a run
                tables = {str(at): make(np.random.default_rng([case, seed, at])) for at in range(20)}
                cascade.evaluate(con, tables, target="class", run=str(seed), seed=seed, n_jobs=1, **options)
            rates = con.sql("""
                select clusterer, 100 * avg(balanced_error_alone), 100 * avg((p_value < 0.05)::int)
                from cascade_comparisons group by clusterer order by clusterer
            """).fetchall()
        print_row(title, rates[0][1], ", ".join(f"{name} {rate:.0f}" for name, _, rate in rates))


if __name__ == "__main__":
    warnings.simplefilter("ignore", DataWarning)
    if sys.argv[1:2] == ["measure"]:
        measure(*sys.argv[2:])
    else:
        evaluate({"iris": read("iris")}, n_jobs=1)  # loads the compiled kernels
        parts = {"ten": ten, "others": others, "single": single, "growth": growth, "alarms": alarms}
        for part in sys.argv[1:] or parts:
            parts[part]()
