"""A DuckDB query in another dialect. `translate` shows the passes, and each has a module here."""

from rulesql.warehouse.translation.translate import translate

__all__ = ["translate"]
