"""Which rules the implicative graph draws."""

import random
from itertools import combinations

import pyarrow as pa
import pytest

from rulesql import implicative
from rulesql.implicative.edges import implicative_edges


def edges(rules, **options):
    return implicative_edges(rules, **options).select("antecedent[1], consequent[1]").fetchall()


def leads(arrows, source, target):
    reached = {source}
    for _ in arrows:
        reached |= {b for a, b in arrows if a in reached}
    return target in reached


@pytest.mark.parametrize("seed", range(6))
def test_an_arrow_gives_way_only_to_a_path_as_strong_and_top_cuts_afterwards(seed):
    rng = random.Random(seed)
    choices = [rng.uniform(0.95, 1) for _ in range(rng.choice([3, 100]))]
    scores = {
        pair: rng.choice(choices) for pair in combinations(rng.sample(range(12), 12), 2) if rng.random() < 0.7
    }
    rules = pa.Table.from_pylist(
        [
            {"antecedent": [a], "consequent": [b], "implication_intensity": score}
            for (a, b), score in scores.items()
        ]
    )
    expected = [
        pair
        for pair in sorted(scores, key=lambda pair: (-scores[pair], pair))
        if not leads([other for other in scores if other != pair and scores[other] >= scores[pair]], *pair)
    ]
    assert edges(rules) == expected
    for top in (1, 2, 12, 500):
        assert edges(rules, top=top) == expected[:top]


def test_the_strongest_arrows_of_a_real_table_are_drawn(data):
    pairs = implicative.pairs(data / "reference" / "rchic" / "verbagg.csv")
    ranked = pairs.select("antecedent[1], consequent[1]").fetchall()
    strongest = [pair for place, pair in enumerate(ranked) if pair[::-1] not in ranked[:place]]
    assert edges(pairs, top=10) == strongest[:10]


def test_graded_pairs_have_arrows(data):
    pairs = implicative.pairs(data / "reference" / "rchic" / "bfi200.csv")
    assert edges(pairs)[0] == ("N1", "N2")


def test_pairs_with_unknown_cells_are_one_segment():
    assert edges(implicative.pairs("examples/pupils.csv", basket="pupil"), top=1) == [
        ("fraction4", "fraction3")
    ]
