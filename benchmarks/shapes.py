"""Each shape beside the long table of the same baskets, and beside the pandas lines that would reshape it.

The long table has a million rows. Every time is that of `mine`, from a pandas object to the rules. The peer
reshapes with pandas and then calls `mine` on the long table. Give the names of shapes to run only those.
"""

import ast
import sys
from itertools import zip_longest

import numpy as np
import pandas as pd
from harness import best_time, print_header, print_row, verdict
from scipy import sparse

from rulesql import mine

AT_MOST = 1.5
ROWS, ITEMS, MEAN_SIZE = 1_000_000, 50, 8
LONG = {"basket": "order", "item": "product"}
NAMES = np.array([f"product {number}" for number in range(ITEMS)], object)


def exploded(lists):
    return lists.explode().rename("product").rename_axis("order").reset_index()


def melted(mask):
    orders, products = np.nonzero(mask.to_numpy())
    return pd.DataFrame({"order": orders, "product": mask.columns.take(products)})


def with_returns(lines):
    returns = lines.iloc[::50].assign(quantity=-1)
    return pd.concat([lines.assign(quantity=1), returns]).sort_index(ignore_index=True)


def shapes(held):
    """For each shape: how to make it, its call, and the pandas lines that turn it into a long table."""
    lists = [NAMES[row].tolist() for row in held]

    def wide(yes, no):
        return pd.DataFrame({name: np.where(held[:, i], yes, no) for i, name in enumerate(NAMES)})

    def stacked(frame):
        return frame.stack().dropna().droplevel(1).rename("product").rename_axis("order").reset_index()

    in_cells = {"item": "cart", "split": ","}
    every_column = {"columns": "*"}
    return {
        "one cell": (
            lambda: pd.DataFrame({"cart": list(map(", ".join, lists))}),
            in_cells,
            lambda frame: exploded(frame["cart"].str.split(", ")),
        ),
        "printed lists": (
            lambda: pd.DataFrame({"cart": list(map(repr, lists))}),
            in_cells,
            lambda frame: exploded(frame["cart"].map(ast.literal_eval)),
        ),
        "slots": (lambda: pd.DataFrame(list(zip(*zip_longest(*lists), strict=True))), {"item": "*"}, stacked),
        "list of lists": (lambda: lists, {}, lambda source: exploded(pd.Series(source))),
        "sparse matrix": (
            lambda: sparse.csr_array(held),
            {},
            lambda matrix: pd.DataFrame(dict(zip(LONG.values(), matrix.nonzero(), strict=True))),
        ),
        "true and false": (lambda: wide(True, False), every_column, melted),
        "ticks": (lambda: wide("x", None), every_column, lambda frame: melted(frame.notna())),
        "yes and no": (
            lambda: wide("Yes", "No"),
            {"columns": "*", "present": "Yes"},
            lambda frame: melted(frame == "Yes"),
        ),
        "quantities": (
            lambda: wide(2, 0),
            {"columns": "*", "quantities": True},
            lambda frame: melted(frame > 0),
        ),
        "filter": (
            lambda: with_returns(melted(wide(True, False))),
            {**LONG, "filter": "quantity > 0"},
            lambda frame: frame.loc[frame["quantity"] > 0, ["order", "product"]],
        ),
    }


def compare(name, long_table, source, shape, reshape):
    assert len(mine(source, **shape)) == len(mine(long_table, **LONG))
    floor = best_time(lambda: mine(long_table, **LONG), repeat=5)
    ours = best_time(lambda: mine(source, **shape), repeat=5)
    peer = best_time(lambda: mine(reshape(source), **LONG), repeat=2)
    print_row(
        name, ours, floor, verdict(ours / floor, at_most=AT_MOST), peer, verdict(peer / ours, at_least=1)
    )


def main():
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(5, 5 + ITEMS)
    held = rng.random((ROWS // MEAN_SIZE, ITEMS)) < popularity * MEAN_SIZE / popularity.sum()
    held = held[held.any(axis=1)]
    long_table = melted(pd.DataFrame(held, columns=NAMES.tolist()))
    print_header(
        "Shape", "rulesql, s", "Long table, s", f"Ratio (at most {AT_MOST})", "With pandas, s", "Times faster"
    )
    for name, (make, shape, reshape) in shapes(held).items():
        if name in sys.argv[1:] or len(sys.argv) == 1:
            compare(name, long_table, make(), shape, reshape)


if __name__ == "__main__":
    main()
