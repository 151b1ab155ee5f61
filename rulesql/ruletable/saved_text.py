"""Give the columns of a rule table that was saved as text their types back.

CSV has no types, and any column may name segments, whose values must still match the data's. So a column
takes a type if its values, written again, would be the same text: 0.5 and 2024-01-31, but not 007. Numbers
in other forms, such as 1.250,5, stay text unless the table shows that the column names no segments.
"""

import re
from dataclasses import replace

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from rulesql.errors import InputError
from rulesql.measures import COUNTS, REGISTRY
from rulesql.outputs.spreadsheet import unguarded, unguarded_name
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import is_signed_type, item_type
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import fill, identifier, literal
from rulesql.sources.columns import UNNAMED, find_name, is_index_column, matching_names
from rulesql.sources.values import Text, with_types

# What a column's first value looks like, for each type that is worth trying.
_CANDIDATES = {
    "bigint": r"-?\d+",
    "double": r"-?\d+\.\d+|-?[\d.]+e[-+]\d+|-?inf|-?nan",
    "boolean": r"true|false",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d [\d:.]+",
    "time": r"\d\d:[\d:.]+",
}
_ZONED_TIME = r"\d{4}-\d\d-\d\d [\d:.]+[-+][\d:]+"
_SPARE_ZERO = r"-?\d+\.\d+0"  # as in the version 1.10; no program writes a double so
_WHOLE_TYPES = ("BIGINT", "UBIGINT", "HUGEINT", "UHUGEINT")
_LISTS_OF_FINDINGS = ("family", "antecedent_labels", "consequent_labels", "family_labels")


def typed_rules(con: duckdb.DuckDBPyConnection, text: Text) -> duckdb.DuckDBPyRelation:
    """Return the rules in `text` as a relation on `con`, which has none of the user's names or settings."""
    names = text.rows.column_names
    sides = [find_name(names, side, f"{text.file} is not a rule table") for side in SIDES]
    counts = {name: count for count in COUNTS for name in matching_names(names, count)[:1]}
    saved = con.from_arrow(text.rows)
    expressions = dict(zip(sides, _lists(saved, sides, text.file), strict=True))
    for name in names:
        is_known = name in sides or name in counts or name.lower() in REGISTRY
        if not is_known and (expression := _further_column(saved, name, text.rows[name], sides, counts)):
            expressions[name] = expression

    # The rest are read as the numbers of any file are, since a spreadsheet may have written them again.
    rest = text.rows.select([name for name in names if name not in expressions])
    numbers = with_types(replace(text, rows=rest), codes=(), spellings=False)
    rows = text.rows
    for name, values in zip(numbers.column_names, numbers.columns, strict=True):
        column = identifier(name)
        if name in counts:
            _check_counts(values, rows[name], f"{text.file}: {name}")
            expressions[name] = f"{column}::bigint"
        elif values.null_count == len(values):
            expressions[name] = f"{column}::double"
        elif values.type == pa.string():
            expressions[name] = unguarded(column)
            continue  # as written, down to the spaces and the form of an accent
        else:
            expressions[name] = column
        rows = rows.set_column(names.index(name), name, values)

    standard = dict(zip(sides, SIDES, strict=True)) | counts
    columns = [
        f"{expressions[name]} as {identifier(standard.get(name, unguarded_name(name)))}"
        for name in names
        if name in expressions
    ]
    return con.from_arrow(rows).select(", ".join(columns))


def sides_as_lists(rules: pa.Table) -> duckdb.DuckDBPyRelation | None:
    """The two sides, if their text is that of lists, as any reader of CSV but `read_rules` leaves it."""
    saved = plain_connection().from_arrow(rules.select(SIDES))
    is_printed = " and ".join(f"{side} like '[%]'" for side in SIDES)
    if not len(rules) or not _all(saved, is_printed):
        return None
    lists = _lists(saved, list(SIDES), "the rules")
    sides = saved.select(", ".join(f"{sql} as {side}" for sql, side in zip(lists, SIDES, strict=True)))
    if is_signed_type(item_type(sides.types[0])):  # a table function has promised items of text by now
        raise InputError(
            "these rules hold absences as text; read their file with read_rules, or save them as Parquet"
        )
    return sides


def _further_column(
    saved: duckdb.DuckDBPyRelation,
    name: str,
    values: pa.ChunkedArray,
    sides: list[str],
    counts: dict[str, str],
) -> str | None:
    """The SQL for a column that is no side, count or measure. None if it may be read as numbers are."""
    column = identifier(name)
    leads = saved.columns.index(name) < saved.columns.index(sides[0])
    if values.null_count == len(values):
        return column if leads and not name.startswith(UNNAMED) else None
    distinct = saved.select(f"{column} as value").filter("value is not null").distinct()
    if name in _LISTS_OF_FINDINGS and _all(saved, f"{column} like '[%]' and json_valid({column})"):
        return _lists(saved, [name, name], name)[0]
    if kind := _exact_type(distinct, values):
        return f"{column}::{kind}"
    if leads or _may_be_moved_segment(saved, distinct, sides, counts):
        return unguarded(column)
    if kind := _decimal_type(distinct, values):
        return f"{column}::{kind}"
    if not _all(distinct, f"not regexp_full_match(value, {literal(_SPARE_ZERO)})"):
        return unguarded(column)
    return None


