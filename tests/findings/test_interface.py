"""The result's form, the names beside it, the messages and the limits."""

import logging
import os
import signal
import threading
import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import rulesql
from rulesql.errors import DataWarning, InputError, LimitError
from rulesql.findings.wording import describe
from rulesql.options.findings import DISCOVER

LONG = {"basket": "basket", "item": "item"}


@pytest.fixture(scope="module")
def shop():
    table = pd.read_csv(Path(__file__).parents[2] / "examples" / "shop.csv")
    table = table.rename(columns={"order_id": "basket", "product": "name"})
    codes = pd.factorize(table["name"], sort=True)[0]
    return table.assign(item=codes, paid=codes / 10, who=table["basket"] % 700)


def test_the_columns_are_the_same_with_findings_and_without(con, shop):
    options = {"by": "region", "customer": "who", "value": "paid", "labels": (shop, "item", "name")}
    found = rulesql.discover(shop, con=con, **LONG, **options)
    with pytest.warns(DataWarning, match="No findings"):
        empty = rulesql.discover(shop.head(9), con=con, **LONG, **options)
    assert (found.columns, found.types) == (empty.columns, empty.types)
    assert " ".join(found.columns) == (
        "region antecedent consequent n n_a n_b n_ab expected adjusted_lift excess log10_p confidence lift "
        "ip3e n_customers excess_value family antecedent_labels consequent_labels family_labels"
    )


def test_the_counts_and_measures_are_those_of_rescore(con, shop):
    found = rulesql.discover(shop, con=con, **LONG)
    again = rulesql.rescore(found.select("antecedent, consequent"), shop, con=con, **LONG)
    shared = "antecedent, consequent, n, n_a, n_b, n_ab, round(lift, 9), round(ip3e, 9)"
    assert sorted(found.select(shared).fetchall()) == sorted(again.select(shared).fetchall())


def test_ranges_are_items_that_rescore_counts_alike(con):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": rng.random(4000) / 1000, "z": rng.normal(size=4000), "f": rng.random(4000) < 0.7}
    )
    table["y"] = np.where(table["x"].between(2e-4, 3e-4) | (~table["f"] & (table["z"] > 0.3)), "yes", "no")
    found = rulesql.discover(table, con=con, columns="*", target="y")
    again = rulesql.rescore(found.select("antecedent, consequent"), table, con=con, columns="*")
    shared = "antecedent, n, n_a, n_b, n_ab"
    assert len(found) > 1
    assert sorted(found.select(shared).fetchall()) == sorted(again.select(shared).fetchall())


def test_no_setting_and_no_order_of_rows_changes_the_result(rows_of, shop):
    settings = {"default_order": "desc", "integer_division": True, "preserve_insertion_order": False}
    options = {"by": "region", "top": 3, "labels": (shop, "item", "name")}
    with duckdb.connect(config=settings | {"threads": 4}) as other:
        assert rows_of(shop[::-1], con=other, **options) == rows_of(shop, **options)


def test_labels_stand_beside_the_items_and_merge_none(rows_of, shop):
    plain = rows_of(shop)
    [first], [second] = plain[0]["antecedent"], plain[0]["consequent"]
    names = pd.DataFrame(
        {"id": [first, first, first, second, None], "text": ["b", "same", "same", "same", "c"]}
    )
    rows = rows_of(shop, labels=(names, "id", "text"))
    assert [{name: row[name] for name in plain[0]} for row in rows] == plain
    assert rows[0]["antecedent_labels"] == rows[0]["consequent_labels"] == ["same"]
    assert rows[1]["consequent_labels"] == [str(rows[1]["consequent"][0])]
    assert describe(rows)[0].startswith(f"same [{first}] -> same [{second}]\n")


def test_labels_come_from_a_file_for_any_form_of_item(rows_of, shop, tmp_path):
    path = tmp_path / "a,b.csv"
    shop[["item", "name"]].drop_duplicates().to_csv(path, index=False)
    [parse] = [option.parse for option in DISCOVER.options if option.name == "labels"]
    for shape in ({}, {"negate": True}, {"hierarchy": "category"}):
        [row] = rows_of(shop, labels=parse([f"{path},item,name"]), top=1, **shape)
        assert (row["antecedent_labels"], row["consequent_labels"]) == (["burgers"], ["burger buns"])


def test_labels_that_name_no_item_are_pointed_out(rows_of, shop):
    with pytest.warns(DataWarning, match="labels: found no name"):
        rows_of(shop, labels=(shop, "name", "item"))


