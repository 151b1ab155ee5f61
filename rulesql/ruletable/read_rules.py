"""Read a saved rule table."""

import os

import duckdb

from rulesql.options.files import FileOptions
from rulesql.outputs.parquet import with_real_types
from rulesql.ruletable.columns import SIDES
from rulesql.runtime.connections import default_connection
from rulesql.runtime.limits import within_memory
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import casts, fetch
from rulesql.sources import open_database, open_source
from rulesql.sources.columns import find_name
from rulesql.sources.databases import attachment, is_database
from rulesql.sources.files import read_files
from rulesql.sources.filesets import find_files
from rulesql.sources.formats import PARQUET, STDIN, TYPED_FORMATS, format_of, is_zip
from rulesql.sources.inputs import RULE_INPUTS


def read_rules(
    path: str | os.PathLike[str],
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    table: str = "rules",
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    skip_columns: int | None = None,
    sheet: str | None = None,
) -> duckdb.DuckDBPyRelation:
    """Read the rules that `save` or `rulesql mine --output` wrote, also after a spreadsheet saved them again.

    Only the columns `antecedent` and `consequent` must be there.

    Args:
        path: A .duckdb file, any file that `read_table` reads, or "-" for CSV on standard input.
        con: The connection that the result belongs to. By default, DuckDB's own.
        table: The table to read from a .duckdb file.
        encoding: This and the other options are those of `read_table`.
    """
    con = con or default_connection()
    options = FileOptions(
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        skip=skip,
        skip_columns=skip_columns,
        sheet=sheet,
    )
    rules = _from_database(con, path, table) if is_database(path) else _from_files(con, path, options)
    sides = {find_name(rules.columns, side, f"{path} is not a rule table"): side for side in SIDES}
    if list(sides) == list(SIDES):
        return rules
    return rules.select(
        ", ".join(f"{identifier(name)} as {identifier(sides.get(name, name))}" for name in rules.columns)
    )


def _from_database(
    con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], table: str
) -> duckdb.DuckDBPyRelation:
    if attached := attachment(con, path):
        return open_source(identifier(attached.name, "main", table), con)[1]
    with (
        open_database(path, read_only=True) as database,
        within_memory("attach the file, and name the table"),
    ):
        _, stored = open_source(table, database)
        return _copied_to(con, stored)


def _from_files(
    con: duckdb.DuckDBPyConnection, path: str | os.PathLike[str], options: FileOptions
) -> duckdb.DuckDBPyRelation:
    from rulesql.sources.scanning import exact_path, scanning

    found = find_files(path)
    first = found.files[0]
    if first is not STDIN:
        RULE_INPUTS.add_files(found.files)
    if format_of(first) in PARQUET and not is_zip(first):
        return with_real_types(read_files(con, found, options), exact_path(first))
    if format_of(first) in TYPED_FORMATS:
        return read_files(con, found, options)
    from rulesql.ruletable.saved_text import typed_rules
    from rulesql.sources.delimited import read_text

    with scanning(con) as scanner:
        return _copied_to(con, typed_rules(scanner.con, read_text(scanner, found, options)))


def _copied_to(con: duckdb.DuckDBPyConnection, rules: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    return con.from_arrow(fetch(rules)).select(casts(dict(zip(rules.columns, rules.types, strict=True))))
