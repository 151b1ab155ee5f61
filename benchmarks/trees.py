"""C4.5 beside its references: errors against J48 and C5.0, and time against scikit-learn's tree.

Usage: python benchmarks/trees.py [errors] [speed]
"""

import json
import sys

import numpy as np
import pandas as pd
from harness import best_time, data_folder, print_header, print_row, verdict
from sklearn.tree import DecisionTreeClassifier

from rulesql.learners import C45, BoostedC45


def read(name):
    categorical = json.loads((data_folder() / "uci" / "categorical.json").read_text())[name]
    types = dict.fromkeys([*categorical, "class"], "string")
    table = pd.read_csv(
        data_folder() / "uci" / f"{name}.csv", dtype=types, keep_default_na=False, na_values=""
    )
    return table.drop(columns="class"), table["class"]


def mean_error(learner, x, y, folds):
    errors = []
    for _, repetition in folds.sort_values("row_id").groupby("repetition"):
        for test_half in (0, 1):
            test = repetition["half"].to_numpy() == test_half
            errors.append(1 - learner.fit(x[~test], y[~test]).score(x[test], y[test]))
    return 100 * np.mean(errors)


def errors():
    folds = pd.read_parquet(data_folder() / "reference" / "folds.parquet")
    reference = pd.read_csv(data_folder() / "reference" / "tree_errors.csv")
    reference = 100 * reference.pivot_table(index="dataset", columns="learner", values="error")
    print_header("Error, %", "C45", "J48", "Gap", "BoostedC45", "C5.0, 10 trials", "Gap")
    rows = []
    for name, its_folds in folds.groupby("dataset"):
        single, boosted = (mean_error(learner, *read(name), its_folds) for learner in (C45(), BoostedC45()))
        rows.append((single, reference["j48"][name], boosted, reference["c50_boost10"][name]))
        print_errors(name, *rows[-1], allowed=(1, np.inf))
    print_errors("mean", *np.mean(rows, axis=0), allowed=(0.3, 0.75))


def print_errors(name, single, j48, boosted, c50, allowed):
    cells = []
    for ours, theirs, gap in ((single, j48, allowed[0]), (boosted, c50, allowed[1])):
        cells += [f"{ours:.2f}", f"{theirs:.2f}", verdict(ours - theirs, -gap, gap)]
    print_row(name, *cells)


def speed():
    print_header(
        "Fit", "Rows", "C45, s", "scikit-learn, s", "Times faster", "If it too starts from the frame"
    )
    for name in ("letter", "adult", "segment", "hypothyroid", "sonar"):
        time_fit(name, *read(name))
    rng = np.random.default_rng(0)
    for rows in (20_000, 200_000):
        x = pd.DataFrame(rng.normal(size=(rows, 20)))
        time_fit("noisy floats", x, x[0] * x[1] + x[2] + rng.normal(size=rows) > 0)


def time_fit(name, x, y):
    def encode():
        return pd.get_dummies(x).to_numpy(np.float32), pd.factorize(y)[0]

    one_hot, codes = encode()
    peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    repeat = 5 if len(x) < 100_000 else 1
    ours, theirs = (
        best_time(lambda: C45().fit(x, y), repeat),
        best_time(lambda: peer.fit(one_hot, codes), repeat),
    )
    ahead = verdict(theirs / ours, at_least=name in ("letter", "adult"))
    print_row(
        name, f"{len(x):,}", ours, theirs, ahead, verdict((theirs + best_time(encode)) / ours, at_least=1)
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["errors", "speed"]:
        {"errors": errors, "speed": speed}[part]()
