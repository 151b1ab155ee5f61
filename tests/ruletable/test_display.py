import re

import duckdb
import pytest
from IPython.core.interactiveshell import InteractiveShell

import rulesql
from tests.operations.support import LONG, long_table

BASKETS = [["<b>tea</b>", "jam"]] * 3 + [["jam", str(number)] for number in range(30)]


@pytest.fixture
def shell():
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


def headings(html):
    return re.findall("<th>(.*?)</th>", html)


def test_a_notebook_shows_what_matters_first_and_hides_no_column():
    rules = rulesql.mine(long_table(BASKETS), min_count=1, **LONG)
    assert isinstance(rules, duckdb.DuckDBPyRelation)
    html = rules._repr_mimebundle_()["text/html"]
    assert headings(html)[:5] == ["antecedent", "consequent", "confidence", "lift", "n_ab"]
    assert sorted(headings(html)) == sorted(rules.columns)
    assert "&lt;b&gt;tea" in html
    assert "The first 20 of 62 rows" in html


def test_a_relation_derived_from_rules_is_shown_alike(shell):
    rules = rulesql.mine(long_table(BASKETS), **LONG)
    shown, _ = shell.display_formatter.format(rules.filter("confidence > 0.5"))
    assert headings(shown["text/html"])[:3] == ["antecedent", "consequent", "confidence"]
    shown, _ = shell.display_formatter.format(duckdb.sql("select 42 as answer"))
    assert "42" in shown["text/html"]


def test_suggestions_and_hit_rates_are_rounded_alike(shell):
    baskets = long_table(["ab", "ab", "ac"])
    rules = rulesql.mine(baskets, **LONG)
    suggestions = rulesql.recommend(rules, baskets, **LONG)
    for result in (suggestions, suggestions.limit(1), rulesql.hit_rate(rules, baskets, **LONG)):
        html = shell.display_formatter.format(result)[0]["text/html"]
        assert headings(html) == result.columns
        assert "<td>0.667</td>" in html
