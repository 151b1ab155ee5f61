"""The inputs that the jobs share."""

import numpy as np
import pandas as pd
from harness import data_folder

LONG = {"basket": "basket", "item": "item"}


def sales(name, tiny):
    """A long table, whole or its first 1,000 rows, with all its columns."""
    table = pd.read_parquet(data_folder() / "baskets" / f"{name}.parquet").drop_duplicates(list(LONG))
    return table.reset_index(drop=True)[: 1000 if tiny else None]


def labelled(name, tiny):
    """The features and the classes of a UCI table, whole or 200 rows of it."""
    table = pd.read_csv(data_folder() / "uci" / f"{name}.csv")[: 200 if tiny else None]
    return table.drop(columns="class"), table["class"]


def as_lists(table):
    """The baskets of a long table, as pyfim takes them."""
    codes = pd.factorize(table["basket"])[0]
    items, ends = (
        table["item"].to_numpy()[np.argsort(codes, kind="stable")].tolist(),
        np.bincount(codes).cumsum(),
    )
    return [items[start:end] for start, end in zip([0, *ends.tolist()], ends.tolist(), strict=False)]
