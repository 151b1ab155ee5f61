import csv
import json
from collections import Counter
from itertools import permutations
from pathlib import Path

import duckdb
import pytest

from rulesql.ruletable.read_rules import read_rules

ODD = ["a,b", "O'Neil", '12" pan', "x=1", "=1+1", "007", "7", "é", "NA"]
BASKETS = [ODD[:5], ODD[3:], ODD[::2], ODD[:3], ODD[5:7], ODD[5:7]]
LONG = ["sales.csv", "--basket", "order_id", "--item", "product"]
PAIRS = ["--min-count", 1, "--max-len", 2]


def write(name, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, **dialect).writerows(rows)


def long_rows(baskets):
    return [(number, item) for number, basket in enumerate(baskets) for item in basket]


def pair_counts(baskets, least=1):
    """The four counts of every pair rule, counted plainly."""
    singles = Counter(item for basket in baskets for item in set(basket))
    pairs = Counter(pair for basket in baskets for pair in permutations(set(basket), 2))
    return {(a, b): (len(baskets), singles[a], singles[b], n) for (a, b), n in pairs.items() if n >= least}


def printed_counts(outcome):
    return {
        (*json.loads(row["antecedent"]), *json.loads(row["consequent"])): tuple(
            int(row[count]) for count in ("n", "n_a", "n_b", "n_ab")
        )
        for row in outcome.rows
    }


@pytest.fixture
def sales(run):
    write("sales.csv", [("order_id", "product"), *long_rows(BASKETS)])


@pytest.fixture
def shop(sales):
    with duckdb.connect("shop.duckdb") as con:
        con.execute("create table sales as from read_csv('sales.csv', all_varchar = true)")


def test_every_shape_gives_the_counted_rules(run, shop):
    write("lines.txt", BASKETS, delimiter=";")
    write(
        "wide.csv",
        [["", *ODD], *([at, *(item in basket for item in ODD)] for at, basket in enumerate(BASKETS))],
    )
    write("saved.csv", [["Sales"], [], ["ORDER ID ", "Product"], *long_rows(BASKETS)], delimiter="\t")
    for source in (
        LONG,
        ["saved.csv", *LONG[1:]],
        ["sales", *LONG[1:], "--db", "shop.duckdb"],
        ["lines.txt", "--lines"],
        ["wide.csv", "--columns", "*"],
    ):
        assert printed_counts(run("mine", *source, *PAIRS)) == pair_counts(BASKETS)


def test_codes_that_look_like_numbers_stay_apart(run):
    baskets = [["1.1", "2.0"], ["1.10", "2.0"]]
    write(
        "sales.csv",
        [("order_id", "product"), ("1.1", "1.1"), ("1.1", "2.0"), ("1.10", "1.10"), ("1.10", "2.0")],
    )
    assert printed_counts(run("mine", *LONG, *PAIRS)) == pair_counts(baskets)


def test_several_columns_and_items(run):
    rows = [(store, 1, item) for store, items in (("x", ["a,b", "c"]), ("y", ["a,b", "d"])) for item in items]
    write("t.csv", [("store", "receipt", "item"), *rows])
    common = [
        "mine",
        "t.csv",
        "--item",
        "item",
        *PAIRS,
        "--consequent-in",
        "a,b",
        "--measures",
        "lift,support",
    ]
    together = run(*common, "--basket", "store,receipt")
    assert printed_counts(together) == {("c", "a,b"): (2, 1, 2, 1), ("d", "a,b"): (2, 1, 2, 1)}
    assert list(together.rows[0])[-2:] == ["lift", "support"]
    assert run(*common, "--basket", "store", "--basket", "receipt").out == together.out
    assert {row["store"] for row in run(*common, "--basket", "receipt", "--by", "store").rows} == {"x", "y"}


def test_order_by_and_top(run, sales):
    lifts = sorted(
        (n * n_ab / n_a / n_b for n, n_a, n_b, n_ab in pair_counts(BASKETS).values()), reverse=True
    )
    rows = run("mine", *LONG, *PAIRS, "--order-by", "lift", "--top", 9).rows
    assert [float(row["lift"]) for row in rows] == pytest.approx(lifts[:9])


def test_a_terminal_shows_the_best_and_counts_the_rest(run, sales):
    first = run("mine", *LONG, *PAIRS).rows[0]
    shown = run("mine", *LONG, *PAIRS, "--show", 3, terminal=80)
    header, _, *rows = shown.out.splitlines()
    assert {"antecedent", "consequent", "n_ab", "confidence", "lift", "ip3e"} <= set(header.split())
    assert len(rows) == 3
    assert json.loads(first["antecedent"])[0] in rows[0]
    assert f"{len(pair_counts(BASKETS)) - 3} more rows" in shown.err


