"""The macros of a registered connection, each as the text that follows its name in CREATE MACRO.

A macro in front of a measure's UDF binds named arguments, and narrows a row to its four counts. A
measure of plain arithmetic skips the UDF, because DuckDB runs its formula on all cores at once.
"""

from collections.abc import Mapping

from rulesql.measures import COUNTS, REGISTRY, Measure
from rulesql.measures.arithmetic import fit_together, is_possible
from rulesql.measures.registry import DEFAULT_OMEGA
from rulesql.measures.sql import Syntax, Term, expression, impossible_counts
from rulesql.runtime import sqltext

_FOUR = ", ".join(COUNTS)
STAND_IN = f"({_FOUR}, omega := null) as null"
_DIVIDE_BY_COUNTS = ("support", "confidence", "lift")
_DOUBLES = [f"{count}::double" for count in COUNTS]


def guards() -> dict[str, str]:
    """Whether a table could have four counts; and for those that none has, NULL of NULL or else an error.

    Integers have an overload of their own, which takes a fifth of the time.
    """
    integers = ", ".join(f"{count} bigint" for count in COUNTS)
    message = f"concat(measure, ': ', {', '.join(impossible_counts(COUNTS))})"
    quick, general = expression(fit_together, COUNTS), expression(is_possible, _DOUBLES)
    refusal = f"case when not isnan({' + '.join(_DOUBLES)}) then error({message}) end"
    return {
        "rulesql_possible": f"({integers}) as {quick}, ({_FOUR}) as {general}",
        "rulesql_refuse": f"(measure, {_FOUR}) as {refusal}",
    }


def measure_macro(measure: Measure, udfs: Mapping[str, str]) -> str:
    """The overloads of one measure. `udfs` names the UDF of each measure that needs one."""
    name = measure.name
    omega = (f", omega := {DEFAULT_OMEGA}", ", omega") if measure.takes_omega else ("", "")
    if name in udfs:
        body = f"{udfs[name]}({', '.join(_DOUBLES)})"
        if measure.takes_omega:  # each column that crosses to Python costs time, a constant one too
            general = f"{udfs[f'{name}_omega']}({', '.join(_DOUBLES)}, omega::double)"
            body = f"case when omega = {DEFAULT_OMEGA} then {body} else {general} end"
    else:
        value, refusal = expression(measure.formula, _DOUBLES), f"rulesql_refuse('{name}', {_FOUR})"
        body = f"case when rulesql_possible({_FOUR}) then {value} else {refusal} end"
    fields = ", ".join(f"struct_extract(rule, '{count}')" for count in COUNTS)
    forms = [f"({_FOUR}{omega[0]}) as {body}", f"(rule{omega[0]}) as {name}({fields}{omega[1]})"]
    if measure.has_short_form:
        forms.append(f"(n_a, n_ab) as {udfs[f'{name}_short']}(n_a::double, n_ab::double)")
    return ", ".join(forms)


def trusted_call(measure: Measure, provided: Mapping[str, str] | None = None, *, occurs: bool = False) -> str:
    """A measure over the columns `n, n_a, n_b, n_ab` of our own counting, which need no guard.

    If every rule `occurs`, no count is 0, and the everyday measures need no test for that.
    """
    arguments: list[Term] = [*_DOUBLES, DEFAULT_OMEGA]
    syntax = Syntax(divisor="({})") if occurs and measure.name in _DIVIDE_BY_COUNTS else Syntax()
    return expression(measure.formula, arguments[: len(measure.parameters)], provided, syntax)


def registry_table() -> str:
    """`rulesql_measures()`: a row for each measure."""
    rows = [
        {
            "name": measure.name,
            "meaning": measure.meaning,
            "lowest": float(measure.range[0]),
            "highest": float(measure.range[1]),
            "higher_is_better": measure.higher_is_better,
            "deviation": measure.deviation,
            "nature": measure.nature,
            "arguments": ", ".join(measure.parameters),
            "source": measure.source,
        }
        for measure in REGISTRY.values()
    ]
    values = ", ".join(f"({', '.join(map(sqltext.literal, row.values()))})" for row in rows)
    return f"() as table from (values {values}) as measures({', '.join(rows[0])})"
