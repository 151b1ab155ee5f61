import itertools
import random

import numpy as np
import pytest
from matplotlib.patches import FancyBboxPatch, Polygon

import rulesql
from rulesql import plots
from rulesql.implicative.layout import lay_out
from tests.plots.tables import AWKWARD, rule, table, texts


@pytest.fixture(scope="module")
def con():
    return rulesql.connect()


def scored(con, scores):
    return table(con, [rule(a, b, implication_intensity=score) for (a, b), score in scores.items()])


def edges(rules, *args, **options):
    found = plots.implicative_edges(rules, *args, **options).select("antecedent[1], consequent[1]")
    return found.fetchall()


def reachable(pairs, start):
    seen, frontier = set(), {start}
    while frontier:
        frontier = {b for a, b in pairs if a in frontier} - seen
        seen |= frontier
    return seen


def random_dag(seed, size=14, density=0.3):
    rng = random.Random(seed)
    return [
        pair for pair in itertools.combinations(rng.sample(range(size), size), 2) if rng.random() < density
    ]


@pytest.mark.parametrize("seed", range(8))
def test_an_edge_stays_unless_another_path_joins_its_ends(con, seed):
    pairs = random_dag(seed)
    expected = {(a, b) for a, b in pairs if b not in reachable(set(pairs) - {(a, b)}, a)}
    assert set(edges(scored(con, dict.fromkeys(pairs, 0.99)))) == expected


def test_the_weakest_rule_of_a_cycle_goes(con):
    scores = {("a", "b"): 0.99, ("b", "a"): 0.98, ("b", "c"): 0.97, ("c", "a"): 0.96}
    assert edges(scored(con, scores)) == [("a", "b"), ("b", "c")]
    assert "2 of the 4 rules drawn. Left out: 2 converse or circular." in texts(
        plots.implicative_graph(scored(con, scores))
    )


def test_the_stronger_direction_wins_when_both_intensities_round_to_1(con):
    rules = table(
        con, [rule("a", "b", (10**6, 50_000, 9000, 8000)), rule("b", "a", (10**6, 9000, 50_000, 8000))]
    )
    assert edges(rules) == [("b", "a")]


def test_the_threshold_is_inclusive_and_follows_the_direction_of_the_measure(con):
    rules = scored(con, {("a", "b"): 0.95, ("c", "d"): 0.949, ("e", "f"): None})
    assert edges(rules) == [("a", "b")]
    assert len(edges(rules, threshold=0.9)) == 2
    assert edges(rules, threshold=0.9, top=1) == [("a", "b")]
    rules = table(con, [rule("a", "b"), rule("c", "d", (1000, 100, 300, 30)), rule(["a", "c"], "d")])
    assert edges(rules, "implication_index", threshold=-2) == [("a", "b")]


def test_a_contrapositive_goes_only_if_it_repeats_the_score(con):
    a, not_a, b, not_b = ({"item": item, "present": present} for item in "ab" for present in (True, False))

    def kept(*rows):
        return edges(table(con, [rule(x, y, implication_intensity=score) for x, y, score in rows]))

    assert kept((not_b, not_a, 0.99), (a, b, 0.99)) == [(a, b)]
    assert kept((b, not_a, 0.99), (a, not_b, 0.99)) == [(a, not_b)]
    assert kept((not_b, not_a, 0.99), (a, b, 0.98)) == [(not_b, not_a), (a, b)]
    assert len(kept((a, b, 0.99), (b, a, 0.99), (not_a, not_b, 0.99), (not_b, not_a, 0.99))) == 1


@pytest.mark.parametrize(
    ("seed", "size", "density"), [(0, 14, 0.1), (1, 30, 0.04), (2, 80, 0.05), (3, 20, 0.5)]
)
def test_boxes_never_overlap_and_edges_run_forward_clear_of_them(seed, size, density):
    nodes, pairs = np.unique(random_dag(seed, size, density), return_inverse=True)
    boxes = np.column_stack(
        [np.random.default_rng(seed).uniform(0.4, 2, len(nodes)), np.full(len(nodes), 0.26)]
    )
    layout = lay_out(list(map(tuple, pairs.tolist())), boxes)
    centres = np.array([layout.centres[node] for node in range(len(nodes))])
    low, high = centres - layout.boxes / 2, centres + layout.boxes / 2
    assert ((low[:, None] < high) & (high[:, None] > low)).all(axis=2).sum() == len(nodes)
    assert (low > -1e-9).all()
    assert (high < layout.size + 1e-9).all()
    for route in layout.routes.values():
        assert (np.diff(route[:, :, 0].ravel()) > -1e-9).all()
        assert not any(
            ((low < point) & (point < high)).all(axis=1).any() for point in route[1:-1].mean(axis=1)
        )


def test_a_tree_has_no_crossing_and_a_long_chain_runs_down_the_page():
    tree = lay_out([(child, (child - 1) // 2) for child in range(1, 15)], np.full((15, 2), 0.3))
    leaves = sorted(range(7, 15), key=lambda leaf: tree.centres[leaf][1])
    parents = [tree.centres[(leaf - 1) // 2][1] for leaf in leaves]
    assert parents == sorted(parents)
    assert not tree.is_downward
    assert lay_out(list(itertools.pairwise(range(15))), np.full((15, 2), (1, 0.26))).is_downward


def test_the_figure_is_all_vectors_with_each_name_inside_its_box(con, tmp_path):
    figure = plots.implicative_graph(scored(con, dict.fromkeys(itertools.combinations(AWKWARD, 2), 0.99)))
    assert set(AWKWARD) <= set(texts(figure))
    assert len(figure.findobj(Polygon)) == len(AWKWARD) - 1
    figure.draw_without_rendering()
    boxes = [box for box in figure.axes[0].patches if isinstance(box, FancyBboxPatch)]
    for box, name in zip(boxes, figure.axes[0].texts[:-1], strict=True):
        assert box.get_window_extent().count_contains(name.get_window_extent().corners()) == 4
    for suffix, raster in (("svg", b"<image"), ("pdf", b"/Subtype /Image")):
        figure.savefig(tmp_path / f"graph.{suffix}")
        assert raster not in (tmp_path / f"graph.{suffix}").read_bytes()


def test_what_cannot_be_drawn_is_explained(con):
    weak = scored(con, {("a", "b"): 0.5})
    assert texts(plots.implicative_graph(weak)) == [
        "There is no rule between two items with implication_intensity ≥ 0.95."
    ]
    assert edges(weak) == []
    with pytest.raises(rulesql.InputError, match="range"):
        plots.implicative_graph(weak, threshold=95)
    with pytest.raises(rulesql.LimitError, match="top="):
        plots.implicative_graph(scored(con, {(i, i + 1000): 0.99 for i in range(101)}))
    with pytest.raises(rulesql.InputError, match="split by year"):
        plots.implicative_graph(table(con, [{"year": year} | rule("a", "b") for year in (1, 2)]))
