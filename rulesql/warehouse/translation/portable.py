"""The part of DuckDB's SQL that can keep its meaning on other engines. The rest is refused by name.

sqlglot passes through much that it cannot translate, so what is not listed here is refused too.
"""

import re

from sqlglot import exp

from rulesql.warehouse.translation.kinds import KIND_OF_TYPE, NUMBERS, Kind, is_whole, kind_of
from rulesql.warehouse.translation.nodes import is_file, our_name, refusal, whole_constant
from rulesql.warehouse.translation.rewrites import TYPE_NAME

_SYNTAX = """
    Add Alias All And Any Between Boolean CTE Case Cast Column Create DataType DataTypeParam Distinct
    Div Dot DPipe EQ Escape Except Exists Filter From GT GTE Group Having ILike Identifier If In Insert
    Intersect Interval Is Join LT LTE Like Limit Literal Mod Mul NEQ Neg Not Null NullSafeEQ NullSafeNEQ
    Offset Or Order Ordered Paren Qualify Rollup Cube GroupingSets Schema Select Star Sub Subquery Table
    TableAlias Tuple Union Values Var Where Window WindowSpec With
"""
FUNCTIONS = """
    Abs Array Avg Ceil Coalesce Count CountIf CurrentDate DenseRank Exp Extract FirstValue Floor
    Greatest Lag LastValue Lead Least Length Ln Log LogicalAnd LogicalOr Lower Max Min Ntile Nullif Pow
    Rank Replace Round RowNumber Sign Sqrt StddevPop StddevSamp Substring Sum TimestampTrunc Trim
    Upper Year Month
"""
_ALLOWED = {getattr(exp, name) for name in (_SYNTAX + FUNCTIONS).split()}
_DATE_PARTS = {"YEAR", "QUARTER", "MONTH", "DAY", "HOUR", "MINUTE"}  # weeks and seconds differ
_INTERVAL_UNITS = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}
_STRICTLY_TYPED = ("trino", "bigquery")
_NO_REMEDY = ""


def check(node: exp.Expr, dialect: str) -> None:
    """Refuse a node that would not keep its meaning."""
    if our_name(node):
        return
    if type(node) not in _ALLOWED:
        raise refusal(node, dialect)
    for objection in (_to_clause, _to_cast, _to_number, _to_text, _to_date):
        remedy = objection(node, dialect)
        if remedy is not None:
            shown = node.parent if isinstance(node, exp.Ordered | exp.Any | exp.All) and node.parent else node
            raise refusal(shown, dialect, remedy)


# Each of the functions below returns None if it has no objection to a node, and otherwise the remedy.


def _to_clause(node: exp.Expr, dialect: str) -> str | None:
    match node:
        case exp.Table() if is_file(node.name):
            return "load the file into a table there"
        case exp.Join():
            return _to_join(node, dialect)
        case exp.Star() if any(node.args.get(option) for option in ("replace", "rename", "ilike")):
            return "name the columns"
        case exp.Star() if node.args.get("except_") and dialect in ("postgres", "trino"):
            return "name the columns"
        case exp.Ordered(this=exp.Var()):  # ORDER BY ALL
            return "name the columns"
        case exp.Qualify() if dialect not in ("snowflake", "bigquery"):
            return (
                "filter the window's value in an outer query"  # sqlglot's stand-in limits before it filters
            )
        case exp.Distinct() if node.args.get("on") and dialect != "postgres":
            return "filter on row_number() in an outer query"
        case exp.SetOperation() if node.args.get("by_name"):
            return "name the columns in the same order on both sides"
        case exp.SetOperation(this=exp.SetOperation() as first) if dialect == "bigquery":
            if type(first) is not type(node) or first.args.get("distinct") != node.args.get("distinct"):
                return "put the first operation in parentheses"
        case exp.Offset() if dialect == "bigquery" and not (node.parent and node.parent.args.get("limit")):
            return "add a LIMIT"
        case exp.In() if not (node.expressions or node.args.get("query")):
            return _NO_REMEDY
        case exp.Any() | exp.All() if dialect in ("spark", "bigquery"):
            return "use IN or EXISTS"
        case exp.Any() if dialect != "postgres" and not node.this.find(exp.Select):
            return _NO_REMEDY
        case exp.WindowSpec() if node.args.get("exclude") or node.text("kind").lower() == "groups":
            return _NO_REMEDY
        case exp.Window() if isinstance(node.this and node.this.this, exp.Distinct):
            return _NO_REMEDY
        case exp.Window(this=exp.Sum() | exp.Count() | exp.Avg() | exp.Min() | exp.Max()) if (
            dialect == "bigquery"
        ):
            keys = node.args["order"].expressions if node.args.get("order") else []
            if any(bool(key.args.get("nulls_first")) == bool(key.args.get("desc")) for key in keys):
                return "there a running aggregate takes NULL for the least value, so add NULLS FIRST"
        case exp.Create() if node.kind not in ("VIEW", "TABLE"):
            return _NO_REMEDY
        case exp.Insert() if node.args.get("by_name") or node.args.get("alternative"):
            return _NO_REMEDY
    return None


