"""A formula as a SQL expression over doubles."""

import ast
import builtins
import inspect
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from rulesql.measures.arithmetic import RULE_OF_COUNTS
from rulesql.measures.registry import COUNTS

# SQL text, or a constant that is still known and so can be folded.
Term = str | float | bool
Function = Callable[..., Any]
# A function and its arguments.
Call = tuple[Function, tuple[Term, ...]]

# How tightly an operator binds. Needless parentheses would double the depth that parsers must reach.
_OR, _AND, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(6)
_OPERATORS: dict[type, tuple[str, int, Function]] = {
    ast.Add: ("+", _SUM, operator.add),
    ast.Sub: ("-", _SUM, operator.sub),
    ast.Mult: ("*", _PRODUCT, operator.mul),
    ast.Div: ("/", _PRODUCT, operator.truediv),
    ast.Eq: ("=", _COMPARISON, operator.eq),
    ast.NotEq: ("<>", _COMPARISON, operator.ne),
    ast.Lt: ("<", _COMPARISON, operator.lt),
    ast.LtE: ("<=", _COMPARISON, operator.le),
    ast.Gt: (">", _COMPARISON, operator.gt),
    ast.GtE: (">=", _COMPARISON, operator.ge),
}
_LONG = 300  # characters of SQL from which a `let` is quicker to run than a repetition
_BUILT_INS = {
    "abs": "abs",
    "exp": "exp",
    "floor": "floor",
    "log": "ln",
    "max": "greatest",
    "min": "least",
    "pow": "power",
    "sqrt": "sqrt",
}


class Syntax(NamedTuple):
    """What differs between engines. The defaults suit DuckDB.

    Attributes:
        double: The name of that type.
        text: The name of that type.
        failure: An expression that raises an error with the message `{}`.
        let: An expression that gives `body`, in which `name` stands for `value`. Without one, a
            value is written out wherever it is named.
        let_anywhere: Whether `body` may name the arguments. It may if they are variables themselves: a
            lambda cannot hold a subquery or an aggregate.
        is_number: Whether `{}` is neither NULL nor NaN. In most engines NaN equals itself.
        guard: An expression that gives `value` if `valid` holds, and else tries the WHENs in `refusals`.
        divisor: What stands for the divisor `{}`, so that 0 / 0 is NULL.
    """

    double: str = "double"
    text: str = "text"
    failure: str = "error({})"
    let: str = ""
    let_anywhere: bool = False
    is_number: str = "{} <> cast('NaN' as double)"
    guard: str = "case when {valid} then {value} {refusals} end"
    divisor: str = "nullif({}, 0)"


DUCKDB = Syntax()


class _Operation(str):
    """SQL text that knows how tightly its outermost operator binds."""

    binding: int


class _Tally(_Operation):
    """A sum of whole multiples of the counts and of 1. It is exact, so its terms may be regrouped."""

    multiples: Mapping[str, int]


class _Case(str):
    """A CASE, which joins the one whose ELSE it would be."""


class _Scope(NamedTuple):
    names: dict[str, Any]
    provided: Mapping[str, str | Function]
    syntax: Syntax
    computed: Mapping[Call, str]
    lets: int = 0  # how many enclose this place


def expression(
    function: Function,
    arguments: Sequence[Term],
    provided: Mapping[str, str | Function] | None = None,
    syntax: Syntax = DUCKDB,
    computed: Mapping[Call, str] | None = None,
) -> str:
    """Write a call of `function` as SQL, with the functions that it calls inlined.

    Args:
        function: A formula, or a step of one.
        arguments: SQL expressions of type DOUBLE that need no parentheses, or constants.
        provided: What stands for some functions, by their Python names: the name of one that the
            engine has, or another Python function to inline.
        syntax: The engine's.
        computed: The columns that hold the values of some calls already.
    """
    scope = _Scope({}, {**_BUILT_INS, **(provided or {})}, syntax, computed or {})
    terms = [
        _tally({argument: 1}) if name in COUNTS and isinstance(argument, str) else argument
        for name, argument in zip(function.__code__.co_varnames, arguments, strict=False)
    ]
    return _text(_call(function, terms, scope), scope, _ATOM)


