"""What everything that takes a rule table needs: to open it, to name its parts, and to rank it."""

import os
from collections.abc import Iterable
from typing import Any

import duckdb

from rulesql.errors import InputError
from rulesql.functions.connection import register
from rulesql.functions.macros import ranking, trusted_call
from rulesql.measures import REGISTRY
from rulesql.ruletable.columns import SIDES, segment_columns
from rulesql.ruletable.read_rules import read_rules
from rulesql.runtime.connections import default_connection
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source, open_source
from rulesql.sources.columns import listed
from rulesql.sources.tables import find_table


def open_rules(
    rules: Source, con: duckdb.DuckDBPyConnection | None = None
) -> tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation]:
    """Open a rule table, or a file that holds one, on a connection that has rulesql's functions."""
    con, relation = find_rules(rules, con)
    return register(con), relation


def find_rules(
    rules: Source, con: duckdb.DuckDBPyConnection | None = None
) -> tuple[duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation]:
    """`open_rules` without the functions, which take a while to register."""
    if isinstance(rules, str | os.PathLike):
        con = con or default_connection()
        table = find_table(con, rules) if isinstance(rules, str) else None
        rules = read_rules(rules, con=con) if table is None else table
    con, relation = open_source(rules, con)
    if not set(SIDES) <= set(relation.columns):
        raise InputError(
            f"a rule table has the columns antecedent and consequent; this has {listed(relation.columns)}"
        )
    return con, relation


def side_text(items: Iterable[Any]) -> str:
    """One side of a rule, for a person to read."""
    return ", ".join(map(_item_text, items))


def _item_text(item: Any) -> str:
    if isinstance(item, dict) and list(item) == ["item", "present"]:
        return str(item["item"]) if item["present"] else f"not {item['item']}"
    return str(item)


def best_first(rules: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Sort rules for a reader who named no measure.

    IP3E says little under confidence one half, and can be high at lift 1. So rules with lift above 1
    come first: those with confidence above one half by IP3E, then the others by implication index.
    """
    ip3e = "ip3e"
    if ip3e not in rules.columns:
        register(rules._con)
        ip3e = "ip3e(n, n_a, n_b, n_ab)"
    index = trusted_call(REGISTRY["implication_index"])
    first = f"case when {index} < 0 and 2 * n_ab > n_a then {ip3e} end desc nulls last"
    keys = [
        first,
        ranking(index, REGISTRY["implication_index"]),
        *map(identifier, segment_columns(rules.columns)),
    ]
    return rules.order(", ".join(keys))
