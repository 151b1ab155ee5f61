"""CSV that a spreadsheet opens safely and that reads back unchanged.

Lists are written as JSON. Text that a spreadsheet would run as a formula gets an apostrophe in front.
"""

import re
from pathlib import Path

import duckdb
from duckdb.sqltypes import DuckDBPyType

from rulesql.outputs.storable import NESTED, check_item_type, with_leaves
from rulesql.runtime.sqltext import identifier, literal
from rulesql.sources.inputs import has_sides

# Text that has apostrophes already gets one more, so that dropping one always gives the original.
_FORMULA = r"'*(?:[\t\r]|\s*[=+@-])"
_GUARDED = "^'" + _FORMULA
_NEGATIVE_NUMBER = r"-\d+(\.\d+)?"
_TEXT = {"varchar", "enum", "blob", "union", "variant"}
# As JSON values, these would come back as doubles or as structs.
_QUOTED_IN_JSON = dict.fromkeys(["decimal", "bignum", "json"], "VARCHAR")


def write_csv(relation: duckdb.DuckDBPyRelation, path: Path) -> None:
    check_item_type(relation, ["map", "union", "variant"], "CSV")
    is_rule_table = has_sides(relation.columns)
    # By position, because the columns of a query may share a name.
    cells = (
        f"{_cell(f'#{position}', kind, is_rule_table)} as {identifier(_guarded_name(name))}"
        for position, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1)
    )
    relation.select(", ".join(cells)).write_csv(str(path), header=True)


def unguarded(column: str) -> str:
    """The SQL for a text column as it was before `write_csv`."""
    return f"case when regexp_matches({column}, {literal(_GUARDED)}) then {column}[2:] else {column} end"


def unguarded_name(name: str) -> str:
    return name[1:] if re.match(_GUARDED, name) else name


def _guarded_name(name: str) -> str:
    return "'" + name if re.match(_FORMULA, name) else name


def _cell(column: str, kind: DuckDBPyType, is_rule_table: bool) -> str:
    """The SQL for a column's cells. Functions are named in full, since a user's macro may shadow them."""
    if kind.id in NESTED:
        written = with_leaves(kind, _QUOTED_IN_JSON)
        value = column if written == str(kind) else f"{column}::{written}"
        return f"system.main.to_json({value})"
    if kind.id == "float" and is_rule_table:
        return f"{column}::double"  # as it will be read; the double 0.1 would not meet the segment 0.1::float
    if kind.id not in _TEXT:
        return column
    text = f"{column}::varchar"
    risky = f"system.main.regexp_matches({text}, {literal('^' + _FORMULA)})"
    harmless = f"system.main.regexp_full_match({text}, {literal(_NEGATIVE_NUMBER)})"
    return f"case when {risky} and not {harmless} then '''' || {text} else {text} end"
