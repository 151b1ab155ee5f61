"""`where`, `top`, `alpha`, and the limits."""

import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from math import comb

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import rulesql
from rulesql.baskets import load_baskets
from rulesql.mining import budget, collector, miner, search
from rulesql.options.mining import Constraints
from rulesql.options.shape import Shape
from rulesql.runtime import progress
from tests.mining import naive
from tests.mining.naive import counts_of, long_table, random_baskets, spelled

SIXTY = [set(range(60))] * 2


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(search, "_BATCH", 200)
    monkeypatch.setattr(collector, "_CANDIDATES", 100)


def ranked(rules, name):
    """Rows by the documented order, worked out in Python."""
    sign = -1 if rulesql.measures.REGISTRY[name].higher_is_better else 1

    def key(row):
        ties = (-row["lift"], -row["n_ab"], row["antecedent"], row["consequent"])
        return row[name] is None, sign * (row[name] or 0), *ties

    return sorted(rules.to_arrow_table().to_pylist(), key=key)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", ["confidence", "ip3e", "implication_index", "conviction"])
@pytest.mark.parametrize("seed", range(3))
def test_top_is_the_head_of_the_ranking_in_each_segment(mine, name, seed):
    frame = long_table(random_baskets(seed) + random_baskets(5)).to_pandas().eval("part = basket % 3")
    options = {"min_count": 1, "measures": [name, "lift"], "by": "part"}
    everything = ranked(mine(frame, **options), name)
    assert mine(frame, order_by=name, top=7, **options).to_arrow_table().to_pylist() == [
        row for part in range(3) for row in [row for row in everything if row["part"] == part][:7]
    ]


def test_ties_break_by_the_items(mine):
    everything = mine(spelled(("abcd", 5)), max_len=4, order_by="lift")
    assert everything.to_arrow_table().to_pylist() == ranked(everything, "lift")
    assert len(everything) == 28
    assert (
        mine(spelled(("abcd", 5)), max_len=4, order_by="lift", top=3).fetchall() == everything.fetchall()[:3]
    )


def test_the_ranking_measure_need_not_be_shown(mine):
    assert mine(spelled(("ab", 2)), measures="lift", order_by="ip3e", top=1).columns[-2:] == ["n_ab", "lift"]


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    "where", ["ip3e >= 0.2 and n_ab > 2", "PHI > 0.01", "len(antecedent) = 2 and 3 in consequent"]
)
def test_where_equals_a_filter_afterwards(mine, where):
    baskets = random_baskets(5) + random_baskets(2)
    expected = mine(baskets, measures=["ip3e", "phi"]).filter(where)
    assert (
        counts_of(mine(baskets, where=where, measures=[], max_rules=len(expected)))
        == counts_of(expected)
        != {}
    )


def test_the_default_order_puts_attraction_first(mine):
    baskets = spelled(("ab", 30), ("a", 2), ("b", 60), ("cd", 5), ("c", 10), ("d", 15), ("bc", 3))
    rules = rulesql.best_first(mine(baskets, measures=[])).fetchall()
    assert ["".join(a + b) for a, b, *_ in rules] == ["ab", "ba", "cd", "dc", "bc", "cb"]


