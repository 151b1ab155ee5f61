"""The only module that uses a private name of DuckDB or numba. Each use has a public way to fall back on."""

import duckdb


def owner_of(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyConnection | None:
    """The connection that a relation belongs to, which DuckDB has no public way to ask for.

    Without it the caller copies the rows to a connection of its own choosing.
    """
    return getattr(relation, "_con", None)
