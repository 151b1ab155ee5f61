"""A call that does not fit its data is refused with the call that does."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

import rulesql
from rulesql.baskets import ShapeError, load_baskets
from rulesql.options.declaration import options_of
from rulesql.options.shape import Shape
from tests.baskets.support import TABLES, draw_baskets
from tests.mining import naive
from tests.mining.naive import counts_of

SLOTS = "Item1,Item2/tea,jam/tea,jam/jam,tea/tea,/figs,"
PIVOT = "tea,jam,figs/2,1,0/1,3,0/6,2,0/1,0,0/0,0,1/0,0,2"
CARTS = 'order,items/1,"tea, jam"/2,"jam, tea"/3,"tea, jam"/4,figs'
LONG = "when,Ticket,what/1,1,tea/1,1,jam/1,2,tea/1,3,figs"


def frame_of(text):
    return pd.read_csv(io.StringIO(text.replace("/", "\n")))


def pasted(error):
    """The first call of the message, read as Python."""
    return eval(f"dict({str(error).partition('; pass ')[2].partition('; or ')[0]})")


@pytest.mark.parametrize(
    ("text", "call", "counts"),
    [
        (SLOTS, {"columns": "*"}, (5, 4, 3, 3)),
        (SLOTS, {"columns": ["Item1", "Item2"]}, (5, 4, 3, 3)),
        (SLOTS, {}, (5, 4, 3, 3)),
        (SLOTS.replace("Item", "V"), {"columns": "*"}, (5, 4, 3, 3)),
        (PIVOT, {"columns": "*"}, (6, 4, 3, 3)),
        (PIVOT.replace("0", ""), {"columns": "*"}, (6, 4, 3, 3)),
        (PIVOT, {}, (6, 4, 3, 3)),
        (CARTS, {"item": "items"}, (4, 3, 3, 3)),
        (CARTS, {"basket": "order", "item": "items"}, (4, 3, 3, 3)),
        (CARTS, {"columns": "*"}, (4, 3, 3, 3)),
        (CARTS, {}, (4, 3, 3, 3)),
        ("cart/['tea' 'jam']/['jam' 'tea']/['tea']", {}, (3, 3, 2, 2)),
        ("cart/tea jam/jam tea/tea", {"item": "cart"}, (3, 3, 2, 2)),
        (LONG, {}, (3, 2, 1, 1)),
        (LONG, {"item": "what"}, (3, 2, 1, 1)),
        (LONG, {"basket": "Ticket"}, (3, 2, 1, 1)),
        (LONG, {"basket": "Ticket", "columns": "*"}, (3, 2, 1, 1)),
    ],
)
def test_the_call_in_the_error_gives_the_right_rule(con, text, call, counts):
    with pytest.raises(ShapeError) as caught:
        rulesql.mine(frame_of(text), con=con, **call)
    error = pickle.loads(pickle.dumps(caught.value))
    assert pasted(error) == error.calls[0]
    assert (
        counts_of(rulesql.mine(frame_of(text), con=con, min_count=1, **error.calls[0]))[("tea",), ("jam",)]
        == counts
    )
    for other in error.calls[1:]:
        if other != {"columns": "*"}:
            assert len(load_baskets(frame_of(text), con, Shape(**other))[1]) == text.count("/")


@pytest.mark.parametrize("name", [name for name in TABLES if name not in ("returns", "one and two")])
def test_with_no_shape_named_the_first_call_fits(con, name):
    baskets = draw_baskets(3)
    frame, _ = TABLES[name](baskets)
    with pytest.raises(ShapeError) as caught:
        rulesql.mine(frame, con=con)
    rules = rulesql.mine(frame, con=con, min_count=2, **pasted(caught.value))
    assert counts_of(rules) == naive.mine(list(map(set, baskets)), min_count=2)


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("id,time,name/a,9:01,ham/a,9:01,egg/b,9:02,ham/c,9:03,egg", {"basket": "id", "item": "name"}),
        ("line,s,d/1,1,7/2,1,8/3,2,7/4,2,9", {"basket": "s", "item": "d"}),
        (
            "filmId,title,genres,userId/1,Up,A|B,1/2,Big,B|A,1/1,Up,A|B,2/3,Jaws,B|A,2",
            {"basket": "userId", "item": "title"},
        ),
    ],
)
def test_the_suggested_item_varies_within_a_basket_and_recurs(con, text, call):
    with pytest.raises(ShapeError) as caught:
        rulesql.mine(frame_of(text), con=con)
    assert call in caught.value.calls


@pytest.mark.parametrize(
    "text",
    [
        "Q1,Q2/good,bad/bad,good/good,",
        "Item1,Item2,Item3/good,good,bad/bad,poor,/poor,,",
        "Item1,Item2/1,2/2,2/3,1",
        "home,away/a,b/b,a/c,a",
        "age,children,cars/30,0,0/41,2,0/52,0,1/33,0,2",
    ],
)
def test_a_survey_stays_wide(con, text):
    _, baskets = load_baskets(frame_of(text), con, Shape(columns="*"))
    assert all("=" in item for item in baskets.vocabulary.values.to_pylist())


@pytest.mark.parametrize("tick", ["x", "1"])
def test_a_slip_among_ticks_is_named(con, tick):
    ticks = [tick, None] * 20
    frame = pd.DataFrame({"tea": ["l", *ticks[1:]], "jam": ticks, "figs": ticks[::-1]})
    with pytest.raises(ShapeError, match="tea holds 'l' among its ticks") as caught:
        rulesql.mine(frame, con=con, columns="*")
    _, baskets = load_baskets(frame, con, Shape(**caught.value.calls[0]))
    assert set(baskets.vocabulary.values.to_pylist()) == {"figs", "jam", f"tea={tick}", "tea=l"}


def test_the_arrays_that_pandas_writes_to_a_file_are_read(con, tmp_path):
    frame_of(LONG).groupby("Ticket")["what"].unique().to_csv(tmp_path / "carts.csv")
    rules = rulesql.mine(tmp_path / "carts.csv", con=con, item="what", split=",", min_count=1)
    assert counts_of(rules)[("tea",), ("jam",)] == (3, 2, 1, 1)


def test_a_comma_within_names_is_no_proof(con):
    frame = pd.DataFrame({"order": [1, 2], "product": ["milk, whole", "milk, skimmed"]})
    with pytest.warns(rulesql.DataWarning, match='split=","'):
        assert load_baskets(frame, con, Shape(basket="order", item="product"))[1].n_items == 2


@pytest.mark.parametrize(
    ("source", "call", "message"),
    [
        (frame_of("tea jam/jam figs/tea"), {}, "--lines --delimiter space"),
        (
            frame_of("tea,jam,figs/jam,figs,tea/tea,jam,/figs,,"),
            {"columns": "*"},
            "is a basket like the rows",
        ),
        (frame_of("a,b/1,1/2,0/a few,1"), {"columns": "*", "quantities": True}, "a holds 'a few'"),
        ({"a": ["tea"]}, {}, "pd.Series"),
        ([{"order": 1}], {}, "records"),
        ([(1, "tea"), (1, "jam")], {}, "an id and an item"),
        ([[True, False]], {}, "flags"),
        ([1, 2], {}, "collection of items"),
        (np.array([[2, 3]]), {}, "quantities=True"),
        (["tea, jam", "jam"], {}, 'pass split=","'),
        ([str(np.arange(2000))], {"split": ","}, "cut short"),
        ([str(pd.array(list(map(str, range(200)))))], {"split": ","}, "cut short"),
        (["['tea', 'O'Neil']"], {"split": ","}, "badly quoted"),
        ([["tea"]], {"item": "cart"}, "no columns to name"),
        (pd.DataFrame({"a": [1], "z": [1j]}), {"columns": "*"}, "the column z"),
        (frame_of(LONG), {"basket": "Ticket", "item": "what", "filter": "qty > 0"}, "filter 'qty > 0'.*qty"),
        (frame_of(LONG), {"basket": "Ticket", "item": "what", "filter": "what::int > 0"}, "filter .*convert"),
        (frame_of(LONG), {"columns": "*", "present": "Yes"}, "no column holds 'Yes'"),
        (frame_of(LONG), {"columns": "*", "bins": {"what": [1]}}, "what is read as categories"),
        (frame_of(LONG), {"columns": "*", "bins": {"age": [1]}}, "bins: no column 'age'"),
        (frame_of(LONG), {"columns": "*", "bins": {"when": ["a"]}}, "must be numbers"),
        (frame_of(LONG), {"columns": "*", "bins": [1, 2]}, "cuts belong to a column"),
        (frame_of(LONG), {"item": "what", "quantities": True}, "filter="),
        (frame_of(LONG), {"item": "what", "split": ""}, "split is the text"),
    ],
)
def test_mistakes_are_named(con, source, call, message):
    with pytest.raises(rulesql.InputError, match=message):
        rulesql.mine(source, con=con, **call)


def test_bins_from_a_shell():
    [parse] = [option.parse for option in options_of(Shape) if option.name == "bins"]
    assert parse(["age=30,50", "a=b=-1.5", "pay:3"]) == {"age": [30, 50], "a=b": [-1.5], "pay": 3}
    with pytest.raises(rulesql.InputError, match="age=30,50"):
        parse(["30,50"])
