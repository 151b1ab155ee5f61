"""DuckDB lets a query use its own aliases almost anywhere. Other engines need them spelt out.

A bare name means a column if the tables have one of that name, and otherwise an alias. Without the
tables that can often still be told, since a grouped query can only name the columns of its keys.
"""

from sqlglot import exp

from rulesql.warehouse.translation.kinds import known_columns, sources_of
from rulesql.warehouse.translation.nodes import refusal


def resolve(select: exp.Select, dialect: str) -> None:
    """Leave no alias in use, other than a whole key of ORDER BY, and no GROUP BY ALL."""
    if group := select.args.get("group"):
        _number_keys(select, group, dialect)
    if order := select.args.get("order"):
        _number_sort_keys(select, order)
    for place, output in enumerate(list(select.selects)):
        _resolve_names(select, output, select.selects[:place], dialect)
    for clause in ("where", "group", "having", "order"):
        if select.args.get(clause):
            _resolve_names(select, select.args[clause], select.selects, dialect)


def _number_keys(select: exp.Select, group: exp.Group, dialect: str) -> None:
    """Put the positions of the outputs for GROUP BY ALL, and for a key that is an alias."""
    if group.args.get("all") and not group.expressions:
        if any(output.is_star for output in select.selects):
            raise refusal(group, dialect, "name the columns")
        for place, output in enumerate(list(select.selects)):
            _resolve_aggregate_aliases(output, select.selects[:place])
        keys = [
            exp.Literal.number(place)
            for place, output in enumerate(select.selects, 1)
            if output.find(exp.Column) and not _aggregates(output) and not output.find(exp.Window)
        ]
        select.set("group", exp.Group(expressions=keys or [exp.Tuple()]))
        return
    aliases = _aliases(select.selects)
    named = {key.name.lower() for key in group.expressions if isinstance(key, exp.Column)}
    for key in list(group.expressions):
        if not _is_bare(key) or (value := aliases.get(key.name.lower())) is None:
            continue
        if _aggregates(value) or _is_column(key, value, select):
            continue
        # Were the key a column, the output would hold a column that is not grouped.
        if not _names_in(value) or not _names_in(value) <= named:
            key.replace(_position(select, value))


def _resolve_aggregate_aliases(output: exp.Expr, earlier: list[exp.Expr]) -> None:
    """Under GROUP BY ALL, spell out the aliases of aggregates, so that their users are no keys."""
    aliases = _aliases(earlier)
    for column in list(output.find_all(exp.Column)):
        value = aliases.get(column.name.lower())
        if _is_bare(column) and value and _aggregates(value) and not _is_aggregated(column):
            _substitute(column, value)


def _number_sort_keys(select: exp.Select, order: exp.Order) -> None:
    """A sort key that repeats an output becomes its position, where no alias can be taken for a column."""
    outputs = [output.unalias() for output in select.selects]
    for key in order.expressions:
        if not isinstance(key.this, exp.Column | exp.Literal) and key.this in outputs:
            key.set("this", _position(select, outputs[outputs.index(key.this)]))


def _resolve_names(select: exp.Select, clause: exp.Expr, outputs: list[exp.Expr], dialect: str) -> None:
    aliases = _aliases(outputs)
    after_grouping = not isinstance(clause, exp.Where | exp.Group)
    keys = _names_in_keys(select)
    for column in list(clause.find_all(exp.Column)):
        value = aliases.get(column.name.lower())
        if value is None or not _is_bare(column) or column.parent_select is not select:
            continue
        if column.parent is not None and column.parent.parent is clause and isinstance(clause, exp.Order):
            continue  # every engine takes a whole sort key for the alias
        sees_groups = keys is not None and after_grouping and not _is_aggregated(column)
        if sees_groups and column.name.lower() not in (keys or ()):
            # BigQuery takes an alias here, and would not see that its expression is a key.
            if not (dialect == "bigquery" and isinstance(clause, exp.Having | exp.Order)):
                _substitute(column, value)
        elif sees_groups or _aggregates(value) or _is_column(column, value, select):
            _qualify(column, clause, select, dialect)
        else:
            raise refusal(
                column,
                dialect,
                "it may be the alias or a column, so repeat the expression or put the table's name in front",
            )


def _substitute(column: exp.Column, value: exp.Expr) -> None:
    spelt: exp.Expr = exp.paren(value)
    if isinstance(column.parent, exp.Select):
        spelt = exp.alias_(spelt, column.this)
    column.replace(spelt)


def _qualify(column: exp.Column, clause: exp.Expr, select: exp.Select, dialect: str) -> None:
    """Keep a column from being taken for the alias of its name, in the clauses where some engines would."""
    if not isinstance(clause, exp.Group | exp.Having | exp.Order) or dialect == "postgres":
        return
    sources = sources_of(select)
    alias = sources[0].args.get("alias") if sources else None
    name = alias.this if alias else sources[0].this if sources else None
    if len(sources) == 1 and isinstance(name, exp.Identifier):
        column.set("table", name.copy())
    elif dialect == "bigquery" or isinstance(clause, exp.Order):
        raise refusal(column, dialect, "there it would mean the alias, so put the table's name in front")


def _position(select: exp.Select, value: exp.Expr) -> exp.Expr:
    """An output as a key: its position, or itself where a star leaves that unknown."""
    outputs = [output.unalias() for output in select.selects]
    if any(output.is_star for output in outputs):
        return value.copy()
    return exp.Literal.number(outputs.index(value) + 1)


def _aliases(outputs: list[exp.Expr]) -> dict[str, exp.Expr]:
    """The outputs' values by alias, unless a column just keeps its name."""
    return {
        output.alias.lower(): output.this
        for output in outputs
        if isinstance(output, exp.Alias)
        and not (isinstance(output.this, exp.Column) and output.this.name.lower() == output.alias.lower())
    }


def _names_in_keys(select: exp.Select) -> set[str] | None:
    """The columns that the groups are made of, or None if the query is not grouped."""
    group = select.args.get("group")
    if group is None:
        return set() if any(map(_aggregates, select.selects)) else None
    names = _names_in(group)
    for key in group.expressions:
        if key.is_int and 0 < key.to_py() <= len(select.selects):
            names |= _names_in(select.selects[key.to_py() - 1])
    return names


def _names_in(node: exp.Expr) -> set[str]:
    return {column.name.lower() for column in node.find_all(exp.Column)}


def _is_bare(node: exp.Expr) -> bool:
    return isinstance(node, exp.Column) and not node.table


def _is_column(column: exp.Expr, value: exp.Expr, select: exp.Select) -> bool:
    """Whether the tables surely have the column, whose name is also the alias of `value`."""
    return column.name.lower() in _names_in(value) | known_columns(select).keys()


def _is_aggregate(node: exp.Expr) -> bool:
    """Whether a node sums up a group, which a function over a window does not."""
    whole = node.parent if isinstance(node.parent, exp.Filter) and node.arg_key == "this" else node
    over_window = isinstance(whole.parent, exp.Window) and whole.arg_key == "this"
    return isinstance(node, exp.AggFunc) and not over_window


def _aggregates(value: exp.Expr) -> bool:
    return any(_is_aggregate(node) and node.parent_select is value.parent_select for node in value.walk())


def _is_aggregated(column: exp.Expr) -> bool:
    """Whether a column is an aggregate's argument, or in its FILTER."""
    outer = column.parent
    while outer is not None and not isinstance(outer, exp.Select):
        if _is_aggregate(outer.this if isinstance(outer, exp.Filter) else outer):
            return True
        outer = outer.parent
    return False
