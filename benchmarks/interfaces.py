"""Time each operation through Python, SQL and the command line, on a small and a large input.

python benchmarks/interfaces.py [groceries] [complete_journey]

A table function is allowed twice the time of its Python form, plus 0.2 s for each million rows out. A command
is a whole process, from Parquet files to a Parquet file.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial

from harness import best_time, data_folder, print_header, print_row, verdict

import rulesql
from rulesql.options.catalog import OPERATIONS

warnings.simplefilter("ignore", rulesql.DataWarning)

SQL_SECONDS_PER_ROW = 0.2e-6
SHAPE = {"basket": "basket", "item": "item"}
THRESHOLDS = {"min_count": 5, "min_confidence": 0.1}
# name: (the tables that it reads, its options)
CALLS = {
    "discover": (["sales"], {}),
    "mine": (["sales"], THRESHOLDS),
    "itemsets": (["sales"], {"min_count": 5, "max_len": 3}),
    "compare": (["sales"], {"between": "half", "min_count": 20}),
    "prune": (["rules"], {}),
    "rescore": (["rules", "sales"], {}),
    "recommend": (["rules", "sales"], {}),
    "hit_rate": (["rules", "sales"], {}),
    "counter_examples": (["best", "sales"], {}),
}


def connect(name, folder):
    """A connection with the tables of `CALLS`, which are also saved in `folder`."""
    con = rulesql.connect()
    con.execute("set enable_progress_bar = false")
    sales = con.read_parquet(str(data_folder() / "baskets" / f"{name}.parquet"))
    sales.select("basket, item, basket % 2 as half").create("sales")
    rulesql.mine("sales", con=con, **SHAPE, **THRESHOLDS).create("rules")
    con.sql("from rules order by n_ab desc, antecedent, consequent limit 1").create("best")
    for table in ("sales", "rules", "best"):
        con.table(table).write_parquet(f"{folder}/{table}.parquet")
    return con


def in_python(con, name, tables, options):
    shape = SHAPE if "sales" in tables else {}
    return getattr(rulesql, name)(*tables, con=con, **shape, **options).to_arrow_table()


def in_sql(con, name, tables, options):
    arguments = [*tables, *(SHAPE if "sales" in tables else ())]
    arguments += [f'"{option}" := {value!r}' for option, value in options.items()]
    return con.sql(f"from {OPERATIONS[name].sql_name}({', '.join(arguments)})").to_arrow_table()


def in_shell(folder, name, tables, options):
    arguments = [name.replace("_", "-"), *(f"{table}.parquet" for table in tables), "--output", "out.parquet"]
    for option, value in ((SHAPE if "sales" in tables else {}) | options).items():
        arguments += [f"--{option.replace('_', '-')}", str(value)]
    subprocess.run([sys.executable, "-m", "rulesql", *arguments], cwd=folder, check=True, capture_output=True)


def measure(data):
    print_header(data, "Rows out", "Python, s", "SQL, s", "Of the time allowed", "Command, s")
    with tempfile.TemporaryDirectory() as folder:
        con = connect(data, folder)
        for name, call in CALLS.items():
            rows = len(in_python(con, name, *call))
            assert len(in_sql(con, name, *call)) == rows
            python, sql = (best_time(partial(way, con, name, *call)) for way in (in_python, in_sql))
            share = verdict(sql / (2 * python + SQL_SECONDS_PER_ROW * rows), at_most=1)
            shell = best_time(partial(in_shell, folder, name, *call), repeat=1)
            print_row(f"`{name}`", f"{rows:,}", python, sql, share, shell)


if __name__ == "__main__":
    for data in sys.argv[1:] or ["groceries", "complete_journey"]:
        measure(data)
