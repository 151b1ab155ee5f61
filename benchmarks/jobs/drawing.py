"""Plots, saved as PNG, and the report, beside pandas and matplotlib."""

import tempfile
from pathlib import Path

from jobs.pages import matrix, over_time, page, saved, scatter
from jobs.tables import LONG, sales

import rulesql
from rulesql import plots


def jobs(tiny):
    rules = rulesql.mine(sales("groceries", tiny), con=rulesql.connect(), **LONG, min_count=3)
    yield "`scatter`", "matplotlib", lambda: saved(plots.scatter(rules)), lambda: saved(scatter(rules.df()))
    yield (
        "`matrix`",
        "pandas and matplotlib",
        lambda: saved(plots.matrix(rules)),
        lambda: saved(matrix(rules.df())),
    )
    weeks = sales("complete_journey", tiny)
    weekly = rulesql.mine(weeks, con=rulesql.connect(), **LONG, by="week", min_count=2, max_len=2)
    yield (
        "`over_time`",
        "pandas and matplotlib",
        lambda: saved(plots.over_time(weekly)),
        lambda: saved(over_time(weekly.df())),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        yield (
            "`report`",
            "two plots and `to_html`",
            lambda: rulesql.report(rules, path),
            lambda: path.write_text(page(rules.df())),
        )
