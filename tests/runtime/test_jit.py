"""The first run, which compiles, and the later ones, which only load."""

import gc
import os
import signal
import subprocess
import sys
import time

import pytest
from numba.core import event

from rulesql.runtime.jit import kernel, working_clock

pytestmark = pytest.mark.slow

EVERY_KIND_OF_KERNEL = """
import sys, rulesql
from rulesql import clusterers, learners
shop = {"source": "examples/shop.csv", "basket": "order_id", "item": "product"}
rules = rulesql.mine(**shop, min_count=20, alpha=0.05)
x, y = [[i % 7, i % 3] for i in range(40)], [i % 7 > 2 for i in range(40)]
tables = [rulesql.prune(rules), rulesql.rescore(rules, **shop), rulesql.recommend(rules, **shop)]
tables += [rulesql.itemsets(**shop, kind=kind) for kind in ("all", "closed")]
models = [learners.C45(), learners.DLG(), clusterers.SuSE(2, random_state=0)]
print(list(map(len, tables)), [model.fit(x, y).predict(x).tolist() for model in models])
print("numba.np.linalg" in sys.modules)
"""


def uncached_kernel():
    """A new function with no file, which numba cannot cache."""
    names = {"__name__": "example"}
    exec("def double(x): return 2 * x", names)
    return kernel(names["double"])


class OnPass(event.Listener):
    def __init__(self, action):
        self.actions = [action]

    def on_start(self, started):
        while self.actions:
            self.actions.pop()()

    def on_end(self, ended):
        pass


def test_cached_kernels_run_without_the_compiler(pytestconfig):
    def run():
        command = [sys.executable, "-c", EVERY_KIND_OF_KERNEL]
        return subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True).splitlines()

    (results, _), (again, compiler_loaded) = run(), run()
    assert (again, compiler_loaded) == (results, "False")


@pytest.mark.skipif(os.name == "nt", reason="sends a signal")
def test_ctrl_c_waits_for_the_end_of_a_compilation():
    reached = []

    def press():
        signal.raise_signal(signal.SIGINT)
        reached.append(True)

    previous, double = signal.signal(signal.SIGINT, signal.default_int_handler), uncached_kernel()
    try:
        with event.install_listener("numba:run_pass", OnPass(press)), pytest.raises(KeyboardInterrupt):
            double(2)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (reached, gc.isenabled(), double(2)) == ([True], True, 4)


def test_the_working_clock_stands_still_while_compiling():
    readings = []

    def read_twice():
        readings.append(working_clock())
        time.sleep(0.02)
        readings.append(working_clock())

    with event.install_listener("numba:run_pass", OnPass(read_twice)):
        uncached_kernel()(2)
    time.sleep(0.02)
    assert readings[0] == readings[1] < working_clock()
