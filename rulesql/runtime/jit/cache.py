"""Keep compiled code on disk, and never load any that is stale or damaged.

By itself, numba notices a change to a kernel's own file only, and trusts whatever it finds on disk. It names
its files after the function, so we lend the function a name that holds its `fingerprint`. Beside those files
lies a seal, with their checksum. Files that do not match their seal are deleted, and so compiled again.
"""

import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numba

from rulesql.runtime.jit.fingerprint import digest, fingerprint
from rulesql.runtime.private import load_without_compiler

if TYPE_CHECKING:
    from numba.core.dispatcher import Dispatcher

Signature = tuple[numba.types.Type, ...]

compiler_lock = threading.RLock()  # held while any kernel loads or compiles


def keep_on_disk(dispatcher: "Dispatcher") -> None:
    """Cache each signature of a kernel. This waits for the first call, when all that it names is defined."""
    numba_compile = dispatcher.compile
    function = dispatcher.py_func

    def compile_or_load(signature: Signature) -> object:
        with compiler_lock:
            if signature in dispatcher.signatures:
                return numba_compile(signature)
            try:
                files = _Files(dispatcher, signature)
            except (RuntimeError, OSError):  # numba found no writable folder, or we cannot clear it
                files = None
            load_without_compiler(dispatcher)
            misses = dispatcher.stats.cache_misses.total()
            # numba tells a function's compilations apart by a number that starts again in each process.
            # One inside a cached caller and a later one could so share a name, and then their constants.
            with _renamed(function, f"{secrets.token_hex(4)}.{function.__name__}"):
                entry_point = numba_compile(signature)
            if files is not None and dispatcher.stats.cache_misses.total() > misses:
                files.seal()
            return entry_point

    dispatcher.compile = compile_or_load  # type: ignore[method-assign, assignment]


class _Files:
    """The files of one signature of one kernel. Making this points numba at them, once they are sound."""

    def __init__(self, dispatcher: "Dispatcher", signature: Signature) -> None:
        function = dispatcher.py_func
        versions = (sys.implementation.cache_tag, numba.__version__)
        variant = digest([function.__module__, function.__qualname__, versions, *map(str, signature)])
        self._stem = f"{function.__name__}-{variant}"
        self._version = digest([fingerprint(dispatcher), *_field_names(signature)])

        with _renamed(function, f"{self._stem}-{self._version}"):
            dispatcher.enable_caching()
        self._folder = Path(str(dispatcher.stats.cache_path))
        self._seal = self._folder / f"{self._stem}.seal"
        if not self._is_sealed():
            for path in self._paths():
                path.unlink(missing_ok=True)

    def seal(self) -> None:
        """Vouch for what numba has just written."""
        with suppress(OSError):  # another process is replacing the files, and will seal them
            self._seal.write_bytes(self._checksum())

    def _is_sealed(self) -> bool:
        try:
            return self._seal.read_bytes() == self._checksum()
        except OSError:
            return False

    def _checksum(self) -> bytes:
        return digest([self._version, *(path.read_bytes() for path in self._paths())]).encode()

    def _paths(self) -> list[Path]:
        """numba's index and data files, for this version of the kernel and any earlier one."""
        names = (name for name in os.listdir(self._folder) if self._stem in name)
        return [self._folder / name for name in sorted(names) if name.endswith((".nbi", ".nbc"))]


@contextmanager
def _renamed(function: Callable[..., object], name: str) -> Iterator[None]:
    own_name = function.__qualname__
    function.__qualname__ = name
    try:
        yield
    finally:
        function.__qualname__ = own_name


def _field_names(kinds: Iterable[numba.types.Type]) -> Iterator[str]:
    """The fields of the named tuples among the arguments, whose order the compiled code depends on."""
    for kind in kinds:
        yield from getattr(kind, "fields", ())
        yield from _field_names(getattr(kind, "types", ()))
