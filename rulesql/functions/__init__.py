"""rulesql inside a DuckDB connection: the measures as functions, and the operations as table functions."""
