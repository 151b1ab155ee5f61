"""Find out what a report is about, and write its page."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import duckdb

from rulesql.errors import InputError, note
from rulesql.options.checks import Names, check_whole
from rulesql.outputs import atomic_path
from rulesql.ruletable.table import RuleTable
from rulesql.sources import Source, open_database, open_source
from rulesql.sources.files import DATABASES, data_suffix

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from rulesql.reporting.page import Page

SUFFIXES = (".html", ".htm")
MAX_TOP = 10_000


class _CascadeRun(NamedTuple):
    con: duckdb.DuckDBPyConnection
    name: str | None


def report(
    results: Source | duckdb.DuckDBPyConnection,
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    by: Names = None,
    run: str | None = None,
    table: str | None = None,
    title: str | None = None,
    settings: Mapping[str, object] | None = None,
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
        order_by: The measure or column that ranks the rules. By default, their evidence.
        top: How many of the best rules are listed while no item is chosen, up to 10,000.
            The page also holds each item's best rules in each segment.
        figures: Your own matplotlib figures, each under its heading.
    """
    from rulesql.reporting.document import render
    from rulesql.reporting.page import Section, missing_glyphs_ignored, picture
    from rulesql.reporting.rules.page import rules_page

    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"a report is a web page, so {path} must end in .html")
    check_whole("top", top, 1, MAX_TOP)
    with atomic_path(path) as scratch, ExitStack() as stack, missing_glyphs_ignored():
        if isinstance(results, str | os.PathLike) and data_suffix(results) in DATABASES:
            results = stack.enter_context(open_database(results, read_only=True))
        if (cascade := _cascade_run(results, run, table)) is not None:
            page = _cascade_page(cascade)
        elif run is not None:
            raise InputError(
                "run names a cascade run; give its connection or its .duckdb file, not a rule table"
            )
        elif isinstance(results, duckdb.DuckDBPyConnection):
            page = rules_page(RuleTable(table or "rules", results, by), order_by, int(top))
        else:
            page = rules_page(RuleTable(results, con, by), order_by, int(top))
        page.title = title or page.title
        page.sections += [Section(heading, image=picture(each)) for heading, each in (figures or {}).items()]
        page.settings = {**(settings or {}), **page.settings}
        scratch.write_text(render(page), encoding="utf-8", errors="replace")
    note(f"Wrote {path}." if page.explorer is None else f"Wrote {path}, which {page.explorer.contents}.")
    return Path(path)


def _cascade_run(results: object, run: str | None, table: str | None) -> _CascadeRun | None:
    """The cascade run that the arguments name, or None if they name rules."""
    if isinstance(results, duckdb.DuckDBPyRelation) and {"run", "wilcoxon_p"} <= set(results.columns):
        runs = [name for (name,) in results.select("run").distinct().fetchall()]
        con, _ = open_source(results)
        return _CascadeRun(con, runs[0] if len(runs) == 1 else run)
    if not isinstance(results, duckdb.DuckDBPyConnection):
        return None
    names = results.sql("select table_name from information_schema.tables").fetchall()
    tables = {name.lower() for (name,) in names}
    has_only_runs = "cascade_runs" in tables and "rules" not in tables
    if run is not None or (table is None and has_only_runs):
        return _CascadeRun(results, run)
    return None


def _cascade_page(cascade: _CascadeRun) -> "Page":
    from rulesql.reporting.cascade import cascade_page  # it loads matplotlib

    return cascade_page(cascade.con, cascade.name)
