"""The table of a tree, read back as its levels."""

from typing import NamedTuple

import duckdb

from rulesql.errors import InputError
from rulesql.runtime.typed import fetch
from rulesql.sources import Source, open_source

Class = tuple[str, ...]

_COLUMNS = ("level", "antecedent", "consequent", "significant", "generic_pair")
_INDICES = ("cohesion", "similarity")


class Level(NamedTuple):
    """One row of `cohesion_tree` or `similarity_tree`. `scales` are those of the generic pair."""

    number: int
    antecedent: Class
    consequent: Class
    value: float
    is_significant: bool
    generic_pair: Class
    scales: list[list[float]] | None

    @property
    def members(self) -> Class:
        return self.antecedent + self.consequent


def read_levels(tree: Source, con: duckdb.DuckDBPyConnection | None) -> tuple[str, list[Level]]:
    """Return "cohesion" or "similarity", and the levels in order."""
    _, relation = open_source(tree, None if isinstance(tree, duckdb.DuckDBPyRelation) else con)
    types = dict(zip(relation.columns, relation.types, strict=True))
    index = next((name for name in _INDICES if name in types), None)
    if index is None or not set(_COLUMNS) <= set(types):
        raise InputError(
            "tree is the result of implicative.cohesion_tree or similarity_tree, with all its columns"
        )
    if types["antecedent"].id != "list":
        raise InputError(
            "the classes of this tree are not lists; keep a tree as Parquet or as a table, not CSV"
        )

    levels = []
    made = set()
    for row in sorted(fetch(relation).to_pylist(), key=lambda row: row["level"]):
        level = Level(
            row["level"],
            tuple(row["antecedent"]),
            tuple(row["consequent"]),
            row[index],
            row["significant"],
            tuple(row["generic_pair"]),
            row.get("generic_scales"),
        )
        for side in (level.antecedent, level.consequent):
            if len(side) > 1 and side not in made:
                raise InputError(
                    f"the tree lacks a level under level {level.number}; give it whole, or cut at a level"
                )
            made.discard(side)
        made.add(level.members)
        levels.append(level)
    return index, levels
