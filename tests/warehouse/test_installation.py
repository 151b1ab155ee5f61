import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pytest

import rulesql
from rulesql.cli import main
from rulesql.measures.plain import plain_measures
from rulesql.warehouse import install, installation, uninstall
from tests.measures import exact
from tests.warehouse.engines import need

EXAMPLES = Path(__file__).parents[2] / "examples"
SALES = (
    "create table sales as select i // 3 as basket, i * i % 7 as item, i // 45 as half from range(90) as t(i)"
)
EVERY = ", ".join(f"{measure.name}(r)" for measure in plain_measures())
VIEWS = {
    "pairs": "select n_ab, ip3e from pair_rules(sales, basket, item) order by antecedent, consequent",
    "summed": """with kept as (from pair_counts(sales, basket, item, by := 'half'))
        select half, n_ab, lift from rules_from_counts(kept, by := 'half')
        order by half, antecedent, consequent""",
    "grouped": "select ip3e(contingency(item > 0, basket > 3), omega := 3), ipee(20, 18) from sales",
    "every": f"select {EVERY} from counts as r order by n, n_a, n_b, n_ab",
}
CLIENT = """
import duckdb, json, sys
con = duckdb.connect(sys.argv[1])
print(json.dumps([con.execute(sql).fetchall() for sql in sys.argv[2:]]))
"""


def bare_client(path, *queries, libraries=""):
    """Run queries in a process that has not imported rulesql."""
    command = [sys.executable, "-c", CLIENT, path, *queries]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": libraries}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def macros(con):
    return dict(
        con.sql("select function_name, comment from duckdb_functions() where not internal").fetchall()
    )


def run(*args):
    with pytest.raises(SystemExit) as stop:
        main([str(arg) for arg in args])
    return stop.value.code


@pytest.fixture
def old_duckdb():
    return need(os.environ.get("RULESQL_OLD_DUCKDB"), "set RULESQL_OLD_DUCKDB to a folder with DuckDB 1.5")


@pytest.fixture
def few_macros(monkeypatch):
    """Most checks of the bookkeeping need not parse every formula."""
    definitions = {
        name: text
        for name, text in installation.stored_macros().items()
        if name in ("lift", "fisher_p", "rulesql_measures")
    }
    monkeypatch.setattr(installation, "stored_macros", lambda: definitions)
    return definitions


@pytest.mark.parametrize("client", ["current", "old"])
def test_views_work_without_rulesql(tmp_path, request, client):
    libraries = request.getfixturevalue("old_duckdb") if client == "old" else ""
    path = tmp_path / "rulesql.duckdb"
    values = ", ".join(map(str, exact.small_tables(3) + exact.hard_tables(20, seed=1)))
    values += ", (null, 2, 2, 1), (4, 2, null, 1)"
    counts = f"create table counts as from (values {values}) as t(n, n_a, n_b, n_ab)"
    version = bare_client(path, SALES, counts, "select version()", libraries=libraries)[-1][0][0]
    assert version.startswith("v1.5") == (client == "old")
    assert run("install", path) == 0
    with rulesql.connect(path) as con:
        for name, sql in VIEWS.items():
            con.execute(f"create view {name} as {sql}")
        wanted = [con.sql(f"from {name}").fetchall() for name in VIEWS]
    found = bare_client(path, *(f"from {name}" for name in VIEWS), libraries=libraries)
    for rows, expected in zip(found, wanted, strict=True):
        np.testing.assert_allclose(np.array(rows, float), np.array(expected, float), rtol=1e-9, atol=1e-9)


@pytest.mark.usefixtures("few_macros")
def test_files_that_we_create_open_in_the_old_duckdb(tmp_path, old_duckdb):
    install(tmp_path / "new.duckdb")
    assert bare_client(tmp_path / "new.duckdb", "select lift(100, 20, 50, 18)", libraries=old_duckdb) == [
        [[1.8]]
    ]
    output = tmp_path / "rules.duckdb"
    assert (
        run("mine", EXAMPLES / "shop.csv", "--basket", "order_id", "--item", "product", "--output", output)
        == 0
    )
    assert bare_client(output, "select count(*) > 0 from rules", libraries=old_duckdb) == [[[True]]]


def test_a_file_of_the_first_release_works_and_is_upgraded(tmp_path):
    """It holds six of the macros as 0.1.0 installed them, sales, and the views pairs and grouped."""
    path = tmp_path / "shop.duckdb"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("installed-0.1.0.duckdb.gz").read_bytes()))

    def views(con):
        return [np.array(con.sql(f"from {name}").fetchall()) for name in ("pairs", "grouped")]

    with duckdb.connect(path) as con:
        assert set(macros(con).values()) == {"rulesql 0.1.0"}
        wanted = views(con)
    with rulesql.connect(path) as con:
        registered = views(con)
    install(path)
    with duckdb.connect(path) as con:
        assert set(macros(con).values()) == {f"rulesql {rulesql.__version__}"}
        assert "rules_from_counts" in macros(con)
        upgraded = views(con)
    for rows, expected in zip(registered + upgraded, wanted + wanted, strict=True):
        np.testing.assert_allclose(rows, expected, atol=1e-9)


