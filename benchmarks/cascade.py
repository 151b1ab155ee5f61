"""A cascade evaluation beside a plain scikit-learn script, and its growth with the rows.

Usage: python benchmarks/cascade.py [ten] [others] [growth]
"""

import subprocess
import sys
import tempfile
import time
import warnings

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
from sklearn.datasets import load_digits, make_classification

from rulesql import cascade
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
    ours, one_core = (best_time(lambda n=n: evaluate(tables, n_jobs=n), repeat=2) for n in (-1, 1))
    print_row(title, ours, one_core, theirs, verdict(theirs / ours, at_least=target))


def compare_header():
    print_header("Data", "rulesql, s", "On one core, s", "Script, s", "Times faster")


def ten():
    compare_header()
    compare("the ten numeric sets", {name: read(name) for name in TEN}, target=4)


def others():
    compare_header()
    digits = load_digits(as_frame=True).frame.rename(columns={"target": "class"})
    for name, table in {
        "iris": read("iris"),
        "yeast": read("yeast"),
        "digits": digits,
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


if __name__ == "__main__":
    if sys.argv[1:2] == ["measure"]:
        measure(*sys.argv[2:])
    else:
        evaluate({"iris": read("iris")}, n_jobs=1)  # loads the compiled kernels
        for part in sys.argv[1:] or ["ten", "others", "growth"]:
            {"ten": ten, "others": others, "growth": growth}[part]()
