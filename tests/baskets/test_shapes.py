"""Every shape and type of source."""

import random

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulesql
from rulesql.baskets.bins import quantile_labels, within
from tests.mining import naive
from tests.mining.naive import counts_of, long_table, random_baskets, random_options, spelled

BASKETS = random_baskets(1)


@pytest.mark.parametrize(
    "convert", [pa.Table.to_pandas, pl.from_arrow, duckdb.from_arrow, pa.Table.to_reader]
)
def test_frames_relations_and_readers(convert):
    rules = rulesql.mine(
        convert(long_table([b for b in BASKETS if b])), basket="basket", item="item", min_count=2
    )
    assert counts_of(duckdb.sql("from rules")) == naive.mine([b for b in BASKETS if b], min_count=2)
    assert len(rules) > 0


def test_a_column_of_lists(con):
    lists = [[*basket, *basket, None] for basket in BASKETS] + [None, []]
    rules = rulesql.mine(pa.table({"items": lists}), con=con, item="items", min_count=2)
    assert counts_of(rules) == naive.mine([*BASKETS, set(), set()], min_count=2)


def test_receipt_numbers_reused_across_stores(mine):
    table = pa.table({"store": [1, 1, 2, 2], "receipt": ["7", "7", "7", "7"], "item": list("abac")})
    rules = counts_of(mine(table, basket=["store", "receipt"], min_count=1))
    assert rules[("a",), ("b",)] == (2, 2, 1, 1)
    assert len(rules) == 4


@pytest.mark.parametrize(
    "value",
    [
        "x::tinyint",
        "x::hugeint - 3",
        "x::ubigint + 18446744073709551000",
        "x / 4",
        "(x / 4)::decimal(9, 2)",
        "date '2025-01-01' + x::integer",
        "make_timestamptz(x * 1000001)",
        "md5(x::varchar)::uuid",
        "encode(x::varchar)",
        "x % 2 = 0",
        "{'shelf': x % 2, 'name': 'a, ' || x}",
    ],
)
def test_keys_items_and_segments_keep_their_type(value):
    con = rulesql.connect()
    con.execute(f"create macro typed(x) as {value}")
    con.execute(
        """create table sales as
        select typed(i % 7) as basket, typed(i % 5) as item, typed(i % 2) as "the part" from range(40) t(i)"""
    )
    expected = con.sql("from pair_rules(sales, basket, item) order by all")
    mined = rulesql.mine("sales", con=con, basket="basket", item="item", max_len=2).order("all")
    in_sql = con.sql("from mine_rules(sales, basket, item, max_len := 2) order by all")
    assert mined.types == in_sql.types == expected.types
    assert mined.to_arrow_table() == in_sql.to_arrow_table() == expected.to_arrow_table()

    mined = rulesql.mine("sales", con=con, basket="basket", item="item", by="the part", min_count=1).order(
        "all"
    )
    in_sql = con.sql("from mine_rules(sales, basket, item, by := 'the part', min_count := 1) order by all")
    assert mined.types[0] == con.table("sales").types[2]
    assert mined.to_arrow_table() == in_sql.to_arrow_table()


def test_pandas_categories_become_text(mine):
    frame = long_table(spelled(("ab", 2))).to_pandas().assign(part="x").astype("category")
    assert counts_of(mine(frame, by="part")) == {("x", (a,), (b,)): (2, 2, 2, 2) for a, b in ("ab", "ba")}


def test_an_unanswered_question_is_no_counter_example():
    table = pa.table({"a": [1, 1, 1, 0], "b": [1, None, 0, 0]})
    for missing, counts in {"unknown": (3, 2, 1, 1), "absent": (4, 3, 1, 1)}.items():
        assert (
            counts_of(rulesql.mine(table, columns="*", min_count=1, missing=missing))[("a",), ("b",)]
            == counts
        )


def test_null_is_absent_in_a_pivot():
    table = pa.table({"a": [True, True, None], "b": [1.0, None, None]})
    assert counts_of(rulesql.mine(table, columns="*", min_count=1))[("a",), ("b",)] == (3, 2, 1, 1)


