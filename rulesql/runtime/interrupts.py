"""Make Ctrl-C stop running work at once."""

import faulthandler
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb


@contextmanager
def interruptible(con: "duckdb.DuckDBPyConnection") -> Iterator[None]:
    """Interrupt `con` on Ctrl-C, and raise KeyboardInterrupt in place of whichever error DuckDB gives.

    On several threads, DuckDB looks for signals only between tasks, and one task can run for hours.
    Python's handlers wait for it, but Python also writes each signal to a socket, which a thread can watch.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def watch() -> None:
        while received := reader.recv(1):
            if received[0] == signal.SIGINT:
                heard.set()
                con.interrupt()

    heard = threading.Event()
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    watcher = threading.Thread(target=watch, daemon=True)
    with reader, writer:
        watcher.start()
        previous = signal.set_wakeup_fd(writer.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)
            writer.shutdown(socket.SHUT_WR)
            watcher.join()
            if heard.is_set():
                raise KeyboardInterrupt


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Hold back Python's handler of Ctrl-C until the end."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    heard = []
    signal.signal(signal.SIGINT, lambda *arguments: heard.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if heard:
            handler(*heard[0])


class _Listeners:
    """Lets threads other than the main one hear Ctrl-C. DuckDB runs a UDF on any of its threads.

    Only the main thread may set a Python handler. `faulthandler` sets its own from any thread, writes
    to a file when the signal comes, and passes the signal on.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._log: IO[bytes]
        self._heard: dict[int, int] = {}  # for each listening thread, the size of the log when it began

    @contextmanager
    def listening(self) -> Iterator[None]:
        """While inside, `check` on this thread raises KeyboardInterrupt after a Ctrl-C."""
        if os.name == "nt":  # which has no faulthandler.register
            yield
            return
        with self._lock:
            if not self._heard:
                self._log = tempfile.TemporaryFile()  # noqa: SIM115 - the last listener closes it
                faulthandler.register(signal.SIGINT, self._log, all_threads=False, chain=True)
            self._heard[threading.get_ident()] = self._size()
        try:
            yield
        finally:
            with self._lock:
                del self._heard[threading.get_ident()]
                if not self._heard:
                    faulthandler.unregister(signal.SIGINT)
                    self._log.close()

    def check(self) -> None:
        if (before := self._heard.get(threading.get_ident())) is not None and self._size() > before:
            raise KeyboardInterrupt

    def _size(self) -> int:
        return os.fstat(self._log.fileno()).st_size


ctrl_c = _Listeners()
