import logging

import duckdb
import pytest

from rulesql import DataWarning, InputError, cascade
from rulesql.cascade import schema
from tests.cascade.support import Watched, contents, evaluate, one

UNTIMED = (
    "estimators",
    "rows",
    "folds",
    "labels",
    "weights",
    "errors",
    "failures",
    "class_errors",
    "fold_indices",
)


def sizes(con):
    return {table: len(con.table(table)) for table in schema.TABLES}


@pytest.mark.parametrize("part", [{"clusterer": "ssc"}, {"learner": "dlg"}])
def test_what_is_left_is_as_if_it_had_never_been_there(con, part):
    options = {"clusterers": ["lac", "ssc"], "learners": ["c45", "dlg"], "k": 2}
    evaluate(con, **options)
    cascade.indices(con)
    cascade.drop(con, "default", **part)
    [(role, name)] = part.items()
    options[f"{role}s"].remove(name)
    with duckdb.connect() as other:
        evaluate(other, **options)
        cascade.indices(other)
        assert (contents(con, UNTIMED), sizes(con)) == (contents(other, UNTIMED), sizes(other))


def test_a_run_leaves_nothing_and_takes_nothing_else(con):
    con.execute("set default_collation = 'nocase'")
    evaluate(con, run="it's", clusterers="ssc")
    before = contents(con), sizes(con)
    with pytest.warns(DataWarning, match="too wide"):
        evaluate(con, run="IT'S", clusterers=["ssc", Watched(failing_width=3)])
    cascade.drop(con, "IT'S", "Watched")
    assert one(con, "select count(*) from cascade_runs where status = 'complete'") == 2
    cascade.drop(con, "IT'S")
    assert (contents(con), sizes(con)) == before
    assert {name for (name,) in con.sql("select table_name from duckdb_tables()").fetchall()} == set(
        schema.TABLES
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["other"], "no run 'other'"),
        ([None], "name the run"),
        (["default", "none"], "no clusterer 'none'; it has kmeans"),
    ],
)
def test_a_mistake_removes_nothing(con, arguments, cause):
    evaluate(con)
    before = sizes(con)
    with pytest.raises(InputError, match=cause):
        cascade.drop(con, *arguments)
    assert sizes(con) == before


def test_a_call_says_how_much_it_reused(con, caplog):
    evaluate(con)
    with caplog.at_level(logging.INFO, "rulesql"):
        evaluate(con, learners=["c45", "dlg"])
    assert "reused 20 of 40 results, and computed 20, 10 of them from stored labels." in caplog.text
