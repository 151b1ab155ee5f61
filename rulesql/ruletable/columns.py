"""The columns that every rule table has."""

from collections.abc import Iterable, Sequence

import duckdb

from rulesql.errors import InputError
from rulesql.measures import COUNTS
from rulesql.runtime.sqltext import identifier, literal

SIDES = ("antecedent", "consequent")
WITHIN = "within"  # only in a table of what is bought next, so that nothing recounts it as bought together


def check_segment_names(by: Sequence[str], result_columns: Iterable[str] = (*SIDES, *COUNTS)) -> None:
    """Refuse a `by` column that has the name of another column of the result."""
    taken = {name.lower() for name in result_columns}
    for name in by:
        if name.lower() in taken:
            raise InputError(f"by: the result has its own column called {name}; rename yours")


def with_span(rules: duckdb.DuckDBPyRelation, span: str | None) -> duckdb.DuckDBPyRelation:
    """Mark rules as ordered in time, if there is a span."""
    if span is None:
        return rules
    check_segment_names(rules.columns, [WITHIN])
    return rules.select(f"*, {literal(span)} as {identifier(WITHIN)}")
