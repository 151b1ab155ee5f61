import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import KMeans

from rulesql import DataWarning, InputError, LimitError, cascade
from rulesql.learners import C45
from tests.cascade.support import blobs, contents, evaluate

TABLE = blobs().assign(word=["u", "v", None, "w"] * 15, code=[1, 2, 10] * 20)


def test_every_kind_of_source_is_the_same_data_set(con, tmp_path):
    TABLE.to_csv(tmp_path / "plain.csv", index=False)
    TABLE.to_parquet(tmp_path / "t.parquet")
    shouting = TABLE.rename(columns=lambda name: f" {name.upper()}")
    shouting.to_csv(
        tmp_path / "euro.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    )
    con.from_df(TABLE).select("* replace (x::decimal(9, 3) as x)").create("stored")
    sources = {
        "pandas": TABLE,
        "polars": pl.from_pandas(TABLE),
        "table": "stored",
        "relation": con.table("stored"),
    }
    evaluate(con, sources | {path.name: path for path in tmp_path.iterdir()}, categorical="code")
    for query in (
        "select count(*) from cascade_datasets group by fingerprint",
        "select distinct count(*) from cascade_errors group by repetition, test_half, clusterer, error",
    ):
        assert con.sql(query).fetchall() == [(7,)]


@pytest.mark.parametrize(("classes", "blank"), [(["0", "1"], "NA"), (["yes", "no"], "NA"), (["a", "b"], "?")])
def test_a_placeholder_is_no_class(con, tmp_path, classes, blank):
    blobs().assign(**{"class": [*classes, blank] * 20}).to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(DataWarning, match="left out 20 of 60 rows that have no class"):
        evaluate(con, tmp_path / "t.csv")
    assert con.sql("select n_rows, classes from cascade_datasets").fetchall() == [(40, sorted(classes))]


def test_na_among_names_is_a_class_with_a_warning(con):
    with pytest.warns(DataWarning, match="'NA' counts as a class"):
        evaluate(con, blobs().assign(**{"class": ["EU", "APAC", "NA"] * 20}))
    assert con.sql("select n_rows, n_classes from cascade_datasets").fetchall() == [(60, 3)]


def test_a_data_set_comes_back_and_labels_join_to_the_users_rows(con):
    mine = TABLE.assign(key=[f"{i:03}" for i in range(60)], secret="s").rename(
        columns={"x": 'x"; --', "y": "row_id"}
    )
    mine.loc[[0, 7], "class"] = None
    with pytest.warns(DataWarning, match="left out 2 of 60 rows"):
        evaluate(con, {"it's": mine}, id="key", exclude="secret", categorical="code")
    back = cascade.dataset(con, "it's").df().set_index("row_id").rename(columns={"row_id_1": "row_id"})
    expected = mine.drop(index=[0, 7], columns="secret").astype({"code": str})
    pd.testing.assert_frame_equal(back, expected, check_like=True, check_dtype=False, check_names=False)
    joined = "from cascade_labels join cascade_rows using (run, dataset, row_id) where id::int = row_id"
    assert len(con.sql(joined)) == 10 * 2 * 58
    with pytest.raises(InputError, match="no data set 'other'; it has it's"):
        cascade.dataset(con, "other")


def test_options_by_data_set_or_for_those_that_have_the_column(con):
    tables = {"one": TABLE, "two": blobs().rename(columns={"class": "kind"})}
    evaluate(
        con,
        tables,
        target={"one": "class", "two": "kind"},
        categorical={"one": ["code"]},
        exclude=["word", "z"],
    )
    assert con.sql("select dataset, name, categories from cascade_columns order by all").fetchall() == [
        ("one", "code", ["1", "10", "2"]),
        *[(name, column, None) for name in tables for column in "xy"],
    ]


def test_a_misspelt_data_set_in_an_option_is_pointed_out(con):
    with pytest.warns(DataWarning, match="exclude names 'blob'"):
        evaluate(con, exclude={"blob": "x"})


def test_an_unnamed_index_is_no_feature(con, tmp_path):
    blobs().to_csv(tmp_path / "saved.csv")
    with pytest.warns(DataWarning, match="unnamed index"):
        evaluate(con, [tmp_path / "saved.csv"])
    assert contents(con, ["datasets"])["datasets"][0][1:4] == ("saved", 60, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "kind"}, "target of blobs: no column 'kind'; the columns are x, y, z, class"),
        ({"target": {}}, "name one column as target"),
        ({"exclude": ["w"]}, "exclude of blobs: no column 'w'"),
        ({"exclude": ["x", "y", "z"]}, "no column to learn from"),
        ({"datasets": TABLE, "id": "code"}, "repeated or missing values"),
        ({"datasets": {}}, "at least one data set"),
        ({"datasets": [TABLE, TABLE]}, "two data sets would be called 'data'"),
        ({"datasets": blobs()[:0]}, "at least 4 rows and 2 classes"),
        ({"datasets": blobs()[::3]}, "has 20 and 1"),
        ({"datasets": blobs().assign(x=np.inf)}, "data: column 'x' holds infinity"),
        ({"datasets": blobs().assign(x=[[1]] * 60)}, "'x' holds (BIGINT|INTEGER).*exclude it"),
        ({"clusterers": ["kmean"]}, "no built-in clusterer 'kmean'; choose from random, kmeans"),
        ({"clusterers": {"none": "kmeans"}}, "other than 'none'"),
        ({"clusterers": {"k": KMeans}}, "estimator object"),
        ({"learners": [C45(categorical="x")]}, "pass that to evaluate"),
        ({"enrichments": ["centers"]}, "choose from labels, centres, split"),
        ({"k": []}, "k is empty"),
        ({"k": [2.5]}, "whole numbers"),
        ({"seed": -1}, "seed must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"run": ""}, "run must be"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(con, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(con, **options)
    assert con.sql("show tables").fetchall() == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "x"}, "too many to be classes"),
        ({"k": range(2, 10**12)}, "limited to 1,000"),
        ({"datasets": "endless"}, "200,000,000 cells"),
    ],
)
def test_limits(con, options, cause):
    columns = ", ".join(f"i as x{j}" for j in range(100))
    con.execute(f"create view endless as select {columns}, i % 2 as class from range(1_000_000_000_000) t(i)")
    with pytest.raises(LimitError, match=cause):
        evaluate(con, **options)


def test_no_run_to_read():
    with pytest.raises(InputError, match="holds no cascade run"):
        cascade.summary(duckdb.connect())
