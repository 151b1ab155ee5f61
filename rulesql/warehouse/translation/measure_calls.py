"""A call of a measure, written out as its formula."""

import sqlglot
from sqlglot import exp

from rulesql.errors import InputError
from rulesql.measures import COUNTS, REGISTRY
from rulesql.measures.plain import guarded_sql
from rulesql.measures.registry import DEFAULT_OMEGA
from rulesql.runtime.sqltext import fill
from rulesql.warehouse.dialects import SYNTAX
from rulesql.warehouse.translation.nodes import bind, our_name, refusal, verbatim, written


def plain_arguments(call: exp.Anonymous, dialect: str) -> list[exp.Expr]:
    """The four counts, and omega unless it is the usual one, from any of a measure's signatures."""
    measure = REGISTRY[call.name.lower()]
    if isinstance(call.parent, exp.Dot):
        raise refusal(call, dialect, "call it with no dot in front")
    signatures = [COUNTS, ("rule",)]
    if measure.has_short_form:
        signatures.append(("n_a", "n_ab"))
    for required in signatures:
        bound = bind(call, required + measure.parameters[len(COUNTS) :])
        if bound is None or not bound.keys() >= set(required):
            continue
        if "rule" in bound:
            bound |= _counts_in(bound["rule"], dialect)
        bound.setdefault("n", bound["n_a"])
        bound.setdefault("n_b", bound["n_ab"])
        if "omega" in bound and bound["omega"].is_number and bound["omega"].to_py() == DEFAULT_OMEGA:
            del bound["omega"]
        return [bound[name].copy() for name in measure.parameters if name in bound]
    raise InputError(f"{measure.name} takes ({', '.join(measure.parameters)}), or one row with those counts")


def inlined(call: exp.Anonymous, dialect: str) -> exp.Expr:
    """The formula over a call's plain arguments, which have been translated."""
    measure = REGISTRY[call.name.lower()]
    syntax = SYNTAX[dialect]
    arguments = [f"cast({written(argument, dialect)} as {syntax.double})" for argument in call.expressions]
    names = measure.parameters[: len(arguments)]
    if dialect == "postgres" and call.meta["reads_subquery"]:
        # PostgreSQL would run each copy of a subquery.
        once = ", ".join(f"{value} as {name}" for value, name in zip(arguments, names, strict=True))
        formula = guarded_sql(measure, [f"rulesql_rule.{name}" for name in names], syntax)
        return verbatim(f"(select {formula} from (select {once} offset 0) as rulesql_rule)")
    if syntax.let_anywhere:
        variables = [f"rulesql_rule[{place}]" for place in range(1, len(arguments) + 1)]
        formula = guarded_sql(measure, variables, syntax)
        return verbatim(
            syntax.let.format(name="rulesql_rule", value=f"array[{', '.join(arguments)}]", body=formula)
        )
    return verbatim(guarded_sql(measure, arguments, syntax))


def reads_subquery(call: exp.Anonymous) -> bool:
    """Whether the call's arguments hold a subquery, and could all move into one."""
    aggregates = any(
        node.parent_select is call.parent_select for node in call.find_all(exp.AggFunc, exp.Window)
    )
    return call.find(exp.Select) is not None and not aggregates


def _counts_in(rule: exp.Expr, dialect: str) -> dict[str, exp.Expr]:
    """The counts in a row, a struct or a `contingency`."""
    if isinstance(rule, exp.Anonymous) and our_name(rule) == "contingency":
        rule = _contingency(rule)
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
    raise refusal(rule, dialect, "give the measure the four counts, or a table that has them")


def _contingency(call: exp.Anonymous) -> exp.Expr:
    """The struct of sql/contingency.sql, over the call's two conditions."""
    sides = bind(call, ("a", "b")) or {}
    if len(sides) != 2:
        raise InputError("contingency takes two conditions, a and b")
    struct = sqlglot.parse_one(fill("contingency"), "duckdb")
    for column in list(struct.find_all(exp.Column)):
        column.replace(exp.paren(sides[column.name]))
    return struct
