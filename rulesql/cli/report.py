"""`rulesql report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rulesql.cli.options import column_names


def report(
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE", help="A file of saved rules, or a .duckdb file with rules or a cascade run."
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The page to write.")],
    table: Annotated[
        str | None, Option(metavar="NAME", help="The rule table of a .duckdb file. Default: rules.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMNS", help="The columns that split the rules into segments, if they cannot be told."
        ),
    ] = None,
    run: Annotated[
        str | None, Option(metavar="NAME", help="The cascade run, if the file holds rules or other runs too.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
    order_by: Annotated[
        str | None, Option(metavar="MEASURE", help="Rank the rules by this measure, the best first.")
    ] = None,
    top: Annotated[
        int, Option(metavar="N", help="How many rules are listed while no item is chosen.")
    ] = 1000,
) -> None:
    """Write rules or a cascade run as one HTML page that needs no network."""
    import rulesql

    settings = {"source": Path(source).name, "table": table}
    rulesql.report(
        source,
        output,
        by=column_names(by),
        run=run,
        table=table,
        title=title,
        settings=settings,
        order_by=order_by,
        top=top,
    )
