"""Mine rules inside Spark, PostgreSQL or DuckDB. Only counts of rows come back to Python."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import comb

from rulesql.errors import Error, InputError, LimitError, StorageError, counted, first_line, warn
from rulesql.measures import COUNTS, DEFAULT_MEASURES, Measure, find_measure
from rulesql.measures.plain import require_plain_form
from rulesql.options.checks import Names, as_list
from rulesql.options.mining import MAX_RULES, Consequents, Constraints, Limit, Thresholds
from rulesql.ruletable.columns import SIDES, check_segment_names
from rulesql.runtime.limits import within_memory
from rulesql.sources.columns import find_name
from rulesql.warehouse.engines import Column, Connection, Engine, Name, engine_named, engine_of, split_name
from rulesql.warehouse.levels import Levels, Step
from rulesql.warehouse.masks import count_by_masks


@dataclass(frozen=True, kw_only=True)
class _Request:
    """The arguments that `mine` and `statements` share."""

    source: str | Sequence[str]
    basket: Names
    item: str
    into: str | Sequence[str]
    by: Names
    thresholds: Thresholds
    constraints: Constraints
    consequents: Consequents
    measures: Names
    replace: bool


def mine(
    con: Connection,
    source: str | Sequence[str],
    *,
    basket: str | Sequence[str],
    item: str,
    into: str | Sequence[str] = "rules",
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    max_len: int = 3,
    max_consequent: int = 1,
    by: Names = None,
    measures: Names = None,
    max_rules: int = MAX_RULES,
    replace: bool = False,
) -> int:
    """Write the rules of a table of baskets into a new table of the same engine, and return their number.

    The options that this shares with `rulesql.mine` mean the same, and give the same rule table.

    Args:
        con: A SparkSession, a DuckDB connection, or a psycopg connection, bare or through SQLAlchemy.
        source: A table or view with a row for each item of each basket: its name, perhaps with
            dots, or the parts of its name as a tuple.
        basket: The column, or the columns, that identify a basket.
        item: The column of items.
        into: The table to create, named in the same way. It cannot be one that the source reads.
        min_count: The least number of baskets that hold the whole rule.
        min_support: The same as a share. With neither, 0.1% and 2 baskets.
        min_confidence: The least share of the antecedent's baskets that hold the consequent.
        max_len: The most items in a rule.
        max_consequent: The most items in its consequent.
        by: Columns that split the data into segments, each with its own `n`.
        measures: The score columns. By default support, confidence, lift, ipee, inclusion and ip3e.
        max_rules: Past this many rules, raise `LimitError` and write nothing.
        replace: Write over `into` if it exists. After any failure it is as it was.
    """
    limit = Limit(max_rules=max_rules)
    request = _Request(
        source=source,
        basket=basket,
        item=item,
        into=into,
        by=by,
        thresholds=Thresholds(min_count=min_count, min_support=min_support, min_confidence=min_confidence),
        constraints=Constraints(max_len=max_len),
        consequents=Consequents(max_consequent=max_consequent),
        measures=measures,
        replace=replace,
    )
    with engine_of(con) as engine, _session(engine) as scratch:
        levels = _plan(engine, request)
        exists = engine.columns(levels.into) is not None
        if exists and not replace:
            raise StorageError(
                f"the table {'.'.join(levels.into)} exists; name another, or pass replace=True"
            )
        if quickly_counted := count_by_masks(levels, max_len, lambda step: _create(engine, [step], scratch)):
            counts = quickly_counted.all_counts(max_len)
        else:
            counts = levels.all_counts(_count_by_levels(levels, max_len, limit, scratch))
        _create(engine, [counts], scratch)
        written = _size(engine, counts.table)
        _check_limit(written, limit)
        [(unnamed,)] = engine.run(levels.unnamed_rows())
        if unnamed:
            warn(
                f"left out {counted(unnamed, 'row')} without a basket id ({', '.join(levels.basket)} is NULL)"
            )
        # Writing comes last, so that nothing can fail once the old table is gone.
        if exists:
            engine.replace(levels.into, levels.rules(), levels.spare)
        else:
            engine.run(engine.create(levels.into, levels.rules()))
    return written


def statements(
    con: "Connection | str",
    source: str | Sequence[str],
    *,
    basket: str | Sequence[str],
    item: str,
    into: str | Sequence[str] = "rules",
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    max_len: int = 3,
    max_consequent: int = 1,
    by: Names = None,
    measures: Names = None,
    replace: bool = False,
) -> list[str]:
    """Return the statements that mine the rules, to read or to run elsewhere. Nothing is written.

    The arguments are those of `mine`. `con` may also be just "duckdb", "postgres" or "spark". Then
    the names, the columns' collations and what the source reads cannot be checked.
    """
    request = _Request(
        source=source,
        basket=basket,
        item=item,
        into=into,
        by=by,
        thresholds=Thresholds(min_count=min_count, min_support=min_support, min_confidence=min_confidence),
        constraints=Constraints(max_len=max_len),
        consequents=Consequents(max_consequent=max_consequent),
        measures=measures,
        replace=replace,
    )
    if isinstance(con, str):
        engine = engine_named(con)
        levels = _plan(engine, request)
    else:
        with engine_of(con) as engine, _session(engine):
            levels = _plan(engine, request)
    steps = [step for length in range(1, max_len + 1) for step in levels.steps(length)]
    steps.append(levels.all_counts(max_len))
    script = [statement for step in steps for statement in engine.create_scratch(step.table, step.query)]
    if replace:
        script += engine.replacing(levels.into, levels.rules(), levels.spare)
    else:
        script.append(engine.create(levels.into, levels.rules()))
    return script + [f"drop table if exists {step.table}" for step in reversed(steps)]


@contextmanager
def _session(engine: Engine) -> Iterator[list[str]]:
    """Yield a list for the names of scratch tables, which are dropped whatever happens."""
    scratch: list[str] = []
    try:
        with within_memory("raise the thresholds, lower max_len"), engine.transaction():
            try:
                yield scratch
            finally:
                for table in reversed(scratch):
                    with suppress(engine.errors):  # in a failed transaction, whose rollback drops them
                        engine.run(f"drop table if exists {table}")
    except engine.errors as error:
        raise Error(f"{engine.dialect} could not mine the rules: {first_line(error)}") from error


def _plan(engine: Engine, request: _Request) -> Levels:
    """Check the request, and its names against the engine if that is connected."""
    measures = _find_measures(request.measures)
    source, columns = _find_source(engine, request.source)
    into = _find_target(engine, source, request)

    def found(option: str, names: Names) -> dict[str, Column]:
        if columns is None:
            return {name: engine.unseen_column(name) for name in as_list(names)}
        spelt = [find_name(list(columns), name, option) for name in as_list(names)]
        return {name: columns[name] for name in spelt}

    by = found("by", request.by)
    check_segment_names(list(by), [*SIDES, *COUNTS, *(measure.name for measure in measures)])
    basket = found("basket", request.basket)
    items = found("item", request.item)
    if not basket or len(items) != 1:
        raise InputError("name the basket's column or columns, and one other column as the item")
    [(name, item)] = items.items()
    if name in basket:
        raise InputError(f"basket and item both name {name}, which leaves one item in each basket")
    if item.is_list:
        raise InputError(f"item: {name} holds lists; give a table with a row for each item")
    return Levels(
        engine=engine,
        prefix=f"rulesql_{secrets.token_hex(4)}",
        source=source,
        into=into,
        basket=basket,
        item=item,
        by=by,
        thresholds=request.thresholds,
        max_consequent=request.consequents.max_consequent,
        measures=measures,
    )


def _find_measures(names: Names) -> list[Measure]:
    wanted = DEFAULT_MEASURES if names is None else as_list(names)
    measures = list(dict.fromkeys(find_measure(name) for name in wanted))
    for measure in measures:
        require_plain_form(measure)
    return measures


def _find_source(engine: Engine, source: str | Sequence[str]) -> tuple[Name, dict[str, Column] | None]:
    """The source's name as the engine knows it, and its columns if the engine is connected."""
    parts = split_name(source, "source")
    if not engine.is_connected:
        return parts, None
    readings = [parts]
    if isinstance(source, str):
        readings.append((source,))
    readings.append(tuple(part.lower() for part in parts))
    for name in dict.fromkeys(readings):
        if columns := engine.columns(name):
            return name, columns
    raise InputError(f"{engine.dialect} has no table or view {source!r}; check the name and its schema")