def _to_join(join: exp.Join, dialect: str) -> str | None:
    if join.method not in ("", "NATURAL") or join.kind in ("SEMI", "ANTI"):
        return _NO_REMEDY
    if join.method == "NATURAL" and dialect in _STRICTLY_TYPED:
        return "name the columns with USING"
    keys = {key.name.lower() for key in join.args.get("using") or []}
    select = join.parent_select
    if select is None or not (keys or join.method):
        return None
    if select.is_star and select.find_ancestor(exp.Insert, exp.SetOperation):
        return "other engines move the shared columns to the front of *, so name the columns"
    qualified = {column.name.lower() for column in select.find_all(exp.Column) if column.table}
    if dialect == "trino" and qualified & {*keys, "*"}:
        return "after USING, Trino's tables no longer have the shared columns, so join with ON"
    return None


def _to_cast(node: exp.Expr, dialect: str) -> str | None:
    if not isinstance(node, exp.Cast):
        return None
    source = kind_of(node.this)
    target = kind_of(node)
    if node.to.this not in KIND_OF_TYPE:
        return _NO_REMEDY
    if dialect == "bigquery" and node.to.is_type("decimal", "float"):
        return "cast to double, and round that"
    if target is Kind.INTEGER and dialect not in ("postgres", "spark") and not is_whole(node.this):
        return "the engines round a half differently, so round or floor the value first"
    if target is Kind.INTEGER and node.this.is_string and not re.fullmatch(r"[-+]?\d+", node.this.name):
        return "write a number"
    if target is Kind.DECIMAL and source is Kind.UNKNOWN and dialect not in TYPE_NAME:
        return "cast the value to double first"
    if target is Kind.BOOLEAN and source in NUMBERS:
        return "compare the number with 0"
    return _to_printing(node.this, dialect) if target is Kind.TEXT else None


def _to_number(node: exp.Expr, dialect: str) -> str | None:
    match node:
        case exp.Round() if digits := node.args.get("decimals"):
            if whole_constant(digits) is None or abs(digits.to_py()) > 10:
                return "write the digits as a whole number, up to 10"
            if kind_of(node) in (Kind.UNKNOWN, Kind.DECIMAL) and dialect not in TYPE_NAME:
                return "cast the value to double first"
            if kind_of(node) is Kind.DECIMAL and dialect == "bigquery":  # where 2.675 is a double
                return "cast the value to double first"
        case exp.Mod() if dialect in ("postgres", "bigquery") and kind_of(node.right) is not Kind.INTEGER:
            if dialect == "bigquery" or kind_of(node) in (Kind.DOUBLE, Kind.UNKNOWN):
                return "divide by a whole number"
        case exp.Greatest() | exp.Least() if dialect in _STRICTLY_TYPED:
            return "there one NULL makes the result NULL, so use CASE"
        case exp.Min() | exp.Max() if dialect == "postgres" and kind_of(node) is Kind.BOOLEAN:
            return "use bool_and or bool_or"
        case exp.EQ() | exp.NEQ() | exp.LT() | exp.LTE() | exp.GT() | exp.GTE():
            kinds = {kind_of(node.left), kind_of(node.right)}
            if not kinds.isdisjoint(NUMBERS) and not kinds.isdisjoint((Kind.TEXT, Kind.BOOLEAN)):
                return "cast one side to the type of the other"
        case exp.Not() | exp.Where() | exp.Having() | exp.If() | exp.CountIf() if _is_test(node):
            if kind_of(node.this) in NUMBERS:
                return "compare the number with 0"
    return None


