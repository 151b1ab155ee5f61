"""How a notebook shows a result. Of a rule table, the rule comes first, then what a reader judges it by."""

import html
import sys
from contextlib import suppress

import duckdb

from rulesql.errors import counted
from rulesql.measures import COUNTS
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import side_text

_ROWS_SHOWN = 20
_HEADLINE = ("confidence", "lift", "n_ab")
# The columns that mark a result of ours: rules, suggestions, or hit rates.
_MARKS = (set(SIDES), {"score", "antecedent"}, {"hit_rate", "hit_rate_low"})


class RuleRelation(duckdb.DuckDBPyRelation):
    """A relation like any other, but for its form in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return rules_html(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return {"text/html": rules_html(self), "text/plain": repr(self)}


def displayable(rules: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Give a new result its form in a notebook."""
    with suppress(TypeError):  # a later DuckDB may not let a relation change its class
        rules.__class__ = RuleRelation
    _teach_ipython()
    return rules


def rules_html(rules: duckdb.DuckDBPyRelation) -> str:
    """The first rows as a table in which no column is hidden."""
    rows = rules.limit(_ROWS_SHOWN + 1).to_dicts()
    columns = _reading_order(rules.columns)
    lines = ["<tr>" + "".join(f"<th>{html.escape(name)}</th>" for name in columns) + "</tr>"]
    for row in rows[:_ROWS_SHOWN]:
        lines.append("<tr>" + "".join(_cell(row[name]) for name in columns) + "</tr>")
    total = len(rules) if len(rows) > _ROWS_SHOWN else len(rows)
    extent = f"The first {_ROWS_SHOWN} of {total:,} rows" if total > _ROWS_SHOWN else counted(total, "row")
    return f"<table>{''.join(lines)}</table><p>{extent}</p>"


def _reading_order(columns: list[str]) -> list[str]:
    if not set(SIDES) <= set(columns):
        return columns
    leading = columns[: max(map(columns.index, SIDES)) + 1]
    headline = [name for name in _HEADLINE if name in columns]
    others = [name for name in columns if name not in COUNTS]
    return list(dict.fromkeys([*leading, *headline, *others, *columns]))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"<td>{value:,.0f}</td>" if abs(value) >= 1000 else f"<td>{value:.3g}</td>"
    if isinstance(value, int) or value is None:
        return f"<td>{'NULL' if value is None else value}</td>"
    text = side_text(value) if isinstance(value, list) else str(value)
    return f'<td style="text-align: left"><bdi>{html.escape(text)}</bdi></td>'


def _teach_ipython() -> None:
    """Relations derived from ours, by `filter` or by SQL, are of DuckDB's own class again."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None:
        shell.display_formatter.mimebundle_formatter.for_type(duckdb.DuckDBPyRelation, _bundle)


def _bundle(relation: duckdb.DuckDBPyRelation) -> dict[str, str]:
    if any(mark <= set(relation.columns) for mark in _MARKS):
        return {"text/html": rules_html(relation)}
    return relation._repr_mimebundle_()
