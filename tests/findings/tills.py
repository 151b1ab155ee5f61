"""Seeded till lines with known rules, in baskets of very unequal sizes, bought by customers with habits."""

import numpy as np
import pandas as pd


def tills(seed, n_baskets=20_000, n_items=300, n_customers=500, n_pairs=8, n_triples=4):
    """The lines (basket, item, customer), and the planted sets of items."""
    rng = np.random.default_rng(seed)
    popularity = 1 / np.arange(10, n_items + 10) ** 0.9
    appetite = rng.lognormal(1.7, 0.8, n_baskets)
    holds = rng.random((n_baskets, n_items)) < -np.expm1(-np.outer(appetite, popularity / popularity.sum()))

    visits = rng.lognormal(0, 1, n_customers)
    customers = rng.choice(n_customers, n_baskets, p=visits / visits.sum())
    for customer in range(n_customers):
        trips = np.flatnonzero((customers == customer) & (rng.random(n_baskets) < 0.6))
        holds[np.ix_(trips, rng.choice(n_items, 3, replace=False))] = True

    common = rng.permutation(n_items // 8).tolist()
    others = (n_items // 8 + rng.permutation(n_items - n_items // 8)).tolist()
    rules = [([others.pop()], others.pop()) for _ in range(n_pairs)]
    rules += [([common.pop(), common.pop()], others.pop()) for _ in range(n_triples)]
    for antecedent, consequent in rules:
        follows = rng.random(n_baskets) < rng.uniform(0.3, 0.9)
        holds[:, consequent] |= holds[:, antecedent].all(axis=1) & follows
    baskets, items = np.nonzero(holds)
    lines = pd.DataFrame({"basket": baskets, "item": items, "customer": customers[baskets]})
    return lines, {frozenset([*antecedent, consequent]) for antecedent, consequent in rules}
