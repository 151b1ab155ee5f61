import datetime
import logging
import math
import random
import re
from collections import defaultdict
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rulesql
from rulesql import plots, report
from rulesql.cli import main
from rulesql.measures import REGISTRY
from rulesql.outputs import save
from rulesql.reporting.rules import holding, page
from rulesql.reporting.rules.ranked import untested_evidence
from tests.plots.tables import rule, store_run, table
from tests.reporting.pages import graph_labels, held_rules, leads, words

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def con():
    return rulesql.connect()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "page.html"


def command(*args):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, args)))
    return stop.value.code


def random_rules(seed):
    """Distinct rules of two shops, each with a worth of its own."""
    rng = random.Random(seed)
    keys = set()
    while len(keys) < 1500:
        *antecedent, consequent = rng.sample([f"item {number}" for number in range(25)], rng.choice([2, 3]))
        keys.add((rng.choice(["1", "2"]), tuple(sorted(antecedent)), (consequent,)))
    return dict(zip(sorted(keys), rng.sample(range(10**6), len(keys)), strict=True))


@pytest.mark.parametrize(("seed", "room"), [(0, 10**7), (1, 10**7), (2, 5000)])
def test_a_page_holds_what_it_says_of_every_item_in_every_segment(con, path, monkeypatch, seed, room):
    monkeypatch.setattr(holding, "_ROOMY", 100)
    monkeypatch.setattr(page, "_MOST_BYTES", room)
    monkeypatch.setattr(page, "_card_bytes", lambda card: 0)
    worth = random_rules(seed)
    rows = [{"shop": int(s)} | rule(list(a), list(b), worth=value) for (s, a, b), value in worth.items()]
    held = held_rules(report(table(con, rows), path, by="shop", order_by="worth", top=30))
    ranking = sorted(worth, key=worth.get, reverse=True)
    assert held == [key for key in ranking if key in set(held)]
    assert held[:30] == ranking[:30]

    claim = re.search(
        r"holds (\d+) of the 1,500 rules: .*? each segment, at least the best (\d)", words(path)
    )
    size, depth = map(int, claim.groups())
    assert size == len(held)
    assert depth == 5 if room == 10**7 else depth < 5
    rules_of = defaultdict(list)
    for key in ranking:
        for side in (1, 2):
            for item in key[side]:
                rules_of[key[0], side, item].append(key)
    assert {key for keys in rules_of.values() for key in keys[:depth]} <= set(held)


def test_a_page_stays_under_10_mb_and_says_when_items_are_missing(con, path):
    rules = con.sql("""
        select [repeat(md5(range::varchar), 20)] as antecedent, ['b'] as consequent,
            100000 as n, 20000 as n_a, 30000 as n_b, range as n_ab
        from range(20000)
    """)
    assert report(rules, path).stat().st_size < 10**7
    assert "of the 20,000 rules: there is no room for the best rule of every item" in words(path)


def test_evidence_never_overstates_the_binomial_tail():
    rng = np.random.default_rng(0)
    n_a, n_b = rng.integers(1, 400, (2, 300))
    n_ab = rng.integers(0, np.minimum(n_a, n_b) + 1)
    evidence = untested_evidence([count.astype(float) for count in (np.full(300, 1000), n_a, n_b, n_ab)])
    attracts = 1000 * n_ab > n_a * n_b
    law = stats.binom(n_a, n_b / 1000)
    exact = -np.where(attracts, law.logsf(n_ab - 1), law.logcdf(n_ab)) / math.log(10)
    assert ((evidence > 0) == attracts).all()
    assert (abs(evidence) <= exact + 1e-9).all()
    assert (abs(evidence) > exact - 2).all()


@pytest.mark.parametrize("order_by", [None, "lift"])
def test_untested_rules_lead_without_flukes_or_near_copies(con, path, order_by):
    rows = [
        rule("rare", "odd", (10_000, 4, 4, 4)),
        rule("gin", "tonic", (10_000, 100, 200, 95)),
        rule("tonic", "gin", (10_000, 200, 100, 95)),
        rule(["gin", "milk"], "tonic", (10_000, 50, 200, 47)),
        rule("flour", "sugar", (10_000, 400, 1000, 200)),
        rule("milk", "bread", (10_000, 5000, 5000, 2510)),
    ]
    report(table(con, rows), path, order_by=order_by)
    assert leads(path) == ["gin → tonic", "flour → sugar"]
    assert "Of the 100 baskets with gin, 95 (95%) also hold tonic, against 2.0% of all baskets." in words(
        path
    )
    assert "They are untested" in words(path)
    assert "finding" not in words(path).lower()


def test_a_sentence_names_its_segment_and_never_rounds_to_all(con, path):
    rows = [
        {"year": 2024} | rule("a", "b", (1000, 400, 500, 399)),
        {"year": None} | rule("a", "b", (10, 0, 0, 0)),
    ]
    sentence = "Where year = 2024, of the 400 baskets with a, 399 (99.8%) also hold b, against 50%"
    assert sentence in words(report(table(con, rows), path))
    assert [segment for segment, _, _ in held_rules(path)] == ["2024", "(blank)"]
    assert sentence in words(report(table(con, rows[:1]), path))
    assert "No rule rests on enough baskets" in words(report(table(con, rows[1:]), path))


