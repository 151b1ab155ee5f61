"""Spell out what DuckDB does in its own way, so that another engine does the same.

Where that depends on a column's type, which a translation cannot see, the SQL asks the engine for it.
"""

import re
from itertools import count

from sqlglot import exp

from rulesql.measures import COUNTS
from rulesql.warehouse.dialects import SYNTAX
from rulesql.warehouse.translation.kinds import Kind, is_whole, kind_of
from rulesql.warehouse.translation.nodes import aggregated, verbatim, whole_constant, written

# The name of a value's type, in lower case.
TYPE_NAME = {
    "postgres": "cast(pg_typeof({}) as text)",
    "spark": "typeof({})",
    "trino": "typeof({})",
    "bigquery": "lower(typeof({}))",
}
_FLOATS = "('double', 'double precision', 'float', 'float64', 'real')"
# What DuckDB's trim removes: Unicode's space separators.
_SPACES = "".join(map(chr, [0x20, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000]))


class Rewriter:
    """The rewrites for one dialect. A node's children have had their turn before it."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.syntax = SYNTAX[dialect]
        self._aliases = (f"rulesql_subquery_{number}" for number in count(1))

    def rewrite(self, node: exp.Expr) -> exp.Expr:
        """The node, perhaps changed, or what takes its place."""
        match node:
            case exp.Div():
                return verbatim(self._quotient(self._double(node.left), node.right))
            case exp.Mod() if self.dialect in ("postgres", "bigquery"):
                return self._remainder(node)
            case exp.Literal() if self.dialect == "bigquery" and _is_decimal_operand(node):
                return verbatim(f"cast('{node.name}' as numeric)")  # or 0.1 + 0.2 would not be 0.3
            case exp.Ln() | exp.Log():
                return verbatim(self._logarithm(node))
            case exp.Sqrt() | exp.Exp() | exp.Pow():
                return verbatim(self._power(node))
            case exp.Round():
                return self._round(node)
            case exp.Floor() | exp.Ceil() if self.dialect == "spark":  # whose result is a BIGINT
                value = self._sql(node.this)
                return verbatim(f"case when abs({value}) < 9e18 then {self._sql(node)} else {value} end")
            case exp.Cast():
                return self._cast(node)
            case exp.Add() | exp.Sub():
                return self._date_arithmetic(node)
            case exp.Extract() | exp.Year() | exp.Month() if self.dialect == "postgres":
                return exp.cast(node.copy(), "bigint")
            case exp.AggFunc() | exp.Filter():
                return self._aggregate(node)
            case exp.Select() if node.args.get("qualify") and self.dialect == "bigquery":
                node.where(exp.true(), copy=False)  # GoogleSQL's QUALIFY needs a clause before it
            case exp.Subquery(alias="") if self.dialect == "postgres" and _is_table(node):
                node.set("alias", exp.TableAlias(this=exp.to_identifier(next(self._aliases))))
        return self._text(node)

    def _sql(self, node: exp.Expr) -> str:
        """A node as an operand."""
        text = written(node, self.dialect)
        return f"({text})" if isinstance(node, exp.Binary | exp.Neg | exp.Not | exp.Predicate) else text

    def _double(self, node: exp.Expr) -> str:
        return f"cast({written(node, self.dialect)} as {self.syntax.double})"

    def _constant(self, name: str) -> str:
        return f"cast('{name}' as {self.syntax.double})"

    def _type_name(self, node: exp.Expr) -> str:
        return TYPE_NAME[self.dialect].format(self._sql(node))

    def _by_type(self, value: exp.Expr, if_float: str, otherwise: str) -> str:
        """One of two expressions, as `value` is a floating-point number or not."""
        if kind_of(value) is Kind.UNKNOWN:
            return f"case when {self._type_name(value)} in {_FLOATS} then {if_float} else {otherwise} end"
        return if_float if kind_of(value) is Kind.DOUBLE else otherwise

    def _failure(self, what: str, value: exp.Expr) -> str:
        """A refusal that has to wait until the query runs."""
        message = (
            f"concat('rulesql cannot translate {what} faithfully for the type ', {self._type_name(value)})"
        )
        return self.syntax.failure.format(message)

    def _quotient(self, top: str, bottom: exp.Expr) -> str:
        """DuckDB divides in doubles, and a division by 0 gives an infinity or NaN and not an error."""
        quotient = f"({top} / {self._sql(bottom)})"
        is_never_zero = (bottom.is_number and bottom.to_py() != 0) or (
            isinstance(bottom, exp.Nullif) and whole_constant(bottom.expression) == 0
        )
        if is_never_zero or self.dialect == "trino":
            return quotient
        return (
            f"case when {self._sql(bottom)} = 0 then {top} * {self._constant('Infinity')} else {quotient} end"
        )

    def _remainder(self, node: exp.Mod) -> exp.Expr:
        """PostgreSQL and BigQuery have none of a double. The divisor is a whole number."""
        if kind_of(node) in (Kind.INTEGER, Kind.DECIMAL) and self.dialect == "postgres":
            return node
        value = self._sql(node.left)
        divisor = self._sql(node.right)
        if self.dialect == "postgres":
            times = f"cast(div({self._postgres_numeric(value)}, {divisor}) as bigint)"
        else:
            times = f"cast(div(cast({value} as bignumeric), {divisor}) as int64)"
        return verbatim(f"({value} - {divisor} * {times})")

    def _logarithm(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Ln):
            return self._of_positive("ln({})", node.this)
        if node.expression is None or whole_constant(node.this) == 10:
            function = "log(10, {})" if self.dialect == "snowflake" else "log10({})"
            return self._of_positive(function, node.expression or node.this)
        top = self._of_positive("ln({})", node.expression)
        bottom = self._of_positive("ln({})", node.this)
        if node.this.is_number and node.this.to_py() != 1:
            return f"({top} / {bottom})"
        return self._quotient(top, verbatim(bottom))

    def _of_positive(self, function: str, argument: exp.Expr) -> str:
        """A logarithm is -inf at 0 and NaN below it, where other engines give NULL or an error."""
        value = self._double(argument)
        if self.dialect == "trino" or (argument.is_number and argument.to_py() > 0):
            return function.format(value)
        return (
            f"case when {value} = 0 then {self._constant('-Infinity')} "
            f"when {value} < 0 then {self._constant('NaN')} else {function.format(value)} end"
        )

    def _power(self, node: exp.Expr) -> str:
        value = self._double(node.this)
        if isinstance(node, exp.Pow):
            return f"power({value}, {self._double(node.expression)})"
        if isinstance(node, exp.Exp):
            if self.dialect == "postgres":  # which raises an error on underflow
                return f"case when {value} < -745 then 0 else exp({value}) end"
            return f"exp({value})"
        if self.dialect in ("spark", "trino"):
            return f"sqrt({value})"
        return f"case when {value} < 0 then {self._constant('NaN')} else sqrt({value}) end"

    def _round(self, node: exp.Round) -> exp.Expr:
        digits = whole_constant(node.args.get("decimals")) or 0
        if kind_of(node) is Kind.INTEGER and digits >= 0:
            return exp.paren(node.this)
        if kind_of(node) in (Kind.INTEGER, Kind.DECIMAL) or (digits == 0 and self.dialect != "postgres"):
            return node
        value = self._sql(node.this)
        if digits == 0:
            return verbatim(self._nearest_whole(value))
        if self.dialect == "postgres":
            value = f"cast({value} as numeric)"
        exact = f"cast(round({value}, {digits}) as {self.syntax.double})"
        return verbatim(self._by_type(node.this, self._rounded_double(node.this, digits), exact))

    def _rounded_double(self, node: exp.Expr, digits: int) -> str:
        """DuckDB rounds a double's exact value: 2.675 is stored as a little less, and gives 2.67.

        Scaling can make a false half of that. The error of the scaling then tells the way to go. It is
        exact when the value is split into a float, whose product has no error, and the rest.
        """
        value = self._double(node)
        if digits < 0:
            scale = self._constant(f"1e{-digits}")
            return f"({self._nearest_whole(f'{value} / {scale}')} * {scale})"
        if self.dialect in ("bigquery", "snowflake"):
            return f"round({value}, {digits})"
        scale = self._constant(f"1e{digits}")
        name = "rulesql_value" if self.syntax.let else value
        scaled = f"({name} * {scale})"
        high = f"cast(cast({name} as real) as {self.syntax.double})"
        error = f"{high} * {scale} - {scaled} + ({name} - {high}) * {scale}"
        way = f"coalesce(nullif(sign({error}), 0), sign({name}))"
        is_half = f"abs({scaled}) % 1 = 0.5"
        if self.dialect == "postgres":
            is_half = f"{scaled} - floor({scaled}) = 0.5"
        whole = f"case when {is_half} then {scaled} + {way} / 2 else {self._nearest_whole(scaled)} end"
        body = f"({whole} / {scale})"
        return self.syntax.let.format(name=name, value=value, body=body) if self.syntax.let else body

    def _nearest_whole(self, value: str) -> str:
        """A half goes away from 0. PostgreSQL does that only with decimals."""
        if self.dialect == "postgres":
            return f"cast(round({self._postgres_numeric(value)}) as double precision)"
        return f"round({value})"

    @staticmethod
    def _postgres_numeric(value: str) -> str:
        """Through text, because the direct cast of a double keeps only 15 digits."""
        return f"cast(cast({value} as text) as numeric)"

    def _cast(self, node: exp.Cast) -> exp.Expr:
        value = node.this
        target = kind_of(node)
        to = written(node.to, self.dialect)
        if target is Kind.TEXT:
            return verbatim(self._printed(value))
        if kind_of(value) is Kind.BOOLEAN and target is not Kind.BOOLEAN:
            node.set("this", exp.cast(value, "int"))
        elif target is Kind.INTEGER and self.dialect == "spark" and not is_whole(value):
            # Spark drops the fraction. DuckDB rounds a double's half to even, and any other away from 0.
            of_float = f"cast(bround({self._double(value)}) as {to})"
            of_others = f"cast(round(cast({self._sql(value)} as decimal(38, 18))) as {to})"
            return verbatim(self._by_type(value, of_float, of_others))
        elif target is Kind.DECIMAL:
            digits = int(node.to.expressions[1].name) if len(node.to.expressions) > 1 else 0
            scale = self._constant(f"1e{digits}")  # unlike `round`, DuckDB's cast rounds the scaled double
            of_float = f"cast({self._nearest_whole(f'{self._double(value)} * {scale}')} / {scale} as {to})"
            return verbatim(self._by_type(value, of_float, self._sql(node)))
        return node

    def _printed(self, value: exp.Expr) -> str:
        """A value as text. The engines print doubles, times and lists each in their own way."""
        text = f"cast({self._sql(value)} as {self.syntax.text})"
        if kind_of(value) is not Kind.UNKNOWN or self.dialect not in TYPE_NAME:
            return text
        starts = "'doubl', 'float', 'real', 'times', 'inter', 'array'"
        if self.dialect == "bigquery":
            starts += ", 'numer', 'bignu'"
        differs = f"substr({self._type_name(value)}, 1, 5) in ({starts})"
        if self.dialect == "postgres":
            differs += f" or {self._type_name(value)} like '%[]'"
        failure = f"cast({self._failure('a conversion to text', value)} as {self.syntax.text})"
        return f"case when {differs} then {failure} else {text} end"

    def _date_arithmetic(self, node: exp.Binary) -> exp.Expr:
        sides = [node.left, node.right]
        kinds = {kind_of(side) for side in sides}
        if kinds == {Kind.DATE, Kind.INTERVAL}:  # a timestamp in DuckDB
            [date] = [side for side in sides if kind_of(side) is Kind.DATE]
            date.replace(exp.cast(date.copy(), "timestampntz"))
        may_be_dates = kinds == {Kind.UNKNOWN} and not any(side.name.lower() in COUNTS for side in sides)
        if isinstance(node, exp.Sub) and may_be_dates and self.dialect in ("spark", "trino", "bigquery"):
            are_dates = " and ".join(f"{self._type_name(side)} = 'date'" for side in sides)
            failure = self._failure("a difference", node.left)
            return verbatim(f"case when {are_dates} then {failure} else {self._sql(node)} end")
        return node

    def _aggregate(self, node: exp.Expr) -> exp.Expr:
        match node:
            case exp.CountIf():  # which in DuckDB is NULL if no condition is known
                return exp.Sum(this=exp.cast(node.this, "int"))
            case exp.Sum() if kind_of(aggregated(node)) is Kind.BOOLEAN:
                aggregated(node).replace(exp.cast(aggregated(node).copy(), "int"))
            case exp.Avg() | exp.StddevPop() | exp.StddevSamp():  # which others round to a decimal's scale
                aggregated(node).replace(verbatim(self._double(aggregated(node))))
            case exp.Filter() if self.dialect in (
                "bigquery",
                "snowflake",
                "trino",
            ):  # Trino's takes no window
                function = node.this
                if function.this is None or isinstance(function.this, exp.Star):
                    function.set("this", exp.Literal.number(1))
                aggregated(function).replace(exp.case().when(node.expression.this, aggregated(function)))
                return function
        return node

    def _text(self, node: exp.Expr) -> exp.Expr:
        match node:
            case exp.Like() | exp.ILike() if not isinstance(node.parent, exp.Escape):
                if self.dialect in ("postgres", "spark", "bigquery"):
                    node.set("expression", _with_plain_backslashes(node.expression))
            case exp.Trim(expression=None):
                node.set("expression", exp.Literal.string(_SPACES))
            case exp.Length() if kind_of(node.this) is Kind.LIST:
                if self.dialect == "postgres":  # whose array_length of an empty list is NULL
                    return verbatim(f"cardinality({self._sql(node.this)})")
                return exp.ArraySize(this=node.this)
            case exp.Length():
                node.set("binary", False)
            case exp.DPipe() if kind_of(node) is Kind.TEXT:
                for side in (node.left, node.right):
                    if kind_of(side) is not Kind.TEXT:
                        side.replace(verbatim(self._printed(side)))
                node.set("safe", False)
        return node


def _is_decimal_operand(literal: exp.Literal) -> bool:
    """Whether a constant with a fraction takes part in arithmetic, and fits BigQuery's nine decimals."""
    if kind_of(literal) is not Kind.DECIMAL or not isinstance(literal.parent, exp.Add | exp.Sub | exp.Mul):
        return False
    return re.fullmatch(r"\d{0,29}\.\d{0,9}", literal.name) is not None


def _is_table(subquery: exp.Subquery) -> bool:
    return isinstance(subquery.parent, exp.From | exp.Join) and isinstance(subquery.this, exp.Query)


def _with_plain_backslashes(pattern: exp.Expr) -> exp.Expr:
    """A pattern for a LIKE in which a backslash escapes the next character. In DuckDB's it does not."""
    if pattern.is_string:
        return exp.Literal.string(pattern.name.replace("\\", "\\\\"))
    return exp.Replace(
        this=pattern, expression=exp.Literal.string("\\"), replacement=exp.Literal.string("\\\\")
    )
