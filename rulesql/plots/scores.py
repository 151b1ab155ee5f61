"""What the plots of rules read from a rule table."""

from typing import Any

import duckdb
import numpy as np

from rulesql.errors import InputError
from rulesql.measures import COUNTS, Measure
from rulesql.ruletable.columns import segment_columns
from rulesql.ruletable.table import open_rules
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import fill, identifier
from rulesql.sources import Source, open_source

NO_RULES = "There are no rules to draw."


def open_counted(
    rules: Source, con: duckdb.DuckDBPyConnection | None
) -> tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation]:
    """Open a rule table, which must have the four counts."""
    con, rules = open_rules(rules, con)
    if not set(COUNTS) <= set(rules.columns):
        raise InputError(
            "these rules lack n, n_a, n_b or n_ab; keep those columns, or count them with rescore"
        )
    return con, rules


def held(rules: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """The rows, computed once. A query that reads `materialize()` twice can be 100 times slower."""
    return open_source(rules)[0].from_arrow(rules.to_arrow_table())


def run_file(name: str, scored: duckdb.DuckDBPyRelation, **sizes: int) -> list[tuple[Any, ...]]:
    """The rows of `sql/plots/<name>.sql`, which reads the table `scored`."""
    result = held(scored).query("scored", fill(f"plots/{name}", **sizes))
    return [] if result is None else result.fetchall()


def score_sql(rules: duckdb.DuckDBPyRelation, measure: Measure) -> str:
    """The measure's column, so that a plot agrees with its table, or else a call on the counts."""
    if measure.name in rules.columns:
        return f"{identifier(measure.name)}::double"
    return f"{measure.name}({', '.join(COUNTS)})"


def floats(relation: duckdb.DuckDBPyRelation) -> list[np.ndarray]:
    """Each column as an array, with NaN for NULL."""
    return [arrow.to_numpy(column, float, np.nan) for column in relation.to_arrow_table().columns]


def require_one_segment(rules: duckdb.DuckDBPyRelation) -> None:
    """Refuse a table that scores a rule more than once, since only one score could be drawn."""
    columns = segment_columns(rules.columns)
    if columns and len(rules.select(", ".join(map(identifier, columns))).distinct().limit(2)) > 1:
        raise InputError(
            f"these rules are split by {', '.join(columns)}; choose one segment first, with rules.filter(...)"
        )


def require_positive(**sizes: int | None) -> None:
    for name, size in sizes.items():
        if size is not None and not (isinstance(size, int | np.integer) and size > 0):
            raise InputError(f"{name} must be a whole number of 1 or more, not {size!r}")
