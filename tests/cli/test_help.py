import subprocess
import sys

import pytest

import rulesql
from tests.cli import reference


@pytest.mark.parametrize("name", reference.commands())
def test_every_command_and_option_has_help(run, name):
    command = reference.commands()[name]
    assert command.help
    assert [parameter.name for parameter in command.params if not parameter.help] == []
    assert f"Usage: rulesql {name}" in run(name, "--help").out


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.updated_page(), reference.__doc__


def test_version_and_no_arguments(run):
    assert run("--version").out == f"rulesql {rulesql.__version__}\n"
    assert run().out == run("-h").out


def test_help_imports_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rulesql", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"duckdb", "numba", "numpy", "pandas", "pyarrow", "rich", "sqlglot"}