def impossible_counts(shown: Sequence[str]) -> list[str]:
    """The arguments of a `concat` that refuses the four counts `shown`."""
    values = (
        f"'{'no table has the counts' if name == 'n' else ','} {name}=', {count}"
        for name, count in zip(COUNTS, shown, strict=True)
    )
    return [*values, f"'; the arguments are ({', '.join(COUNTS)}), in that order, {RULE_OF_COUNTS}'"]


@cache
def definition(function: Function) -> ast.FunctionDef:
    """The syntax tree of a function."""
    return _definitions(inspect.getmodule(function))[function.__name__]


@cache
def _definitions(module: Any) -> dict[str, ast.FunctionDef]:
    tree = ast.parse(inspect.getsource(module))
    return {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}


def _call(function: Function, arguments: Sequence[Term], scope: _Scope) -> Term:
    for (other, its_arguments), column in scope.computed.items():
        if other is function and its_arguments == tuple(arguments):
            return column
    callee = scope.provided.get(function.__name__, function)
    if not any(isinstance(argument, str) for argument in arguments):
        return (function if isinstance(callee, str) else callee)(*arguments)
    if isinstance(callee, str):
        return f"{callee}({', '.join(_text(argument, scope) for argument in arguments)})"
    if callee is operator.truediv:  # the divisor is known not to be 0
        return _join("/", _PRODUCT, arguments, scope)
    tree = definition(callee)
    bound = zip((parameter.arg for parameter in tree.args.args), arguments, strict=True)
    return _block(tree.body, scope._replace(names={**vars(builtins), **callee.__globals__, **dict(bound)}))


def _block(statements: list[ast.stmt], scope: _Scope) -> Term:
    first, *rest = statements
    match first:
        case ast.Expr(ast.Constant(str())):  # the docstring
            return _block(rest, scope)
        case ast.Assign([ast.Name(name)], value):
            return _assign(name, _term(value, scope), rest, scope)
        case ast.If(test, body, otherwise):
            return _choice(test, _block, body + rest, otherwise + rest, scope)
        case ast.Return(value) if value:
            return _term(value, scope)
    raise SyntaxError(f"a formula cannot hold {ast.unparse(first)}")


def _assign(name: str, value: Term, rest: list[ast.stmt], scope: _Scope) -> Term:
    """What follows an assignment. A long value is computed once, where the engine's `let` can hold that."""
    if scope.syntax.let and len(str(value)) > _LONG and _fits_in_let(name, rest, scope):
        variable = f"rulesql_{scope.lets}_{name}"
        inside = scope._replace(names={**scope.names, name: variable}, lets=scope.lets + 1)
        body = _text(_block(rest, inside), scope)
        if body.count(variable) > 1:
            return scope.syntax.let.format(name=variable, value=value, body=body)
    return _block(rest, scope._replace(names={**scope.names, name: value}))


def _fits_in_let(name: str, statements: list[ast.stmt], scope: _Scope) -> bool:
    if scope.syntax.let_anywhere:
        return True
    named = {node.id for each in statements for node in ast.walk(each) if isinstance(node, ast.Name)}
    return not any(isinstance(scope.names.get(other), str) for other in named - {name, "omega"})


def _term(node: ast.expr, scope: _Scope) -> Term:
    match node:
        case ast.Constant(int() | float() as value):
            return value
        case ast.Name(name):
            return scope.names[name]
        case ast.Subscript():  # of a table of constants
            return eval(_compiled(node), {}, scope.names)
        case ast.UnaryOp(ast.USub(), operand):
            return _operate(ast.Sub(), 0, _term(operand, scope), scope)
        case ast.BinOp(left, ast.Pow(), right):
            return _call(pow, [_term(left, scope), _term(right, scope)], scope)
        case ast.BinOp(left, sign, right):
            return _operate(sign, _term(left, scope), _term(right, scope), scope)
        case ast.Compare(left, signs, rights):
            terms = [_term(each, scope) for each in (left, *rights)]
            links = [_operate(*link, scope) for link in zip(signs, terms, terms[1:], strict=False)]
            return links[0] if len(links) == 1 else _join("and", _AND, links, scope)
        case ast.BoolOp(sign, values):
            word, binding = ("and", _AND) if isinstance(sign, ast.And) else ("or", _OR)
            return _join(word, binding, [_term(value, scope) for value in values], scope)
        case ast.IfExp(test, body, otherwise):
            return _choice(test, _term, body, otherwise, scope)
        case ast.Call(ast.Name(name), arguments, []):
            return _call(scope.names[name], [_term(each, scope) for each in arguments], scope)
    raise SyntaxError(f"a formula cannot hold {ast.unparse(node)}")


