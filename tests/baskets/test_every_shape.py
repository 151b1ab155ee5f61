"""Random baskets, written in every shape, give the results of the long table."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import rulesql
from tests.baskets.support import ITEMS, OBJECTS, TABLES, draw_baskets, long_frame, padded
from tests.mining import naive
from tests.mining.naive import counts_of

pytestmark = pytest.mark.filterwarnings("error::rulesql.DataWarning")
SHAPES = TABLES | OBJECTS


@pytest.mark.parametrize(("seed", "name"), list(enumerate(SHAPES)))
def test_every_operation_reads_every_shape(con, seed, name):
    baskets = draw_baskets(seed)

    def run(operation, *rules, write=SHAPES[name], **options):
        source, shape = write(baskets)
        return operation(*rules, source, con=con, **shape, **options)

    rules = run(rulesql.mine, min_count=2)
    assert counts_of(rules) == naive.mine(list(map(set, baskets)), min_count=2)
    assert counts_of(run(rulesql.rescore, rules)) == counts_of(rules)
    for operation, given in [(rulesql.recommend, rules), (rulesql.counter_examples, ("tea", "jam"))]:
        expected = run(operation, given, write=SHAPES["long"])
        assert sorted(run(operation, given).fetchall()) == sorted(expected.fetchall())


@pytest.mark.parametrize(("seed", "name"), list(enumerate(TABLES)))
def test_every_shape_as_a_file(con, tmp_path, seed, name):
    baskets = draw_baskets(seed)
    frame, shape = TABLES[name](baskets)
    frame.rename(columns=lambda column: f"V{column}" if isinstance(column, int) else column).to_csv(
        tmp_path / "sales.csv", index=False
    )
    rules = rulesql.mine(tmp_path / "sales.csv", con=con, min_count=2, **shape)
    assert counts_of(rules) == naive.mine(list(map(set, baskets)), min_count=2)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array, np.sign])
def test_the_items_of_a_matrix_are_its_column_numbers(con, kind):
    baskets = [set(map(ITEMS.index, basket)) for basket in draw_baskets(0)] + [set()]
    matrix = np.array([[3 * (item in basket) for item in range(len(ITEMS))] for basket in baskets])
    assert counts_of(rulesql.mine(kind(matrix), con=con, min_count=2)) == naive.mine(baskets, min_count=2)


def test_a_stored_zero_is_no_item_and_the_matrix_is_untouched(con):
    matrix = sparse.csr_array(([1, 0, 1, 1, 1], [1, 0, 1, 1, 0], [0, 2, 5]), shape=(2, 2))
    assert counts_of(rulesql.mine(matrix, con=con, min_count=1))[(1,), (0,)] == (2, 2, 1, 1)
    assert matrix.indices.tolist() == [1, 0, 1, 1, 0]


def test_slots_of_numbers_that_pandas_padded(con):
    frame = padded([[1, 2, 3], [2, 1], [1]]).assign(empty=None)
    assert counts_of(rulesql.mine(frame, con=con, item="*", min_count=1)) == naive.mine(
        [{1, 2, 3}, {1, 2}, {1}]
    )
    frame = pd.DataFrame({"a": ["7", "x"], "b": [np.nan, 7.0], "a,b": [["c", "d"], []]})
    assert counts_of(rulesql.mine(frame[["a", "b"]], con=con, item="a,b", min_count=1)) == naive.mine(
        [{"7"}, {"7", "x"}]
    )
    assert counts_of(rulesql.mine(frame, con=con, item="a,b", min_count=1)) == naive.mine([{"c", "d"}, set()])


def test_printed_lists_keep_what_is_in_quotes(con):
    baskets = [["a, b", "nan", "it's"], ["a, b", "[c]", "back\\slash"], []]
    cells = [*map(repr, baskets), "(sale) tea, jam (large)", "set()", None]
    expected = naive.mine([*map(set, baskets), {"(sale) tea", "jam (large)"}, set(), set()])
    assert counts_of(rulesql.mine(cells, con=con, split=",", min_count=1)) == expected


def test_a_late_text_among_numbers_stays_apart(con):
    baskets = [[7, 1]] * 5000 + [["007", 7]]
    for source, shape in [(baskets, {}), (pd.DataFrame({"cart": baskets}), {"item": "cart"})]:
        assert counts_of(rulesql.mine(source, con=con, min_count=1, **shape))[("007",), ("7",)] == (
            5001,
            1,
            5001,
            1,
        )


def test_baskets_keep_their_names(con):
    series = (
        long_frame([["tea"], ["tea", "jam"]]).replace({"order": {0: 70, 1: 80}}).groupby("order")["product"]
    )
    assert rulesql.counter_examples(("tea", "jam"), series.agg(list), con=con).fetchall() == [(70, ["tea"])]
    frame = pd.DataFrame({"cart": ["tea", "tea,jam", "tea"], "row_position": [0, 1, 1]})
    found = rulesql.counter_examples(
        ("tea", "jam"), frame, con=con, item="cart", split=",", filter="row_position = 1"
    )
    assert found.fetchall() == [(2, ["tea"])]


@pytest.mark.parametrize("other", [" jam", "Jam"])
def test_two_spellings_in_lists_get_a_warning(con, other):
    with pytest.warns(rulesql.DataWarning, match=f"{other!r} and 'jam' stay apart"):
        rulesql.mine(
            pd.DataFrame({"cart": [["tea", other], ["jam", "tea"]]}), con=con, item="cart", min_count=1
        )


def test_slots_in_a_file_stay_as_typed(con, tmp_path):
    (tmp_path / "slots.csv").write_text("a,b\n1.10,1.1\n1.1,x\n")
    rules = rulesql.mine(tmp_path / "slots.csv", con=con, item="*", min_count=1)
    assert counts_of(rules) == naive.mine([{"1.10", "1.1"}, {"1.1", "x"}])


def test_ids_that_start_again_in_each_file_get_a_warning(con, tmp_path):
    for day in "ab":
        (tmp_path / f"{day}.csv").write_text("order,product\n1,tea\n1,jam\n")
    with pytest.warns(rulesql.DataWarning, match="more than one file"):
        rulesql.mine(tmp_path / "*.csv", con=con, basket="order", item="product", min_count=1)
    rules = rulesql.mine(tmp_path / "*.csv", con=con, basket=["filename", "order"], item="product")
    assert counts_of(rules)[("tea",), ("jam",)] == (2, 2, 2, 2)
