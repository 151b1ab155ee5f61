"""Tell from a rule table's counts which of its further columns are segments.

Within a segment a rule stands once, `n` is one number, and a side is held by one number of baskets. The
segments are the fewest groups of rows in which that is so. Row numbers, comments and scores give more groups
than the counts call for, so they are no segments wherever they stand.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.measures import COUNTS
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import identifier
from rulesql.sources import is_index_column
from rulesql.sources.columns import matching_names

# Two segments of one size can give a side the same count by chance, but hardly this many sides.
_AGREEMENTS = 3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Segmentation:
    """What the counts of a table say about each of its `further` columns."""

    def __init__(self, table: pa.Table, further: Sequence[str]) -> None:
        self._table = table
        self._has_counts = set(COUNTS) <= set(table.column_names)
        self._further = list(further)

    def segments(self) -> list[str]:
        """The segment columns of a table on its own. One that only names a group counts if it leads."""
        if doubtful := [name for name in self._doubtful if self._leads(name)]:
            raise _cannot_tell(doubtful[0])
        return self._in_table_order([*self.proven, *filter(self._leads, self._naming)])

    def segments_for(self, source_columns: Sequence[str]) -> list[str]:
        """The segment columns of rules that are applied to a source. A segment is a column of both."""
        shared = [name for name in self._further if matching_names(source_columns, name)]
        chosen = [name for name in shared if name in self.proven]
        for name in shared:
            if name in self._naming and self._groups([name]) > 1:
                chosen.append(name)
            elif name in self._naming or name in self._doubtful:
                if not self._leads(name):
                    raise _cannot_tell(name)
                chosen.append(name)
        if self._groups(chosen) < self._groups(self.proven):
            chosen += self.proven
        return self._in_table_order(chosen)

    @cached_property
    def proven(self) -> list[str]:
        """The fewest columns that account for the table's counts and for its repeated rules."""
        if not self._further or self._is_coherent([]):
            return []
        # Unknown cells make `n` differ within a segment. Then only repeated rules show the segments.
        for holds in (self._is_coherent, self._has_no_repeats):
            if not holds(self._further):
                continue
            columns = self._further
            for name in sorted(self._further, key=self._unlikeliness, reverse=True):
                fewer = [other for other in columns if other != name]
                if holds(fewer):
                    columns = fewer
            if self._is_called_for(columns):
                return columns
        if self._has_no_repeats(self._further):
            return []
        # Some rows are copies. A column may still part others that hold the same rule.
        rules = self._groups(SIDES)
        leading = (name for name in self._further if self._leads(name) and not self._is_figure(name))
        return [name for name in leading if self._groups([name, *SIDES]) > rules]

    @cached_property
    def _naming(self) -> list[str]:
        """The other columns that have one value in each segment, such as a store's town."""
        groups = self._groups(self.proven)
        return [name for name in self._unproven if self._groups([*self.proven, name]) == groups]

    @cached_property
    def _doubtful(self) -> list[str]:
        """The columns that would split a segment, where the counts show neither that they do nor not."""
        splitting = [name for name in self._unproven if name not in self._naming]
        return [name for name in splitting if self._agreements_across(name) < _AGREEMENTS]

    @cached_property
    def _unproven(self) -> list[str]:
        return [name for name in self._further if name not in self.proven and not self._is_figure(name)]

    def _is_coherent(self, columns: list[str]) -> bool:
        if not self._has_no_repeats(columns):
            return False
        if not self._has_counts:
            return True
        return (
            self._groups([*columns, "n"]) == self._groups(columns)
            and self._groups([*columns, "antecedent", "n_a"]) == self._groups([*columns, "antecedent"])
            and self._groups([*columns, "consequent", "n_b"]) == self._groups([*columns, "consequent"])
        )

    def _has_no_repeats(self, columns: list[str]) -> bool:
        return self._groups([*columns, *SIDES]) == len(self._table)

    def _is_called_for(self, columns: list[str]) -> bool:
        """Whether the table needs about this many groups. Row numbers make any table coherent."""
        groups = self._groups(columns)
        if 3 * groups <= len(self._table):  # not 2: a symmetric score groups each rule with its converse
            return True
        _, repeats = np.unique(self._key(SIDES), return_counts=True)
        if repeats.max() > 1 and groups <= 2 * repeats.max():
            return True
        sizes = self._groups(["n"]) if self._has_counts else 1
        return sizes > 1 and groups <= 2 * sizes and not any(map(self._is_figure, columns))

    def _agreements_across(self, name: str) -> int:
        """How many sides have the same counts under two values of a column."""
        if not self._has_counts:
            return 0
        agreements = 0
        for side, count in (("antecedent", "n_a"), ("consequent", "n_b")):
            fact = [*self.proven, "n", side, count]
            agreements += self._groups([*fact, name]) - self._groups(fact)
        return agreements

    def _is_figure(self, name: str) -> bool:
        """Whether a column holds fractions or row numbers, as a segment seldom does."""
        column = self._table[name]
        if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            return True
        if not pa.types.is_integer(column.type):
            return False
        if name in ("index", "level_0") or is_index_column(name):
            return True
        numbers = np.sort(arrow.to_numpy(column, np.int64))
        return len(numbers) > 1 and bool((np.diff(numbers) == 1).all())

    def _leads(self, name: str) -> bool:
        """Whether a column stands where `mine` puts the segments."""
        names = self._table.column_names
        return names.index(name) < names.index("antecedent")

    def _unlikeliness(self, name: str) -> tuple[int, bool, bool]:
        return self._groups([name]), self._is_figure(name), not self._leads(name)

    def _in_table_order(self, names: list[str]) -> list[str]:
        return [name for name in self._further if name in names]

    def _groups(self, columns: Sequence[str]) -> int:
        """The number of distinct rows in some columns."""
        keys = np.sort(self._key(columns))
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + (len(keys) > 0)

    def _key(self, columns: Sequence[str]) -> np.ndarray:
        key = np.zeros(len(self._table), np.uint64)
        for name in columns:
            key = key * _MIXER + self._hashes[name]
        return key

    @cached_property
    def _hashes(self) -> dict[str, np.ndarray]:
        names = [*SIDES, *self._further, *(COUNTS if self._has_counts else ())]
        rows = plain_connection().from_arrow(self._table)
        # DuckDB's own hash of a list is too weak to count by: it is the same for [0, 1] as for [1].
        hashes = (f"hash(create_sort_key({identifier(name)}, 'asc nulls last'))" for name in names)
        hashed = rows.select(", ".join(hashes)).to_arrow_table()
        return {name: arrow.to_numpy(column) for name, column in zip(names, hashed.columns, strict=True)}


def _cannot_tell(name: str) -> InputError:
    return InputError(
        f"the rules do not show whether their column {name} splits them into segments; "
        f"if it does, give by=[{name!r}], and otherwise by=[]"
    )