@cache
def _compiled(node: ast.expr) -> Any:
    return compile(ast.Expression(node), "<formula>", "eval")


def _operate(sign: ast.AST, left: Term, right: Term, scope: _Scope) -> Term:
    symbol, binding, fold = _OPERATORS[type(sign)]
    if not isinstance(left, str) and not isinstance(right, str):
        return fold(left, right)
    if isinstance(left, _Tally | int) and isinstance(right, _Tally | int):
        one, other = (term.multiples if isinstance(term, _Tally) else {"": term} for term in (left, right))
        if binding == _SUM:
            return _tally({key: fold(one.get(key, 0), other.get(key, 0)) for key in {**one, **other}})
        if isinstance(sign, ast.Mult) and isinstance(left, int):
            return _tally({key: left * times for key, times in other.items()})
    if isinstance(sign, ast.Div) and isinstance(right, str):
        right = scope.syntax.divisor.format(right)
    return _join(symbol, binding, [left, right], scope)


def _tally(multiples: Mapping[str, int]) -> Term:
    """Collect like terms: `(n_ab + (n_a - n_ab))` costs an engine five steps a row, and `n_a` one."""
    kept = {key: times for key, times in multiples.items() if times}
    if not any(kept):
        return kept.get("", 0)
    parts = []
    for key, times in sorted(kept.items(), key=lambda pair: pair[1] < 0):
        size = f"{abs(times)} * {key}" if key and abs(times) > 1 else key or abs(times)
        parts.append(f"{'-' if times < 0 else '+'} {size}")
    text = " ".join(parts)
    tally = _Tally(text.removeprefix("+ ") if text[0] == "+" else f"0 {text}")
    tally.multiples, tally.binding = kept, _ATOM if tally in kept else _SUM
    return tally


def _join(symbol: str, binding: int, operands: Sequence[Term], scope: _Scope) -> str:
    """Operands after the first keep their parentheses, since the order of rounding matters."""
    texts = (_text(operand, scope, binding + (place > 0)) for place, operand in enumerate(operands))
    operation = _Operation(f" {symbol} ".join(texts))
    operation.binding = binding
    return operation


def _choice(test: ast.expr, translate: Function, then: Any, otherwise: Any, scope: _Scope) -> Term:
    condition = _term(test, scope)
    if not isinstance(condition, str):
        return translate(then if condition else otherwise, scope)
    first, second = translate(then, scope), translate(otherwise, scope)
    texts = [_text(first, scope), _text(second, scope)]
    if not isinstance(first, str | bool) and not isinstance(second, str):
        texts[0] = f"cast({texts[0]} as {scope.syntax.double})"  # or PostgreSQL would go on in decimals
    rest = texts[1].removeprefix("case ") if isinstance(second, _Case) else f"else {texts[1]} end"
    return _Case(f"case when {condition} then {texts[0]} {rest}")


def _text(term: Term, scope: _Scope, binding: int = _OR) -> str:
    """A term as an operand of something that binds this tightly."""
    if isinstance(term, _Operation) and term.binding < binding:
        return f"({term})"
    if isinstance(term, str | int):
        return str(term)
    if math.isnan(term):
        return "null"
    if math.isinf(term):
        return f"cast('{'Infinity' if term > 0 else '-Infinity'}' as {scope.syntax.double})"
    return repr(term) if "e" in repr(term) else f"{term!r}e0"  # without an exponent it would be a DECIMAL
