"""The README and the manual: every example runs, every link leads somewhere, and the reference is current."""

import doctest
import io
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import duckdb
import pytest

import rulesql
from tests.measures import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PAGES = [ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", ROOT / "benchmarks" / "README.md"]
INDEX = ROOT / "docs" / "index.md"  # the site's home page, which includes the README
API_REFERENCE = ROOT / "docs" / "reference.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)


def examples(page):
    """Each block that runs, with the text block straight after it, which shows its output."""
    blocks = (match.groups() for match in BLOCK.finditer(page.read_text(encoding="utf-8")))
    return [
        (language, code, shown) for language, code, shown in blocks if language in ("python", "sql", "bash")
    ]


def output_of(language, code, names, is_shown):
    if language == "bash":
        done = subprocess.run(["bash", "-e", "-c", code], capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        return done.stdout
    if language == "python":
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, "<example>", "exec"), names)
        return printed.getvalue()
    if "con" not in names:
        names["con"] = rulesql.connect()
    if not is_shown:
        return str(names["con"].execute(code).fetchall())
    *earlier, last = names["con"].extract_statements(code)
    for statement in earlier:
        names["con"].execute(statement).fetchall()
    return str(names["con"].sql(last.query))


def run_examples(page):
    """A page's blocks run in order. A SQL block runs on the page's `con`."""
    names = {}
    for language, code, shown in examples(page):
        output = output_of(language, code, names, shown is not None)
        options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        is_as_shown = shown is None or doctest.OutputChecker().check_output(shown, output, options)
        assert is_as_shown, f"{page.name}: the example\n{code}\ngives\n{output}\nand not\n{shown}"


@pytest.mark.filterwarnings("ignore::rulesql.DataWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_give_what_they_show(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("COLUMNS", "120")
    duckdb.set_default_connection(duckdb.connect())
    run_examples(page)


@pytest.mark.parametrize(
    ("language", "code"),
    [("python", "print(6 * 7)"), ("bash", "echo 42"), ("sql", "create table t as select 42; from t")],
)
def test_a_wrong_output_is_noticed(language, code, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{language}\n{code}\n```\n\n```text\n...42...\n```\n")
    run_examples(page)
    page.write_text(page.read_text().replace("...42", "...43"))
    with pytest.raises(AssertionError, match="and not"):
        run_examples(page)


@pytest.mark.parametrize("page", [*PAGES, *OTHER_PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)[^)]*\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    unlisted = [page for page in PAGES[1:] if f"(docs/{page.name})" not in readme]
    assert unlisted == [INDEX]


def test_the_measure_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), (
        "run python -m tests.measures.reference"
    )


def test_the_papers_figures_are_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["paper_figures.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples" / "paper_figures.py"), run_name="__main__")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"figure-{number}.png" for number in range(2, 6)
    ]


@pytest.mark.parametrize("name", rulesql.__all__)
def test_each_public_name_is_documented(name):
    assert getattr(rulesql, name).__doc__
    assert any(name in page.read_text(encoding="utf-8") for page in PAGES if page != API_REFERENCE)


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: rulesql\.(\w+)$", API_REFERENCE.read_text("utf-8"), re.MULTILINE)
    assert {*listed, "measures"} == set(dir(rulesql))  # the measures have a page of their own