def test_findings_read_with_their_names_customers_and_worth(con, path):
    def finding(sides, labels, n_ab, expected, log10_p):
        figures = {
            "expected": expected,
            "log10_p": log10_p,
            "n_customers": 41,
            "excess_value": n_ab - expected,
        }
        names = {"antecedent_labels": labels[:1], "consequent_labels": labels[1:]}
        return rule(*sides, (1000, 100, 300, n_ab), **figures, **names)

    rows = [
        finding((3, 4), ["milk", "milk"], 0, 35.0, -9.0),
        finding((1, 2), ["gin", "tonic"], 90, 40.0, -20.0),
    ]
    text = words(report(table(con, rows), path))
    assert leads(path) == ["gin → tonic", "milk [3] → seldom milk [4]"]
    assert "2 findings" in text
    assert "also hold tonic, where chance would give 40%. This rests on 41 customers." in text
    assert "none also holds milk [4], where chance would give 35%" in text
    assert "The shortfall is worth 35.00." in text


def test_every_finding_of_discover_is_put_in_words(path):
    findings = rulesql.discover(EXAMPLES / "shop.csv", basket="order_id", item="product")
    sides = findings.select("antecedent, consequent").fetchall()
    assert leads(report(findings, path)) == [f"{' + '.join(a)} → {b[0]}" for a, b in sides]


def test_what_is_bought_next_is_not_said_to_be_in_the_basket(con, path):
    rules = table(con, [rule("printer", "ink", within="30 days")])
    assert "90 (90%) were followed by ink within 30 days" in words(report(rules, path))


def test_the_graph_of_the_pupils_has_every_exercise(con, path):
    answers = con.read_csv(str(EXAMPLES / "pupils.csv")).select("* exclude (pupil)")
    report(rulesql.mine(answers, columns="*", max_len=2), path)
    assert set(graph_labels(path)) == set(answers.columns)


def test_long_names_that_differ_in_the_middle_get_different_labels(con, path):
    names = [
        f"Organic wholemeal stone-ground {kind} in a recycled paper bag" for kind in ("rye", "oat", "spelt")
    ]
    labels = graph_labels(report(table(con, [rule(name, "yeast") for name in names]), path))
    assert set(labels) == {*names, "yeast"}
    assert len(set(labels.values())) == 4
    assert max(map(len, labels.values())) <= 30


def test_settings_figures_and_meanings_are_shown_but_no_folder_or_data(con, path, tmp_path):
    rules = table(con, [rule("a", "b")]).select("*, zhang(n, n_a, n_b, n_ab) as zhang")
    settings = {
        "source": tmp_path / "sales.csv",
        "labels": (r"C:\Users\me\names.csv", con.sql("select 'secret' as name")),
        "split": "/",
        "top": None,
    }
    text = words(report(rules, path, settings=settings, figures={"My curve": plots.measure_curve("ipee")}))
    assert "Settings source sales.csv labels names.csv, a table split / ranked by evidence" in text
    assert f"zhang {REGISTRY['zhang'].meaning}" in text
    assert "My curve" in text


def test_the_note_says_what_was_written(con, path, caplog):
    rows = [{"month": datetime.date(2024, month, 1)} | rule("a", "b") for month in (1, 2)]
    with caplog.at_level(logging.INFO, "rulesql"):
        report(table(con, rows), path)
    assert caplog.messages == [f"Wrote {path}, which holds all 2 rules."]


def test_a_column_that_is_no_segment_changes_no_rule(con, path):
    rules = rulesql.mine(EXAMPLES / "shop.csv", basket="order_id", item="product", by="region", max_len=2)
    before = held_rules(report(rules, path)), leads(path)
    assert (held_rules(report(rules.select("row_number() over () as id, *"), path)), leads(path)) == before


def test_no_rules_is_a_page_too(con, tmp_path):
    assert "No rule passed" in words(report(table(con, [rule("a", "b")]).limit(0), tmp_path / "page.html"))


def test_a_comparison_shows_each_rule_in_both_groups(path):
    # Tea goes with jam more surely than gin does with tonic, but alike in both years.
    baskets = {
        "tea jam": (200, 200),
        "gin tonic": (40, 10),
        "gin": (10, 40),
        "tonic": (10, 40),
        "figs": (140, 110),
    }
    rows = [
        (year, items.split())
        for items, counts in baskets.items()
        for year, count in zip((2023, 2024), counts, strict=True)
        for _ in range(count)
    ]
    sales = pd.DataFrame(rows, columns=["year", "items"])
    changed = rulesql.compare(sales, item="items", between="year")
    text = words(report(changed, path))
    assert leads(path)[0] == "gin → tonic"
    assert (
        "Where year = 2023, of the 50 baskets with gin, 40 (80%) also hold tonic, "
        "against 13% of all baskets there. "
        "Where year = 2024, of the 50 baskets with gin, 10 (20%) also hold tonic"
    ) in text
    assert "What differs" in text
    assert "untested" not in text
    assert held_rules(path)[:2] == [(year, ("gin",), ("tonic",)) for year in ("2023", "2024")]
    assert "No rule differs" in words(report(changed.limit(0), path))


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
    assert re.search(f"Spring.*007 → O'Neil.*source rules.{suffix}", words(tmp_path / "page.html"))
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
