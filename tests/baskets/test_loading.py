"""Types, settings and limits on the way into baskets."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import rulesql
from rulesql.baskets import load_baskets
from rulesql.baskets.lookup import find_items
from rulesql.options.shape import Shape
from rulesql.runtime.typed import to_relation

SETTINGS = """
    set default_order = 'desc'; set default_null_order = 'nulls_first'; set default_collation = 'nocase';
    set preserve_insertion_order = false; set integer_division = true; set arrow_output_version = '1.4';
    set produce_arrow_string_view = true; set arrow_output_list_view = true;
    set arrow_large_buffer_size = true;
    set arrow_lossless_conversion = true; create macro dense_rank(x) as 1;
    create macro string_split(x, y) as [];
"""
VALUES = [
    "340282366920938463463374607431768211455::uhugeint - x::uhugeint",
    "170141183460469231731687303715884105727 - x",
    "x::hugeint * 5 - 3",
    "('12:00:00+0' || x)::timetz",
    "repeat('0', x + 1)::bit",
    "json_object('a', x)",
    "[1.5, 'nan', -'nan'::double, 0, -0.0::double][x + 1]::double",
    "[interval 1 month, interval 30 day, interval 1 day, interval 24 hour, interval 1 second][x + 1]",
    "['a', 'A', 'b', 'B', 'c'][x + 1]",
    "{'shelf': x::uhugeint * 5, 'name': 'a'}",
    "(x, 'a')",
    "map {x: 1}",
    "union_value(a := x)",
    "x % 2 = 0",
    "x::varchar::enum('4', '3', '2', '1', '0')::varchar",
]


def texts(column):
    with duckdb.connect() as con:
        return [text for (text,) in to_relation(con, {"x": column}).select("x::varchar").fetchall()]


@pytest.mark.parametrize("settings", ["", SETTINGS], ids=["default", "unusual"])
@pytest.mark.parametrize("value", VALUES)
def test_values_are_told_apart_and_sorted_as_in_duckdb(value, settings):
    table = f"""create table t as select {value} as v, v as w, v as z
        from (select i::int % 5 as x from range(20) t(i))"""
    with duckdb.connect() as plain, duckdb.connect() as con:
        plain.execute(table)
        rows = plain.sql("select first(v)::varchar from t group by v order by v").fetchall()
        con.execute(f"{table}; insert into t select v, null, v from t limit 1; {settings}")
        _, baskets = load_baskets("t", con, Shape(basket="v", item="w", by="z"))
        expected = [text for (text,) in rows]
        assert texts(baskets.vocabulary) == expected
        assert sorted(texts(baskets.keys["v"])) == sorted(texts(baskets.segments["z"])) == sorted(expected)
        assert np.diff(baskets.starts).tolist() == [1] * len(expected)
        assert find_items(con, baskets.vocabulary, expected, "exclude") == [
            [code] for code in range(len(expected))
        ]


@pytest.mark.parametrize("shape", [{"item": "cart"}, {"item": "text", "split": ","}, {"columns": ["a", "b"]}])
def test_settings_change_no_shape(shape):
    def read(settings):
        with duckdb.connect() as con:
            con.execute(
                f"""create table t as select ['a', 'A' || i % 3] as cart, cart::varchar as text,
                i % 2 = 0 as a, ['x', null][i % 3] as b from range(250000) t(i); {settings}"""
            )
            _, baskets = load_baskets("t", con, Shape(**shape))
        return baskets.vocabulary.values.to_pylist(), baskets.starts.tobytes(), baskets.items.tobytes()

    assert read(SETTINGS) == read("")


def test_a_key_with_a_null_part_names_no_basket(con):
    lines = con.sql(
        "select {'store': 1, 'receipt': r} as id, p from (values (7, 'a'), (null, 'a'), (null, 'b')) t(r, p)"
    )
    with pytest.warns(rulesql.DataWarning, match="left out 2 rows"):
        assert len(load_baskets(lines, con, Shape(basket="id", item="p"))[1]) == 1


@pytest.mark.parametrize(
    "shape", [{"basket": "a", "item": "b"}, {"columns": "*"}, {"item": "c", "split": ","}]
)
def test_a_source_past_the_memory_limit_is_refused_early(shape):
    with duckdb.connect(config={"memory_limit": "60MB"}) as con:
        endless = con.sql("select i // 5 as a, i % 7 as b, 'x,y' as c from range(10000000000) t(i)")
        with pytest.raises(rulesql.LimitError, match="memory_limit"):
            load_baskets(endless, con, Shape(**shape))
        assert con.sql("select 1").fetchall() == [(1,)]


@pytest.mark.parametrize("negate", [False, True])
def test_values_are_summed_over_repeated_lines(con, negate):
    rng = np.random.default_rng(0)
    lines = pd.DataFrame(
        {"o": rng.integers(20, size=99), "p": rng.integers(6, size=99), "v": rng.integers(9, size=99)}
    )
    lines["customer"] = lines["o"] // 3
    shape = Shape(basket="o", item="p", negate=negate)
    _, baskets = load_baskets(lines, con, shape, attributes=["customer"], value="v")
    orders = baskets.keys["o"].values.to_numpy()
    items = baskets.vocabulary.values.take(baskets.items)
    items = items.field("item") if negate else items
    found = pd.Series(baskets.values).groupby([baskets.spread(orders), items.to_numpy()]).sum()
    expected = lines.groupby(["o", "p"])["v"].sum()
    assert found[found > 0].to_dict() == expected[expected > 0].to_dict()
    assert baskets.attributes["customer"].values.to_pylist() == list(orders // 3)
    with pytest.raises(rulesql.InputError, match="v must have one value in each basket"):
        load_baskets(lines, con, shape, attributes=["v"])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("i::variant", "item holds VARIANT"),
        ("if(i > 1500000, 'x', '1')::int", "cannot read the source: Conv"),
    ],
)
def test_what_cannot_be_read_is_named(con, item, message):
    lines = con.sql(f"select i as basket, {item} as item from range(2000000) t(i)")
    with pytest.raises(rulesql.InputError, match=message):
        load_baskets(lines, con, Shape(basket="basket", item="item"))


@pytest.mark.parametrize(
    ("name", "shape", "counts"),
    [
        ("BreadBasket_DMS.csv", {"basket": "Transaction", "item": "Item"}, (9531, 95)),
        ("Cosmetics.csv", {"columns": "*", "present": "Yes"}, (1000, 14)),
        ("basket_analysis.csv", {"columns": "*"}, (999, 16)),
        ("retail_dataset.csv", {"basket": "Transaction Number", "item": "*"}, (315, 9)),
    ],
)
def test_public_files(con, data, name, shape, counts):
    _, baskets = load_baskets(data / "files" / name, con, Shape(**shape))
    assert (len(baskets), baskets.n_items) == counts


@pytest.mark.parametrize("placeholder", ["NA", "NULL", "#N/A"])
@pytest.mark.parametrize("prefix", ["", "N"])
def test_a_placeholder_among_the_ids_of_a_file_makes_no_basket(con, tmp_path, placeholder, prefix):
    lines = [f"{prefix}{order},tea" for order in range(30)] + [f"{placeholder},tea", f"{placeholder},jam"]
    path = tmp_path / "sales.csv"
    path.write_text("\n".join(["order,product", *lines]))
    with pytest.warns(rulesql.DataWarning, match="is read as a missing id|left out 2 rows"):
        _, baskets = load_baskets(path, con, Shape(basket="order", item="product"))
    assert (len(baskets), baskets.n_items) == (30, 1)


def test_na_among_names_is_a_basket(con, tmp_path):
    countries = [first + second for first in "MNOPQ" for second in "ABCDE"]
    path = tmp_path / "exports.csv"
    path.write_text("\n".join(["country,product", *(f"{country},tea" for country in countries)]))
    assert len(load_baskets(path, con, Shape(basket="country", item="product"))[1]) == 25
