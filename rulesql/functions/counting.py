"""The macros that count in plain SQL, each as the text that follows its name in CREATE MACRO."""

from collections.abc import Callable, Mapping

from rulesql.functions.macros import trusted_call
from rulesql.measures import COUNTS, DEFAULT_MEASURES, REGISTRY, Measure
from rulesql.runtime import sqltext

_FOUR = ", ".join(COUNTS)


def counting_macros(udfs: Mapping[str, str]) -> dict[str, str]:
    """The macros of a registered connection. `udfs` names the UDF of each measure that needs one."""
    return {"contingency": from_file("contingency"), "pair_rules": pair_rules(udfs)}


def from_file(name: str) -> str:
    """The macro that `sql/<name>.sql` creates."""
    return sqltext.fill(name).partition(f"create macro {name}")[2]


def pair_rules(udfs: Mapping[str, str]) -> str:
    """`pair_rules` with its scores inlined, so that a user's function of the same name plays no part.

    IP3E is written over the UDFs of IPEE and inclusion, which DuckDB then calls once for both uses.
    """
    provided = {"ipee": udfs["ipee"], "inclusion": udfs["inclusion_omega"]}
    return pair_rules_with(lambda measure: trusted_call(measure, provided, occurs=True))


def pair_rules_with(sql_of: Callable[[Measure], str]) -> str:
    """`pair_rules`, with `sql_of(measure)` in the place of each call of a measure."""
    text = from_file("pair_rules")
    for name in DEFAULT_MEASURES:
        text = text.replace(f" {name}({_FOUR})", f" {sql_of(REGISTRY[name])}")
    return text
