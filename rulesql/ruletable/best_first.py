"""`rulesql.best_first`."""

import duckdb

from rulesql.ruletable.display import displayable
from rulesql.ruletable.table import Rules, RuleTable


def best_first(
    rules: Rules, order_by: str | None = None, *, con: duckdb.DuckDBPyConnection | None = None
) -> duckdb.DuckDBPyRelation:
    """Sort rules, the best first.

    IP3E says little under confidence one half, and can be high at lift 1. So, unless `order_by` is given,
    rules with lift above 1 come first: those with confidence above one half by IP3E, then the others by
    implication index. The findings of `discover` go by their evidence.

    Args:
        rules: A rule table, or a file that holds one.
        order_by: A measure, or a column of yours in which higher is better.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.
    """
    return displayable(RuleTable(rules, con).ranked(order_by))
