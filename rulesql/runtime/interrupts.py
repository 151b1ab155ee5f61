"""Make Ctrl-C stop running work at once, and leave in place whatever else listens for it."""

import ctypes
import faulthandler
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb

_SIGACTION_BYTES = 512  # more than C's `struct sigaction` takes on any system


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
        while number := reader.recv(1):
            if previous != -1:  # an event loop's socket, or that of an outer `interruptible`
                with suppress(OSError):
                    os.write(previous, number)
            if number[0] == signal.SIGINT:
                heard.set()
                con.interrupt()

    heard = threading.Event()
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    watcher = threading.Thread(target=watch, daemon=True)
    with reader, writer:
        previous = signal.set_wakeup_fd(writer.fileno())
        try:
            watcher.start()
            yield
        finally:
            signal.set_wakeup_fd(previous)
            writer.shutdown(socket.SHUT_WR)
            if watcher.is_alive():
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
    heard: list[FrameType | None] = []
    _set_python_handler(lambda number, frame: heard.append(frame))
    try:
        yield
    finally:
        _set_python_handler(handler)
        if heard:
            handler(signal.SIGINT, heard[0])


def _set_python_handler(handler: Callable[[int, FrameType | None], object]) -> None:
    """`signal.signal` alone would also remove `faulthandler`, whose handler in C comes first."""
    if os.name == "nt":
        signal.signal(signal.SIGINT, handler)
        return
    sigaction = ctypes.CDLL(None).sigaction
    action = ctypes.create_string_buffer(_SIGACTION_BYTES)
    sigaction(signal.SIGINT, None, action)
    signal.signal(signal.SIGINT, handler)
    sigaction(signal.SIGINT, action, None)


class _Listeners:
    """Lets threads other than the main one hear Ctrl-C. DuckDB runs a UDF on any of its threads.

    Only the main thread may set a Python handler. `faulthandler` sets its own from any thread, writes
    to a file when the signal comes, and passes the signal on. It has one file for each signal, so while the
    user's program has one for Ctrl-C, those threads do not hear it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._log: IO[bytes] | None = None
        self._size_at_start: dict[int, int] = {}  # of the log, for each listening thread

    @contextmanager
    def listening(self) -> Iterator[None]:
        """While inside, `check` on this thread raises KeyboardInterrupt after a Ctrl-C."""
        # The main thread hears it anyway, and Windows has no `faulthandler.register`.
        if threading.current_thread() is threading.main_thread() or os.name == "nt":
            yield
            return
        with self._lock:
            if self._log is None and _faulthandler_is_free():
                self._log = tempfile.TemporaryFile()  # noqa: SIM115 - the last listener closes it
                faulthandler.register(signal.SIGINT, self._log, all_threads=False, chain=True)
            self._size_at_start[threading.get_ident()] = self._size()
        try:
            yield
        finally:
            with self._lock:
                del self._size_at_start[threading.get_ident()]
                if self._log is not None and not self._size_at_start:
                    faulthandler.unregister(signal.SIGINT)
                    self._log.close()
                    self._log = None

    def check(self) -> None:
        before = self._size_at_start.get(threading.get_ident())
        if before is not None and self._size() > before:
            raise KeyboardInterrupt

    def _size(self) -> int:
        return 0 if self._log is None else os.fstat(self._log.fileno()).st_size


def _faulthandler_is_free() -> bool:
    """Whether `faulthandler` is known not to handle Ctrl-C already, which it has no function to ask.

    So we compare addresses with the handler that it sets, for a moment, on a signal that nobody uses.
    """
    handler_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    unused = [number for number in (signal.SIGURG, signal.SIGWINCH) if handler_of(number) is None]
    if not unused:
        return False
    with open(os.devnull, "wb") as nowhere:
        faulthandler.register(unused[0], nowhere)
        address = handler_of(unused[0])
        faulthandler.unregister(unused[0])
    return handler_of(signal.SIGINT) != address


ctrl_c = _Listeners()
