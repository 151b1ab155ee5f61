"""Pairs, trees and contributions against a naive reference, and against rchic."""

import re
from itertools import permutations

import duckdb
import mpmath as mp
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rulesql
from rulesql import implicative, measures
from rulesql.plots.trees import cohesion_tree, similarity_tree
from tests.implicative import naive

TREES = {"cohesion": implicative.cohesion_tree, "similarity": implicative.similarity_tree}
PUPILS = {"source": "examples/pupils.csv", "basket": "pupil"}


def survey(seed, rows=70, size=6, steps=1, blanks=0.0):
    """Answers from 0 to 1 in so many steps, which follow two traits."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(rows, 2))
    table = {}
    for i in range(size):
        latent = traits[:, i % 2] + rng.normal(rng.uniform(-1, 1), 0.8, rows)
        values = np.round(steps / (1 + np.exp(-latent))) / steps
        table[f"v{i}"] = [None if rng.random() < blanks else float(value) for value in values]
    return table


def rows_of(relation):
    return relation.to_arrow_table().to_pylist()


def assert_same_levels(found, expected):
    assert [row["level"] for row in found] == list(range(1, len(expected) + 1))
    for row, level in zip(found, expected, strict=True):
        for name, value in level.items():
            assert row[name] == (pytest.approx(value, rel=1e-9) if name in TREES else value)


SURVEYS = [
    (survey(1), "poisson"),
    (survey(2, blanks=0.1), "poisson"),
    (survey(3), "normal"),
    (survey(4, steps=5, blanks=0.1), "normal"),
    (survey(5, size=3) | {f"w{name}": values for name, values in survey(5, steps=4).items()}, "poisson"),
]


@pytest.mark.parametrize(("table", "law"), SURVEYS)
def test_pairs_and_trees_equal_the_formulas(table, law):
    pairs = implicative.pairs(pa.table(table), law=law)
    found = {(row["antecedent"][0], row["consequent"][0]): row for row in rows_of(pairs)}
    assert found.keys() == set(permutations(table, 2))
    with mp.workdps(40):
        for names, row in found.items():
            intensity, similarity = naive.pair(table, *names, law)
            expected = [float(intensity), float(similarity), float(naive.cohesion(intensity))]
            assert [row["implication_intensity"], row["similarity"], row["cohesion"]] == pytest.approx(
                expected
            )
        for index, make in TREES.items():
            assert_same_levels(rows_of(make(pairs)), naive.tree(table, index, law))


def test_trees_tell_apart_cohesions_that_round_to_one():
    rng = np.random.default_rng(0)
    common = rng.random(4000) < 0.5
    flips = {"a": 0.03, "b": 0.02, "c": 0.001, "d": 0.01}
    table = {
        name: (common ^ (rng.random(4000) < share)).astype(int).tolist() for name, share in flips.items()
    }
    pairs = implicative.pairs(pa.table(table), law="normal")
    tree = rows_of(implicative.cohesion_tree(pairs))
    assert [row["cohesion"] for row in tree] == [1, 1, 1]
    with mp.workdps(600):
        assert_same_levels(tree, naive.tree(table, "cohesion", "normal"))


def test_binary_pairs_are_the_rules_that_mine_finds():
    names = ["confidence", "implication_index", "implication_intensity", "implifiance"]
    mined = rulesql.mine(**PUPILS, columns="*", max_len=2, min_count=1, measures=names)
    shown = f"antecedent[1], consequent[1], {', '.join([*measures.COUNTS, *names])}"
    expected = mined.select(shown).fetchall()
    found = {row[:2]: row[2:] for row in implicative.pairs(**PUPILS).select(shown).fetchall()}
    assert len(expected) > 1000
    for row in expected:
        assert found[row[:2]] == pytest.approx(row[2:], rel=1e-9)


@pytest.mark.parametrize("name", ["bfi200", "verbagg"])
def test_rchics_results(data, name):
    """Where rchic takes Poisson's law for a pair and where the normal one, so does this test."""
    folder = data / "reference" / "rchic"
    normal, poisson = (
        implicative.pairs(folder / f"{name}.csv", law=law).df() for law in ("normal", "poisson")
    )
    for frame in (normal, poisson):
        frame.index = frame["antecedent"].str[0] + " -> " + frame["consequent"].str[0]
    mixed = normal.copy()
    if name == "verbagg":
        expected = normal["n_a"] * (normal["n"] - normal["n_b"]) / normal["n"]
        few = normal.index[(expected <= 5) | (normal["n_a"] - normal["n_ab"] < 48)]
        for column in ("implication_intensity", "intensity_log_odds"):
            mixed.loc[few, column] = poisson.loc[few, column]
    theirs = (
        pd.read_csv(folder / f"{name}_pairs.csv", skipinitialspace=True, index_col=0).loc[mixed.index] / 100
    )
    assert mixed["implication_intensity"].tolist() == pytest.approx(
        theirs["classical index"].tolist(), abs=1e-5
    )
    assert mixed["similarity"].tolist() == pytest.approx(theirs["classical simi"].tolist(), abs=1e-5)

    for index, make in TREES.items():
        theirs, ours = pd.read_csv(folder / f"{name}_{index}_tree.csv"), make(mixed).df()
        classes = [
            [*left, *right] for left, right in zip(ours["antecedent"], ours["consequent"], strict=True)
        ]
        their_classes = [re.findall(r"\w+", text) for text in theirs["class"]]
        assert sorted(classes) == sorted(their_classes)
        # rchic's single precision ties the first levels, and so may order them otherwise.
        assert ours[index].tolist() == pytest.approx(theirs[index].tolist(), abs=1e-5)
        assert ours["significant"].tolist() == theirs["significant"].astype(bool).tolist()


