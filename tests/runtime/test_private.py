"""Private names of DuckDB and numba stay in one module. test_cache.py takes numba's away."""

import ast
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb

import rulesql
from rulesql import implicative
from rulesql.runtime import private
from rulesql.runtime.private import owner_of

PACKAGE = Path(__file__).parents[2] / "rulesql"
DOCUMENTED = {
    "numba.core.cgutils",
    "numba.core.event",
    "numba.core.dispatcher.Dispatcher",
}  # the last, as a type


def test_the_module_does_not_load_numba():
    script = "import sys, rulesql.runtime.private; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_relation_may_have_no_known_owner():
    con = duckdb.connect()
    assert owner_of(con.sql("select 1")) is con
    assert owner_of(SimpleNamespace()) is None
    assert owner_of(SimpleNamespace(_con="something else")) is None


def test_relations_serve_when_duckdb_hides_their_owner(monkeypatch):
    def results(con):
        sales = con.sql("from 'examples/shop.csv'")
        shape = {"basket": "order_id", "item": "product"}
        rules = rulesql.mine(sales, **shape, min_count=50, con=con)
        pairs = implicative.pairs(con.sql("from 'examples/pupils.csv'"), basket="pupil")
        tables = [
            rulesql.prune(rules),
            rulesql.rescore(rules, sales, **shape),
            implicative.cohesion_tree(pairs),
        ]
        return [sorted(table.fetchall()) for table in tables]

    expected = results(duckdb.connect())
    monkeypatch.setattr(private, "getattr", lambda relation, name, default: default, raising=False)
    assert owner_of(duckdb.sql("select 1")) is None
    assert results(duckdb.connect()) == expected


def test_no_other_module_imports_numbas_insides():
    imported = {
        f"{node.module}.{alias.name}"
        for path in PACKAGE.rglob("*.py")
        if path.name != "private.py"
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("numba.core", "_duckdb"))
        for alias in node.names
    }
    assert imported <= DOCUMENTED
