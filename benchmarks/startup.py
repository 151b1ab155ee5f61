"""Whole processes, from start to exit: each command beside the script that it replaces.

python benchmarks/startup.py [commands] [first]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial

from harness import best_time, data_folder, print_header, print_row, verdict

HELP_SECONDS = 0.3
DATA = data_folder()
GROCERIES, JOURNEY = DATA / "files" / "groceries.csv", DATA / "baskets" / "complete_journey.parquet"
HERE = os.path.dirname(os.path.abspath(__file__))
PEERS = f"import sys; sys.path.append({HERE!r}); import pandas as pd, peers\n"
MLXTEND = """
import csv, sys
import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

with open(sys.argv[1], newline="") as stream:
    baskets = [[item.strip() for item in row] for row in csv.reader(stream)]
encoder = TransactionEncoder()
table = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
itemsets = fpgrowth(table, min_support=float(sys.argv[2]), use_colnames=True, max_len=3)
rules = association_rules(itemsets, min_threshold=0, return_metrics=["support", "confidence", "lift"])
rules = rules[rules.consequents.map(len) == 1]
rules.sort_values("lift", ascending=False).to_csv(sys.stdout, index=False)
"""
PYFIM = f"""{PEERS}
table = pd.read_csv(sys.argv[1], usecols=["basket", "item"]).drop_duplicates()
peers.pyfim(table, 5, 0.1, 3).sort_values("lift", ascending=False).to_csv(sys.stdout, index=False)
"""
SCIPY_UDF = f"""{PEERS}
import duckdb
duckdb.create_function("ip3e", peers.scipy_ip3e, ["BIGINT"] * 4, "DOUBLE", type="arrow")
duckdb.sql(sys.argv[1]).df().to_csv(sys.stdout, index=False)
"""
SKLEARN = f"""{PEERS}
table = pd.read_csv(sys.argv[1])
print(peers.sklearn_cascade(table.drop(columns="class").to_numpy(float), table["class"].to_numpy()))
"""
PAGE = f"""
import sys; sys.path.append({HERE!r})
import pandas as pd
from jobs.pages import page
open(sys.argv[2], "w").write(page(pd.read_parquet(sys.argv[1])))
"""
SQLGLOT = "import sys, sqlglot; print(sqlglot.transpile(open(sys.argv[1]).read(), 'duckdb', 'spark')[0])"


def lines_printed(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, check=True, env=os.environ | environment
    ).stdout.count(b"\n")


rulesql = partial(lines_printed, "-m", "rulesql")
script = partial(lines_printed, "-c")


def jobs(folder):
    """Yield a title, the peer, our arguments and the script's, and whether both print as many lines."""
    for support in ("0.01", "0.001"):
        ours = "mine", GROCERIES, "--lines", "--min-support", support
        yield f"`mine` groceries.csv, support {support}", "mlxtend", ours, (MLXTEND, GROCERIES, support), True
    sales, rules, few = (f"{folder}/{name}" for name in ("sales.csv", "rules.parquet", "few.parquet"))
    rulesql("query", f"from '{JOURNEY}'", "-o", sales)
    ours = (
        "mine",
        sales,
        "--basket",
        "basket",
        "--item",
        "item",
        "--min-count",
        "5",
        "--min-confidence",
        "0.1",
    )
    yield "`mine` 1.5 million rows of CSV", "pandas and pyfim", ours, (PYFIM, sales), True

    rulesql(*ours, "-o", rules)
    rulesql("query", f"from '{rules}' limit 100", "-o", few)
    for size, file in (("100", few), ("900,000", rules)):
        query = f"select n_ab, ip3e(n, n_a, n_b, n_ab) as score from '{file}' order by score desc limit 9"
        yield f"`query`, `ip3e` of {size} rules", "a SciPy UDF", ("query", query), (SCIPY_UDF, query), True
        page = f"{folder}/page.html"
        yield (
            f"`report` of {size} rules",
            "pandas and matplotlib",
            ("report", file, "-o", page),
            (PAGE, file, page),
            False,
        )

    for name in ("iris", "segment"):
        table = DATA / "uci" / f"{name}.csv"
        yield (
            f"`cascade` {name}.csv",
            "scikit-learn",
            ("cascade", table, "--target", "class"),
            (SKLEARN, table),
            False,
        )

    query = f"{folder}/query.sql"
    with open(query, "w") as stream:
        stream.write("select region, lift(n, n_a, n_b, n_ab) from counts where n > 5 order by 2 desc")
    yield "`translate`", "sqlglot alone", ("translate", query, "--dialect", "spark"), (SQLGLOT, query), False


def commands():
    print_header("Command", "Peer", "rulesql, s", "Peer, s", "Times faster")
    ours = best_time(partial(rulesql, "--help"), repeat=5)
    print_row("`--help`", "the target", ours, HELP_SECONDS, verdict(HELP_SECONDS / ours, at_least=1))
    with tempfile.TemporaryDirectory() as folder:
        for title, peer, arguments, theirs, same in jobs(folder):
            both = partial(rulesql, *arguments), partial(script, *theirs)
            assert len({job() for job in both}) == 1 or not same, f"{title}: the two print different tables"
            ours, other = (best_time(job, repeat=2) for job in both)
            print_row(title, peer, ours, other, verdict(other / ours, at_least=1))


def first():
    print_header("The first run, which compiles", "Seconds")
    for arguments in (
        ("mine", GROCERIES, "--lines"),
        ("cascade", DATA / "uci" / "iris.csv", "--target", "class"),
    ):
        with tempfile.TemporaryDirectory() as empty:
            print_row(
                f"`{arguments[0]}`", best_time(partial(rulesql, *arguments, NUMBA_CACHE_DIR=empty), repeat=1)
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["commands", "first"]:
        {"commands": commands, "first": first}[part]()