@pytest.mark.parametrize(("table", "law"), SURVEYS)
def test_contributions_equal_the_formulas(table, law):
    rng = np.random.default_rng(0)
    groups = [rng.choice(["x", "y", "z", None]) for _ in table["v0"]]
    answers = pa.table(table | {"group": groups, "who": range(len(groups))})
    tree = implicative.cohesion_tree(implicative.pairs(answers, law=law, basket="who", supplementary="group"))
    levels = rows_of(tree)
    by_category = rows_of(implicative.contributions(tree, answers, supplementary=["group"]))
    by_individual = rows_of(implicative.individual_contributions(tree, answers, "who"))
    assert len(by_category) == 3 * len(levels) > 0
    for level in levels:
        amounts = naive.contributions(table, levels, level)
        optimal = naive.optimal_group(amounts)
        individuals = [row for row in by_individual if row["level"] == level["level"]]
        assert [row["contribution"] for row in individuals] == pytest.approx(amounts)
        assert {row["who"] for row in individuals if row["optimal"]} == optimal
        known = {who for who, group in enumerate(groups) if group and amounts[who] is not None}
        for row in (row for row in by_category if row["level"] == level["level"]):
            members = {who for who in known if groups[who] == row["category"]}
            overlap = len(members & optimal)
            assert (row["n"], row["n_category"], row["overlap"]) == (len(known), len(members), overlap)
            assert row["contribution"] == pytest.approx(np.mean([amounts[who] for who in members]))
            assert row["risk"] == pytest.approx(
                naive.risk(len(members), len(optimal & known) / len(known), overlap)
            )


def test_a_scale_given_to_pairs_reaches_the_contributions():
    scaled = pd.DataFrame(survey(6, steps=4)).assign(gender=["f", "m"] * 35)
    likert = scaled.assign(v0=1 + 4 * scaled["v0"], v1=5 - 4 * scaled["v1"])
    results = []
    for answers, graded in ((scaled, None), (likert, {"V0": (1, 5), "v1": (5, 1)})):
        with pytest.warns(rulesql.DataWarning, match=r"columns of text \(gender\)"):
            pairs = implicative.pairs(answers, columns="*", graded=graded)
        tree = implicative.cohesion_tree(pairs).df()
        results.append(rows_of(implicative.contributions(tree, answers, supplementary=["gender"])))
    assert results[0] == results[1] != []


def test_answers_in_text_and_ticks():
    table = survey(7, size=3)
    words = pa.table({name: ["Yes" if value else "No" for value in values] for name, values in table.items()})
    ticks = pa.table({name: ["x" if value else None for value in values] for name, values in table.items()})
    expected = implicative.pairs(pa.table(table)).select("n, n_a, n_b, n_ab").fetchall()
    for pairs in (
        implicative.pairs(words.append_column("town", [["Ys"] * 70]), present="Yes", supplementary="town"),
        implicative.pairs(words, ["v0=Yes", "v1=Yes", "v2=Yes"]),
        implicative.pairs(ticks, present="x"),
    ):
        assert pairs.select("n, n_a, n_b, n_ab").fetchall() == expected
    tree = implicative.cohesion_tree(implicative.pairs(words, list(table)))
    assert len(implicative.contributions(tree, words, "v1")) == 2 * len(tree) > 0


