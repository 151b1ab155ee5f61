"""A DuckDB query in another dialect, with the measures written out."""

from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError

from rulesql.errors import InputError, first_line
from rulesql.functions import counting
from rulesql.measures import COUNTS, DEFAULT_MEASURES, REGISTRY, Measure
from rulesql.measures.plain import guarded_sql
from rulesql.measures.registry import DEFAULT_OMEGA
from rulesql.options.mining import Thresholds
from rulesql.runtime import sqltext
from rulesql.warehouse import portable
from rulesql.warehouse.dialects import SYNTAX, find_dialect

_OURS = {*REGISTRY, "contingency", "pair_rules"}
_PAIR_RULES = ("source", "basket", "item", "min_count", "min_support", "min_confidence")


def translate(sql: str, dialect: str) -> str:
    """Return a DuckDB query in another dialect, so that it needs no function of ours and no right but SELECT.

    The measures, `contingency` and `pair_rules` are written out in plain SQL.

    Args:
        sql: A query, a CREATE VIEW or CREATE TABLE over one, or several with semicolons between.
        dialect: "duckdb", "postgres", "spark", "snowflake", "bigquery" or "trino".

    Raises:
        InputError: The query holds something that would not mean the same there. It is named.
    """
    dialect = find_dialect(dialect)
    try:
        trees = [
            tree for tree in sqlglot.parse(sql, "duckdb") if tree and not isinstance(tree, exp.Semicolon)
        ]
        if not trees:
            raise InputError("there is no query to translate")
        return ";\n".join(
            _translated(tree, dialect).sql(dialect, copy=False, unsupported_level=ErrorLevel.RAISE)
            for tree in trees
        )
    except ParseError as error:
        raise InputError(f"cannot read the query: {first_line(error)}") from error
    except SqlglotError as error:
        raise InputError(f"cannot translate the query to {dialect}: {first_line(error)}") from error


def _translated(tree: exp.Expr, dialect: str) -> exp.Expr:
    root = exp.Paren(this=tree)  # so that the statement itself can be replaced
    for table in list(root.find_all(exp.Table)):
        if _our_name(table.this) == "pair_rules" and table.db.lower() in ("", "rulesql"):
            table.replace(exp.Subquery(this=_pair_rules(table.this, dialect), alias=_alias(table)))
    for dot in list(root.find_all(exp.Dot)):
        if _our_name(dot.expression) and dot.this.name.lower() == "rulesql":
            dot.replace(dot.expression)
    for call in _calls(root):
        call.set("expressions", _arguments(call, dialect))
    nodes = [node for node in root.walk() if _our_name(node) not in REGISTRY]
    for node in nodes:
        if dialect != "duckdb":
            portable.check(node, dialect)
        elif _our_name(node) or (node.name.lower() == "mine_rules" and isinstance(node, exp.Anonymous)):
            raise portable.refusal(node, dialect, "hand it straight to a measure, or use `install`")
    if dialect != "duckdb":
        for node in reversed(nodes):
            node.replace(portable.rewrite(node, dialect))
    for call in _calls(root):
        call.replace(_inlined(call, dialect))
    return root.this


def _our_name(node: object) -> str | None:
    return name if isinstance(node, exp.Anonymous) and (name := node.name.lower()) in _OURS else None


def _calls(root: exp.Expr) -> list[exp.Anonymous]:
    """The calls of measures, innermost first."""
    return [call for call in root.find_all(exp.Anonymous) if _our_name(call) in REGISTRY][::-1]


def _alias(table: exp.Table) -> exp.Expr:
    return table.args.get("alias") or exp.TableAlias(this=exp.to_identifier("pair_rules"))


def _bind(call: exp.Anonymous, parameters: tuple[str, ...]) -> dict[str, exp.Expr] | None:
    """The arguments by name, or None if they do not fit these parameters."""
    named = [each for each in call.expressions if isinstance(each, exp.PropertyEQ | exp.Kwarg)]
    unnamed = [each for each in call.expressions if not isinstance(each, exp.PropertyEQ | exp.Kwarg)]
    bound = dict(zip(parameters, unnamed, strict=False)) | {e.this.name.lower(): e.expression for e in named}
    return bound if len(bound) == len(call.expressions) and bound.keys() <= set(parameters) else None


def _arguments(call: exp.Anonymous, dialect: str) -> list[exp.Expr]:
    """The four counts, and omega if it is given, from any of a measure's signatures."""
    measure = REGISTRY[call.name.lower()]
    if isinstance(call.parent, exp.Dot):
        raise portable.refusal(call, dialect, "call it with no dot in front")
    omega = measure.parameters[len(COUNTS) :]
    for required in [COUNTS, ("rule",), *[("n_a", "n_ab")] * measure.has_short_form]:
        bound = _bind(call, required + omega)
        if bound is None or not bound.keys() >= set(required):
            continue
        if "rule" in bound:
            bound |= _fields(bound["rule"], dialect)
        bound = {"n": bound["n_a"], "n_b": bound["n_ab"]} | bound
        return [bound[name].copy() for name in measure.parameters if name in bound]
    raise InputError(f"{measure.name} takes ({', '.join(measure.parameters)}), or one row with those counts")


