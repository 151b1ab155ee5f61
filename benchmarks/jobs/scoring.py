"""The measures, over 1,000 or 900,000 rules."""

import pyarrow as pa
from harness import load_peers
from scipy import stats

import rulesql
from rulesql import measures

peers = load_peers()


def jobs(tiny):
    table = peers.scoring_counts(1000 if tiny else 900_000, 1)
    n, n_a, n_b, n_ab = counts = [column.to_numpy() for column in table.columns]
    few = [column[: len(table) // 100] for column in counts]
    con = rulesql.connect()
    con.from_arrow(table).create("counts")
    measures.lift(*peers.scoring_counts(10_000, 0).columns)  # past the rows that are scored uncompiled

    def in_sql(select):
        return lambda: con.sql(f"select {select} from counts").fetchall()

    yield (
        "`ip3e` on arrays",
        "SciPy",
        lambda: rulesql.ip3e(*counts),
        lambda: peers.scipy_ip3e(*map(pa.array, counts)),
    )
    yield (
        "`fisher_p` on a hundredth of the rows",
        "SciPy",
        lambda: measures.fisher_p(*few),
        lambda: stats.hypergeom.sf(few[3] - 1, *few[:3]),
    )
    yield "`lift` on arrays", "its formula", lambda: measures.lift(*counts), lambda: n * n_ab / (n_a * n_b)
    yield "`lift` in SQL", "its formula", in_sql("sum(lift(counts))"), in_sql("sum(n * n_ab / (n_a * n_b))")
    yield (
        "`contingency`",
        "four counts",
        in_sql("contingency(n_a > 50, n_ab > 20)"),
        in_sql("count(*), count_if(n_a > 50), count_if(n_ab > 20), count_if(n_a > 50 and n_ab > 20)"),
    )
