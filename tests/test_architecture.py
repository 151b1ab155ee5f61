"""The code keeps to the layout that docs/architecture.md gives."""

import ast
import re
from pathlib import Path

import pytest

import rulesql

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "rulesql"
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| \w+ \| (`.*) \|$", PAGE.split("## Layout")[1].split("\n## ")[0], re.MULTILINE)
ORDER = re.findall(r"`(\w+)`", " ".join(ROWS))
PARTS = sorted({path.stem for path in PACKAGE.glob("[a-z]*") if path.name != "py.typed"})


def nodes_of(file):
    return list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))


def imported_by(node):
    """The parts that a statement needs. `import rulesql` reaches every one through its public names."""
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom) and node.module == "rulesql":
        names = [f"rulesql.{rulesql._HOMES.get(alias.name, alias.name)}" for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "imports are absolute"
        names = [node.module]
    else:
        return set()
    if "rulesql" in names:
        return set(ORDER[:-1])
    return {name.split(".")[1] for name in names if name.startswith("rulesql.")} - {"__version__"}


def test_the_table_lists_every_part():
    assert sorted(ORDER) == PARTS


@pytest.mark.parametrize("part", PARTS)
def test_imports_run_one_way(part):
    files = [*PACKAGE.glob(f"{part}.py"), *(PACKAGE / part).rglob("*.py")]
    imported = {other for file in files for node in nodes_of(file) for other in imported_by(node)}
    assert imported - set(ORDER[: ORDER.index(part) + 1]) == set()


def test_only_the_bridge_reaches_an_operation_by_its_name():
    users = [
        file for file in PACKAGE.rglob("*.py") if 'import_module("rulesql' in file.read_text(encoding="utf-8")
    ]
    assert users == [PACKAGE / "functions" / "bridge.py"]


def test_the_files_that_the_page_names_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", PAGE)
    places = [ROOT, PACKAGE, PACKAGE / "mining"]
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
