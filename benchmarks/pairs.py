"""Time pair_rules beside hand-written self-joins, and a nightly refresh of pair_counts beside a full count.

python benchmarks/pairs.py [rules] [nightly]
"""

import sys
from functools import partial

from harness import best_time, data_folder, print_header, print_row, verdict

import rulesql

START = """
with lines as materialized (select distinct basket, item from sales),
total as (select count(distinct basket) as n from lines),
items as materialized (select item, count(*) as k from lines group by item having k >= $count),
kept as materialized (select * from lines semi join items using (item)),
"""
PAIRS = """
select a.item as antecedent, b.item as consequent, count(*) as n_ab
from kept a join kept b on a.basket = b.basket and a.item {} b.item
group by all having n_ab >= $count
"""
END = """
select antecedent, consequent, n_ab / n as support, n_ab / a.k as confidence, n_ab * n / (a.k * b.k) as lift
from directed join items a on a.item = antecedent join items b on b.item = consequent, total
"""
USUAL = f"{START} directed as ({PAIRS.format('<>')}) {END}"
# An expert counts each pair once, and reads it in both directions.
TUNED = f"""{START} directed as (
    select unnest([a, b]) as antecedent, unnest([b, a]) as consequent, n_ab
    from ({PAIRS.format("<")}) as pairs(a, b, n_ab)
) {END}"""
PAIR_RULES = "from pair_rules(sales, basket, item, min_count := $count)"


def store(con, query, count):
    return con.execute(f"create or replace table rules as {query}", {"count": count}).fetchall()[0][0]


def time_rules(con):
    """pair_rules gives six scores, and the self-joins three."""
    print_header("`min_count`", "Rules", "`pair_rules`, s", "Ratio to the usual self-join", "To a tuned one")
    for count in (2, 5, 50):
        rules = store(con, PAIR_RULES, count)
        ours, *theirs = (
            best_time(partial(store, con, query, count), 2) for query in (PAIR_RULES, USUAL, TUNED)
        )
        print_row(count, f"{rules:,}", ours, *(verdict(ours / seconds, at_most=1.25) for seconds in theirs))


def time_nightly(con):
    """The day is the year's busiest, and is picked out of the whole table of sales."""
    [(day,)] = con.sql("select mode(transaction_timestamp::date) from sales").fetchall()
    con.execute(f"create view one_day as from sales where transaction_timestamp::date = '{day}'")

    def seconds(statement, repeat):
        return best_time(lambda: con.execute(statement).fetchall(), repeat)

    year = seconds("create or replace table kept as from pair_counts(sales, basket, item)", 2)
    rules = seconds("create or replace table rules as from rules_from_counts(kept, min_count := 5)", 2)
    added = seconds("insert into kept from pair_counts(one_day, basket, item)", 5)
    print_header(
        "Counting the year, s", "Adding a day", "Times faster (target: 20)", "Rules from the counts, s"
    )
    print_row(year, added, verdict(year / added, at_least=20), rules)


if __name__ == "__main__":
    connection = rulesql.connect()
    connection.read_parquet(str(data_folder() / "baskets" / "complete_journey.parquet")).create("sales")
    parts = {"rules": time_rules, "nightly": time_nightly}
    for part in sys.argv[1:] or parts:
        parts[part](connection)