def test_negated_items_read_well_and_come_back_from_csv(run, sales):
    negated = ["mine", *LONG, *PAIRS, "--negate-item", "007", "--show", 200]
    assert "not 007" in run(*negated, terminal=120).out
    assert run(*negated, "-o", "rules.csv").status == run(*negated, "-o", "rules.parquet").status == 0
    assert read_rules("rules.csv").fetchall() == read_rules("rules.parquet").fetchall()


def test_no_rules(run, sales):
    outcome = run("mine", *LONG, "--min-count", 99)
    assert outcome.rows == []
    assert outcome.out.startswith("antecedent,consequent,n,n_a,n_b,n_ab,")
    assert "--min-count" in outcome.err


@pytest.mark.parametrize("name", ["rules.csv", "rules.parquet", "rules.duckdb"])
def test_output_holds_every_rule(run, sales, name):
    outcome = run("mine", *LONG, *PAIRS, "--output", name)
    assert (outcome.status, outcome.out) == (0, "")
    saved = read_rules(name).select("antecedent[1], consequent[1], n, n_a, n_b, n_ab").fetchall()
    assert {row[:2]: row[2:] for row in saved} == pair_counts(BASKETS)


def test_output_as_a_page(run, sales):
    assert run("mine", *LONG, *PAIRS, "--output", "rules.html").status == 0
    assert "Neil" in Path("rules.html").read_text(encoding="utf-8")


def test_inputs_and_tables_are_kept(run, shop):
    before = Path("sales.csv").read_bytes()
    assert "is an input" in run("mine", "*.csv", *LONG[1:], "-o", "./sales.csv", "--replace").error
    assert Path("sales.csv").read_bytes() == before
    inside = ["mine", "sales", *LONG[1:], *PAIRS, "--db", "shop.duckdb", "-o", "shop.duckdb"]
    assert "is an input" in run(*inside, "--table", "Sales", "--replace").error
    assert run(*inside).status == 0
    assert "--replace" in run(*inside, "--top", 1, "--order-by", "lift").error
    assert len(read_rules("shop.duckdb")) == len(pair_counts(BASKETS))
    assert run(*inside, "--top", 1, "--order-by", "lift", "--replace").status == 0
    assert len(read_rules("shop.duckdb")) == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["sales.csv"], "order_id, product"),
        (["gone.csv", "--lines"], "no file gone.csv"),
        (["shop.duckdb", *LONG[1:]], "--db"),
        (["sale", *LONG[1:], "--db", "shop.duckdb"], "the tables are sales"),
        (["sales.csv", "--basket", "id", "--item", "product"], "no column 'id'"),
        ([*LONG, "--lines"], "--lines"),
        ([*LONG, "--min-support", 10], "--min-count"),
        ([*LONG, "--min-count", "many"], "--min-count"),
        ([*LONG, *PAIRS, "--max-rules", 3], "--max-rules"),
        ([*LONG, "-o", "rules.xyz"], ".parquet"),
    ],
)
def test_a_mistake_gets_one_line(run, shop, args, message):
    assert message in run("mine", *args).error


def test_the_public_files_need_no_preparation(run, data):
    def rows(name):
        with (data / "files" / name).open(newline="") as stream:
            return [[field.strip() for field in row] for row in csv.reader(stream)]

    receipts = {}
    for _, _, receipt, item in rows("BreadBasket_DMS.csv")[1:]:
        receipts.setdefault(receipt, []).append(item)
    header, *answers = rows("basket_analysis.csv")
    ticked = [[name for name, cell in zip(header, row, strict=True) if cell == "TRUE"] for row in answers]
    files = {
        "BreadBasket_DMS.csv": (["--basket", "transaction", "--item", "item"], list(receipts.values())),
        "basket_analysis.csv": (["--columns", "*"], ticked),
    }
    for name in ("groceries.csv", "Market_Basket_Optimisation.csv"):
        files[name] = (["--lines"], [list(filter(None, row)) for row in rows(name)])
    for name, (shape, baskets) in files.items():
        outcome = run("mine", data / "files" / name, *shape, "--min-count", 20, "--max-len", 2)
        assert printed_counts(outcome) == pair_counts(baskets, least=20)
        assert "warning" not in outcome.err