def _fields(rule: exp.Expr, dialect: str) -> dict[str, exp.Expr]:
    """The counts in a row, a struct or a `contingency`."""
    if isinstance(rule, exp.Anonymous) and _our_name(rule) == "contingency":
        if len(sides := _bind(rule, ("a", "b")) or {}) != 2:
            raise InputError("contingency takes two conditions, a and b")
        rule = _contingency(sides)
    if isinstance(rule, exp.Struct):
        fields = {field.name.lower(): field.expression for field in rule.expressions}
        if fields.keys() >= set(COUNTS):
            return {count: fields[count] for count in COUNTS}
    if isinstance(rule, exp.Column):
        select = rule.parent_select
        tables = select.find_all(exp.Table, exp.Subquery, exp.Values) if select else ()
        if not rule.table and rule.name.lower() in {table.alias_or_name.lower() for table in tables}:
            return {count: exp.column(count, rule.this) for count in COUNTS}
        if dialect != "snowflake":  # whose objects have no fields of this kind
            return {count: exp.Dot.build([exp.paren(rule), exp.to_identifier(count)]) for count in COUNTS}
    raise portable.refusal(rule, dialect, "give the measure the four counts, or a table that has them")


def _contingency(sides: dict[str, exp.Expr]) -> exp.Expr:
    """The struct of sql/contingency.sql over two conditions, counted in a way that every engine has."""
    struct = sqlglot.parse_one(counting.from_file("contingency").partition(" as ")[2], "duckdb")
    for field, tally in zip(struct.expressions, list(struct.find_all(exp.CountIf, bfs=False)), strict=True):
        test = tally.this.transform(
            lambda node: exp.paren(sides[node.name]) if isinstance(node, exp.Column) else node
        )
        field.set("expression", exp.Count(this=exp.case().when(test, "1")))
    return struct


def _inlined(call: exp.Anonymous, dialect: str) -> exp.Expr:
    measure = REGISTRY[call.name.lower()]
    arguments = {
        f"rulesql_{name}": exp.cast(argument, "double")
        for name, argument in zip(measure.parameters, call.expressions, strict=False)
    }
    omega = call.expressions[len(COUNTS) :]
    usual = all(each.is_number and each.to_py() == DEFAULT_OMEGA for each in omega)
    formula = _formula(measure, dialect, len(COUNTS) + (not usual)).copy()
    subqueries = any(argument.find(exp.Select) for argument in call.expressions)
    aggregates = any(
        node.parent_select is call.parent_select for node in call.find_all(exp.AggFunc, exp.Window)
    )
    if dialect == "postgres" and subqueries and not aggregates:
        # PostgreSQL would run each copy of a subquery. An aggregate cannot move into one.
        once = exp.select(*(value.as_(name) for name, value in arguments.items())).offset(0)
        return (
            exp.select(formula, copy=False)
            .from_(once.subquery("rulesql_rule"), copy=False)
            .subquery(copy=False)
        )
    for column in list(formula.find_all(exp.Column)):
        if column.name in arguments:
            column.replace(arguments[column.name].copy())
    return formula


@cache
def _formula(measure: Measure, dialect: str, arity: int) -> exp.Expr:
    arguments = [f"rulesql_{name}" for name in measure.parameters[:arity]]
    return sqlglot.parse_one(guarded_sql(measure, arguments, SYNTAX[dialect]), dialect)


def _pair_rules(call: exp.Anonymous, dialect: str) -> exp.Expr:
    bound = _bind(call, _PAIR_RULES) or {}
    source, basket, item = (bound.pop(name, None) for name in _PAIR_RULES[:3])
    if source is None or basket is None or item is None or basket.is_string or item.is_string:
        raise InputError(
            "pair_rules takes a table, then the columns basket and item, bare or in double quotes"
        )
    if not all(value.is_number or isinstance(value, exp.Null) for value in bound.values()):
        raise portable.refusal(call, dialect, "write its thresholds as numbers")
    given = {name: float(value.to_py()) for name, value in bound.items() if value.is_number}
    thresholds = Thresholds(**given)
    template = sqltext.fill(
        "warehouse/pairs",
        source=(exp.to_table(source.name, dialect="duckdb") if source.is_string else source).sql("duckdb"),
        basket=basket.sql("duckdb"),
        item=item.sql("duckdb"),
        min_count=thresholds.count,
        min_support=repr(thresholds.support),
        min_confidence=repr(float(thresholds.min_confidence)),
        scores=", ".join(f"{name}({', '.join(COUNTS)}) as {name}" for name in DEFAULT_MEASURES),
    )
    return sqlglot.parse_one(template, "duckdb")