@pytest.mark.parametrize("blank", ["?", "", "NA"])
def test_a_blank_in_text_is_no_answer(blank):
    table = pa.table({"a": ["y", "y", "y", "n", blank, blank], "b": ["y", "y", "n", "n", "y", "n"]})
    pairs = implicative.pairs(table, present="y").filter("antecedent = ['a=y']")
    assert pairs.select("n, n_a, n_b, n_ab").fetchall() == [(4, 3, 2, 2)]
    assert len(implicative.pairs(table, ["a", "b"])) == 4 * 3
    named = implicative.pairs(table, [f"a={blank}", "b=y"]).filter("consequent = ['b=y']")
    assert named.select("n, n_a, n_b, n_ab").fetchall() == [(6, 2, 3, 1)]


def test_an_answer_that_nobody_gave_is_named():
    with pytest.raises(rulesql.InputError, match="none of them holds the answer 'yes'"):
        implicative.pairs(pa.table({"a": ["Yes", "No"], "b": ["No", "Yes"]}), present="yes")


def test_a_variable_that_never_varies_joins_no_class():
    table = survey(1, size=3) | {"never": [0] * 70, "always": [1] * 70}
    with pytest.warns(rulesql.DataWarning, match="never, always"):
        pairs = implicative.pairs(pa.table(table))
    assert not re.search("never|always", str(implicative.cohesion_tree(pairs).fetchall()))
    assert "never" not in str(implicative.similarity_tree(pairs).fetchall())


def test_no_setting_or_order_of_rows_changes_a_tree():
    con = duckdb.connect()
    con.execute(
        "set default_order = 'desc'; set integer_division = true; set default_collation = 'nocase';"
        "set arrow_output_version = '1.4'; set produce_arrow_string_view = true;"
        "set arrow_output_list_view = true"
    )
    answers = pa.table(survey(4, steps=5) | {"gender": ["f", "F"] * 35})
    usual, pairs = (implicative.pairs(answers, supplementary="gender", con=each) for each in (None, con))
    for make in TREES.values():
        assert make(pairs.order("sum_ab")).fetchall() == make(usual).fetchall()
    found, expected = (
        implicative.contributions(implicative.cohesion_tree(each), answers, "gender").fetchall()
        for each in (pairs, usual)
    )
    assert found == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"c runs from 1 to 9.*graded=\{'c'"),
        ({"graded": {"c": (1, 6)}}, "c holds 9, outside"),
        ({"graded": {"c": 6}}, "two ends"),
        ({"graded": ["c"]}, "graded gives each column"),
        ({"graded": {"z": (0, 1)}}, "no column 'z'"),
        ({"columns": ["a"]}, "at least two"),
        ({"law": "binomial"}, "law is"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(rulesql.InputError, match=message):
        implicative.pairs(pa.table({"a": [0, 1, 1], "b": [0, 0, 1], "c": [1, 9, 2]}), **options)


def test_a_part_of_the_pairs_or_of_a_tree_is_refused():
    pairs = implicative.pairs(**PUPILS)
    with pytest.raises(rulesql.InputError, match="each ordered pair"):
        implicative.cohesion_tree(pairs.filter("implication_intensity > 0.9"))
    with pytest.raises(rulesql.InputError, match="lacks a level"):
        cohesion_tree(implicative.cohesion_tree(pairs).filter("significant"))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_saved_pairs_give_the_same_tree(tmp_path, suffix):
    table = {name.removeprefix("v"): values for name, values in survey(4, steps=5).items()}
    pairs = implicative.pairs(pa.table(table))
    rulesql.save(pairs, tmp_path / f"pairs.{suffix}")
    assert (
        implicative.cohesion_tree(tmp_path / f"pairs.{suffix}").fetchall()
        == implicative.cohesion_tree(pairs).fetchall()
    )


def test_past_the_memory_limit():
    con = duckdb.connect(config={"memory_limit": "100MB"})
    with pytest.raises(rulesql.LimitError, match="fewer columns"):
        implicative.pairs(pa.table({f"v{i}": [0, 1] for i in range(500)}), con=con)


@pytest.mark.parametrize(("index", "draw"), [("cohesion", cohesion_tree), ("similarity", similarity_tree)])
def test_a_plot_shows_each_variable_and_level(index, draw, tmp_path):
    table = {f"${name} & more$": values for name, values in survey(1).items()}
    tree = TREES[index](implicative.pairs(pa.table(table)))
    figure = draw(tree)
    figure.savefig(tmp_path / "tree.svg")
    [axes] = figure.axes
    assert sorted(text.get_text() for text in axes.get_yticklabels()) == sorted(table)
    bold = [text.get_fontweight() == "bold" for text in axes.get_xticklabels()]
    assert bold == [row["significant"] for row in rows_of(tree)]
    assert len(axes.lines) == len(tree) * (4 if index == "cohesion" else 3)
