"""Load compiled code from disk quickly."""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class QuickCache(FunctionCache):
    """numba's cache, which would set up the whole compiler (half a second) before it loads anything.

    Loading needs the memory allocator alone, unless the code hashes a string, which no kernel does.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
