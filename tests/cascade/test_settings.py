"""Nothing about the connection changes a result."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from sklearn.dummy import DummyClassifier

from rulesql import LimitError, cascade
from tests.cascade.support import blobs, evaluate

VIEWS = ["summary", "pairwise", "comparisons", "ranks", "seeds", "class_errors", "labels", "indices"]
SETTINGS = """
    set integer_division = true; set default_order = 'desc'; set default_null_order = 'nulls_first';
    set default_collation = 'nocase'; set preserve_insertion_order = false;
    set ieee_floating_point_ops = false;
    set arrow_output_version = '1.4'; set produce_arrow_string_view = true; set arrow_output_list_view = true;
    create table given (x int); create table rulesql_new (x int); create table errors (x int);
"""


def results(con):
    tables = {"set": blobs().assign(word=["u", "U"] * 30), "SET": blobs(seed=1), "other": blobs(seed=2)}
    clusterers = {"a": "ssc", "A": "kmeans", "NONE": cascade.Sql("x::int / 2 > 0.2")}
    evaluate(con, tables, clusterers=clusterers, k=3)
    summary = evaluate(con, tables, clusterers=clusterers, k=3, enrichments="centres").fetchall()
    cascade.indices(con)
    views = {name: sorted(con.table(f"cascade_{name}").fetchall(), key=repr) for name in VIEWS}
    return summary, views, cascade.to_latex(con), sorted(cascade.dataset(con, "set").fetchall())


def test_settings_and_names(con):
    con.execute(SETTINGS)
    with duckdb.connect() as plain:
        assert results(con) == results(plain)
    assert con.sql("select current_setting('preserve_insertion_order')").fetchall() == [(False,)]


def test_the_rows_of_a_large_table_keep_their_order(con):
    con.execute("create table t as select sin(i) as x, i % 2 as class from range(260_000) r(i) order by i")
    con.execute("set preserve_insertion_order = false")
    evaluate(con, "t", clusterers="random", learners=DummyClassifier(), k=2)
    assert con.sql("select bool_and(features[1] = sin(row_id)) from cascade_rows").fetchall() == [(True,)]


def test_a_macro_named_like_a_function(con):
    expected = evaluate(con).fetchall()
    con.execute("create macro pow(a, b) as 1")
    assert cascade.summary(con).fetchall() == expected


def test_threads_share_a_database(con):
    def run(name):
        return evaluate(con.cursor(), run=name).select("* exclude (run)").fetchall()

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(run, "abcd")
    assert others == [first] * 3


@pytest.mark.parametrize(("n_rows", "options"), [(5_000_000, {}), (20_000, {"k": range(2, 500)})])
def test_past_the_memory_limit(con, n_rows, options):
    con.execute("set memory_limit = '100MB'")
    con.execute(
        f"create view big as select sin(i) as x, cos(i) as y, i % 2 as class from range({n_rows}) t(i)"
    )
    with pytest.raises(LimitError, match="memory_limit"):
        evaluate(con, "big", **options)
    assert con.sql("show tables").fetchall() == [("big",)]
