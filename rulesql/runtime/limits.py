"""The threads and the memory that a connection's settings allow our own work, outside DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import duckdb

from rulesql.errors import LimitError

_NO_LIMIT = 2**63


class Allowance(NamedTuple):
    """What one operation may use. Its memory, in bytes, is half of `memory_limit`: DuckDB has the rest."""

    threads: int
    memory: int

    def require(self, size: float, remedy: str) -> None:
        """Refuse work that would hold `size` bytes, before it takes them."""
        if size > self.memory:
            raise LimitError(
                f"this needs more than half of DuckDB's memory_limit; {remedy}, or raise the limit"
            )


def allowance(con: duckdb.DuckDBPyConnection) -> Allowance:
    query = "select current_setting('threads'), try(parse_formatted_bytes(current_setting('memory_limit')))"
    [(threads, memory)] = con.execute(query).fetchall()
    return Allowance(threads, (memory or _NO_LIMIT) // 2)


@contextmanager
def within_memory(remedy: str) -> Iterator[None]:
    """Give a `LimitError` when DuckDB meets its limit, or the process a cap, before an `Allowance` does."""
    try:
        yield
    except (MemoryError, duckdb.OutOfMemoryException):
        raise LimitError(f"ran out of memory; {remedy}, or raise memory_limit") from None
