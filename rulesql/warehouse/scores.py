"""The query that adds score columns to counts that we made ourselves."""

from collections.abc import Sequence

from rulesql.measures import COUNTS, Measure
from rulesql.measures.calls import functions_in
from rulesql.measures.plain import trusted_sql
from rulesql.runtime.sqltext import fill
from rulesql.warehouse.dialects import SYNTAX


def scored(counts: str, labels: Sequence[str], measures: Sequence[Measure], dialect: str) -> str:
    """A query for `labels`, the four counts and the measures, from the table `counts`.

    A measure that holds others of the result, as IP3E does, is written over their columns.
    """
    syntax = SYNTAX[dialect]
    arguments = [f"cast({name} as {syntax.double})" for name in COUNTS]
    called = {step for measure in measures for step in functions_in(measure.formula)[1:]}
    shared = [measure for measure in measures if measure.formula in called]
    parts = [f"{trusted_sql(measure, arguments, syntax)} as {measure.name}" for measure in shared]
    scores = [f"{trusted_sql(measure, arguments, syntax, shared)} as {measure.name}" for measure in measures]
    return fill(
        "warehouse/rules",
        columns=", ".join([*labels, *COUNTS, *scores]),
        parts=", ".join(["*", *parts]),
        counts=counts,
        fence=" offset 0" if dialect == "postgres" else "",
    )
