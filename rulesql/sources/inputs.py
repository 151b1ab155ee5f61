"""Remember the files and tables that results came from, so that no result overwrites them.

A mined table is held in memory and no longer knows its source, so the record is kept for the whole process.
DuckDB does not say which files a query reads, so they are taken from the text of its FROM clauses.
"""

import glob
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import duckdb

from rulesql.runtime.connections import connection_for
from rulesql.sources.formats import STDIN

_PART = r'"(?:[^"]|"")*"|\w+'
_TOKEN = re.compile(
    rf"--[^\n]*|/\*.*?\*/|'(?P<text>(?:[^']|'')*)'|(?P<name>(?:{_PART})(?:\.(?:{_PART}))*)|[(),]", re.DOTALL
)
_STARTS_TABLES = {"from", "join", "pivot", "unpivot", "table", "summarize", "describe"}
_ENDS_TABLES = {"select", "where", "group", "having", "qualify", "window", "order", "limit", "values"}
_BUILT_IN = re.compile(r"read_(csv|json|ndjson|parquet)\w*|parquet_scan|range|unnest|query_table")
# How DuckDB's own names in a relation's query start: those of its steps, and of data frames.
_GENERATED = "__duckdb_"

_WHOLE_TABLE = re.compile(rf"SELECT \* FROM ({_PART})( AS ({_PART}))?")
_PROJECTIONS = re.compile(r""""Projections":\s*(\[(?:[\s,]*"(?:[^"\\]|\\.)*")*\s*\])""")

_TABLES = """
    select table_name, schema_name, database_name, null from system.main.duckdb_tables()
    union all
    select view_name, schema_name, database_name, sql from system.main.duckdb_views() where not internal
"""
_MACROS = """
    select function_name, schema_name, database_name, macro_definition from system.main.duckdb_functions()
    where not internal
"""
_VARIABLES = "select value from system.main.duckdb_variables() where type = 'VARCHAR'"
_ENTRIES = """
    select entries.*, databases.path, system.main.in_search_path(database_name, schema_name)
    from ({}) as entries join system.main.duckdb_databases() as databases using (database_name)
"""


@dataclass
class Inputs:
    """Files, and tables in the main schemas of database files, under any of their names."""

    files: set[Path] = field(default_factory=set)
    stamps: set[tuple[int, int, int]] = field(default_factory=set)  # which follow a file that is moved
    tables: set[tuple[Path, str]] = field(default_factory=set)

    def add_files(self, files: Iterable[Path]) -> None:
        for file in files:
            self.files.add(file.resolve())
            self.stamps.add(_stamp(file.stat()))

    def update(self, other: "Inputs") -> None:
        self.files |= other.files
        self.stamps |= other.stamps
        self.tables |= other.tables

    def has_file(self, file: Path) -> bool:
        return file.resolve() in self.files or _stamp(file.stat()) in self.stamps

    def has_table(self, file: Path, table: str) -> bool:
        places = [place for place, name in self.tables.copy() if name == table.lower()]
        return self.has_file(file) or any(is_same_file(file, place) for place in places)

    def forget(self, file: Path, table: str | None = None) -> None:
        """Drop the record of a file, or of one table in it, that something else has taken the place of."""
        if table is not None:
            self.tables.discard((file, table.lower()))
            return
        self.files.discard(file)
        self.tables -= {(place, name) for place, name in self.tables.copy() if place == file}


# What data was read from, and what rules were read from. Newer rules may replace the rules among the latter.
DATA_INPUTS = Inputs()
RULE_INPUTS = Inputs()
# The column names of each source, and when it was last seen. They tell its file if pandas, say, has read it.
SOURCE_COLUMNS: dict[frozenset[str], float] = {}


