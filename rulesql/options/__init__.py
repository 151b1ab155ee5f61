"""Every option, declared once: its default, its help and its checks.

The command line and the SQL table functions are made from these declarations, and a test holds each Python
signature to them. Nothing here imports DuckDB or NumPy, so `--help` starts at once.
"""
