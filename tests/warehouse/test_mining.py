import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rulesql
from rulesql import warehouse
from tests.warehouse.engines import table_of

ITEMS = ["a,b", "O'Neil", '12" pan', "x=1", "007", "7", "é", "Z", "back\\slash", "%s"]
SOURCE, BASKET, ITEM, REGION = 'my "odd" `sales`; 100%', "order id", "select", 'ré"gion`s $n'
SIMPLE = {"basket": "basket", "item": "item", "min_count": 1}


def lines(*baskets):
    return table_of(["basket", "item"], [(i, item) for i, basket in enumerate(baskets) for item in basket])


def keyed(rows, width):
    return {repr(row[:width]): row[width:] for row in rows}


def assert_same_as_mine(host, table, into, **options):
    wanted = rulesql.mine(table, con=duckdb.connect(), **options)
    assert host.columns(into) == wanted.columns
    width = wanted.columns.index("n_ab") + 1
    rows = host.rows(f"select * from {host.quote(into)}")
    found, expected = keyed(rows, width), keyed(wanted.fetchall(), width)
    assert len(rows) == len(expected)
    assert found.keys() == expected.keys()
    for rule, scores in expected.items():
        assert found[rule] == pytest.approx(scores, rel=1e-9, abs=1e-9), rule
    assert not any(name.startswith("rulesql") for name in host.tables())
    return len(rows)


def test_real_baskets_under_awkward_names(host, data):
    table = pq.read_table(data / "baskets" / "groceries.parquet", columns=["basket", "item"])
    table = table.cast(pa.schema({"basket": pa.int64(), "item": pa.string()})).rename_columns([BASKET, ITEM])
    host.load(SOURCE, table)
    options = {"basket": BASKET, "item": ITEM, "min_support": 0.002, "min_confidence": 0.3}
    written = warehouse.mine(host.con, SOURCE, into="order", **options)
    assert written == assert_same_as_mine(host, table, "order", **options) > 1000


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
def test_segments_nulls_repeats_and_awkward_items_replace_a_table(host):
    rng = random.Random(1)
    rows = [
        (rng.choice(["north", "it's", None]), rng.randint(1, 2), rng.choice([*range(12), None]), item)
        for item in rng.choices([*ITEMS, None], k=500)
    ]
    table = table_of([REGION, "store", BASKET, ITEM], rows)
    host.load("receipts", table)
    host.rows("create table segmented as select 1 as old")
    options = {
        "basket": ["store", BASKET],
        "item": ITEM,
        "by": REGION,
        "min_support": 0.2,
        "max_consequent": 2,
    }
    options["measures"] = ["conviction", "ipee", "chi_squared", "phi"]
    with pytest.raises(rulesql.StorageError, match="segmented exists"):
        warehouse.mine(host.con, "receipts", into="segmented", **options)
    with pytest.warns(
        rulesql.DataWarning, match=f"^left out {sum(row[2] is None for row in rows)} rows without a basket id"
    ):
        warehouse.mine(host.con, "receipts", into="segmented", replace=True, **options)
    assert assert_same_as_mine(host, table, "segmented", **options) > 100


def test_failure_leaves_nothing_and_keeps_the_old_table(host):
    host.load("dense", lines("abcd", "abcd"))
    host.rows("create table kept as select 1 as old")
    before = host.tables()
    with pytest.raises(rulesql.LimitError, match="max_rules"):
        warehouse.mine(host.con, "dense", into="kept", replace=True, max_rules=11, **SIMPLE)
    assert host.tables() == before
    assert host.rows("select * from kept") == [(1,)]


def test_an_error_of_the_engine_is_one_line(quick_host):
    quick_host.load("few", lines("ab"))
    before = quick_host.tables()
    with pytest.raises(rulesql.Error, match=r"could not mine the rules: [^\n]*nowhere"):
        warehouse.mine(quick_host.con, "few", into="nowhere.rules", **SIMPLE)
    assert quick_host.tables() == before


