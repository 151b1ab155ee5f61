"""Read a saved rule table."""

import os
import re
from collections.abc import Callable

import duckdb
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.measures import COUNTS
from rulesql.options.files import FileOptions
from rulesql.outputs.spreadsheet import unguarded, unguarded_name
from rulesql.ruletable.columns import SIDES, segment_columns
from rulesql.runtime.connections import default_connection
from rulesql.runtime.sqltext import fill, identifier, literal
from rulesql.sources import open_database, open_source
from rulesql.sources.columns import find_name
from rulesql.sources.databases import attached_as
from rulesql.sources.files import DATABASES, TYPED_FORMATS, data_suffix, existing_files, read_typed


def read_rules(
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    table: str = "rules",
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read the rules that `save` or `rulesql mine --output` wrote, also after a spreadsheet saved them again.

    Args:
        path: A .csv, .parquet or .duckdb file, or a workbook.
        con: The connection that the result belongs to. By default, DuckDB's own.
        table: The table to read from a .duckdb file.
        encoding: This and the other options are those of `read_table`.
    """
    con = con or default_connection()
    if data_suffix(path) in DATABASES:
        rules = _from_database(con, path, table)
    elif data_suffix(path) in TYPED_FORMATS:
        rules = read_typed(con, existing_files(path), is_glob=False)
    else:
        return _from_text(con, path, FileOptions(encoding, delimiter, decimal, skip, sheet))
    _rule_columns(rules.columns, path)
    return rules


def _from_database(
    con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], table: str
) -> duckdb.DuckDBPyRelation:
    if catalog := attached_as(con, path):
        return open_source(identifier(catalog, "main", table), con)[1]
    with open_database(path, read_only=True) as database:
        return open_source(open_source(table, database)[1], con)[1]


def _rule_columns(columns: list[str], path: object) -> dict[str, str]:
    """Map the file's spelling of each column that a rule table must have to the standard one."""
    return {find_name(columns, name, f"{path} is not a rule table"): name for name in (*SIDES, *COUNTS)}


def _from_text(
    con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], options: FileOptions
) -> duckdb.DuckDBPyRelation:
    from rulesql.sources.delimited import read_text
    from rulesql.sources.values import with_types

    text = read_text(con, existing_files(path), options)
    names = text.rows.column_names
    standard = _rule_columns(names, path)
    sides = [name for name in standard if standard[name] in SIDES]
    segments = segment_columns([standard.get(name, name) for name in names])
    typed = with_types(text, codes=[*segments, *sides], spellings=False)
    for name in set(typed.column_names) & {*segments, *sides}:
        if typed[name].type == "string":  # as written, down to the spaces and the form of an accent
            typed = typed.set_column(typed.column_names.index(name), name, text.rows[name])
    rules = con.from_arrow(typed)
    as_list = _list_reader(rules, sides, path)

    def restored(name: str, kind: str) -> str:
        column = identifier(name)
        if name in sides:
            return as_list(column)
        if name in standard:
            if kind != "bigint" and len(typed) and not _is_whole(typed[name], text.rows[name]):
                raise InputError(f"{path}: {name} holds something other than counts; save the rules again")
            return f"{column}::bigint"
        if name not in segments and typed[name].null_count == len(typed):
            return f"{column}::double"
        return unguarded(column) if kind == "varchar" else column

    return rules.select(
        ", ".join(
            f"{restored(name, kind.id)} as {identifier(standard.get(name, unguarded_name(name)))}"
            for name, kind in zip(typed.column_names, rules.types, strict=True)
        )
    )


def _is_whole(values: pa.ChunkedArray, written: pa.ChunkedArray) -> bool:
    """Whether numbers are whole, as 941.0 and 1,200 are. A spreadsheet's 1.23457E+11 has lost digits."""
    from pyarrow import compute

    if values.type != "double" or compute.any(compute.match_substring_regex(written, "[a-zA-Z]")).as_py():
        return False
    return bool(compute.all(compute.equal(values, compute.floor(values))).as_py())


def _list_reader(rules: duckdb.DuckDBPyRelation, sides: list[str], path: object) -> Callable[[str], str]:
    """Return what makes lists of a column: of JSON as `save` writes them, or as DuckDB's COPY does."""
    saved = rules.select(
        ", ".join(f"{identifier(name)} as {side}" for name, side in zip(sides, SIDES, strict=True))
    )
    form = saved.query("saved", fill("saved_lists"))
    assert form is not None
    [(all_json, structure, odd)] = form.fetchall()
    if odd is not None:
        raise InputError(f'{path}: {odd!r} is not a list of items; write it as ["milk","bread"]')
    if not all_json:
        return lambda column: f"{column}::varchar[]"
    structure = re.sub('"(NULL|JSON)"', '"VARCHAR"', re.sub('"(UBIGINT|HUGEINT)"', '"BIGINT"', structure))
    return lambda column: f"from_json_strict({column}, {literal(structure)})"
