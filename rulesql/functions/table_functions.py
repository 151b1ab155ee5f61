"""Each operation as a table macro, made from its declaration. sql/bridge/table_function.sql explains how."""

from functools import cache

from rulesql.measures import DEFAULT_MEASURES
from rulesql.options.declaration import Kind, Operation
from rulesql.runtime.sqltext import fill, identifier, literal

_EXPRESSIONS = ("basket", "item")  # the options that are SQL expressions over the source, and come first
_MAY_NAME_COLUMNS = (Kind.NAMES, Kind.TEXT)
# The argument `measures` is NULL, one name or a list of names.
_MEASURE_NAMES = (
    f"if(measures is null, {literal(list(DEFAULT_MEASURES))}, "
    "coalesce(try_cast(lower(measures::varchar) as varchar[]), [lower(trim(measures::varchar))]))"
)
_CARRIERS = {
    "doubles": "double",
    "integers": "bigint",
    "texts": "varchar",
    "integer_lists": "bigint[]",
    "text_lists": "varchar[]",
}
ANSWER_TYPE = f"struct({', '.join(f'{name} map(varchar, {kind}[])' for name, kind in _CARRIERS.items())})"


@cache
def table_function(operation: Operation, udf: str) -> str:
    """What follows the macro's name in CREATE MACRO. `udf` is the name of `bridge.answer` in SQL."""
    options = [each for each in operation.options if each.name not in _EXPRESSIONS]
    parameters = list(operation.tables)
    steps: list[str] = []
    sent: dict[str, str] = {}  # for each step that goes to Python, the condition under which it has rows
    types = []
    if "rules" in operation.tables:
        steps.append(fill("bridge/rules"))
        sent["rules"] = "true"
    if "source" in operation.tables:
        parameters += [f"{name} := null" for name in _EXPRESSIONS]
        steps += _source_steps(operation)
        sent["source"] = "not (from rulesql_needs)"
        sent["whole_source"] = "(from rulesql_needs)"
        types.append("'written': (select rulesql_written from rulesql_source_types)")
    if any(each.name == "labels" for each in options):
        steps.append(fill("bridge/labels"))
        sent["labels"] = "labels is not null"
    types += [f"'{step}': {_row_type(step)}" for step in [*sent, "result"]]
    rows = [
        f"'{step}': (select list(rulesql_{step}) from rulesql_{step} where {sent[step]})" for step in sent
    ]
    if any(each.name == "measures" for each in options):
        steps.append(fill("bridge/measures", names=_MEASURE_NAMES))
    parameters += [f"{identifier(each.name)} := {literal(each.default)}" for each in options]
    return fill(
        "bridge/table_function",
        parameters=", ".join(parameters),
        tables=",\n".join(steps),
        result=fill(f"bridge/results/{operation.name}"),
        udf=udf,
        rows=", ".join(rows),
        types=", ".join(types),
        options=", ".join(f"{literal(each.name)}: {identifier(each.name)}" for each in options),
        operation=literal(operation.name),
    )


def _source_steps(operation: Operation) -> list[str]:
    may_name_columns = [each for each in operation.options if each.kind in _MAY_NAME_COLUMNS]
    texts = [
        f"{identifier(each.name)}::varchar" for each in may_name_columns if each.name not in _EXPRESSIONS
    ]
    if "rules" not in operation.tables or operation.gives_rules:
        return [fill("bridge/source", texts=", ".join(texts), position="", rules_name_columns="false")]
    # The rules are applied to baskets, which may go by their row numbers. Numbering takes a single thread.
    source = fill(
        "bridge/source",
        texts=", ".join(texts),
        position="row_number() over () as rulesql_position,",
        rules_name_columns="(select rulesql_may_be_split from rulesql_rule_types)",
    )
    return [source, fill("bridge/rule_segments")]


def _row_type(step: str) -> str:
    no_rows = f"(from rulesql_{step} limit 0) as rulesql_row"
    return f"(select typeof(rulesql_row) from (select 1) left join {no_rows} on true)"
