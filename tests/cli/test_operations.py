"""The commands of the operations, as people chain them."""

import subprocess
import sys

import rulesql

SHOP = {"basket": "order_id", "item": "product"}


def test_commands_pipe_into_one_another(pytestconfig, tmp_path):
    shop = pytestconfig.rootpath / "examples" / "shop.csv"
    command, source = f"{sys.executable} -m rulesql", f"{shop} --basket order_id --item product"
    steps = [f"mine {source} --by region --min-count 15", "prune -", f"recommend - {source} -o out.parquet"]
    subprocess.run(" | ".join(f"{command} {step}" for step in steps), shell=True, check=True, cwd=tmp_path)
    rules = rulesql.prune(rulesql.mine(shop, by="region", min_count=15, **SHOP))
    expected = rulesql.recommend(rules, shop, **SHOP).fetchall()
    assert rulesql.read_table(tmp_path / "out.parquet").fetchall() == expected


def test_findings_read_as_sentences_on_a_terminal(run, pytestconfig):
    shop = pytestconfig.rootpath / "examples" / "shop.csv"
    shown = run("discover", shop, "--basket", "order_id", "--item", "product", "--show", 2, terminal=120)
    assert "116 of the 122 baskets with gin also have tonic" in shown.out
    assert "Not shown: 5 more findings" in shown.err


def test_without_a_shape_the_error_shows_the_flags_to_paste(run, pytestconfig):
    error = run("discover", pytestconfig.rootpath / "examples" / "shop.csv").error
    assert "pass --basket order_id --item product" in error


def test_standard_input_holds_one_table_only(run):
    assert "not both" in run("rescore", "-", "-", "--item", "items").error
