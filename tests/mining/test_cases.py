"""Small inputs on which rule miners have failed their users. Pair cases run through all three miners."""

import pyarrow as pa
import pytest

import rulesql
from tests.mining import naive
from tests.mining.naive import counts_of, long_table, random_baskets, spelled

A_B = (("a",), ("b",))
COLUMNS = "antecedent consequent n n_a n_b n_ab support confidence lift ipee inclusion ip3e".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def sql():
    return rulesql.connect()


@pytest.fixture(params=["mine", "mine_rules", "pair_rules"])
def pairs(request, sql):
    def run(baskets, **options):
        table = long_table(baskets) if isinstance(baskets, list) else baskets
        if request.param == "mine":
            return rulesql.mine(table, con=sql, basket="basket", item="item", max_len=2, **options)
        sql.register("sales", table)
        options |= {"max_len": 2} if request.param == "mine_rules" else {}
        named = "".join(f", {name} := {value}" for name, value in options.items())
        return sql.sql(f"from {request.param}(sales, basket, item{named})")

    return run


def rows(*pairs):
    return pa.table({"basket": [basket for basket, _ in pairs], "item": [item for _, item in pairs]})


@pytest.mark.parametrize("seed", range(8))
def test_pairs_equal_brute_force_and_carry_their_scores(pairs, seed):
    baskets, options = (
        random_baskets(seed),
        {"min_count": 2, "min_support": 0.01, "min_confidence": 0.1 * (seed % 3)},
    )
    rules = pairs(baskets, **options)
    assert counts_of(rules) == naive.mine(baskets, max_len=2, **options)
    frame = rules.df()
    for name in COLUMNS[6:]:
        assert frame[name].tolist() == pytest.approx(
            getattr(rulesql.measures, name)(frame).tolist(), rel=1e-14
        )


@pytest.mark.parametrize(
    ("baskets", "options"),
    [
        (spelled(("ab", 7), ("c", 18)), {"min_support": 0.28}),
        (spelled(("ab", 4), "a", "c"), {"min_confidence": 0.8}),
        (spelled(("ab", 2), "b"), {"min_confidence": 1}),
    ],
)
def test_thresholds_are_inclusive(pairs, baskets, options):
    assert A_B in counts_of(pairs(baskets, **options))


def test_default_thresholds_are_two_baskets_and_a_thousandth(pairs):
    assert len(pairs(spelled(("ab", 2), "cd"))) == 2
    assert len(pairs(spelled(("ab", 2), ("cd", 3), ("e", 2995)))) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_item_counts_once(pairs, order):
    table = rows(*[(1, "a"), (1, "a"), (1, "b"), (2, "a")][::order])
    assert counts_of(pairs(table, min_count=1))[A_B] == (2, 2, 1, 1)


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
def test_a_null_item_is_no_item_and_a_null_basket_is_no_basket(pairs):
    table = rows((1, "a"), (1, "b"), (2, None), (None, "a"))
    assert counts_of(pairs(table, min_count=1))[A_B] == (2, 1, 1, 1)


def test_rows_without_a_basket_are_counted_in_a_warning(mine):
    with pytest.warns(rulesql.DataWarning, match="1 row without a basket id") as caught:
        mine(rows((1, "a"), (None, "a")))
    assert caught[0].filename == __file__.replace("test_cases", "conftest")


@pytest.mark.parametrize("length", [0, 2])
def test_no_rules_still_give_the_usual_columns(pairs, length):
    rules = pairs(long_table(spelled("ab")).slice(0, length), min_count=5)
    assert (rules.fetchall(), rules.columns) == ([], COLUMNS)
    assert list(map(str, rules.types)) == ["VARCHAR[]"] * 2 + ["BIGINT"] * 4 + ["DOUBLE"] * 6


@pytest.mark.parametrize("length", [0, 2])
def test_a_count_given_as_support_points_to_min_count(pairs, length):
    with pytest.raises(Exception, match="use min_count"):
        pairs(long_table(spelled("ab")).slice(0, length), min_support=10).fetchall()


