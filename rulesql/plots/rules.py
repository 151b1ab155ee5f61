"""What the plots ask of a rule table."""

from typing import Any

import duckdb

from rulesql.options.checks import Names
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime.sqltext import fill

NO_RULES = "There are no rules to draw."


def open_counted(rules: Rules, con: duckdb.DuckDBPyConnection | None, by: Names) -> RuleTable:
    """Open a rule table, which must have the four counts."""
    table = rules if isinstance(rules, RuleTable) else RuleTable(rules, con, by)
    table.require_counts()
    return table


def run_query(name: str, scored: duckdb.DuckDBPyRelation, **sizes: int) -> list[tuple[Any, ...]]:
    """The rows of `sql/plots/<name>.sql`, which reads the table `scored`."""
    result = scored.query("scored", fill(f"plots/{name}", **sizes))
    return [] if result is None else result.fetchall()
