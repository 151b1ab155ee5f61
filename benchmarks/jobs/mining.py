"""Each shape and option of the miner, from a data frame to a finished table."""

from functools import partial

import fim
import pandas as pd
from harness import load_peers
from jobs.tables import LONG, as_lists, labelled, sales
from mlxtend.frequent_patterns import association_rules, fpgrowth
from pairs import USUAL, store

import rulesql

peers = load_peers()
THREE = ["support", "confidence", "lift"]


def mine(source, **options):
    return lambda: rulesql.mine(source, measures=THREE, **options).to_arrow_table()


def pyfim(baskets, min_count, max_len=3, **options):
    rules = fim.fpgrowth(
        baskets, "r", supp=-min_count, zmin=2, zmax=max_len, report="scl", conf=0, mode="o", **options
    )
    return pd.DataFrame(rules, columns=["consequent", "antecedent", *THREE])


def jobs(tiny):
    yield from shapes(tiny)
    yield from options(tiny)
    yield from itemsets(tiny)


def shapes(tiny):
    invoices, least = sales("online_retail", tiny), 3 if tiny else 80
    invoices = invoices.astype(dict.fromkeys(["basket", "item", "description", "country"], object))
    yield (
        "`mine`, a frame of Python strings",
        "pyfim",
        mine(invoices, **LONG, min_count=least),
        lambda: pyfim(as_lists(invoices), least),
    )
    lists = pd.DataFrame({"items": as_lists(sales("t10i4d100k", tiny))})
    least = 2 if tiny else 50
    yield (
        "`mine`, a column of lists",
        "pyfim",
        mine(lists, item="items", min_count=least),
        lambda: pyfim(lists["items"], least),
    )
    survey = labelled("adult", tiny)[0].select_dtypes("str").fillna("none")
    yield (
        "`mine`, columns of text",
        "pyfim",
        mine(survey, columns="*", min_count=5),
        lambda: pyfim(survey.apply(lambda column: f"{column.name}=" + column).to_numpy().tolist(), 5),
    )
    groceries = sales("groceries", tiny)
    flags = pd.crosstab(groceries["basket"], groceries["item"]) > 0

    def mlxtend():
        rules = association_rules(fpgrowth(flags, 4.5 / len(flags), max_len=3), min_threshold=0)
        return rules[rules["consequents"].map(len) == 1]

    yield "`mine`, one-hot columns", "mlxtend", mine(flags, columns="*", min_count=5), mlxtend


def options(tiny):
    journey, least = sales("complete_journey", tiny), 2 if tiny else 4
    yield (
        "`mine` with `by`",
        "pyfim on each group",
        mine(journey, **LONG, by="store_id", min_count=least),
        lambda: pd.concat(pyfim(as_lists(part), least) for _, part in journey.groupby("store_id")),
    )
    retail = sales("retail", tiny)
    yield (
        "`mine` with `top`",
        "pyfim and pandas",
        mine(retail, **LONG, min_count=least, order_by="lift", top=100),
        lambda: pyfim(as_lists(retail), least).nlargest(100, "lift"),
    )
    goal = retail["item"].value_counts().index[3].item()
    yield (
        "`mine` with `consequent_in`",
        "pyfim",
        mine(retail, **LONG, min_count=least, consequent_in=goal),
        lambda: pyfim(as_lists(retail), least, appear={None: "a", goal: "x"}),
    )
    groceries, levels = sales("groceries", tiny), ["item", "level2", "level1"]

    def with_categories():
        lines = groceries.melt("basket", levels, value_name="name").drop_duplicates()
        return as_lists(lines.assign(item=lines["variable"] + lines["name"]))

    def with_absences():
        everything = set(groceries["item"])
        return [
            held + [f"not {item}" for item in everything.difference(held)] for held in as_lists(groceries)
        ]

    yield (
        "`mine` with `hierarchy`",
        "pyfim, which keeps more rules",
        mine(groceries, **LONG, hierarchy=levels[1:], min_count=10),
        lambda: len(pyfim(with_categories(), 10)),
    )
    yield (
        "`mine` with `negate`",
        "pyfim",
        mine(groceries, **LONG, negate=True, min_count=100, max_len=2),
        lambda: len(pyfim(with_absences(), 100, max_len=2)),
    )
    con = rulesql.connect()
    con.from_df(retail).create("sales")
    yield (
        "`mine_rules` in SQL",
        "pyfim on the fetched table",
        lambda: con.sql(f"from mine_rules(sales, basket, item, min_count := {2 * least})").to_arrow_table(),
        lambda: pyfim(as_lists(con.table("sales").df()), 2 * least),
    )
    pairs = {"min_count": 2 * least, "max_len": 2, "measures": THREE}
    yield (
        "`warehouse.mine` in DuckDB, pairs",
        "a self-join",
        lambda: rulesql.warehouse.mine(con, "sales", **LONG, **pairs, replace=True),
        lambda: store(con, USUAL, 2 * least),
    )


def itemsets(tiny):
    def ours(table, kind, least):
        return rulesql.itemsets(table, **LONG, kind=kind, min_count=least).to_arrow_table()

    def theirs(table, kind, least):
        return pd.DataFrame(fim.fpgrowth(as_lists(table), "s" if kind == "all" else kind[0], supp=-least))

    for name, kind, least in (
        ("retail", "all", 8),
        ("retail", "closed", 8),
        ("mushroom", "closed", 15 if tiny else 400),
        ("chess", "maximal", 24 if tiny else 1600),
    ):
        table = sales(name, tiny)
        # pyfim leaves out the set of the items that every basket holds.
        job = table[table.groupby("item").transform("size") < table["basket"].nunique()], kind, least
        yield f"`itemsets`, {kind}, of {name}", "pyfim", partial(ours, *job), partial(theirs, *job)