def _find_target(engine: Engine, source: Name, request: _Request) -> Name:
    """The full name of `into`, which must neither hide the source nor replace what it reads."""
    into = split_name(request.into, "into")
    full_source = source
    if engine.is_connected:
        into = engine.located(into)
        full_source = engine.located(source)
    from_the_end = zip(reversed(full_source), reversed(into), strict=False)
    if all(one.lower() == other.lower() for one, other in from_the_end):
        raise InputError("into names the source, which would be lost; name another table")
    if engine.is_connected and request.replace and engine.columns(into) and engine.reads(source, into):
        raise InputError(
            f"into names {'.'.join(into)}, which the source reads and which would be lost; name another table"
        )
    return into


def _count_by_levels(levels: Levels, max_len: int, limit: Limit, scratch: list[str]) -> int:
    """Fill the scratch tables, level by level. Return the length of the last level."""
    engine = levels.engine
    _create(engine, levels.steps(1), scratch)
    at_most = 0
    for length in range(2, max_len + 1):
        _create(engine, levels.steps(length), scratch)
        itemsets = _size(engine, levels.itemsets(length))
        at_most += itemsets * sum(comb(length, right) for right in levels.consequents(length))
        if at_most > limit.max_rules:
            at_most = _size(engine, f"({levels.counts(range(2, length + 1))}) as counts")
        _check_limit(at_most, limit)
        if itemsets <= length:  # a longer set has more subsets than this
            break
    return length


def _check_limit(rules: int, limit: Limit) -> None:
    if rules > limit.max_rules:
        raise LimitError(
            f"there are more than {limit.max_rules:,} rules; "
            "raise the thresholds, lower max_len or raise max_rules"
        )


def _create(engine: Engine, steps: list[Step], scratch: list[str]) -> None:
    for step in steps:
        scratch.append(step.table)
        for statement in engine.create_scratch(step.table, step.query):
            engine.run(statement)


def _size(engine: Engine, table: str) -> int:
    [(rows,)] = engine.run(f"select count(*) from {table}")
    return rows
