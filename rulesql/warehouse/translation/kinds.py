"""The kind of value that each node has in DuckDB, as far as the query alone shows it.

A translation sees no tables, so the kind of their columns is unknown. Constants, casts and most
functions have a known kind, which is followed through CTEs and subqueries.
"""

from collections.abc import Iterable
from enum import Enum, auto

from sqlglot import exp

from rulesql.measures import COUNTS, DEFAULT_MEASURES, REGISTRY
from rulesql.ruletable.columns import SIDES
from rulesql.warehouse.translation.nodes import aggregated, our_name


class Kind(Enum):
    UNKNOWN = auto()
    NULL = auto()
    BOOLEAN = auto()
    INTEGER = auto()
    DECIMAL = auto()
    DOUBLE = auto()
    TEXT = auto()
    DATE = auto()
    TIMESTAMP = auto()
    INTERVAL = auto()
    LIST = auto()


NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE)
# The types that a query may cast to.
KIND_OF_TYPE = {
    exp.DataType.Type.BOOLEAN: Kind.BOOLEAN,
    exp.DataType.Type.TINYINT: Kind.INTEGER,
    exp.DataType.Type.SMALLINT: Kind.INTEGER,
    exp.DataType.Type.INT: Kind.INTEGER,
    exp.DataType.Type.BIGINT: Kind.INTEGER,
    exp.DataType.Type.DECIMAL: Kind.DECIMAL,
    exp.DataType.Type.FLOAT: Kind.DOUBLE,
    exp.DataType.Type.DOUBLE: Kind.DOUBLE,
    exp.DataType.Type.TEXT: Kind.TEXT,
    exp.DataType.Type.VARCHAR: Kind.TEXT,
    exp.DataType.Type.DATE: Kind.DATE,
    exp.DataType.Type.TIMESTAMP: Kind.TIMESTAMP,
    exp.DataType.Type.TIMESTAMPNTZ: Kind.TIMESTAMP,
}
_ALWAYS: dict[Kind, tuple[type[exp.Expr], ...]] = {
    Kind.NULL: (exp.Null,),
    Kind.BOOLEAN: (
        exp.Boolean,
        exp.Predicate,
        exp.Connector,
        exp.Not,
        exp.Escape,
        exp.LogicalAnd,
        exp.LogicalOr,
    ),
    Kind.INTEGER: (
        *(exp.Count, exp.CountIf, exp.DenseRank, exp.Ntile, exp.Rank, exp.RowNumber),
        *(exp.Extract, exp.Length, exp.Month, exp.Sign, exp.Year),
    ),
    Kind.DOUBLE: (
        exp.Avg,
        exp.Div,
        exp.Exp,
        exp.Ln,
        exp.Log,
        exp.Pow,
        exp.Sqrt,
        exp.StddevPop,
        exp.StddevSamp,
    ),
    Kind.TEXT: (exp.Lower, exp.Replace, exp.Substring, exp.Trim, exp.Upper),
    Kind.DATE: (exp.CurrentDate,),
    Kind.TIMESTAMP: (exp.DateTrunc, exp.TimestampTrunc),
    Kind.INTERVAL: (exp.Interval,),
    Kind.LIST: (exp.Array,),
}
_LIKE_THEIR_ARGUMENT = (
    *(exp.Alias, exp.Filter, exp.Neg, exp.Paren, exp.Window),
    *(exp.Abs, exp.Ceil, exp.Floor, exp.Nullif, exp.Round),
    *(exp.FirstValue, exp.Lag, exp.LastValue, exp.Lead, exp.Max, exp.Min),
)
_RULE_TABLE = (
    dict.fromkeys(SIDES, Kind.LIST)
    | dict.fromkeys(COUNTS, Kind.INTEGER)
    | dict.fromkeys(DEFAULT_MEASURES, Kind.DOUBLE)
)
_OUR_TABLES = {
    "pair_rules": _RULE_TABLE,
    "rules_from_counts": _RULE_TABLE,
    "pair_counts": {"items": Kind.LIST, "count": Kind.INTEGER},
}


def kind_of(node: exp.Expr) -> Kind:
    """The node's kind. It is kept on the node, so it outlasts the rewriting of the node's children."""
    if "kind" not in node.meta:
        node.meta["kind"] = Kind.UNKNOWN  # for a recursive CTE, which leads back here
        node.meta["kind"] = _infer(node)
    return node.meta["kind"]


def is_whole(node: exp.Expr) -> bool:
    """Whether a cast to an integer has nothing to round. Text with a fraction is an error elsewhere."""
    if "is_whole" not in node.meta:
        value = node.unnest() if isinstance(node, exp.Paren) else node
        rounded = isinstance(value, exp.Floor | exp.Ceil | exp.Round) and not value.args.get("decimals")
        node.meta["is_whole"] = rounded or kind_of(node) in (Kind.INTEGER, Kind.BOOLEAN, Kind.TEXT, Kind.NULL)
    return node.meta["is_whole"]


