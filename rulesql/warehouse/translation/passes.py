"""The passes of a translation: read our calls, spell out aliases, refuse what would differ, and rewrite."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from rulesql.errors import InputError, first_line
from rulesql.measures import REGISTRY
from rulesql.warehouse.dialects import find_dialect
from rulesql.warehouse.functions import needs_python
from rulesql.warehouse.translation import aliases, measure_calls, portable
from rulesql.warehouse.translation.kinds import is_whole, kind_of
from rulesql.warehouse.translation.nodes import TABLE_FUNCTIONS, our_name, refusal, written
from rulesql.warehouse.translation.pair_calls import PairCall
from rulesql.warehouse.translation.rewrites import Rewriter


def translate(sql: str, dialect: str) -> str:
    """Return a DuckDB query in another dialect, so that it needs no function of ours and no right but SELECT.

    The measures, `contingency`, `pair_rules`, `pair_counts` and `rules_from_counts` are written out in
    plain SQL.

    Args:
        sql: A query, a CREATE VIEW, CREATE TABLE or INSERT over one, or several with semicolons between.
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
        return ";\n".join(written(_translated(tree, dialect), dialect) for tree in trees)
    except ParseError as error:
        raise InputError(f"cannot read the query: {first_line(error)}") from error
    except SqlglotError as error:
        raise InputError(f"cannot translate the query to {dialect}: {first_line(error)}") from error


def _translated(statement: exp.Expr, dialect: str) -> exp.Expr:
    root = exp.Paren(this=statement)  # so that the statement itself can be replaced
    _read_our_calls(root, dialect)
    if dialect != "duckdb":
        for select in list(root.find_all(exp.Select)):
            aliases.resolve(select, dialect)
        for node in root.walk():
            portable.check(node, dialect)
    _write_out(root, dialect)
    return root.this


def _read_our_calls(root: exp.Expr, dialect: str) -> None:
    """Give each call of a function of ours plain arguments, which count as the user's own SQL."""
    for dot in list(root.find_all(exp.Dot)):
        if our_name(dot.expression) and dot.this.name.lower() == "rulesql":
            dot.replace(dot.expression)
    for call in _measure_calls(root):
        call.set("expressions", measure_calls.plain_arguments(call, dialect))
    for table in _pair_tables(root):
        table.this.meta["call"] = PairCall.read(table.this, dialect)
    _refuse_other_functions(root, dialect)


def _write_out(root: exp.Expr, dialect: str) -> None:
    """Rewrite from the leaves up. A node's `meta` keeps what must be known of it as it was written."""
    nodes = list(root.walk())
    for node in nodes:
        kind_of(node)
        is_whole(node)
    for call in _measure_calls(root):
        call.meta["reads_subquery"] = measure_calls.reads_subquery(call)
    rewriter = Rewriter(dialect)
    for node in reversed(nodes):
        if isinstance(node, exp.Anonymous) and our_name(node) in REGISTRY:
            new = measure_calls.inlined(node, dialect)
        elif isinstance(node, exp.Table) and our_name(node.this):
            alias = node.args.get("alias") or exp.TableAlias(this=exp.to_identifier(node.this.name.lower()))
            query = node.this.meta["call"].inlined(node.this.expressions)
            new = exp.Table(this=query, alias=alias, joins=node.args.get("joins"))
        else:
            new = node if dialect == "duckdb" else rewriter.rewrite(node)
        if new is not node:
            new.meta.update(node.meta)
            node.replace(new)


def _measure_calls(root: exp.Expr) -> list[exp.Anonymous]:
    """The calls of measures, innermost first."""
    return [call for call in root.find_all(exp.Anonymous) if our_name(call) in REGISTRY][::-1]


def _pair_tables(root: exp.Expr) -> list[exp.Table]:
    return [
        table
        for table in root.find_all(exp.Table)
        if our_name(table.this) in TABLE_FUNCTIONS and table.db.lower() in ("", "rulesql")
    ]


def _refuse_other_functions(root: exp.Expr, dialect: str) -> None:
    """Refuse the functions of ours that cannot be written out, which DuckDB's dialect would pass on."""
    for call in root.find_all(exp.Anonymous):
        if our_name(call) not in (None, *REGISTRY) and "call" not in call.meta:
            raise refusal(call, dialect, "hand it straight to a measure, or use `install`")
        if our_name(call) is None and needs_python(call.name):
            raise refusal(call, dialect, "it needs Python; use pair_rules or warehouse.mine")
