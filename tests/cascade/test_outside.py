"""Labels from a column, an expression or a table."""

import numpy as np
import pytest

from rulesql import DataWarning, InputError, cascade
from rulesql.cascade import Column, Labels, Sql
from tests.cascade.support import blobs, evaluate, one

PLAIN = blobs()
TABLE = PLAIN.assign(segment=np.where(PLAIN["x"] + PLAIN["y"] + PLAIN["z"] > 3, "high", "low"))


def errors(con, clusterer, run="default"):
    columns = "repetition, test_half, enrichment, error, chosen_k"
    rows = con.sql(f"select {columns} from cascade_errors where clusterer = '{clusterer}' and run = '{run}'")
    return sorted(rows.fetchall())


def test_a_column_is_no_feature_now_or_later(con):
    evaluate(con, PLAIN, run="plain")
    evaluate(con, TABLE, clusterers={"ours": Column("Segment")})
    evaluate(con, TABLE)
    for clusterer in ("none", "kmeans"):
        assert errors(con, clusterer) == errors(con, clusterer, "plain")
    named = "select distinct label_names from cascade_clusterings where clusterer = 'ours'"
    assert one(con, named) == ["high", "low"]


def test_the_three_ways_agree(con):
    by_row = TABLE[["segment"]].rename(columns={"segment": "label"}).assign(row_id=range(60))
    con.execute("create macro total(a, b, c) as a + b + c")
    ways = {
        "column": Column("segment"),
        "sql": Sql("x + y + z <= 3 -- the low ones"),
        "macro": Sql("total(x, y, z) <= 3"),
        "table": Labels(by_row[::-1]),
    }
    evaluate(con, TABLE, clusterers=ways, enrichments=["labels", "centres", "split"])
    assert errors(con, "column") == errors(con, "sql") == errors(con, "macro") == errors(con, "table")
    assert len(errors(con, "column")) == 30


def test_a_window_and_null_label_the_right_rows(con):
    evaluate(con, PLAIN, clusterers={"thirds": Sql("nullif(ntile(3) over (order by x), 2)")})
    stored = con.sql(
        "select label from cascade_labels where repetition = 0 and test_half = 0 order by row_id"
    )
    thirds = np.argsort(np.argsort(PLAIN["x"].to_numpy())) // 20
    assert stored.fetchnumpy()["label"].tolist() == np.array([1, -1, 3])[thirds].tolist()


def test_labels_by_fold_from_another_program(con):
    options = {"enrichments": ["labels", "split"]}
    evaluate(con, PLAIN, **options)
    con.execute("create table theirs as select * exclude (run, clusterer) from cascade_labels")
    evaluate(con, PLAIN, clusterers={"theirs": Labels("theirs")}, **options)
    assert errors(con, "theirs") == errors(con, "kmeans")
    con.execute("update theirs set label = 7 where row_id = 5 and repetition = 4")
    with pytest.raises(InputError, match="other labels for 'theirs'"):
        evaluate(con, PLAIN, clusterers={"theirs": Labels("theirs")})
    con.execute("delete from theirs where label = 7")
    with pytest.raises(InputError, match="in repetition 4 and test_half 0, lack 1 row of 60"):
        evaluate(con, PLAIN, clusterers={"fewer": Labels("theirs")})


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (Column("class"), "may not see the target"),
        (Sql("class = 'a'"), "may not see the target"),
        (Column("absent"), "no column 'absent'"),
        (Sql("absent > 1"), "cannot compute"),
        (Sql("unnest([1, 2])"), "one value for each row"),
        (Labels(PLAIN), "no column 'row_id'"),
    ],
)
def test_a_mistake_is_named(con, labels, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(con, TABLE, clusterers={"ours": labels})
    assert con.sql("show tables").fetchall() == []


def test_the_classes_in_disguise_are_pointed_out(con):
    with pytest.warns(DataWarning, match="are the classes under other names"):
        cascade.evaluate(
            con, PLAIN.assign(s=PLAIN["class"].str.upper()), target="class", clusterers=Column("s")
        )
