"""Plots and a page of rules, as a user would make them with pandas and matplotlib."""

import io

from matplotlib.figure import Figure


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
    table = table.assign(consequent=table["consequent"].str[0], antecedent=table["antecedent"].map(tuple))
    for side, most in (("consequent", 12), ("antecedent", 20)):
        table = table[table[side].isin(table.groupby(side)["n_ab"].sum().nlargest(most).index)]
    cells = table.pivot(index="antecedent", columns="consequent", values="lift")
    figure = Figure(figsize=(9, 7), layout="constrained")
    axes = figure.subplots()
    figure.colorbar(axes.imshow(cells))
    for row, column in zip(*cells.notna().to_numpy().nonzero(), strict=True):
        axes.text(column, row, f"{cells.iat[row, column]:.2f}", ha="center", va="center")
    axes.set_yticks(range(len(cells)), map(str, cells.index))
    axes.set_xticks(range(cells.shape[1]), cells.columns, rotation=90)
    return figure


def over_time(table):
    table = table.assign(rule=table["antecedent"].str[0].astype(str) + table["consequent"].str[0].astype(str))
    table = table[table["rule"].isin(table.groupby("rule")["n_ab"].sum().nlargest(5).index)]
    figure = Figure(layout="constrained")
    table.pivot(index="week", columns="rule", values="confidence").plot(ax=figure.subplots(), marker="o")
    return figure


def page(table):
    figures = (
        saved(scatter(table, rasterized=True), "svg"),
        saved(matrix(table), "svg"),
    )
    return b"".join(figures).decode() + table.nlargest(1000, "ip3e").to_html()
