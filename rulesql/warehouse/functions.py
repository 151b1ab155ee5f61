"""The measures as CREATE FUNCTION statements. No function depends on one of another name."""

from collections.abc import Iterator, Sequence

from rulesql import __version__
from rulesql.errors import InputError
from rulesql.functions.counting import macros_with_scores
from rulesql.functions.macros import registry_table
from rulesql.measures import COUNTS, DEFAULT_MEASURES, REGISTRY, Measure, find_measure
from rulesql.measures.plain import guarded_sql, no_plain_form, plain_measures, trusted_sql
from rulesql.measures.registry import DEFAULT_OMEGA
from rulesql.options.catalog import OPERATIONS
from rulesql.options.checks import Names, as_list
from rulesql.runtime.sqltext import literal
from rulesql.warehouse.dialects import HOSTS, SYNTAX, find_dialect

SIGNATURE = f"rulesql {__version__}"
_SHORT_FORM = ("n_a", "n_a", "n_ab", "n_ab")


def function_ddl(
    dialect: str, *, measures: Names = None, replace: bool = False, temporary: bool = False
) -> list[str]:
    """Return the statements that create the measures as SQL functions. Nothing is run.

    Args:
        dialect: "duckdb", "postgres" or "spark".
        measures: The measures wanted. By default, all that have a plain SQL form, and for DuckDB
            also `contingency`, `pair_rules`, `pair_counts` and `rules_from_counts`.
        replace: Write over functions of the same names. PostgreSQL's statements always do, since
            there that reaches only a function with the very same parameter names and types.
        temporary: Make functions that end with the session, in DuckDB or Spark.
    """
    dialect = find_dialect(dialect, HOSTS)
    if temporary and dialect == "postgres":
        raise InputError("PostgreSQL has no temporary functions; `translate` needs no functions at all")
    chosen = (
        plain_measures() if measures is None else list(dict.fromkeys(map(find_measure, as_list(measures))))
    )
    create = "create or replace" if replace or dialect == "postgres" else "create"
    create += " temporary function" if temporary else " function"
    if dialect == "postgres":
        return [f"{create} {each}" for measure in chosen for each in _postgres_functions(measure)]
    if dialect == "spark":
        return [f"{create} {_spark_function(measure)}" for measure in chosen]
    definitions = {measure.name: _duckdb_macro(measure) for measure in chosen}
    if measures is None:
        definitions |= _counting_macros()
    return [f"{create} {name}{definition}" for name, definition in definitions.items()]


def stored_macros() -> dict[str, str]:
    """What `install` stores: by name, the text that follows the name in CREATE MACRO."""
    measures = {
        name: _duckdb_macro(measure) if measure.has_plain_form else _duckdb_refusal(name)
        for name, measure in REGISTRY.items()
    }
    return measures | _counting_macros()


def needs_python(function: str) -> bool:
    """Whether a SQL function is one of ours that has no plain form."""
    name = function.lower()
    if name in REGISTRY:
        return not REGISTRY[name].has_plain_form
    return any(name == operation.sql_name for operation in OPERATIONS.values())


def _counting_macros() -> dict[str, str]:
    counts = [f"{count}::double" for count in COUNTS]
    formulas = {name: trusted_sql(REGISTRY[name], counts) for name in DEFAULT_MEASURES}
    return {**macros_with_scores(formulas), "rulesql_measures": registry_table()}


def _signatures(measure: Measure) -> list[tuple[str, ...]]:
    """Omega is an overload and not a default, because the usual value gives a far shorter formula."""
    return [COUNTS, measure.parameters] if measure.takes_omega else [COUNTS]


def _duckdb_macro(measure: Measure) -> str:
    """The overloads of one measure. They cannot call each other, so each holds the formula."""

    def form(parameters: Sequence[str], arguments: Sequence[str]) -> str:
        body = guarded_sql(measure, [f"{argument}::double" for argument in arguments], SYNTAX["duckdb"])
        return f"({', '.join(parameters)}) as {body}"

    forms = []
    for names in _signatures(measure):
        omega = names[len(COUNTS) :]
        fields = [f"struct_extract(rule, '{count}')" for count in COUNTS]
        forms += [form(names, names), form(["rule", *omega], [*fields, *omega])]
    if measure.has_short_form:
        forms.append(form(["n_a", "n_ab"], _SHORT_FORM))
    return ", ".join(forms)


def _duckdb_refusal(name: str) -> str:
    failure = f"error({literal(no_plain_form(name))})::double"
    return f"({', '.join(COUNTS)}) as {failure}, (rule) as {failure}"


def _postgres_functions(measure: Measure) -> Iterator[str]:
    """PL/pgSQL prepares an expression once, where a SQL function would again for each row."""

    def function(parameters: Sequence[str], body: str) -> str:
        typed = (f"{name} {'record' if name == 'rule' else 'double precision'}" for name in parameters)
        return (
            f"{measure.name}({', '.join(typed)})\nreturns double precision language plpgsql "
            f"immutable strict parallel safe\nas $$ -- {SIGNATURE}\n{body} $$"
        )

    def returning(arguments: Sequence[str]) -> str:
        return f"begin return {guarded_sql(measure, arguments, SYNTAX['postgres'])}; end"

    fields = " ".join(f"{count} double precision := rule.{count};" for count in COUNTS)
    for names in _signatures(measure):
        yield function(names, returning(names))
        yield function(["rule", *names[len(COUNTS) :]], f"declare {fields}\n{returning(names)}")
    if measure.has_short_form:
        yield function(["n_a", "n_ab"], returning(_SHORT_FORM))


def _spark_function(measure: Measure) -> str:
    parameters = [f"{count} double" for count in COUNTS]
    if measure.takes_omega:
        parameters.append(f"omega double default {DEFAULT_OMEGA}")
    return (
        f"{measure.name}({', '.join(parameters)})\nreturns double comment '{SIGNATURE}'\n"
        f"return {guarded_sql(measure, measure.parameters, SYNTAX['spark'])}"
    )
