"""What the passes share: reading a node of a parsed query, writing it, and refusing it."""

from collections.abc import Sequence

from sqlglot import ErrorLevel, exp

from rulesql.errors import InputError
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


def is_file(name: str) -> bool:
    """Whether DuckDB would read a table of this name from a file."""
    return "/" in name or name.lower().endswith((".csv", ".tsv", ".parquet", ".json", ".gz", ".xlsx"))


def whole_constant(node: exp.Expr | None) -> int | None:
    """The value of a node that is a whole number written out, such as `-3`."""
    return int(node.to_py()) if node is not None and node.is_int else None


def aggregated(function: exp.Expr) -> exp.Expr:
    """What an aggregate runs over, with or without DISTINCT."""
    return function.this.expressions[0] if isinstance(function.this, exp.Distinct) else function.this


def written(node: exp.Expr, dialect: str) -> str:
    """A node as SQL. What sqlglot knows that it cannot write is an error."""
    return node.sql(dialect, unsupported_level=ErrorLevel.RAISE)


def verbatim(sql: str) -> exp.Expr:
    """A node for SQL that is in the target's dialect already, and needs no parentheses."""
    return exp.Var(this=sql)


def refusal(node: exp.Expr, dialect: str, remedy: str = "") -> InputError:
    """The error for a part of a query that would not mean the same."""
    name = node.name.lower() if isinstance(node, exp.Anonymous) else " ".join(node.sql("duckdb").split())[:60]
    remedy = remedy or "leave it out, and add it to the translated query in that engine's own terms"
    return InputError(f"cannot translate {name} faithfully to {dialect}; {remedy}")
