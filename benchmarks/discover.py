"""Time `discover` beside its peers, and check that its findings are true.

python benchmarks/discover.py baskets      # the best 100, beside the mere listing of a standard workload
python benchmarks/discover.py kingfisher   # beside kingfisher-bnb, where that finishes
python benchmarks/discover.py target       # beside pysubgroup; set SUBGROUP_PYTHON to a Python that has it
python benchmarks/discover.py scale        # one copy of the data and ten
python benchmarks/discover.py truth        # planted rules, shuffled files, and halves of the customers

Any further arguments name the files to take.
"""

import multiprocessing
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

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

from rulesql import discover

sys.path.append(str(Path(__file__).parents[1]))
from tests.findings.tills import tills

peers = load_peers()
LONG = {"basket": "basket", "item": "item"}
# Each file's longest standard workload: min_count, min_confidence and max_len.
WORKLOADS = {"groceries": (3, 0.2, 5)} | {
    file: (count, confidence, length)
    for file, count, confidence, length, _ in sorted(peers.WORKLOADS.values(), key=lambda each: each[3])
}
CUSTOMERS = {"complete_journey": "household_id", "online_retail": "customer"}
PATIENCE = 25  # seconds
SUBGROUP_SCRIPT = """
import sys, pandas
from harness import best_time, load_peers
table = pandas.read_csv(sys.argv[1])
print(best_time(lambda: load_peers().pysubgroup(table, "class", ">50K", int(sys.argv[2])), repeat=1))
"""


def public(name, *columns):
    return pd.read_parquet(
        data_folder() / "baskets" / f"{name}.parquet", columns=["basket", "item", *columns]
    )


def findings(table, **options):
    return discover(table, **options).to_arrow_table()


def our_time(table, **options):
    findings(table, **options)
    return best_time(partial(findings, table, **options))


