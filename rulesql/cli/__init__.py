"""The `rulesql` command.

Each command's module imports the library inside its function, so that `--help` starts at once.
"""

import atexit
import gc
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

import typer

from rulesql import __version__
from rulesql.cli import cascade, query, report, warehouse
from rulesql.cli.messages import one_line_messages
from rulesql.cli.operations import command_for
from rulesql.options.catalog import OPERATIONS

COMMANDS: dict[str, Callable[..., None]] = {
    **{name.replace("_", "-"): command_for(operation) for name, operation in OPERATIONS.items()},
    "query": query.query,
    "measures": query.measures,
    "cascade": cascade.cascade,
    "report": report.report,
    "install": warehouse.install,
    "uninstall": warehouse.uninstall,
    "functions": warehouse.functions,
    "translate": warehouse.translate,
}


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """The program with these of its commands."""
    # Plain help: it starts faster than rich's, and leaves square brackets alone.
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(rulesql)
    for name in names:
        app.command(name)(COMMANDS[name])
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rulesql {__version__}")
        raise typer.Exit


def rulesql(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Find and rank association rules in DuckDB, and judge clusterers by how they help a classifier."""


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line on `args`, or on the arguments of the process, and exit."""
    if args is None:
        args = sys.argv[1:]
        # Most objects of a short run are imported code. Searching them for garbage, as they load and
        # again at exit, takes a fifth of its time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    is_named = bool(args) and args[0] in COMMANDS  # then the others need not be built
    command = typer.main.get_command(application(args[:1] if is_named else COMMANDS))
    with one_line_messages(), command.make_context("rulesql", list(args) or ["--help"]) as context:
        command.invoke(context)
    sys.exit(0)
