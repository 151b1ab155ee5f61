"""Read a stored run."""

import duckdb
import numpy as np
import pandas as pd

from rulesql.cascade.schema import find_run
from rulesql.errors import InputError
from rulesql.estimators.features import Columns, Features
from rulesql.runtime.sqltext import literal
from rulesql.sources import open_source


def summary(con: duckdb.DuckDBPyConnection, run: str | None = None) -> duckdb.DuckDBPyRelation:
    """Return a run's rows of `cascade_summary`, the best clusterer first for each learner and enrichment.

    Args:
        con: The connection that holds the results.
        run: The run. It may be left out when there is only one.
    """
    condition = f"run = {literal(find_run(con, run))}"
    return con.table("cascade_summary").filter(condition).order("learner, enrichment, rank, clusterer")


def dataset(con: duckdb.DuckDBPyConnection, name: str, run: str | None = None) -> duckdb.DuckDBPyRelation:
    """Return a data set as the run saw it, ready to join to `cascade_labels` on `row_id`.

    The columns are `row_id`, the id column if one was named, the features, and the target. A numeric
    feature is a DOUBLE and all else is text. A column of the data set's own that is called row_id gets
    the suffix _1.

    Args:
        con: The connection that holds the results.
        name: The data set.
        run: The run. It may be left out when there is only one.
    """
    run = find_run(con, run)
    stored = con.execute("select dataset, target, id from cascade_datasets where run = ?", [run]).fetchall()
    roles = {row[0]: row[1:] for row in stored}
    if name not in roles:
        raise InputError(f"the run {run!r} has no data set {name!r}; it has {', '.join(sorted(roles))}")
    (target, key), where = roles[name], "where run = ? and dataset = ?"
    columns = con.execute(
        f"select name, categories from cascade_columns {where} order by ordinal", [run, name]
    )
    layout = Columns(*zip(*columns.fetchall(), strict=True))
    rows = con.sql(f"from cascade_rows {where} order by row_id", params=[run, name]).to_arrow_table()
    values = rows["features"].combine_chunks().flatten().to_numpy(zero_copy_only=False)
    features = Features(np.reshape(values, (len(rows), -1)), layout).to_frame()
    before = {"row_id": "row_id"} | ({"id": key} if key else {})
    parts = [rows[column].to_pandas().rename(shown) for column, shown in before.items()]
    frame = pd.concat([*parts, features, rows["class"].to_pandas().rename(target)], axis=1)
    frame.columns = ["row_id", *(c + "_1" * (c.lower() == "row_id") for c in frame.columns[1:])]
    return open_source(frame, con)[1]
