"""A DuckDB query in another dialect. passes.py runs the other modules here in turn."""

from rulesql.warehouse.translation.passes import translate

__all__ = ["translate"]
