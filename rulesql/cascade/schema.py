"""Create the cascade tables and views, or bring them up to date, without ever touching a user's own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import duckdb

from rulesql.errors import InputError, StorageError, warn
from rulesql.runtime.sqltext import fill

FORMAT_VERSION = 2
PROTOCOL = 2  # which rows and columns count, how they are split, and how a clusterer labels the test half

TABLES = (
    "cascade_runs", "cascade_estimators", "cascade_datasets", "cascade_columns", "cascade_rows",
    "cascade_folds", "cascade_clusterings", "cascade_label_lists", "cascade_weights", "cascade_errors",
    "cascade_fits", "cascade_fold_indices", "cascade_failures",
)  # fmt: skip
_VIEWS_OF_1 = (
    "cascade_summary", "cascade_pairwise", "cascade_comparisons", "cascade_standings", "cascade_matches",
)  # fmt: skip
# What tells each table and view of format 1 from a user's own of that name.
_MARKS_OF_1 = {
    "cascade_runs": {"format_version", "rulesql_version"},
    "cascade_estimators": {"role", "definition"},
    "cascade_datasets": {"n_classes", "fingerprint"},
    "cascade_columns": {"ordinal", "categories"},
    "cascade_rows": {"row_id", "features"},
    "cascade_folds": {"repetition", "half"},
    "cascade_labels": {"run", "dataset", "repetition", "test_half", "clusterer", "k", "row_id", "label"},
    "cascade_weights": {"label", "weights"},
    "cascade_errors": {"balanced_error", "chosen_k"},
    "cascade_failures": {"enrichment", "message"},
    "cascade_matches": {"rival", "f_statistic"},
    "cascade_comparisons": {"balanced_error_alone", "f_statistic"},
    "cascade_standings": {"rival", "wilcoxon_p"},
    "cascade_pairwise": {"rival", "wilcoxon_p"},
    "cascade_summary": {"n_common", "wilcoxon_p"},
}
_OLD_LABELS = "cascade_labels_of_format_1"

_one_scratch_user = threading.Lock()


def create(con: duckdb.DuckDBPyConnection) -> None:
    """Create whatever is missing."""
    con.execute(fill("cascade/tables"))
    con.execute(fill("cascade/comparisons", erfc=fill("cascade/erfc"), nemenyi=fill("cascade/nemenyi")))
    con.execute(fill("cascade/details"))


def stored_version(con: duckdb.DuckDBPyConnection) -> int | None:
    """The format version of the cascade results in the current schema, or None if it holds none.

    Raises:
        StorageError: They are in a newer format, or one of their names belongs to something else.
    """
    found = _catalog(con)
    if not found:
        return None
    runs = found.get(("cascade_runs", False), set())
    version = None
    if _MARKS_OF_1["cascade_runs"] <= runs:
        _refuse_newer(con)
        version = FORMAT_VERSION if ("cascade_clusterings", False) in found and "protocol" in runs else 1
    layout = _MARKS_OF_1 if version == 1 else _layout()
    for (name, is_temporary), columns in sorted(found.items()):
        if name in layout and (is_temporary or version is None or not layout[name] <= columns):
            raise _name_is_taken(name)
    return version


def migrate(con: duckdb.DuckDBPyConnection) -> None:
    """Turn format 1 into the current one. The caller holds a transaction."""
    found = _catalog(con)
    for name, _ in sorted(found):
        if name == _OLD_LABELS or (name in _layout() and name not in _MARKS_OF_1):
            raise _name_is_taken(name)
    for view in _VIEWS_OF_1:
        con.execute(f"drop view if exists {view}")
    con.execute(f"alter table cascade_labels rename to {_OLD_LABELS}")
    con.execute(fill("cascade/tables"))
    con.execute(fill("cascade/migration_to_2", old_labels=_OLD_LABELS))
    create(con)
    if added := sorted(found["cascade_labels", False] - _MARKS_OF_1["cascade_labels"]):
        warn(
            f"cascade_labels is now a view; "
            f"the table, with your columns ({', '.join(added)}), is {_OLD_LABELS}"
        )
    else:
        con.execute(f"drop table {_OLD_LABELS}")


def find_run(con: duckdb.DuckDBPyConnection, run: str | None) -> str:
    """Return `run` if it is stored, or the only run there is if `run` is None."""
    if not isinstance(con, duckdb.DuckDBPyConnection):
        raise InputError("the first argument must be the DuckDB connection that holds the results")
    runs = []
    if stored_version(con):
        runs = sorted(name for (name,) in con.sql("select run from cascade_runs").fetchall())
    if not runs:
        raise InputError(
            "this database holds no cascade run; make one with cascade.evaluate or rulesql cascade"
        )
    if run is None and len(runs) == 1:
        return runs[0]
    if run is None or run not in runs:
        problem = "name a run" if run is None else f"no run {run!r}"
        raise InputError(f"{problem}; the runs are {', '.join(runs)}")
    return run


@contextmanager
def scratch() -> Iterator[duckdb.DuckDBPyConnection]:
    """Empty tables and the views, in a private database with default settings. No row there lasts."""
    with _one_scratch_user:
        con = _scratch_database()
        con.begin()
        try:
            yield con
        finally:
            con.rollback()


@cache
def _scratch_database() -> duckdb.DuckDBPyConnection:
    con = duckdb.connect(config={"temp_directory": "", "threads": 1})
    create(con)
    return con


@cache
def _layout() -> dict[str, set[str]]:
    """The columns of each table and view. Users may add columns of their own."""
    with scratch() as con:
        return {name: columns for (name, _), columns in _catalog(con).items()}


def _catalog(con: duckdb.DuckDBPyConnection) -> dict[tuple[str, bool], set[str]]:
    """The columns of what is called cascade_*, by its name and whether it is temporary."""
    found = con.execute(fill("cascade/catalog")).fetchall()
    return {(name, is_temporary): set(columns) for name, is_temporary, columns in found}


def _refuse_newer(con: duckdb.DuckDBPyConnection) -> None:
    query = "select format_version, rulesql_version from cascade_runs where format_version > ?"
    for version, writer in con.execute(query, [FORMAT_VERSION]).fetchall():
        raise StorageError(
            f"these cascade results are in format version {version}, written by rulesql {writer}, "
            f"which is newer than the {FORMAT_VERSION} that this one knows; upgrade rulesql"
        )


def _name_is_taken(name: str) -> StorageError:
    return StorageError(
        f"the table or view {name} was not made by rulesql, and is left as it is; "
        "rename it, or keep the results in another database or schema"
    )