@pytest.mark.parametrize("test", ["fisher", "ipee"])
@pytest.mark.parametrize("correction", ["bonferroni", "holm", "bh"])
def test_alpha_corrects_for_every_possible_rule(mine, correction, test):
    rng = random.Random(0)
    baskets = [
        {item for item in range(7) if rng.random() < mood} for mood in rng.choices([0.35, 0.75], k=260)
    ]
    found = naive.mine(baskets, min_count=45)
    p_values = {
        rule: stats.hypergeom.sf(n_ab - 1, n, n_a, n_b)
        if test == "fisher"
        else stats.binom.sf(n_ab - 1, n_a, 0.5)
        for rule, (n, n_a, n_b, n_ab) in found.items()
    }
    total = 2 * comb(7, 2) + 3 * comb(7, 3)
    padded = np.array(sorted(p_values.values()) + [1] * (total - len(found)))
    adjusted = {
        "bonferroni": padded * total,
        "holm": np.maximum.accumulate(padded * np.arange(total, 0, -1)),
        "bh": stats.false_discovery_control(padded),
    }[correction]
    expected = sorted(found, key=p_values.get)[: (adjusted <= 0.05).sum()]
    assert 0 < len(expected) < len(found)
    assert set(counts_of(mine(baskets, min_count=45, alpha=0.05, correction=correction, test=test))) == set(
        expected
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_space_searched_follows_the_constraints(con, seed):
    options = naive.random_options(seed, range(7)) | {"min_count": 1, "min_support": 0, "min_confidence": 0}
    shape = Shape(basket="basket", item="item")
    _, baskets = load_baskets(long_table([set(range(7))]), con, shape)
    sizes = {name: value for name, value in options.items() if not name.startswith("min")}
    max_consequent = sizes.pop("max_consequent", 1)
    roles = miner.Roles.of(con, baskets, Constraints(**sizes), max_consequent)
    assert miner.possible_rules(baskets, roles) == len(naive.mine([set(range(7))], **options))


def test_noise_gives_no_rule_and_a_planted_rule_survives(con):
    def significant(seed, planted):
        cells = np.random.default_rng(seed).random((400, 15)) < 0.25
        cells[:200, 1] |= cells[:200, 0] & planted
        return counts_of(rulesql.mine(pd.DataFrame(cells).add_prefix("x"), con=con, columns="*", alpha=0.05))

    assert sum(bool(significant(seed, False)) for seed in range(60)) <= 3
    assert all((("x0",), ("x1",)) in significant(seed, True) for seed in range(5))


@pytest.mark.parametrize("options", [{}, {"order_by": "lift", "top": 3, "min_confidence": 0.5}])
def test_an_endless_search_is_refused(mine, options, monkeypatch):
    monkeypatch.setattr(budget, "MAX_RULES", 1_000_000 if options else budget.MAX_RULES)
    with pytest.raises(rulesql.LimitError, match="max_rules"):
        mine(SIXTY, max_len=60, max_rules=budget.MAX_RULES, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_cap_on_the_process_gives_a_refusal_too():
    script = """import resource, pyarrow, rulesql
baskets = pyarrow.table({"items": [list(range(60))] * 2})
rulesql.mine(baskets, item="items")
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**29,) * 2)
rulesql.mine(baskets, item="items", max_len=60, min_confidence=0.5)"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False, timeout=120
    )
    assert "LimitError: ran out of memory" in done.stderr


def test_max_rules_is_inclusive(mine, monkeypatch):
    monkeypatch.setattr(miner, "MAX_RULES", 1)
    for options in ({}, {"min_confidence": 0.5}):
        assert len(mine(spelled(("abcd", 5)), max_len=4, max_rules=28, **options)) == 28
        with pytest.raises(rulesql.LimitError, match="max_rules=27"):
            mine(spelled(("abcd", 5)), max_len=4, max_rules=27, **options)


def test_the_memory_limit_of_the_connection_is_kept():
    con = duckdb.connect(config={"memory_limit": "40MB"})
    options = {"con": con, "basket": "basket", "item": "item", "max_len": 4, "measures": []}
    with pytest.raises(rulesql.LimitError, match="memory_limit"):
        rulesql.mine(long_table(SIXTY), **options)
    assert (
        len(rulesql.mine(long_table(SIXTY), where="consequent = [0] and len(antecedent) = 1", **options))
        == 59
    )


def test_limits_on_the_source(mine):
    with pytest.raises(rulesql.LimitError, match="100,001 different items"):
        mine([set(range(100_001))])
    with pytest.raises(rulesql.LimitError, match="give negate a list"):
        mine([{i} for i in range(20_000)], negate=True)
    with pytest.raises(rulesql.LimitError, match="leave it out of columns"):
        rulesql.mine(pa.table({"id": pa.array(np.arange(1_000_001)).cast("string")}), columns="id")


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_threads_and_leaves_the_connection_usable(mine, monkeypatch):
    grow, before = search.Search._grow, threading.active_count()

    def interrupted(self, first, *rest):
        if first == 0:
            os.kill(os.getpid(), signal.SIGINT)
        return grow(self, first, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(search.Search, "_grow", interrupted)
        mine(SIXTY, max_len=60, min_confidence=0.5)
    assert threading.active_count() == before
    assert len(mine(spelled(("ab", 2)))) == 2


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_reaches_mine_rules_on_another_thread(monkeypatch):
    con, grow = rulesql.connect(), search.Search._grow
    con.from_arrow(long_table(SIXTY)).create("sales")

    def interrupted(self, first, *rest):
        os.kill(os.getpid(), signal.SIGINT)
        return grow(self, first, *rest)

    monkeypatch.setattr(search.Search, "_grow", interrupted)
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with ThreadPoolExecutor(1) as pool:
            query = "from mine_rules(sales, basket, item, max_len := 60, min_confidence := 0.5)"
            error = pool.submit(lambda: con.execute(query).fetchall()).exception()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert "interrupt" in str(error).lower()
    assert len(con.table("sales")) == 120


@pytest.mark.parametrize("watched", [True, False])
def test_progress_shows_only_to_a_person(mine, watched, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(progress, "is_watched", lambda: watched)
    mine(spelled(("ab", 2)))
    assert ("Counting" in capsys.readouterr().err) == watched


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("list_has_any(antecedent, ['gin', 'milk'])", lambda items: bool({"gin", "milk"} & items)),
        ("list_has_all(antecedent, ['gin'])", lambda items: "gin" in items),
    ],
)
def test_functions_of_lists_see_the_items(con, pytestconfig, condition, holds):
    shop = pytestconfig.rootpath / "examples" / "shop.csv"
    options = {"con": con, "basket": "order_id", "item": "product", "min_count": 2}
    rules = rulesql.mine(shop, **options)
    expected = [row for row in rules.fetchall() if holds(set(row[0]))]
    assert rules.filter(condition).fetchall() == expected != []
    assert rulesql.mine(shop, where=condition, **options).fetchall() == expected
