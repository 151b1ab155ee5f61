"""A call of `pair_rules`, `pair_counts` or `rules_from_counts`, written out as the steps of sql/pairs/."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import sqlglot
from sqlglot import exp

from rulesql.errors import InputError
from rulesql.functions import counting
from rulesql.measures import DEFAULT_MEASURES, REGISTRY
from rulesql.options.mining import Thresholds
from rulesql.ruletable.columns import SIDES, check_segment_names
from rulesql.runtime.sqltext import fill
from rulesql.warehouse.dialects import SYNTAX, same_or_both_null
from rulesql.warehouse.scores import scored
from rulesql.warehouse.translation.nodes import bind, is_file, refusal, verbatim, written

_THRESHOLDS = ("min_count", "min_support", "min_confidence")
_PARAMETERS = {
    "pair_rules": ("source", "basket", "item", *_THRESHOLDS, "by"),
    "pair_counts": ("source", "basket", "item", "by"),
    "rules_from_counts": ("source", *_THRESHOLDS, "by"),
}
_STEPS = {
    "pair_rules": counting.pair_rules_steps,
    "pair_counts": counting.pair_counts_steps,
    "rules_from_counts": counting.rules_from_counts_steps,
}


@dataclass(frozen=True)
class PairCall:
    """One call. Its node keeps the source, the item and the basket's parts, which are the user's SQL.

    They are checked and rewritten with the rest of the query, between `read` and `inlined`.
    """

    name: str
    dialect: str
    thresholds: Thresholds
    by: list[exp.Identifier]

    @classmethod
    def read(cls, node: exp.Anonymous, dialect: str) -> "PairCall":
        name = node.name.lower()
        bound = bind(node, _PARAMETERS[name])
        if bound is None or "source" not in bound:
            raise InputError(f"{name} takes ({', '.join(_PARAMETERS[name])})")
        arguments = [_table(bound["source"], dialect)]
        if "basket" in _PARAMETERS[name]:
            arguments += _item_and_basket(name, bound)
        by = _names(bound.get("by", exp.null()), dialect)
        columns = counting.COUNT_COLUMNS if name == "pair_counts" else counting.RULE_COLUMNS
        check_segment_names([each.name for each in by], columns)
        thresholds = Thresholds(
            **{key: _constant(bound[key], dialect) for key in _THRESHOLDS if key in bound}
        )
        node.set("expressions", arguments)
        return cls(name, dialect, thresholds, by)

    def inlined(self, arguments: list[exp.Expr]) -> exp.Expr:
        """The subquery that stands for the call, given the node's arguments as they are by now."""
        source, *columns = [written(argument, self.dialect) for argument in arguments]
        basket = [f"basket_{place}" for place in range(1, len(columns))]
        steps = _STEPS[self.name]()
        if self.name != "pair_counts":
            thresholds = fill(
                "pairs/thresholds",
                count=self.thresholds.count,
                support=self.thresholds.support,
                confidence=float(self.thresholds.min_confidence),
            )
            steps = f"{thresholds},\n{steps}"
        reading = self._reading(source, columns, basket)
        return verbatim(f"(with {reading},\n{self._translated(steps, basket)}\n{self._result()})")

    @property
    def _segment(self) -> list[str]:
        """The columns that `segment` stands for. Without `by` it is one constant."""
        return [f"segment_{place}" for place in range(1, len(self.by) + 1)] or ["segment"]

    def _reading(self, source: str, columns: list[str], basket: list[str]) -> str:
        """The first CTE, which gives the user's columns our names."""
        by = [self._exact(written(name, self.dialect)) for name in self.by] or ["0"]
        keys = [f"{value} as {name}" for value, name in zip(by, self._segment, strict=True)]
        if not columns:
            return fill("pairs/read_counts", keys=", ".join(keys), items=self._exact("items"), source=source)
        item, *parts = columns
        keys += [f"{self._exact(value)} as {name}" for value, name in zip(parts, basket, strict=True)]
        return fill(
            "pairs/read_lines",
            keys=", ".join(keys),
            item=self._exact(item),
            source=source,
            has_basket=" and ".join(f"({part}) is not null" for part in parts),
        )

    def _translated(self, steps: str, basket: list[str]) -> str:
        tree = sqlglot.parse_one(f"with {steps} select 1", "duckdb")
        for node in reversed(list(tree.walk())):
            _respell(node, self.dialect)
        _spread(tree, "basket_key", basket, self.dialect, nullable=False)
        if self.by:
            _spread(tree, "segment", self._segment, self.dialect, nullable=True)
        return ",\n".join(written(step, self.dialect) for step in tree.find_all(exp.CTE, bfs=False))

    def _result(self) -> str:
        labels = [
            f"{self._plain(ours)} as {written(theirs, self.dialect)}"
            for ours, theirs in zip(self._segment, self.by, strict=False)
        ]
        if self.name == "pair_counts":
            return f"select {', '.join([*labels, self._plain('items')])} as items, count from rulesql_result"
        labels += [f"{self._plain(side)} as {side}" for side in SIDES]
        return scored("rulesql_result", labels, [REGISTRY[name] for name in DEFAULT_MEASURES], self.dialect)

    def _exact(self, value: str) -> str:
        return counting.compared_exactly(value) if self.dialect == "duckdb" else value

    def _plain(self, value: str) -> str:
        return counting.without_collation(value) if self.dialect == "duckdb" else value


