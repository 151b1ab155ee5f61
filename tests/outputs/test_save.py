import csv
import gzip
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from rulesql import InputError, StorageError, to_mlxtend
from rulesql.outputs import atomic_path, save
from rulesql.ruletable.read_rules import read_rules
from rulesql.sources import read_table

ITEMS = [
    "a,b",
    "O'Neil",
    '12" pan',
    "x=1",
    "=1+1",
    "007",
    "7",
    "é",
    "e\u0301",
    " a",
    "",
    "NULL",
    "[a]\\",
    "a\r\nb",
]
SEGMENTS = [*ITEMS, None, "'=1", "-5", "-x", "@a", "\t=1", "NA"]
FORMATS = ["rules.csv", "rules.csv.gz", "rules.parquet", "rules.duckdb"]


@pytest.fixture
def con():
    with duckdb.connect() as con:
        yield con


def rule_table(con, items, segments=("north",)):
    query = """
        select segment as "=by", [item, $items[1]] as antecedent, [item] as consequent,
            9::bigint as n, 4::bigint as n_a, 3::bigint as n_b, 2::bigint as n_ab,
            2 / 3 as confidence, -1e-300 as tiny, 1.0::double as whole,
            'inf'::double as odds, null::double as none
        from unnest($items) i (item), unnest($segments) s (segment)
        order by all
    """
    return con.sql(query, params={"items": items, "segments": list(segments)})


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("items", [ITEMS, ["1", "2"], [2**40, -1], [1.5, 2.0]])
def test_rules_are_the_same_after_saving_and_loading(con, tmp_path, name, items):
    rules = rule_table(con, items, SEGMENTS)
    save(rules, tmp_path / name)
    loaded = read_rules(tmp_path / name)
    assert (loaded.columns, loaded.types) == (rules.columns, rules.types)
    assert loaded.fetchall() == rules.fetchall()
    assert [file.name for file in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", FORMATS)
def test_no_rules_keep_their_columns(con, tmp_path, name):
    rules = rule_table(con, ["a"]).limit(0)
    save(rules, tmp_path / name)
    loaded = read_rules(tmp_path / name)
    assert (loaded.columns, loaded.types, len(loaded)) == (rules.columns, rules.types, 0)


def test_no_cell_of_a_csv_is_a_formula(con, tmp_path):
    save(rule_table(con, ITEMS, SEGMENTS), tmp_path / "rules.csv.gz")
    with gzip.open(tmp_path / "rules.csv.gz", "rt", newline="", encoding="utf-8") as stream:
        cells = {cell for row in csv.reader(stream) for cell in row}
    assert {cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))} == {"-5", "-1e-300"}
    assert {"007", "O'Neil", '["=1+1"]'} <= cells


def test_rules_saved_again_by_a_spreadsheet_or_by_duckdb(con, tmp_path):
    (tmp_path / "excel.csv").write_text(
        '\ufeffAntecedent;Consequent;N;N_A;N_B;N_AB;lift\r\n"[""a,b""]";"[""7""]";9;4;3;2;1,5\r\n'
    )
    loaded = read_rules(tmp_path / "excel.csv")
    assert loaded.columns == ["antecedent", "consequent", "n", "n_a", "n_b", "n_ab", "lift"]
    assert loaded.fetchall() == [(["a,b"], ["7"], 9, 4, 3, 2, 1.5)]
    rules = rule_table(con, ITEMS)
    rules.write_csv(str(tmp_path / "copy.csv"))
    assert read_rules(tmp_path / "copy.csv").fetchall() == rules.fetchall()


