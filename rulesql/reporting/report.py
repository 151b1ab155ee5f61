"""Find out what a report is about, and write its page."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from rulesql.errors import InputError
from rulesql.options.checks import Names, check_whole
from rulesql.outputs import atomic_path
from rulesql.ruletable.table import RuleTable
from rulesql.sources import Source, open_database, open_source
from rulesql.sources.files import DATABASES, data_suffix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rulesql.reporting.page import Page

SUFFIXES = (".html", ".htm")
MAX_TOP = 10_000  # rows that a browser still sorts without a long wait


def report(
    results: Source,
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
    run: str | None = None,
    table: str | None = None,
    title: str | None = None,
    settings: Mapping[str, Any] | None = None,
    order_by: str | None = None,
    top: int = 1000,
    figures: "Mapping[str, Figure] | None" = None,
) -> Path:
    """Write rules or a cascade run as one HTML file that needs no network, and return its path.

    Args:
        results: A rule table, or a file of saved rules. For a cascade run: its connection, its
            .duckdb file, or the summary that `cascade.evaluate` returned.
        path: The .html file to create or replace.
        con: The connection that holds a table given by name.
        by: The columns that split the rules into segments. By default they are told from the table.
        run: The cascade run. It may be left out when there is only one.
        table: The rule table of a .duckdb file. By default `rules`, or else the cascade run.
        title: The page's heading.
        settings: Names and values to list on the page, such as the options given to `mine`.
        order_by: The measure that ranks the rules. By default, the order of `best_first`.
        top: How many of the best rules the table holds, up to 10,000. The plots draw on all rules.
        figures: Your own matplotlib figures, each under its heading.
    """
    from rulesql.reporting.page import Section, missing_glyphs_ignored, picture, render

    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"a report is a web page, so {path} must end in .html")
    check_whole("top", top, 1, MAX_TOP)
    with atomic_path(path) as scratch, ExitStack() as stack, missing_glyphs_ignored():
        if isinstance(results, str | os.PathLike) and data_suffix(results) in DATABASES:
            results = stack.enter_context(open_database(results, read_only=True))
        page = _page(results, con, by, run, table, order_by, int(top))
        page.title = title or page.title
        page.sections += [Section(heading, image=picture(each)) for heading, each in (figures or {}).items()]
        page.settings = {**(settings or {}), **page.settings}
        scratch.write_text(render(page), encoding="utf-8", errors="replace")
    return Path(path)


def _page(
    results: Source,
    con: duckdb.DuckDBPyConnection | None,
    by: Names,
    run: str | None,
    table: str | None,
    order_by: str | None,
    top: int,
) -> "Page":
    if isinstance(results, duckdb.DuckDBPyRelation) and {"run", "wilcoxon_p"} <= set(results.columns):
        runs = results.select("run").distinct().fetchall()
        results, run = open_source(results)[0], runs[0][0] if len(runs) == 1 else run
    elif isinstance(results, duckdb.DuckDBPyConnection) and run is None:
        tables = results.sql("select lower(table_name) from information_schema.tables").fetchall()
        if table or ("rules",) in tables or ("cascade_runs",) not in tables:
            results, con = table or "rules", results

    if isinstance(results, duckdb.DuckDBPyConnection):
        from rulesql.reporting.cascade import cascade_page

        return cascade_page(results, run)
    if run is not None:
        raise InputError("run names a cascade run; give its connection or its .duckdb file, not a rule table")
    from rulesql.reporting.rules import rules_page

    return rules_page(RuleTable(results, con, by), order_by, top)
