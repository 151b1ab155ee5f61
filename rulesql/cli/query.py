"""`rulesql query` and `rulesql measures`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulesql.cli import options
from rulesql.cli.messages import note
from rulesql.cli.printing import print_relation
from rulesql.errors import InputError


def query(
    sql: Annotated[
        str, Argument(metavar="SQL", help="One or more statements, or - to read them from standard input.")
    ],
    db: options.Database = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write the result to a .csv, .parquet or .duckdb file."
        ),
    ] = None,
    table: options.Table = "result",
    replace: options.Replace = False,
    show: options.Show = 40,
) -> None:
    """Run DuckDB SQL with the measures and macros of rulesql.

    The result of the last statement is printed. The database is opened read-only unless a statement writes.
    """
    import duckdb

    from rulesql import register
    from rulesql.outputs import save
    from rulesql.runtime.connections import in_transaction
    from rulesql.sources.databases import attachment
    from rulesql.sources.inputs import DATA_INPUTS, inputs_of_sql

    if sql == "-":
        sql = sys.stdin.buffer.read().decode("utf-8-sig")
    statements = duckdb.extract_statements(sql)
    if not statements:
        raise InputError('the query is empty; give one such as "from rulesql_measures()"')
    writes = any(statement.type.name not in ("SELECT", "EXPLAIN", "SET") for statement in statements)
    with options.database(db, output, writes=writes) as con:
        result = register(con).sql(sql)
        if result is None and output:
            raise InputError(
                f"the statements ran, but the last gives no rows for {output}; end with a select"
            )
        if result is not None and output:
            if attachment(con, output) and in_transaction(con):
                raise InputError(
                    f"a transaction is still open, so {output} would keep nothing; commit it first"
                )
            for statement in statements[:-1]:  # whose files the last may reach through a table
                DATA_INPUTS.add_files(inputs_of_sql(con, statement.query).files)
            save(result, output, table=table, replace=replace)
            note(f"Wrote {output}.")
        elif result is not None:
            print_relation(result, show)


def measures() -> None:
    """List the measures that score a rule."""
    from rulesql import connect

    brief = "name, printf('%.3g to %.3g', lowest, highest) as range, meaning"
    with connect() as con:
        columns = brief if sys.stdout.isatty() else "*"
        print_relation(con.sql(f"select {columns} from rulesql_measures()"))
