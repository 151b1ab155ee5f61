"""The columns that every rule table has."""

from collections.abc import Iterable, Sequence

from rulesql.errors import InputError
from rulesql.measures import COUNTS

SIDES = ("antecedent", "consequent")


def check_segment_names(by: Sequence[str], result_columns: Iterable[str] = (*SIDES, *COUNTS)) -> None:
    """Refuse a `by` column that has the name of another column of the result."""
    taken = {name.lower() for name in result_columns}
    for name in by:
        if name.lower() in taken:
            raise InputError(f"by: the result has its own column called {name}; rename yours")