def sources_of(select: exp.Expr) -> list[exp.Expr]:
    """The tables and subqueries that a SELECT reads."""
    clauses = [select.args.get("from_"), *(select.args.get("joins") or [])]
    return [clause.this for clause in clauses if clause]


def known_columns(select: exp.Expr, table: str = "") -> dict[str, Kind]:
    """The columns that a SELECT's sources, or the one named `table`, are known to have."""
    columns: dict[str, Kind] = {}
    for source in sources_of(select):
        if not table or table.lower() == source.alias_or_name.lower():
            columns |= _outputs(source)
    return columns


def _infer(node: exp.Expr) -> Kind:
    for kind, functions in _ALWAYS.items():
        if isinstance(node, functions):
            return kind
    match node:
        case exp.Literal():
            return _of_literal(node)
        case exp.Cast():
            return KIND_OF_TYPE.get(node.to.this, Kind.UNKNOWN)
        case exp.Column():
            return _of_column(node)
        case exp.Anonymous() if our_name(node) in REGISTRY:
            return Kind.DOUBLE
        case exp.Sum():
            kind = kind_of(aggregated(node))
            return Kind.INTEGER if kind is Kind.BOOLEAN else kind
        case exp.Add() | exp.Sub() | exp.Mul() | exp.Mod():
            return _of_arithmetic(kind_of(node.left), kind_of(node.right))
        case exp.DPipe():
            return Kind.LIST if Kind.LIST in (kind_of(node.left), kind_of(node.right)) else Kind.TEXT
        case exp.Coalesce() | exp.Greatest() | exp.Least():
            return _common([node.this, *node.expressions])
        case exp.Case():
            return _common([*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")])
        case exp.If():
            return _common([node.args["true"], node.args.get("false")])
        case exp.Subquery(this=exp.Select(selects=[only])):
            return kind_of(only)
    return kind_of(node.this) if isinstance(node, _LIKE_THEIR_ARGUMENT) else Kind.UNKNOWN


def _of_literal(literal: exp.Literal) -> Kind:
    if literal.is_string:
        return Kind.TEXT
    if "e" in literal.name.lower():
        return Kind.DOUBLE
    return Kind.INTEGER if literal.is_int else Kind.DECIMAL


def _of_column(column: exp.Column) -> Kind:
    name = column.name.lower()
    select = column.parent_select
    columns = known_columns(select, column.table) if select else {}
    return columns.get(name, Kind.LIST if name in SIDES else Kind.UNKNOWN)


def _of_arithmetic(left: Kind, right: Kind) -> Kind:
    kinds = {left, right}
    if kinds == {Kind.DATE}:
        return Kind.INTEGER
    if kinds == {Kind.DATE, Kind.INTEGER}:
        return Kind.DATE
    if Kind.INTERVAL in kinds and kinds.isdisjoint(NUMBERS):
        return Kind.INTERVAL if left is right else Kind.TIMESTAMP
    return _widest(kinds) if kinds <= {*NUMBERS, Kind.UNKNOWN} else Kind.UNKNOWN


def _common(values: Iterable[exp.Expr | None]) -> Kind:
    return _widest({kind_of(value) for value in values if value is not None} - {Kind.NULL})


def _widest(kinds: set[Kind]) -> Kind:
    if Kind.DOUBLE in kinds:
        return Kind.DOUBLE
    if kinds == {Kind.INTEGER, Kind.DECIMAL}:
        return Kind.DECIMAL
    return kinds.pop() if len(kinds) == 1 else Kind.UNKNOWN


def _outputs(source: exp.Expr) -> dict[str, Kind]:
    """The columns that a table or a query is known to give."""
    names = [name.lower() for name in source.alias_column_names]
    if isinstance(source, exp.Values):
        columns = zip(*(row.expressions for row in source.expressions), strict=True)
        return dict(zip(names, map(_common, columns), strict=False))
    if names:
        return dict.fromkeys(names, Kind.UNKNOWN)
    match source:
        case exp.Table() if name := our_name(source.this):
            return _OUR_TABLES.get(name, {})
        case exp.Table():
            return _outputs(cte) if (cte := _cte_named(source)) else {}
        case exp.Subquery() | exp.CTE():
            return _outputs(source.this)
        case exp.SetOperation():
            return dict.fromkeys(_outputs(source.this), Kind.UNKNOWN)
        case exp.Select():
            outputs: dict[str, Kind] = {}
            for column in source.selects:
                if column.is_star:
                    outputs |= known_columns(source, column.text("table"))
                else:
                    outputs[column.alias_or_name.lower()] = kind_of(column)
            return outputs
    return {}


def _cte_named(table: exp.Table) -> exp.CTE | None:
    """The nearest CTE of the table's name that is declared before it."""
    inner: exp.Expr = table
    while not table.db and (outer := inner.parent):
        if isinstance(outer, exp.With):
            earlier = outer.expressions[: inner.index]
        else:
            clause = outer.args.get("with_")
            earlier = clause.expressions if clause and clause is not inner else []
        for cte in earlier:
            if cte.alias.lower() == table.name.lower():
                return cte
        inner = outer
    return None
