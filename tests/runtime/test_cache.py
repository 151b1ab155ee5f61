"""Compiled code on disk is used while it is right, and never after."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

pytestmark = pytest.mark.slow

SOURCES = {
    "far_constants": "import numpy as np\nSCALE = 2\nOFFSET = 1\nTABLE = np.array([5, 6])\nUNUSED = 0\n",
    "far_tuples": """
from typing import NamedTuple
class Made(NamedTuple):
    kept: int
    dropped: int
class Given(NamedTuple):
    first: int
    second: int
""",
    "far_step": """
from far_constants import SCALE
from rulesql.runtime.jit import step
@step
def scaled(x):
    return SCALE * x
""",
    "far_kernel": """
import far_constants
from far_constants import TABLE
from far_step import scaled
from far_tuples import Made
from rulesql.runtime.jit import kernel
@kernel
def total(given):
    return scaled(given.first) + far_constants.OFFSET + TABLE[0] + defined_later()
@kernel
def defined_later():
    return Made(100, 200).kept
""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import the modules afresh, and return the kernel's result and whether it came from the cache."""
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def forget():
        for name in SOURCES:
            sys.modules.pop(name, None)

    def run():
        forget()
        total = importlib.import_module("far_kernel").total
        result = total(sys.modules["far_tuples"].Given(first=10, second=20))
        return result, bool(total.stats.cache_hits)

    yield run
    forget()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def cache_files(folder, suffix):
    return sorted(Path(folder, "__pycache__").glob(f"*total*{suffix}"))


def test_a_kernel_follows_all_that_it_was_compiled_from(run, tmp_path):
    assert [run(), run()] == [(126, False), (126, True)]
    for module, old, new, expected in [
        ("far_step", "SCALE * x", "SCALE * x + 1", 127),
        ("far_constants", "SCALE = 2", "SCALE = 3", 137),
        ("far_constants", "OFFSET = 1", "OFFSET = 2", 138),
        ("far_constants", "[5, 6]", "[6, 6]", 139),
        ("far_tuples", "kept: int\n    dropped: int", "dropped: int\n    kept: int", 239),
        ("far_tuples", "first: int\n    second: int", "second: int\n    first: int", 239),
    ]:
        edit(tmp_path / f"{module}.py", old, new)
        assert run() == (expected, False)
    edit(tmp_path / "far_constants.py", "UNUSED = 0", "UNUSED = 1")
    assert run() == (239, True)
    assert len(cache_files(tmp_path, ".nbc")) == 1


def test_a_damaged_file_is_compiled_again(run, tmp_path):
    def flipped(content):
        middle = len(content) // 2
        return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]

    run()
    for suffix in (".nbi", ".nbc", ".seal"):
        for damage in (lambda content: b"", flipped):
            [path] = cache_files(tmp_path, suffix)
            path.write_bytes(damage(path.read_bytes()))
            assert [run(), run()] == [(126, False), (126, True)]


def test_a_kernel_compiled_again_runs_beside_a_caller_that_holds_its_earlier_code(tmp_path):
    """numba numbers its symbols from 1 in each process, so the two would get one name and share constants."""
    header = "from rulesql.runtime.jit import kernel\n"
    (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef same(array):\n    return array\n")
    (tmp_path / "caller.py").write_text(
        f"{header}from callee import same\n@kernel\ndef first(array):\n    return same(array)[0]\n"
    )

    def output_of(calls):
        script = f"import numpy; from caller import first, same; ones = numpy.ones(1); print({calls})"
        environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, env=environment)

    assert output_of("same(ones), first(ones)").split() == [b"[1.]", b"1.0"]
    edit(tmp_path / "callee.py", "@kernel", "\n@kernel")
    for _ in range(2):
        assert output_of("first(ones), same(ones)").split() == [b"1.0", b"[1.]"]


def rename_the_loader(monkeypatch, changed):
    """As a later numba might: its own way of loading works, and the private method is gone or changed."""
    cache = numba.core.caching.Cache
    monkeypatch.setattr(cache, "load_overload", cache._load_overload)
    monkeypatch.delattr(cache, "_load_overload")
    if changed:
        monkeypatch.setattr(cache, "_load_overload", lambda self: None, raising=False)


def rename_the_attribute(monkeypatch, changed):
    """Only numba's own code finds `_cache`."""

    def get(dispatcher):
        if sys._getframe(1).f_globals["__name__"].startswith("numba."):
            return dispatcher.renamed
        if changed:
            return "something else"
        raise AttributeError("_cache")

    hidden = property(get, lambda dispatcher, cache: setattr(dispatcher, "renamed", cache))
    monkeypatch.setattr(numba.core.dispatcher.Dispatcher, "_cache", hidden, raising=False)


def drop_the_options(monkeypatch, changed):
    if changed:
        monkeypatch.setattr(numba.core.cpu, "CPUTargetOptions", object)
    else:
        monkeypatch.delattr(numba.core.cpu, "CPUTargetOptions")


@pytest.mark.parametrize("changed", [False, True], ids=["gone", "changed"])
@pytest.mark.parametrize("upgrade", [rename_the_loader, rename_the_attribute, drop_the_options])
def test_kernels_are_cached_without_numbas_private_names(run, tmp_path, monkeypatch, upgrade, changed):
    numba.njit(lambda: 0)()  # numba's own modules load first
    with monkeypatch.context() as patch:
        upgrade(patch, changed)
        assert [run(), run()] == [(126, False), (126, True)]
        edit(tmp_path / "far_constants.py", "SCALE = 2", "SCALE = 3")
        cache_files(tmp_path, ".nbi")[0].write_bytes(b"")
        assert run() == (136, False)


def test_a_fingerprint_is_the_same_in_every_process():
    script = (
        "import numba; from rulesql.runtime.jit.fingerprint import fingerprint;"
        "flags = {'reassoc', 'contract', 'nsz', 'arcp'};"
        "print(fingerprint(numba.njit(fastmath=flags)(lambda word: word in {'a', 'b', 'c', 'd'})))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second
