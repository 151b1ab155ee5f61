"""Small sources, and rule tables as Python values."""

import random

import pyarrow as pa

COUNTS = "n, n_a, n_b, n_ab"
LONG = {"basket": "basket", "item": "item"}


def long_table(baskets, **columns):
    """A row for each item. `columns` give a value for each basket."""
    rows = [(number, item) for number, basket in enumerate(baskets) for item in basket or [None]]
    table = {"basket": [number for number, _ in rows], "item": [item for _, item in rows]}
    return pa.table(
        table | {name: [values[number] for number, _ in rows] for name, values in columns.items()}
    )


def random_baskets(seed, n_baskets=None, n_items=8):
    rng = random.Random(seed)
    shares = [rng.uniform(0.05, 0.8) for _ in range(n_items)]
    size = n_baskets or rng.choice([12, 40, 300])
    return [{item for item in range(n_items) if rng.random() < shares[item]} for _ in range(size)]


def records(relation):
    return relation.to_arrow_table().to_pylist()


def arrows(relation):
    """Rules over one-letter items, as 'ab>c'."""
    return [f"{''.join(a)}>{''.join(b)}" for a, b in relation.select("antecedent, consequent").fetchall()]


def absent(item):
    return {"item": item, "present": False}
