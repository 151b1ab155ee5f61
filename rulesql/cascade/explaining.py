"""Describe the clusters of a stored run by the rules that imply them."""

import warnings
from collections.abc import Iterable
from typing import Any

import duckdb
import pyarrow as pa

from rulesql.cascade import results
from rulesql.cascade.schema import find_run
from rulesql.errors import DataWarning, InputError
from rulesql.mining.mine import mine
from rulesql.operations.prune import prune
from rulesql.options.checks import check_whole
from rulesql.ruletable.best_first import best_first
from rulesql.runtime.sqltext import identifier, literal

_CLUSTERING = {"dataset": "varchar", "clusterer": "varchar", "k": "integer"}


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
    labels = con.table("cascade_labels").filter(f"run = {literal(run)}")
    choices = {"dataset": dataset, "clusterer": clusterer, "k": k}
    for column, wanted in (choices | {"repetition": repetition, "test_half": test_half}).items():
        labels = labels if wanted is None else _chosen(labels, column, wanted)
    thresholds = {"min_count": min_count, "min_support": min_support, "min_confidence": min_confidence}
    options = {"max_len": max_len, "bins": bins, **thresholds}

    clusterings = labels.select(", ".join(_CLUSTERING)).distinct().order(", ".join(_CLUSTERING)).fetchall()
    tables, features = [], {}
    for clustering in clusterings:
        name = clustering[0]
        if name not in features:
            features = {name: _features(con, run, name)}
        values = dict(zip(_CLUSTERING, map(literal, clustering), strict=True))
        own = labels.filter(
            " and ".join(f"{key} is not distinct from {value}" for key, value in values.items())
        )
        names = ", ".join(f"{value}::{_CLUSTERING[key]} as {key}" for key, value in values.items())
        tables.append(_best_rules(features[name], own, top, options).select(f"{names}, *").to_arrow_table())
    return con.from_arrow(pa.concat_tables(tables))


def _chosen(labels: duckdb.DuckDBPyRelation, column: str, wanted: Any) -> duckdb.DuckDBPyRelation:
    """The labels with one of the `wanted` values in `column`, each of which must be there."""
    stored = [value for (value,) in labels.select(column).distinct().order(column).fetchall()]
    wanted = list(wanted) if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    for value in wanted or [wanted]:
        if value not in stored:
            known = ", ".join(map(repr, stored)) or "none, so evaluate a clusterer first"
            raise InputError(f"{column}: no clustering is stored for {value!r}; the choices are {known}")
    values = (literal(value) for value in stored if value in wanted)
    return labels.filter(" or ".join(f"{column} is not distinct from {value}" for value in values))


def _features(con: duckdb.DuckDBPyConnection, run: str, name: str) -> duckdb.DuckDBPyRelation:
    """`row_id` and the features. A 0/1 column becomes text, because its zeros describe a cluster too."""
    rows = results.dataset(con, name, run)
    stored = con.sql("from cascade_columns where run = ? and dataset = ?", params=[run, name])
    features = slice(-1 - len(stored), -1)
    columns = list(map(identifier, rows.columns[features]))
    tests = (
        f"bool_and({column} in (0, 1))" if kind.id == "double" else "false"
        for column, kind in zip(columns, rows.types[features], strict=True)
    )
    [flags] = rows.aggregate(", ".join([*tests, "count(*)"])).fetchall()
    shown = (
        f"{column}::integer::varchar as {column}" if flag else column
        for column, flag in zip(columns, flags, strict=False)
    )
    return rows.select(", ".join(["row_id", *shown]))


def _best_rules(
    features: duckdb.DuckDBPyRelation, labels: duckdb.DuckDBPyRelation, top: int, options: dict[str, Any]
) -> duckdb.DuckDBPyRelation:
    """The `label` and the best rules of each cluster of one clustering."""
    cluster = "cluster"
    while cluster in map(str.lower, features.columns):
        cluster += "_"
    clusters = labels.select(f"row_id, label::varchar as {cluster}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no rules", DataWarning)  # a clustering may have none
        rules = mine(
            features.join(clusters, "row_id"),
            columns=[*features.columns[1:], cluster],
            consequent_in=[f"{cluster}={label}" for (label,) in labels.select("label").distinct().fetchall()],
            where="lift > 1",
            **options,
        )
    ranked = best_first(prune(rules, "ip3e"), "ip3e").select("*, row_number() over () as place")
    label = "split_part(consequent[1], '=', 2)::integer"
    within_cluster = "row_number() over (partition by consequent order by place asc)"
    ranked = ranked.select(f"{label} as label, * replace ({within_cluster} as place)")
    return ranked.filter(f"place <= {top}").order("label asc, place asc").select("* exclude (place)")
