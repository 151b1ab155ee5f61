"""Ctrl-C is heard on any thread, and whoever else listens for it still does."""

import faulthandler
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import rulesql
from rulesql.runtime.interrupts import ctrl_c, ctrl_c_deferred, interruptible

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")


@pytest.fixture(autouse=True)
def _harmless_handler():
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def event_loop_socket():
    reader, writer = socket.socketpair()
    reader.settimeout(5)
    writer.setblocking(False)
    with reader, writer:
        yield reader, writer.fileno()
        signal.set_wakeup_fd(-1)


def hears_ctrl_c():
    with ctrl_c.listening():
        os.kill(os.getpid(), signal.SIGINT)
        try:
            for _ in range(500):
                ctrl_c.check()
                time.sleep(0.01)
        except KeyboardInterrupt:
            return True
    return False


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def mine_rules():
    rulesql.connect().execute("from mine_rules('examples/shop.csv', order_id, product)").fetchall()


def defer():
    with ctrl_c_deferred():
        pass


@pytest.mark.parametrize("work", [mine_rules, lambda: on_another_thread(mine_rules), defer])
def test_the_users_faulthandler_stays(tmp_path, work):
    with (tmp_path / "log").open("w") as log:
        faulthandler.register(signal.SIGINT, log, all_threads=False, chain=True)
        try:
            work()
            signal.raise_signal(signal.SIGINT)
        finally:
            assert faulthandler.unregister(signal.SIGINT)
    assert "test_the_users_faulthandler_stays" in (tmp_path / "log").read_text()


def test_another_thread_hears_ctrl_c_and_leaves_no_handler():
    assert on_another_thread(hears_ctrl_c)
    assert not any(map(faulthandler.unregister, [signal.SIGINT, signal.SIGURG]))


def test_an_event_loop_keeps_its_socket_and_its_signals(event_loop_socket):
    reader, descriptor = event_loop_socket
    signal.set_wakeup_fd(descriptor)
    with pytest.raises(KeyboardInterrupt), interruptible(duckdb.connect()):
        signal.raise_signal(signal.SIGINT)
    assert reader.recv(1)[0] == signal.SIGINT
    assert signal.set_wakeup_fd(-1) == descriptor
