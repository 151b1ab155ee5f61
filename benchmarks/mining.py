"""Time `mine` beside pyfim, fastapriori and mlxtend, from one pandas table to a finished rule table.

python benchmarks/mining.py              # the nine workloads
python benchmarks/mining.py untuned      # other thresholds and shapes of data
python benchmarks/mining.py chess-5      # any workloads, by name

Each miner runs in a process of its own, so that it can be stopped and its peak memory read.
"""

import multiprocessing
import resource
import statistics
import sys
from functools import partial

import numpy as np
import pandas as pd
from harness import (
    best_time,
    data_folder,
    forget_peak,
    load_peers,
    peak_megabytes,
    print_header,
    print_row,
    verdict,
)

peers = load_peers()
THREE = ["support", "confidence", "lift"]
MEMORY_CAP = 8 << 30  # mlxtend asks for far more than a machine has on most of these
MOST_CELLS = 10**8  # of the one-hot table that mlxtend needs


def public(name):
    return pd.read_parquet(data_folder() / "baskets" / f"{name}.parquet", columns=["basket", "item"])


def as_text(name):
    table = public(name).sample(frac=1, random_state=0)
    return pd.DataFrame({column: f"{column} no. " + table[column].astype(str) for column in table})


def generated(n_baskets, n_items, length):
    rng = np.random.default_rng(0)
    chances = 1 / np.arange(20, n_items + 20) ** 0.8
    items = rng.choice(n_items, n_baskets * length, p=chances / chances.sum())
    return pd.DataFrame({"basket": np.arange(n_baskets).repeat(length), "item": items})


# name: (the table's maker, min_count, min_confidence, max_len)
NINE = {name: (partial(public, file), *limits) for name, (file, *limits, _) in peers.WORKLOADS.items()}
UNTUNED = {
    "retail, high threshold": (partial(public, "retail"), 200, 0.3, 3),
    "groceries, length 5": (partial(public, "groceries"), 3, 0.2, 5),
    "mushroom, length 7": (partial(public, "mushroom"), 1200, 0.99, 7),
    "online, length 3": (partial(public, "online_retail"), 100, 0.6, 3),
    "retail, shuffled text": (partial(as_text, "retail"), 10, 0.1, 3),
    "long baskets": (partial(generated, 5000, 20_000, 400), 60, 0.1, 2),
    "few baskets, many items": (partial(generated, 150, 8000, 4000), 75, 0.9, 2),
}
WORKLOADS = NINE | UNTUNED


def ours(table, min_count, min_confidence, max_len, measures=None):
    import rulesql

    options = {"min_count": min_count, "min_confidence": min_confidence, "max_len": max_len}
    return rulesql.mine(table, basket="basket", item="item", measures=measures, **options).to_arrow_table()


def mlxtend(table, min_count, min_confidence, max_len):
    from mlxtend.frequent_patterns import association_rules, fpgrowth

    rows, columns = pd.factorize(table["basket"])[0], pd.factorize(table["item"])[0]
    if (rows.max() + 1) * (columns.max() + 1) > MOST_CELLS:
        raise MemoryError
    cells = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    cells[rows, columns] = True
    frequent = fpgrowth(pd.DataFrame(cells), (min_count - 0.5) / len(cells), max_len=max_len)
    return association_rules(frequent, min_threshold=min_confidence, return_metrics=THREE)


MINERS = {
    "rulesql": partial(ours, measures=THREE),
    "six scores": ours,
    "fpgrowth": peers.pyfim,
    "eclat": partial(peers.pyfim, algorithm="eclat"),
    "fastapriori": peers.fastapriori,
    "mlxtend": mlxtend,
}


def _measure(miner, workload, pipe):
    make, *limits = WORKLOADS[workload]
    table = make().drop_duplicates(ignore_index=True)
    mine = MINERS[miner]
    mine(table[:50], 1, 0, 2)  # imports and compiled code
    if miner == "mlxtend":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    before, found = forget_peak(), []
    pipe.send("ready")
    try:
        seconds = best_time(lambda: found.append(len(mine(table, *limits))), 1)
    except MemoryError:
        return pipe.send(None)
    pipe.send((seconds, (peak_megabytes() - before, peak_megabytes()), found[0]))
    pipe.send(min(seconds, best_time(partial(mine, table, *limits), 2) if seconds < 2 else seconds))


def measure(miner, workload, patience):
    """Seconds, peak megabytes (added, and in all), and rules; None if it takes over `patience` seconds."""
    context = multiprocessing.get_context("spawn")
    near, far = context.Pipe()
    process = context.Process(target=_measure, args=(miner, workload, far))
    process.start()
    far.close()
    try:
        near.recv()
        first = near.poll(patience) and near.recv()
        return (near.recv(), *first[1:]) if first else None
    finally:
        process.kill()


def compare(workload):
    """Print one row, and return how many times faster we are than the fastest peer."""
    seconds, memory, rules = measure("rulesql", workload, None)
    six = measure("six scores", workload, None)[0]
    results, patience = {}, 30
    for peer in ("fastapriori", "eclat", "fpgrowth")[:: 1 if WORKLOADS[workload][3] == 2 else -1]:
        if found := measure(peer, workload, patience):
            results[peer], patience = found, min(patience, 1.5 * found[0])
    fastest = min(results, key=results.get)
    theirs, their_memory, their_rules = results[fastest]
    slowest = measure("mlxtend", workload, 15)
    print_row(
        workload,
        f"{rules:,}" + f" (peer: {their_rules:,})" * (rules != their_rules),
        f"{theirs:.2f} ({fastest})",
        slowest[0] if slowest else "-",
        seconds,
        verdict(theirs / seconds, at_least=2),
        verdict(theirs / six, at_least=1),
        *(f"{mine} / {other}" for mine, other in zip(memory, their_memory, strict=True)),
    )
    return theirs / seconds


if __name__ == "__main__":
    print_header(
        "Workload", "Rules", "Fastest peer, s", "mlxtend, s", "rulesql, s", "Times faster",
        "With six scores", "MB added, ours / theirs", "MB of the process",
    )  # fmt: skip
    names = list(UNTUNED) if sys.argv[1:] == ["untuned"] else sys.argv[1:] or list(NINE)
    ratios = [compare(name) for name in names]
    print(f"\nGeometric mean: {verdict(statistics.geometric_mean(ratios), at_least=4)}")
