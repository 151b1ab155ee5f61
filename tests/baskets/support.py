"""The same baskets in every shape."""

import json
import random
from itertools import zip_longest

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

ITEMS = ["tea", "jam", "figs", "O'Neil", "crème fraîche", '12" pan', "007"]


def draw_baskets(seed, n=60):
    """Baskets in which every item occurs, and none is empty."""
    rng = random.Random(seed)
    return [rng.sample(ITEMS, len(ITEMS)), *(rng.sample(ITEMS, rng.randint(1, 4)) for _ in range(n - 1))]


def _cells(write):
    return lambda baskets: (pd.DataFrame({"cart": list(map(write, baskets))}), {"item": "cart", "split": ","})


def _wide(yes, no, **options):
    def write(baskets):
        return pd.DataFrame({item: [yes if item in each else no for each in baskets] for item in ITEMS})

    return lambda baskets: (write(baskets), {"columns": "*", **options})


def long_frame(baskets):
    lines = [(order, item) for order, basket in enumerate(baskets) for item in basket]
    return pd.DataFrame(lines, columns=["order", "product"])


def padded(baskets):
    return pd.DataFrame(list(zip(*zip_longest(*baskets), strict=True)))


def _slots(baskets):
    frame = padded(baskets).rename(columns=lambda slot: f"Item{slot + 1}")
    return frame, {"item": list(frame.columns)}


def _pivot(baskets, **options):
    lines = long_frame(baskets)
    lines["units"] = np.arange(len(lines)) % 3 + 1
    return lines.pivot_table(index="order", columns="product", **options), {
        "columns": "*",
        "quantities": True,
    }


def _with_returns(baskets):
    returns = pd.DataFrame({"order": [1, 2, 999], "product": "tea", "units": -1})
    lines = pd.concat([returns, long_frame(baskets).assign(units=1)])
    return lines, {"basket": "order", "item": "product", "filter": "units > 0"}


# Each gives a table of plain columns, which a CSV file can hold too, and the call for it.
TABLES = {
    "long": lambda baskets: (long_frame(baskets), {"basket": "order", "item": "product"}),
    "returns": _with_returns,
    "one cell": _cells(", ".join),
    "printed list": _cells(repr),
    "printed set": _cells(lambda basket: repr(set(basket))),
    "printed tuple": _cells(lambda basket: repr(tuple(basket))),
    "printed gaps": _cells(lambda basket: repr([None, *basket, np.nan, np.nan])),
    "printed array": _cells(lambda basket: str(np.array(basket))),
    "printed frozenset": _cells(lambda basket: repr(frozenset(basket))),
    "printed NumPy texts": _cells(lambda basket: repr(list(np.array(basket)))),
    "json": _cells(json.dumps),
    "slots": _slots,
    "headerless": lambda baskets: (padded(baskets), {"item": "*"}),
    "ticks": _wide("x", None),
    "ticks and queries": _wide("t", "?"),
    "ticks and blanks": _wide("Y", " "),
    "own mark": _wide("bought", ""),
    "flags": _wide(True, False),
    "ones": _wide(1, np.nan),
    "yes and no": _wide("Yes", "No", present="yes"),
    "one and two": _wide(2, 1, present=2),
    "quantities": lambda baskets: _pivot(baskets, values="units", fill_value=0),
    "quantities and blanks": lambda baskets: _pivot(baskets, values="units"),
}
OBJECTS = {
    "two header rows": _pivot,
    "lists": lambda baskets: (baskets, {}),
    "generator": lambda baskets: ((iter(basket) for basket in baskets), {}),
    "frozensets": lambda baskets: (tuple(map(frozenset, baskets)), {}),
    "texts": lambda baskets: (["|".join(basket) for basket in baskets], {"split": "|"}),
    "padded array": lambda baskets: (padded(baskets).to_numpy(), {}),
    "series": lambda baskets: (pd.Series(baskets), {}),
    "series of arrays": lambda baskets: (long_frame(baskets).groupby("order")["product"].unique(), {}),
    "polars series": lambda baskets: (pl.Series(baskets), {}),
    "arrow array": lambda baskets: (pa.array(baskets), {}),
    "column of sets": lambda baskets: (pd.DataFrame({"cart": list(map(set, baskets))}), {"item": "cart"}),
    "column of arrays": lambda baskets: (
        pd.DataFrame({"cart": list(map(np.array, baskets)), "day": pd.Timestamp(0)}),
        {"item": "cart", "filter": "day is not null"},
    ),
    "index": lambda baskets: (long_frame(baskets).set_index("order"), {"basket": "order", "item": "product"}),
    "categories": lambda baskets: (_wide("x", None)(baskets)[0].astype("category"), {"columns": "*"}),
    "sparse frame": lambda baskets: (_wide(True, False)(baskets)[0].astype("Sparse[bool]"), {"columns": "*"}),
}
