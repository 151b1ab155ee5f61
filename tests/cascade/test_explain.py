from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import load_digits

import rulesql
from rulesql import cascade
from tests.cascade.support import blobs, evaluate


def animals(size=90):
    random = np.random.default_rng(0)
    kind = np.arange(size) % 3
    table = pd.DataFrame(
        {
            "coat": np.array(["fur", "scales", "feathers"])[np.where(random.random(size) < 0.8, kind, 0)],
            "flies": ((kind == 2) ^ (random.random(size) < 0.1)).astype(int),
            "Cluster": random.choice(["p", "q"], size),
        }
    )
    return table.mask(random.random(table.shape) < 0.05).assign(tag=np.arange(size), **{"class": kind})


def naive_rules(table, labels, label):
    """The counts of each antecedent that leads to `label`, over the rows where its columns are known."""
    rules = {}
    for columns in (list(each) for size in (1, 2) for each in combinations(sorted(table), size)):
        known = table.dropna(subset=columns)
        inside = labels[known.index] == label
        for values, rows in known.groupby(columns):
            items = tuple(f"{c}={v}".removesuffix(".0") for c, v in zip(columns, values, strict=True))
            n, n_a, n_b, n_ab = len(known), len(rows), int(inside.sum()), int(inside[rows.index].sum())
            if n_ab >= 2 and n * n_ab > n_a * n_b:
                rules[items] = n, n_a, n_b, n_ab
    return rules


def test_each_cluster_gets_the_naive_best_rules(con):
    table = animals()
    evaluate(con, {"zoo": table}, id="tag")
    found = cascade.explain(con, "zoo", "kmeans", 3, repetition=2, test_half=1, top=4)
    labels = con.sql(
        "from cascade_labels where k = 3 and repetition = 2 and test_half = 1 order by row_id"
    ).df()
    expected = []
    for label in range(3):
        rules = naive_rules(table[["coat", "flies", "Cluster"]], labels["label"], label)
        ip3e = {items: rulesql.ip3e(*counts) for items, counts in rules.items()}
        kept = [a for a in rules if not any(set(b) < set(a) and ip3e[b] >= ip3e[a] for b in rules)]
        kept.sort(key=lambda a: (-ip3e[a], -rulesql.measures.lift(*rules[a]), -rules[a][3], a))
        expected += [("zoo", "kmeans", 3, label, list(a), [f"cluster_={label}"], *rules[a]) for a in kept[:4]]
    assert len(expected) > 6
    assert [row[:10] for row in found.fetchall()] == expected


def test_every_clustering_is_described_unless_some_are_named(con):
    evaluate(con, {"o'ne": blobs(), "two": blobs(seed=1)})
    evaluate(con, {"two": blobs(seed=1)}, clusterers={"dbscan": DBSCAN(eps=0.8)})

    def clusterings(**choice):
        rules = cascade.explain(con, top=1, **choice)
        return list(dict.fromkeys(rules.select("dataset, clusterer, k").fetchall()))

    kmeans = [(name, "kmeans", k) for name in ("o'ne", "two") for k in (2, 3)]
    assert clusterings() == [*kmeans[:2], ("two", "dbscan", None), *kmeans[2:]]
    assert clusterings(k=np.int64(3)) == kmeans[1::2]
    assert clusterings(dataset=["two"], clusterer="kmeans", k=range(2, 4)) == kmeans[2:]
    assert cascade.explain(con, "two", min_count=1000).fetchall() == []


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"dataset": "iris"}, "the choices are 'blobs'"),
        ({"k": 7}, "the choices are 2, 3"),
        ({"k": []}, "the choices are 2, 3"),
        ({"repetition": 5}, "the choices are 0, 1, 2, 3, 4"),
        ({"top": 0}, "top must be"),
    ],
)
def test_mistakes_are_named(con, choice, message):
    evaluate(con)
    with pytest.raises(rulesql.InputError, match=message):
        cascade.explain(con, **choice)


def test_counts_are_cut_into_ranges_and_answers_stay_answers(con):
    digits = load_digits(as_frame=True).frame[:200].iloc[:, [1, 2, 6, 9, 14, 64]]
    digits["Item1"] = ["tea", "jam", "figs", "tea"] * 50
    digits["Item2"] = ["jam", "figs", None, "figs"] * 50
    cascade.evaluate(con, digits, target="target", clusterers="kmeans", k=2, n_jobs=1)
    items = {
        item for (side,) in cascade.explain(con, top=50).select("antecedent").fetchall() for item in side
    }
    assert {item.partition("=")[0] for item in items} <= set(digits.columns)
    assert any("=[" in item for item in items)
