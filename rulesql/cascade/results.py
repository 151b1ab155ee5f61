"""Read a stored run, in any format version, without writing to its database."""

from collections.abc import Sequence
from typing import NamedTuple

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from rulesql.cascade import schema
from rulesql.cascade.database import matching
from rulesql.errors import InputError
from rulesql.estimators.features import Columns, Features
from rulesql.runtime.typed import fetch
from rulesql.sources import open_source

# What the comparisons are drawn from.
_INPUTS = {
    "cascade_errors": "run, dataset, repetition, test_half, learner, enrichment, clusterer, balanced_error",
    "cascade_clusterings": "run, dataset, repetition, test_half, clusterer, is_trivial",
}
_SUMMARY_ORDER = "run asc, learner asc, enrichment asc, rank asc nulls last, clusterer asc"


def summary(con: duckdb.DuckDBPyConnection, run: str | None = None) -> duckdb.DuckDBPyRelation:
    """Return a run's rows of `cascade_summary`, the best clusterer first for each learner and enrichment.

    Args:
        con: The connection that holds the results.
        run: The run. It may be left out when there is only one.
    """
    return summary_of(con, [schema.find_run(con, run)])


def summary_of(con: duckdb.DuckDBPyConnection, runs: Sequence[str]) -> duckdb.DuckDBPyRelation:
    return con.from_arrow(comparison(con, runs, "cascade_summary", "all")).order(_SUMMARY_ORDER)


def comparison(con: duckdb.DuckDBPyConnection, runs: Sequence[str], view: str, order: str) -> pa.Table:
    """The rows of one of the views in sql/cascade/comparisons.sql.

    They are computed in a private database, as `con` may hold the views of an older format, or macros
    named like the functions that the views call.
    """
    wanted = " or ".join(matching(run=run) for run in runs)
    inputs = dict(_INPUTS)
    if not has_current_format(con):
        del inputs["cascade_clusterings"]
    rows = {
        table: fetch(con.sql(f"select {columns} from {table} where {wanted}"))
        for table, columns in inputs.items()
    }
    with schema.scratch() as scratch:
        for table, its_rows in rows.items():
            scratch.register("given", its_rows)
            scratch.execute(f"insert into {table} by name from given")
            scratch.unregister("given")
        return scratch.sql(f"from {view} order by {order}").to_arrow_table()


def has_current_format(con: duckdb.DuckDBPyConnection) -> bool:
    """For tables that `schema.find_run` has accepted."""
    return "protocol" in con.table("cascade_runs").columns


def rows_of(
    con: duckdb.DuckDBPyConnection, table: str, run: str, **values: str | int | None
) -> duckdb.DuckDBPyRelation:
    """The rows of a table that belong to a run, and have these values."""
    return con.table(table).filter(matching(run=run, **values))


class StoredDataset(NamedTuple):
    features: Features
    rows: pa.Table  # those of `cascade_rows`, in order


def stored_dataset(con: duckdb.DuckDBPyConnection, run: str, name: str) -> StoredDataset:
    columns = (
        rows_of(con, "cascade_columns", run, dataset=name).select("ordinal, name, categories").fetchall()
    )
    _, names, categories = zip(*sorted(columns), strict=True)
    rows = fetch(rows_of(con, "cascade_rows", run, dataset=name)).sort_by("row_id")
    values = rows["features"].combine_chunks().flatten().to_numpy(zero_copy_only=False)
    return StoredDataset(Features(np.reshape(values, (len(rows), -1)), Columns(names, categories)), rows)


def dataset(con: duckdb.DuckDBPyConnection, name: str, run: str | None = None) -> duckdb.DuckDBPyRelation:
    """Return a data set as the run saw it, ready to join to `cascade_labels` on `row_id`.

    The columns are `row_id`, the id and groups columns if they were named, the features, and the target.
    A numeric feature is a DOUBLE and all else is text. A column of the data set's own that is called
    row_id gets the suffix _1.

    Args:
        con: The connection that holds the results.
        name: The data set.
        run: The run. It may be left out when there is only one.
    """
    run = schema.find_run(con, run)
    described = {row["dataset"]: row for row in rows_of(con, "cascade_datasets", run).to_dicts()}
    if name not in described:
        raise InputError(f"the run {run!r} has no data set {name!r}; it has {', '.join(sorted(described))}")
    roles = described[name]
    features, rows = stored_dataset(con, run, name)
    keys = {roles.get("groups"): "group_name", roles["id"]: "id"}
    parts = [rows[column].to_pandas().rename(shown) for shown, column in reversed(keys.items()) if shown]
    frame = pd.concat(
        [*parts, features.to_frame(), rows["class"].to_pandas().rename(roles["target"])], axis=1
    )
    frame.columns = [f"{column}_1" if column.lower() == "row_id" else column for column in frame.columns]
    frame.insert(0, "row_id", rows["row_id"].to_numpy())
    return open_source(frame, con)[1]
