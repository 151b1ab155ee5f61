"""The comparison views, on errors written by hand, with nothing of rulesql registered."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rulesql.cascade import schema
from rulesql.runtime.sqltext import fill

ALONE = 0.5


def store(con, gains):
    """Store errors that are lower than the learner's own by `gains[clusterer][data set]`, a number or 5x2."""
    schema.create(con)
    gains = {"none": [0] * max(map(len, gains.values()))} | gains
    rows = [
        ("r", f"d{d}", i, j, "c45", "none" if name == "none" else "labels", name, ALONE - fold_gains[i, j])
        for name, by_dataset in gains.items()
        for d, gain in enumerate(by_dataset)
        if gain is not None
        for fold_gains in [np.broadcast_to(gain, (5, 2))]
        for i, j in product(range(5), range(2))
    ]
    columns = [
        "run",
        "dataset",
        "repetition",
        "test_half",
        "learner",
        "enrichment",
        "clusterer",
        "balanced_error",
    ]
    con.register("given", pd.DataFrame(rows, columns=columns))
    con.execute("insert into cascade_errors by name from given")


def view(con, name, columns, order="clusterer"):
    return con.sql(f"select {columns} from cascade_{name} order by {order}").fetchall()


def enumerated(gains):
    gains = np.round([gain for gain in gains if round(gain, 12)], 12)
    ranks = stats.rankdata(abs(gains))
    sums = np.array([ranks @ signs for signs in product((-1, 1), repeat=len(gains))])
    return np.mean(abs(sums) >= abs(ranks @ np.sign(gains)))


def test_f_test_is_scipys(con):
    random = np.random.default_rng(0)
    gains = random.normal(
        random.uniform(-0.1, 0.1, (40, 1, 1)), np.geomspace(1e-4, 0.1, 40)[:, None, None], (40, 5, 2)
    )
    store(con, {"a": gains})
    f = (gains**2).sum(axis=(1, 2)) / (2 * 2 * gains.var(axis=2).sum(axis=1))
    found = view(con, "comparisons", "f_statistic, p_value, balanced_error", "dataset[2:]::int")
    expected = np.column_stack([f, stats.f.sf(f, 10, 5), ALONE - gains.mean(axis=(1, 2))])
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    significant = expected[:, 1] < 0.05
    wins = gains.mean(axis=(1, 2)) > 0
    counts = (wins.sum(), (~wins).sum(), (wins & significant).sum(), (~wins & significant).sum())
    assert view(con, "summary", "wins, losses, significant_wins, significant_losses") == [counts]


@pytest.mark.parametrize(
    ("gain", "f", "p"), [(0, 0, 1), (1e-16, 0, 1), ([0.01, 0.03], 2.5, 0.161835), (0.02, np.inf, 0)]
)
def test_f_test_cases(con, gain, f, p):
    store(con, {"a": [gain]})
    assert view(con, "comparisons", "f_statistic, p_value") == [pytest.approx((f, p), abs=1e-6)]


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ([0, 1e-16, [0.1, -0.1]], (0, 0, 1)),
        ([0.01, 0.02, 0.03, 0.04, 0.05], (5, 0, 0.0625)),
        ([0.01, 0.02, 0.03, 0.04, 0.05, 0.06], (6, 0, 0.03125)),
    ],
)
def test_wilcoxon_cases(con, gains, expected):
    store(con, {"a": gains})
    assert view(con, "summary", "wins, losses, wilcoxon_p") == [expected]


def test_wilcoxon_is_full_enumeration_with_ties_and_zeros(con):
    random = np.random.default_rng(0)
    gains = {f"c{i}": random.integers(-3, 2 + i, 11) * 0.01 for i in range(7)}
    store(con, gains)
    expected = [(enumerated(each),) for each in gains.values()]
    np.testing.assert_allclose(view(con, "summary", "wilcoxon_p"), expected, rtol=1e-12)
    pairs = [(enumerated(gains[a] - gains[b]),) for a, b in product(gains, gains) if a != b]
    np.testing.assert_allclose(view(con, "pairwise", "wilcoxon_p", "clusterer, rival"), pairs, rtol=1e-12)


@pytest.mark.parametrize(
    ("n", "method", "decimals"), [(50, "exact", 9), (51, "asymptotic", 9), (120, "asymptotic", 2)]
)
def test_wilcoxon_on_many_data_sets(con, n, method, decimals):
    noise = np.random.default_rng(n).normal(0, 0.03, n)
    gains = {f"c{i}": (noise + shift).round(decimals) for i, shift in enumerate([0, 0.005, 0.012, 0.03, 0.2])}
    store(con, gains)
    expected = [(stats.wilcoxon(each, method=method).pvalue,) for each in gains.values()]
    np.testing.assert_allclose(view(con, "summary", "wilcoxon_p"), expected, rtol=1e-9)


