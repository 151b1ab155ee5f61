"""The Python side of every table function. sql/bridge/table_function.sql is the other, and explains both."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from rulesql.errors import InputError
from rulesql.options.catalog import OPERATIONS
from rulesql.options.checks import as_list
from rulesql.options.declaration import Kind, Operation
from rulesql.runtime import arrow
from rulesql.runtime.interrupts import ctrl_c
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import casts, fetch, in_plain_layout, parts_of

_POSITION = "rulesql_position"
_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger")
# DuckDB hands a UDF its arguments as Arrow arrays, in which values of these types lose a part.
_ALTERED = ("uhugeint", "time with time zone", "bit")
_CARRIERS = {
    "doubles": pa.float64(),
    "integers": pa.int64(),
    "texts": pa.large_string(),
    "integer_lists": pa.large_list(pa.int64()),
    "text_lists": pa.large_list(pa.large_string()),
}


def answer(
    rows: pa.ChunkedArray, types: pa.ChunkedArray, options: pa.ChunkedArray, calls: pa.ChunkedArray
) -> pa.Array:
    """Answer each call in a vector of calls. Outside a lateral join, there is one."""
    small = in_plain_layout(pa.Table.from_arrays([types, options, calls], ["types", "options", "call"]))
    answers = []
    for tables, arguments in zip(rows, small.to_pylist(maps_as_pydicts="strict"), strict=True):
        call = arguments["call"]
        with _database(call["threads"], call["memory"]).cursor() as con, ctrl_c.listening():
            result = _run(
                con, OPERATIONS[call["operation"]], tables, arguments["types"], arguments["options"]
            )
            answers.append(_packed(result, _columns(arguments["types"]["result"])))
    return answers[0] if len(answers) == 1 else pa.concat_arrays(answers)


@cache
def _database(threads: int, memory_limit: str) -> duckdb.DuckDBPyConnection:
    """A UDF cannot query the connection that called it. This one has its limits, and reaches no file."""
    return duckdb.connect(
        config={"threads": threads, "memory_limit": memory_limit, "enable_external_access": False}
    )


def _run(
    con: duckdb.DuckDBPyConnection,
    operation: Operation,
    tables: pa.StructScalar,
    types: Mapping[str, Any],
    given: Mapping[str, object],
) -> duckdb.DuckDBPyRelation:
    options = _python_options(operation, given)
    inputs = []
    if "rules" in operation.tables:
        inputs.append(_relation(con, tables["rules"], types["rules"]))
    if "source" in operation.tables:
        sent = "source" if tables["whole_source"].values is None else "whole_source"
        source, expressions = _with_expressions(_relation(con, tables[sent], types[sent]), types["written"])
        inputs.append(source)
        options |= expressions
    if labels := as_list(options.get("labels")):
        options["labels"] = [_relation(con, tables["labels"], types["labels"]), *labels[1:]]
    function: Callable[..., duckdb.DuckDBPyRelation] = getattr(import_module("rulesql"), operation.name)
    return function(*inputs, con=con, **options)


def _python_options(operation: Operation, given: Mapping[str, object]) -> dict[str, object]:
    """NULL leaves an option at its default, except that it may stand for no columns."""
    options = {}
    for option in operation.options:
        value = given.get(option.name)
        if option.name in given and (value is not None or option.kind is Kind.NAMES):
            options[option.name] = value if option.kind is Kind.ITEMS else _as_python(value)
    return options


def _as_python(value: object) -> object:
    """In SQL, a number written 0.05 is a DECIMAL, and a span may be an INTERVAL."""
    if isinstance(value, pa.MonthDayNano):
        parts = {"months": value.months, "days": value.days, "microseconds": value.nanoseconds // 1000}
        return " ".join(f"{count} {unit}" for unit, count in parts.items() if count)
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, list):
        return [_as_python(each) for each in value]
    if isinstance(value, dict):
        return {key: _as_python(each) for key, each in value.items()}
    return value


def _relation(con: duckdb.DuckDBPyConnection, rows: pa.ListScalar, row_type: str) -> duckdb.DuckDBPyRelation:
    """A list of rows as a relation, in their order and with their types."""
    columns = _columns(row_type)
    for name, sql_type in columns.items():
        _refuse_altered(name.removeprefix("rulesql_"), sql_type)
    structs = pa.nulls(0, rows.type.value_type) if rows.values is None else rows.values
    table = in_plain_layout(pa.Table.from_struct_array(structs))
    if columns.pop(_POSITION, None) is not None:
        positions = arrow.to_numpy(table[_POSITION])
        if (np.diff(positions) < 0).any():
            table = table.take(arrow.from_numpy(np.argsort(positions)))
    relation = con.from_arrow(table.select(list(columns)))
    restored = {
        name: own if own.id in ("struct", "null") else theirs
        for (name, theirs), own in zip(columns.items(), relation.types, strict=True)
    }
    return relation.select(casts(restored))


def _with_expressions(
    source: duckdb.DuckDBPyRelation, written: list[str]
) -> tuple[duckdb.DuckDBPyRelation, dict[str, object]]:
    """Put the values of `basket` and `item` under the names that labels and messages should show."""
    kept = {name: name for name in source.columns if not name.startswith("rulesql_")}
    options: dict[str, object] = {}
    for option, text in zip(("basket", "item"), written, strict=True):
        if text.startswith("list_value('") or text == "'*'":  # names, as in Python
            for (names,) in source.select(f"rulesql_{option}").limit(1).fetchall():
                options[option] = names
        elif text.startswith("'"):  # a constant: it would give one basket, no rules and no error
            raise InputError("basket and item are columns: write their names bare or in double quotes")
        elif text != "NULL":
            options[option] = text
            kept.setdefault(text, f"rulesql_{option}")
    selected = ", ".join(f"{identifier(column)} as {identifier(name)}" for name, column in kept.items())
    return source.select(selected or "null"), options


def _refuse_altered(name: str, sql_type: DuckDBPyType) -> None:
    if sql_type.id in _ALTERED:
        raise InputError(f"{name} holds {sql_type}, which a table function cannot take; cast it to varchar")
    for part in parts_of(sql_type).values():
        _refuse_altered(name, part)


def _columns(row_type: str) -> dict[str, DuckDBPyType]:
    return parts_of(duckdb.sqltype(row_type))


def _packed(result: duckdb.DuckDBPyRelation, expected: Mapping[str, DuckDBPyType]) -> pa.Array:
    """The result as one struct of maps, from each column's name to the list of its values."""
    for name in result.columns:
        if name not in expected:
            raise InputError(f"the rules are split by {name}; name that column with by")
    result = result.select(casts({name: expected[name] for name in result.columns}))
    carriers = {name: _carrier(expected[name]) for name in result.columns}
    table = fetch(result.select(casts({name: sql_type for name, (_, sql_type) in carriers.items()})))
    maps = []
    for carrier, arrow_type in _CARRIERS.items():
        names = [name for name in carriers if carriers[name][0] == carrier]
        chunks = [chunk.cast(arrow_type) for name in names for chunk in table[name].chunks]
        values = pa.concat_arrays([pa.nulls(0, arrow_type), *chunks])
        offsets = arrow.from_numpy(np.arange(len(names) + 1) * len(table))
        columns = pa.LargeListArray.from_arrays(offsets, values)
        whole = arrow.from_numpy(np.array([0, len(names)], np.int32))
        maps.append(pa.MapArray.from_arrays(whole, arrow.from_texts(names), columns))
    return pa.StructArray.from_arrays(maps, list(_CARRIERS))


def _carrier(sql_type: DuckDBPyType) -> tuple[str, str]:
    """The map that carries a column, and the type of its values there."""
    if sql_type.id == "double":
        return "doubles", "DOUBLE"
    if sql_type.id in _INTEGERS:
        return "integers", "BIGINT"
    if sql_type.id != "list":
        return "texts", "VARCHAR"
    if parts_of(sql_type)["child"].id in _INTEGERS:
        return "integer_lists", "BIGINT[]"
    return "text_lists", "VARCHAR[]"