def test_rules_saved_again_by_pandas_with_an_index_floats_and_other_columns_first(tmp_path):
    (tmp_path / "pandas.csv").write_text(
        ",lift,n,shop,consequent,antecedent,n_a,n_b,n_ab\n"
        "0,1.5,9.0,01,[b],[a],4.0,3.0,2.0\n"
        "1,1.5,9.0,01,[a],[b],3.0,4.0,2.0\n"
    )
    loaded = read_rules(tmp_path / "pandas.csv")
    assert loaded.select("shop, lift, n, typeof(n)").fetchall() == [("01", 1.5, 9, "BIGINT")] * 2
    frame = to_mlxtend(loaded)
    assert list(frame.columns[-2:]) == ["kulczynski", "shop"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,item\n1,a\n", "is not a rule table: no column 'antecedent'"),
        ("antecedent,consequent,n,n_a,n_b,n_ab\nmilk,[b],4,3,2,1\n", "'milk' is not a list of items"),
        (
            "antecedent,consequent,n,n_a,n_b,n_ab\n[a],[b],4,3,2,0.5\n",
            "n_ab holds something other than counts",
        ),
        ("antecedent,consequent,n,n_a,n_b,n_ab\n[a],[b],1.23457E+11,3,2,1\n", "n holds something other"),
    ],
)
def test_what_is_not_a_rule_table_is_refused(tmp_path, content, message):
    (tmp_path / "x.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_rules(tmp_path / "x.csv")


def test_a_table_is_replaced_only_when_asked(con, tmp_path):
    path, name = tmp_path / "out.duckdb", 'my "best".rules'
    save(con.sql("select 1 as a"), path, table=name)
    save(con.sql("select 2::hugeint as a, uuid '00000000-0000-0000-0000-000000000001' as b"), path)
    with pytest.raises(StorageError, match="--replace"):
        save(con.sql("select 3 as a"), path, table=name.upper())
    save(con.sql("select 4 as a"), path, table=name, replace=True)
    with duckdb.connect(path) as database:
        assert database.sql('from "my ""best"".rules"').fetchall() == [(4,)]
        assert [kind.id for kind in database.table("rules").types] == ["hugeint", "uuid"]


def test_saving_into_the_open_database_spares_the_source(tmp_path):
    path = tmp_path / "shop.duckdb"
    with duckdb.connect(path) as con:
        con.execute("create table sales as select 1 as a; create view recent as from sales")
        with pytest.raises(StorageError, match="is an input"):
            save(con.sql("from recent limit 0"), path, table="sales", replace=True)
        save(rule_table(con, ITEMS), path)
        assert read_rules(path, con=con).fetchall() == rule_table(con, ITEMS).fetchall()
        assert con.table("sales").fetchall() == [(1,)]


def test_an_input_is_never_overwritten(con, tmp_path):
    for name in ("read.csv", "o'queried.csv", "viewed.csv"):
        (tmp_path / name).write_text("a\n1\n")
    (tmp_path / "link.csv").symlink_to("read.csv")
    read_table(tmp_path / "read.csv")
    con.execute(f"create view v as from '{tmp_path}/view*.csv'")
    attempts = {
        "link.csv": con.sql("select 2"),
        "o'queried.csv": con.read_csv(tmp_path / "o'queried.csv"),
        "viewed.csv": con.table("v"),
    }
    for name, relation in attempts.items():
        with pytest.raises(StorageError, match="is an input"):
            save(relation.limit(0), tmp_path / name, replace=True)
        assert (tmp_path / name).read_text() == "a\n1\n"


def test_rules_that_were_loaded_can_be_saved_again(con, tmp_path):
    save(rule_table(con, ["a", "b"]), tmp_path / "rules.csv")
    save(read_rules(tmp_path / "rules.csv").limit(1), tmp_path / "rules.csv")
    assert len(read_rules(tmp_path / "rules.csv")) == 1


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [("rules.xyz", InputError, "end its name in"), ("gone/rules.csv", StorageError, "no folder")],
)
def test_bad_destinations(con, tmp_path, name, error, message):
    with pytest.raises(error, match=message):
        save(con.sql("select 1"), tmp_path / name)


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    (tmp_path / "real.html").touch(mode=0o600)
    (tmp_path / "link.html").symlink_to("real.html")
    with atomic_path(tmp_path / "link.html") as scratch:
        scratch.write_text("new")
    assert (tmp_path / "real.html").read_text() == "new"
    assert (tmp_path / "real.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", FORMATS)
def test_a_query_that_fails_midway_changes_nothing(con, tmp_path, name):
    failing = con.sql(
        "select case when range < 500000 then range else error('late') end as a from range(500001)"
    )
    with pytest.raises(duckdb.Error, match="late"):
        save(failing, tmp_path / name)
    assert not list(tmp_path.iterdir())
    save(rule_table(con, ["a"]), tmp_path / name)
    with pytest.raises(duckdb.Error, match="late"):
        save(failing, tmp_path / name, replace=True)
    assert len(read_rules(tmp_path / name)) == 1


# A cap on file size fills the disk for one process.
# Its signal either kills in mid-write or, when ignored, fails the write.
CAPPED_SAVE = """
import resource, signal, sys, duckdb
from rulesql.outputs import save
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
save(duckdb.sql("select random() as a from range(500000)"), sys.argv[1], replace=True)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a cap on file size")
@pytest.mark.parametrize("name", ["rules.csv", "rules.parquet", "rules.duckdb"])
@pytest.mark.parametrize("handling", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "kill"])
def test_a_write_that_is_cut_short_leaves_the_earlier_rules(con, tmp_path, name, handling):
    rules = rule_table(con, ITEMS)
    save(rules, tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED_SAVE, tmp_path / name, handling], capture_output=True, text=True
    )
    if handling == "SIG_IGN":
        assert f"StorageError: cannot write {tmp_path / name}, which is left as it was" in done.stderr
        assert "{" not in done.stderr.splitlines()[-1]
        assert not list(tmp_path.glob(".*"))
    else:
        assert done.returncode == -signal.SIGXFSZ
    assert read_rules(tmp_path / name).fetchall() == rules.fetchall()


def test_threads_each_add_their_table_to_a_new_database(tmp_path):
    def save_one(number):
        with duckdb.connect() as con:
            save(con.sql(f"select {number} as number"), tmp_path / "new.duckdb", table=f"t{number}")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(save_one, range(3)))
    with duckdb.connect(tmp_path / "new.duckdb") as con:
        assert [con.table(f"t{number}").fetchall() for number in range(3)] == [[(0,)], [(1,)], [(2,)]]


def test_a_table_that_a_foreign_key_names_is_kept(con, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as shop:
        shop.execute("create table rules (id int primary key); insert into rules values (7)")
        shop.execute("create table notes (id int references rules (id))")
        with pytest.raises(StorageError, match=r"cannot replace the table .*notes"):
            save(con.sql("select 1"), tmp_path / "shop.duckdb", replace=True)
        assert shop.table("rules").fetchall() == [(7,)]
