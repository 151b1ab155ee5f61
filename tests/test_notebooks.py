"""The notebooks of examples/ run from top to bottom, on the data that ships and on the public data."""

import importlib.util
import json
import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[1] / "examples"
PRODUCTS = {
    "retail": ["recommendations.csv", "retail.html"],
    "implication": ["implications.pdf", "implications.svg"],
    "cascade": ["cascade.html"],
}


@pytest.fixture(autouse=True)
def no_usage_statistics(monkeypatch):
    monkeypatch.setenv("PLOOMBER_STATS_ENABLED", "false")  # or else JupySQL's makers get them


def execute(name, folder):
    if not all(map(importlib.util.find_spec, ("nbclient", "ipykernel", "sql"))):
        give_up = pytest.fail if os.environ.get("RULESQL_REQUIRE_ALL") == "1" else pytest.skip
        give_up("needs nbclient, ipykernel and jupysql")
    import nbclient
    import nbformat

    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("output"))
    notebook = nbformat.read(folder / f"{name}.ipynb", as_version=4)
    # JupySQL fails to load beside a pyspark that was installed without its Connect dependencies.
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import sys; sys.modules['pyspark'] = None"))
    nbclient.execute(notebook, cwd=str(folder), startup_timeout=600)
    return [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]


def check_products(name, folder):
    assert any("image/png" in output for output in execute(name, folder))
    assert sorted(file.name for file in (folder / "output").iterdir()) == PRODUCTS[name]


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_notebook_runs_on_the_data_that_ships(name, tmp_path, monkeypatch):
    monkeypatch.delenv("RULESQL_DATA", raising=False)
    check_products(name, tmp_path)


@pytest.mark.parametrize("name", ["retail", "cascade"])
def test_a_notebook_runs_on_the_public_data(name, tmp_path, monkeypatch, data):
    monkeypatch.setenv("RULESQL_DATA", str(data))
    check_products(name, tmp_path)


def test_the_sql_notebook_finds_what_the_shop_has_planted(tmp_path):
    tables = [output["text/plain"] for output in execute("retail_sql", tmp_path) if "text/html" in output]
    _sales, findings, rules, fallen, changed, _recommended, hit_rates, refreshed = tables
    assert all("gin" in table and "tonic" in table for table in (findings, rules, refreshed))
    assert "charcoal" in fallen
    assert "croissant" in changed
    assert "popular" in hit_rates


def test_every_notebook_is_tested_and_stored_without_outputs():
    notebooks = {path.stem: json.loads(path.read_bytes()) for path in EXAMPLES.glob("*.ipynb")}
    assert set(notebooks) == {*PRODUCTS, "retail_sql"}
    assert not any(cell.get("outputs") for notebook in notebooks.values() for cell in notebook["cells"])
