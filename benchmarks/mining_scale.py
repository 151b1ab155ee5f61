"""Time mining as the input and the options change: on tenfold data, constrained, and with no floor.

python benchmarks/mining_scale.py
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from harness import best_time, data_folder, peak_megabytes, print_header, print_row, verdict

import rulesql

JOURNEY = {"min_count": 5, "min_confidence": 0.1, "max_len": 3}


def connect(name, copies=1):
    """A connection whose table `sales` holds a public data set, each copy under basket ids of its own."""
    con = rulesql.connect()
    con.execute(
        """create table sales as select * replace (basket::bigint + copy * 1000000000000 as basket)
        from read_parquet($file), range($copies) as copies(copy) order by copy, basket""",
        {"file": str(data_folder() / "baskets" / f"{name}.parquet"), "copies": copies},
    )
    return con


def in_python(con, source="sales", **options):
    return rulesql.mine(source, con=con, basket="basket", item="item", **options).to_arrow_table()


def time_copies(copies):
    """Seconds and peak megabytes for the same rules from so many copies of the baskets."""
    con = connect("complete_journey", copies)
    seconds = best_time(partial(in_python, con, **JOURNEY | {"min_count": 5 * copies}))
    return seconds, peak_megabytes()


def tenfold():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        one, ten = pool.map(time_copies, (1, 10))
    print_header("Complete Journey", "One copy", "Ten copies", "Ratio (target: at most 12)")
    for name, small, large in zip(("seconds", "peak MB"), one, ten, strict=True):
        print_row(name, small, large, verdict(large / small, at_most=12))


def constrained():
    con = connect("complete_journey")
    by_count = con.sql("select item from sales group by item order by count(*) desc, item").fetchall()
    common = [item for (item,) in by_count]
    con.execute("create view visits as select *, basket % 5000 as segment from sales")
    print_header("Option on journey-3", "Rules", "Seconds")
    for name, options in {
        "none": {},
        "`consequent_in`, 10 items": {"consequent_in": common[10:20]},
        "`antecedent_in`, 100 items": {"antecedent_in": common[:100]},
        "`antecedent_has`, 1 item": {"antecedent_has": common[10]},
        '`where="ip3e > 0.9"`': {"where": "ip3e > 0.9"},
        '`top=100, order_by="ip3e"`': {"top": 100, "order_by": "ip3e"},
        "`by`, 5,000 segments, `min_count=2`": {"source": "visits", "by": "segment", "min_count": 2},
    }.items():
        job = partial(in_python, con, **JOURNEY | options)
        print_row(name, f"{len(job()):,}", best_time(job))


def without_a_floor():
    con = connect("complete_journey")
    print_header("The best 100, with no threshold", "Seconds")
    for measure in ("ip3e", "ipee", "fisher_p", "leverage"):
        print_row(f"`{measure}`", best_time(partial(in_python, con, order_by=measure, top=100), repeat=2))


if __name__ == "__main__":
    tenfold()
    constrained()
    without_a_floor()
