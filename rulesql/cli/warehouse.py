"""`rulesql install`, `uninstall`, `functions` and `translate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulesql.cli.messages import note
from rulesql.errors import InputError

File = Annotated[Path, Argument(help="The DuckDB file.")]


def install(file: File) -> None:
    """Store the measures in a DuckDB file as plain SQL, for clients without Python."""
    from rulesql import warehouse

    warehouse.install(file)
    note(f"installed the measures, contingency, pair_rules, pair_counts and rules_from_counts in {file}")


def uninstall(file: File) -> None:
    """Remove from a DuckDB file what `install` stored."""
    from rulesql import warehouse

    note(f"removed {warehouse.uninstall(file)} macros from {file}")


def functions(
    dialect: Annotated[str, Option(metavar="NAME", help="duckdb, postgres or spark.")],
    measures: Annotated[
        str | None, Option(metavar="A,B", help="Only these measures. Default: all that have a SQL form.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Write over functions of the same names.")] = False,
    temporary: Annotated[
        bool, Option("--temporary", help="Make functions that end with the session.")
    ] = False,
) -> None:
    """Print the CREATE FUNCTION statements of the measures."""
    from rulesql import warehouse

    names = measures.split(",") if measures else None
    for statement in warehouse.function_ddl(dialect, measures=names, replace=replace, temporary=temporary):
        print(f"{statement};\n")


def translate(
    file: Annotated[Path, Argument(help="A file that holds a DuckDB query, or - for standard input.")],
    dialect: Annotated[
        str, Option(metavar="NAME", help="duckdb, postgres, spark, snowflake, bigquery or trino.")
    ],
) -> None:
    """Print a query in another dialect, with the measures written out."""
    from rulesql import warehouse

    try:
        sql = (sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    print(f"{warehouse.translate(sql, dialect)};")
