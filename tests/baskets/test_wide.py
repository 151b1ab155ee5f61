"""What the columns of a wide table become, when rules are found and when they are applied."""

import logging

import duckdb
import numpy as np
import pandas as pd
import pytest

import rulesql
from rulesql.baskets import ShapeError, load_baskets
from rulesql.options.shape import Shape
from tests.baskets.support import draw_baskets, long_frame
from tests.mining.naive import counts_of


def read(columns, known=None, **options):
    """Each row's items, with "?name" for a column that is unknown in it."""
    _, baskets = load_baskets(pd.DataFrame(columns), None, Shape(columns="*", **options), known)
    labels = baskets.vocabulary.values.to_pylist()
    rows = [{labels[code] for code in codes} for codes in np.split(baskets.items, baskets.starts[1:-1])]
    for row, column in zip(baskets.unknowns.baskets, baskets.unknowns.columns, strict=True):
        rows[row].add(f"?{baskets.unknowns.names[column]}")
    return [" ".join(sorted(row)) for row in rows]


@pytest.mark.parametrize(
    ("columns", "options", "rows"),
    [
        ({"a": ["x", None, "X"], "b": ["x"] * 3}, {}, ["a b", "b", "a b"]),
        ({"a": ["x", None]}, {"missing": "unknown"}, ["a", "?a"]),
        ({"a": [1, None]}, {"missing": "unknown"}, ["a", "?a"]),
        ({"tea": ["Tea", None], "jam": [None, "jam"]}, {}, ["tea", "jam"]),
        ({"a": ["y", "n", "?"], "b": ["y", "?", "y"]}, {}, ["a=y b=y", "?b a=n", "?a b=y"]),
        ({"a": ["y", "n", "NA"], "b": ["EU", "NA", ""]}, {}, ["a=y b=EU", "a=n b=NA", "?a ?b"]),
        (
            {"a": ["Yes", "No", None], "b": ["No"] * 3, "c": list("fmm")},
            {"present": "Yes"},
            ["a c=f", "c=m", "?a c=m"],
        ),
        ({"a": ["Y", None] * 10, "b": ["Y", "N"] * 10}, {}, ["a b=Y", "b=N"] * 10),
        ({"a": ["Yes", None]}, {"present": "Yes"}, ["a", ""]),
        ({"a": [5, 4, 1], "b": [1.0, np.nan, 5]}, {"present": ["4", 5]}, ["a", "?b a", "b"]),
        ({"a": [2, -1, None], "b": list("uvu")}, {"quantities": True}, ["a b=u", "b=v", "b=u"]),
        ({"a": ["2", "0"], "b": [None, None]}, {"quantities": True}, ["a", ""]),
        ({"a": ["x", None], "empty": [None, None]}, {}, ["a", ""]),
        ({"a": [7.0, None, 2.5], "b": [0, 1, 1]}, {"categorical": "*"}, ["a=7 b=0", "?a b=1", "a=2.5 b=1"]),
        ({"a": [29, 30, 50]}, {"bins": {"A": [50, 30]}}, ["a=[-inf, 30)", "a=[30, 50)", "a=[50, inf]"]),
        ({"a": [1, 2, 3]}, {"bins": {"a": 2}}, ["a=[-inf, 3)", "a=[-inf, 3)", "a=[3, inf]"]),
        ({"a": pd.Categorical([10, 20, 30])}, {"bins": 2}, ["a=10", "a=20", "a=30"]),
        ({"a": pd.cut([5, 50, 500], [0, 30, 99])}, {}, ["a=(0, 30]", "a=(30, 99]", "?a"]),
        ({"a": pd.PeriodIndex(["2024-01", None], freq="M")}, {}, ["a=2024-01", "?a"]),
        ({"a": np.float32([0.1, 0.2])}, {}, ["a=0.1", "a=0.2"]),
        ({"row": [1, 2, 3], "Id": list("uvw"), "store_id": [1, 1, 1]}, {}, ["store_id"] * 3),
    ],
)
def test_columns_become_items(columns, options, rows):
    assert read(columns, **options) == rows


def test_a_lone_answer_among_blanks_gets_a_warning():
    with pytest.warns(rulesql.DataWarning, match='missing="absent"'):
        assert read({"coupon": ["SAVE10", None, None]}) == ["coupon=SAVE10", "?coupon", "?coupon"]


def test_the_reading_is_told(caplog):
    caplog.set_level(logging.INFO, "rulesql")
    read({"Unnamed: 0": [0, 0, 0], "rownames": [1, 2, 3], "a": ["Yes", "No", None], "b": ["No", "Yes", "No"]})
    for words in (
        "index column",
        "Left out rownames",
        'present="Yes"',
        "Read 3 baskets of 4 different",
        "unknown",
    ):
        assert words in caplog.text


