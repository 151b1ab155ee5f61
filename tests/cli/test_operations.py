"""The commands of the operations, as people chain them."""

import re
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


def test_the_first_command_of_the_readme_prints_what_it_shows(run, pytestconfig, monkeypatch):
    monkeypatch.chdir(pytestconfig.rootpath)
    readme = (pytestconfig.rootpath / "README.md").read_text(encoding="utf-8")
    command, shown = re.search(r"&& rulesql (.*?)\n```\s*```text\n(.*?)```", readme, re.DOTALL).groups()
    assert run(*command.split(), terminal=120).out.startswith(f"\n{shown}")


def test_a_target_needs_no_shape(run, tmp_path):
    rows = [f"{'basic' if row % 2 else 'full'},{'yes' if row % 2 else 'no'}" for row in range(200)]
    (tmp_path / "people.csv").write_text("\n".join(["plan,churn", *rows]))
    assert (
        "100 of the 100 rows with plan="
        in run("discover", "people.csv", "--target", "churn", terminal=120).out
    )


def test_a_misspelt_column_is_answered_with_those_of_the_file(run, pytestconfig):
    shop = pytestconfig.rootpath / "examples" / "shop.csv"
    header = shop.read_text(encoding="utf-8").splitlines()[0]
    error = run("mine", shop, "--basket", "order_id", "--item", "prod").error
    assert error.endswith(f"the columns are {header.replace(',', ', ')}")
