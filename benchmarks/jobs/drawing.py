"""Plots, saved as PNG, and the report, beside pandas and matplotlib."""

import io
import tempfile
from pathlib import Path

from jobs.tables import LONG, sales
from matplotlib.figure import Figure

import rulesql
from rulesql import plots


def saved(figure, form="png"):
    figure.savefig(stream := io.BytesIO(), format=form, dpi=100)
    return stream.getvalue()


def scatter(table, rasterized=False):
    figure = Figure(layout="constrained")
    points = figure.subplots().scatter(
        "support", "confidence", c="lift", s=6, data=table, rasterized=rasterized
    )
    figure.colorbar(points)
    return figure


def matrix(table):
    sides = {side: table[side].map(lambda items: ", ".join(items)) for side in ("antecedent", "consequent")}
    cells = (
        table.assign(**sides).pivot(index="antecedent", columns="consequent", values="lift").iloc[:20, :12]
    )
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(cells))
    axes.set_yticks(range(len(cells)), cells.index)
    axes.set_xticks(range(cells.shape[1]), cells.columns, rotation=90)
    return figure


def page(table):
    figures = (
        saved(scatter(table, rasterized=True), "svg"),
        saved(matrix(table.nlargest(200, "n_ab")), "svg"),
    )
    return b"".join(figures).decode() + table.nlargest(1000, "ip3e").to_html()


def jobs(tiny):
    rules = rulesql.mine(sales("groceries", tiny), con=rulesql.connect(), **LONG, min_count=3)
    yield "`scatter`", "matplotlib", lambda: saved(plots.scatter(rules)), lambda: saved(scatter(rules.df()))
    yield (
        "`matrix`",
        "pandas and matplotlib",
        lambda: saved(plots.matrix(rules)),
        lambda: saved(matrix(rules.df().nlargest(200, "n_ab"))),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        yield (
            "`report`",
            "those two plots and `to_html`",
            lambda: rulesql.report(rules, path),
            lambda: path.write_text(page(rules.df())),
        )
