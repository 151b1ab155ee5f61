"""The miner against brute force."""

import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rulesql
from rulesql.mining import search
from tests.mining import naive
from tests.mining.naive import counts_of, long_table, random_baskets, random_options


@pytest.mark.parametrize("seed", range(150))
def test_any_options_give_the_rules_of_brute_force(mine, seed):
    baskets = random_baskets(seed)
    options = random_options(seed, set().union(*baskets))
    assert counts_of(mine(baskets, measures=[], **options)) == naive.mine(baskets, **options)


@pytest.mark.parametrize("seed", range(15))
def test_results_survive_full_buffers_and_recounted_leaves(mine, seed, monkeypatch):
    for name, value in {"_BATCH": 50, "_ROOM": 4, "_LEAVES_KEPT": 20}.items():
        monkeypatch.setattr(search, name, value)
    baskets = random_baskets(seed)
    options = random_options(seed, set().union(*baskets))
    assert counts_of(mine(baskets, measures=[], **options)) == naive.mine(baskets, **options)


def test_sparse_baskets_under_a_common_item(mine):
    """So many rare items under one root that its own baskets are walked too, not intersected."""
    rng = random.Random(0)
    baskets = [{-1, -2, *rng.sample(range(3000), 3)} for _ in range(4000)]
    options = {"min_count": 2, "max_len": 5, "antecedent_has": [-1]}
    assert counts_of(mine(baskets, **options)) == naive.mine(baskets, **options)


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
@pytest.mark.parametrize("seed", range(20))
def test_each_segment_is_mined_as_if_alone(mine, seed):
    segments = {name: random_baskets(3 * seed + i)[:300] for i, name in enumerate(["north", "south", None])}
    options = random_options(seed, range(6))
    tables = [long_table(baskets) for baskets in segments.values()]
    table = pa.concat_tables(
        table.append_column("region", pa.array([name] * len(table), pa.string()))
        for name, table in zip(segments, tables, strict=True)
    )
    table = table.take(random.Random(seed).sample(range(len(table)), len(table)))
    expected = {
        (name, *rule): counts
        for name, baskets in segments.items()
        for rule, counts in naive.mine(baskets, **options).items()
    }
    assert counts_of(mine(table, by="region", **options)) == expected


def test_rows_and_their_order_do_not_depend_on_threads():
    table = long_table([basket for seed in range(12) for basket in random_baskets(seed)])
    found = [
        rulesql.mine(
            table, con=duckdb.connect(config={"threads": threads}), basket="basket", item="item"
        ).fetchall()
        for threads in (1, 2, 7)
    ]
    assert len(found[0]) > 1000
    assert found[0] == found[1] == found[2]


def test_eight_cursors_score_and_mine_at_once():
    con = rulesql.connect()
    con.from_arrow(long_table([basket for seed in range(8) for basket in random_baskets(seed)])).create(
        "sales"
    )

    def job(number):
        with con.cursor() as cursor:
            rules = rulesql.mine("sales", con=cursor, basket="basket", item="item", min_count=number + 1)
            query = f"from rulesql.mine_rules(sales, basket, item, min_count := {number + 1}) order by all"
            return rules.select("ip3e(n, n_a, n_b, n_ab, 1.5)").fetchall(), cursor.sql(query).fetchall()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(job, range(8))) == list(map(job, range(8)))


@pytest.mark.parametrize(
    ("name", "min_count", "min_confidence", "max_len", "rules"),
    [
        ("retail", 2, 0, 2, 1_837_338),
        ("complete_journey", 3, 0.01, 2, 1_256_348),
        ("online_retail", 10, 0.1, 2, 657_488),
        ("retail", 5, 0.5, 4, 855_267),
        ("complete_journey", 5, 0.1, 3, 899_713),
        ("t10i4d100k", 10, 0.5, 4, 327_101),
        ("mushroom", 81, 0.8, 4, 347_646),
        ("chess", 1000, 0.9, 5, 805_200),
        ("adult", 49, 0.8, 5, 260_823),
    ],
)
def test_public_data_gives_as_many_rules_as_pyfim(
    mine, data, name, min_count, min_confidence, max_len, rules
):
    path = data / "baskets" / f"{name}.parquet"
    assert (
        len(mine(path, min_count=min_count, min_confidence=min_confidence, max_len=max_len, measures=[]))
        == rules
    )


def answers(n_rows, n_answers, n_columns, seed=0):
    """A wide table of text, with a fifth of its cells empty."""
    rng = np.random.default_rng(seed)
    cells = np.char.add("v", rng.integers(n_answers, size=(n_rows, n_columns)).astype(str))
    return pd.DataFrame(cells).add_prefix("c").mask(rng.random(cells.shape) < 0.2)


def capped(memory_limit):
    return duckdb.connect(config={"memory_limit": memory_limit, "threads": 2})


def test_empty_cells_are_discounted_in_segments_that_share_a_word():
    sizes = [5, 130, 64, 20, 300, 9]
    table = answers(sum(sizes), 2, 4).assign(part=np.repeat(np.arange(len(sizes)), sizes))
    rules = rulesql.mine(table.sample(frac=1, random_state=0), columns="*", by="part", min_count=1, max_len=2)
    rows = rules.select("part, antecedent[1], consequent[1], n, n_a, n_b").fetchall()
    assert {row[0] for row in rows} == set(range(len(sizes)))
    for part, antecedent, consequent, *counts in rows:
        (one, a), (other, b) = antecedent.split("="), consequent.split("=")
        known = table[table.part == part].dropna(subset=[one, other])
        assert counts == [len(known), (known[one] == a).sum(), (known[other] == b).sum()]


def test_the_bitsets_of_incomplete_rows_are_refused_past_the_memory_limit():
    with pytest.raises(rulesql.LimitError, match="columns with many distinct values"):
        rulesql.mine(answers(60_000, 8000, 3), con=capped("100MB"), columns="*", min_count=2, max_len=2)


def test_conflicts_take_no_more_memory_with_more_segments():
    table = answers(1500, 25, 2).assign(part=np.arange(1500) // 5)
    options = {"columns": "*", "by": "part", "negate": True, "min_count": 4, "max_len": 2, "measures": []}
    rulesql.mine(table[:50], **options)  # compiled before memory is traced
    tracemalloc.start()
    try:
        rulesql.mine(table, **options)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20e6


def test_an_item_for_each_segment_is_refused_past_the_memory_limit():
    rows = np.arange(300_000)
    table = pa.table({"basket": rows // 10, "item": rows % 1009, "part": rows // 20})
    with pytest.raises(rulesql.LimitError, match="coarser by"):
        rulesql.mine(table, con=capped("50MB"), basket="basket", item="item", by="part")
