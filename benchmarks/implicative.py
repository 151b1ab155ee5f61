"""How the time of implicative analysis grows with the number of variables: python benchmarks/implicative.py

The target is 500 variables in seconds, and growth no faster than the cube: 8 times for twice as many.
"""

import numpy as np
import pyarrow as pa
from harness import best_time, print_header, print_row, verdict

from rulesql import implicative

INDIVIDUALS = 2000


def answers(variables):
    """Successes that follow one trait, so that the trees go on to their last level."""
    rng = np.random.default_rng(0)
    ability = rng.normal(size=INDIVIDUALS)
    columns = {
        f"v{i}": ability + rng.normal(rng.uniform(-1, 1), 1, INDIVIDUALS) > 0 for i in range(variables)
    }
    return pa.table(columns | {"group": rng.choice(["a", "b", "c"], INDIVIDUALS)})


def seconds(table):
    pairs = implicative.pairs(table, supplementary="group")
    tree = implicative.cohesion_tree(pairs)
    jobs = [
        lambda: implicative.pairs(table, supplementary="group"),
        lambda: implicative.cohesion_tree(pairs),
        lambda: implicative.similarity_tree(pairs),
        lambda: implicative.contributions(tree, table, "group"),
    ]
    return [best_time(job, repeat=2) for job in jobs]


if __name__ == "__main__":
    print_header(
        "Variables", "pairs", "cohesion_tree", "similarity_tree", "contributions", "Growth of the trees"
    )
    previous = None
    for size in (125, 250, 500, 1000):
        times = seconds(answers(size))
        trees = times[1] + times[2]
        print_row(size, *times, verdict(trees / previous, at_most=8) if previous else "")
        previous = trees