def test_no_support_gives_only_rules_that_occur(pairs):
    assert set(counts_of(pairs(spelled("ab", "c"), min_support=0))) == {A_B, A_B[::-1]}


def test_many_rare_items_cost_nothing(pairs):
    baskets = [{f"x{i}", f"y{i}"} for i in range(100_000)] + spelled(("ab", 5))
    assert set(counts_of(pairs(baskets, min_count=5))) == {A_B, A_B[::-1]}


def test_awkward_items_stay_as_they_are(pairs):
    items = ["a,b", "O'Neil", '12" pan', "x=1", "007", "7", "é", "NULL", " ", "", "[x]", "\\"]
    assert counts_of(pairs([set(items)] * 2)) == naive.mine([set(items)] * 2, max_len=2)


def test_an_item_in_every_basket_has_its_rules(mine):
    rules = mine(spelled(("ab", 2), "b"), measures=["loevinger"], order_by="loevinger")
    assert [(row[0], row[-1]) for row in rules.fetchall()] == [(["b"], 0), (["a"], None)]


@pytest.mark.parametrize(
    ("options", "antecedents"),
    [({}, ["a", "ab", "b"]), ({"antecedent_in": "a"}, ["a"]), ({"antecedent_has": ["a"]}, ["a", "ab"])],
)
def test_side_constraints_leave_n_alone(mine, options, antecedents):
    rules = mine(spelled(("abc", 2), ("d", 2)), consequent_in=["c"], **options)
    assert counts_of(rules) == {(tuple(a), ("c",)): (4, 2, 2, 2) for a in antecedents}


def test_a_consequent_of_two_items(mine):
    rules = counts_of(mine(spelled(("abc", 2), "a", "bc"), max_consequent=2))
    assert rules[("a",), ("b", "c")] == (4, 3, 3, 2)


@pytest.mark.parametrize("option", ["consequent_in", "antecedent_in", "antecedent_has"])
def test_an_unknown_item_is_named_in_a_warning(mine, option):
    with pytest.warns(rulesql.DataWarning, match=f"{option}: no basket holds 'z'"):
        assert mine(spelled(("ab", 2)), **{option: ["z"]}).fetchall() == []


def test_items_may_be_named_by_their_text(mine):
    with pytest.warns(rulesql.DataWarning, match="1.4"):
        assert set(counts_of(mine([{1, 2}] * 2, consequent_in=["2", 1.4]))) == {((1,), (2,))}


@pytest.mark.parametrize("macro", ["pair_rules", "mine_rules"])
def test_quoted_columns_are_refused(sql, macro):
    sql.register("sales", long_table(spelled(("ab", 2))))
    with pytest.raises(Exception, match="write their names bare"):
        sql.sql(f"from {macro}('sales', 'basket', 'item')").fetchall()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"basket": None, "item": None}, "name the shape.*basket, item"),
        ({"basket": None}, "not lists"),
        ({"basket": "item"}, "both name item"),
        ({"item": "product"}, "product"),
        ({"columns": "*"}, "not both"),
        ({"min_count": 0.5}, "use min_support"),
        ({"min_confidence": 80}, "min_confidence is a share"),
        ({"max_len": 1}, "max_len"),
        ({"top": 3}, "order_by"),
        ({"measures": ["lfit"]}, "did you mean lift"),
        ({"where": "lfit > 1"}, "where is a SQL condition"),
        ({"where": "true; drop table x"}, "where is a SQL condition"),
        ({"antecedent_has": ["a", "b"], "max_len": 2}, "raise max_len"),
        ({"antecedent_has": "a", "exclude": "a"}, "rules out"),
        ({"alpha": 5}, "alpha"),
        ({"alpha": 0.05, "correction": "sidak"}, "correction is .bonferroni"),
    ],
)
def test_a_mistake_names_its_cause(mine, options, message):
    with pytest.raises(rulesql.InputError, match=message):
        mine(spelled("ab"), **options)