def _is_test(node: exp.Expr) -> bool:
    """Whether the node's argument is a condition, which the WHEN of `case x when 1` is not."""
    return not (isinstance(node, exp.If) and isinstance(node.parent, exp.Case) and node.parent.this)


def _to_text(node: exp.Expr, dialect: str) -> str | None:
    match node:
        case exp.Substring():
            start = whole_constant(node.args.get("start"))
            length = whole_constant(node.args["length"]) if node.args.get("length") else 0
            if start is None or length is None or start < 1 or length < 0:
                return "give a constant start of at least 1, and a constant length"
        case exp.Replace() if dialect == "trino" and not (node.expression.is_string and node.expression.name):
            return "look for a constant that is not empty"
        case exp.Escape() if dialect == "bigquery":
            return _NO_REMEDY
        case exp.DPipe() if kind_of(node) is Kind.LIST:
            return None if dialect == "postgres" else _NO_REMEDY
        case exp.DPipe():
            return _to_printing(node.left, dialect) or _to_printing(node.right, dialect)
    return None


def _to_printing(value: exp.Expr, dialect: str) -> str | None:
    if kind_of(value) in (Kind.DOUBLE, Kind.TIMESTAMP, Kind.INTERVAL, Kind.LIST):
        return "the engines print such a value differently, so format it outside the query"
    if kind_of(value) is Kind.DECIMAL and dialect == "bigquery":
        return "BigQuery drops a decimal's last zeros, so format it outside the query"
    return None


def _to_date(node: exp.Expr, dialect: str) -> str | None:
    match node:
        case exp.Extract() if node.name.upper() not in _DATE_PARTS:
            return _NO_REMEDY
        case exp.TimestampTrunc() if node.text("unit").upper() not in _DATE_PARTS:
            return _NO_REMEDY
        case exp.Interval():
            is_count = isinstance(node.this, exp.Literal) and re.fullmatch(r"-?\d+", node.name)
            if not is_count or node.text("unit").upper().removesuffix("S") not in _INTERVAL_UNITS:
                return "write a whole number of years, months, days, hours, minutes or seconds"
        case exp.Add() | exp.Sub() if dialect != "postgres":
            kinds = {kind_of(node.left), kind_of(node.right)}
            if Kind.DATE in kinds and kinds <= {Kind.DATE, Kind.UNKNOWN}:
                return "there a difference of dates is no number, so compare with a date plus an interval"
            if kinds == {Kind.DATE, Kind.INTEGER} and dialect == "trino":
                return "add an interval"
        case exp.Literal(is_string=True) if dialect == "trino" and re.match(r"\d{4}-\d\d-\d\d", node.name):
            if _meets_other_values(node):
                return "Trino does not take text for a date, so write date '...' or timestamp '...'"
    return None


def _meets_other_values(literal: exp.Literal) -> bool:
    """Whether a constant is compared or merged with a value that may not be text."""
    outer = literal.parent
    if isinstance(outer, exp.Like | exp.ILike) or not isinstance(
        outer, exp.Predicate | exp.Coalesce | exp.Nullif | exp.If | exp.Case
    ):
        return False
    return any(kind_of(value) not in (Kind.TEXT, Kind.BOOLEAN) for value in outer.iter_expressions())