@pytest.mark.parametrize("clusterer", ["a", "none"])
@pytest.mark.parametrize(
    "change", ["delete from cascade_errors", "update cascade_errors set balanced_error = null"]
)
def test_nine_folds_give_no_result(con, clusterer, change):
    store(con, {"a": [0.1, 0.2]})
    con.execute(
        f"{change} where dataset = 'd0' and clusterer = '{clusterer}' and repetition = 4 and test_half = 1"
    )
    assert view(con, "comparisons", "dataset") == [("d1",)]
    assert view(con, "summary", "n_datasets, wins") == [(1, 1)]


def test_means_and_ranks_use_the_data_sets_that_all_finished(con):
    store(con, {"all": [0.1, -0.4], "some": [0.05, None], "tied": [0.1, 0.3]})
    found = view(con, "summary", "n_datasets, n_common, mean_balanced_error, rank")
    np.testing.assert_allclose(found, [(2, 1, 0.4, 1), (1, 1, 0.45, 3), (2, 1, 0.4, 1)])
    pairs = view(con, "pairwise", "clusterer, rival, n_datasets, wins, losses", "all")
    assert pairs[:2] == [("all", "some", 1, 1, 0), ("all", "tied", 2, 0, 1)]


def holm(p):
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def test_holm_corrects_the_pairs_and_the_clusterers(con):
    random = np.random.default_rng(1)
    gains = {f"c{i}": random.integers(-3, 3, 11) * 0.01 + 0.015 * (i - 1) for i in range(5)}
    store(con, gains)
    pairs = list(combinations(gains, 2))
    expected = dict(zip(pairs, holm([enumerated(gains[a] - gains[b]) for a, b in pairs]), strict=True))
    for a, b, p in view(con, "pairwise", "clusterer, rival, holm_p"):
        assert p == pytest.approx(expected[min(a, b), max(a, b)], rel=1e-12)
    alone = holm([enumerated(each) for each in gains.values()])
    np.testing.assert_allclose(np.ravel(view(con, "summary", "holm_p")), alone, rtol=1e-12)
    told_apart = [pair for pair, p in expected.items() if p < 0.05]  # in each, the second is the better
    assert 0 < len(told_apart) < len(pairs)
    assert view(con, "summary", "best_rank, worst_rank") == [
        (1 + sum(a == name for a, _ in told_apart), 5 - sum(b == name for _, b in told_apart))
        for name in gains
    ]


def test_a_verdict_has_a_direction(con):
    store(con, {"a": np.linspace(0.01, 0.1, 8), "b": np.linspace(-0.1, -0.01, 8), "c": [0.1, -0.1] * 4})
    assert view(con, "summary", "verdict") == [("helps",), ("harms",), ("unproven",)]


@pytest.mark.parametrize("n_clusterers", [3, 4, 5, 8])
@pytest.mark.parametrize("spread", [0, 0.004, 0.03])
def test_friedman_is_scipys(con, n_clusterers, spread):
    random = np.random.default_rng(n_clusterers)
    gains = (random.normal(0, 0.02, (n_clusterers, 14)) + spread * np.arange(n_clusterers)[:, None]).round(2)
    store(con, {f"c{i}": [*each, 0.1 if i else None] for i, each in enumerate(gains)})
    test = stats.friedmanchisquare(*gains)
    q = stats.studentized_range.ppf(0.95, n_clusterers, np.inf) / np.sqrt(2)
    difference = q * np.sqrt(n_clusterers * (n_clusterers + 1) / (6 * 14))
    expected = [(rank, *test, difference) for rank in stats.rankdata(-gains, axis=0).mean(axis=1)]
    found = view(con, "ranks", "mean_rank, friedman_statistic, friedman_p, critical_difference")
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("gains", "p"),
    [
        ({"a": [0.1, 0.2]}, None),
        ({"a": [0.1, 0.2], "b": [0.1, 0.2]}, 1),
        ({"a": [0.1] * 5, "b": [0.2] * 5}, pytest.approx(stats.chi2.sf(5, 1), rel=1e-9)),
    ],
)
def test_friedman_cases(con, gains, p):
    store(con, gains)
    assert view(con, "ranks", "friedman_p")[0] == (p,)


def test_nemenyis_table_is_scipys(con):
    [(table,)] = con.sql(f"select {fill('cascade/nemenyi')}").fetchall()
    levels = stats.studentized_range.cdf(np.array(table) * np.sqrt(2), np.arange(2, 101), np.inf)
    np.testing.assert_allclose(levels, 0.95, atol=1e-11, rtol=0)