@pytest.mark.parametrize(
    ("baskets", "options", "count"),
    [
        (["ab"] * 7 + ["c"] * 18, {"min_support": 0.28}, 2),
        (["ab"] * 4 + ["a", "c"], {"min_confidence": 0.8}, 2),
        (["abcde"] * 2, {"max_len": 60, "max_consequent": 9}, 180),
        (["ab", "cd"], {"min_count": 2, "measures": []}, 0),
        ([(10, 9, 100), (9, 10, 100)], {}, 9),
    ],
)
def test_thresholds_and_lengths(quick_host, baskets, options, count):
    quick_host.load("small", lines(*baskets))
    into = 'Odd "rules"'
    assert warehouse.mine(quick_host.con, "SMALL", into=into, replace=True, **SIMPLE | options) == count
    assert_same_as_mine(quick_host, lines(*baskets), into, **SIMPLE | options)


def test_printed_statements_write_nothing_until_run(quick_host):
    table = lines("abc", "abc", "ab", "bd")
    quick_host.load("printed", table)
    before = quick_host.tables()
    checked = warehouse.statements(quick_host.con, "printed", into="by_hand", **SIMPLE)
    offline = warehouse.statements(quick_host.dialect, "printed", into="by_hand", **SIMPLE)
    assert quick_host.tables() == before
    assert len(checked) == len(offline)
    for statement in offline:
        quick_host.rows(statement)
    assert assert_same_as_mine(quick_host, table, "by_hand", **SIMPLE) == 11


def test_the_callers_transaction_stays_the_callers(quick_host):
    quick_host.load("pending", lines("ab"))
    quick_host.rows("begin")
    assert warehouse.mine(quick_host.con, "pending", into="undone", **SIMPLE) == 2
    quick_host.rows("rollback")
    assert "undone" not in quick_host.tables()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "absent"}, "no table or view 'absent'"),
        ({"source": lines("ab")}, "name of a table or view"),
        ({"item": "product"}, "no column 'product'; the columns are basket, item, n"),
        ({"item": "basket"}, "both name basket"),
        ({"by": "n"}, "its own column called n"),
        ({"min_support": 10}, "use min_count"),
        ({"max_len": 1}, "max_len"),
        ({"measures": ["fisher_p"]}, "fisher_p has no plain SQL form"),
        ({"into": "main.sales", "replace": True}, "names the source"),
        ({"con": "shop.duckdb"}, "con must be"),
    ],
)
def test_mistakes_are_named(options, message):
    con = duckdb.connect()
    con.execute("create table sales as select 1 as basket, 'a' as item, 2 as n")
    with pytest.raises(rulesql.InputError, match=message):
        warehouse.mine(**{"con": con, "source": "sales", **SIMPLE} | options)


def test_text_is_compared_exactly_and_no_measures_means_the_usual_ones(host):
    if host.dialect == "postgres":
        host.rows(
            "create collation nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    collation = "utf8_lcase" if host.dialect == "spark" else "nocase"
    table = table_of(["basket", "item"], [("x", "a"), ("x", "A"), ("X", "a"), ("X", "B")])
    host.load("cased", table)
    host.rows(
        f"""create temporary view caseless as
        select basket collate {collation} as basket, item collate {collation} as item from cased"""
    )
    assert warehouse.mine(host.con, "caseless", into="exact", measures=None, max_len=2, **SIMPLE) == 4
    assert_same_as_mine(host, table, "exact", **SIMPLE)


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
def test_spark_counts_few_items_as_bits(spark_engine, monkeypatch):
    """Items on both sides of a word's end, with repeats, NULLs and a composite key."""
    monkeypatch.setattr(warehouse.mining, "_count_by_levels", None)
    rng = random.Random(3)
    rows = [(rng.choice([1, 2, None]), rng.randint(1, 9), rng.choice([*range(70), None])) for _ in range(400)]
    table = table_of(["store", "basket", "item"], rows)
    spark_engine.load("few_items", table)
    options = {"basket": ["store", "basket"], "item": "item", "min_support": 0.1, "max_consequent": 2}
    warehouse.mine(spark_engine.con, "few_items", into="by_bits", measures=[], **options)
    assert assert_same_as_mine(spark_engine, table, "by_bits", measures=[], **options) > 1000