def test_a_finding_reads_as_sentences():
    row = {"store": "north", "antecedent": ["age=[-inf, 28)", {"item": "tea", "present": False}]}
    row |= {"consequent": ["jam"], "n_a": 1200, "n_ab": 0, "expected": 31.4, "log10_p": -13.7}
    row |= {"n_customers": 300, "excess_value": -1234.5, "family": list("abcdef")}
    assert describe([row], "row")[0].splitlines() == [
        "store = north: age < 28 + not tea -> seldom jam",
        "None of the 1,200 rows with age < 28 and not tea also have jam (0%); 31 would be expected.",
        "Chance would give this less than once in 10 trillion times. It rests on 300 customers. "
        "The shortfall is worth 1,234.50.",
        "In the same family: a, b, c, d and 2 more.",
    ]


def test_a_run_says_what_it_searched_and_allowed_for(rows_of, shop, caplog):
    with caplog.at_level(logging.INFO, "rulesql"):
        rows_of(shop, adjust="region", customer="who")
    assert caplog.messages[-1] == (
        "Searched among 13,050 possible rules of up to 3 items, however rare. Tested at 0.05, allowing for "
        "the search, basket size, region, shorter rules and regular customers."
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"filter": "name = 'gin'"}, "no basket holds two items"),
        ({"filter": "false"}, "no baskets"),
        ({"antecedent_in": 3, "consequent_in": 3}, "no rule can be made"),
        ({"customer": "region"}, "at least 13 customers, and region names 3"),
        ({"adjust": "basket"}, "few baskets agree on basket"),
        ({"direction": "apart"}, "no items stay apart more than chance .* allowing for basket size"),
    ],
)
@pytest.mark.filterwarnings("ignore:filter")
def test_an_empty_result_says_why(con, shop, options, reason):
    with pytest.warns(DataWarning, match=f"No findings: .*{reason}"):
        assert len(rulesql.discover(shop, con=con, **LONG, **options)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "both"}, "direction is 'together' or 'apart'"),
        ({"order_by": "lift"}, "order_by is 'log10_p'"),
        ({"order_by": "excess_value"}, "needs value"),
        ({"top": 0}, "top must be"),
        ({"alpha": 5}, "alpha is a level"),
        ({"adjust": True}, "adjust is 'size'"),
        ({"customer": ["who", "region"]}, "customer names one column"),
        ({"customer": "nobody"}, "nobody"),
        ({"labels": "names.csv"}, "labels is a table"),
        ({"target": "name"}, "use consequent_in"),
        ({"by": "expected"}, "its own column called expected"),
    ],
)
def test_a_bad_option_is_refused_by_name(rows_of, shop, options, message):
    with pytest.raises(InputError, match=message):
        rows_of(shop.assign(expected=1), **options)


def test_a_layout_past_the_memory_limit_is_refused(rows_of):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((40_000, 12)), columns=list("abcdefghijkl"))
    table = table.assign(y=rng.random(40_000) < 0.5, pair=np.arange(40_000) // 2)
    with duckdb.connect(config={"memory_limit": "64MB"}) as small, pytest.raises(LimitError, match="fixed"):
        rows_of(table, con=small, columns="*", target="y", adjust="pair")


def test_ctrl_c_stops_a_long_search(rows_of, shop):
    rows_of(shop)  # compiles
    baskets, items = np.nonzero(np.random.default_rng(0).random((3000, 200)) < 0.5)
    threads = threading.active_count()
    timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        rows_of(pd.DataFrame({"basket": baskets, "item": items}), max_len=7)
    timer.join()
    assert time.monotonic() - start < 10
    assert threading.active_count() == threads


@pytest.mark.parametrize("top", [1, 50])
@pytest.mark.parametrize(("yes", "no"), [(1, 0), (True, False), ("x", None)])
def test_findings_on_a_flag_and_its_absence_are_recounted_alike(yes, no, top):
    rng = np.random.default_rng(0)
    has = rng.random((2, 2000)) < 0.5
    left = rng.random(2000) < 0.1 + 0.6 * ~has[0] + 0.2 * has[1]
    table = pd.DataFrame(
        {name: [yes if each else no for each in row] for name, row in zip("ab", has, strict=True)}
    )
    table["status"] = np.where(left, "left", "stayed")
    wanted = {"consequent_in": "status=left"} if top == 1 else {}
    findings = rulesql.discover(table, columns="*", target="status", top=top, **wanted)
    counts = "antecedent, consequent, n, n_a, n_b, n_ab"
    found = sorted(findings.select(counts).fetchall())
    assert any("a=0" in antecedent for antecedent, *_ in found)
    assert sorted(rulesql.rescore(findings, table, columns="*").select(counts).fetchall()) == found
