"""Create the cascade tables and views, without ever touching a user's own."""

from functools import cache

import duckdb

from rulesql.errors import InputError, StorageError
from rulesql.runtime.sqltext import fill

FORMAT_VERSION = 1

_COLUMNS = """
    select lower(table_name), database_name = 'temp', list(column_name)
    from duckdb_columns()
    where starts_with(lower(table_name), 'cascade_')
        and (database_name = 'temp' or (database_name, schema_name) = (current_database(), current_schema()))
    group by all
"""


def create(con: duckdb.DuckDBPyConnection) -> None:
    """Create whatever is missing."""
    con.execute(fill("cascade/tables"))
    con.execute(fill("cascade/views"))


def check(con: duckdb.DuckDBPyConnection) -> bool:
    """Return whether the current schema holds cascade results.

    Raises:
        StorageError: They are in a newer format, or one of the names belongs to something else.
    """
    found = con.sql(_COLUMNS).fetchall()
    stored = {name: set(columns) for name, is_temporary, columns in found if not is_temporary}
    is_ours = {"format_version", "rulesql_version"} <= stored.get("cascade_runs", set())
    if is_ours:
        newest = (
            "select format_version, rulesql_version from cascade_runs order by format_version desc limit 1"
        )
        for version, writer in con.sql(newest).fetchall():
            if version > FORMAT_VERSION:
                raise StorageError(
                    f"these cascade results are in format version {version}, written by rulesql {writer}, "
                    f"which is newer than the {FORMAT_VERSION} that this one knows; upgrade rulesql"
                )
    for name, is_temporary, columns in sorted(found):
        if name in _layout() and (is_temporary or not is_ours or not _layout()[name] <= set(columns)):
            raise StorageError(
                f"the table or view {name} was not made by rulesql, and is left as it is; "
                "rename it, or keep the results in another database or schema"
            )
    return is_ours


def find_run(con: duckdb.DuckDBPyConnection, run: str | None) -> str:
    """Return `run` if it is stored, or the only run there is if `run` is None."""
    runs = (
        [name for (name,) in con.sql("select run from cascade_runs order by run").fetchall()]
        if check(con)
        else []
    )
    if not runs:
        raise InputError(
            "this database holds no cascade run; make one with cascade.evaluate or rulesql cascade"
        )
    if run not in runs and (run is not None or len(runs) > 1):
        problem = "name a run" if run is None else f"no run {run!r}"
        raise InputError(f"{problem}; the runs are {', '.join(runs)}")
    return runs[0] if run is None else run


@cache
def _layout() -> dict[str, set[str]]:
    """The columns of each table and view. Users may add columns of their own."""
    with duckdb.connect() as scratch:
        create(scratch)
        return {name: set(columns) for name, _, columns in scratch.sql(_COLUMNS).fetchall()}
