"""A command for each operation, made from its declaration."""

from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import rulesql
from rulesql.cli import options
from rulesql.cli.parameters import parameter, parameter_of, values_of
from rulesql.cli.results import Destination
from rulesql.errors import InputError
from rulesql.options.declaration import Operation, options_of
from rulesql.options.files import FileOptions

if TYPE_CHECKING:
    import duckdb

    from rulesql.sources import File

_TABLES = {
    "rules": "A file of rules, - for standard input, or a table of --db.",
    "source": "A file, a quoted glob, - for standard input, or a table of --db.",
}
_LINES = Annotated[bool, Option("--lines", help="The source has one basket a line, and no header.")]
_NEGATE_ITEM = Annotated[
    list[str] | None, Option(metavar="ITEM", help="As --negate, for this item alone. Repeat for several.")
]
_OUTPUT = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write a .csv, .parquet or .duckdb file; for rules, also .html.",
    ),
]
_COLUMN_OPTIONS = ("basket", "item", "columns", "by", "hierarchy")


def command_for(operation: Operation) -> Callable[..., None]:
    """The function of the operation's command. Typer reads its signature and its docstring."""

    def command(**given: Any) -> None:
        _run(operation, given)

    command.__doc__ = operation.summary
    command.__signature__ = Signature(_parameters(operation))  # type: ignore[attr-defined]
    return command


def _parameters(operation: Operation) -> list[Parameter]:
    parameters = [
        parameter(name, Annotated[str, Argument(metavar=name.upper(), help=_TABLES[name])])
        for name in operation.tables
    ]
    if "source" in operation.tables:
        parameters.append(parameter("lines", _LINES, False))
    for option in operation.options:
        parameters.append(parameter_of(option))
        if option.name == "negate":
            parameters.append(parameter("negate_item", _NEGATE_ITEM, None))
    return [
        *parameters,
        parameter("output", _OUTPUT, None),
        parameter("table", options.Table, "rules" if operation.gives_rules else operation.name),
        parameter("replace", options.Replace, False),
        parameter("show", options.Show, 20),
        parameter("db", options.Database, None),
        *map(parameter_of, options_of(FileOptions)),
    ]


def _run(operation: Operation, given: dict[str, Any]) -> None:
    values = values_of(operation.options, given)
    if given.get("negate_item"):
        values.setdefault("negate", given["negate_item"])
    if given.get("lines"):
        if any(name in values for name in _COLUMN_OPTIONS):
            raise InputError("with --lines the file has no columns to name; leave out --lines or the columns")
        values["item"] = "items"
    if [given[name] for name in operation.tables].count("-") > 1:
        raise InputError("standard input can hold the rules or the source, but not both")
    file_options = values_of(options_of(FileOptions), given)
    destination = Destination(given["output"], given["table"], given["replace"], given["show"])

    with options.database(given["db"], given["output"]) as con:
        tables: list[duckdb.DuckDBPyRelation | File] = []
        if "rules" in operation.tables:
            # The options of a file describe the source, if there is one.
            tables.append(_rules(con, given, {} if "source" in operation.tables else file_options))
        if "source" in operation.tables:
            tables.append(_source(con, given, file_options))
        destination.check(con, tables, operation)
        result = getattr(rulesql, operation.name)(*tables, con=con, **values)
        settings = {name: Path(given[name]).name for name in operation.tables} | values
        destination.deliver(result, operation, settings)


def _rules(
    con: "duckdb.DuckDBPyConnection", given: dict[str, Any], file_options: dict[str, Any]
) -> "duckdb.DuckDBPyRelation":
    table = _table_of_database(con, given, given["rules"])
    return rulesql.read_rules(given["rules"], con=con, **file_options) if table is None else table


def _source(
    con: "duckdb.DuckDBPyConnection", given: dict[str, Any], file_options: dict[str, Any]
) -> "duckdb.DuckDBPyRelation | File":
    from rulesql.sources import File

    table = None if given["lines"] else _table_of_database(con, given, given["source"])
    return File(given["source"], FileOptions(**file_options), given["lines"]) if table is None else table


def _table_of_database(
    con: "duckdb.DuckDBPyConnection", given: dict[str, Any], name: str
) -> "duckdb.DuckDBPyRelation | None":
    from rulesql.sources.tables import find_table

    return find_table(con, name) if given["db"] and name != "-" else None
