"""What every part needs from the machine and from DuckDB: Arrow, threads, limits, SQL text and numba."""
