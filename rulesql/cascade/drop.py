"""Remove a run, or a part of one, and bring an old database up to date."""

import duckdb

from rulesql.cascade import schema, store
from rulesql.cascade.database import RunTables, require_writable
from rulesql.errors import InputError

_BY_LEARNER = ("cascade_errors", "cascade_fits", "cascade_failures")
_BY_CLUSTERER = (
    *_BY_LEARNER,
    "cascade_clusterings",
    "cascade_label_lists",
    "cascade_weights",
    "cascade_fold_indices",
)


def drop(
    con: duckdb.DuckDBPyConnection, run: str, clusterer: str | None = None, *, learner: str | None = None
) -> None:
    """Remove a run from every table, with its copy of the data; or remove one clusterer or learner of it.

    It happens whole or not at all, and the name is then free for something else.

    Args:
        con: The connection that holds the results.
        run: The run.
        clusterer: Remove only this clusterer, with its labels and its errors.
        learner: Remove only this learner, with its errors. The labels stay.

    Raises:
        InputError: There is no such run, clusterer or learner.
        StorageError: The database cannot be written.
    """
    require_writable(con)
    if not isinstance(run, str):
        raise InputError(f"name the run to drop; got {run!r}")
    if clusterer is not None and learner is not None:
        raise InputError("drop a clusterer or a learner, one at a time")
    schema.find_run(con, run)
    version = schema.stored_version(con)
    with RunTables(con, run) as tables, tables.transaction():
        tables.bring_up_to_date(version)
        if clusterer is not None:
            drop_entrant(tables, "clusterer", clusterer)
        elif learner is not None:
            drop_entrant(tables, "learner", learner)
        else:
            for table in schema.TABLES:
                tables.delete(table)


def drop_entrant(tables: RunTables, role: str, name: str) -> None:
    names = sorted(each for (each,) in tables.select("name", "cascade_estimators", role=role))
    if name not in names:
        raise InputError(
            f"the run {tables.run!r} has no {role} {name!r}; it has {', '.join(names) or 'none'}"
        )
    for table in _BY_CLUSTERER if role == "clusterer" else _BY_LEARNER:
        tables.delete(table, **{role: name})
    tables.delete("cascade_estimators", role=role, name=name)
    if tables.select("status", "cascade_runs") == [("partial",)] and not tables.select(
        "1", "cascade_failures"
    ):
        store.set_status(tables, "complete")


def upgrade(con: duckdb.DuckDBPyConnection) -> None:
    """Bring the tables and views of an earlier rulesql up to date, in one transaction, keeping every number.

    Every function that writes does this first. Those that only read leave the database as it is.
    """
    require_writable(con)
    version = schema.stored_version(con)
    if version is None:
        raise InputError("this database holds no cascade tables to upgrade")
    with RunTables(con, "any") as tables, tables.transaction():
        tables.bring_up_to_date(version)
