"""rulesql installed outside the checkout, which takes `sql/` from inside the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
QUERY = (
    "select antecedent[1] as best from pair_rules('shop.csv', order_id, product) order by ip3e desc limit 1"
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps", "--no-build-isolation", "--no-index")


def from_a_wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


def from_git(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [from_a_wheel, from_git])
def test_an_installation_runs_the_main_job(tmp_path, package):
    site = tmp_path / "site"
    pip("install", package(tmp_path), "--target", site)
    shutil.copy(ROOT / "examples" / "shop.csv", tmp_path)
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    assert run(sys.executable, "-c", "import rulesql; print(rulesql.__file__)", **outside).startswith(
        str(site)
    )
    assert run(sys.executable, site / "bin" / "rulesql", "query", QUERY, **outside).split() == ["best", "gin"]
    assert (site / "rulesql" / "py.typed").exists()


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """A file in the place of each folder stops even root from writing there."""
    shutil.copytree(ROOT / "rulesql", tmp_path / "rulesql", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "rulesql" / "measures" / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {
        name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    }
    script = "import rulesql; print(rulesql.measures.lift(100, 20, 50, [18] * 10_000)[-1])"
    assert (
        run(sys.executable, "-c", script, cwd=tmp_path, env=environment | {"HOME": str(tmp_path / "home")})
        == "1.8\n"
    )
    assert not list(tmp_path.rglob("*.nbi"))
