"""The types in which values survive a file format."""

from collections.abc import Collection, Mapping

import duckdb
from duckdb.sqltypes import DuckDBPyType

from rulesql.errors import InputError
from rulesql.runtime.sqltext import identifier
from rulesql.sources.inputs import has_sides

NESTED = {"list", "array", "struct", "map"}


def with_leaves(kind: DuckDBPyType, replacements: Mapping[str, str]) -> str:
    """A type with some of the plain types in it replaced, at any depth.

    >>> with_leaves(duckdb.sqltype("struct(item hugeint, present boolean)[]"), {"hugeint": "VARCHAR"})
    'STRUCT("item" VARCHAR, "present" BOOLEAN)[]'
    """
    if not _type_names(kind) & replacements.keys():
        return str(kind)
    if kind.id not in NESTED:
        return replacements[_name(kind)]
    parts = {name: with_leaves(part, replacements) for name, part in _parts(kind).items()}
    if kind.id == "struct":
        return f"STRUCT({', '.join(f'{identifier(name)} {part}' for name, part in parts.items())})"
    if kind.id == "map":
        return f"MAP({', '.join(parts.values())})"
    return f"{parts['child']}[]"


def check_item_type(relation: duckdb.DuckDBPyRelation, unfit: Collection[str], format_name: str) -> None:
    """Refuse a rule table whose items would not come back from a file of this format."""
    if not has_sides(relation.columns):
        return
    for name, kind in zip(relation.columns, relation.types, strict=True):
        if name.lower() in ("antecedent", "consequent") and (found := _type_names(kind) & set(unfit)):
            raise InputError(
                f"{format_name} cannot hold items of the type {min(found).upper()}; cast the items to text"
            )


def _type_names(kind: DuckDBPyType) -> set[str]:
    return {_name(kind)}.union(*map(_type_names, _parts(kind).values()))


def _name(kind: DuckDBPyType) -> str:
    return "json" if str(kind) == "JSON" else kind.id


def _parts(kind: DuckDBPyType) -> dict[str, DuckDBPyType]:
    if kind.id not in NESTED:
        return {}
    return {name: part for name, part in kind.children if isinstance(part, DuckDBPyType)}