def _exact_type(column: duckdb.DuckDBPyRelation, values: pa.ChunkedArray) -> str | None:
    """The type whose values DuckDB writes as exactly these, if there is one."""
    first = _first(values)
    for kind, pattern in _CANDIDATES.items():
        if re.fullmatch(pattern, first) and _all(column, f"try_cast(value as {kind})::varchar = value"):
            return kind
    # The text of a moment depends on the writer's time zone.
    is_moment = (
        f"regexp_full_match(value, {literal(_ZONED_TIME)}) and try_cast(value as timestamptz) is not null"
    )
    return "timestamptz" if re.fullmatch(_ZONED_TIME, first) and _all(column, is_moment) else None


def _decimal_type(column: duckdb.DuckDBPyRelation, values: pa.ChunkedArray) -> str | None:
    """The type of numbers that all have as many decimals, such as prices."""
    number = re.fullmatch(r"-?\d+\.(\d{1,18})", _first(values))
    if number is None:
        return None
    kind = f"decimal(38, {len(number[1])})"
    return kind if _all(column, f"try_cast(value as {kind})::varchar = value") else None


def _may_be_moved_segment(
    saved: duckdb.DuckDBPyRelation,
    column: duckdb.DuckDBPyRelation,
    sides: list[str],
    counts: dict[str, str],
) -> bool:
    """Whether a column has one value, or the table has segments that no column before the sides names."""
    if len(column) == 1 and not _all(column, r"regexp_full_match(value, '-?\d+,\d+')"):
        return True
    leading = saved.columns[: saved.columns.index(sides[0])]
    keys = [identifier(name) for name in leading if not is_index_column(name)]
    rules = saved.select(", ".join([*keys, *map(identifier, sides)])).distinct()
    if len(rules) < len(saved):
        return True
    totals = [identifier(name) for name, meaning in counts.items() if meaning == "n"]
    return bool(totals) and not keys and len(saved.select(totals[0]).distinct()) > 1


def _first(values: pa.ChunkedArray) -> str:
    return values.drop_null()[0].as_py()


def _all(relation: duckdb.DuckDBPyRelation, condition: str) -> bool:
    return not relation.filter(f"({condition}) is not true").limit(1).fetchall()


def _check_counts(values: pa.ChunkedArray, written: pa.ChunkedArray, place: str) -> None:
    """Accept whole numbers, such as 941.0 and 1,200. A spreadsheet's 1.23457E+11 has lost digits."""
    if values.type == pa.int64() or values.null_count == len(values):
        return
    is_rounded = pc.any(pc.match_substring_regex(written, r"\d[eE]|(?i:inf)")).as_py()
    if values.type != pa.float64() or is_rounded or not pc.all(pc.equal(values, pc.floor(values))).as_py():
        raise InputError(f"{place} holds something other than counts; save the rules again")


def _lists(saved: duckdb.DuckDBPyRelation, sides: list[str], place: object) -> list[str]:
    """The SQL that makes lists of the two sides: of JSON as `save` writes them, or as DuckDB's COPY does."""
    columns = [identifier(name) for name in sides]
    both = saved.select(", ".join(f"{column} as {side}" for column, side in zip(columns, SIDES, strict=True)))
    form = both.query("saved", fill("saved_lists"))
    assert form is not None
    [(all_json, structure, not_a_list, has_long_numbers)] = form.fetchall()
    if not_a_list is not None:
        raise InputError(
            f'{place}: {not_a_list!r} is not a list of items; write it as ["milk","bread"], as save does'
        )
    if not all_json:
        return [f"{column}::varchar[]" for column in columns]
    structure = _with_types(structure, "NULL|JSON", "VARCHAR")
    if has_long_numbers and re.search('"(U?BIGINT|HUGEINT|DOUBLE)"(?!:)', structure):
        structure = _for_long_numbers(both, structure)
    else:
        structure = _with_types(structure, "UBIGINT|HUGEINT", "BIGINT")
    return [f"from_json_strict({column}, {literal(structure)})" for column in columns]


def _for_long_numbers(both: duckdb.DuckDBPyRelation, structure: str) -> str:
    """The structure with the narrowest type that keeps every digit, or else with text."""
    numbers = "U?BIGINT|HUGEINT|DOUBLE"
    for kind in _WHOLE_TYPES:
        candidate = _with_types(structure, numbers, kind)
        kept = [f"to_json(from_json({side}, {literal(candidate)})) = json({side})" for side in SIDES]
        if _all(both, " and ".join(kept)):
            return candidate
    return _with_types(structure, numbers, "VARCHAR")


def _with_types(structure: str, old: str, new: str) -> str:
    """Replace types in what `json_structure` gives, but not keys that are spelt like them."""
    return re.sub(f'"({old})"(?!:)', f'"{new}"', structure)
