"""The query that adds score columns to counts that we made ourselves."""

from collections.abc import Sequence

from rulesql.measures import COUNTS, Measure
from rulesql.measures.plain import trusted_sql
from rulesql.runtime.sqltext import fill
from rulesql.warehouse.dialects import SYNTAX


def scored(counts: str, labels: Sequence[str], measures: Sequence[Measure], dialect: str) -> str:
    """A query for `labels`, the four counts and the measures, from the table `counts`."""
    syntax = SYNTAX[dialect]
    arguments = [f"cast({name} as {syntax.double})" for name in COUNTS]
    scores = [f"{trusted_sql(measure, arguments, syntax)} as {measure.name}" for measure in measures]
    return fill(
        "warehouse/rules",
        columns=", ".join([*labels, *COUNTS, *scores]),
        parts="*",
        counts=counts,
        fence=" offset 0" if dialect == "postgres" else "",
    )
