"""What a table function makes of the columns that it is given."""

import pytest

import rulesql


@pytest.mark.parametrize(
    ("function", "name", "expected"),
    [
        (
            "recommend_items",
            "Rank",
            {"basket": "x", "item": "b", "rank": 1, "score": 0.5, "antecedent": ["a"]},
        ),
        (
            "recommend_items",
            "score",
            {"basket": "x", "item": "b", "rank": 1, "score": 0.5, "antecedent": ["a"]},
        ),
        ("counter_examples", "items", {"basket": "x", "items": ["a"]}),
    ],
)
def test_a_column_of_the_rules_does_not_take_the_place_of_the_results_own(function, name, expected):
    result = rulesql.connect().sql(f"""
        with rules as (select 7 as {name}, ['a'] as antecedent, ['b'] as consequent, 0.5 as confidence),
        carts as (select 'x' as cart, 'a' as product)
        from {function}(rules, carts, cart, product)
    """)
    assert result.to_arrow_table().to_pylist() == [expected]


def test_a_list_may_name_a_column_with_an_apostrophe():
    with rulesql.connect() as con:
        con.execute("""create table s as select ['a', 'b'] as items, 'x' as "buyer's town" from range(2)""")
        found = con.sql("from mine_rules(s, item := items, by := ['buyer''s town'])")
        assert found.select('"buyer\'s town", n_ab').fetchall() == [("x", 2), ("x", 2)]