def survey(seed, n=150):
    rng = random.Random(seed)
    answers = {
        "p": [True, False],
        "q": [True, False, None],
        "colour": ["red", "blue", "green", None],
        "size": [2, 5, None],
    }
    columns = {name: [*choices, *rng.choices(choices, k=n)][:n] for name, choices in answers.items()}
    baskets = [
        {name if value is True else f"{name}={value}" for name in columns if (value := columns[name][i])}
        for i in range(n)
    ]
    return columns, baskets, lambda i, item: columns[item.partition("=")[0]][i] is not None


@pytest.mark.parametrize("seed", range(20))
def test_wide_tables_equal_brute_force(con, seed):
    columns, baskets, known = survey(seed)
    options = random_options(seed, set().union(*baskets))
    rules = rulesql.mine(pa.table(columns), con=con, columns="*", **options)
    assert counts_of(rules) == naive.mine(baskets, known=known, **options)


@pytest.mark.parametrize("name", ["row", "value", "segment", "items", "Coverage"])
def test_columns_may_be_named_like_ours(name):
    table = pa.table({"basket": [1, 1], "item": ["a", "b"], name: [0, 0]})
    assert len(rulesql.mine(table, basket="basket", item="item", by=name, min_count=1)) == 2
    assert len(rulesql.mine(table, basket=name, item="item", filter=f'"{name}" = 0', min_count=1)) == 2


def test_unknowns_within_segments(con):
    parts = [survey(seed, n) for seed, n in enumerate([150, 30, 200])]
    frame = pd.concat(pa.table(columns).to_pandas().assign(part=i) for i, (columns, _, _) in enumerate(parts))
    rules = rulesql.mine(frame.sample(frac=1, random_state=0), con=con, columns="*", by="part", min_count=2)
    assert counts_of(rules) == {
        (i, *rule): counts
        for i, (_, baskets, known) in enumerate(parts)
        for rule, counts in naive.mine(baskets, min_count=2, known=known).items()
    }


def test_negations_in_a_wide_table(con):
    columns, baskets, known = survey(0, 40)
    items = set().union(*baskets)
    signed = [
        {(item, item in basket) for item in items if known(i, item)} for i, basket in enumerate(baskets)
    ]
    expected = naive.mine(
        signed,
        min_count=2,
        known=lambda i, item: known(i, item[0]),
        clash=lambda one, other: one[0].partition("=")[0] == other[0].partition("=")[0],
    )
    assert (
        counts_of(rulesql.mine(pa.table(columns), con=con, columns="*", negate=True, min_count=2)) == expected
    )


def test_chosen_negations_cannot_be_taken_for_an_item(mine):
    baskets = [{"a", "not a"}, {"not a", "b"}, {"b"}, {"a"}]
    signed = [
        {(item, True) for item in basket} | ({("a", False)} if "a" not in basket else set())
        for basket in baskets
    ]
    assert counts_of(mine(baskets, negate=["a"], min_count=1)) == naive.mine(signed)
    rules = mine(baskets, negate=["a"], min_count=1, consequent_in=[{"item": "a", "present": False}])
    assert counts_of(rules) == naive.mine(signed, consequent_in=[("a", False)])


