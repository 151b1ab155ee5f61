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


def assert_same_as_mine(engine, table, into, **options):
    wanted = rulesql.mine(table, con=duckdb.connect(), **options)
    assert engine.columns(into) == wanted.columns
    width = wanted.columns.index("n_ab") + 1
    rows = engine.rows(f"select * from {engine.quote(into)}")
    found, expected = keyed(rows, width), keyed(wanted.fetchall(), width)
    assert len(rows) == len(expected)
    assert found.keys() == expected.keys()
    for rule, scores in expected.items():
        assert found[rule] == pytest.approx(scores, rel=1e-9, abs=1e-9), rule
    assert not any(name.startswith("rulesql") for name in engine.tables())
    return len(rows)


def test_real_baskets_under_awkward_names(engine, data):
    table = pq.read_table(data / "baskets" / "groceries.parquet", columns=["basket", "item"])
    table = table.cast(pa.schema({"basket": pa.int64(), "item": pa.string()})).rename_columns([BASKET, ITEM])
    engine.load(SOURCE, table)
    options = {"basket": BASKET, "item": ITEM, "min_support": 0.002, "min_confidence": 0.3}
    written = warehouse.mine(engine.con, SOURCE, into="order", **options)
    assert written == assert_same_as_mine(engine, table, "order", **options) > 1000


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
def test_segments_nulls_repeats_and_awkward_items_replace_a_table(engine):
    rng = random.Random(1)
    rows = [
        (rng.choice(["north", "it's", None]), rng.randint(1, 2), rng.choice([*range(12), None]), item)
        for item in rng.choices([*ITEMS, None], k=500)
    ]
    table = table_of([REGION, "store", BASKET, ITEM], rows)
    engine.load("receipts", table)
    engine.rows("create table segmented as select 1 as old")
    options = {
        "basket": ["store", BASKET],
        "item": ITEM,
        "by": REGION,
        "min_support": 0.2,
        "max_consequent": 2,
    }
    options["measures"] = ["conviction", "ipee", "chi_squared", "phi"]
    with pytest.raises(rulesql.StorageError, match="segmented exists"):
        warehouse.mine(engine.con, "receipts", into="segmented", **options)
    with pytest.warns(
        rulesql.DataWarning, match=f"^{sum(row[2] is None for row in rows)} rows have no basket"
    ):
        warehouse.mine(engine.con, "receipts", into="segmented", replace=True, **options)
    assert assert_same_as_mine(engine, table, "segmented", **options) > 100


def test_failure_leaves_nothing_and_keeps_the_old_table(engine):
    engine.load("dense", lines("abcd", "abcd"))
    engine.rows("create table kept as select 1 as old")
    before = engine.tables()
    with pytest.raises(rulesql.LimitError, match="max_rules"):
        warehouse.mine(engine.con, "dense", into="kept", replace=True, max_rules=11, **SIMPLE)
    assert engine.tables() == before
    assert engine.rows("select * from kept") == [(1,)]


def test_an_error_of_the_engine_is_one_line(quick_engine):
    quick_engine.load("few", lines("ab"))
    before = quick_engine.tables()
    with pytest.raises(rulesql.Error, match=r"could not mine the rules: [^\n]*nowhere"):
        warehouse.mine(quick_engine.con, "few", into="nowhere.rules", **SIMPLE)
    assert quick_engine.tables() == before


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
def test_thresholds_and_lengths(quick_engine, baskets, options, count):
    quick_engine.load("small", lines(*baskets))
    into = 'Odd "rules"'
    assert warehouse.mine(quick_engine.con, "SMALL", into=into, replace=True, **SIMPLE | options) == count
    assert_same_as_mine(quick_engine, lines(*baskets), into, **SIMPLE | options)


def test_printed_statements_write_nothing_until_run(quick_engine):
    table = lines("abc", "abc", "ab", "bd")
    quick_engine.load("printed", table)
    before = quick_engine.tables()
    checked = warehouse.statements(quick_engine.con, "printed", into="by_hand", **SIMPLE)
    offline = warehouse.statements(quick_engine.dialect, "printed", into="by_hand", **SIMPLE)
    assert quick_engine.tables() == before
    assert len(checked) == len(offline)
    for statement in offline:
        quick_engine.rows(statement)
    assert assert_same_as_mine(quick_engine, table, "by_hand", **SIMPLE) == 11


def test_the_callers_transaction_stays_the_callers(quick_engine):
    quick_engine.load("pending", lines("ab"))
    quick_engine.rows("begin")
    assert warehouse.mine(quick_engine.con, "pending", into="undone", **SIMPLE) == 2
    quick_engine.rows("rollback")
    assert "undone" not in quick_engine.tables()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "absent"}, "no table or view 'absent'"),
        ({"source": lines("ab")}, "name of a table or view"),
        ({"item": "product"}, "no column 'product'; the columns are basket, item, n"),
        ({"item": "basket"}, "one other column"),
        ({"by": "n"}, "keeps the name n"),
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
