import datetime
import html
import re

import duckdb
import pytest

import rulesql
from rulesql import plots, report
from rulesql.cli import main
from rulesql.measures import REGISTRY
from rulesql.outputs import save
from tests.plots.tables import rule, store_run, table


@pytest.fixture
def con():
    return rulesql.connect()


def words(path):
    body = re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(body).split())


def command(*args):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, args)))
    return stop.value.code


def test_a_large_table_shows_its_best_and_says_so(con, tmp_path):
    rules = con.sql("""
        select [range] as antecedent, [-1] as consequent,
            1000000 as n, 200000 as n_a, 300000 as n_b, range as n_ab
        from range(200000)
    """)
    path = report(rules, tmp_path / "page.html", order_by="confidence")
    assert "The best 1,000 of the 200,000 rules" in words(path)
    antecedents = re.findall(r'<tr><td class="items"><bdi>(\d+)', path.read_text(encoding="utf-8"))
    assert list(map(int, antecedents)) == list(range(199_999, 198_999, -1))
    assert path.stat().st_size < 1_500_000


def test_the_usual_order_the_settings_and_a_sentence_for_each_score(con, tmp_path):
    rows = [
        rule("independent", "x", (1000, 500, 900, 450)),
        rule("unsure", "y", (1000, 100, 50, 30)),
        rule("sure", "z", (1000, 100, 300, 90)),
    ]
    rules = table(con, rows).select("*, zhang(n, n_a, n_b, n_ab) as zhang")
    figures = {"My curve": plots.measure_curve("ipee")}
    text = words(
        report(rules, tmp_path / "page.html", settings={"by": ["a", "b"], "top": None}, figures=figures)
    )
    assert text.index("sure z") < text.index("unsure y") < text.index("independent x")
    assert "of the 100 baskets with “sure”, 90 (90%) also hold “z”, against 30% of all baskets" in text
    assert "3 rules 1,000 baskets" in text
    assert f"zhang {REGISTRY['zhang'].meaning}" in text
    assert "Settings by a, b ranked by" in text
    assert "My curve" in text


def test_periods_negations_and_rules_that_vanished(con, tmp_path):
    no_a, b = {"item": "a", "present": False}, {"item": "b", "present": True}
    rows = [
        {"month": datetime.date(2024, 1, 1), "shop": None} | rule(no_a, b),
        {"month": datetime.date(2024, 2, 1), "shop": 2024} | rule(no_a, b, (10, 0, 0, 0)),
    ]
    path = report(table(con, rows), tmp_path / "page.html")
    assert "Over time" in words(path)
    assert "2024-02-01 2024 " in words(path)
    assert "Only for month = 2024-01-01" in words(path)
    assert path.read_text(encoding="utf-8").count('<bdi class="negated">') == 2
    assert "1 rule " in words(report(table(con, rows[1:]), path))


def test_no_rules_is_a_page_too(con, tmp_path):
    assert "No rule passed" in words(report(table(con, [rule("a", "b")]).limit(0), tmp_path / "page.html"))


def test_the_same_rules_give_the_same_file(con, tmp_path):
    rows = [rule(a, b) for a in "abc" for b in "xyz"]
    one, other = (report(table(con, rows[::way]), tmp_path / f"{way}.html") for way in (1, -1))
    assert one.read_bytes() == other.read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sales.csv", {}, "must end in .html"),
        ("page.html", {"top": 10**6}, "10,000"),
        ("page.html", {"order_by": "lfit"}, "did you mean lift"),
        ("page.html", {"figures": {"mine": "plot.png"}}, "matplotlib figures"),
        ("page.html", {"run": "first"}, "cascade run"),
    ],
)
def test_a_mistake_leaves_the_file_as_it_was(con, tmp_path, name, options, message):
    (path := tmp_path / name).write_text("precious")
    with pytest.raises(rulesql.InputError, match=message):
        report(table(con, [rule("a", "b")]), path, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "duckdb"])
def test_the_command_reads_saved_rules(con, tmp_path, suffix):
    save(table(con, [rule("007", "O'Neil")]), source := tmp_path / f"rules.{suffix}")
    before = source.read_bytes()
    assert command("report", source, "--output", tmp_path / "page.html", "--title", "Spring") == 0
    assert re.search(f"Spring.*007 O'Neil.*source rules.{suffix}", words(tmp_path / "page.html"))
    assert source.read_bytes() == before


def test_the_command_refuses_what_is_not_a_rule_table(tmp_path, capsys):
    (tmp_path / "sales.csv").write_text("basket,item\n1,a\n")
    assert command("report", tmp_path / "sales.csv", "-o", tmp_path / "page.html") == 1
    assert command("report", tmp_path / "absent.duckdb", "-o", tmp_path / "page.html") == 1
    assert re.fullmatch("error: .*not a rule table.*\nerror: no database .*\n", capsys.readouterr().err)
    assert [file.name for file in tmp_path.iterdir()] == ["sales.csv"]


def test_the_command_finds_a_cascade_run_and_states_its_limits(tmp_path, capsys):
    database, page = tmp_path / "results.duckdb", tmp_path / "page.html"
    with duckdb.connect(database) as con:
        store_run(con)
    assert command("report", database, "-o", page) == 0
    assert "2 data sets 2 clusterers 1 learner With fewer than 6 data sets" in words(page)
    assert "Failures" not in words(page)

    with duckdb.connect(database) as con:
        store_run(con, "second")
        con.execute(
            "delete from cascade_errors where run = 'second'; update cascade_runs set status = 'running'"
        )
        con.execute(
            "insert into cascade_failures values ('second', 'two', 0, 0, 'dummy', 'labels', 'good', 'oh')"
        )
    assert command("report", database, "-o", page) == 1
    assert "the runs are first, second" in capsys.readouterr().err
    assert command("report", database, "-o", page, "--run", "second") == 0
    assert re.search("has not finished.*Failures.*two dummy labels good oh 1", words(page))
