"""Describe the clusters of a stored run by the rules that imply them."""

import warnings
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import duckdb
import pyarrow as pa

from rulesql.cascade import results
from rulesql.cascade.database import Row
from rulesql.cascade.schema import find_run
from rulesql.errors import DataWarning, InputError
from rulesql.mining.mine import mine
from rulesql.operations.prune import prune
from rulesql.options.checks import as_list, check_whole
from rulesql.ruletable.best_first import best_first
from rulesql.runtime.sqltext import identifier, literal
from rulesql.runtime.typed import fetch

_CLUSTERING = {"dataset": "varchar", "clusterer": "varchar", "k": "integer"}


class _Thresholds(NamedTuple):
    max_len: int
    bins: int
    min_count: int | None
    min_support: float | None
    min_confidence: float


def explain(
    con: duckdb.DuckDBPyConnection,
    dataset: str | Iterable[str] | None = None,
    clusterer: str | Iterable[str] | None = None,
    k: int | Iterable[int] | None = None,
    *,
    run: str | None = None,
    repetition: int = 0,
    test_half: int = 0,
    top: int = 3,
    max_len: int = 3,
    bins: int = 4,
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
) -> duckdb.DuckDBPyRelation:
    """Describe each cluster by the rules over the features that imply it best, by IP3E.

    A rule is shown only if its lift is above 1 and no part of its antecedent does as well.

    Args:
        con: The connection that holds the results.
        dataset: One data set or several. By default, all.
        clusterer: One clusterer or several. By default, all.
        k: One number of clusters or several. By default, all.
        run: The run. It may be left out when there is only one.
        repetition: With `test_half`, the fold whose clustering is described, on the rows of both halves.
        test_half: 0 or 1.
        top: The most rules for one cluster.
        max_len: The most items in a rule, the cluster being one.
        bins: The number of quantile ranges for a numeric feature.
        min_count: As for `rulesql.mine`.
        min_support: As for `rulesql.mine`.
        min_confidence: As for `rulesql.mine`.

    Returns:
        A rule table whose `by` columns are `dataset`, `clusterer`, `k` and `label`, best first in each.
    """
    check_whole("top", top, 1)
    run = find_run(con, run)
    choices = {
        "dataset": dataset,
        "clusterer": clusterer,
        "k": k,
        "repetition": repetition,
        "test_half": test_half,
    }
    table = "cascade_clusterings" if results.has_current_format(con) else "cascade_labels"
    columns = "dataset collate c as dataset, clusterer collate c as clusterer, k, repetition, test_half"
    clusterings = results.rows_of(con, table, run).select(columns).distinct().to_dicts()
    for column, wanted in choices.items():
        if wanted is not None:
            clusterings = _chosen(clusterings, column, as_list(wanted))
    thresholds = _Thresholds(max_len, bins, min_count, min_support, min_confidence)

    tables = []
    clusterings.sort(key=lambda each: (each["dataset"], each["clusterer"], each["k"] or 0))
    for name, its_clusterings in groupby(clusterings, key=lambda each: each["dataset"]):
        features = _features(con, run, name)
        for clustering in its_clusterings:
            labels = results.rows_of(con, "cascade_labels", run, **clustering)
            names = [f"{literal(clustering[key])}::{kind} as {key}" for key, kind in _CLUSTERING.items()]
            rules = _best_rules(features, labels, top, thresholds)
            tables.append(fetch(rules.select(f"{', '.join(names)}, *")))
    return con.from_arrow(pa.concat_tables(tables))


def _chosen(clusterings: list[Row], column: str, wanted: list[object]) -> list[Row]:
    """The clusterings with one of the `wanted` values in `column`, each of which must be there."""
    stored = sorted({each[column] for each in clusterings}, key=lambda value: (value is None, value))
    for value in wanted or [wanted]:
        if value not in stored:
            known = ", ".join(map(repr, stored)) or "none, so evaluate a clusterer first"
            raise InputError(f"{column}: no clustering is stored for {value!r}; the choices are {known}")
    return [each for each in clusterings if each[column] in wanted]


def _features(con: duckdb.DuckDBPyConnection, run: str, name: str) -> duckdb.DuckDBPyRelation:
    """`row_id` and the features. A 0/1 column becomes text, because its zeros describe a cluster too."""
    rows = results.dataset(con, name, run)
    n_features = len(results.rows_of(con, "cascade_columns", run, dataset=name))
    features = slice(-1 - n_features, -1)  # they stand just before the target
    types = dict(zip(map(identifier, rows.columns[features]), rows.types[features], strict=True))
    numeric = [column for column, kind in types.items() if kind.id == "double"]
    flags = set()
    if numeric:
        [answers] = rows.aggregate(
            ", ".join(f"bool_and({column} in (0, 1))" for column in numeric)
        ).fetchall()
        flags = {column for column, is_flag in zip(numeric, answers, strict=True) if is_flag}
    shown = [f"{column}::integer::varchar as {column}" if column in flags else column for column in types]
    return rows.select(", ".join(["row_id", *shown]))


def _best_rules(
    features: duckdb.DuckDBPyRelation, labels: duckdb.DuckDBPyRelation, top: int, thresholds: _Thresholds
) -> duckdb.DuckDBPyRelation:
    """The `label` and the best rules of each cluster of one clustering."""
    cluster = "cluster"
    while cluster in map(str.lower, features.columns):
        cluster += "_"
    clusters = labels.select(f"row_id, label::varchar as {cluster}")
    texts = [
        name for name, kind in zip(features.columns, features.types, strict=True) if kind.id == "varchar"
    ]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no rules", DataWarning)  # a clustering may have none
        rules = mine(
            features.join(clusters, "row_id"),
            columns=[*features.columns[1:], cluster],
            consequent_in=[f"{cluster}={label}" for (label,) in labels.select("label").distinct().fetchall()],
            where="lift > 1",
            # Each column is settled, or counts would be taken for quantities and answers for slots.
            categorical=[*texts, cluster],
            bins={"*": thresholds.bins},
            max_len=thresholds.max_len,
            min_count=thresholds.min_count,
            min_support=thresholds.min_support,
            min_confidence=thresholds.min_confidence,
        )
    ranked = best_first(prune(rules, "ip3e"), "ip3e").select("*, row_number() over () as place")
    label = "split_part(consequent[1], '=', 2)::integer"
    within_cluster = "row_number() over (partition by consequent order by place asc)"
    ranked = ranked.select(f"{label} as label, * replace ({within_cluster} as place)")
    return ranked.filter(f"place <= {top}").order("label asc, place asc").select("* exclude (place)")
