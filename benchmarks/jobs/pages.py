"""Two plots and a page of rules, as a user would make them with pandas and matplotlib."""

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
    sides = {
        side: table[side].map(lambda items: ", ".join(map(str, items)))
        for side in ("antecedent", "consequent")
    }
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
