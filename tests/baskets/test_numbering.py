"""Inputs large enough for runs, threads and growing hash tables, against pandas."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rulesql
from rulesql.baskets.numbering import number_rows

ROWS = 120_000
ORDERS = {
    "rising": lambda rng: np.arange(ROWS),
    "sorted runs": lambda rng: np.sort(rng.integers(0, ROWS // 8, ROWS)),
    "recurring runs": lambda rng: rng.integers(0, 5000, ROWS // 6).repeat(6),
    "runs at first": lambda rng: np.append(np.zeros(5000, int), rng.integers(0, ROWS, ROWS - 5000)),
    "shuffled": lambda rng: rng.permutation(ROWS),
}
TYPES = {
    "close": lambda keys: pa.array(keys.astype(np.int32)),
    "far apart": lambda keys: pa.array(keys * 7_368_787 - 10**11),
    "text": lambda keys: pa.array(keys.astype(str)),
    "text with gaps": lambda keys: pa.array(keys.astype(str), mask=keys % 7 == 0),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("kind", TYPES)
def test_rows_are_numbered_in_order_of_appearance(order, kind):
    whole = TYPES[kind](ORDERS[order](np.random.default_rng(0)))
    ids = pa.chunked_array([whole[:1000], whole[1000:]])
    stores = pa.array(np.arange(ROWS) // 50_001)
    for columns in ([whole], [stores, ids]):
        frame = pa.table(columns, names=list("ab")[: len(columns)]).to_pandas()
        codes, first_rows = number_rows(columns, threads=3)
        assert (codes == frame.groupby(list(frame), sort=False, dropna=False).ngroup()).all()
        assert (first_rows == np.flatnonzero(~frame.duplicated())).all()


@pytest.mark.parametrize("min_confidence", [0, 0.25])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_the_pairs_of_many_baskets_equal_a_self_join(min_confidence, is_shuffled):
    rng = np.random.default_rng(1)
    items = (2000 * rng.random(400_000) ** 4).astype(int).astype(str)
    lines = pd.DataFrame({"basket": np.sort(rng.integers(0, 80_000, len(items))), "item": items})
    con = duckdb.connect(config={"threads": 3})
    expected = con.sql(f"""
        with held as (select *, count(*) over (partition by item) as n from (select distinct * from lines))
        select [a.item], [b.item], a.n, b.n, count(*) as n_ab
        from held as a join held as b on a.basket = b.basket and a.item != b.item
        group by all having n_ab >= 3 and n_ab / a.n >= {min_confidence}
    """).fetchall()
    source = lines.sample(frac=1, random_state=0) if is_shuffled else lines
    options = {"max_len": 2, "min_count": 3, "min_confidence": min_confidence}
    rules = rulesql.mine(source, con=con, basket="basket", item="item", **options)
    assert sorted(rules.select("antecedent, consequent, n_a, n_b, n_ab").fetchall()) == sorted(expected) != []
