"""Mine rules inside Spark, PostgreSQL or DuckDB. Only counts of rows come back to Python."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from math import comb
from typing import Any

from rulesql.errors import Error, InputError, LimitError, StorageError, first_line, warn
from rulesql.measures import DEFAULT_MEASURES, find_measure
from rulesql.measures.plain import require_plain_form
from rulesql.options.checks import check_whole
from rulesql.options.mining import Thresholds
from rulesql.ruletable.columns import check_segment_names
from rulesql.sources.columns import find_name
from rulesql.warehouse.engines import Engine, Name, engine_named, engine_of, split_name
from rulesql.warehouse.levels import Levels, Step

Names = str | Sequence[str]
MAX_RULES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class _Options:
    basket: Names
    item: str
    into: Names
    by: Names | None
    thresholds: Thresholds
    max_len: int
    max_consequent: int
    measures: Names
    replace: bool


def mine(
    con: Any,
    source: Names,
    *,
    basket: Names,
    item: str,
    into: Names = "rules",
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    max_len: int = 3,
    max_consequent: int = 1,
    by: Names | None = None,
    measures: Names = DEFAULT_MEASURES,
    max_rules: int = MAX_RULES,
    replace: bool = False,
) -> int:
    """Write the rules of a table of baskets into a new table of the same engine, and return their number.

    The options that this shares with `rulesql.mine` mean the same, and give the same rule table.

    Args:
        con: A SparkSession, a psycopg connection or a DuckDB connection.
        source: A table or view with a row for each item of each basket: its name, perhaps with
            dots, or the parts of its name as a tuple.
        basket: The column, or the columns, that identify a basket.
        item: The column of items.
        into: The table to create, named in the same way.
        min_count: The least number of baskets that hold the whole rule.
        min_support: The same as a share. With neither, 0.1% and 2 baskets.
        min_confidence: The least share of the antecedent's baskets that hold the consequent.
        max_len: The most items in a rule.
        max_consequent: The most items in its consequent.
        by: Columns that split the data into segments, each with its own `n`.
        measures: The score columns.
        max_rules: Past this many rules, raise `LimitError` and write nothing.
        replace: Write over `into` if it exists. It is kept if the mining fails.
    """
    engine = engine_of(con)
    check_whole("max_rules", max_rules, 1)
    options = _Options(
        basket=basket,
        item=item,
        into=into,
        by=by,
        thresholds=Thresholds(min_count=min_count, min_support=min_support, min_confidence=min_confidence),
        max_len=max_len,
        max_consequent=max_consequent,
        measures=measures,
        replace=replace,
    )
    with _session(engine) as scratch:
        levels = _levels(engine, source, options)
        if not replace and engine.columns(levels.into) is not None:
            raise StorageError(
                f"the table {'.'.join(levels.into)} exists; name another, or pass replace=True"
            )
        longest = _count(levels, max_len, max_rules, scratch)
        _create(engine, [levels.all_counts(longest)], scratch)
        scratch += [levels.table("rules")] * replace
        for statement in _writing(levels, replace):
            engine.run(statement)
        [(unnamed,)] = engine.run(levels.unnamed_rows())
        written = _size(engine, engine.quote(*levels.into))
    if unnamed:
        rows = "1 row has no basket and is" if unnamed == 1 else f"{unnamed:,} rows have no basket and are"
        warn(f"{rows} left out")
    return written


def statements(
    con: Any,
    source: Names,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    **options: Any,
) -> list[str]:
    """Return the statements that `mine` would run, to read or to run elsewhere. Nothing is written.

    Args:
        con: A connection, with which the names are checked, or just "duckdb", "postgres" or "spark".
        source: As for `mine`.
        min_count: As for `mine`.
        min_support: As for `mine`.
        min_confidence: As for `mine`.
        **options: The other options of `mine`, except `max_rules`.
    """
    engine = engine_named(con) if isinstance(con, str) else engine_of(con)
    defaults = {
        key: value for key, value in (mine.__kwdefaults__ or {}).items() if key in _Options.__annotations__
    }
    job = _Options(
        thresholds=Thresholds(min_count=min_count, min_support=min_support, min_confidence=min_confidence),
        **defaults | options,
    )
    with engine.transaction() if engine.con else nullcontext():
        levels = _levels(engine, source, job)
    steps = [step for length in range(1, job.max_len + 1) for step in levels.steps(length)]
    steps.append(levels.all_counts(job.max_len))
    return [
        *(statement for step in steps for statement in engine.create_scratch(*step)),
        *_writing(levels, job.replace),
        *(_dropping(table) for table, _ in reversed(steps)),
    ]


@contextmanager
def _session(engine: Engine) -> Iterator[list[str]]:
    """Yield a list for the names of scratch tables, which are dropped whatever happens."""
    scratch: list[str] = []
    try:
        with engine.transaction():
            try:
                yield scratch
            finally:
                for table in reversed(scratch):
                    with suppress(engine.errors):  # in a failed transaction, whose rollback drops them
                        engine.run(_dropping(table))
    except engine.errors as error:
        raise Error(f"{engine.dialect} could not mine the rules: {first_line(error)}") from error


def _levels(engine: Engine, source: Names, options: _Options) -> Levels:
    """Check the options, and the names against the engine if it is connected."""
    check_whole("max_len", options.max_len, 2)
    check_whole("max_consequent", options.max_consequent, 1)
    measures = list(dict.fromkeys(map(find_measure, _several(options.measures))))
    for measure in measures:
        require_plain_form(measure)
    table, columns = _find_source(engine, source)
    into = engine.located(split_name(options.into, "into"))
    if all(x.lower() == y.lower() for x, y in zip(engine.located(table)[::-1], into[::-1], strict=False)):
        raise InputError("into names the source, which would be lost; name another table")

    def found(option: str, names: Names | None) -> list[str]:
        given = _several(names)
        return list(dict.fromkeys(find_name(columns, n, option) for n in given)) if columns else given

    basket, item, by = found("basket", options.basket), found("item", options.item), found("by", options.by)
    if not basket or len(item) != 1 or item[0] in basket + by:
        raise InputError("name the basket's column or columns, and one other column as the item")
    check_segment_names(by)
    return Levels(
        engine=engine,
        prefix=f"rulesql_{secrets.token_hex(4)}",
        into=into,
        source=engine.quote(*table),
        basket=[engine.quote(name) for name in basket],
        item=engine.quote(*item),
        by=[engine.quote(name) for name in by],
        thresholds=options.thresholds,
        max_consequent=options.max_consequent,
        measures=measures,
    )


def _find_source(engine: Engine, source: Names) -> tuple[Name, list[str] | None]:
    parts = split_name(source, "source")
    if engine.con is None:
        return parts, None
    whole = [(source,)] if isinstance(source, str) else []
    for name in dict.fromkeys([parts, *whole, tuple(part.lower() for part in parts)]):
        if columns := engine.columns(name):
            return name, columns
    raise InputError(f"{engine.dialect} has no table or view {source!r}; check the name and its schema")


def _count(levels: Levels, max_len: int, max_rules: int, scratch: list[str]) -> int:
    """Fill the scratch tables, level by level. Return the length of the last level."""
    engine = levels.engine
    at_most = 0
    for length in range(1, max_len + 1):
        _create(engine, levels.steps(length), scratch)
        if length == 1:
            continue
        itemsets = _size(engine, levels.itemsets(length))
        at_most += itemsets * sum(comb(length, right) for right in levels.consequents(length))
        if at_most > max_rules:
            at_most = _size(engine, f"({levels.counts(range(2, length + 1))}) as counts")
        if at_most > max_rules:
            raise LimitError(
                f"there are more than {max_rules:,} rules; "
                "raise the thresholds, lower max_len or raise max_rules"
            )
        if itemsets <= length:  # a longer set has more subsets than this
            break
    return length


def _create(engine: Engine, steps: list[Step], scratch: list[str]) -> None:
    for table, query in steps:
        scratch.append(table)
        for statement in engine.create_scratch(table, query):
            engine.run(statement)


def _writing(levels: Levels, replace: bool) -> list[str]:
    engine, query = levels.engine, levels.rules()
    into = engine.quote(*levels.into)
    return (
        engine.replace(into, query, levels.table("rules"))
        if replace
        else [f"create table {into} as\n{query}"]
    )


def _dropping(table: str) -> str:
    return f"drop table if exists {table}"


def _size(engine: Engine, table: str) -> int:
    return engine.run(f"select count(*) from {table}")[0][0]


def _several(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
