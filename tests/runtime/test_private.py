"""Private names of DuckDB and numba stay in one module. test_cache.py takes numba's away."""

import ast
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb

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
