"""Which columns of a rule table are which."""

from collections.abc import Sequence

from rulesql.errors import InputError
from rulesql.measures import COUNTS, REGISTRY
from rulesql.sources import is_index_column

SIDES = ("antecedent", "consequent")


def _is_reserved(name: str) -> bool:
    """Whether `name` is that of a side, a count, a measure or row numbers, and so of no `by` column."""
    return name.lower() in (*SIDES, *COUNTS, *REGISTRY) or is_index_column(name)


def segment_columns(columns: Sequence[str]) -> list[str]:
    """The `by` columns, which stand before `antecedent`."""
    return [name for name in columns[: columns.index(SIDES[0])] if not _is_reserved(name)]


def check_segment_names(by: Sequence[str]) -> None:
    """Refuse a `by` column that `segment_columns` would not find again."""
    if taken := next(filter(_is_reserved, by), None):
        raise InputError(f"by: a rule table keeps the name {taken} for a column of its own; rename yours")