@pytest.mark.parametrize("seed", range(10))
def test_no_rule_holds_an_item_and_its_own_category(mine, seed):
    def lineage(item):
        return {f"item={item}", f"shelf={item // 2}", *([f"aisle={item // 4}"] if item > 1 else [])}

    plain = random_baskets(seed)[:60]
    frame = long_table(plain).to_pandas().astype("Int64")
    frame = frame.assign(
        shelf=frame["item"] // 2, aisle=(frame["item"] // 4).where(frame["item"] > 1), part=0
    )
    baskets, families = (
        [set().union(*map(lineage, basket)) for basket in plain],
        list(map(lineage, set().union(*plain))),
    )
    options = random_options(seed, set().union(*baskets)) | {"max_len": 3}
    expected = naive.mine(
        baskets, clash=lambda *pair: any(family >= set(pair) for family in families), **options
    )
    assert counts_of(mine(frame, hierarchy=["shelf", "aisle"], **options)) == expected
    two = pd.concat([frame, frame.assign(part=1)])
    assert counts_of(mine(two, hierarchy=["shelf", "aisle"], by="part", **options)) == {
        (part, *rule): counts for part in (0, 1) for rule, counts in expected.items()
    }


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (range(1, 101), ["[-inf, 26)", "[26, 51)", "[51, 76)", "[76, inf]"]),
        ([0] * 90 + list(range(1, 11)), ["[-inf, 1)", "[1, inf]"]),
        ([3, 1, 2, 2], ["1", "2", "3"]),
        ([i / 7 for i in range(1, 9)], ["[-inf, 0.4285)", "[0.4285, 0.7142)", "[0.7142, 1)", "[1, inf]"]),
    ],
)
def test_numbers_get_readable_ranges(values, labels):
    assert quantile_labels(np.array(values, float), 4) == labels


@pytest.mark.parametrize("seed", range(30))
def test_each_number_is_in_exactly_one_range(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.choice([0, 1e6]), 1, 200) * 10.0 ** rng.integers(-30, 30)
    values = np.append(rng.choice(values, 300), [np.inf, -np.inf][: seed % 3])
    labels = quantile_labels(values, 5)
    assert len(labels) == 5
    values = np.append(values, [-1e300, 1e300, *rng.uniform(-2, 2, 50) * np.median(values)])
    assert (sum(within(values, label) for label in labels) == 1).all()


def test_an_id_column_gives_no_items():
    table = pa.table({"pupil": ["x", "y"], "a": [1, 1], "b": [1, 1]})
    assert len(rulesql.mine(table, basket="pupil", columns="*", min_count=1)) == 2
    with pytest.raises(rulesql.InputError, match="rows share a value of a"):
        rulesql.mine(table, basket="a", columns="*")


def test_two_columns_may_not_give_one_item():
    with pytest.raises(rulesql.InputError, match="x=a"):
        rulesql.mine(pa.table({"x": ["a"], "x=a": [True]}), columns="*")


@pytest.mark.parametrize(
    ("source", "arguments", "options"),
    [
        ("lists", "item := items, max_consequent := 2", {"item": "items", "max_consequent": 2}),
        (
            "lists",
            "item := items, negate := ['gin'], max_len := 2",
            {"item": "items", "negate": ["gin"], "max_len": 2},
        ),
        ("lists", "columns := ['region', 'size'], bins := 3", {"columns": ["region", "size"], "bins": 3}),
        (
            "shop",
            "order_id, product, hierarchy := ['category'], max_len := 2",
            {"hierarchy": "category", "max_len": 2},
        ),
        ("shop", "(order_id, region), product, alpha := 0.01", {"alpha": 0.01}),
        (
            "shop",
            "order_id, product, by := ['Region'], order_by := 'phi', top := 2, measures := ['lift', 'phi']",
            {"by": "region", "order_by": "phi", "top": 2, "measures": ["lift", "phi"]},
        ),
        (
            "shop",
            """order_id, product, antecedent_has := 'gin', exclude := ['milk'], "where" := 'lift > 2'""",
            {"antecedent_has": "gin", "exclude": "milk", "where": "lift > 2"},
        ),
    ],
)
def test_mine_rules_takes_the_options_of_mine(shop, source, arguments, options):
    shape = {"basket": "order_id", "item": "product"} if source == "shop" else {}
    expected = rulesql.mine(source, con=shop, **shape, **options)
    found = shop.sql(f"from mine_rules({source}, {arguments})")
    assert (found.columns, found.types) == (expected.columns, expected.types)
    assert found.order("all").fetchall() == expected.order("all").fetchall() != []


@pytest.fixture(scope="module")
def shop(request):
    con = rulesql.connect()
    con.read_csv(str(request.config.rootpath / "examples" / "shop.csv")).create("shop")
    con.execute(
        "create view lists as select list(product) items, region, count() size from shop group by order_id, 2"
    )
    return con