def apart(job, *arguments):
    """Run a job in a process of its own. None if it takes too long."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(job, arguments).get(PATIENCE)
        except multiprocessing.TimeoutError:
            return None


def baskets(files):
    print_header("File", "Listing by the fastest peer, s", "`discover`, s", "Times faster")
    for name in files or WORKLOADS:
        table, workload = public(name), WORKLOADS[name]
        distinct = table.drop_duplicates()
        jobs = {kind: partial(peers.pyfim, distinct, *workload, kind) for kind in ("fpgrowth", "eclat")}
        if workload[-1] <= 3:  # it is far slower on longer rules
            jobs["fastapriori"] = partial(peers.fastapriori, distinct, *workload)
        theirs, peer = min(
            (best_time(job, repeat=1 if workload[-1] == 3 else 2), kind) for kind, job in jobs.items()
        )
        ours = our_time(table, **LONG, top=100)
        print_row(name, f"{theirs:.2f} ({peer})", ours, verdict(theirs / ours, at_least=1))


def kingfisher_time(name):
    import kingfisher_bnb

    table = public(name).drop_duplicates()
    codes, items = pd.factorize(table["item"])
    rows = pd.Series(codes).groupby(table["basket"].to_numpy()).agg(list).tolist()
    return best_time(
        partial(kingfisher_bnb.find_rules_from_data, rows, k=len(items) - 1, q=100, l_max=3, t_type=1), 1
    )


def kingfisher(files):
    print_header("File", "kingfisher-bnb, s", "`discover`, s", "Times faster")
    for name in files or WORKLOADS:
        theirs, ours = apart(kingfisher_time, name), our_time(public(name), **LONG, top=100)
        if theirs is None:
            print_row(name, "did not finish", ours, "")
        else:
            print_row(name, theirs, ours, verdict(theirs / ours, at_least=5))


def target(_):
    path = data_folder() / "uci" / "adult.csv"
    table = pd.read_csv(path)
    print_header("Conditions", "pysubgroup, s", "`discover`, s", "Times faster", "Place of capital-gain")
    for conditions in (2, 3):
        command = [os.environ["SUBGROUP_PYTHON"], "-c", SUBGROUP_SCRIPT, path, str(conditions)]
        theirs = float(subprocess.check_output(command, cwd=Path(__file__).parent))
        options = {"columns": "*", "target": "class", "max_len": conditions + 1}
        ours = our_time(table, **options)
        antecedents = findings(table, **options)["antecedent"].to_pylist()
        place = 1 + ["capital-gain" in str(each) for each in antecedents].index(True)
        print_row(conditions, theirs, ours, verdict(theirs / ours, at_least=5), place)


def cost_of_copies(name, copies):
    table = public(name)
    findings(table, **LONG)
    codes = pd.factorize(table["basket"])[0]
    table = pd.concat([table.assign(basket=codes + copy * len(table)) for copy in range(copies)])
    forget_peak()
    return best_time(partial(findings, table, **LONG, top=100), repeat=1), peak_megabytes()


def scale(files):
    print_header("File", "One copy, s", "Ten, s", "Ratio", "One copy, peak MB", "Ten, MB", "Ratio")
    for name in files or ["complete_journey", "online_retail", "retail"]:
        (time, memory), (more_time, more_memory) = (apart(cost_of_copies, name, copies) for copies in (1, 10))
        ratios = verdict(more_time / time, at_most=12), verdict(more_memory / memory, at_most=12)
        print_row(name, time, more_time, ratios[0], memory, more_memory, ratios[1])


def planted(trials=100):
    found = wrong = 0
    for seed in range(trials):
        lines, sets = tills(seed)
        rows = findings(lines, **LONG, customer="customer").to_pylist()
        listed = {frozenset(row["antecedent"] + row["consequent"]) for row in rows}
        found += len(listed & sets) / len(sets)
        wrong += bool(listed - sets)
    print_header("Trials", "Planted rules found", "Trials with any other finding")
    print_row(trials, verdict(found / trials, at_least=0.9), verdict(wrong / trials, at_most=0.05))


def shuffled(files):
    print_header("Shuffled file", "Findings")
    for name in files or WORKLOADS:
        table = public(name)
        table["item"] = np.random.default_rng(0).permutation(table["item"])
        print_row(name, len(findings(table, **LONG)))


def holds(table, antecedent, consequent):
    """Whether a rule beats its expected count at the 5% level. This is counted here, not by rulesql."""
    from scipy import stats

    sizes = table.groupby("basket").size()
    held = table[table["item"].isin(antecedent)].groupby("basket").size().reindex(sizes.index) == len(
        antecedent
    )
    hits = pd.Series(sizes.index.isin(table.loc[table["item"] == consequent, "basket"]), sizes.index)
    others = sizes - hits
    groups = np.where(others <= 16, others, 16 + np.ceil(np.log(others.clip(lower=16) / 16) / np.log(1.1)))
    rates = hits.groupby(groups).transform("mean")
    return held.any() and stats.binom.sf(hits[held].sum() - 1, held.sum(), rates[held].mean()) < 0.05


def halves():
    print_header("File", "Findings from half of the customers", "That hold on the other half")
    for name, customer in CUSTOMERS.items():
        table = public(name, customer).dropna().drop_duplicates(["basket", "item"])
        chosen = table[customer].isin(table[customer].drop_duplicates().sample(frac=0.5, random_state=0))
        rows = findings(table[chosen], **LONG, customer=customer).to_pylist()
        others = table[~chosen]
        print_row(name, len(rows), sum(holds(others, row["antecedent"], *row["consequent"]) for row in rows))


def truth(files):
    warnings.filterwarnings("ignore", "No findings")
    planted()
    shuffled(files)
    halves()


if __name__ == "__main__":
    parts = {each.__name__: each for each in (baskets, kingfisher, target, scale, truth)}
    for part in sys.argv[1:2] or parts:
        parts[part](sys.argv[2:])
