"""Give the columns of a rule table that was saved as text their types back.

CSV has no types, and any column may name segments, whose values must still match the data's. So a column
takes a type only if its values, written again, would be the same text: 0.5 and 2024-01-31, but not 007.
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
# A number as a spreadsheet writes a double: 2 beside 2.5, a decimal comma, a capital E, but no zero to spare.
_REWRITTEN_NUMBER = r" *(-?(0|[1-9]\d{0,14})([.,]\d*[1-9]|[.,]0)?([eE][-+]\d+)?|-?inf)? *"
_WHOLE_TYPES = ("BIGINT", "UBIGINT", "HUGEINT", "UHUGEINT")


def typed_rules(con: duckdb.DuckDBPyConnection, text: Text) -> duckdb.DuckDBPyRelation:
    """Return the rules in `text` as a relation on `con`, which has none of the user's names or settings."""
    names = text.rows.column_names
    standard = {find_name(names, side, f"{text.file} is not a rule table"): side for side in SIDES}
    sides = list(standard)
    standard |= {name: count for count in COUNTS for name in matching_names(names, count)[:1]}
    saved = con.from_arrow(text.rows)
    expressions = dict(zip(sides, _lists(saved, sides, text), strict=True))
    numeric = [name for name in names if name not in sides and (name in standard or name.lower() in REGISTRY)]
    for position, name in enumerate(names):
        if name in sides or name in numeric:
            continue
        column = saved.select(f"{identifier(name)} as value").filter("value is not null").distinct()
        leads = position < names.index(sides[0])
        if text.rows[name].null_count == len(text.rows):
            if not name.startswith(UNNAMED):  # as delimiters at the ends of lines leave
                expressions[name] = f"{identifier(name)}::{'varchar' if leads else 'double'}"
        elif kind := _exact_type(column, text.rows[name]):
            expressions[name] = f"{identifier(name)}::{kind}"
        elif leads or _may_be_moved_segment(saved, column, sides, standard):
            expressions[name] = unguarded(identifier(name))
        elif kind := _decimal_type(column, text.rows[name]):
            expressions[name] = f"{identifier(name)}::{kind}"
        elif _all(column, f"regexp_full_match(value, {literal(_REWRITTEN_NUMBER)})"):
            numeric.append(name)
        else:
            expressions[name] = unguarded(identifier(name))

    rows = text.rows
    numbers = with_types(replace(text, rows=rows.select(numeric)), codes=(), spellings=False)
    for name in numbers.column_names:
        values = numbers[name]
        if name in standard:
            if not _are_counts(values, rows[name]):
                raise InputError(
                    f"{text.file}: {name} holds something other than counts; save the rules again"
                )
            expressions[name] = f"{identifier(name)}::bigint"
        elif values.null_count == len(values):
            expressions[name] = f"{identifier(name)}::double"
        elif values.type == pa.string():  # a segment that has a measure's name
            expressions[name] = unguarded(identifier(name))
            continue
        else:
            expressions[name] = identifier(name)
        rows = rows.set_column(names.index(name), name, values)
    columns = [
        f"{expressions[name]} as {identifier(standard.get(name, unguarded_name(name)))}"
        for name in names
        if name in expressions
    ]
    return con.from_arrow(rows).select(", ".join(columns))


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
    standard: dict[str, str],
) -> bool:
    """Whether a column has one value, or the table has segments that no column before the sides names."""
    if len(column) == 1 and not _all(column, r"regexp_full_match(value, '-?\d+,\d+')"):
        return True
    leading = saved.columns[: saved.columns.index(sides[0])]
    keys = [identifier(name) for name in leading if not is_index_column(name)]
    rules = saved.select(", ".join([*keys, *map(identifier, sides)])).distinct()
    if len(rules) < len(saved):
        return True
    totals = [identifier(name) for name, meaning in standard.items() if meaning == "n"]
    return bool(totals) and not keys and len(saved.select(totals[0]).distinct()) > 1


def _first(values: pa.ChunkedArray) -> str:
    return values.drop_null()[0].as_py()


def _all(relation: duckdb.DuckDBPyRelation, condition: str) -> bool:
    return not relation.filter(f"({condition}) is not true").limit(1).fetchall()


def _are_counts(values: pa.ChunkedArray, written: pa.ChunkedArray) -> bool:
    """Whether numbers are whole, as 941.0 and 1,200 are. A spreadsheet's 1.23457E+11 has lost digits."""
    if values.type == pa.int64() or values.null_count == len(values):
        return True
    if values.type != pa.float64() or pc.any(pc.match_substring_regex(written, r"\d[eE]|(?i:inf)")).as_py():
        return False
    return pc.all(pc.equal(values, pc.floor(values))).as_py()


def _lists(saved: duckdb.DuckDBPyRelation, sides: list[str], text: Text) -> list[str]:
    """The SQL that makes lists of the two sides: of JSON as `save` writes them, or as DuckDB's COPY does."""
    columns = [identifier(name) for name in sides]
    both = saved.select(", ".join(f"{column} as {side}" for column, side in zip(columns, SIDES, strict=True)))
    form = both.query("saved", fill("saved_lists"))
    assert form is not None
    [(all_json, structure, not_a_list, has_long_numbers)] = form.fetchall()
    if not_a_list is not None:
        raise InputError(f'{text.file}: {not_a_list!r} is not a list of items; write it as ["milk","bread"]')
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
