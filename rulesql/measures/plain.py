"""Each measure in SQL that needs nothing but arithmetic, for engines that cannot call Python."""

from collections.abc import Sequence
from math import inf

from rulesql.errors import InputError
from rulesql.measures.arithmetic import is_possible
from rulesql.measures.registry import COUNTS, DEFAULT_OMEGA, REGISTRY, Measure
from rulesql.measures.sql import DUCKDB, Syntax, Term, expression, impossible_counts
from rulesql.measures.tails import plain as plain_tails

RULE_OF_OMEGA = "omega must be finite and at least 1"
_PLAIN_TAILS = {
    tail.__name__: tail
    for tail in (
        plain_tails.binomial_below,
        plain_tails.log_binomial_below,
        plain_tails.normal_above,
        plain_tails.poisson_below,
        plain_tails.poisson_from,
    )
}


def plain_measures() -> list[Measure]:
    """The measures that have a plain SQL form."""
    return [measure for measure in REGISTRY.values() if measure.has_plain_form]


def no_plain_form(name: str) -> str:
    """Why a measure is refused."""
    return (
        f"{name} has no plain SQL form, as its distribution needs a loop; "
        "score the counts on a connection from rulesql.connect()"
    )


def require_plain_form(measure: Measure) -> None:
    """Refuse a measure that only the compiled kernels can compute."""
    if not measure.has_plain_form:
        raise InputError(no_plain_form(measure.name))


def trusted_sql(
    measure: Measure, arguments: Sequence[Term], syntax: Syntax = DUCKDB, columns: Sequence[Measure] = ()
) -> str:
    """A measure of counts that are known to be possible.

    Args:
        measure: Its entry.
        arguments: The four counts and perhaps omega, as `sql.expression` takes them.
        syntax: The engine's.
        columns: The measures whose values for these arguments are in columns of their names.
    """
    require_plain_form(measure)
    complete = (*arguments, DEFAULT_OMEGA)
    computed = {(other.formula, complete[: len(other.parameters)]): other.name for other in columns}
    return expression(measure.formula, complete[: len(measure.parameters)], _PLAIN_TAILS, syntax, computed)


def guarded_sql(measure: Measure, arguments: Sequence[Term], syntax: Syntax = DUCKDB) -> str:
    """The same of any arguments: NULL of NULL, and an error that shows impossible ones."""
    counts = arguments[: len(COUNTS)]
    omega = arguments[-1]

    def refusal(*parts: str) -> str:
        return syntax.failure.format(f"concat('{measure.name}: ', {', '.join(parts)})")

    known = syntax.is_number.format(" + ".join(map(str, arguments)))  # NaN passes for NULL
    cases = []
    valid = expression(is_possible, counts)
    if len(arguments) > len(COUNTS) and isinstance(omega, str):
        weight = expression(is_weight, [omega], syntax=syntax)
        shown = f"cast({omega} as {syntax.text})"
        cases.append((f"not {weight} and {known}", refusal(f"'{RULE_OF_OMEGA}, not '", shown)))
        valid += f" and {weight}"
    texts = [f"cast({count} as {syntax.text})" for count in counts]
    cases.append((known, refusal(*impossible_counts(texts))))
    refusals = " ".join(f"when {test} then {failure}" for test, failure in cases)
    return syntax.guard.format(valid=valid, value=trusted_sql(measure, arguments, syntax), refusals=refusals)


def is_weight(omega: float) -> bool:
    """Whether inclusion is defined for this omega."""
    return 1 <= omega < inf
