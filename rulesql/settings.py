"""What a connection's settings allow our own work, outside DuckDB, to use."""

from typing import NamedTuple

import duckdb


class Allowance(NamedTuple):
    threads: int
    memory: int  # in bytes


def allowance(con: duckdb.DuckDBPyConnection) -> Allowance:
    query = "select current_setting('threads'), try(parse_formatted_bytes(current_setting('memory_limit')))"
    [(threads, memory)] = con.execute(query).fetchall()
    return Allowance(threads, memory or 2**63)
