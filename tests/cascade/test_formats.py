"""Databases that earlier versions stored. Their files are never made again."""

import gzip
from pathlib import Path

import duckdb
import pytest
from sklearn.cluster import AgglomerativeClustering

from rulesql import DataWarning, InputError, StorageError, cascade, report
from rulesql.cascade import schema
from tests.cascade.support import contents, evaluate, one

PETS = {"target": "kind", "id": "tag", "run": "old", "k": 2}


def unpacked(folder, version):
    path = folder / "old.duckdb"
    path.write_bytes(gzip.decompress((Path(__file__).parent / f"format-{version}.duckdb.gz").read_bytes()))
    return path


@pytest.fixture
def old(tmp_path):
    with duckdb.connect(unpacked(tmp_path, 1)) as con:
        yield con


def layout(con):
    query = (
        "select table_name, list(column_name order by column_index) from duckdb_columns() where not internal"
    )
    return dict(con.sql(f"{query} group by all").fetchall())


def everything(con, columns):
    selected = {
        table: ", ".join(name for name in names if name != "format_version")
        for table, names in columns.items()
    }
    return {
        table: con.sql(f"select {names} from {table} order by all").fetchall()
        for table, names in selected.items()
    }


def pets(con):
    return {"pets": cascade.dataset(con, "pets", "old").df().drop(columns="row_id")}


def test_format_1_is_read_as_it_is(tmp_path):
    with duckdb.connect(unpacked(tmp_path, 1), read_only=True) as con:
        table, stored = cascade.dataset(con, "pets"), con.table("cascade_summary")
        assert table.columns == ["row_id", "tag", "kilos", "coat", "kind"]
        assert table.fetchall()[0] == (0, "007", 3.5, "short", "cat")
        assert cascade.summary(con).select(", ".join(stored.columns)).fetchall() == stored.fetchall()
        assert "protocol 1" in cascade.to_markdown(con)
        assert "protocol 1" in report(con, tmp_path / "page.html").read_text(encoding="utf-8")


def test_format_1_migrates_whole(old, con):
    old.execute(
        "delete from cascade_labels where row_id = 3; update cascade_labels set k = null where repetition = 1"
    )
    columns = layout(old)
    before = everything(old, columns)
    cascade.upgrade(old)
    assert everything(old, columns) == before
    assert old.sql("select format_version, protocol from cascade_runs").fetchall() == [(2, 1)]
    assert one(old, "select classes from cascade_datasets") == ["cat", "dog"]
    schema.create(con)
    assert layout(old) == layout(con)


def test_format_1_extends_and_says_that_it_is_of_the_old_protocol(old):
    before = contents(old)
    with pytest.warns(DataWarning, match="begun under protocol 1"):
        summary = evaluate(old, pets(old), clusterers=["ssc", "lac"], learners=["c45", "dlg"], **PETS)
    assert len(summary) == 4
    after = contents(old)
    assert all(row in after[name] for name, rows in before.items() for row in rows)
    evaluate(old, pets(old), **PETS | {"run": "new"})
    assert dict(old.sql("select run, protocol from cascade_runs").fetchall()) == {"old": 1, "new": 2}


def test_a_clusterer_that_was_lent_a_classifier_is_not_reused(old):
    old.execute(
        "update cascade_estimators set definition = 'sklearn.AgglomerativeClustering()' where name = 'ssc'"
    )
    columns = layout(old)
    with pytest.raises(InputError, match=r"nearest training row.*cascade.drop"):
        evaluate(old, pets(old), clusterers={"ssc": AgglomerativeClustering()}, **PETS)
    assert layout(old) == columns  # the migration was undone with the rest


def test_a_migration_takes_nothing_of_the_users(old):
    old.execute(
        "create view cascade_ranks as select 42; alter table cascade_labels add note text default 'mine'"
    )
    columns = layout(old)
    with pytest.raises(StorageError, match="cascade_ranks was not made by rulesql"):
        cascade.upgrade(old)
    assert layout(old) == columns
    old.execute("drop view cascade_ranks")
    with pytest.warns(DataWarning, match=r"your columns \(note\)"):
        cascade.upgrade(old)
    assert one(old, "select count(note) from cascade_labels_of_format_1") == 120


def test_a_run_of_format_1_is_dropped(old):
    cascade.drop(old, "old")
    assert not any(everything(old, layout(old)).values())


def test_format_2_opens_whole_and_extends(tmp_path):
    with duckdb.connect(unpacked(tmp_path, 2)) as con:
        before, table = contents(con), pets(con)["pets"]
        assert list(table.columns) == ["tag", "home", "kilos", "coat", "kind"]
        assert [len(rows) for rows in before.values()] == [5 * 12, 2 * 10 * 12, 10 * 2, 10 * 3, 0]
        assert len(con.table("cascade_indices")) == 2
        options = {"groups": "home", "clusterers": ["ssc", "lac"], "learners": ["c45", "dlg"]}
        assert len(evaluate(con, {"pets": table}, **options, **PETS)) == 5
        after = contents(con)
        assert all(row in after[name] for name, rows in before.items() for row in rows)
