"""Time what is bought next beside a range self-join, and `compare` beside `mine`.

python benchmarks/questions.py
"""

import multiprocessing
import warnings

import duckdb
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

import rulesql

warnings.simplefilter("ignore", rulesql.DataWarning)

# name: (its columns as customer, day and item; days; min_count)
BOUGHT_NEXT = {
    "online_retail": ("customer, invoice_date::date as day, item", 30, 20),
    "complete_journey": ("household_id as customer, transaction_timestamp::date as day, item", 14, 100),
}
# name: (what parts it in two, the options)
COMPARISONS = {
    "groceries": ("basket % 2", {}),
    "retail": ("basket > 44000", {"min_count": 5}),
    "complete_journey": ("week > 26", {"min_count": 5}),
}


def load(name, columns):
    con = duckdb.connect()
    con.execute("set enable_progress_bar = false")
    con.read_parquet(str(data_folder() / "baskets" / f"{name}.parquet")).select(columns).create("sales")
    return con


def ours(con, days, min_count):
    window = {"customer": "customer", "time": "day", "within": f"{days} days", "repeats": True}
    rules = rulesql.mine("sales", con=con, item="item", max_len=2, min_count=min_count, measures=[], **window)
    return rules.to_arrow_table()


def self_join(con, days, min_count):
    return load_peers().next_self_join(con, "sales", days, min_count)


def measure(job, name):
    """The seconds, the megabytes added, and the number of rules."""
    columns, days, min_count = BOUGHT_NEXT[name]
    con = load(name, columns)
    con.execute("delete from sales where customer is null")
    warm = duckdb.connect()
    warm.from_arrow(con.sql("from sales using sample 20000").to_arrow_table()).create("sales")
    job(warm, days, 2)
    before = forget_peak()
    n_rules = len(job(con, days, min_count))
    added = peak_megabytes() - before
    return best_time(lambda: job(con, days, min_count), 2), added, n_rules


def in_its_own_process(job, name):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, (job, name))


def time_bought_next():
    print_header(
        "Pairs bought next", "Rules", "Self-join, s", "rulesql, s", "Times faster", "MB added, ours / theirs"
    )
    for name in BOUGHT_NEXT:
        seconds, memory, n_rules = in_its_own_process(ours, name)
        their_seconds, their_memory, their_rules = in_its_own_process(self_join, name)
        assert n_rules == their_rules, (n_rules, their_rules)
        ratio = verdict(their_seconds / seconds, at_least=4)
        print_row(name, f"{n_rules:,}", their_seconds, seconds, ratio, f"{memory} / {their_memory}")


def time_compare(name, half, options):
    shape = {
        "con": load(name, f"basket, item, {half} as half"),
        "basket": "basket",
        "item": "item",
        **options,
    }
    mined = rulesql.mine("sales", by="half", **shape)
    found = rulesql.compare("sales", between="half", **shape)
    mining = best_time(lambda: rulesql.mine("sales", by="half", **shape).to_arrow_table())
    comparing = best_time(lambda: rulesql.compare("sales", between="half", **shape).to_arrow_table())
    print_row(
        name, f"{len(mined):,}", len(found) // 2, mining, comparing, verdict(comparing / mining, at_most=3)
    )


if __name__ == "__main__":
    time_bought_next()
    print_header("Two halves", "Rules mined", "Rules that differ", "mine, s", "compare, s", "Ratio")
    for name, (half, options) in COMPARISONS.items():
        time_compare(name, half, options)
