import datetime
import subprocess
import sys

import duckdb
import numpy as np
import pytest
from matplotlib.colors import to_hex

import rulesql
from rulesql import plots
from rulesql.measures import REGISTRY
from rulesql.plots import canvas
from rulesql.ruletable.scores import Score
from rulesql.ruletable.short_names import short_names
from tests.measures import exact
from tests.plots.tables import AWKWARD, rule, store_run, table, texts


@pytest.fixture(scope="module")
def con():
    return rulesql.connect()


def test_scatter_places_each_rule_by_measures_that_the_table_lacks(con):
    rules = table(con, [rule("a", "b", (100, 20, 50, 18)), rule("b", "a", (100, 50, 20, 5))])
    points = plots.scatter(rules).axes[0].collections[0]
    by_place = dict(zip(map(tuple, points.get_offsets().tolist()), points.get_facecolors(), strict=True))
    assert set(by_place) == {(0.18, 0.9), (0.05, 0.1)}
    attracting, repelling = by_place[0.18, 0.9], by_place[0.05, 0.1]
    assert attracting[2] > attracting[0]
    assert repelling[2] < repelling[0]


def test_scatter_says_what_it_leaves_out(con):
    rules = table(con, [rule(i, -1, (1000, 100, 300, 1 + i)) for i in range(100)])
    figure = plots.scatter(rules, sample=30)
    assert len(figure.axes[0].collections[0].get_offsets()) == 30
    assert "An even sample of 30 of the 100 rules" in texts(figure)
    assert "Rules: 100; 1 with an infinite or NULL score are not drawn" in texts(
        plots.scatter(rules, y="conviction")
    )


@pytest.mark.parametrize("name", REGISTRY)
def test_every_known_score_has_a_colour(name):
    every = np.array([exact.value(name, counts) for counts in exact.small_tables(3)])
    for scores in (every, every[:1], every[-1:]):
        colours = canvas.colours_of(scores, canvas.colour_scale(Score(name, scores, REGISTRY[name]), scores))
        np.testing.assert_array_equal(colours[:, 3], ~np.isnan(scores))


def test_matrix_puts_each_score_under_its_two_sides(con):
    examples = {("a", "x"): 90, ("b", "x"): 60, ("b", "y"): 45, ("rare", "x"): 3, ("a", "z"): 6}
    rules = table(con, [rule(a, b, (1000, 100, 300, n_ab)) for (a, b), n_ab in examples.items()])
    axes = plots.matrix(rules, rows=2, columns=2).axes[0]
    rows, columns = (
        [label.get_text() for label in axis.get_ticklabels()] for axis in (axes.yaxis, axes.xaxis)
    )
    cells = {
        (rows[int(t.get_position()[1])], columns[int(t.get_position()[0])]): t.get_text() for t in axes.texts
    }
    assert cells == {("a", "x"): "3.00", ("b", "x"): "2.00", ("b", "y"): "1.50"}


def test_matrix_drops_a_consequent_that_none_of_its_rows_has(con):
    examples = {("a", "x"): 90, ("b", "y"): 60, ("a", "z"): 6}
    rules = table(con, [rule(a, b, (1000, 100, 300, n_ab)) for (a, b), n_ab in examples.items()])
    assert [label.get_text() for label in plots.matrix(rules, rows=1).axes[0].get_xticklabels()] == ["x", "z"]


def test_over_time_keeps_gaps_and_the_spacing_of_dates(con):
    days = [datetime.date(2024, month, 1) for month in (1, 2, 6)]
    rows = [{"month": day} | rule("a", "b", (1000, 100, 300, 10 * day.month)) for day in reversed(days)]
    rows += [{"month": days[1]} | rule("c", "d", (1000, 100, 300, 5))]
    figure = plots.over_time(table(con, rows))
    first, second = figure.axes[0].lines
    assert (list(first.get_xdata()), list(first.get_ydata())) == (days, [0.1, 0.2, 0.6])
    np.testing.assert_array_equal(second.get_ydata(), [np.nan, 0.05, np.nan])
    assert {"a → b", "c → d", "2024-06-01"} <= set(texts(figure))
    assert "The 1 of 2 rules with the most examples" in texts(plots.over_time(table(con, rows), top=1))


