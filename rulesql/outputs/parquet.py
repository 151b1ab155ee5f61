"""Parquet that reads back unchanged.

DuckDB would write some types as others that hold less: a HUGEINT as a DOUBLE, a time without its zone. Those
are written as text, and the file's metadata names their real types.
"""

import json
import uuid
from pathlib import Path

import duckdb

from rulesql.outputs.storable import check_item_type, with_leaves
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import identifier, literal

_TYPES_KEY = "rulesql_types"
_AS_TEXT = dict.fromkeys(
    ["hugeint", "uhugeint", "bignum", "time with time zone", "interval", "bit"], "VARCHAR"
)
# For a whole column of such a type: one that other programs can compute with, and which values fit it.
_WHOLE = ("BIGINT", "try_cast({0} as bigint) is not null")
_NATIVE = {
    "hugeint": _WHOLE,
    "uhugeint": _WHOLE,
    "interval": ("INTERVAL", r"not system.main.regexp_matches({0}::varchar, '-|\.\d\d\d\d')"),
}


def write_parquet(relation: duckdb.DuckDBPyRelation, path: Path) -> None:
    check_item_type(relation, ["union", "variant", "geometry"], "Parquet")
    if any(kind.id in _NATIVE for kind in relation.types):
        relation = relation.materialize()  # it is looked at, then written
    real_types = {}
    columns = []
    for position, (name, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        stored = with_leaves(kind, _AS_TEXT)
        if kind.id in _NATIVE:
            native, fits = _NATIVE[kind.id]
            column = relation.select(f"#{position} as value")
            if not len(column.filter(f"value is not null and not ({fits.format('value')})")):
                stored = native
        if stored == str(kind):
            columns.append(f"#{position} as {identifier(name)}")
        else:
            real_types[name] = str(kind)
            columns.append(f"#{position}::{stored} as {identifier(name)}")
    if not real_types:
        relation.write_parquet(str(path))
        return
    rows = f"rows_{uuid.uuid4().hex}"
    options = f"format parquet, kv_metadata {{{_TYPES_KEY}: {literal(json.dumps(real_types))}}}"
    relation.select(", ".join(columns)).query(rows, f"copy {rows} to {literal(str(path))} ({options})")


def with_real_types(relation: duckdb.DuckDBPyRelation, path: str) -> duckdb.DuckDBPyRelation:
    """Give the rows of a file that `write_parquet` wrote the types that they had."""
    query = "select decode(value) from parquet_kv_metadata(?) where key = encode(?)"
    found = plain_connection().execute(query, [path, _TYPES_KEY]).fetchall()
    if not found:
        return relation
    # Parsed, so that only a type can enter the query.
    types = {name: plain_connection().sqltype(kind) for name, kind in json.loads(found[0][0]).items()}
    columns = [
        f"{identifier(name)}::{types[name]} as {identifier(name)}" if name in types else identifier(name)
        for name in relation.columns
    ]
    return relation.select(", ".join(columns))