def _table(source: exp.Expr, dialect: str) -> exp.Expr:
    if isinstance(source, exp.Column):
        return exp.to_table(source.sql("duckdb"), dialect="duckdb")
    if not source.is_string:
        raise refusal(source, dialect, "name a table, a view or a CTE")
    if is_file(source.name):
        return exp.table_(source.name, quoted=True)
    return exp.to_table(source.name, dialect="duckdb")


def _item_and_basket(function: str, bound: dict[str, exp.Expr]) -> list[exp.Expr]:
    """The item, and then each part of the basket's key."""
    basket = bound.get("basket")
    item = bound.get("item")
    if basket is None or item is None or basket.is_string or item.is_string:
        raise InputError(
            f"{function} takes a table, then the columns basket and item, bare or in double quotes"
        )
    if basket == item:
        raise InputError(f"basket and item both name {item.name}, which leaves one item in each basket")
    return [item, *_parts(basket)]


def _parts(key: exp.Expr) -> list[exp.Expr]:
    if isinstance(key, exp.PropertyEQ):
        return _parts(key.expression)
    if isinstance(key, exp.Tuple | exp.Struct):
        return [part for field in key.expressions for part in _parts(field)]
    return [key]


def _names(by: exp.Expr, dialect: str) -> list[exp.Identifier]:
    """The columns that `by` names, each once."""
    if isinstance(by, exp.Null):
        return []
    names: dict[str, exp.Identifier] = {}
    for each in by.expressions if isinstance(by, exp.Array) else [by]:
        if isinstance(each, exp.Column):
            names.setdefault(each.name.lower(), each.this)
        elif each.is_string:
            names.setdefault(each.name.lower(), exp.to_identifier(each.name, quoted=True))
        else:
            raise refusal(each, dialect, "give by the names of columns")
    return list(names.values())


def _constant(value: exp.Expr, dialect: str) -> Any:
    """A threshold as Python would have been given it."""
    if not (value.is_number or isinstance(value, exp.Literal | exp.Null)):
        raise refusal(value, dialect, "write the thresholds as numbers")
    constant = value.to_py()
    return float(constant) if isinstance(constant, Decimal) else constant


def _respell(node: exp.Expr, dialect: str) -> None:
    """Put the engine's words for the few things in our steps that sqlglot does not translate."""
    match node:
        case exp.Anonymous(name="error"):
            message = written(node.expressions[0], dialect)
            node.replace(verbatim(SYNTAX[dialect].failure.format(message)))
        case exp.Length():
            node.replace(exp.ArraySize(this=node.this))
        case exp.Bracket(expressions=[place]):
            first = 0 if dialect in ("spark", "bigquery", "snowflake") else 1
            node.replace(verbatim(f"{node.this}[{first + place.to_py() - 1}]"))
        case exp.Array(expressions=[]) if dialect == "postgres":
            node.replace(exp.Literal.string("{}"))  # which takes its type from the rest of the union
        case exp.Div():
            node.set("safe", False)
        case exp.Greatest() | exp.Least():
            node.set("ignore_nulls", dialect in ("duckdb", "postgres", "spark"))  # no argument is NULL


def _spread(tree: exp.Expr, name: str, parts: list[str], dialect: str, *, nullable: bool) -> None:
    """Put the columns `parts` wherever the column `name` is listed or compared."""

    def columns(column: exp.Expr) -> list[exp.Expr]:
        return [exp.column(part, column.args.get("table")) for part in parts]

    for equality in list(tree.find_all(exp.EQ)):
        if equality.left.name == name:
            tests = []
            for one, other in zip(columns(equality.left), columns(equality.right), strict=True):
                test = same_or_both_null(one.sql(), other.sql(), dialect) if nullable else f"{one} = {other}"
                tests.append(f"({test})")
            equality.replace(verbatim(" and ".join(tests)))
    for column in list(tree.find_all(exp.Column)):
        if column.name != name:
            continue
        if isinstance(column.parent, exp.Ordered):
            column.parent.replace(
                [exp.Ordered(**column.parent.args | {"this": part}) for part in columns(column)]
            )
        else:
            column.replace(columns(column))
