"""The part of DuckDB's SQL that means the same on other engines, and the rewrites that make it so.

sqlglot passes through much that it cannot translate, so what is not listed here is refused.
"""

import sqlglot
from sqlglot import exp

from rulesql.errors import InputError
from rulesql.warehouse.calls import our_name

_SYNTAX = """
    Add Alias All And Any Between Boolean CTE Case Cast Column Create DataType DataTypeParam Distinct
    Div Dot DPipe EQ Escape Except Exists Filter From GT GTE Group Having ILike Identifier If In Insert
    Intersect Interval Is Join LT LTE Like Limit Literal Mod Mul NEQ Neg Not Null NullSafeEQ NullSafeNEQ
    Offset Or Order Ordered Paren Rollup Cube GroupingSets Schema Select Star Sub Subquery Table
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
_STAR_OPTIONS = ("except_", "replace", "rename", "ilike")


def refusal(node: exp.Expr, dialect: str, reason: str = "") -> InputError:
    """The error for a part of a query that would not mean the same."""
    name = node.name.lower() if isinstance(node, exp.Anonymous) else " ".join(node.sql("duckdb").split())[:60]
    remedy = reason or "leave it out, and add it to the translated query in that engine's own terms"
    return InputError(f"cannot translate {name} faithfully to {dialect}; {remedy}")


def written(node: exp.Expr, dialect: str) -> str:
    """A node as SQL. What sqlglot knows that it cannot write is an error."""
    return node.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE)


def is_file(name: str) -> bool:
    """Whether DuckDB would read a table of this name from a file."""
    return "/" in name or name.lower().endswith((".csv", ".tsv", ".parquet", ".json", ".gz", ".xlsx"))


def translate_in_place(root: exp.Expr, dialect: str) -> None:
    nodes = [node for node in root.walk() if not our_name(node)]
    for node in nodes:
        check(node, dialect)
    for node in reversed(nodes):
        node.replace(rewrite(node, dialect))


def check(node: exp.Expr, dialect: str) -> None:
    """Refuse a node that is not known to be portable."""
    match node:
        case exp.Table(name=name) if is_file(name):
            raise refusal(node, dialect, "load the file into a table there")
        case exp.Join(method=method, kind=kind) if method not in ("", "NATURAL") or kind in ("SEMI", "ANTI"):
            portable = False
        case exp.Star() if any(node.args.get(option) for option in _STAR_OPTIONS):
            portable = dialect in ("spark", "snowflake", "bigquery") and not any(
                node.args.get(option) for option in _STAR_OPTIONS[1:]
            )
        case exp.Ordered(this=exp.Var()):  # ORDER BY ALL
            portable = False
        case exp.Qualify():  # where it is missing, sqlglot's stand-in sorts and limits before it filters
            portable = dialect in ("snowflake", "bigquery")
        case exp.Create(kind=kind):
            portable = kind in ("VIEW", "TABLE")
        case exp.Extract():
            portable = node.name.upper() in _DATE_PARTS
        case exp.TimestampTrunc():
            portable = node.text("unit").upper() in _DATE_PARTS
        case exp.Greatest() | exp.Least():  # elsewhere, one NULL makes the result NULL
            portable = dialect not in ("bigquery", "trino")
        case _:
            portable = type(node) in _ALLOWED
    if not portable:
        raise refusal(node.parent if isinstance(node, exp.Ordered) and node.parent else node, dialect)


def rewrite(node: exp.Expr, dialect: str) -> exp.Expr:
    """Spell out what DuckDB does in its own way. The node's children have had their turn."""
    match node:
        case exp.Div():
            return _division(node, dialect)
        case exp.Log(expression=None) | exp.Log(this=exp.Literal(name="10")):
            value = node.expression or node.this
            if dialect == "snowflake":
                return exp.Log(this=exp.Literal.number(10), expression=value)
            return exp.Anonymous(this="LOG10", expressions=[value])
        case exp.Log():
            return exp.paren(
                exp.Div(this=exp.Ln(this=node.expression), expression=exp.Ln(this=node.this), typed=True)
            )
        case exp.Round() if dialect == "postgres":  # which rounds a double's half to even, and to no decimals
            node.set("this", exp.cast(node.this, "decimal"))
            return exp.cast(node, "double")
        case exp.Cast() if dialect == "spark" and node.to.is_type(*exp.DataType.INTEGER_TYPES):
            return _rounding_cast(node)
        case exp.Group() if node.args.get("all") and not node.expressions:
            return _numbered_group(node, dialect)
    return node


def _division(node: exp.Div, dialect: str) -> exp.Expr:
    """DuckDB divides in doubles, and a division by 0 gives an infinity or NaN and not an error."""
    top, bottom = exp.cast(node.this, "double"), node.expression
    quotient = exp.Div(this=top, expression=bottom, typed=True, safe=False)
    if (bottom.is_number and float(bottom.to_py())) or (
        isinstance(bottom, exp.Nullif) and bottom.expression.name == "0"
    ):
        return quotient
    infinite = exp.Mul(this=top.copy(), expression=sqlglot.parse_one("cast('Infinity' as double)"))
    return exp.case().when(exp.paren(bottom).eq(0), infinite).else_(quotient)


def _rounding_cast(node: exp.Cast) -> exp.Expr:
    """Spark drops a fraction where DuckDB rounds it."""
    if not isinstance(node.this.unnest(), exp.Predicate | exp.Connector | exp.Not | exp.Boolean | exp.Count):
        node.set("this", exp.Round(this=node.this))
    return node


def _numbered_group(group: exp.Group, dialect: str) -> exp.Expr:
    """GROUP BY ALL as the positions of the columns that name a column and hold no aggregate."""
    assert isinstance(group.parent, exp.Select)
    columns = group.parent.selects
    if any(column.is_star for column in columns):
        raise refusal(group, dialect, "name the columns")
    keys = [
        exp.Literal.number(place)
        for place, column in enumerate(columns, 1)
        if column.find(exp.Column) and not column.find(exp.AggFunc, exp.Window)
    ]
    return exp.Group(expressions=keys or [exp.Tuple()])
