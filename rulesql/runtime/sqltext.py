"""The files in `sql/`, and the only two ways a user's text enters a DuckDB statement."""

from functools import cache
from pathlib import Path
from string import Template

import duckdb

_PACKAGE = Path(__file__).parents[1]
# A wheel holds sql/ inside the package; a checkout holds it beside the package.
_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


class _Query(Template):
    """SQL with slots written `${name}`. A bare `$name` is one of DuckDB's parameters, and stays."""

    pattern = r"\$(?:\{(?P<braced>\w+)\}|(?P<invalid>\{)|(?P<named>(?!))|(?P<escaped>(?!)))"  # type: ignore[assignment]


def fill(name: str, /, **slots: object) -> str:
    """Return `sql/<name>.sql` with SQL text in each of its slots, and without its lines of comment.

    Raises:
        KeyError: A slot has no value, or a value has no slot.
    """
    query = _query(name)
    if mismatched := slots.keys() ^ set(query.get_identifiers()):
        raise KeyError(f"sql/{name}.sql and its caller differ in the slots {', '.join(sorted(mismatched))}")
    return query.substitute(slots)


@cache
def _query(name: str) -> _Query:
    lines = (_FOLDER / f"{name}.sql").read_text(encoding="utf-8").splitlines()
    return _Query("\n".join(line for line in lines if not line.lstrip().startswith("--")).strip())


def identifier(*parts: str) -> str:
    """Quote a name, or the parts of a qualified one."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(value: object) -> str:
    """Write a Python value as a constant, where DuckDB takes no bound parameter."""
    return str(duckdb.lit(value))