def test_over_time_draws_a_line_for_each_other_segment(con):
    rules = table(
        con, [{"shop": s, "quarter": q} | rule("a", "b") for s in ("N", None) for q in ("Q1", "Q2")]
    )
    assert {"a → b (N)", "a → b (None)"} <= set(texts(plots.over_time(rules, period="quarter")))
    with pytest.raises(rulesql.InputError, match="name one of shop, quarter"):
        plots.over_time(rules)
    with pytest.raises(rulesql.InputError, match="by="):
        plots.over_time(table(con, [rule("a", "b")]))


def test_a_curve_has_the_exact_values_over_the_possible_counts():
    small, large = (
        plots.measure_curve("ip3e", n=100, n_a=20, n_b=90, scales=(1, 5), omega=1.5).axes[0].lines[:2]
    )
    for line, g in ((small, 1), (large, 5)):
        expected = [
            exact.value("ip3e", (100 * g, 20 * g, 90 * g, 20 * g - c), 1.5) for c in range(10 * g + 1)
        ]
        np.testing.assert_allclose(line.get_ydata(), expected)
    with pytest.raises(rulesql.InputError, match="at most n"):
        plots.measure_curve(n=10)


def test_item_text_stays_text(con):
    rules = table(con, [{"when": "$a$"} | rule(item, "bell\x07") for item in AWKWARD])
    assert {*AWKWARD, "bell "} <= set(texts(plots.matrix(rules)))
    assert {"$a$", *(f"{item} → bell " for item in AWKWARD)} <= set(texts(plots.over_time(rules, top=9)))


def test_long_names_that_differ_in_the_middle_can_be_told_apart(con):
    kinds = ("rye", "oat", "spelt")
    names = [f"Organic wholemeal stone-ground {kind} in a recycled brown paper bag" for kind in kinds]
    rules = table(con, [{"week": 1} | rule(name, "yeast") for name in names])
    for plot in (plots.matrix, plots.over_time, plots.implicative_graph):
        labels = [text for text in texts(plot(rules)) if text.startswith("Organic")]
        assert [sum(kind in label for label in labels) for kind in kinds] == [1, 1, 1]


@pytest.mark.parametrize("seed", range(3))
def test_different_texts_never_share_a_short_name(seed):
    rng = np.random.default_rng(seed)
    texts = {"".join(rng.choice(["a", "b"], 60, p=[0.97, 0.03])) for _ in range(200)}
    assert len(set(short_names(texts, 18).values())) == len(texts)


@pytest.mark.parametrize("plot", [plots.scatter, plots.matrix, plots.over_time])
def test_an_empty_table_gives_a_figure_that_says_so(con, plot):
    assert texts(plot(table(con, [{"week": 1} | rule("a", "b")]).limit(0))) == ["There are no rules to draw."]


def test_rules_without_counts_are_sent_to_rescore(con):
    with pytest.raises(rulesql.InputError, match="rescore"):
        plots.scatter(con.sql("select ['a'] as antecedent, ['b'] as consequent"))


def test_cascade_plots_show_the_stored_errors():
    con = duckdb.connect()
    store_run(con)
    shown = texts(plots.cascade_ranking(con))
    assert shown.index("good") < shown.index("$noisy$")
    assert {"25.0%  ·  won 2, lost 0, p = 0.5", "dummy with labels; dashed: alone, 30.0%"} <= set(shown)

    figure = plots.cascade_gains(con, "first", learner="dummy")
    bars = [
        [(round(bar.get_width(), 6), to_hex(bar.get_fc())) for bar in axes.patches] for axes in figure.axes
    ]
    assert bars == [[(5, canvas.BLUE)] * 2, [(-1, "#f1cdb7")] * 2]
    assert "<b>one</b>" in texts(figure)
    with pytest.raises(rulesql.InputError, match="it has dummy"):
        plots.cascade_gains(con, learner="svm")

    con.execute(
        "delete from cascade_errors where (clusterer = 'good') = (dataset = 'two') and clusterer <> 'none'"
    )
    assert "dummy with labels: no data set was finished by every clusterer" in texts(
        plots.cascade_ranking(con)
    )


def test_a_plot_shows_in_a_notebook_without_pyplot():
    script = """
import sys, matplotlib
before = dict(dict.items(matplotlib.rcParams))
from rulesql import plots
assert plots.measure_curve("ipee")._repr_png_().startswith(b"\\x89PNG")
assert "matplotlib.pyplot" not in sys.modules and before == dict(dict.items(matplotlib.rcParams))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