@pytest.mark.parametrize(
    ("columns", "known", "options", "rows"),
    [
        ({"a": [0, 1, None]}, ["a=[-inf, 1)", "a=[1, inf]"], {}, ["a=[-inf, 1)", "a=[1, inf]", "?a"]),
        ({"a": [17, 59, 60]}, ["a=[18, 59]"], {}, ["", "a=[18, 59]", ""]),
        ({"a": [7, 8]}, ["a=(7,inf]"], {}, ["", "a=(7,inf]"]),
        ({"a": ["7", None]}, ["a=[1, 9)"], {}, ["a=[1, 9)", "?a"]),
        ({"a": [7, 8]}, ["a=7", "a=XL"], {}, ["a=7", ""]),
        ({"a": [True, False]}, ["a=True", "a=maybe"], {}, ["a=True", ""]),
        ({"a": ["Yes", None]}, ["a=Yes"], {}, ["a=Yes", "?a"]),
        ({"a": ["NA"]}, ["a=y"], {}, ["?a"]),
        ({"a": ["?", "y"]}, ["a=?"], {}, ["a=?", "a=y"]),
        ({"a": [np.nan], "b": [None]}, ["a=red", "b=[1, 2)"], {}, ["?a ?b"]),
        ({"a": ["x", "x"], "b": [None, None]}, ["a", "b"], {}, ["a", "a"]),
        ({"a": ["No", None], "b": ["No", "No"]}, ["a", "b"], {"present": "Yes"}, ["", "?a"]),
        ({"a": [1, 0], "b": [None, None]}, ["a", "b"], {}, ["?b a", "?b"]),
        ({"a": [1, 1, 0], "b": [1, None, 0]}, ["a", "b"], {}, ["a b", "?b a", ""]),
        ({"a": [1, 1], "b": [1, None]}, ["a", "b"], {"missing": "absent"}, ["a b", "a"]),
        ({"a": [1, None] * 5, "b": [None, 1] * 5}, ["a", "b", "unsold"], {}, ["a", "b"] * 5),
    ],
)
def test_the_rules_say_how_a_batch_is_read(columns, known, options, rows):
    assert read(columns, known, **options) == rows


@pytest.mark.parametrize(
    ("columns", "options", "remedy"),
    [
        ({"a": [1, 1, 1, 1], "b": [1, 1, None, None]}, {}, {"missing": "absent"}),
        ({"a": [1] * 400, "b": [1, None] * 200}, {}, {"missing": "absent"}),
        ({"a": [1, None] * 5 + [0], "b": [None, 1] * 5 + [0]}, {}, {"missing": "absent"}),
        ({"a": [1, 0], "b": [1, None]}, {}, {"missing": "absent"}),
        (
            {"a": ["Yes", "Yes"], "b": ["Yes", None]},
            {"present": "Yes"},
            {"present": "Yes", "missing": "absent"},
        ),
        ({"a": ["Yes", "No"], "b": ["No", "No"]}, {}, {"present": "Yes"}),
        ({"a": [2, 0], "b": [1, 0]}, {}, {"quantities": True}),
    ],
)
def test_what_a_batch_cannot_tell_is_asked(columns, options, remedy):
    with pytest.raises(ShapeError) as caught:
        read(columns, ["a", "b"], **options)
    assert caught.value.calls[0] == {"columns": "*", **remedy}
    assert "a" in read(columns, ["a", "b"], **remedy)[0].split()


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("capital-gain>7000", r"write it as 'capital-gain=\(7000, inf\]'"),
        ("Pet = cat", "write it as 'pet=cat'"),
        ("pet", "Write the item as 'pet=cat'"),
        ("capital-gain=[1; 2)", r"a range is written as capital-gain=\[18, 25\)"),
        ("capital-gain=high", "holds numbers"),
        ("pet=[1, 2)", "pet holds 'cat'"),
        ("colour=red", "the columns are capital-gain, pet"),
        ("colour", "the columns are capital-gain, pet"),
    ],
)
def test_what_cannot_be_an_item_is_refused(item, message):
    with pytest.raises(rulesql.InputError, match=message):
        read({"capital-gain": [5, 8000], "pet": ["cat", "dog"]}, [item])


def test_a_column_stands_for_all_its_items(con):
    frame = pd.DataFrame({"age": range(20, 60), "agent": list("uv") * 20, "bought": list("yynn") * 10})
    options = {"con": con, "columns": "*", "min_count": 1}
    every_rule = counts_of(rulesql.mine(frame, **options))
    assert counts_of(rulesql.mine(frame, consequent_in="Bought", exclude="age", **options)) == {
        (antecedent, consequent): counts
        for (antecedent, consequent), counts in every_rule.items()
        if consequent[0].startswith("bought=") and not any(item.startswith("age=") for item in antecedent)
    }
    with pytest.raises(rulesql.InputError, match="name one of 'agent=u', 'agent=v'"):
        rulesql.mine(frame, antecedent_has="agent", **options)