def test_upgrade_and_uninstall_touch_only_ours(few_macros):
    con = duckdb.connect()
    con.execute(
        "create macro mine(x) as x; create macro lift(x) as 0; create macro retired() as table select 1"
    )
    con.execute("comment on macro lift is 'rulesql 0.0.1'; comment on macro table retired is 'rulesql 0.0.1'")
    install(con)
    assert macros(con) == {"mine": None} | dict.fromkeys(few_macros, f"rulesql {rulesql.__version__}")
    with pytest.raises(duckdb.Error, match="fisher_p has no plain SQL form"):
        con.sql("select fisher_p(100, 20, 50, 18)").fetchall()
    con.execute("comment on macro lift is 'rulesql 99.0.0'")
    with pytest.raises(rulesql.StorageError, match="which is newer"):
        install(con)
    assert uninstall(con) == len(few_macros)
    assert macros(con) == {"mine": None}


@pytest.mark.usefixtures("few_macros")
def test_a_users_macro_is_not_replaced():
    con = duckdb.connect()
    con.execute("create macro LIFT(x) as x + 1")
    with pytest.raises(rulesql.StorageError, match="its own LIFT"):
        install(con)
    assert macros(con) == {"LIFT": None}


def test_a_failed_install_leaves_the_earlier_one(few_macros):
    con = duckdb.connect()
    install(con)
    before = macros(con)
    few_macros["broken"] = "(x) as no_such_function(x)"
    with pytest.raises(rulesql.StorageError, match="no_such_function"):
        install(con)
    assert macros(con) == before


@pytest.mark.usefixtures("few_macros")
def test_install_joins_an_open_transaction():
    con = duckdb.connect()
    con.begin()
    install(con)
    con.rollback()
    assert macros(con) == {}


@pytest.mark.usefixtures("few_macros")
def test_a_registered_connection_can_install_unless_read_only(tmp_path):
    with rulesql.connect(tmp_path / "a.duckdb") as con:
        install(con)
    with duckdb.connect(tmp_path / "a.duckdb", read_only=True) as con:
        assert con.sql("select lift(100, 20, 50, 18)").fetchall() == [(1.8,)]
        with pytest.raises(rulesql.StorageError, match="read-only"):
            install(con)


def test_commands(tmp_path, capsys):
    assert run("uninstall", tmp_path / "absent.duckdb") == 1
    assert not list(tmp_path.iterdir())
    assert run("functions", "--dialect", "duckdb", "--measures", "lift,ipee") == 0
    con = duckdb.connect()
    con.execute(capsys.readouterr().out)
    assert macros(con).keys() == {"lift", "ipee"}
    (tmp_path / "q.sql").write_text("select confidence(100, 20, 50, 18);", encoding="utf-8-sig")
    assert run("translate", "--dialect", "duckdb", tmp_path / "q.sql") == 0
    assert con.sql(capsys.readouterr().out).fetchall() == [(0.9,)]


def test_the_dbt_project_builds_on_two_nights(tmp_path):
    dbt = need(os.environ.get("RULESQL_DBT"), "set RULESQL_DBT to the dbt command")
    project = shutil.copytree(EXAMPLES / "dbt", tmp_path / "dbt")
    shutil.copy(EXAMPLES / "shop.csv", tmp_path)

    def build(*options):
        environment = os.environ | {"DO_NOT_TRACK": "1"}
        return subprocess.run(
            [dbt, "build", *options], cwd=project, env=environment, capture_output=True, text=True
        ).stdout

    view = project / "models" / "mined_view.sql"
    view.write_text(
        "{{ config(materialized='view') }} from mine_rules({{ ref('order_lines') }}, order_id, product)"
    )
    printed = build("--vars", "{today: 2025-03-01}")
    assert "PASS=11 WARN=0 ERROR=1" in printed, printed
    assert "mine_rules needs Python" in printed
    view.unlink()
    printed = build()
    assert "PASS=11 WARN=0 ERROR=0" in printed, printed

    database = project / "shop.duckdb"
    [[[strong]], suggested] = bare_client(
        database,
        "select count(conviction) from strong_rules",
        "select order_id, rank, confidence from recommendations",
    )
    assert strong > 0
    with duckdb.connect(database) as con:
        rules = con.sql("from recent_rules where lift > 1")
        wanted = rulesql.recommend(rules, "order_lines", con=con, basket="order_id", item="product", top=3)
        assert sorted(map(tuple, suggested)) == sorted(wanted.select("basket, rank, score").fetchall()) != []