def remember_inputs(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Protect what `relation` reads from being overwritten, and return it. Call it on every source."""
    if has_sides(relation.columns):
        RULE_INPUTS.update(inputs_of(relation))
        return relation
    inputs = inputs_of(relation)
    DATA_INPUTS.update(inputs)
    column_sets = [relation.columns]
    if not inputs.files and not _WHOLE_TABLE.fullmatch(relation.sql_query()):
        column_sets += _scanned_columns(relation)
    for columns in column_sets:
        SOURCE_COLUMNS[frozenset(name.lower() for name in columns)] = time.time()
    return relation


def remember_files(files: list[Path]) -> None:
    """Protect files that are read as data from being overwritten."""
    if files[0] is not STDIN:
        DATA_INPUTS.add_files(files)
        return
    with suppress(OSError):  # of a stream that is no file
        DATA_INPUTS.stamps.add(_stamp(os.fstat(sys.stdin.fileno())))


def has_sides(columns: Iterable[str]) -> bool:
    """Whether these are the columns of a rule table."""
    return {"antecedent", "consequent"} <= {name.lower() for name in columns}


def inputs_of(relation: duckdb.DuckDBPyRelation) -> Inputs:
    """What the relation's query reads, also through views and table macros."""
    return inputs_of_sql(connection_for(None, relation), relation.sql_query())


def inputs_of_sql(con: duckdb.DuckDBPyConnection, statement: str) -> Inputs:
    """What one statement reads on `con`."""
    catalog = _Catalog(con)
    inputs = Inputs()
    followed: set[_Entry] = set()
    queries: list[tuple[str, str | None]] = [(statement, None)]
    while queries:
        query, database = queries.pop()
        for reference in set(_references(query)):
            inputs.add_files(catalog.files(reference))
            if reference.is_call and reference.parts[-1].lower() == "getvariable":
                for (value,) in con.sql(_VARIABLES).fetchall():
                    inputs.add_files(catalog.files(_Reference((value,), is_string=True)))
            for entry in catalog.entries(reference, database):
                if entry.path and entry.schema == "main" and not reference.is_call:
                    inputs.tables.add((Path(entry.path).resolve(), entry.name.lower()))
                if entry.definition and entry not in followed:
                    followed.add(entry)
                    queries.append((entry.definition, entry.database))
    return inputs


def is_same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    """Whether both exist, and are names of one file."""
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def matching_files(path: str | os.PathLike[str]) -> list[Path]:
    """The file of that name, or else the files that match it as a glob."""
    name = os.path.expanduser(path)
    if os.path.exists(name):
        return [Path(name)]
    return [Path(match) for match in sorted(glob.glob(name, recursive=True)) if os.path.isfile(match)]


def _scanned_columns(relation: duckdb.DuckDBPyRelation) -> list[list[str]]:
    """The columns that each step of the relation's plan passes on. The first steps have the files' names."""
    return [json.loads(names) for names in _PROJECTIONS.findall(relation.explain(format="json"))]


class _Reference(NamedTuple):
    """A name or a string in a FROM clause, cut at its dots."""

    parts: tuple[str, ...]
    is_call: bool = False
    is_string: bool = False


class _Entry(NamedTuple):
    """A table, a view or a macro."""

    name: str
    schema: str
    database: str
    definition: str | None
    path: str | None
    in_search_path: bool


def _references(query: str) -> Iterator[_Reference]:
    """Yield what stands in the place of a table, and the strings and names passed to table functions.

    >>> [each.parts for each in _references("select a from shop.sales s, 'x.csv' where b = 'y.csv'")]
    [('shop', 'sales'), ('x', 'csv')]
    """
    among_tables = [False]  # for each open parenthesis
    previous = ""
    for token in _TOKEN.finditer(query):
        word = token[0].lower()
        if word.startswith(("--", "/*")):
            continue
        if word == "(":
            among_tables.append(among_tables[-1])
        elif word == ")":
            among_tables = among_tables[:-1] or [False]
        elif word in _STARTS_TABLES or word in _ENDS_TABLES:
            among_tables[-1] = word in _STARTS_TABLES
        elif among_tables[-1] and token["text"]:
            text = token["text"].replace("''", "'")
            yield _Reference(tuple(text.split(".")), is_string=True)
            yield from _references(text)  # which may be the argument of query()
        elif among_tables[-1] and token["name"] and previous in (*_STARTS_TABLES, "(", ","):
            following = query[token.end() : token.end() + 8].lstrip()
            if not following.startswith(("=", ":=")):  # which follow the name of an argument
                parts = tuple(map(_unquoted, re.findall(_PART, token["name"])))
                yield _Reference(parts, is_call=following.startswith("("))
        previous = word


def _unquoted(name: str) -> str:
    return name[1:-1].replace('""', '"') if name.startswith('"') else name


class _Catalog:
    """Finds what references mean on a connection. It lists the catalog only at need."""

    def __init__(self, con: duckdb.DuckDBPyConnection) -> None:
        self._con = con
        self._entries: dict[str, list[_Entry]] = {}
        self._folders: list[str] | None = None

    def entries(self, reference: _Reference, home: str | None) -> list[_Entry]:
        """What a reference names, in a query or in a view that is stored in the database `home`."""
        name = reference.parts[-1].lower()
        if name.startswith(_GENERATED) or (reference.is_call and _BUILT_IN.fullmatch(name)):
            return []
        if reference.is_call:
            return self._matches(_MACROS, reference, home)
        if reference.is_string and not re.fullmatch(r"\w[\w ]*", name):
            return []
        return self._matches(_TABLES, reference, home)

    def files(self, reference: _Reference) -> list[Path]:
        name = ".".join(reference.parts).removeprefix("file://")
        if reference.is_call or name.startswith(_GENERATED) or "\0" in name:
            return []
        # A string such as '*' is an argument of some other kind.
        if not re.search(r"[^.]\.\w|[/\\]", name) and not (reference.is_string and os.path.isfile(name)):
            return []
        if self._folders is None:
            [(setting,)] = self._con.sql("select system.main.current_setting('file_search_path')").fetchall()
            self._folders = setting.split(",") if setting else []
        patterns = [name, *(os.path.join(folder, name) for folder in self._folders)]
        found = [path for pattern in patterns for path in matching_files(pattern)]
        return [file for file in found if file.is_file()]

    def _matches(self, listing: str, reference: _Reference, home: str | None) -> list[_Entry]:
        if listing not in self._entries:
            rows = self._con.execute(_ENTRIES.format(listing)).fetchall()
            self._entries[listing] = [_Entry(*row) for row in rows]
        *qualifiers, name = (part.lower() for part in reference.parts)
        named = [entry for entry in self._entries[listing] if entry.name.lower() == name]
        if qualifiers:
            return [each for each in named if set(qualifiers) <= {each.database.lower(), each.schema.lower()}]
        return [each for each in named if each.in_search_path or each.database == home]


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    """The same under every name of a file. The time tells it from a later file with the same inode."""
    return status.st_dev, status.st_ino, status.st_mtime_ns
