"""Calls of our functions in a parsed query."""

from collections.abc import Sequence

from sqlglot import exp

from rulesql.measures import REGISTRY

TABLE_FUNCTIONS = ("pair_rules", "pair_counts", "rules_from_counts")
_OURS = {*REGISTRY, *TABLE_FUNCTIONS, "contingency"}


def our_name(node: object) -> str | None:
    """The name of the function of ours that `node` calls, if it does."""
    if isinstance(node, exp.Anonymous) and node.name.lower() in _OURS:
        return node.name.lower()
    return None


def bind(call: exp.Anonymous, parameters: Sequence[str]) -> dict[str, exp.Expr] | None:
    """The arguments by name, or None if they do not fit these parameters."""
    named = [each for each in call.expressions if isinstance(each, exp.PropertyEQ | exp.Kwarg)]
    unnamed = [each for each in call.expressions if not isinstance(each, exp.PropertyEQ | exp.Kwarg)]
    bound = dict(zip(parameters, unnamed, strict=False))
    bound |= {each.this.name.lower(): each.expression for each in named}
    if len(bound) == len(call.expressions) and bound.keys() <= set(parameters):
        return bound
    return None


def verbatim(sql: str) -> exp.Expr:
    """A node for SQL that is in the target's dialect already."""
    return exp.Var(this=sql)