def test_a_required_item_among_negations(con, request):
    path = request.config.rootpath / "examples" / "pupils.csv"
    options = {"columns": "*", "basket": "pupil", "negate": True, "max_len": 2}
    assert len(rulesql.mine(path, con=con, antecedent_has="number1", **options)) == 78


def test_negating_a_column_of_names_stops_within_the_limit():
    frame = pd.DataFrame({"name": [f"n{i}" for i in range(3000)], "a": [0, 1] * 1500})
    with duckdb.connect(config={"memory_limit": "500MB"}) as con:
        with pytest.raises(rulesql.LimitError, match="leave out name"):
            load_baskets(frame, con, Shape(columns="*", negate=True))
        assert load_baskets(frame, con, Shape(columns="*", negate=["a"]))[1].n_items == 3002


def test_uncut_numbers_and_attributes():
    frame = pd.DataFrame({"age": [30, None, 50], "pay": [1, 2, 3], "a": [0, 1, 1], "Shop": list("uuv")})
    _, baskets = load_baskets(
        frame, None, Shape(columns="*", bins={"pay": [2]}), attributes=["shop"], unbinned=True
    )
    assert baskets.vocabulary.values.to_pylist() == ["a", "pay=[-inf, 2)", "pay=[2, inf]"]
    np.testing.assert_equal(baskets.numbers, {"age": [30, np.nan, 50]})
    assert baskets.attributes["shop"].values.to_pylist() == ["u", "u", "v"]


@pytest.mark.parametrize("cut", ["nothing", "the row", "the column"])
def test_the_totals_of_a_pivot_are_no_item_and_no_basket(con, cut):
    lines = long_frame(draw_baskets(0))
    pivot = pd.crosstab(lines["order"], lines["product"], margins=True, margins_name="Grand Total")
    pivot = {"nothing": pivot, "the row": pivot[:-1], "the column": pivot.iloc[:, :-1]}[cut]
    rules = rulesql.mine(pivot, con=con, columns="*", quantities=True)
    assert counts_of(rules) == counts_of(rulesql.mine(lines, con=con, basket="order", item="product"))


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
@pytest.mark.parametrize("name", ["Row Labels", "Kunde"])
def test_a_pivot_as_a_spreadsheet_saves_it(con, tmp_path, name):
    lines = [
        f"{name},tea,jam,Grand Total",
        "11,2,1,3",
        "12,1,3,4",
        "13,6,,6",
        "14,,1,1",
        "Grand Total,9,5,14",
    ]
    (tmp_path / "pivot.csv").write_text("\n".join(lines))
    rules = rulesql.mine(tmp_path / "pivot.csv", con=con, columns="*", quantities=True)
    assert counts_of(rules) == {(("tea",), ("jam",)): (4, 3, 3, 2), (("jam",), ("tea",)): (4, 3, 3, 2)}


@pytest.mark.parametrize("aggregate", ["mean", "max", "nunique"])
def test_totals_that_are_no_sums_are_no_item_either(con, aggregate):
    lines = pd.DataFrame({"order": np.arange(24) // 2, "product": ["tea", "jam", "figs"] * 8, "units": 2})
    pivot = lines.pivot_table("units", "order", "product", aggregate, margins=True)
    with pytest.warns(rulesql.DataWarning, match="the last row holds every item"):
        rulesql.mine(pivot, con=con, columns="*", quantities=True)
    rules = rulesql.mine(pivot[:-1], con=con, columns="*", quantities=True)
    assert counts_of(rules) == counts_of(rulesql.mine(lines, con=con, basket="order", item="product"))


@pytest.mark.parametrize("sql_type", ["integer", "hugeint", "decimal(9, 2)"])
def test_totals_of_any_type_beside_an_item_that_nobody_bought(con, sql_type):
    rows = "values (2, 1, 0, 3), (1, 3, 0, 4), (6, null, 0, 6), (null, 1, 0, 1), (9, 5, 0, 14)"
    pivot = con.sql(f"select columns(*)::{sql_type} from ({rows}) as sums(tea, jam, figs, totals)")
    rules = rulesql.mine(pivot, con=con, columns="*", quantities=True)
    assert counts_of(rules) == {(("tea",), ("jam",)): (4, 3, 3, 2), (("jam",), ("tea",)): (4, 3, 3, 2)}


def test_what_only_looks_like_a_total_stays(con):
    pivot = pd.DataFrame({"tea": [1, 0, 1], "jam": [0, 1, 1], "All": [1, 0, 1]})
    _, baskets = load_baskets(pivot, con, Shape(columns="*", quantities=True))
    assert (len(baskets), baskets.n_items) == (3, 3)
